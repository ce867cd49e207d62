//! The flags that every command takes, and what they lead to: a console and a hub.

use std::{ffi::OsString, num::NonZeroU16, sync::Arc, time::Duration};

use clap::{ArgAction, Args};

use super::{connection::Connection, flags, flags::Writing, host::Host, interrupt::Interrupts};
use crate::{
    commands::{input::Input, provision::Applied, system},
    error::{COMMAND, Error, Invocation, Result},
    events::Events,
    hub::{Hub, Limits, after},
    local,
    local::LocalHub,
    manifests::system::DEFAULT_NAMESPACE,
    plan::Change,
    report::{Console, Format, Readable},
};

/// Enough for an install that Hive has to try twice.
const TIMEOUT: Duration = Duration::from_secs(90 * 60);
const LOCAL_TIMEOUT: Duration = Duration::from_secs(15 * 60);

#[derive(Args, Clone)]
#[command(next_help_heading = "Options of every command")]
pub struct Global {
    /// Use the local hub, which needs no cloud
    #[arg(long, global = true, conflicts_with_all = ["kubeconfig", "context", "cluster", "server"])]
    pub local: bool,
    /// Answer yes to every question
    #[arg(short, long, global = true)]
    pub yes: bool,
    /// Give up after this long, such as 45m [default: 90m; 15m with --local; 8h for e2e; none for
    /// upgrade run and --watch]
    #[arg(short, long, global = true, value_name = "DURATION", value_parser = flags::duration)]
    timeout: Option<Duration>,
    /// Show each object; twice, or with a number from 2 up, each request too
    #[arg(short, long, alias = "v", global = true, value_name = "N", action = ArgAction::Append)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "1")]
    verbose: Vec<u8>,
    /// Where additional manifests, templates and rollout records live [default: the one that
    /// bootstrap recorded]
    #[arg(long, global = true, value_name = "NAMESPACE", value_parser = flags::name, hide_short_help = true)]
    pub system_namespace: Option<String>,
    /// The most requests in flight
    #[arg(long, global = true, value_name = "N", default_value = Limits::CONCURRENCY.to_string(), hide_short_help = true)]
    concurrency: NonZeroU16,
    #[command(flatten)]
    pub connection: Connection,
}

/// Tanzu writes `-v 6` and kubectl `-v6`, while `-v status` must leave `status` alone.
pub fn with_verbosity_joined(arguments: Vec<OsString>) -> Vec<OsString> {
    let mut joined: Vec<OsString> = Vec::new();
    for argument in arguments {
        let level = |text: &str| text.parse::<u8>().is_ok();
        match (joined.last_mut(), argument.to_str()) {
            (Some(flag), Some(text))
                if level(text) && ["-v", "--v", "--verbose"].iter().any(|name| flag == name) =>
            {
                flag.push(format!("={text}"))
            }
            (_, Some(text)) if text.strip_prefix("-v").is_some_and(level) => {
                joined.push(text.replace("-v", "-v=").into())
            }
            _ => joined.push(argument),
        }
    }
    joined
}

#[derive(Clone)]
pub struct Session {
    pub global: Global,
    pub host: Host,
    pub console: Arc<Console>,
    pub events: Events,
    pub limits: Limits,
    pub interrupts: Interrupts,
}

impl Session {
    pub fn new(global: Global, host: Host, longest_wait: Option<Duration>, in_json: bool) -> Self {
        let hub_flags = if global.local {
            " --local".into()
        } else {
            global.connection.hub_flags()
        };
        Invocation::record(host.command().into(), hub_flags);
        let verbosity = global
            .verbose
            .iter()
            .fold(0u8, |sum, level| sum.saturating_add(*level));
        let console = Arc::new(Console::new(verbosity, global.yes, in_json));
        let usual = if global.local { LOCAL_TIMEOUT } else { TIMEOUT };
        let limits = Limits {
            concurrency: global.concurrency.get().into(),
            request_timeout: global
                .connection
                .request_timeout
                .unwrap_or(Limits::REQUEST_TIMEOUT),
            deadline: after(global.timeout.or(longest_wait).unwrap_or(usual)),
        };
        Self {
            global,
            host,
            events: Events(console.clone()),
            console,
            limits,
            interrupts: Interrupts::default(),
        }
    }

    /// The same session on the local hub, whatever the flags say.
    pub fn on_local_hub(&self) -> Self {
        let global = Global {
            local: true,
            ..self.global.clone()
        };
        let Self { global, limits, .. } = Self::new(global, self.host.clone(), None, false);
        Self {
            global,
            limits,
            ..self.clone()
        }
    }

    pub async fn hub(&self) -> Result<Hub> {
        let connection = &self.global.connection;
        let (name, config) = if self.global.local {
            let hub = LocalHub::locate()?;
            hub.mend().await?;
            (
                local::NAME.into(),
                connection.with_kubeconfig(&hub.running_kubeconfig()?)?,
            )
        } else {
            connection.resolve(&self.host)?
        };
        let mut hub = Hub::new(name, config, self.limits, self.events.clone())?;
        hub.namespace_is_stated = connection.namespace.is_some();
        Ok(hub)
    }

    /// Ends only if we are on the local hub, and it ends by itself.
    pub async fn local_hub_crash(&self) -> Error {
        match self.global.local.then(LocalHub::locate) {
            Some(Ok(hub)) => hub.crashed().await,
            _ => std::future::pending().await,
        }
    }

    /// The hub for a command that writes, which it names first.
    pub async fn hub_for(&self, writing: &Writing) -> Result<Hub> {
        let mut hub = self.hub().await?;
        hub.dry_run = writing.dry_run;
        let rehearsal = if hub.dry_run { ", as a dry run" } else { "" };
        self.events
            .step(format!("Working on {}{rehearsal}", hub.name));
        Ok(hub)
    }

    /// Bad input is told as such even where no hub answers.
    pub async fn check_can_install(&self, input: &Input) -> Result<()> {
        if input.obstacles.is_empty() {
            return Ok(());
        }
        input
            .check_can_install(self.hub().await.ok().as_ref())
            .await
    }

    pub async fn system_namespace(&self, hub: &Hub) -> Result<String> {
        system::namespace(
            hub,
            self.global.system_namespace.as_deref(),
            DEFAULT_NAMESPACE,
        )
        .await
    }

    /// The working namespace, for commands that have no hub.
    pub fn namespace(&self) -> String {
        self.global.connection.namespace(&self.host)
    }

    /// Prints a list, or says that it is empty.
    pub fn list<T>(&self, format: Format, items: &Vec<T>, if_empty: &str) -> Result<()>
    where
        Vec<T>: Readable,
    {
        if items.is_empty() {
            self.events.step(if_empty);
        }
        self.console.result(format, items)
    }

    /// Prints what a command that names its objects did to each.
    pub fn changes(&self, writing: &Writing, changes: Vec<Change>) -> Result<()> {
        let format = if writing.report.output == Format::Table {
            Format::Wide
        } else {
            writing.report.output
        };
        self.console.result(
            format,
            &Applied {
                dry_run: writing.dry_run,
                changes,
                ..Applied::default()
            },
        )
    }

    pub fn suggest(&self, arguments: &str) {
        self.events.step(format!("Next: {COMMAND} {arguments}"));
    }
}

pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Runtime::new()
        .map_err(|error| Error::failed(format!("cannot start: {error}"), ""))?;
    let result = runtime.block_on(work);
    runtime.shutdown_background();
    result
}
