//! Tables in kubectl's manner.

use comfy_table::{Cell, Color, ColumnConstraint, ContentArrangement, Table, Width, presets};
use itertools::Itertools;

use super::harmless;

/// A column without a value is left out. On a terminal, those of `wrapping` give way to its width.
pub fn table<const N: usize>(
    headings: [&str; N],
    wrapping: &[&str],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let rows = rows.into_iter().collect_vec();
    let shown = (0..N).filter(|column| rows.iter().any(|row| !row[*column].is_empty())).collect_vec();
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(shown.iter().map(|column| headings[*column]));
    if table.is_tty() {
        table.set_content_arrangement(ContentArrangement::Dynamic);
    }
    for row in &rows {
        table.add_row(shown.iter().map(|column| cell(headings[*column], &row[*column])));
    }
    for (column, index) in table.column_iter_mut().zip(&shown) {
        let wraps = wrapping.contains(&headings[*index]);
        let constraint =
            if wraps { ColumnConstraint::LowerBoundary(Width::Fixed(18)) } else { ColumnConstraint::ContentWidth };
        column.set_padding((0, 2)).set_constraint(constraint);
    }
    if rows.is_empty() { String::new() } else { table.trim_fmt() + "\n" }
}

fn cell(heading: &str, text: &str) -> Cell {
    let cell = Cell::new(harmless(&text.replace(['\n', '\t'], " ")));
    match text {
        _ if heading != "STATE" => cell,
        "ready" | "running" | "done" | "passed" => cell.fg(Color::Green),
        "blocked" | "failed" | "unreachable" => cell.fg(Color::Red),
        _ => cell.fg(Color::Yellow),
    }
}

/// `value` in a wide table, and nothing in another.
pub fn only_if(wide: bool, value: &str) -> String {
    if wide { value.into() } else { String::new() }
}
