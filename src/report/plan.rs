//! Plans and diffs, as text and as Markdown.

use anstyle::{AnsiColor, Style};
use itertools::Itertools;

use super::format::Readable;
use crate::{
    commands::preview::{Diff, Preview},
    plan::{Action, effect::Weight},
    redact,
    text::{count, harmless, some_of},
};

/// The mark and the colour of a line.
fn look(weight: Weight) -> (char, Style) {
    match weight {
        Weight::Destroys => ('-', AnsiColor::Red.on_default().bold()),
        Weight::Asks => ('!', AnsiColor::Yellow.on_default().bold()),
        Weight::Adds => ('+', AnsiColor::Green.on_default()),
        Weight::Changes => ('~', Style::new()),
        Weight::Awaits => ('^', Style::new()),
    }
}

impl Preview {
    /// The plan's lines, and then those of the manifests.
    fn weighed(&self, wide: bool) -> Vec<(Weight, String)> {
        let mut lines = self
            .lines
            .iter()
            .map(|it| (it.weight, it.text(wide)))
            .collect_vec();
        for (action, weight) in [
            (Action::Created, Weight::Adds),
            (Action::Configured, Weight::Changes),
        ] {
            let changes = self.manifests.iter().filter(|it| it.action == action);
            let objects = changes.map(|change| &change.object).collect_vec();
            if !objects.is_empty() {
                let names = if wide {
                    objects.iter().join(", ")
                } else {
                    some_of(&objects)
                };
                let manifests = count(objects.len(), "manifest");
                lines.push((weight, format!("{manifests} {action}: {names}")));
            }
        }
        lines
    }

    fn bill(&self) -> Option<String> {
        let totals = self.totals?;
        Some(match self.machines.text() {
            change if change.is_empty() => format!("Fleet: {totals}"),
            change => format!("Fleet: {totals} ({change})"),
        })
    }
}

impl Readable for Preview {
    fn text(&self, wide: bool) -> String {
        let mut text = harmless(&format!("Plan for {}\n", self.hub));
        for (weight, line) in self.weighed(wide) {
            let (mark, style) = look(weight);
            text += &format!("{style}{mark} {}{style:#}\n", harmless(&line));
        }
        text.extend(self.bill().map(|bill| bill + "\n"));
        text
    }
}

/// The plan as a comment on a pull request.
pub fn markdown(preview: &Preview) -> String {
    const SECTIONS: [(Weight, &str); 5] = [
        (Weight::Destroys, "Destroys or replaces"),
        (Weight::Asks, "Changes access, logins or owners"),
        (Weight::Adds, "Adds"),
        (Weight::Changes, "Changes"),
        (Weight::Awaits, "Asks for upgrades"),
    ];
    let mut text = format!("### Plan for {}\n", escaped(&preview.hub));
    let lines = preview.weighed(false);
    for (weight, heading) in SECTIONS {
        let section = lines.iter().filter(|(own, _)| *own == weight);
        text += &list(heading, section.map(|(_, line)| line.clone()));
    }
    if !preview.has_changes {
        text += if preview.left_out == 0 {
            "\nNo changes.\n"
        } else {
            "\nNothing to apply.\n"
        };
    }
    text.extend(
        preview
            .bill()
            .map(|bill| format!("\n{}.\n", escaped(&bill))),
    );
    let notices = preview.notices.iter();
    let notices = notices.map(|notice| notice.to_string().replace("\n  ", ". "));
    text += &list(
        "Notices",
        notices.map(|it| redact::unmistakable(&it).into_owned()),
    );

    // A reviewer must be able to see every name that goes.
    let cut = preview
        .lines
        .iter()
        .filter(|it| it.weight == Weight::Destroys && it.is_cut());
    let whole = list("In full", cut.map(|line| line.text(true)));
    if !whole.is_empty() {
        text += "\n<details><summary>Every cluster that is destroyed or replaced</summary>\n";
        text += &format!("{whole}\n</details>\n");
    }
    text
}

fn list(heading: &str, items: impl Iterator<Item = String>) -> String {
    let items = items.map(|item| format!("- {}\n", escaped(&item))).join("");
    match items.is_empty() {
        true => items,
        false => format!("\n**{heading}**\n\n{items}"),
    }
}

/// On one line, and with no character that Markdown or its HTML would act on.
fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for character in harmless(&text.split_whitespace().join(" ")).chars() {
        if r"\`*_[]<>&|~#@$!".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

impl Readable for Diff {
    fn text(&self, _: bool) -> String {
        let mut text = String::new();
        for line in self.changes.iter().flat_map(|change| change.diff.lines()) {
            let style = match line.as_bytes().first() {
                Some(b'+') => AnsiColor::Green.on_default(),
                Some(b'-') => AnsiColor::Red.on_default(),
                _ => Style::new(),
            };
            text += &format!("{style}{}{style:#}\n", harmless(line));
        }
        for line in self.consequences.iter().chain(&self.summary) {
            text += &format!("Plan: {}\n", harmless(line));
        }
        text.extend(self.totals.map(|totals| format!("Fleet: {totals}\n")));
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text_in_markdown() {
        assert_eq!(
            escaped("a_b [x](y)\n# <img> @sre `z`"),
            r"a\_b \[x\](y) \# \<img\> \@sre \`z\`"
        );
    }
}
