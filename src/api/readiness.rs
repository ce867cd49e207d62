//! Whether an object of any kind has become what its manifest asks for.

use super::{Condition, Conditions, Kind, Live, NameRef, kinds, resource::views};

#[derive(Clone, Debug, PartialEq)]
pub enum Readiness {
    Ready,
    Waiting(String),
    Failed(String),
}

views! {
    Any { spec: AnySpec, status: AnyStatus }
    AnySpec { replicas: Option<u64>, suspend: bool, paused: bool }
    AnyStatus {
        conditions: Conditions,
        observed_generation: Option<i64>,
        phase: String,
        state: String,
        #[serde(rename = "installedCSV")]
        installed_csv: String,
        install_plan_ref: NameRef,
        ready_replicas: u64,
        updated_replicas: u64,
        desired_number_scheduled: u64,
        number_ready: u64,
    }
    OnlyStatus { status: Reported }
    Reported { conditions: Conditions, observed_generation: Option<i64> }
}

/// Whether it runs pods, and so needs nodes to become ready.
pub fn is_workload(kind: Kind) -> bool {
    matches!(
        (kind.group, kind.name),
        (
            "apps",
            "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet"
        ) | ("batch", "Job")
            | ("", "Pod")
    )
}

/// Whether it is ready only when a controller of Hive, ACM, OLM or External Secrets has acted.
pub fn needs_operator(kind: Kind) -> bool {
    [
        "openshift.io",
        "open-cluster-management.io",
        "external-secrets.io",
        "submariner.io",
        "operators.coreos.com",
    ]
    .iter()
    .any(|domain| kind.group.ends_with(domain))
}

/// Whether it is ready as soon as it is stored.
pub fn is_inert(kind: Kind) -> bool {
    [kinds::SECRET, kinds::CONFIG_MAP, kinds::SERVICE_ACCOUNT].contains(&kind)
        || kind.group == kinds::ROLE.group
}

pub fn of(kind: Kind, live: &Live) -> Readiness {
    if live.meta.is_deleting() {
        return Readiness::Waiting("it is being deleted".into());
    }
    let stale =
        |observed: Option<i64>| observed.is_some_and(|observed| observed < live.meta.generation);
    let until = |ready: bool, cause: String| {
        if ready {
            Readiness::Ready
        } else {
            Readiness::Waiting(cause)
        }
    };
    // Custom kinds may give these field names any type, so only the conventional two are read from
    // them.
    let Reported {
        conditions,
        observed_generation,
    } = live.read::<OnlyStatus>().unwrap_or_default().status;
    let until_true = |name: &str| {
        let cause = conditions
            .get(name)
            .map_or(format!("it has no {name} condition yet"), Condition::cause);
        until(conditions.is_true(name), cause)
    };
    let failed = match (kind.group, kind.name) {
        ("apiextensions.k8s.io", _) => conditions.if_false("NamesAccepted"),
        ("apps", "Deployment") => conditions.if_false("Progressing"),
        ("batch", "Job") => conditions.if_true("Failed"),
        _ => conditions.if_true("Stalled"),
    };
    if stale(observed_generation) {
        return Readiness::Waiting("its controller has not seen the latest change".into());
    }
    if let Some(condition) = failed {
        return Readiness::Failed(condition.cause());
    }
    let typed = || live.read::<Any>().unwrap_or_default();
    match (kind.group, kind.name) {
        ("apiextensions.k8s.io", _) => until_true("Established"),
        ("apiregistration.k8s.io", _) => until_true("Available"),
        ("external-secrets.io", "ExternalSecret") => until_true("Ready"),
        ("batch", "Job") if typed().spec.suspend => Readiness::Ready,
        ("batch", "Job") => until_true("Complete"),
        ("", "Pod") => match typed().status.phase.as_str() {
            "Succeeded" => Readiness::Ready,
            "Failed" => Readiness::Failed("the pod failed".into()),
            _ => until_true("Ready"),
        },
        ("apps", "DaemonSet") => {
            let AnyStatus {
                number_ready: ready,
                desired_number_scheduled: wanted,
                ..
            } = typed().status;
            until(
                observed_generation.is_some() && ready >= wanted,
                format!("{ready} of {wanted} pods are ready"),
            )
        }
        ("apps", "Deployment" | "StatefulSet" | "ReplicaSet") => {
            let Any { spec, status } = typed();
            let wanted = spec.replicas.unwrap_or(1);
            let rolls = kind.name == "Deployment" && !spec.paused;
            let ready = if rolls {
                status.ready_replicas.min(status.updated_replicas)
            } else {
                status.ready_replicas
            };
            until(
                ready >= wanted,
                format!("{ready} of {wanted} replicas are ready"),
            )
        }
        ("operators.coreos.com", "Subscription") => of_subscription(live, typed().status),
        // A cluster's readiness is the fleet's business: a hibernating one is as its manifest asks.
        (kinds::HIVE, _) => Readiness::Ready,
        _ => match (conditions.if_true("Reconciling"), conditions.get("Ready")) {
            (Some(busy), _) => Readiness::Waiting(busy.cause()),
            (_, Some(ready)) => until(
                ready.status == "True" && !stale(ready.observed_generation),
                ready.cause(),
            ),
            _ => Readiness::Ready,
        },
    }
}

/// An operator that is installed is ready, though its next version may await approval.
fn of_subscription(live: &Live, status: AnyStatus) -> Readiness {
    let pending = status.conditions.if_true("InstallPlanPending");
    let awaits_approval = pending.is_some_and(|it| it.reason == "RequiresApproval");
    let is_current = matches!(status.state.as_str(), "AtLatestKnown" | "UpgradeAvailable");
    if is_current || (awaits_approval && !status.installed_csv.is_empty()) {
        return Readiness::Ready;
    }
    Readiness::Waiting(match status.conditions.if_true("ResolutionFailed") {
        Some(failure) => failure.cause(),
        None if awaits_approval => format!(
            "its install awaits approval: kubectl patch installplan -n {} {} --type merge -p '{}'",
            live.meta.namespace,
            status.install_plan_ref.get().unwrap_or("NAME"),
            r#"{"spec":{"approved":true}}"#
        ),
        None => "OLM has not installed it yet".into(),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn judge(api_version: &str, kind: &str, spec: Value, status: Value) -> Readiness {
        let body =
            json!({"metadata": {"name": "a", "generation": 2}, "spec": spec, "status": status});
        of(
            Kind::new(api_version, kind, "", true),
            &Live::parse(&body.to_string()).unwrap(),
        )
    }

    #[test]
    fn a_deployment_is_ready_only_with_updated_replicas_of_this_generation() {
        let deployment = |status| judge("apps/v1", "Deployment", json!({"replicas": 2}), status);
        assert_eq!(
            deployment(json!({"observedGeneration": 2, "readyReplicas": 2, "updatedReplicas": 2})),
            Readiness::Ready
        );
        assert_ne!(
            deployment(json!({"observedGeneration": 1, "readyReplicas": 2, "updatedReplicas": 2})),
            Readiness::Ready
        );
        assert_eq!(
            deployment(json!({"readyReplicas": 2, "updatedReplicas": 1})),
            Readiness::Waiting("1 of 2 replicas are ready".into())
        );
    }

    #[test]
    fn custom_kinds_go_by_their_conditions() {
        let widget = |status| {
            judge(
                "example.com/v1",
                "Widget",
                json!({"replicas": "many"}),
                status,
            )
        };
        let with = |name: &str, status: &str| json!({"state": {}, "conditions": [{"type": name, "status": status, "message": "why"}]});
        assert_eq!(widget(json!({})), Readiness::Ready);
        assert_eq!(
            widget(with("Ready", "False")),
            Readiness::Waiting("why".into())
        );
        assert_eq!(
            widget(with("Stalled", "True")),
            Readiness::Failed("why".into())
        );
    }
}
