//! The decision groups that a Placement would give, or has.

use std::{path::PathBuf, time::Instant};

use itertools::Itertools;
use k8s_openapi::jiff::Timestamp;

use super::input::{Input, Outlook};
use crate::{
    api::{
        Id, Kind, Object, Query, Read, Snapshot, kinds, labels,
        ocm::{ManagedCluster, Placement, PlacementSpec},
    },
    error::{Error, Result},
    events::Events,
    hub::Hub,
    placement,
    placement::{Explanation, Outcome},
    schema::Review,
    text::suggest,
    values::sources,
};

/// The objects in manifest files and values files, with each Placement checked as a hub would check
/// it.
pub fn read(paths: &[PathBuf], namespace: &str, events: &Events) -> Result<Vec<Object>> {
    let mut review = Review::default();
    let (manifests, values) = sources::mixed(paths, &mut review)?;
    let placed = manifests.place(namespace, &[]);
    review.errors.extend(placed.findings);
    let input = Input::of(
        values,
        &[],
        review,
        Outlook {
            system_namespace: None,
            has_hub: true,
        },
    )?;
    let mut objects = placed.objects;
    objects.extend(crate::plan::fleet::outline(&input.fleet));
    input.announce(events);
    let placements = objects
        .iter()
        .filter(|object| object.id.kind == kinds::PLACEMENT)
        .collect_vec();
    if placements.is_empty() {
        return Err(sources::first_of(paths)
            .finding(
                "there is no Placement here",
                "Pass a file with a Placement, or a values file with a group.",
            )
            .into());
    }
    let unreadable = |placement: &&Object| {
        let error = serde_json::from_value::<Option<PlacementSpec>>(placement.body["spec"].clone())
            .err()?;
        Some(placement.origin.as_ref()?.finding(
            format!("{}: {error}", placement.id),
            "Write it as OCM's Placement API has it.",
        ))
    };
    Error::unless_sound(placements.iter().filter_map(unreadable).collect()).map(|()| objects)
}

/// The Placements among some objects, and the world that they would decide in.
pub struct Preview {
    world: Snapshot,
    placements: Vec<Id>,
}

impl Preview {
    /// With a hub, the objects are laid over its own; of its clusters they change only the labels.
    pub async fn new(hub: Option<&Hub>, mut objects: Vec<Object>) -> Result<Self> {
        let mut world = match hub {
            Some(hub) => survey(hub).await?,
            None => Snapshot::default(),
        };
        for object in objects
            .iter_mut()
            .filter(|object| object.id.kind == kinds::MANAGED_CLUSTER)
        {
            if let Some(live) = world.live(&object.id) {
                let stated: crate::api::Labels =
                    serde_json::from_value(object.body["metadata"]["labels"].take())
                        .unwrap_or_default();
                *object = Object::new(object.id.clone(), live.to_json()).labels(&stated);
            }
        }
        world.assume(&objects);
        Ok(Self {
            world,
            placements: objects
                .into_iter()
                .map(|object| object.id)
                .filter(|id| id.kind == kinds::PLACEMENT)
                .collect(),
        })
    }

    fn placements(&self) -> impl Iterator<Item = &Placement> {
        self.placements
            .iter()
            .filter_map(|id| self.world.get(&id.namespace, &id.name))
    }

    pub fn outcomes(&self, deadline: Instant) -> Result<Vec<Outcome>> {
        self.placements()
            .map(|placement| {
                placement::decide_by(&self.world, placement, Timestamp::now(), deadline)
            })
            .collect()
    }

    pub fn explain(&self, name: &str, deadline: Instant) -> Result<Vec<Explanation>> {
        let unknown = || {
            Error::usage(
                format!("there is no cluster `{name}`"),
                suggest(name, self.world.all().map(ManagedCluster::name)),
            )
        };
        let cluster = self.world.named(name).ok_or_else(unknown)?;
        self.placements()
            .map(|placement| {
                placement::explain(&self.world, placement, cluster, Timestamp::now(), deadline)
            })
            .collect()
    }
}

/// What decisions depend on. Without clusters and sets there is no answer; without the rest, an
/// inexact one.
pub async fn survey(hub: &Hub) -> Result<Snapshot> {
    let needs = |seen: &Snapshot| {
        let read = |kind: Kind| match (seen.is_denied(kind), kind.filtered()) {
            (false, _) => Read::from(kind),
            (true, Some(_)) => Read::Visible(kind),
            (true, None) => Query::all(kind).within(&hub.namespace).into(),
        };
        placement::KINDS.map(read).to_vec()
    };
    let seen = hub.gather(needs).await?;
    for (read, refusal) in seen.denials() {
        if matches!(read, Read::List(query) if query.namespace.is_empty()) {
            let notice = format!("the answer may be incomplete: {refusal}");
            hub.events.notice(notice);
        }
    }
    Error::unless_allowed(placement::flaws(&seen)).map(|()| seen)
}

/// The Placement that NAME or NAMESPACE/NAME stands for. A bare name may be that of one in any
/// namespace.
pub async fn find(hub: &Hub, reference: &str, only_groups: bool) -> Result<Placement> {
    let (namespace, name) = reference.split_once('/').unwrap_or(("", reference));
    if name.is_empty() {
        let problem = format!("`{reference}` is not a name for a Placement");
        return Err(Error::usage(problem, "Write NAME or NAMESPACE/NAME."));
    }
    let everywhere = Query::all(kinds::PLACEMENT).within(namespace).named(name);
    let needs = |seen: &Snapshot| {
        if !seen.is_denied(everywhere.clone()) {
            return vec![everywhere.clone().into()];
        }
        let homes = match namespace {
            "" => vec![hub.namespace.clone(), format!("{name}-fleet")],
            stated => vec![stated.into()],
        };
        let read = |home: &String| kinds::PLACEMENT.id(home, name).into();
        homes.iter().map(read).collect()
    };
    let seen = hub.gather(needs).await?;
    let mut found = seen.namesakes(kinds::PLACEMENT, name);
    found.retain(|it| !only_groups || it.meta.label(labels::GROUP) == Some(name));
    if hub.namespace_is_stated && namespace.is_empty() && !only_groups {
        found.retain(|it| it.meta.namespace == hub.namespace);
    }
    match found[..] {
        [placement] => placement.to_view(),
        [] => {
            let what = if only_groups { "group" } else { "Placement" };
            let problem = format!("there is no {what} `{reference}` on {}", hub.name);
            let remedy = "`placement get` lists those that there are.";
            Err(Error::failed(problem, remedy))
        }
        _ => {
            let mut ids = found.iter().map(|it| it.id(kinds::PLACEMENT));
            let problem = format!("`{reference}` fits {}", ids.join(" and "));
            Err(Error::usage(problem, "Write it as NAMESPACE/NAME."))
        }
    }
}

/// What the hub has decided for one Placement, or for all in `namespace`, which may be empty for
/// all.
pub async fn get(hub: &Hub, reference: Option<&str>, namespace: &str) -> Result<Vec<Outcome>> {
    let placements = match reference {
        Some(reference) => vec![find(hub, reference, false).await?],
        None => hub
            .list(Query::all(kinds::PLACEMENT).within(namespace))
            .await?
            .iter()
            .map(|live| live.to_view())
            .try_collect()?,
    };
    let home = placements
        .iter()
        .map(|placement| placement.metadata.namespace.as_str())
        .all_equal_value()
        .unwrap_or(namespace);
    let decisions = hub
        .snapshot([Query::all(kinds::PLACEMENT_DECISION).within(home)])
        .await?
        .whole()?;
    Ok(placements
        .iter()
        .map(|placement| placement::decided(&decisions, placement))
        .collect())
}
