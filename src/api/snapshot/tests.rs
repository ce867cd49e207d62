use super::*;
use crate::api::{hive::ClusterDeployment, kinds::CLUSTER_DEPLOYMENT};

fn answer(hub: &Snapshot, namespace: &str, name: &str) -> &'static str {
    match hub.see::<ClusterDeployment>(namespace, name) {
        Seen::Found(_) => "found",
        Seen::Absent => "absent",
        Seen::NotRead => "not read",
        Seen::Malformed(_) => "malformed",
    }
}

#[test]
fn the_four_answers_are_kept_apart() {
    let mut hub = Snapshot::of(
        "{kind: ClusterDeployment, metadata: {name: a, namespace: x}}\n---\n\
             {kind: ClusterDeployment, metadata: {name: b, namespace: x}, spec: {installed: []}}",
    );
    hub.mark_listed(Query::all(CLUSTER_DEPLOYMENT).within("x"));
    hub.mark_listed(Query::all(CLUSTER_DEPLOYMENT).labelled("some=label"));
    let asked = [("x", "a"), ("x", "b"), ("x", "c"), ("y", "c")];
    assert_eq!(
        asked.map(|(namespace, name)| answer(&hub, namespace, name)),
        ["found", "malformed", "absent", "not read"]
    );
    let decided = asked.map(|(namespace, name)| {
        let known = hub.known::<ClusterDeployment>(namespace, name);
        known.ok().map(|found| found.is_some())
    });
    assert_eq!(decided, [Some(true), None, Some(false), None]);
}

#[test]
fn metadata_alone_is_no_object_with_an_empty_spec() {
    let live = Live::parse(r#"{"metadata": {"name": "a", "namespace": "a"}}"#).unwrap();
    let id = CLUSTER_DEPLOYMENT.named("a");
    let mut hub = Snapshot::default();
    hub.insert(id.kind, live.clone().outline());
    assert_eq!(answer(&hub, "a", "a"), "not read");
    assert!(hub.answers(&Read::Outline(id.clone())));
    assert!(!hub.answers(&Read::Object(id.clone())));

    hub.insert_all(id.kind, [live.clone(), live.outline()]);
    assert_eq!(answer(&hub, "a", "a"), "found");
}

impl Snapshot {
    /// The objects in YAML text, all of known kinds. Nothing else was read.
    pub fn of(text: &str) -> Self {
        let mut snapshot = Self::default();
        for document in crate::yaml::parse(text, &crate::error::Origin::whole("test")).unwrap() {
            let mut known = kinds::KNOWN.iter();
            let kind = known.find(|kind| Some(kind.name) == document.text("kind"));
            snapshot
                .insert_json(*kind.unwrap(), &document.to_json())
                .unwrap();
        }
        snapshot
    }

    /// A hub that has these objects and no others.
    pub fn of_whole_hub(text: &str) -> Self {
        Self {
            shelves: Self::of(text).shelves,
            ..Self::of_empty_hub()
        }
    }
}
