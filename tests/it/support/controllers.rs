//! Stand-ins for the controllers that cannot run here.

use std::{
    collections::{HashMap, HashSet},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use acm_provision::{
    api::{Object, ocm::ClusterCurator},
    error::Result,
    hub::Hub,
};

use super::*;

pub fn condition(name: &str, status: &str, reason: &str, message: &str) -> Value {
    json!({"type": name, "status": status, "reason": reason, "message": message, "lastTransitionTime": "2027-01-01T00:00:00Z"})
}

/// What a cluster's agent tells the hub.
async fn report(hub: &Hub, name: &str, version: &str) -> Result<()> {
    let up = ["ManagedClusterJoined", "ManagedClusterConditionAvailable"]
        .map(|name| condition(name, "True", "Up", ""));
    let claims = json!([{"name": "version.openshift.io", "value": version}]);
    hub.patch_status(
        &MANAGED_CLUSTER.named(name),
        json!({"conditions": up, "clusterClaims": claims}),
    )
    .await?;
    let ocp = json!({"version": version, "desiredVersion": version, "channel": "stable-4.21", "availableUpdates": ["4.20.2", "4.21.0"]});
    hub.patch_status(
        &CLUSTER_INFO.named(name),
        json!({"distributionInfo": {"type": "OCP", "ocp": ocp}}),
    )
    .await
    .map(drop)
}

impl Api {
    /// Available clusters at 4.20.1 in a set. Those whose name starts with `canary` carry that
    /// label.
    pub fn import(&self, set: &str, names: &[impl AsRef<str>]) {
        let hub = &self.0;
        let one = |name: String| async move {
            let managed = Object::new(
                MANAGED_CLUSTER.named(&name),
                json!({"spec": {"hubAcceptsClient": true}}),
            );
            let managed = managed
                .label(labels::CLUSTER_SET, set)
                .label("canary", &name.starts_with("canary").to_string());
            for object in [
                Object::namespace(&name),
                managed,
                Object::new(CLUSTER_INFO.named(&name), json!({"spec": {}})),
            ] {
                hub.put("import", &object).await?;
            }
            report(hub, &name, "4.20.1").await
        };
        block_on(hub.each(names.iter().map(|name| name.as_ref().to_owned()), one)).unwrap();
    }

    /// What Hive and ACM write when an install ends well.
    pub fn finish_install(&self, name: &str) {
        let id = CLUSTER_DEPLOYMENT.named(name);
        let metadata = json!({"clusterID": "id", "infraID": "infra", "adminKubeconfigSecretRef": {"name": "admin"}});
        let installed = json!({"installed": true, "clusterMetadata": metadata});
        self.patch(
            id.clone(),
            json!({"metadata": {"labels": {"hive.openshift.io/version": "4.20.1"}}, "spec": installed}),
        );
        self.set_status(
            id,
            json!({"powerState": "Running", "conditions": [condition("Ready", "True", "Running", "")]}),
        );
        self.create(CLUSTER_INFO.named(name), json!({"spec": {}}));
        block_on(report(&self.0, name, "4.20.1")).unwrap();
    }
}

/// ACM's curator controller. As there, one object never runs the same request twice.
pub struct Curator {
    state: Arc<Mutex<Jobs>>,
    stop: Arc<AtomicBool>,
    thread: Option<std::thread::JoinHandle<()>>,
}

#[derive(Default)]
pub struct Jobs {
    /// The cluster of each job, in the order that they started.
    pub started: Vec<String>,
    pub failing: HashSet<String>,
    /// Their jobs do not end yet.
    pub held: HashSet<String>,
    /// Their jobs claim success, and upgrade nothing.
    pub lying: HashSet<String>,
    /// Whether it has ended, for each object and version.
    ended: HashMap<(String, String), bool>,
}

impl Jobs {
    /// Knows the jobs that ended on this hub before it started.
    fn found_on(api: &Api) -> Self {
        let mut jobs = Self::default();
        for curator in api.list(CLUSTER_CURATOR) {
            let job = &curator["status"]["conditions"][0];
            let uid = curator["metadata"]["uid"].as_str().unwrap();
            let version = curator["spec"]["upgrade"]["desiredUpdate"].as_str();
            if let Some(version) = version.filter(|_| job["status"] == "True") {
                jobs.ended.insert((uid.into(), version.into()), true);
            }
        }
        jobs
    }

    /// The condition to write next, and whether the cluster now runs the version.
    fn advance(&mut self, curator: &ClusterCurator) -> Option<(Value, bool)> {
        let (name, version) = (curator.name(), &curator.spec.upgrade.desired_update);
        let key = (curator.metadata.uid.clone(), version.clone());
        let job = |status, reason, end| {
            condition(
                "clustercurator-job",
                status,
                reason,
                &format!("DesiredCuration: upgrade Version ({version};;){end}"),
            )
        };
        match self.ended.get_mut(&key) {
            _ if curator.spec.desired_curation != "upgrade" => None,
            None => {
                self.ended.insert(key, false);
                self.started.push(name.into());
                Some((job("False", "Job_has_finished", ""), false))
            }
            Some(ended) if *ended || self.held.contains(name) => None,
            Some(ended) => {
                *ended = true;
                Some(match self.failing.contains(name) {
                    true => (
                        job("True", "Job_failed", " Failed - etcd is degraded"),
                        false,
                    ),
                    false => (
                        job("True", "Job_has_finished", ""),
                        !self.lying.contains(name),
                    ),
                })
            }
        }
    }
}

impl Curator {
    pub fn start(api: &Api) -> Self {
        let (hub, state, stop) = (
            api.0.clone(),
            Arc::new(Mutex::new(Jobs::found_on(api))),
            Arc::new(AtomicBool::new(false)),
        );
        let (jobs, stopped) = (state.clone(), stop.clone());
        let run = move || {
            let mut mirror = block_on(hub.mirror([CLUSTER_CURATOR])).unwrap();
            while !stopped.load(Ordering::SeqCst) {
                let curators = mirror.seen.all::<ClusterCurator>();
                let due: Vec<_> = curators
                    .filter_map(|curator| Some((curator, jobs.lock().unwrap().advance(curator)?)))
                    .collect();
                let write =
                    async |(curator, (job, is_upgraded)): (&ClusterCurator, (Value, bool))| {
                        if is_upgraded {
                            report(&hub, curator.name(), &curator.spec.upgrade.desired_update)
                                .await?;
                        }
                        hub.patch(&curator.id(), json!({"status": {"conditions": [job]}}))
                            .await
                    };
                block_on(hub.each(due, &write)).unwrap();
                block_on(mirror.changed(Duration::from_millis(50))).unwrap();
            }
        };
        Self {
            state,
            stop,
            thread: Some(std::thread::spawn(run)),
        }
    }

    pub fn jobs(&self) -> std::sync::MutexGuard<'_, Jobs> {
        self.state.lock().unwrap()
    }
}

impl Drop for Curator {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::SeqCst);
        let _ = self.thread.take().map(std::thread::JoinHandle::join);
    }
}
