//! The steps of the local hub's provisioner, taken when a test says so, and faults to put between
//! them.

use std::{
    collections::HashSet,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use acm_provision::{
    api::{Object, ocm::ClusterCurator, release::Version},
    error::{Error, Result},
    local::{
        LocalHub,
        provisioner::{self, Health, Pass, Provisioner},
    },
};

use super::*;

const FIRST: Version = Version::new(4, 20, 1);

pub fn condition(name: &str, status: &str, reason: &str, message: &str) -> Value {
    let mut condition = provisioner::condition(name, status, reason, message);
    condition["lastTransitionTime"] = "2027-01-01T00:00:00Z".into();
    condition
}

impl Api {
    /// It starts no control plane, and offers 4.20.2 and 4.21.0.
    fn provisioner(&self) -> Arc<Provisioner> {
        let releases = vec![Version::new(4, 20, 2), Version::new(4, 21, 0)];
        Provisioner::new(
            LocalHub::at("/nonexistent".into()),
            self.0.clone(),
            0,
            releases,
        )
    }

    fn pass(&self, names: &[&str]) -> Pass {
        let kinds = [CLUSTER_DEPLOYMENT, MANAGED_CLUSTER, CLUSTER_INFO];
        let ids = names
            .iter()
            .flat_map(|name| kinds.map(|kind| kind.named(name)));
        let seen = block_on(self.0.snapshot(ids.collect::<Vec<_>>())).unwrap();
        self.provisioner().pass(seen)
    }

    /// The clusters' agents join, at 4.20.1.
    pub fn join(&self, names: &[&str]) {
        let (pass, health) = (self.pass(names), Health::simulated(FIRST));
        block_on(self.0.each(names, |name| pass.report(name, Some(&health)))).unwrap();
    }

    /// Available clusters in a set. Those whose name starts with `canary` carry that label.
    pub fn import(&self, set: &str, names: &[impl AsRef<str>]) {
        let names: Vec<_> = names.iter().map(AsRef::as_ref).collect();
        let register = |name: &&str| {
            let spec = json!({"hubAcceptsClient": true});
            let managed = Object::with_spec(MANAGED_CLUSTER.named(name), &spec)
                .label(labels::CLUSTER_SET, set)
                .label("canary", &name.starts_with("canary").to_string());
            async move { self.0.put("import", &managed).await }
        };
        block_on(self.0.each(&names, register)).unwrap();
        self.join(&names);
    }

    pub fn finish_install(&self, name: &str) {
        let pass = self.pass(&[name]);
        block_on(pass.finish_install(pass.seen.named(name).unwrap(), &FIRST, "admin")).unwrap();
        self.join(&[name]);
    }
}

/// Runs the jobs of the hub's curators, until it is dropped.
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
}

/// Takes the cluster's job one step further. `done` has the versions of curators that are behind
/// our own writes.
async fn advance(
    pass: &Pass,
    curator: &ClusterCurator,
    jobs: &Mutex<Jobs>,
    done: &Mutex<HashSet<String>>,
) -> Result<()> {
    let (name, version) = (curator.name(), &curator.metadata.resource_version);
    let running = pass.simulated_release(name).unwrap_or(FIRST);
    let Some(job) = pass
        .job(name, &running)
        .filter(|_| !done.lock().unwrap().contains(version))
    else {
        return Ok(());
    };
    let has = |fault: fn(&Jobs) -> &HashSet<String>| fault(&jobs.lock().unwrap()).contains(name);
    if !job.has_started() {
        job.start().await?;
        jobs.lock().unwrap().started.push(name.into());
    } else if has(|it| &it.held) {
        return Ok(());
    } else if has(|it| &it.failing) {
        job.end(Err(Error::failed("etcd is degraded", ""))).await?;
    } else {
        if !has(|it| &it.lying) {
            pass.report(name, Some(&Health::simulated(job.target()?)))
                .await?;
        }
        job.end(Ok(())).await?;
    }
    done.lock().unwrap().insert(version.clone());
    Ok(())
}

impl Curator {
    pub fn start(api: &Api) -> Self {
        let (state, stop) = (Arc::<Mutex<Jobs>>::default(), Arc::<AtomicBool>::default());
        let (provisioner, jobs, stopped) = (api.provisioner(), state.clone(), stop.clone());
        let run = move || {
            let (hub, done) = (&provisioner.hub, Mutex::default());
            let mut mirror =
                block_on(hub.mirror([CLUSTER_CURATOR, MANAGED_CLUSTER, CLUSTER_INFO])).unwrap();
            while !stopped.load(Ordering::SeqCst) {
                let pass = provisioner.pass(std::mem::take(&mut mirror.seen));
                let step = async |curator| match advance(&pass, curator, &jobs, &done).await {
                    Err(error) if error.is_conflict() || error.is_not_found() => Ok(()),
                    outcome => outcome,
                };
                block_on(hub.each(pass.seen.all::<ClusterCurator>(), &step)).unwrap();
                mirror.seen = pass.seen;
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
