//! What the guards' tests share. Each shows what a guard refuses, and the nearest thing that it
//! lets through.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{
    hub::Hub,
    script::{ANYWHERE, PLAIN, PRUNE, file},
};
use crate::{
    api::Id,
    cluster::Scope,
    error::Result,
    plan::{Flags, Plan},
};

pub const FORCE: Flags = Flags {
    force: true,
    ..PRUNE
};
pub const CLUSTER: &str = "g: {clusterDeployments: {a: {AWS, clusterName: a}}}";
pub const HOSTED: &str = "g: {hostedClusters: {a: {KUBEVIRT, clusterName: a}}}";
pub const POOL: &str = "g: {clusterPools: {a: {AWS, size: 1, clusters: [c]}}}";

/// Its refusal, or its effects and notices, a line each.
pub fn told(plan: Result<Plan>) -> String {
    match plan {
        Ok(plan) => {
            let notices = plan
                .notices
                .iter()
                .map(|it| format!("notice: {}", it.problem));
            let effects = plan.effects.iter().map(ToString::to_string);
            effects.chain(notices).join("\n")
        }
        Err(refusal) => format!("refused: {refusal}"),
    }
}

#[track_caller]
pub fn refuses(plan: Result<Plan>, why: &str) {
    let told = told(plan);
    assert!(told.starts_with("refused") && told.contains(why), "{told}");
}

#[track_caller]
pub fn tells(plan: Result<Plan>, what: &str) {
    let told = told(plan);
    assert!(
        !told.starts_with("refused") && told.contains(what),
        "{told}"
    );
}

impl Hub {
    /// With what the fleet `red` made of these groups.
    pub fn of(groups: &str) -> Self {
        Self::with_credentials().after("red", groups, PLAIN)
    }

    pub fn after(mut self, fleet: &str, groups: &str, flags: Flags) -> Self {
        self.carry_out(&self.apply(fleet, groups, flags).unwrap());
        self
    }

    pub fn with(mut self, id: Id, patch: Value) -> Self {
        self.patch(&id, patch);
        self
    }

    pub fn without(mut self, id: Id) -> Self {
        self.objects.remove(&id).unwrap();
        self
    }

    pub fn apply(&self, fleet: &str, groups: &str, flags: Flags) -> Result<Plan> {
        self.plan(&file(fleet, groups).unwrap(), flags)
    }

    pub fn remove_in(&self, scope: Scope, typed: &str) -> Result<Plan> {
        let plan = self.plan_delete(&typed.parse().unwrap(), scope)?;
        Ok(plan.unwrap_or_default())
    }

    pub fn remove(&self, typed: &str) -> Result<Plan> {
        self.remove_in(ANYWHERE, typed)
    }
}

pub fn foreign(id: Id) -> Hub {
    let object = match id.kind.name {
        "ClusterDeployment" => {
            json!({"spec": {"platform": {"aws": {"region": "us-east-1"}}}})
        }
        "HostedCluster" => json!({"spec": {"platform": {"type": "KubeVirt"}}}),
        _ => json!({}),
    };
    Hub::with_credentials().with(id, object)
}

pub fn deleted(plan: Result<Plan>) -> Vec<String> {
    plan.unwrap()
        .deletes()
        .map(|it| it.id.to_string())
        .collect()
}

pub fn within(namespace: &str) -> Scope<'_> {
    Scope {
        namespace,
        is_stated: true,
    }
}
