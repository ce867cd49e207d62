//! `validate` and `render`, which need no hub.

use clap::Args;

use super::{
    flags::{Files, Reporting},
    help::examples,
    session::Session,
};
use crate::{
    commands::input::{Input, Outlook},
    error::Result,
    manifests::system::DEFAULT_NAMESPACE,
    plan::fleet,
    report,
    report::Format,
    yaml,
};

/// Check the input, and report every mistake in it; needs no hub
#[derive(Args)]
#[command(after_help = examples(&["validate -f values-hub.yaml --additional-system-manifests system/"]))]
pub struct Validate {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    report: Reporting,
}

/// Print the objects of the input in apply order, without credentials; needs no hub
#[derive(Args)]
#[command(after_help = examples(&["render -f values-hub.yaml -f values-prod.yaml"]))]
pub struct Render {
    #[command(flatten)]
    files: Files,
    /// YAML documents, or one JSON List
    #[arg(short, long, value_name = "FORMAT", default_value = "yaml", value_parser = ["yaml", "json"])]
    output: String,
}

fn system_namespace(session: &Session) -> &str {
    session
        .global
        .system_namespace
        .as_deref()
        .unwrap_or(DEFAULT_NAMESPACE)
}

/// The input lasts as long as the process: freeing a large fleet would take a tenth of the run.
fn read(session: &Session, files: &Files) -> Result<&'static Input> {
    let outlook = Outlook {
        system_namespace: Some(system_namespace(session)),
        has_hub: false,
    };
    let input = files.required()?.read(outlook)?;
    input.announce(&session.events);
    Ok(Box::leak(Box::new(input)))
}

impl Validate {
    pub fn run(self, session: &Session) -> Result<()> {
        let input = read(session, &self.files)?;
        for notice in fleet::foresee(&input.fleet)? {
            session.events.notice(notice);
        }
        if input.fleet.entries().next().is_some() {
            session.events.step("Not checked, since only the cloud can tell: quota, DNS, logins, and whether a type, zone or subnet is there");
        }
        session.console.result(self.report.output, &input.summary())
    }
}

impl Render {
    pub fn run(self, session: &Session) -> Result<()> {
        let format = if self.output == "json" {
            Format::Json
        } else {
            Format::Yaml
        };
        render(
            session,
            read(session, &self.files)?,
            system_namespace(session),
            format,
        )
    }
}

pub fn render(
    session: &Session,
    input: &Input,
    system_namespace: &str,
    format: Format,
) -> Result<()> {
    let (namespace, events) = (session.namespace(), &session.events);
    if format == Format::Json {
        let items = input.render(&namespace, system_namespace, events, |object| {
            object.body.to_string()
        })?;
        let mut list = String::from(r#"{"apiVersion":"v1","kind":"List","items":["#);
        list.reserve(items.iter().map(|item| item.len() + 2).sum::<usize>() + 3);
        for (index, item) in items.iter().enumerate() {
            list.extend([if index == 0 { "\n" } else { ",\n" }, item]);
        }
        return session.console.json(list + "\n]}");
    }
    let documents = input.render(&namespace, system_namespace, events, |object| {
        yaml::to_string(&object.body)
    })?;
    report::print(
        documents
            .leak()
            .iter()
            .flat_map(|document| ["---\n", document]),
    )
}
