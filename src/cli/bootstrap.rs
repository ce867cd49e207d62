use clap::Args;

use super::{
    apply,
    flags::{Files, Ownership, Waiting, Writing},
    help::examples,
    session::Session,
};
use crate::{
    commands::{
        acm, bootstrap,
        fleet::Options,
        input::{Input, Outlook},
        provision::Applied,
        system,
    },
    error::Result,
    hub::Hub,
    local,
    local::LocalHub,
    manifests::system::DEFAULT_NAMESPACE,
};

/// Ready a hub, apply the system manifests to it, and provision the fleet
#[derive(Args)]
#[command(after_help = examples(&[
    "bootstrap --local -f values-hub.yaml --additional-system-manifests system/",
    "bootstrap --context prod-hub -f values-hub.yaml",
]))]
pub struct Bootstrap {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    waiting: Waiting,
    #[command(flatten)]
    ownership: Ownership,
    #[command(flatten)]
    writing: Writing,
}

impl Bootstrap {
    pub async fn run(self, session: &Session) -> Result<()> {
        let input = self.files.read(outlook(session, DEFAULT_NAMESPACE)?)?;
        main_job(
            session,
            &input,
            DEFAULT_NAMESPACE,
            self.ownership.options(self.waiting.wait),
            &self.writing,
        )
        .await
    }
}

/// A local hub that is yet to be created holds no surprise, so all input can be judged before it
/// starts.
pub fn outlook<'a>(session: &'a Session, default_namespace: &'a str) -> Result<Outlook<'a>> {
    let is_new = session.global.local && !LocalHub::locate()?.exists();
    let system_namespace = session
        .global
        .system_namespace
        .as_deref()
        .or(is_new.then_some(default_namespace));
    Ok(Outlook {
        system_namespace,
        has_hub: !is_new,
    })
}

pub async fn main_job(
    session: &Session,
    input: &Input,
    default_namespace: &str,
    options: Options,
    writing: &Writing,
) -> Result<()> {
    input.announce(&session.events);
    let Some(hub) = ready_hub(session, input, writing).await? else {
        let totals = input.summary().totals;
        totals
            .iter()
            .for_each(|totals| session.events.step(format!("Fleet: {totals}")));
        return session.console.result(
            writing.report.output,
            &Applied {
                dry_run: true,
                totals,
                ..Applied::default()
            },
        );
    };
    let namespace = system::namespace(
        &hub,
        session.global.system_namespace.as_deref(),
        default_namespace,
    )
    .await?;
    let applied = bootstrap::run(&hub, input, &namespace, options).await?;
    apply::conclude(session, writing, &applied)?;
    if applied.totals.is_none() && !applied.dry_run {
        session.suggest("apply -f values-hub.yaml");
    }
    Ok(())
}

/// `None` after a dry run that would have had to start or install the hub first.
pub async fn ready_hub(session: &Session, input: &Input, writing: &Writing) -> Result<Option<Hub>> {
    if session.global.local {
        let hub = LocalHub::locate()?;
        if !hub.exists() {
            input.check_can_install(None).await?;
        }
        if !writing.dry_run {
            hub.start(&input.minors(), session.limits, &session.events)
                .await?;
        } else if !hub.is_running() {
            session.events.step(format!(
                "Without --dry-run this would start {}",
                local::NAME
            ));
            return Ok(None);
        }
    }
    session.check_can_install(input).await?;
    let hub = session.hub_for(writing).await?;
    let settings = input
        .values
        .as_ref()
        .map(|values| values.acm())
        .unwrap_or_default();
    Ok(acm::ready(&hub, &settings).await?.then_some(hub))
}
