//! Tables in kubectl's manner.

use comfy_table::{Cell, Color, ColumnConstraint, ContentArrangement, Table, presets};
use itertools::Itertools;

use super::harmless;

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
    let shown = (0..N)
        .filter(|column| rows.iter().any(|row| !row[*column].is_empty()))
        .collect_vec();
    let widest = |column: &usize| {
        rows.iter()
            .map(|row| row[*column].len())
            .chain([headings[*column].len()])
            .max()
            .unwrap_or(0)
            + 2
    };
    let (wrapped, fixed): (Vec<usize>, Vec<usize>) = shown
        .iter()
        .partition(|column| wrapping.contains(&headings[**column]));
    let needed = fixed
        .iter()
        .map(widest)
        .chain(
            wrapped
                .iter()
                .map(|column| widest(column).min(NARROWEST.into())),
        )
        .sum::<usize>();
    if width.is_none_or(|width| needed <= width.into()) || fixed.is_empty() {
        return if rows.is_empty() {
            String::new()
        } else {
            columns(width, headings, &shown, &wrapped, rows) + "\n"
        };
    }
    // There is no room beside a row, so its text goes under it.
    let under = |row: &[String; N]| {
        wrapped
            .iter()
            .filter(|column| !row[**column].is_empty())
            .map(|column| format!("  {}\n", harmless(&row[*column])))
            .join("")
    };
    let under = std::iter::once(String::new()).chain(rows.iter().map(under));
    columns(None, headings, &fixed, &[], rows)
        .lines()
        .zip(under)
        .map(|(line, under)| format!("{line}\n{under}"))
        .join("")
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
