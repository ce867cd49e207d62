use std::{ffi::OsString, process::ExitCode};

use clap::{Args, Subcommand};

use super::{
    bootstrap,
    flags::{Files, Ownership, Waiting, Writing},
    help::examples,
    offline,
    session::Session,
};
use crate::{
    commands,
    commands::{acm, input::Input, management::Management, system},
    error::{Error, Finding, Result},
    local,
    schema::Review,
    text::near_miss,
    values::{AcmSettings, sources::ManagementSource},
};

const SYSTEM_NAMESPACE: &str = "tkg-system";

/// Create a hub as Tanzu creates a management cluster; other verbs go to VMware's plugin
#[derive(Subcommand)]
#[command(aliases = ["mc", "management-clusters"], after_help = examples(&["management-cluster create -f mc.yaml"]))]
pub enum ManagementCluster {
    Create(Create),
    #[command(external_subcommand)]
    Other(Vec<OsString>),
}

/// With a values file, bootstrap; with a Tanzu mc.yaml, create that cluster and make it a hub
#[derive(Args)]
#[command(after_help = examples(&[
    "management-cluster create -f mc.yaml --additional-tkg-system-manifests system/ -y",
    "management-cluster create --local -f values-hub.yaml",
]))]
pub struct Create {
    #[command(flatten)]
    files: Files,
    /// Create it from the current context, even for the docker provider
    #[arg(short = 'e', long, conflicts_with = "local")]
    use_existing_bootstrap_cluster: bool,
    #[command(flatten)]
    waiting: Waiting,
    #[command(flatten)]
    ownership: Ownership,
    #[command(flatten)]
    writing: Writing,
}

impl ManagementCluster {
    pub async fn run(self, session: &Session) -> Result<ExitCode> {
        match self {
            Self::Create(create) => create.run(session).await.map(|()| ExitCode::SUCCESS),
            Self::Other(words) => hand_on(
                &words
                    .first()
                    .map(|verb| verb.to_string_lossy())
                    .unwrap_or_default(),
            ),
        }
    }
}

/// Our mapping hides VMware's group, which stays reachable under its target.
fn hand_on(verb: &str) -> Result<ExitCode> {
    let remedy =
        "Only `create` is ours. VMware's verbs are under `tanzu kubernetes management-cluster`.";
    // All words go on as they were typed: without a flag that picks its target, `delete` might hit
    // another.
    let typed: Vec<_> = std::env::args_os().skip(1).collect();
    let is_plain = typed
        .first()
        .is_some_and(|group| !group.as_encoded_bytes().starts_with(b"-"))
        && near_miss(verb, ["create"]).is_none();
    let tanzu = std::env::var_os("TANZU_BIN").filter(|_| is_plain);
    let tanzu = tanzu.ok_or_else(|| Error::usage(format!("there is no verb `{verb}`"), remedy))?;
    let mut command = std::process::Command::new(&tanzu);
    command
        .args(["kubernetes", "management-cluster"])
        .args(&typed[1..]);
    let status = command
        .env_remove("TANZU_CLI_INVOKED_COMMAND")
        .env_remove("TANZU_CLI_COMMAND_MAPPED_FROM")
        .status();
    let status = status.map_err(|error| {
        Error::failed(format!("cannot run {}: {error}", tanzu.display()), remedy)
    })?;
    Ok(status
        .code()
        .and_then(|code| u8::try_from(code).ok())
        .unwrap_or(3)
        .into())
}

impl Create {
    async fn run(self, session: &Session) -> Result<()> {
        if self.files.values.is_empty() {
            return Err(Error::usage(
                "there is no input",
                "Pass -f with a Tanzu mc.yaml or a values file.",
            ));
        }
        let namespace = session
            .global
            .system_namespace
            .as_deref()
            .unwrap_or(SYSTEM_NAMESPACE);
        let manifests = &self.files.additional.manifests;
        let mut review = Review::default();
        match ManagementSource::read(&self.files.values, &mut review)? {
            ManagementSource::Tanzu(file) => {
                self.create(
                    session,
                    Management::read(&file, manifests, namespace, session.global.local)?,
                    namespace,
                )
                .await
            }
            ManagementSource::Values(values) => {
                let input = Input::of(
                    values.map(|it| *it),
                    manifests,
                    review,
                    bootstrap::outlook(session, SYSTEM_NAMESPACE)?,
                )?;
                let options = self.ownership.options(self.waiting.wait);
                bootstrap::main_job(session, &input, SYSTEM_NAMESPACE, options, &self.writing).await
            }
        }
    }

    async fn create(
        &self,
        session: &Session,
        mut cluster: Management,
        namespace: &str,
    ) -> Result<()> {
        cluster.input.announce(&session.events);
        if self.writing.dry_run {
            return offline::render(
                session,
                &cluster.input,
                namespace,
                self.writing.report.output,
            );
        }
        let is_local = cluster.is_docker && !self.use_existing_bootstrap_cluster;
        let session = &if is_local {
            session.on_local_hub()
        } else {
            session.clone()
        };
        let Some(first) = bootstrap::ready_hub(session, &cluster.input, &self.writing).await?
        else {
            return Ok(());
        };
        // A hub that has a system namespace keeps it.
        let own_namespace = system::namespace(
            &first,
            session.global.system_namespace.as_deref(),
            SYSTEM_NAMESPACE,
        )
        .await?;
        let options = self.ownership.options(self.waiting.wait);
        let (applied, second) = cluster.create(&first, &own_namespace, options).await?;
        let Some(second) = second else {
            super::apply::conclude(session, &self.writing, &applied)?;
            session.events.notice(Finding::new(
                format!(
                    "{} is not a hub yet: what is left is to await its install, and to put ACM and the manifests on it",
                    cluster.name
                ),
                "Run the same command again, without --wait=false, to finish.",
            ));
            return Ok(());
        };

        session.events.step(format!("Making {} a hub", second.name));
        if !first.needs_credentials().await? {
            local::apis::install(&second).await?;
        }
        acm::ready(&second, &AcmSettings::default()).await?;
        commands::bootstrap::prepare(&second, &cluster.input, namespace, options, &mut Vec::new())
            .await?;
        super::apply::conclude(session, &self.writing, &applied)
    }
}
