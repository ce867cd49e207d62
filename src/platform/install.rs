//! The installer's rules that several platforms share.

use itertools::Itertools;

use crate::{api::labels::is_dns_label, error::Origin, schema::Review, yaml::Node};

/// An install-config, as a platform's checks see it.
pub struct Install<'a> {
    pub config: &'a Node,
    pub platform: &'a Node,
    /// The platform's settings of each machine pool.
    pub machines: Vec<&'a Node>,
    pub is_pool: bool,
}

impl Install<'_> {
    pub(super) fn check_name(
        &self,
        valid: impl FnOnce(&str) -> bool,
        remedy: &str,
        review: &mut Review,
    ) {
        if let Some(name) = self.config.text("metadata.name")
            && !valid(name)
        {
            let problem = format!("this platform does not allow the name `{name}`");
            review.error(self.config.origin_of("metadata.name"), problem, remedy);
        }
    }

    /// For platforms whose installer cannot mix architectures.
    pub(super) fn check_one_architecture(&self, review: &mut Review) {
        let pools = self
            .config
            .get("controlPlane")
            .into_iter()
            .chain(self.config.list("compute"));
        if !pools
            .map(|pool| pool.text("architecture").unwrap_or("amd64"))
            .all_equal()
        {
            let problem = "the workers' architecture differs from the control plane's";
            review.error(
                self.config.origin_of("compute"),
                problem,
                "This platform needs the same for both.",
            );
        }
    }

    /// Checks the region, and that each zone is `<region><separator>...` with no further digit.
    pub(super) fn check_region_and_zones(
        &self,
        separator: &str,
        example: &str,
        review: &mut Review,
    ) {
        review.require(
            self.platform,
            "region",
            &format!("State one, such as {example}."),
        );
        let is_region = |region: &str| {
            is_dns_label(region) && region.ends_with(|last: char| last.is_ascii_digit())
        };
        review.check(
            self.platform,
            "region",
            is_region,
            &format!("Write a region such as {example}, not a zone."),
        );
        let Some(region) = self.platform.text("region") else {
            return;
        };
        for (zone, origin) in self.zones() {
            let rest = zone
                .strip_prefix(region)
                .and_then(|rest| rest.strip_prefix(separator));
            if !rest.is_some_and(|rest| rest.starts_with(|first: char| !first.is_ascii_digit())) {
                let remedy =
                    format!("Use a zone such as {region}{separator}b, or change the region.");
                review.error(
                    origin,
                    format!("the zone `{zone}` is not in the region `{region}`"),
                    remedy,
                );
            }
        }
    }

    pub(super) fn zones(&self) -> impl Iterator<Item = (&str, &Origin)> {
        let machines = self
            .machines
            .iter()
            .copied()
            .chain(self.platform.at("defaultMachinePlatform"));
        machines
            .flat_map(|machine| machine.list("zones"))
            .filter_map(|zone| Some((zone.as_text()?, &zone.origin)))
    }
}
