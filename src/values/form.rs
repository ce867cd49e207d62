//! From the YAML of an entry whose name and platform are known, to its typed [`Form`].

use std::sync::Arc;

use ipnet::IpNet;

use super::{
    bare_metal, hosted, install_config,
    install_config::rules::{self, Subject},
    install_manifests, machine_pools, network, pool, typed,
};
use crate::{
    api::{release::Minor, templates::Topology},
    cluster::{Form, Hindrances, Lines, ManifestFile, NamedPool},
    platform,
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
    pub manifests: &'a [Arc<ManifestFile>],
}

pub struct Completed {
    pub form: Form,
    /// For pods and services.
    pub ranges: Vec<IpNet>,
    pub lines: Lines,
    pub hindrances: Hindrances,
    pub worker_count: u32,
    pub machine_pools: Vec<NamedPool>,
}

/// Keeps the errors of `unfit` and `doubts` for the entry, and passes the notices on.
fn hindrances(mut unfit: Review, doubts: Review, review: &mut Review) -> Hindrances {
    review.notices.append(&mut unfit.notices);
    Hindrances {
        certain: unfit.errors,
        only_if_new: doubts.errors,
    }
}

/// Of an assembled install-config.
fn worker_count(config: &Node) -> u32 {
    config
        .list("compute")
        .first()
        .and_then(|it| it.number("replicas"))
        .unwrap_or(0)
}

impl Completion<'_> {
    fn subject(&self, is_pool: bool) -> Subject {
        Subject {
            cloud: self.cloud,
            minor: self.minor,
            is_okd: self.is_okd,
            is_pool,
        }
    }

    pub fn bare_metal(self, mut entry: Node, review: &mut Review) -> Option<Completed> {
        let subject = self.subject(false);
        let config = bare_metal::assemble(&mut entry, self.name, self.defaults, review)?;
        let (mut unfit, mut doubts) = Default::default();
        let install = rules::view(&config, &subject, &mut unfit)?;
        rules::check(&install, &subject, &mut unfit, &mut doubts);
        // A host may be added to a cluster that is installed.
        platform::bare_metal::check_addresses(&install, review);
        Some(Completed {
            ranges: network::routed(&install.ranges),
            lines: typed::lines(&config),
            hindrances: hindrances(unfit, doubts, review),
            worker_count: worker_count(&config),
            machine_pools: Vec::new(),
            form: Form::BareMetal(Box::new(bare_metal::typed(config, review)?)),
        })
    }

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
        let (subject, mut unfit, mut doubts) =
            (self.subject(is_pool), Review::default(), Review::default());
        install_manifests::check_logins(&entry, self.manifests, is_pool, &mut unfit);
        let config = install_config::assemble(
            &mut entry,
            self.name,
            self.cloud,
            is_pool,
            self.defaults,
            review,
        )?;
        let install = rules::view(&config, &subject, &mut unfit)?;
        rules::check(&install, &subject, &mut unfit, &mut doubts);
        let (ranges, worker_count) = (network::routed(&install.ranges), worker_count(&config));
        let machine_pools =
            machine_pools::of_hive(&mut entry, &config, self.cloud, self.defaults, review);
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
            worker_count,
            machine_pools,
        })
    }

    pub fn hosted(self, mut entry: Node, review: &mut Review) -> Option<Completed> {
        hosted::check_name(&self.name, self.group, review);
        let machine_pools = machine_pools::of_hypershift(
            &mut entry,
            self.name.as_text()?,
            self.cloud,
            self.minor,
            self.defaults,
            review,
        );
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
        let worker_count = entry.number("workers.replicas").unwrap_or(0);
        let form = Form::Hosted(Box::new(hosted::typed(entry, self.cloud, review)?));
        Some(Completed {
            form,
            ranges,
            lines,
            hindrances,
            worker_count,
            machine_pools,
        })
    }
}
