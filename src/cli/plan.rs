//! `plan` and `diff`, which write nothing to the hub.

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use clap::{Args, ValueEnum};

use super::{apply::Wanted, flags::Reporting, help::examples, session::Session};
use crate::{
    commands::preview::Foresight,
    error::{Error, Result},
    hub::Hub,
    plan::SavedPlan,
    report,
    report::Format,
    text::count,
    yaml,
};

/// Show what apply would do, one line for each cluster; exits 1 if there is anything
#[derive(Args)]
#[command(after_help = examples(&[
    "plan -f values-hub.yaml",
    "plan -f values-hub.yaml --prune -o markdown --out fleet.plan",
]))]
pub struct Plan {
    #[command(flatten)]
    wanted: Wanted,
    /// Save the plan there, for `apply --plan`
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// How to print the result
    #[arg(
        short,
        long,
        value_name = "FORMAT",
        value_enum,
        default_value_t,
        hide_default_value = true
    )]
    output: PlanFormat,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum PlanFormat {
    #[default]
    Table,
    Wide,
    Markdown,
    Json,
    Yaml,
}

/// Show what apply would change in each object, with Secrets masked; exits 1 if there is anything
#[derive(Args)]
#[command(after_help = examples(&["diff -f values-hub.yaml"]))]
pub struct Diff {
    #[command(flatten)]
    wanted: Wanted,
    #[command(flatten)]
    report: Reporting,
}

async fn foresee(session: &Session, wanted: &Wanted) -> Result<(Hub, Foresight)> {
    let input = wanted.read(session, wanted.options(false).flags).await?;
    let hub = session.hub().await?;
    let namespace = wanted.system_namespace(session, &hub).await?;
    let foresight = Foresight::of(&hub, &input, &namespace, wanted.options(false)).await?;
    Ok((hub, foresight))
}

/// The exit code. An entry that is left out has no changes only because it has no plan.
fn conclude(session: &Session, has_changes: bool, left_out: usize) -> ExitCode {
    match (has_changes, left_out) {
        (true, _) => {}
        (false, 0) => session.events.step("No changes"),
        (false, _) => {
            let left_out = count(left_out, "cluster");
            session
                .events
                .step(format!("Nothing to apply, with {left_out} left out"));
        }
    }
    u8::from(has_changes).into()
}

impl Plan {
    pub async fn run(self, session: &Session) -> Result<ExitCode> {
        self.out.as_deref().map(check_may_write).transpose()?;
        let (hub, foresight) = foresee(session, &self.wanted).await?;
        let preview = foresight.preview(&hub).await?;
        if let Some(path) = &self.out {
            save(
                &foresight.saved(&hub, self.wanted.options(false)).await?,
                path,
            )?;
        }
        let result = |format| session.console.result(format, &preview);
        match self.output {
            PlanFormat::Markdown => report::print([report::plan::markdown(&preview)]),
            PlanFormat::Table => result(Format::Table),
            PlanFormat::Wide => result(Format::Wide),
            PlanFormat::Json => result(Format::Json),
            PlanFormat::Yaml => result(Format::Yaml),
        }?;
        Ok(conclude(session, preview.has_changes, preview.left_out))
    }
}

/// A slip of the hand must not cost the user a values file.
fn check_may_write(path: &Path) -> Result<()> {
    let refuse = |problem: &str| {
        let problem = format!("--out: `{}` {problem}", path.display());
        Err(Error::usage(problem, "Give the name of a new file."))
    };
    if path == Path::new("-") {
        return refuse("is where the result goes");
    }
    if !path.metadata().is_ok_and(|it| it.is_file() && it.len() > 0) {
        return Ok(());
    }
    match yaml::read_text(path).is_ok_and(|text| SavedPlan::format_of(&text).is_ok()) {
        true => Ok(()),
        false => refuse("exists, and is not a saved plan"),
    }
}

fn save(plan: &SavedPlan, path: &Path) -> Result<()> {
    let text = serde_json::to_string(plan).map_err(std::io::Error::other);
    text.and_then(|text| std::fs::write(path, text + "\n"))
        .map_err(Error::io(path))
}

impl Diff {
    pub async fn run(self, session: &Session) -> Result<ExitCode> {
        let (hub, foresight) = foresee(session, &self.wanted).await?;
        let diff = foresight.diff(&hub).await?;
        session.console.result(self.report.output, &diff)?;
        let has_changes = !diff.changes.is_empty() || !diff.consequences.is_empty();
        if !has_changes && diff.awaits_upgrades {
            session
                .events
                .step("Nothing to apply, but the file asks for upgrades");
            return Ok(ExitCode::SUCCESS);
        }
        Ok(conclude(session, has_changes, diff.left_out))
    }
}
