//! Tables for a terminal.

use comfy_table::{Table, presets};

use super::printable;

/// Aligned columns with no borders and a newline after each row. Cells are made [`printable`].
pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header);
    for row in rows {
        table.add_row(row.iter().map(|cell| printable(cell)));
    }
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table.trim_fmt() + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up() {
        let rows = [vec!["wide cell".to_owned(), "1".to_owned()]];
        assert_eq!(table(&["A", "B"], rows), "A          B\nwide cell  1\n");
    }
}
