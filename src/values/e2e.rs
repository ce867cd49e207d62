//! The cases of an e2e run, from either shape of its configuration.

use super::{keys, lone::LoneEntry};
use crate::{
    api::{labels, templates::Topology},
    error::{Error, Origin, Result},
    platform,
    platform::{CLOUDS, Cloud},
    schema::{
        Review,
        shape::{Keys, Shape, Shape::*},
    },
    text::suggest,
    yaml,
    yaml::Node,
};

const CASE: Keys = &[
    ("template", Text),
    ("upgrade", Flag),
    ("upgradeTemplate", Text),
    ("architecture", Choice(&["amd64", "arm64"])),
];
const STANDALONE: Shape = Record(&[CASE, &[("values", keys::DEPLOYMENT)]]);
const HOSTED: Shape = Record(&[CASE, &[("values", keys::HOSTED)]]);

pub struct Case {
    /// As the configuration names it.
    pub provider: String,
    pub topology: Topology,
    pub cloud: &'static Cloud,
    pub upgrade: bool,
    template: Option<String>,
    pub upgrade_template: Option<String>,
    architecture: Option<String>,
    /// In the shape of an entry of the values file.
    values: Node,
}

impl Case {
    /// The template that it names, in either place.
    pub fn stated_template(&self) -> Option<&str> {
        self.template.as_deref().or(self.values.text("template"))
    }

    pub fn entry(&self, name: &str, template: &str) -> LoneEntry {
        let mut entry = self.values.clone();
        for (key, value) in [("clusterName", name), ("template", template)] {
            entry.set(key, Node::new_text(&entry.origin, value));
        }
        LoneEntry(entry)
    }

    /// Fills in what neither the case nor its credential states, and marks the cluster as `run`'s.
    pub fn complete(&self, LoneEntry(entry): &mut LoneEntry, run: &str, placeholders: bool) {
        if placeholders {
            self.cloud.fill_with_placeholders(self.topology, entry);
        }
        let pools: &[&str] = match self.topology {
            Topology::Hosted => &["workers"],
            Topology::Standalone => &["controlPlane", "workers"],
        };
        for pool in pools {
            if let Some(architecture) = &self.architecture {
                entry.default_at(&[pool, "architecture"], &architecture.as_str().into());
            }
        }
        entry.default_at(&["labels", labels::E2E_RUN], &run.into());
        // The run must be able to delete it, whatever its template or the hub says.
        entry.set("protected", Node::new_text(&entry.origin, "false"));
    }
}

pub fn read(text: &str, source: &Origin) -> Result<Vec<Case>> {
    let (mut review, mut cases) = (Review::default(), Vec::new());
    for document in yaml::parse(text, source)? {
        review.repeated_keys(document.fields());
        for provider in document.fields() {
            let Some(cloud) = platform::named(&provider.key) else {
                let remedy = suggest(&provider.key, CLOUDS.map(|cloud| cloud.name));
                review.error(
                    &provider.node.origin,
                    format!("`{}` is not a provider that we can test", provider.key),
                    remedy,
                );
                continue;
            };
            for (topology, node) in runs(provider.node.clone(), cloud, &mut review) {
                cases.extend(case(cloud, topology, node, &mut review));
            }
        }
    }
    if cases.is_empty() && review.errors.is_empty() {
        review.error(
            &source.at(1),
            "there is no case to run",
            "Name a provider, such as `aws: {standalone: {upgrade: true}}`.",
        );
    }
    Error::unless_sound(review.errors).map(|()| cases)
}

/// A provider holds `standalone` and `hosted`, or a list of standalone cases that may each hold
/// `hosted`.
fn runs(mut provider: Node, cloud: &Cloud, review: &mut Review) -> Vec<(Topology, Node)> {
    let default_topology = if cloud.standalone.is_some() {
        Topology::Standalone
    } else {
        Topology::Hosted
    };
    if provider
        .fields()
        .iter()
        .any(|field| field.key == "standalone" || field.key == "hosted")
    {
        review.repeated_keys(provider.fields());
        let runs = [Topology::Standalone, Topology::Hosted]
            .map(|topology| Some((topology, provider.remove(&topology.to_string())?)));
        Record(&[&[("standalone", Any), ("hosted", Any)]]).conform(
            &mut provider,
            cloud.name,
            review,
        );
        return runs.into_iter().flatten().collect();
    } else if provider.items().is_empty() {
        return vec![(default_topology, provider)];
    }
    let mut runs = Vec::new();
    for mut item in provider.items().iter().cloned() {
        let hosted = item
            .remove("hosted")
            .filter(|hosted| !hosted.is_null())
            .map(|mut hosted| {
                item.text("architecture")
                    .into_iter()
                    .for_each(|inherited| hosted.default_at(&["architecture"], &inherited.into()));
                (Topology::Hosted, hosted)
            });
        runs.extend(
            (cloud.standalone.is_some() || hosted.is_none())
                .then_some((default_topology, item))
                .into_iter()
                .chain(hosted),
        );
    }
    runs
}

fn case(
    provider: &'static Cloud,
    topology: Topology,
    mut node: Node,
    review: &mut Review,
) -> Option<Case> {
    node.default_to_map();
    if topology == Topology::Hosted {
        HOSTED
    } else {
        STANDALONE
    }
    .conform(&mut node, provider.name, review);
    let cloud = match topology {
        Topology::Standalone => provider.standalone.as_ref().map(|_| provider),
        // HyperShift has no vSphere platform: its machines join as agents.
        Topology::Hosted if provider.name == "vsphere" => platform::named("agent"),
        Topology::Hosted => provider.hosted.as_ref().map(|_| provider),
    };
    if cloud.is_none() {
        review.error(
            &node.origin,
            format!("{} has no {topology} clusters", provider.name),
            "Drop this case.",
        );
    }
    let upgrade = node.flag("upgrade").unwrap_or(false);
    let text = |key| node.text(key).map(Into::into);
    Some(Case {
        provider: provider.name.into(),
        topology,
        cloud: cloud?,
        upgrade,
        template: text("template"),
        upgrade_template: text("upgradeTemplate"),
        architecture: text("architecture"),
        values: node
            .at("values")
            .cloned()
            .unwrap_or(Node::map(&node.origin, [])),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cases(text: &str) -> Result<Vec<String>> {
        let line = |case: Case| {
            format!(
                "{} {} {} {:?}",
                case.cloud.name, case.topology, case.upgrade, case.architecture
            )
        };
        Ok(read(text, &Origin::whole("e2e.yaml"))?
            .into_iter()
            .map(line)
            .collect())
    }

    #[test]
    fn both_shapes_give_cases() {
        let by_topology = cases("vsphere:\n  standalone: {upgrade: yes}\n  hosted:\n").unwrap();
        assert_eq!(
            by_topology,
            ["vsphere standalone true None", "agent hosted false None"]
        );
        let listed =
            cases("aws:\n- architecture: arm64\n  hosted: {upgrade: true}\ngcp: []").unwrap();
        assert_eq!(
            listed,
            [
                r#"aws standalone false Some("arm64")"#,
                r#"aws hosted true Some("arm64")"#,
                "gcp standalone false None"
            ]
        );
    }

    #[test]
    fn typos_and_impossible_cases_are_refused() {
        for text in [
            "",
            "awz: []",
            "aws: {standalone: {upgrad: true}}",
            "aws: {hosted: {}, standalon: {}}",
            "gcp: {hosted: {}}",
            "aws: [{values: {regio: a}}]",
        ] {
            assert_eq!(cases(text).unwrap_err().exit_code(), 2, "{text}");
        }
    }
}
