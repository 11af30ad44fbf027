//! Aligned columns of plain text.

use osdc_report::escape;

/// One line a row. The cells are escaped.
pub(crate) fn lines(indent: usize, rows: &[Vec<String>]) -> String {
    let rows: Vec<Vec<_>> = rows.iter().map(|row| row.iter().map(|cell| escape::line(cell)).collect()).collect();
    let width = |column: usize| rows.iter().filter_map(|row| Some(row.get(column)?.chars().count())).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    let line = |row: &Vec<std::borrow::Cow<'_, str>>| {
        let cells = row.iter().zip(&widths).filter(|(_, width)| **width > 0);
        let padded = cells.map(|(cell, width)| format!("{cell}{}", " ".repeat(width + 2 - cell.chars().count())));
        format!("{}{}\n", " ".repeat(indent), padded.collect::<String>().trim_end())
    };
    rows.iter().map(line).collect()
}
