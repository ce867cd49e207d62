//! Holding a fleet against its hub before the first write.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{input::Input, provision::Options, templates};
use crate::{
    api::{Id, Kind, Object, Snapshot, kinds},
    cluster::{Fleet, KeptDefaults, SecretSource},
    error::{COMMAND, Error, Finding, Result, unless_forbidden},
    hub::{
        Hub, Right,
        engine::{Desired, Plan, Source},
    },
    plan::{
        fleet as build,
        fleet::{Credentials, Remarks, Site},
    },
    schema::Review,
    text::some_of,
};

/// What ACM adds to Hive and OCM. A cluster works without them.
const EXTRAS: [Kind; 4] = [
    kinds::KLUSTERLET_ADDON_CONFIG,
    kinds::CLUSTER_ADDON,
    kinds::SUBMARINER_CONFIG,
    kinds::BROKER,
];
/// Creating one of these starts an install.
const COSTLY: [Kind; 4] = [
    kinds::CLUSTER_DEPLOYMENT,
    kinds::HOSTED_CLUSTER,
    kinds::CLUSTER_POOL,
    kinds::CLUSTER_CLAIM,
];
const OLDER_EXTERNAL_SECRET: Kind = Kind {
    version: "v1beta1",
    ..kinds::EXTERNAL_SECRET
};

pub struct Prepared {
    pub plan: Plan,
    pub inventory: Snapshot,
    pub remarks: Remarks,
    pub needs_credentials: bool,
}

/// The fleet with the templates that this hub has, if it names any.
pub async fn with_templates(hub: &Hub, input: &Input, assumed: &[Object]) -> Result<Option<Fleet>> {
    let Some(values) = input
        .values
        .as_ref()
        .filter(|values| values.names_templates())
    else {
        return Ok(None);
    };
    let mut review = Review::default();
    let fleet = values.fleet(
        &templates::catalog(hub, &hub.namespace, assumed).await?,
        &mut review,
    );
    Error::unless_sound([review.errors, review.unknown_templates].concat()).map(|()| Some(fleet))
}

/// The fleet with the defaults that its clusters were made with, if any are not today's.
async fn with_defaults(
    hub: &Hub,
    input: &Input,
    kept: &KeptDefaults,
    assumed: &[Object],
) -> Result<Option<Fleet>> {
    let Some(values) = input.values.as_ref().filter(|_| !kept.is_empty()) else {
        return Ok(None);
    };
    let catalog = if values.names_templates() {
        templates::catalog(hub, &hub.namespace, assumed).await?
    } else {
        Default::default()
    };
    let mut review = Review::default();
    let fleet = values.fleet_keeping(&catalog, kept, &mut review);
    Error::unless_sound([review.errors, review.unknown_templates].concat()).map(|()| Some(fleet))
}

/// Fails with every problem that the hub can tell of. `assumed` holds what a dry run did not write.
pub async fn prepare(
    hub: &Hub,
    input: &Input,
    fleet: &Fleet,
    assumed: &[Object],
    options: Options,
) -> Result<Prepared> {
    let has_pools = fleet.entries().any(|(_, entry)| entry.pool().is_some());
    let has_acm = async {
        if has_pools {
            hub.has_acm().await
        } else {
            Ok(true)
        }
    };
    let ((mut inventory, mut unchecked), served, needs_credentials, has_acm) = tokio::try_join!(
        read(hub, fleet),
        served_kinds(hub, fleet),
        hub.needs_credentials(),
        has_acm
    )?;
    let kept = build::kept_defaults(fleet, &inventory).map_err(Error::Failed)?;
    let as_made = with_defaults(hub, input, &kept, assumed).await?;
    let fleet = as_made.as_ref().unwrap_or(fleet);
    // What the fleet itself writes must stay as the hub has it.
    inventory.assume(
        assumed
            .iter()
            .filter(|object| [kinds::SECRET, kinds::CLUSTER_IMAGE_SET].contains(&object.id.kind)),
    );
    let is_served = |kind: &&Kind| {
        served
            .iter()
            .any(|found| found == *kind && found.version == kind.version)
    };
    let site = Site {
        hub: &inventory,
        namespace: &hub.namespace,
        credentials: if needs_credentials {
            Credentials::Required
        } else {
            Credentials::Optional
        },
        external_secret: *[kinds::EXTERNAL_SECRET, OLDER_EXTERNAL_SECRET]
            .iter()
            .find(is_served)
            .unwrap_or(&kinds::EXTERNAL_SECRET),
        adopt: options.adopt,
        has_acm,
    };
    let (mut objects, mut remarks) = build::objects(fleet, &site, Desired::from);
    let lacking = objects.extract_if(.., |object| {
        !object.id.kind.group.is_empty() && !served.contains(&object.id.kind)
    });
    let (skipped, required): (BTreeSet<_>, BTreeSet<_>) = lacking
        .map(|object| object.id.kind)
        .partition(|kind| EXTRAS.contains(kind));
    remarks
        .refusals
        .extend(required.into_iter().map(|kind| unserved(hub, kind)));
    let mut plan = hub
        .plan(Source::Fleet, objects, &mut inventory)
        .await
        .map_err(|error| match error {
            Error::Failed(findings) => report(&mut remarks, findings),
            other => other,
        })?;
    plan.force_conflicts = options.force_conflicts;
    let creates = plan.created().any(|id| COSTLY.contains(&id.kind));
    let (missing, chart) = tokio::try_join!(
        hub.missing_rights(rights(&plan, &remarks)),
        chart_application(hub, creates)
    )?;
    if !(missing.is_empty() && remarks.errors.is_empty() && remarks.refusals.is_empty()) {
        return Err(report(&mut remarks, missing));
    }
    match chart {
        Some(Some(application)) => remarks.consequences.push(format!(
            "create clusters while Argo CD runs the ACM chart ({application}), which builds its own copy of every entry in the file that it reads"
        )),
        Some(None) => {}
        None => unchecked.push("whether Argo CD runs the chart here".into()),
    }
    remarks
        .notices
        .iter()
        .for_each(|notice| hub.events.notice(notice));
    if !skipped.is_empty() {
        hub.events.notice(format!(
            "skipped, since this hub lacks these parts of ACM: {}",
            skipped.iter().map(|kind| kind.name).join(", ")
        ));
    }
    if creates && needs_credentials {
        if fleet
            .entries()
            .any(|(_, entry)| matches!(entry.secrets, SecretSource::Store(_)))
        {
            unchecked.push(format!(
                "that the store {} holds the secrets",
                fleet.store.name
            ));
        }
        unchecked.push("the cloud's logins, quotas and DNS zones".into());
    }
    if !unchecked.is_empty() {
        hub.events
            .notice(format!("could not check: {}", unchecked.join("; ")));
    }
    Ok(Prepared {
        plan,
        inventory,
        remarks,
        needs_credentials,
    })
}

/// All problems as one error, which is bad input if any of them is.
fn report(remarks: &mut Remarks, more: Vec<Finding>) -> Error {
    let is_input = !remarks.errors.is_empty();
    let all = remarks
        .errors
        .drain(..)
        .chain(remarks.refusals.drain(..))
        .chain(more)
        .sorted()
        .dedup()
        .collect();
    if is_input {
        Error::Input(all)
    } else {
        Error::Failed(all)
    }
}

/// What building looks at, and what the user's rights kept from it.
async fn read(hub: &Hub, fleet: &Fleet) -> Result<(Snapshot, Vec<String>)> {
    let listed = build::kinds_to_list(fleet);
    let (covered, named): (Vec<_>, Vec<_>) = build::objects_to_read(fleet, &hub.namespace)
        .into_iter()
        .partition(|id| listed.contains(&id.kind));
    let (mut inventory, mut by_name) = (Snapshot::default(), Snapshot::default());
    let (unlisted, mut unread) = tokio::try_join!(
        hub.survey_into(&mut inventory, listed),
        hub.load(&mut by_name, named)
    )?;
    inventory.absorb(by_name);
    unread.extend(hub.load(&mut inventory, covered).await?);
    let unlisted = unlisted
        .iter()
        .map(|(kind, _)| format!("other {} (no right to list them)", kind.plural));
    let unread = (!unread.is_empty()).then(|| {
        format!(
            "{} (no right to read them)",
            some_of(unread.iter().map(|(id, _)| id))
        )
    });
    Ok((inventory, unlisted.chain(unread).collect()))
}

async fn served_kinds(hub: &Hub, fleet: &Fleet) -> Result<Vec<Kind>> {
    let mut asked = vec![kinds::CLUSTER_SET, kinds::PLACEMENT];
    for (group, entry) in fleet
        .entries()
        .unique_by(|(group, entry)| (entry.kind(), group.submariner.is_some()))
    {
        asked.extend([
            entry.kind(),
            kinds::MANAGED_CLUSTER,
            kinds::KLUSTERLET_ADDON_CONFIG,
            kinds::EXTERNAL_SECRET,
            OLDER_EXTERNAL_SECRET,
        ]);
        asked.extend(group.submariner.iter().flat_map(|_| EXTRAS));
    }
    hub.discover(asked.iter().map(Kind::api_version).collect_vec())
        .await
}

fn unserved(hub: &Hub, kind: Kind) -> Finding {
    let remedy = match kind.group {
        "external-secrets.io" => {
            "Install the External Secrets operator, or name an ACM credential in `credentials`."
                .into()
        }
        "hypershift.openshift.io" => {
            "Enable the `hypershift` component of the MultiClusterEngine.".into()
        }
        _ => format!(
            "Make it a hub with `{COMMAND} bootstrap`, or rehearse with `bootstrap --local`."
        ),
    };
    Finding::new(
        format!("{} does not serve {}", hub.name, kind.resource()),
        remedy,
    )
}

/// Those that ACM's webhooks ask for, and those without which a cluster would be left half made.
fn rights(plan: &Plan, remarks: &Remarks) -> Vec<Right> {
    let special = |id: &Id| match id.kind {
        kind if kind == kinds::CLUSTER_SET_BINDING => Some(Right::bind(&id.name)),
        kind if kind == kinds::MANAGED_CLUSTER => Some(Right::accept(&id.name)),
        _ => None,
    };
    let creating = plan.created().flat_map(|id| {
        special(id)
            .into_iter()
            .chain([Right::to("create", id.clone())])
    });
    // Every write is an apply, which is a patch even where it creates.
    let writing = plan.written().map(|id| Right::to("patch", id.clone()));
    creating
        .chain(writing)
        .chain(remarks.joins.iter().map(|set| Right::join(set)))
        .collect()
}

/// The Argo CD Application that runs the chart, if there is one. The outer `None` is "could not look".
async fn chart_application(hub: &Hub, matters: bool) -> Result<Option<Option<Id>>> {
    let applications = if matters {
        unless_forbidden(hub.list(kinds::ARGO_APPLICATION).await)?
    } else {
        Some(Vec::new())
    };
    let is_chart = |source: &serde_json::Value| {
        let last = |key: &str| {
            source[key].as_str().and_then(|text| {
                text.trim_end_matches('/')
                    .trim_end_matches(".git")
                    .rsplit('/')
                    .next()
            })
        };
        last("chart") == Some("acm")
            || last("path") == Some("acm")
            || last("repoURL") == Some("acm-chart")
    };
    let runs_chart = |application: &crate::api::Live| {
        let spec = application.to_json()["spec"].take();
        spec["sources"]
            .as_array()
            .into_iter()
            .flatten()
            .chain([&spec["source"]])
            .any(is_chart)
    };
    Ok(applications.map(|all| {
        all.into_iter()
            .find(runs_chart)
            .map(|application| application.id(kinds::ARGO_APPLICATION))
    }))
}
