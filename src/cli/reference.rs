//! The commands' help as Markdown.

use clap::Command;
use itertools::Itertools;

use super::{help::Tree, host::Host};

/// A command and all below it, each with its usage line's name.
fn flattened(command: &Command) -> Vec<Command> {
    let below = command
        .get_subcommands()
        .filter(|inner| !inner.is_hide_set() && inner.get_name() != "help");
    std::iter::once(command.clone())
        .chain(below.flat_map(flattened))
        .collect()
}

fn commands(tree: Tree, host: &Host) -> Vec<Command> {
    let mut root = tree(host).term_width(0).max_term_width(0);
    root.build();
    flattened(&root)
}

fn name(command: &Command) -> String {
    command.get_bin_name().unwrap_or_default().into()
}

fn page(heading: &str, help: impl std::fmt::Display) -> String {
    format!(
        "## {heading}\n\n```text\n{}\n```\n",
        help.to_string()
            .trim_end()
            .lines()
            .map(str::trim_end)
            .join("\n")
    )
}

/// The options of every command stand once, at the top.
pub fn manual(tree: Tree) -> String {
    let section = |(index, command): (usize, Command)| {
        let heading = name(&command);
        let mut command = command.mut_args(|flag| match index {
            0 => flag.hide_short_help(false),
            _ if flag.is_global_set() || flag.get_id() == "help" => flag.hide(true),
            _ => flag,
        });
        page(&heading, command.render_help())
    };
    let sections = commands(tree, &Host::Kubectl)
        .into_iter()
        .enumerate()
        .map(section)
        .join("\n");
    format!(
        "# Commands\n\nGenerated from `--help`; `UPDATE_GENERATED=1 cargo test generated` rewrites it.\n\n{sections}"
    )
}

/// One file for each command, named after its path, as `tanzu generate-all-docs` expects.
pub(super) fn tanzu_pages(tree: Tree) -> Vec<(String, String)> {
    let mapped = commands(tree, &Host::Tanzu { mapped: true }).into_iter();
    let mapped = mapped.filter(|command| name(command).starts_with("tanzu management-cluster"));
    let file = |mut command: Command| {
        (
            format!("{}.md", name(&command).replace(' ', "_")),
            page(&name(&command), command.render_long_help()),
        )
    };
    let root = ("tanzu.md".into(), "## tanzu\n\n* [tanzu acm-provision](tanzu_acm-provision.md)\n* [tanzu management-cluster](tanzu_management-cluster.md)\n".into());
    commands(tree, &Host::Tanzu { mapped: false })
        .into_iter()
        .chain(mapped)
        .map(file)
        .chain([root])
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::root::tree;

    #[test]
    fn every_command_has_an_example() {
        for command in commands(tree, &Host::Kubectl) {
            let examples = command
                .get_after_help()
                .map(ToString::to_string)
                .unwrap_or_default();
            assert!(
                examples.contains(&format!("\n  {} ", name(&command)))
                    || examples.ends_with(&name(&command)),
                "{}",
                name(&command)
            );
        }
    }
}
