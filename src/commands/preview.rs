//! `plan` and `diff`, which show what `apply` would do, and the saved plans that `apply` keeps to.

use itertools::Itertools;
use serde::Serialize;

use super::{
    consent,
    consent::Consent,
    fleet::{Options, Survey},
    input::Input,
    system,
};
use crate::{
    api::{Read, kinds},
    cluster::{Totals, conduct::Census},
    error::{COMMAND, Error, Finding, Result},
    hub::{
        Hub,
        engine::{Difference, Planned, Rehearsal, differences},
    },
    plan::{
        Change, HubIdentity, Plan, SavedPlan,
        effect::{Consequence, Effect, Weight},
        summary::{Line, Machines},
    },
    text::{count, some_of},
};

/// How many differences from a saved plan are named.
const MOST_DIFFERENCES: usize = 20;

/// The stages of an `apply`, planned and judged by the server.
pub struct Foresight {
    manifests: Planned,
    fleet: Planned,
    rehearsal: Rehearsal,
    /// Manifests that can be judged only once their operator is installed.
    later: Vec<String>,
    notices: Vec<Finding>,
}

/// What `plan` prints.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Preview {
    pub hub: String,
    pub has_changes: bool,
    /// Whether `apply` would ask.
    pub asks: bool,
    /// One for each consequence for each cluster or group.
    pub changes: Vec<PlannedChange>,
    /// The additional manifests that would be written.
    pub manifests: Vec<Change>,
    pub machines: Machines,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub totals: Option<Totals>,
    #[serde(rename = "summary")]
    pub lines: Vec<Line>,
    #[serde(skip)]
    pub notices: Vec<Finding>,
    /// How many entries are someone else's.
    pub left_out: usize,
}

#[derive(Serialize)]
pub struct PlannedChange {
    pub kind: &'static str,
    pub namespace: String,
    pub name: String,
    pub weight: Weight,
    pub text: String,
    pub machines: Option<i64>,
    pub consequence: Consequence,
}

/// What `diff` prints.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Diff {
    pub changes: Vec<Difference>,
    /// What `apply` would ask about.
    pub consequences: Vec<String>,
    /// The rest of the plan.
    pub summary: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub totals: Option<Totals>,
    pub left_out: usize,
    #[serde(skip)]
    pub awaits_upgrades: bool,
}

impl Foresight {
    pub async fn of(
        hub: &Hub,
        input: &Input,
        system_namespace: &str,
        options: Options,
    ) -> Result<Self> {
        let stage = system::Stage::new(&input.manifests, system_namespace, options);
        let manifests = stage.plan(hub, input.values.is_some()).await?;
        let fleet = match input.values {
            Some(_) => Survey::read(hub, input, &manifests.brought, options)
                .await?
                .plan()?,
            None => Planned::default(),
        };
        let writes = manifests.planned.plan.writes().chain(fleet.plan.writes());
        let rehearsal = hub.rehearse(writes).await?;
        let later = manifests.later.iter().map(|object| object.id.to_string());
        let mut notices = [&manifests.planned, &fleet]
            .map(|it| it.plan.notices.as_slice())
            .concat();
        notices.extend(troubled(&fleet));
        for notice in &notices {
            hub.events.notice(notice.clone());
        }
        notices.extend(rehearsal.undecided.clone());
        Ok(Self {
            later: later.collect(),
            manifests: manifests.planned,
            fleet,
            rehearsal,
            notices,
        })
    }

    fn plans(&self) -> [&Plan; 2] {
        [&self.manifests.plan, &self.fleet.plan]
    }

    pub async fn diff(self, hub: &Hub) -> Result<Diff> {
        Error::unless_allowed(hub.missing_rights(&self.fleet.plan.rights).await?)?;
        let mut diff = Diff {
            totals: self.fleet.plan.totals,
            left_out: self.fleet.plan.left_out,
            ..Diff::default()
        };
        for Planned { plan, seen } in [&self.manifests, &self.fleet] {
            diff.changes
                .extend(differences(plan, seen, &self.rehearsal));
        }
        for object in &self.later {
            diff.consequences
                .push(format!("create {object}, once its operator is installed"));
        }
        for line in consent::lines(&self.plans()) {
            diff.awaits_upgrades |= line.weight == Weight::Awaits;
            match line.weight.needs_a_yes() {
                true => diff.consequences.push(line.text(true)),
                false => diff.summary.push(line.text(false)),
            }
        }
        Ok(diff)
    }

    /// A plan may be made with fewer rights than it is applied with, so missing ones are a notice.
    pub async fn preview(&self, hub: &Hub) -> Result<Preview> {
        let plan = &self.fleet.plan;
        let missing = hub.missing_rights(&plan.rights).await?;
        let mut own = Vec::new();
        if let Some(first) = missing.first() {
            let rights = count(missing.len(), "right");
            let problem = format!("applying takes {rights} that you lack; {}", first.problem);
            own.push(Finding::new(problem, "Apply it as someone who has them."));
        }
        if !self.later.is_empty() {
            let later = some_of(&self.later);
            let problem = format!("these are applied once their operator is installed: {later}");
            own.push(Finding::new(problem, ""));
        }
        for notice in &own {
            hub.events.notice(notice.clone());
        }
        let change = |effect: &Effect| PlannedChange {
            kind: effect.subject.noun(),
            namespace: effect
                .subject
                .cluster()
                .map(|it| it.namespace.clone())
                .unwrap_or_default(),
            name: effect.subject.name().into(),
            weight: effect.weight(),
            text: effect.consequence.to_string(),
            machines: effect.machines,
            consequence: effect.consequence.clone(),
        };
        let effects = plan
            .effects
            .iter()
            .sorted_by_key(|it| (it.weight(), &it.subject));
        let manifests = self.manifests.plan.writes().map(|step| Change {
            object: step.id.clone(),
            action: step.action,
        });
        let is_idle = self.plans().iter().all(|plan| plan.is_empty()) && self.later.is_empty();
        Ok(Preview {
            hub: hub.name.clone(),
            has_changes: !is_idle || !plan.effects.is_empty(),
            asks: plan.needs_a_yes(),
            changes: effects.map(change).collect(),
            manifests: manifests.collect(),
            machines: Machines::of(&plan.effects),
            totals: plan.totals,
            lines: consent::lines(&self.plans()),
            notices: [self.notices.clone(), own].concat(),
            left_out: plan.left_out,
        })
    }

    pub async fn saved(&self, hub: &Hub, options: Options) -> Result<SavedPlan> {
        Ok(SavedPlan::new(
            identity(hub).await?,
            options.flags,
            &self.plans(),
        ))
    }
}

/// An entry whose objects are as they should be may still have no cluster.
fn troubled(Planned { plan, seen }: &Planned) -> Option<Finding> {
    let census = Census::new(seen);
    let rows = plan.targets.iter().filter_map(|id| id.row(&census));
    let troubled = rows.filter(|row| row.verdict.state.is_trouble());
    let names = some_of(troubled.map(|row| format!("{} is {}", row.name, row.verdict.state)));
    (!names.is_empty()).then(|| Finding::new(names, format!("`{COMMAND} status` tells why.")))
}

async fn identity(hub: &Hub) -> Result<HubIdentity> {
    let id = kinds::NAMESPACE.named("kube-system");
    let seen = hub.snapshot([Read::Outline(id.clone())]).await?;
    Ok(HubIdentity {
        name: hub.name.clone(),
        address: hub.address.clone(),
        uid: seen.live(&id).map(|live| live.meta.uid.clone()),
    })
}

/// Fails unless the saved plan was made for this hub.
pub async fn check_hub(hub: &Hub, saved: &SavedPlan) -> Result<()> {
    if saved.hub.is(&identity(hub).await?) {
        return Ok(());
    }
    Err(Error::failed(
        format!(
            "the plan was made for {}, and this is another hub, or one that was rebuilt",
            saved.hub.name
        ),
        "Nothing was written. Pick that hub with --context, or plan again.",
    ))
}

/// Fails unless `plans` are the saved plan, or what is left of it.
pub async fn hold_to(hub: &Hub, saved: &SavedPlan, plans: &[&Plan]) -> Result<Consent> {
    let deleted = saved.deletes().into_iter().map(Read::Outline);
    let deleted = hub.snapshot(deleted.collect_vec()).await?.whole()?;
    let differences = saved.differences(plans, &deleted);
    if differences.is_empty() {
        consent::tell(hub, plans);
        let steps = plans.iter().flat_map(|plan| plan.writes());
        let secrets = steps.filter(|step| step.id.kind == kinds::SECRET && step.owner.is_none());
        let secrets = some_of(secrets.map(|step| &step.id));
        if !secrets.is_empty() {
            hub.events.notice(format!(
                "a saved plan holds no Secret's values, so only the keys of these were compared: \
                 {secrets}"
            ));
        }
        return Ok(Consent::GIVEN);
    }
    let mut named = differences.iter().take(MOST_DIFFERENCES).join("\n  ");
    if differences.len() > MOST_DIFFERENCES {
        named += &format!("\n  and {} more", differences.len() - MOST_DIFFERENCES);
    }
    Err(Error::failed(
        format!("the plan is no longer the saved one:\n  {named}"),
        format!("Nothing was written. Review a new one, from `{COMMAND} plan --out FILE`."),
    ))
}
