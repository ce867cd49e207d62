//! Whether an object of any kind has become what its manifest asks for. For Kubernetes' own kinds
//! the rules are those of kstatus, but where `docs/system-manifests.md` says otherwise.

mod verdict;
mod workloads;

pub use verdict::Readiness;
use verdict::{UNSEEN, until, until_true};

use super::{Conditions, Kind, Live, NameRef, kinds, resource::views};

views! {
    Any { spec: AnySpec, status: AnyStatus }
    AnySpec {
        suspend: bool,
        #[serde(rename = "type")]
        kind: String,
        #[serde(rename = "clusterIP")]
        cluster_ip: String,
    }
    AnyStatus {
        conditions: Conditions,
        phase: String,
        state: String,
        #[serde(rename = "installedCSV")]
        installed_csv: String,
        install_plan_ref: NameRef,
    }
    OnlyStatus { status: Reported }
    Reported { conditions: Conditions, observed_generation: Option<i64> }
}

/// Whether it is ready only when some pod runs.
pub fn needs_nodes(kind: Kind) -> bool {
    matches!(
        (kind.group, kind.name),
        (
            "apps",
            "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet"
        ) | ("batch", "Job")
            | ("", "Pod" | "PersistentVolumeClaim")
            | ("apiregistration.k8s.io", _)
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
    // Custom kinds may give other field names any type, so only the conventional two are read.
    let Reported {
        conditions,
        observed_generation,
    } = live.read::<OnlyStatus>().unwrap_or_default().status;
    let generation = live.meta.generation;
    let is_stale =
        |observed: Option<i64>| generation > 0 && observed.is_some_and(|it| it != generation);
    if live.meta.is_deleting() {
        return Readiness::Waiting("it is being deleted".into());
    } else if is_stale(observed_generation) {
        return Readiness::Waiting(UNSEEN.into());
    } else if let Some(stalled) = conditions.if_true("Stalled") {
        return Readiness::Failed(stalled.cause());
    } else if let Some(busy) = conditions
        .if_true("Reconciling")
        .filter(|_| kind.group != kinds::HIVE)
    {
        return Readiness::Waiting(busy.cause());
    }
    let typed = || live.read::<Any>().unwrap_or_default();
    match (kind.group, kind.name) {
        ("apiextensions.k8s.io", _) => of_definition(&conditions),
        ("apiregistration.k8s.io", _) => until_true(&conditions, "Available"),
        ("external-secrets.io", "ExternalSecret") => until_true(&conditions, "Ready"),
        ("apps", "Deployment") => workloads::deployment(live),
        ("apps", "StatefulSet") => workloads::stateful_set(live),
        ("apps", "DaemonSet") => workloads::daemon_set(live),
        ("apps", "ReplicaSet") => workloads::replica_set(live),
        ("", "Pod") => workloads::pod(live),
        ("batch", "Job") => {
            end_of_job(live).unwrap_or_else(|| until(typed().spec.suspend, "it has not ended yet"))
        }
        ("", "PersistentVolumeClaim") => {
            until(typed().status.phase == "Bound", "it has no volume yet")
        }
        ("", "Service") => {
            let AnySpec {
                kind, cluster_ip, ..
            } = typed().spec;
            until(
                kind != "LoadBalancer" || !cluster_ip.is_empty(),
                "it has no address yet",
            )
        }
        ("operators.coreos.com", "Subscription") => of_subscription(live, typed().status),
        // A cluster's readiness is the fleet's business: a hibernating one is as its manifest asks.
        (kinds::HIVE, _) => Readiness::Ready,
        _ => conditions.get("Ready").map_or(Readiness::Ready, |ready| {
            until(
                ready.status == "True" && !is_stale(ready.observed_generation),
                ready.cause(),
            )
        }),
    }
}

/// `None` until the Job has ended.
pub fn end_of_job(live: &Live) -> Option<Readiness> {
    let conditions = live.read::<OnlyStatus>().ok()?.status.conditions;
    match conditions.if_true("Failed") {
        Some(failure) => Some(Readiness::Failed(failure.cause())),
        None => conditions.is_true("Complete").then_some(Readiness::Ready),
    }
}

fn of_definition(conditions: &Conditions) -> Readiness {
    let broken = conditions
        .if_false("Established")
        .filter(|it| it.reason != "Installing");
    match conditions.if_false("NamesAccepted").or(broken) {
        Some(failure) => Readiness::Failed(failure.cause()),
        None => until_true(conditions, "Established"),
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

    /// `tools/workloads.py` made the objects.
    #[test]
    fn built_in_kinds_get_the_verdicts_of_kstatus() {
        let file = include_bytes!("../../../tests/fixtures/kstatus-verdicts.jsonl.gz");
        let cases = std::io::read_to_string(flate2::read::GzDecoder::new(&file[..])).unwrap();
        assert_eq!(cases.lines().count(), 5000);
        for line in cases.lines() {
            let case: Value = serde_json::from_str(line).unwrap();
            let (object, verdict) = (&case["object"], case["verdict"].as_str().unwrap());
            let [api_version, kind] =
                ["apiVersion", "kind"].map(|key| object[key].as_str().unwrap());
            let live = Live::parse(&object.to_string()).unwrap();
            let ours = match of(Kind::new(api_version, kind, "", true), &live) {
                Readiness::Ready => "Current",
                Readiness::Waiting(_) => "InProgress",
                Readiness::Failed(_) => "Failed",
            };
            let is_complete = line.contains(r#"{"status":"True","type":"Complete"}"#);
            let expected = match (kind, verdict) {
                (_, "Terminating") => "InProgress",
                ("Job", "Current") if !is_complete => "InProgress",
                ("Pod", "Current") if object["status"]["phase"] == "Failed" => "Failed",
                _ => verdict,
            };
            assert_eq!(ours, expected, "{object}");
        }
    }

    #[test]
    fn a_waiting_workload_names_its_cause() {
        let deployment = |status| judge("apps/v1", "Deployment", json!({"replicas": 1}), status);
        let stuck = json!({"replicas": 2, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1});
        assert_eq!(
            deployment(stuck),
            Readiness::Waiting("1 old pod has yet to go".into())
        );
        assert_eq!(
            deployment(json!({"replicas": 1})),
            Readiness::Waiting("0 of 1 pods are updated".into())
        );
        let suspended = judge("batch/v1", "Job", json!({"suspend": true}), json!({}));
        assert_eq!(suspended, Readiness::Ready);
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
