//! From the YAML of an entry whose name and platform are known, to its typed [`Form`].

use ipnet::IpNet;

use super::{hosted, install_config, network, pool, typed};
use crate::{
    api::templates::Topology,
    cluster::{Form, Lines},
    platform::{Cloud, Defaults},
    schema::Review,
    yaml::Node,
};

pub struct Completion<'a> {
    pub name: Node,
    pub group: &'a Node,
    pub cloud: &'static Cloud,
    /// That of the OpenShift version, if it is known.
    pub minor: Option<(u64, u64)>,
    pub defaults: &'a Defaults,
}

pub struct Completed {
    pub form: Form,
    /// For pods and services.
    pub ranges: Vec<IpNet>,
    pub lines: Lines,
}

impl Completion<'_> {
    /// A cluster that Hive installs, or a pool of them.
    pub fn installed(
        self,
        mut entry: Node,
        is_pool: bool,
        review: &mut Review,
    ) -> Option<Completed> {
        if is_pool {
            pool::check_name(&self.name, &entry, review);
        }
        let config = install_config::assemble(
            &mut entry,
            self.name,
            self.cloud,
            is_pool,
            self.defaults,
            review,
        )?;
        let ranges = network::check(&config, Topology::Standalone, self.minor, review);
        let lines = typed::lines(&config);
        let attempts = entry
            .number("installAttemptsLimit")
            .or(self.defaults.install_attempts);
        let installation =
            install_config::typed(config, self.cloud, attempts.unwrap_or(1), review)?;
        let form = if is_pool {
            let pool = pool::read(&entry, installation, self.group.text("name")?, review);
            Form::Pool(Box::new(pool))
        } else {
            Form::Deployment(Box::new(installation))
        };
        Some(Completed {
            form,
            ranges,
            lines,
        })
    }

    pub fn hosted(self, mut entry: Node, review: &mut Review) -> Option<Completed> {
        hosted::check_name(&self.name, self.group, review);
        hosted::complete(&mut entry, self.cloud, self.minor, self.defaults, review);
        let ranges = network::check(&entry, Topology::Hosted, self.minor, review);
        network::check_guest(&entry, self.cloud.hosted.as_ref()?, review);
        let lines = typed::lines(&entry);
        let form = Form::Hosted(Box::new(hosted::typed(entry, self.cloud, review)?));
        Some(Completed {
            form,
            ranges,
            lines,
        })
    }
}
