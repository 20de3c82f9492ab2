//! Titled Markdown tables and lists. One with nothing to show is an empty string.

/// A heading, and how to get the cell under it from a row.
pub type Column<'a, R> = (&'a str, &'a dyn Fn(&R) -> String);

/// Columns are padded, so that a terminal shows them well too.
pub fn table<'r, R: 'r>(
    title: &str,
    rows: impl IntoIterator<Item = &'r R>,
    columns: &[Column<R>],
) -> String {
    let cells = |row| columns.iter().map(|(_, cell)| cell(row)).collect();
    let mut lines: Vec<Vec<String>> = rows.into_iter().map(cells).collect();
    if lines.is_empty() {
        return String::new();
    }
    lines.insert(
        0,
        columns.iter().map(|&(heading, _)| heading.into()).collect(),
    );
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max();
    let widths: Vec<_> = (0..columns.len()).filter_map(width).collect();
    lines.insert(1, widths.iter().map(|&width| "-".repeat(width)).collect());

    let line = |cells: &Vec<String>| {
        let padded = |(cell, &width)| format!("| {cell:width$} ");
        cells.iter().zip(&widths).map(padded).collect::<String>() + "|\n"
    };
    section(title, lines.iter().map(line))
}

pub fn list(title: &str, items: &[String]) -> String {
    section(title, items.iter().map(|item| format!("- {item}\n")))
}

fn section(title: &str, lines: impl Iterator<Item = String>) -> String {
    match lines.collect::<String>() {
        body if body.is_empty() => body,
        body => format!("### {title}\n\n{body}"),
    }
}
