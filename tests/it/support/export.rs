//! The law of `export`.

use std::collections::BTreeMap;

use acm_provision::api::Kind;

use super::*;

impl Api {
    pub const FLEET_KINDS: [Kind; 17] = [
        CLUSTER_DEPLOYMENT,
        CLUSTER_POOL,
        CLUSTER_CLAIM,
        MACHINE_POOL,
        HOSTED_CLUSTER,
        NODE_POOL,
        CLUSTER_INSTANCE,
        MANAGED_CLUSTER,
        KLUSTERLET_ADDON_CONFIG,
        SUBMARINER_CONFIG,
        CLUSTER_ADDON,
        CLUSTER_SET,
        PLACEMENT,
        GITOPS_CLUSTER,
        EXTERNAL_SECRET,
        SECRET,
        CONFIG_MAP,
    ];

    /// The spec or the data of each object whose path holds `mark`.
    pub fn contents(&self, mark: &str) -> BTreeMap<String, Value> {
        let objects = Self::FLEET_KINDS
            .into_iter()
            .flat_map(|kind| self.list(kind).into_iter().map(move |it| (kind, it)));
        let content = |(kind, it): (Kind, Value)| {
            let path = format!(
                "{}/{}/{}",
                kind.name, it["metadata"]["namespace"], it["metadata"]["name"]
            );
            (path, json!([it["spec"], it["data"]]))
        };
        objects
            .map(content)
            .filter(|(path, _)| path.contains(mark))
            .collect()
    }

    #[track_caller]
    pub fn assert_still_has(&self, contents: &BTreeMap<String, Value>, file: &str) {
        let now = self.contents("");
        for (path, before) in contents {
            assert_eq!(now.get(path), Some(before), "{path}\n{file}");
        }
    }
}

impl TestHub {
    /// Exports into v.yaml, and adopts that. It must change no spec and no data, and leave nothing to do.
    #[track_caller]
    pub fn export_and_adopt(&self, flags: &str) -> Ran {
        let before = self.api.contents("");
        let exported = self
            .read_only(&format!("export {flags}"))
            .exits(0)
            .hides("hunter2");
        self.write("v.yaml", &exported.out);
        let applied = self.run("apply -f v.yaml --adopt --yes");
        assert_eq!(applied.code, Some(0), "{applied}\n{exported}");
        self.api.assert_still_has(&before, &exported.out);
        self.ok("plan -f v.yaml").says("No changes");
        exported
    }
}
