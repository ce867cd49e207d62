//! Completion for kubectl, Tanzu and shells, from one engine.

use std::{ffi::OsString, process::ExitCode, time::Duration};

use clap::{Args, FromArgMatches};
use clap_complete::{
    CompleteEnv,
    engine::{ArgValueCandidates, CompletionCandidate},
    env::Shells,
};
use itertools::Itertools;

use super::{
    help::Tree,
    help::examples,
    host,
    host::Host,
    session,
    session::{Global, Session},
};
use crate::{
    commands::{cluster, clusterset, templates},
    error::{Error, KUBECTL_COMMAND, Result},
    report,
};

/// A shell's script sets it to the shell's name when it asks.
const VARIABLE: &str = "ACM_PROVISION_COMPLETE";
/// A hub that is away must not freeze the prompt.
const PATIENCE: Duration = Duration::from_secs(2);
/// Cobra's directives. The engine lists files itself.
const NO_SPACE: u8 = 2;
const NO_FILES: u8 = 4;

/// Print a completion script
#[derive(Args)]
#[command(after_help = examples(&["completion kubectl > ~/.local/bin/kubectl_complete-acm_provision", "completion bash"]))]
pub struct Completion {
    /// `kubectl` gives the executable that kubectl looks for on PATH; a shell's script completes
    /// the binary's own name
    #[arg(value_parser = ["kubectl", "bash", "zsh", "fish", "elvish", "powershell"])]
    shell: String,
}

impl Completion {
    pub fn run(self) -> Result<()> {
        let shells = Shells::builtins();
        let Some(shell) = shells.completer(&self.shell) else {
            return report::print([format!(
                "#!/bin/sh\nexec {KUBECTL_COMMAND} __complete \"$@\"\n"
            )]);
        };
        let (name, mut script) = (
            host::program_name(&std::env::args_os().collect_vec()),
            Vec::new(),
        );
        let written =
            shell.write_registration(VARIABLE, "acm_provision", &name, &name, &mut script);
        written
            .map_err(|error| Error::failed(error.to_string(), ""))
            .and_then(|()| report::print([script]))
    }
}

/// Answers if this run is a request for completions.
pub fn answer(tree: Tree, host: &Host, arguments: &[OsString]) -> Option<ExitCode> {
    if std::env::var_os(VARIABLE).is_some() {
        let words = arguments
            .iter()
            .skip_while(|word| *word != "--")
            .skip(2)
            .cloned()
            .collect_vec();
        let answered =
            CompleteEnv::with_factory(|| with_live_names(tree, host, &words)).var(VARIABLE);
        return answered
            .try_complete(arguments, std::env::current_dir().ok().as_deref())
            .unwrap_or(true)
            .then_some(ExitCode::SUCCESS);
    }
    let mut words = match arguments {
        [_, first, words @ ..] if first == "__complete" => words,
        [_, words @ ..] if host::program_name(arguments).starts_with("kubectl_complete-") => words,
        _ => return None,
    }
    .to_vec();
    if words.is_empty() {
        words.push(OsString::new());
    }
    let line = [&[OsString::new()], &words[..]].concat();
    let directory = std::env::current_dir().ok();
    let found = clap_complete::engine::complete(
        &mut with_live_names(tree, host, &words),
        line,
        words.len(),
        directory.as_deref(),
    );
    let wants_flag = words
        .last()
        .is_some_and(|word| word.as_encoded_bytes().starts_with(b"-"));
    let found = found
        .unwrap_or_default()
        .into_iter()
        .filter(|candidate| !candidate.is_hide_set());
    let found = found.map(|candidate| {
        (
            candidate.get_value().to_string_lossy().into_owned(),
            candidate.get_help().map(ToString::to_string),
        )
    });
    let found = found
        .filter(|(value, _)| wants_flag || !value.starts_with('-'))
        .collect_vec();
    let directive = NO_FILES
        + if found.iter().any(|(value, _)| value.ends_with('/')) {
            NO_SPACE
        } else {
            0
        };
    let lines = found.into_iter().map(|(value, help)| {
        match help.as_deref().and_then(|help| help.lines().next()) {
            Some(help) => format!("{value}\t{help}\n"),
            None => format!("{value}\n"),
        }
    });
    Some(
        if report::print(lines.chain([format!(":{directive}\n")])).is_ok() {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        },
    )
}

/// What a value names, by its placeholder in the help.
#[derive(Clone, Copy, strum::EnumString)]
#[strum(serialize_all = "UPPERCASE")]
enum Named {
    #[strum(serialize = "CLUSTER", serialize = "MEMBER")]
    Cluster,
    Set,
    Template,
    Context,
}

/// The commands, with the hub that `words` pick as the source of names.
fn with_live_names(tree: Tree, host: &Host, words: &[OsString]) -> clap::Command {
    fn attach(command: clap::Command, session: &Session) -> clap::Command {
        let command = command.mut_args(|flag| {
            let Some(named) = flag
                .get_value_names()
                .and_then(|names| names.first()?.parse().ok())
            else {
                return flag;
            };
            let session = session.clone();
            flag.add(ArgValueCandidates::new(move || {
                session::block_on(names(&session, named))
                    .unwrap_or_default()
                    .into_iter()
                    .map(CompletionCandidate::new)
                    .collect()
            }))
        });
        command.mut_subcommands(|inner| attach(inner, session))
    }
    let command = tree(host);
    let typed = std::iter::once(OsString::new()).chain(words.iter().dropping_back(1).cloned());
    let matches = command
        .clone()
        .ignore_errors(true)
        .try_get_matches_from(typed);
    match matches.and_then(|matches| Global::from_arg_matches(&matches)) {
        Ok(global) => {
            let mut session = Session::new(global, host.clone(), Some(PATIENCE), false);
            session.events = session.events.muted();
            attach(command, &session)
        }
        Err(_) => command,
    }
}

async fn names(session: &Session, named: Named) -> Result<Vec<String>> {
    match named {
        Named::Cluster => cluster::names(&session.hub().await?).await,
        Named::Set => clusterset::names(&session.hub().await?).await,
        Named::Template => Ok(templates::list(&session.hub().await?)
            .await?
            .into_iter()
            .map(|template| template.name)
            .collect()),
        Named::Context => Ok(session
            .global
            .connection
            .kubeconfig(&session.host)?
            .contexts
            .into_iter()
            .map(|context| context.name)
            .collect()),
    }
}
