//! Running the cases, and deleting each one's cluster however it ends.

use std::time::{Duration, Instant};

use futures::{FutureExt, StreamExt};
use serde::Serialize;

use super::{
    exercise, input, leftovers,
    settings::{NAMESPACE, Settings},
};
use crate::{
    api::templates::Topology,
    cluster::Reference,
    commands::{
        cluster, fleet::Options, presence::Presence, provision, rollout, rollout::Request,
        templates,
    },
    error::{COMMAND, Error, Result},
    hub::{Hub, after},
    templates::Catalog,
    values::e2e::Case,
};

/// A removal gets this long of its own, however the case ended.
const CLEANUP: Duration = Duration::from_secs(3600);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CaseResult {
    pub provider: String,
    pub topology: Topology,
    pub cluster: String,
    pub template: Option<String>,
    pub upgrade_template: Option<String>,
    pub seconds: f64,
    pub failure: Option<String>,
}

/// When `interrupted` ends, every case stops and removes what it made.
pub async fn run(
    hub: &Hub,
    cases: &[Case],
    settings: &Settings<'_>,
    interrupted: impl Future<Output = ()>,
) -> Result<Vec<CaseResult>> {
    leftovers::announce(hub).await?;
    let catalog = templates::catalog(hub, NAMESPACE, settings.assumed).await?;
    let (presence, interrupted) = (Presence::new(), interrupted.shared());
    let mut runs = Vec::new();
    for case in cases {
        let events = hub
            .events
            .prefixed(format!("{} {}", case.provider, case.topology))
            .unasked();
        let mut hub = hub.anywhere().telling(events);
        hub.namespace = NAMESPACE.into();
        let run = CaseRun {
            hub,
            case,
            settings,
            name: leftovers::new_name(case),
            run_id: &presence.id,
        };
        runs.push(run.finish(&catalog, interrupted.clone()));
    }
    Ok(futures::stream::iter(runs)
        .buffered(settings.parallel)
        .collect()
        .await)
}

struct CaseRun<'a> {
    hub: Hub,
    case: &'a Case,
    settings: &'a Settings<'a>,
    /// Its cluster's.
    name: String,
    run_id: &'a str,
}

impl CaseRun<'_> {
    async fn finish(self, catalog: &Catalog, interrupted: impl Future<Output = ()>) -> CaseResult {
        let (began, case) = (Instant::now(), self.case);
        let stated = (case.stated_template(), case.upgrade_template.as_deref());
        let picked = catalog.pick((case.cloud.name, case.topology), case.upgrade, stated);
        let failures = match &picked {
            Ok((template, target)) => self.try_out(template, *target, interrupted).await,
            Err(problem) => vec![
                Error::failed(
                    problem,
                    format!("See `{COMMAND} template list -n {NAMESPACE}`."),
                )
                .to_string(),
            ],
        };
        let failure = (!failures.is_empty()).then(|| failures.join("\n"));
        match &failure {
            Some(failure) => self.hub.events.step(format!("Failed: {failure}")),
            None => self.hub.events.step("Passed"),
        }
        let (template, target) = picked.ok().unzip();
        CaseResult {
            provider: case.provider.clone(),
            topology: case.topology,
            cluster: self.name,
            template: template.map(Into::into),
            upgrade_template: target.flatten().map(Into::into),
            seconds: began.elapsed().as_secs_f64(),
            failure,
        }
    }

    /// Returns what went wrong, in the case and in cleaning up after it.
    async fn try_out(
        &self,
        template: &str,
        target: Option<&str>,
        interrupted: impl Future<Output = ()>,
    ) -> Vec<String> {
        let Self {
            hub,
            name,
            settings,
            ..
        } = self;
        let upgrade =
            target.map(|target| exercise::upgrade(name, target, settings.system_namespace));
        let mut began_to_write = false;
        let steps = async {
            let input = input::of(hub, self.case, (name, self.run_id), template, settings).await?;
            hub.events.step(format!("Deploying {name} from {template}"));
            began_to_write = !hub.dry_run;
            let options = Options {
                wait: true,
                ..Options::default()
            };
            provision::fleet_after(hub, &input, Vec::new(), settings.assumed, options).await?;
            if hub.dry_run {
                return Ok(());
            }
            exercise::run(hub, name, upgrade.as_ref()).await
        };
        let outcome = tokio::select! {
            biased;
            () = interrupted => Err(Error::failed("interrupted", "")),
            outcome = steps => outcome,
        };
        let mut failures = Vec::from_iter(outcome.err().map(|error| error.to_string()));
        if began_to_write && let Err(error) = self.remove(upgrade.as_ref()).await {
            failures.push(format!(
                "{name} may be left: {error}\n  Remove it with `{COMMAND} cluster delete {name}`."
            ));
        }
        failures
    }

    async fn remove(&self, upgrade: Option<&Request<'_>>) -> Result<()> {
        let hub = &self.hub.until(after(CLEANUP));
        hub.events.step(format!("Deleting {}", self.name));
        cluster::delete(hub, &Reference::named(&self.name), false).await?;
        if let Some(upgrade) = upgrade
            && let Err(error) = rollout::forget(hub, upgrade).await
        {
            hub.events
                .notice(format!("the record of its upgrade is left: {error}"));
        }
        Ok(())
    }
}
