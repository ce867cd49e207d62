//! The tables of sets, templates, credentials, e2e cases and the local hub.

use itertools::Itertools;

use super::{
    format::Readable,
    table::{only_if, table},
};
use crate::{
    commands::{clusterset, credentials, e2e::CaseResult, templates},
    local,
    text::some_of,
};

impl Readable for Vec<clusterset::Listed> {
    fn text(&self, wide: bool) -> String {
        let line = |set: &clusterset::Listed| {
            let members = |kind: crate::api::Kind| match set.members.get(kind.name) {
                Some(members) if wide && !members.is_empty() => members.join(", "),
                members => members.map_or(0, Vec::len).to_string(),
            };
            let [clusters, deployments, pools, claims] =
                crate::plan::sets::contents::MEMBER_KINDS.map(members);
            [
                set.name.clone(),
                clusters,
                deployments,
                pools,
                claims,
                some_of(&set.bound_to),
            ]
        };
        let headings = [
            "NAME",
            "CLUSTERS",
            "DEPLOYMENTS",
            "POOLS",
            "CLAIMS",
            "BOUND TO",
        ];
        table(
            headings,
            &headings[if wide { 1 } else { 5 }..],
            self.iter().map(line),
        )
    }
}

impl Readable for Vec<templates::Listed> {
    fn text(&self, wide: bool) -> String {
        let line = |template: &templates::Listed| {
            // A path that another one goes on from says nothing new.
            let paths = &template.upgrade_paths;
            let whole = paths.iter().filter(|path| {
                !paths
                    .iter()
                    .any(|other| other != *path && other.starts_with(path))
            });
            [
                template.name.clone(),
                only_if(wide, &template.provider),
                only_if(wide, &template.topology.to_string()),
                template.version.clone(),
                whole.map(|path| path.join(" > ")).join("; "),
            ]
        };
        table(
            ["NAME", "PROVIDER", "TOPOLOGY", "VERSION", "UPGRADES"],
            &["UPGRADES"],
            self.iter().map(line),
        )
    }
}

impl Readable for Vec<credentials::Listed> {
    fn text(&self, _: bool) -> String {
        let line = |credentials::Listed {
                        namespace,
                        name,
                        provider,
                        base_domain,
                        missing,
                    }: &_| {
            [
                namespace.clone(),
                name.clone(),
                provider.clone(),
                base_domain.clone(),
                missing.join(", "),
            ]
        };
        table(
            ["NAMESPACE", "NAME", "PROVIDER", "BASE DOMAIN", "MISSING"],
            &["MISSING"],
            self.iter().map(line),
        )
    }
}

impl Readable for Vec<CaseResult> {
    fn text(&self, _: bool) -> String {
        let line = |case: &CaseResult| {
            [
                format!("{} {}", case.provider, case.topology),
                if case.failure.is_some() {
                    "failed"
                } else {
                    "passed"
                }
                .into(),
                format!("{:.0}s", case.seconds),
                case.template
                    .iter()
                    .chain(&case.upgrade_template)
                    .join(" > "),
            ]
        };
        table(
            ["CASE", "STATE", "TIME", "TEMPLATES"],
            &["TEMPLATES"],
            self.iter().map(line),
        )
    }
}

impl Readable for local::Status {
    fn text(&self, _: bool) -> String {
        let line = |plane: &local::PlaneStatus| {
            [
                plane.name.clone(),
                plane.state.into(),
                plane.kubernetes.clone(),
                plane.url.clone(),
            ]
        };
        let planes = table(
            ["NAME", "STATE", "KUBERNETES", "URL"],
            &[],
            self.planes.iter().map(line),
        );
        match self.provisioner {
            _ if planes.is_empty() => "There is no local hub.\n".into(),
            provisioner => format!(
                "{planes}\nThe provisioner is {}. No cloud resources exist. State: {}\n",
                if provisioner.is_some() {
                    "running"
                } else {
                    "stopped"
                },
                self.directory.display()
            ),
        }
    }
}
