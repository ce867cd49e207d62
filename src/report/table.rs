//! Tables in kubectl's manner.

use comfy_table::{Cell, Color, ColumnConstraint, ContentArrangement, Table, presets};
use itertools::Itertools;

use crate::text::harmless;

/// The least width at which wrapped text can be read.
const NARROWEST: u16 = 18;

/// A column without a value is left out. On a terminal, those of `wrapping` give way to its width.
pub fn table<const N: usize>(
    headings: [&str; N],
    wrapping: &[&str],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let width = Some(Table::new())
        .filter(Table::is_tty)
        .and_then(|table| table.width());
    laid_out(width, headings, wrapping, &rows.into_iter().collect_vec())
}

fn laid_out<const N: usize>(
    width: Option<u16>,
    headings: [&str; N],
    wrapping: &[&str],
    rows: &[[String; N]],
) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let shown = (0..N)
        .filter(|column| rows.iter().any(|row| !row[*column].is_empty()))
        .collect_vec();
    let (wrapped, fixed): (Vec<usize>, Vec<usize>) = shown
        .iter()
        .partition(|column| wrapping.contains(&headings[**column]));
    let fits = |width: u16| least_width(headings, &shown, &wrapped, rows) <= width.into();
    if width.is_none_or(fits) || fixed.is_empty() {
        return columns(width, headings, &shown, &wrapped, rows) + "\n";
    }
    // There is no room beside a row, so its text goes under it.
    let narrow = columns(None, headings, &fixed, &[], rows);
    let mut lines = narrow.lines();
    let mut text = format!("{}\n", lines.next().unwrap_or_default());
    for (line, row) in lines.zip(rows) {
        text.extend([line, "\n"]);
        for column in wrapped.iter().filter(|column| !row[**column].is_empty()) {
            text.extend(["  ", &harmless(&row[*column]), "\n"]);
        }
    }
    text
}

fn least_width<const N: usize>(
    headings: [&str; N],
    shown: &[usize],
    wrapped: &[usize],
    rows: &[[String; N]],
) -> usize {
    let mut total = 0;
    for column in shown {
        let longest = rows.iter().map(|row| row[*column].len()).max().unwrap_or(0);
        let padded = longest.max(headings[*column].len()) + 2;
        total += match wrapped.contains(column) {
            true => padded.min(NARROWEST.into()),
            false => padded,
        };
    }
    total
}

fn columns<const N: usize>(
    width: Option<u16>,
    headings: [&str; N],
    shown: &[usize],
    wrapped: &[usize],
    rows: &[[String; N]],
) -> String {
    let mut table = Table::new();
    table
        .load_style(presets::NOTHING)
        .set_header(shown.iter().map(|column| headings[*column]));
    if let Some(width) = width {
        table
            .set_content_arrangement(ContentArrangement::Dynamic)
            .set_width(width);
    }
    for row in rows {
        table.add_row(
            shown
                .iter()
                .map(|column| cell(headings[*column], &row[*column])),
        );
    }
    for (column, index) in table.column_iter_mut().zip(shown) {
        column.set_padding((0, 2));
        if !wrapped.contains(index) {
            column.set_constraint(ColumnConstraint::ContentWidth);
        }
    }
    table.trim_fmt()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_wraps_beside_its_row_or_goes_under_it() {
        let rows =
            [["a-rather-long-name", "", "held by one thing and by another"].map(String::from)];
        let at = |width| laid_out(width, ["NAME", "SET", "DETAIL"], &["DETAIL"], &rows);
        assert_eq!(
            at(None),
            "NAME                DETAIL\na-rather-long-name  held by one thing and by another\n"
        );
        assert_eq!(
            at(Some(42)),
            "NAME                DETAIL\na-rather-long-name  held by one thing\n                    and by another\n"
        );
        assert_eq!(
            at(Some(30)),
            "NAME\na-rather-long-name\n  held by one thing and by another\n"
        );
    }
}
