//! The tree of commands, and running the one that was typed.

use std::{ffi::OsString, process::ExitCode, time::Duration};

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use super::{
    apply, bootstrap, cluster, clusterset, complete, credentials, e2e, export,
    help::{VERSION, examples},
    host::Host,
    local, management, offline, placement, plan, reference, session,
    session::{Global, Session},
    status, tanzu, template, upgrade, usage,
};
use crate::{
    error::{KUBECTL_COMMAND, Result},
    report,
    values::keys,
};

/// Bootstrap a Red Hat ACM hub, then provision, group and upgrade OpenShift clusters
#[derive(Parser)]
#[command(name = "acm-provision", version = VERSION,  max_term_width = 110)]
#[command(after_help = examples(&["bootstrap --local -f values-hub.yaml", "status --local"])
    + "\n\nExit codes: 0 done, 1 plan or diff found changes, 2 bad usage or input, 3 refused or failed, 4 timed out")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

#[derive(Subcommand)]
enum Command {
    Bootstrap(bootstrap::Bootstrap),
    Validate(offline::Validate),
    Render(offline::Render),
    Plan(plan::Plan),
    Diff(plan::Diff),
    Apply(apply::Apply),
    Export(export::Export),
    Status(status::Status),
    #[command(subcommand)]
    Cluster(cluster::Cluster),
    #[command(subcommand)]
    Credentials(credentials::Credentials),
    #[command(subcommand)]
    Clusterset(clusterset::ClusterSet),
    #[command(subcommand)]
    Placement(placement::Placement),
    #[command(subcommand)]
    Template(template::Template),
    #[command(subcommand)]
    Upgrade(upgrade::Upgrade),
    E2e(e2e::E2e),
    #[command(subcommand)]
    Local(local::Local),
    #[command(subcommand)]
    ManagementCluster(management::ManagementCluster),
    /// Print the JSON Schema of the values file
    #[command(after_help = examples(&["schema > values.schema.json"]))]
    Schema,
    Completion(complete::Completion),
    /// Print the version
    #[command(after_help = examples(&["version"]))]
    Version,
    #[command(flatten)]
    Tanzu(tanzu::Protocol),
}

/// The commands, with usage and examples as `host` calls them.
pub(super) fn tree(host: &Host) -> clap::Command {
    fn respell(command: clap::Command, name: &str) -> clap::Command {
        let examples = command
            .get_after_help()
            .map(|text| text.to_string().replace(KUBECTL_COMMAND, name));
        command
            .after_help(examples.unwrap_or_default())
            .mut_subcommands(|inner| respell(inner, name))
    }
    respell(Cli::command(), host.usage()).bin_name(host.usage())
}

pub fn main() -> ExitCode {
    crate::hub::install_tls();
    let arguments: Vec<OsString> = std::env::args_os().collect();
    let host = Host::detect(&arguments);
    if let Some(code) = complete::answer(tree, &host, &arguments) {
        return code;
    }
    let in_json = usage::asks_for_json(&arguments);
    let parsed = tree(&host)
        .try_get_matches_from(session::with_verbosity_joined(arguments))
        .and_then(|matches| Cli::from_arg_matches(&matches));
    let Cli { command, global } = match parsed {
        Ok(cli) => cli,
        Err(error) => return usage::explain(error, in_json),
    };
    let session = Session::new(global, host, command.longest_wait(), in_json);
    let run = async {
        session.interrupts.listen(session.console.clone());
        let code = tokio::select! {
            biased;
            outcome = command.run(&session) => outcome?,
            crash = session.local_hub_crash() => return Err(crash),
        };
        session.console.flush().map(|()| code)
    };
    session::block_on(run).unwrap_or_else(|error| {
        let code = error.exit_code();
        session.console.error(error);
        code.into()
    })
}

impl Command {
    /// The default of `--timeout`, where it is not the usual one.
    fn longest_wait(&self) -> Option<Duration> {
        match self {
            // Each cluster has a limit of its own.
            Self::Upgrade(upgrade::Upgrade::Run { .. }) => Some(Duration::MAX),
            Self::Status(status) if status.watch => Some(Duration::MAX),
            Self::E2e(_) => Some(Duration::from_secs(8 * 3600)),
            _ => None,
        }
    }

    async fn run(self, session: &Session) -> Result<ExitCode> {
        match self {
            Self::Plan(command) => return command.run(session).await,
            Self::Diff(command) => return command.run(session).await,
            Self::ManagementCluster(command) => return command.run(session).await,
            Self::Bootstrap(command) => command.run(session).await,
            Self::Validate(command) => command.run(session),
            Self::Render(command) => command.run(session),
            Self::Apply(command) => command.run(session).await,
            Self::Export(command) => command.run(session).await,
            Self::Status(command) => command.run(session).await,
            Self::Cluster(command) => command.run(session).await,
            Self::Credentials(command) => command.run(session).await,
            Self::Clusterset(command) => command.run(session).await,
            Self::Placement(command) => command.run(session).await,
            Self::Template(command) => command.run(session).await,
            Self::Upgrade(command) => command.run(session).await,
            Self::E2e(command) => command.run(session).await,
            Self::Local(command) => command.run(session).await,
            Self::Schema => report::print([format!("{:#}\n", keys::schema())]),
            Self::Completion(command) => command.run(),
            Self::Version => report::print([VERSION, "\n"]),
            Self::Tanzu(command) => command.run(tree),
        }
        .map(|()| ExitCode::SUCCESS)
    }
}

/// Checks a command line without running it. `words` follow the command's name.
pub fn check(words: &[&str]) -> Result<(), clap::Error> {
    let arguments = ["acm-provision"]
        .iter()
        .chain(words)
        .map(OsString::from)
        .collect();
    Cli::try_parse_from(session::with_verbosity_joined(arguments)).map(drop)
}

/// `docs/commands.md`.
pub fn manual() -> String {
    reference::manual(tree)
}
