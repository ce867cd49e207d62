//! How an entry meets what is on the hub: never a twin, never a frozen field, never a surprise on adoption.

use serde_json::Value;

use super::{Build, Context, Credentials, Remarks, digests::Digests, secrets};
use crate::{
    api::{
        Live, Object,
        hive::{ClusterDeployment, ClusterPool},
        hypershift::HostedCluster,
        includes, kinds, labels,
        release::{
            Release, Version, Wanted, {self},
        },
    },
    cluster::{Entry, Form, Group, Totals, objects::home, state::Cluster},
    error::{COMMAND, Finding},
};

/// `None` if the entry is not to be built, for a reason that is added to `remarks`.
pub(super) fn resolve<'a>(
    context: &'a Context,
    group: &'a Group,
    entry: &'a Entry,
    remarks: &mut Remarks,
) -> Option<Build<'a>> {
    let site = context.site;
    let live = context.find(entry.kind(), home(group, entry), &entry.name);
    if let Some(obstacle) = obstacle(context, entry, live) {
        remarks.notices.push(obstacle);
        remarks.untouched.insert(entry.name.clone());
        return None;
    }
    let id = entry.kind().id(
        live.map_or(home(group, entry), |live| &live.meta.namespace),
        &entry.name,
    );
    let pool = site
        .hub
        .get::<ClusterPool>(&id.namespace, &id.name)
        .filter(|_| entry.pool().is_some());
    remarks.totals.absorb(Totals::of_entry(
        group,
        entry,
        pool.map(|pool| (pool.spec.size, pool.spec.running_count)),
    ));
    let credential = secrets::credential(site, entry, remarks);
    let release = release(context, entry, live, remarks)?;
    let build = Build {
        context,
        group,
        entry,
        id,
        live,
        release,
        credential,
    };
    build.check_set(remarks);
    Some(build)
}

/// Something of that name that we must not touch, or build a second of.
fn obstacle(context: &Context, entry: &Entry, live: Option<&Live>) -> Option<Finding> {
    let (hub, name) = (context.site.hub, &entry.name);
    let left = |id: crate::api::Id, why: &str, remedy: &str| {
        Some(
            entry
                .origin
                .finding(format!("{id} {why}, so the entry is left out"), remedy),
        )
    };
    if let Some(live) = live {
        let foreign = !live.meta.is_ours() && !context.site.adopt;
        return left(
            live.id(entry.kind()),
            "exists and is not ours",
            "Pass --adopt to manage it from this file.",
        )
        .filter(|_| foreign);
    }
    entry.pool().is_none().then_some(())?;
    if let Some(twin) = hub
        .named::<ClusterDeployment>(&entry.chart_name)
        .filter(|twin| !twin.metadata.is_ours())
    {
        let remedy = format!(
            "To manage that cluster, set `clusterName: {}` and pass --adopt.",
            twin.name()
        );
        return left(
            twin.id(),
            "is what the Helm chart builds for this entry",
            &remedy,
        );
    }
    let of_kind = |kind| Some((kind, context.find(kind, name, name)?));
    // One that is ours, and of the same topology, is left from an earlier cluster of this entry.
    let is_another = |managed: &Live| {
        managed.meta.label(labels::ENTRY) != Some(name)
            || managed.meta.annotation(labels::HOSTING_CLUSTER).is_some()
                != matches!(entry.form, Form::Hosted(_))
    };
    let imported = || of_kind(kinds::MANAGED_CLUSTER).filter(|(_, managed)| is_another(managed));
    let (kind, other) = of_kind(kinds::CLUSTER_DEPLOYMENT)
        .or_else(|| of_kind(kinds::HOSTED_CLUSTER))
        .or_else(imported)?;
    left(
        other.id(kind),
        "is another cluster of this name",
        "Rename the entry, or delete that cluster.",
    )
}

/// A cluster keeps the release that it was created with. A pool keeps its pick for as long as the entry admits it.
fn release(
    context: &Context,
    entry: &Entry,
    live: Option<&Live>,
    remarks: &mut Remarks,
) -> Option<Release> {
    let hub = context.site.hub;
    let known = |version: Option<Version>| version.unwrap_or(Version::new(0, 0, 0));
    let kept = |version: Version, image_set: &str| Release {
        image_set: image_set.into(),
        ..Release::public(version)
    };
    let mut note_version = |cluster: Cluster| {
        if let Some(running) = cluster
            .running_version()
            .or(cluster.first_version())
            .filter(|running| !entry.version.admits(running))
        {
            let remedy = match entry.version.precedes(&Wanted::Exact(running.clone())) {
                true => format!(
                    "`{COMMAND} upgrade` is what changes a version; update the line when convenient."
                ),
                false => format!(
                    "To change that, run `{COMMAND} upgrade run {} --to {}`.",
                    entry.name, entry.version
                ),
            };
            let problem = format!(
                "{} stays at {running}, though the file says {}",
                entry.name, entry.version
            );
            remarks
                .notices
                .push(entry.version_origin.finding(problem, remedy));
        }
        known(cluster.first_version())
    };
    let Some(meta) = live.map(|live| &live.meta) else {
        return fresh_release(context, entry, remarks);
    };
    match entry.form {
        Form::Deployment(_) => {
            let deployment = hub.get::<ClusterDeployment>(&meta.namespace, &meta.name)?;
            Some(kept(
                note_version(Cluster::deployed(hub, deployment)),
                &deployment.spec.provisioning.image_set_ref.name,
            ))
        }
        Form::Hosted(_) => {
            let hosted = hub.get::<HostedCluster>(&meta.namespace, &meta.name)?;
            Some(Release {
                image: hosted.spec.release.image.clone(),
                ..kept(note_version(Cluster::hosted(hub, hosted)), "")
            })
        }
        Form::Pool(_) => {
            let image_set = &hub
                .get::<ClusterPool>(&meta.namespace, &meta.name)?
                .spec
                .image_set_ref
                .name;
            let picked = meta
                .annotation(labels::VERSION)
                .and_then(|version| version.parse().ok());
            match picked
                .or_else(|| release::version_of_image_set(image_set))
                .filter(|picked| entry.version.admits(picked))
            {
                Some(picked) => Some(kept(picked, image_set)),
                None => fresh_release(context, entry, remarks),
            }
        }
    }
}

fn fresh_release(context: &Context, entry: &Entry, remarks: &mut Remarks) -> Option<Release> {
    let (releases, architecture) = (&context.releases, entry.architecture());
    let offline = context.site.credentials == Credentials::Withheld;
    let version = match &entry.version {
        Wanted::Exact(version) => Some(version.clone()),
        minor => minor
            .pick(releases.versions(architecture))
            .filter(|_| !offline),
    };
    let Some(version) = version else {
        let why = if offline {
            "only a hub can pick a release of"
        } else {
            "the hub has no ClusterImageSet for"
        };
        let remedy = format!(
            "Add an exact version beside the template, such as `openshiftVersion: {}.1`.",
            entry.version
        );
        remarks.errors.push(
            entry
                .version_origin
                .finding(format!("{why} {}", entry.version), remedy),
        );
        return None;
    };
    Some(
        releases
            .find(&version, architecture)
            .cloned()
            .unwrap_or_else(|| Release::public(version)),
    )
}

/// Makes a field of the spec what it is on the hub.
pub(super) fn carry(object: &mut Object, live: &Value, field: &str) {
    let Some(spec) = object.body["spec"].as_object_mut() else {
        return;
    };
    match live["spec"].get(field) {
        Some(value) => spec.insert(field.into(), value.clone()),
        None => spec.remove(field),
    };
}

/// Whether applying `object` would change a field of the live spec.
pub(super) fn changes(object: &Object, live: &Value, field: &str) -> bool {
    object.body["spec"]
        .get(field)
        .is_some_and(|value| !includes(&live["spec"][field], value))
}

impl Build<'_> {
    fn annotation(&self, key: &str) -> Option<&str> {
        self.live?.meta.annotation(key)
    }

    pub(super) fn is_adopted(&self) -> bool {
        self.live.is_some_and(|live| !live.meta.is_ours())
            || self.annotation(labels::ADOPTED).is_some()
    }

    fn stated_template(&self) -> Option<String> {
        self.entry
            .template
            .as_ref()
            .map(|name| format!("{}/{name}", self.context.site.namespace))
    }

    /// A cluster's template changes only by an upgrade. A pool builds from the one that the entry names now.
    pub(super) fn first_template(&self) -> Option<String> {
        let recorded = self
            .annotation(labels::FIRST_TEMPLATE)
            .filter(|_| self.entry.pool().is_none());
        recorded.map(Into::into).or_else(|| self.stated_template())
    }

    /// Another template has other defaults, and naming it after an upgrade is no mistake.
    fn changed_template(&self) -> bool {
        let name = |path: String| path.split_once('/').map(|(_, name)| name.to_owned());
        self.entry.template.is_some() && self.first_template().and_then(name) != self.entry.template
    }

    fn check_set(&self, remarks: &mut Remarks) {
        let managed = self
            .hub()
            .live(&kinds::MANAGED_CLUSTER.named(&self.entry.name))
            .filter(|_| self.entry.pool().is_none());
        let (name, wanted) = (&self.entry.name, &self.group.name);
        match managed.or(self.live).map(|live| live.meta.cluster_set()) {
            Some(Some(current)) if current == wanted => return,
            Some(current) if self.entry.pool().is_some() && self.context.site.has_acm => {
                let current = current.map_or("no set".into(), |set| format!("the set `{set}`"));
                remarks.errors.push(self.entry.origin.finding(
                    format!(
                        "pool {name} is in {current}, and ACM never lets a pool change its set"
                    ),
                    "Rename the pool, to build a new one in this group.",
                ))
            }
            Some(Some(current)) => {
                remarks.consequences.push(format!(
                    "move {name} from set {current} to set {wanted}, which changes who can reach it"
                ));
                remarks.joins.insert(current.into());
            }
            Some(None) | None => {}
        }
        remarks.joins.insert(wanted.clone());
    }

    fn report_frozen(&self, key: &str, what: &str, remarks: &mut Remarks) {
        let origin = self.entry.origin_of(key);
        let problem = format!(
            "`{what}` of {} differs from what it was created with, and cannot change",
            self.entry.name
        );
        match self.changed_template() {
            true => remarks
                .notices
                .push(origin.finding(problem, "The cluster keeps what it has.")),
            false => remarks.errors.push(origin.finding(
                problem,
                "Put it back, or create a new cluster under another name.",
            )),
        }
    }

    /// Keeps `fields` of the spec as they are on the hub, and reports those that the entry would change.
    pub(super) fn freeze(
        &self,
        object: &mut Object,
        fields: &[(&str, &str)],
        remarks: &mut Remarks,
    ) {
        let Some(live) = self.hub().live(&object.id).map(Live::to_json) else {
            return;
        };
        for (field, key) in fields {
            let changed = changes(object, &live, field);
            if changed && !key.is_empty() && !self.is_adopted() {
                self.report_frozen(key, key, remarks);
            }
            // An adopted object may have more than we would write, and its first owner may let go of that.
            if changed || self.is_adopted() {
                carry(object, &live, field);
            }
        }
    }

    /// Records what the cluster is installed with, and reports later edits. Returns whether there are none.
    pub(super) fn hold_settings(
        &self,
        object: &mut Object,
        settings: &Value,
        started: bool,
        remarks: &mut Remarks,
    ) -> bool {
        let stated = Digests::of(settings);
        let recorded = self
            .annotation(labels::INSTALLED_WITH)
            .filter(|_| started)
            .map_or_else(|| stated.clone(), Digests::parse);
        for section in stated.differing(&recorded) {
            self.report_frozen(
                section,
                if section == "compute" {
                    "workers"
                } else {
                    section
                },
                remarks,
            );
        }
        object.set(
            &["metadata", "annotations", labels::INSTALLED_WITH],
            recorded.to_string(),
        );
        stated == recorded
    }

    /// Those of the `stated` fields whose lines have not changed since adoption, and which so stay as they were found.
    pub(super) fn kept_since_adoption(&self, object: &mut Object, stated: &Value) -> Digests {
        if !self.is_adopted() {
            return Digests::default();
        }
        let stated = Digests::of(stated);
        let kept = self.annotation(labels::ADOPTED).map_or_else(
            || stated.clone(),
            |text| Digests::parse(text).shared_with(&stated),
        );
        object.set(
            &["metadata", "annotations", labels::ADOPTED],
            kept.to_string(),
        );
        kept
    }

    /// The pool of workers, unless writing it would rescale a cluster against its owner's will.
    pub(super) fn scaled(
        &self,
        cluster: &mut Object,
        workers: Object,
        autoscaling: &str,
        remarks: &mut Remarks,
    ) -> Option<Object> {
        let stated = Value::from_iter([("workers", self.entry.worker_count())]);
        let kept = self.kept_since_adoption(cluster, &stated);
        let autoscales = self
            .hub()
            .live(&workers.id)
            .is_some_and(|live| live.to_json()["spec"].get(autoscaling).is_some());
        if autoscales {
            let problem = format!(
                "{} autoscales, so the worker count is not applied",
                workers.id
            );
            remarks.notices.push(self.entry.origin.finding(
                problem,
                format!("Remove its `{autoscaling}` to scale it from this file."),
            ));
        }
        let scales = kept.names().next().is_none() && !autoscales;
        if scales
            && self.is_adopted()
            && workers.id.kind == kinds::MACHINE_POOL
            && self.hub().live(&workers.id).is_none()
        {
            let problem = format!(
                "{} was installed without a MachinePool, so Hive does not know its workers",
                self.entry.name
            );
            let remedy = "Label its worker MachineSets `hive.openshift.io/machine-pool=worker`, and the count takes effect.";
            remarks
                .notices
                .push(self.entry.origin.finding(problem, remedy));
        }
        scales.then_some(workers)
    }
}
