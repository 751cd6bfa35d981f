//! A table in HTML. A long one can be sorted and filtered.

use maud::{Markup, html};

use super::{SUB_ROW, Table};
use crate::output::figure::UNKNOWN;
use crate::output::printable;

/// A shorter table is taken in at a glance, and a narrower one lists facts.
const LEAST_SORTABLE_COLUMNS: usize = 4;
const LEAST_SORTABLE_ROWS: usize = 11;
/// Longer cells, which are names, may be broken over lines so that the table fits the page.
const LONGEST_UNBROKEN_CHARS: usize = 16;
/// A column with this name holds ids, which are for copying and not for reading.
const ID_COLUMN: &str = "ID";

impl Table {
    /// Each row with its sub-rows.
    fn groups(&self) -> impl Iterator<Item = &[Vec<String>]> {
        self.rows.chunk_by(|_, row| row[0].starts_with(SUB_ROW))
    }

    pub(super) fn is_sortable(&self) -> bool {
        self.header.len() >= LEAST_SORTABLE_COLUMNS && self.groups().count() >= LEAST_SORTABLE_ROWS
    }

    fn class_of_column(&self, index: usize) -> Option<&'static str> {
        let is_figure = |cell: &String| {
            let digit_at = cell.chars().position(|c| c.is_ascii_digit());
            cell.is_empty() || cell == UNKNOWN || (digit_at.is_some_and(|at| at <= 3) && !is_long(cell))
        };
        match self.header[index].as_str() {
            ID_COLUMN => Some("id"),
            _ if index > 0 && self.all_rows().all(|row| is_figure(&row[index])) => Some("figure"),
            _ => None,
        }
    }
}

fn is_long(cell: &str) -> bool {
    cell.chars().count() > LONGEST_UNBROKEN_CHARS
}

pub fn markup(table: &Table) -> Markup {
    let classes: Vec<_> = (0..table.header.len()).map(|index| table.class_of_column(index)).collect();
    let row_markup = |row: &Vec<String>| {
        html! { tr { @for (cell, class) in row.iter().zip(&classes) { (cell_markup(cell, *class)) } } }
    };
    html! {
        div.scroll {
            table.sortable[table.is_sortable()] {
                thead { tr { @for (name, class) in table.header.iter().zip(&classes) { th class=[class] { (printable(name)) } } } }
                @for group in table.groups() { tbody { @for row in group { (row_markup(row)) } } "\n" }
                @if let Some(total) = &table.total { tfoot { (row_markup(total)) } }
            }
        }
    }
}

fn cell_markup(cell: &str, column_class: Option<&str>) -> Markup {
    let text = printable(cell);
    match column_class.or(is_long(cell).then_some("long")) {
        Some("id") => html! { td.id title=(text) { (text) } },
        class => html! { td class=[class] { (text) } },
    }
}
