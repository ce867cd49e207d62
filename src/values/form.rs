//! From the YAML of an entry whose name and platform are known, to its typed [`Form`].

use ipnet::IpNet;

use super::{
    hosted, install_config,
    install_config::rules::{self, Subject},
    network, pool, typed,
};
use crate::{
    api::{release::Minor, templates::Topology},
    cluster::{Form, Hindrances, Lines},
    platform::{Cloud, Defaults},
    schema::Review,
    yaml::Node,
};

pub struct Completion<'a> {
    pub name: Node,
    pub group: &'a Node,
    pub cloud: &'static Cloud,
    pub minor: Minor,
    pub is_okd: bool,
    pub defaults: &'a Defaults,
}

pub struct Completed {
    pub form: Form,
    /// For pods and services.
    pub ranges: Vec<IpNet>,
    pub lines: Lines,
    pub hindrances: Hindrances,
}

/// Keeps the errors of `unfit` and `doubts` for the entry, and passes the notices on.
fn hindrances(mut unfit: Review, doubts: Review, review: &mut Review) -> Hindrances {
    review.notices.append(&mut unfit.notices);
    Hindrances {
        certain: unfit.errors,
        only_if_new: doubts.errors,
    }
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
        let subject = Subject {
            cloud: self.cloud,
            minor: self.minor,
            is_okd: self.is_okd,
            is_pool,
        };
        let (mut unfit, mut doubts) = Default::default();
        let ranges = rules::check(&config, &subject, &mut unfit, &mut doubts)?;
        let hindrances = hindrances(unfit, doubts, review);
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
            hindrances,
        })
    }

    pub fn hosted(self, mut entry: Node, review: &mut Review) -> Option<Completed> {
        hosted::check_name(&self.name, self.group, review);
        hosted::complete(
            &mut entry,
            self.cloud,
            Some(self.minor),
            self.defaults,
            review,
        );
        let mut unfit = Review::default();
        let ranges = network::check(&entry, Topology::Hosted, self.minor, &mut unfit);
        network::check_guest(&entry, &ranges, self.cloud.hosted.as_ref()?, &mut unfit);
        let (ranges, hindrances) = (
            network::routed(&ranges),
            hindrances(unfit, Review::default(), review),
        );
        let lines = typed::lines(&entry);
        let form = Form::Hosted(Box::new(hosted::typed(entry, self.cloud, review)?));
        Some(Completed {
            form,
            ranges,
            lines,
            hindrances,
        })
    }
}
