//! `patches`: merge patches on an entry's objects.

mod guards;

use serde_json::Value;

use self::guards::{
    Guard::{Fixed, Only, Unless},
    guards,
};
use super::section::Section;
use crate::{
    api::{Kind, kinds::*, labels},
    cluster::{Entry, Patch},
    platform::Cloud,
    schema::Review,
    text::suggest,
    yaml::Node,
};

const KEY: &str = "patches";

/// All that some entry writes, and that holds no secret.
const KINDS: [Kind; 12] = [
    CLUSTER_DEPLOYMENT,
    MACHINE_POOL,
    CLUSTER_POOL,
    CLUSTER_CLAIM,
    HOSTED_CLUSTER,
    NODE_POOL,
    CLUSTER_INSTANCE,
    MANAGED_CLUSTER,
    KLUSTERLET_ADDON_CONFIG,
    NAMESPACE,
    SUBMARINER_CONFIG,
    CLUSTER_ADDON,
];

fn written_kinds(entry: &Node, (section, cloud): (Section, &Cloud), group: &Node) -> Vec<Kind> {
    let mut written = match section {
        Section::Pools if !entry.has("clusters") => return vec![CLUSTER_POOL],
        Section::Pools => vec![CLUSTER_POOL, CLUSTER_CLAIM],
        Section::Hosted => vec![
            HOSTED_CLUSTER,
            NODE_POOL,
            KLUSTERLET_ADDON_CONFIG,
            NAMESPACE,
        ],
        Section::Deployments if cloud.is_bare_metal() => {
            vec![CLUSTER_INSTANCE, KLUSTERLET_ADDON_CONFIG, NAMESPACE]
        }
        Section::Deployments => vec![
            CLUSTER_DEPLOYMENT,
            MACHINE_POOL,
            KLUSTERLET_ADDON_CONFIG,
            NAMESPACE,
        ],
    };
    written.push(MANAGED_CLUSTER);
    if group.flag("submariner.enabled") == Some(true) {
        written.extend([SUBMARINER_CONFIG, CLUSTER_ADDON]);
    }
    written
}

/// `own` are the kinds that the entry itself names. Inherited ones that it does not write are skipped.
pub fn read(
    entry: &Node,
    own: &[String],
    kind: (Section, &Cloud),
    group: &Node,
    review: &mut Review,
) -> Vec<Patch> {
    let Some(stated) = entry.at(KEY) else {
        return Vec::new();
    };
    let (written, mut patches) = (written_kinds(entry, kind, group), Vec::new());
    if !stated.is_map() {
        review.error(
            &stated.origin,
            "`patches` must be a map",
            "Write a kind, such as `ClusterDeployment:`, and its patch below it.",
        );
    }
    review.repeated_keys(stated.fields());
    for field in stated.fields().iter().filter(|it| !it.node.is_null()) {
        let (name, origin) = (field.key.as_str(), &field.node.origin);
        if let Some(target) = written.iter().find(|it| it.name == name) {
            let check = Check {
                kind: *target,
                cloud: kind.1.name,
            };
            patches.extend(check.patch(field.node.clone(), entry, group, review));
        } else if [SECRET, EXTERNAL_SECRET, CONFIG_MAP]
            .iter()
            .any(|it| it.name == name)
        {
            review.error(
                origin,
                format!("a {name} cannot be patched"),
                "State what it holds by the entry's keys.",
            );
        } else if own.contains(&field.key) || !KINDS.iter().any(|it| it.name == name) {
            review.error(
                origin,
                format!("this entry writes no `{name}`"),
                suggest(name, written.iter().map(|it| it.name)),
            );
        }
    }
    patches
}

struct Check {
    kind: Kind,
    cloud: &'static str,
}

impl Check {
    fn patch(
        &self,
        mut patch: Node,
        entry: &Node,
        group: &Node,
        review: &mut Review,
    ) -> Option<Patch> {
        if !patch.is_map() {
            review.error(
                &patch.origin,
                "a patch must be a map",
                "Write the fields as the object has them, from `spec:` on.",
            );
            return None;
        }
        check_text(&patch, review);
        self.check_outside_the_spec(&patch, review);
        if let Some(spec) = patch.at("spec") {
            self.check_spec(spec, entry, group, review);
        }
        for key in ["labels", "annotations"] {
            patch
                .get_mut("metadata")
                .and_then(|it| it.get_mut(key))
                .map(Node::keep_as_typed);
        }
        Some(Patch {
            kind: self.kind.name,
            body: patch.to_json(),
            origin: patch.origin,
        })
    }

    fn refuse(&self, node: &Node, path: &str, remedy: &str, review: &mut Review) {
        review.error(
            &node.origin,
            format!("a patch cannot change `{path}` of a {}", self.kind.name),
            remedy,
        );
    }

    fn check_outside_the_spec(&self, patch: &Node, review: &mut Review) {
        let remedy =
            "It may hold `spec`, `metadata.labels` and `metadata.annotations`, each as a map.";
        for field in patch.fields() {
            if !["metadata", "spec"].contains(&&*field.key) || !field.node.is_map() {
                self.refuse(&field.node, &field.key, remedy, review);
            }
        }
        for field in patch.at("metadata").map_or(&[][..], Node::fields) {
            if !["labels", "annotations"].contains(&&*field.key) || !field.node.is_map() {
                self.refuse(
                    &field.node,
                    &format!("metadata.{}", field.key),
                    remedy,
                    review,
                );
                continue;
            }
            for mark in field.node.fields() {
                let is_sound = match (&*field.key, mark.node.as_text()) {
                    ("labels", Some(value)) => labels::is_label_value(value),
                    (_, value) => value.is_some(),
                };
                if let Some(remedy) = why_reserved(&mark.key) {
                    self.refuse(&mark.node, &mark.key, remedy, review);
                } else if !is_sound || !labels::is_label_key(&mark.key) {
                    review.error(
                        &mark.node.origin,
                        format!("`{}` does not fit among the {}", mark.key, field.key),
                        "Give it a name and a value as Kubernetes takes them.",
                    );
                }
            }
        }
    }

    fn check_spec(&self, spec: &Node, entry: &Node, group: &Node, review: &mut Review) {
        let platforms = spec.at("platform").map_or(&[][..], Node::fields);
        for other in platforms
            .iter()
            .filter(|it| it.key != self.cloud && it.key != "type")
        {
            self.refuse(
                &other.node,
                &format!("spec.platform.{}", other.key),
                &format!("The cluster is on {}.", self.cloud),
                review,
            );
        }
        for (fields, holder) in guards(self.kind, entry, group) {
            for (path, guard) in fields {
                let path = path.replace('*', self.cloud);
                let Some(touched) = touched(spec, &path) else {
                    continue;
                };
                let (node, remedy) = match *guard {
                    Fixed => (touched, "It is set for you.".into()),
                    Only(key) => (touched, format!("State it with `{key}`.")),
                    Unless(key) => {
                        let key = key.replace('*', self.cloud);
                        let stated = holder.filter(|it| it.has(&key)).and_then(|it| it.at(&key));
                        let Some((node, stated)) = stated.and_then(|it| overlap(touched, it))
                        else {
                            continue;
                        };
                        (
                            node,
                            format!(
                                "`{key}` decides it, at {}: keep one of the two.",
                                stated.origin
                            ),
                        )
                    }
                };
                self.refuse(node, &format!("spec.{path}"), &remedy, review);
            }
        }
    }
}

/// A patch is not brought into any shape, so nothing else has looked for these.
fn check_text(node: &Node, review: &mut Review) {
    review.repeated_keys(node.fields());
    if node.as_text().is_some_and(|text| text.contains("{{")) {
        review.error(
            &node.origin,
            "this patch holds an unexpanded `{{ }}` template",
            "Nothing expands it here: write the real value.",
        );
    }
    for child in node
        .fields()
        .iter()
        .map(|field| &field.node)
        .chain(node.items())
    {
        check_text(child, review);
    }
}

fn why_reserved(key: &str) -> Option<&'static str> {
    match key {
        labels::PROTECTED => Some("State it with `protected`."),
        labels::CLUSTER_SET => Some("A cluster's set is its group."),
        labels::HOSTING_CLUSTER
        | labels::CREATED_VIA
        | labels::MADE_BY_SITECONFIG
        | labels::LOCAL_CLUSTER => Some("It says which cluster this is."),
        _ => labels::is_ours(key).then_some("It is set for you."),
    }
}

/// What the patch has at `path`, or in place of one of the maps on the way there.
fn touched<'a>(patch: &'a Node, path: &str) -> Option<&'a Node> {
    path.split('.').try_fold(patch, |node, key| {
        if node.is_map() {
            node.get(key)
        } else {
            Some(node)
        }
    })
}

/// The first value of the patch that the entry also states, with that one.
fn overlap<'a>(patch: &'a Node, stated: &'a Node) -> Option<(&'a Node, &'a Node)> {
    if !patch.is_map() || !stated.is_map() {
        return Some((patch, stated));
    }
    patch
        .fields()
        .iter()
        .find_map(|field| overlap(&field.node, stated.at(&field.key)?))
}

/// A cluster's labels come from its group and its platform too, so they are known last.
pub fn check_labels(entry: &Entry, review: &mut Review) {
    for patch in &entry.patches {
        let Value::Object(patched) = &patch.body["metadata"]["labels"] else {
            continue;
        };
        let is_labelled = [entry.kind(), MANAGED_CLUSTER, CLUSTER_CLAIM]
            .iter()
            .any(|kind| kind.name == patch.kind);
        for key in patched
            .keys()
            .filter(|key| is_labelled && entry.labels.contains_key(*key))
        {
            review.error(
                &patch.origin,
                format!("a patch cannot change the label `{key}`, which the cluster has already"),
                "State it with `labels`.",
            );
        }
    }
}
