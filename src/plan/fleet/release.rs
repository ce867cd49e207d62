//! The release that an entry's objects name. A cluster keeps the one that it was created with. A
//! pool keeps its pick for as long as the entry admits it.

use super::{
    remarks::{OffVersion, Remarks},
    site::{Context, Credentials},
};
use crate::{
    api::{
        hive::{ClusterDeployment, ClusterPool},
        hypershift::{HostedCluster, SupportedVersions},
        labels, release,
        release::{Release, Version, Wanted},
        siteconfig::ClusterInstance,
    },
    cluster::{Cluster, ClusterId, Entry, Form},
    error::{COMMAND, Finding},
    plan::effect::{Consequence, Effect},
};

/// Stands for a version that nothing on the hub tells.
const UNKNOWN: Version = Version::new(0, 0, 0);

/// `None` if there is none, for a reason that is added to `remarks`. Fails if the entry's object
/// cannot be understood, since all that follows would take it for an empty one.
pub(super) fn of(
    context: &Context,
    entry: &Entry,
    id: &ClusterId,
    remarks: &mut Remarks,
) -> Result<Option<Release>, Finding> {
    let (hub, namespace, name) = (context.site.hub, &id.namespace, &id.name);
    let built = match entry.form {
        Form::Deployment(_) => hub
            .known::<ClusterDeployment>(namespace, name)?
            .map(|it| &it.metadata),
        Form::BareMetal(_) => hub
            .known::<ClusterInstance>(namespace, name)?
            .map(|it| &it.metadata),
        Form::Hosted(_) => hub
            .known::<HostedCluster>(namespace, name)?
            .filter(|it| !is_corrected(entry, it))
            .map(|it| &it.metadata),
        Form::Pool(_) => {
            let picked = hub
                .known(namespace, name)?
                .and_then(|it| pick_of(it, entry));
            return Ok(picked.or_else(|| fresh(context, entry, remarks)));
        }
    };
    Ok(match built {
        Some(meta) => Some(kept(entry, &Cluster::new(hub, id.kind, meta), remarks)),
        None => fresh(context, entry, remarks),
    })
}

/// That of the entry's `releaseImage`.
pub(super) fn stated(entry: &Entry) -> Option<Release> {
    let Wanted::Exact(version) = &entry.version else {
        return None;
    };
    Some(Release::stated(
        version.clone(),
        entry.release_image.as_ref()?,
    ))
}

fn kept(entry: &Entry, cluster: &Cluster, remarks: &mut Remarks) -> Release {
    note_version(entry, cluster, remarks);
    let mut kept = Release::public(cluster.first_version().unwrap_or(UNKNOWN));
    kept.image_set = cluster.image_set().unwrap_or_default().into();
    if let Some(hosted) = cluster.hosted {
        kept.image = hosted.spec.release.image.clone();
    }
    let Some(stated) = stated(entry).filter(|it| it.version == kept.version) else {
        return kept;
    };
    if stated.image_set == kept.image_set {
        return stated;
    } else if stated.image != kept.image || cluster.hosted.is_none() {
        let (origin, problem) = (
            entry.origin_of("releaseImage"),
            format!(
                "{} was created with another `releaseImage`, which cannot change",
                entry.name
            ),
        );
        match cluster.deployment.is_some_and(|it| !it.spec.installed) {
            true => remarks.errors.push(origin.finding(
                problem,
                "Put it back, or delete the cluster and apply again.",
            )),
            false => remarks
                .notices
                .push(origin.finding(problem, "The cluster keeps what it runs.")),
        }
    }
    kept
}

/// Whether the entry mends a version that HyperShift never took.
fn is_corrected(entry: &Entry, hosted: &HostedCluster) -> bool {
    let recorded = hosted
        .metadata
        .annotation(labels::VERSION)
        .and_then(|it| it.parse().ok());
    let first = hosted.wanted_version().or(recorded);
    let is_other_image = entry
        .release_image
        .as_ref()
        .is_some_and(|it| *it != hosted.spec.release.image);
    hosted.is_stuck_on_its_release()
        && (is_other_image || first.is_some_and(|it| !entry.version.admits(&it)))
}

/// Hive never lets a deployment change its release, and one that did not install cannot be upgraded.
fn check_can_be_upgraded(entry: &Entry, cluster: &Cluster, first: &Version) -> Result<(), Finding> {
    let is_unbuilt = cluster.deployment.is_some_and(|it| !it.spec.installed);
    if !is_unbuilt || !cluster.verdict().state.is_trouble() {
        return Ok(());
    }
    let (name, image_set) = (&entry.name, Release::public(first.clone()).image_set);
    Err(entry.version_origin.finding(
        format!("{name} did not install at {first}, and Hive cannot give it another release"),
        format!(
            "Run `{COMMAND} cluster delete {name}`, and apply again. If there is no such release, \
             also run `kubectl delete clusterimageset {image_set}`."
        ),
    ))
}

fn pick_of(pool: &ClusterPool, entry: &Entry) -> Option<Release> {
    let image_set = &pool.spec.image_set_ref.name;
    let recorded = pool.metadata.annotation(labels::VERSION);
    let recorded = recorded.and_then(|version| version.parse().ok());
    let picked = recorded.or_else(|| release::version_of_image_set(image_set))?;
    let kept = Release {
        image_set: image_set.clone(),
        ..Release::public(picked)
    };
    // Its `releaseImage`, or the lack of one, takes effect on the next spares.
    (entry.version.admits(&kept.version) && entry.release_image.is_none() && !kept.is_stated())
        .then_some(kept)
}

fn note_version(entry: &Entry, cluster: &Cluster, remarks: &mut Remarks) {
    let running = cluster.running_version().or(cluster.first_version());
    let Some(running) = running.filter(|running| !entry.version.admits(running)) else {
        return;
    };
    if let Err(dead_end) = check_can_be_upgraded(entry, cluster, &running) {
        return remarks.errors.push(dead_end);
    }
    if !entry.version.precedes(&Wanted::Exact(running.clone())) {
        let upgrade = Consequence::Upgrade {
            from: running.to_string(),
            to: entry.version.to_string(),
        };
        remarks
            .effects
            .push(Effect::new(&cluster.id(), Some(cluster.meta), upgrade));
    }
    remarks.off_version.push(OffVersion {
        name: entry.name.clone(),
        running,
        stated: entry.version.clone(),
        origin: entry.version_origin.clone(),
    });
}

fn fresh(context: &Context, entry: &Entry, remarks: &mut Remarks) -> Option<Release> {
    let (releases, architecture) = (&context.releases, entry.architecture());
    let offline = context.site.credentials == Credentials::Withheld;
    let version = match &entry.version {
        Wanted::Exact(version) => Some(version.clone()),
        _ if offline => None,
        minor => minor.pick(releases.versions(architecture)),
    };
    let Some(version) = version else {
        let minor = &entry.version;
        let problem = match offline {
            true => format!("only a hub can pick a release of {minor}"),
            false => format!("the hub has no ClusterImageSet for {minor}"),
        };
        let remedy = format!(
            "Add an exact version beside the template, such as `openshiftVersion: {minor}.1`."
        );
        remarks
            .errors
            .push(entry.version_origin.finding(problem, remedy));
        return None;
    };
    if let Err(refused) = check_is_supported(context, entry, &version) {
        remarks.errors.push(refused);
    }
    if let Some(stated) = stated(entry) {
        return Some(stated);
    }
    let offered = releases.find(&version, architecture).cloned();
    let release = offered.unwrap_or_else(|| Release::public(version));
    remarks.errors.extend(entry.mirror_finding(&release.image));
    Some(release)
}

/// A hub may offer image sets of minors that its HyperShift does not take.
fn check_is_supported(context: &Context, entry: &Entry, version: &Version) -> Result<(), Finding> {
    match entry
        .hosting()
        .and_then(|_| SupportedVersions::on(context.site.hub))
    {
        Some(supported) if !supported.admit(version) => Err(entry.version_origin.finding(
            format!("this hub's HyperShift does not take OpenShift {version}"),
            format!("Choose a release of {}.", supported.versions.join(", ")),
        )),
        _ => Ok(()),
    }
}
