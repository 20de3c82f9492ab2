//! A run's figures as Markdown.

use crate::results::{Counts, Measurement, Resources, Results, Row, Timing};
use crate::suite::{Kind, Side};
use crate::targets;

pub fn markdown(results: &Results) -> String {
    let rows = results.rows();
    let mut parts = match results.timed_on {
        Some(_) => vec![times(&rows)],
        None => vec![pairs(&rows), counts(&rows), memory(&rows)],
    };
    parts.extend([resources(&rows), footprint(results), link_time(results)]);
    parts.push(list("Failures", failures(&rows)));
    parts.push(list("Targets missed", targets::missed(results)));
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

/// Nothing if there are no rows. Columns are padded, so that a terminal shows them well too.
fn table(title: &str, header: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let mut lines = vec![
        header
            .iter()
            .map(|&cell| cell.to_owned())
            .collect::<Vec<_>>(),
    ];
    lines.extend(rows);
    if lines.len() == 1 {
        return String::new();
    }
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max();
    let widths: Vec<_> = (0..header.len()).filter_map(width).collect();
    lines.insert(1, widths.iter().map(|&width| "-".repeat(width)).collect());
    let line = |cells: &Vec<String>| {
        let cells = cells
            .iter()
            .zip(&widths)
            .map(|(cell, width)| format!("| {cell:width$} "));
        cells.collect::<String>() + "|\n"
    };
    format!(
        "### {title}\n\n{}",
        lines.iter().map(line).collect::<String>()
    )
}

fn list(title: &str, items: Vec<String>) -> String {
    let items: String = items.iter().map(|item| format!("- {item}\n")).collect();
    if items.is_empty() {
        items
    } else {
        format!("### {title}\n\n{items}")
    }
}

fn or_dash(figure: Option<impl ToString>) -> String {
    figure.map_or("-".to_owned(), |figure| figure.to_string())
}

/// A figure of each side, as `1 / 2 / 3`.
fn each<T: ToString>(sides: &[Side], figure: impl Fn(Side) -> Option<T>) -> String {
    sides
        .iter()
        .map(|&side| or_dash(figure(side)))
        .collect::<Vec<_>>()
        .join(" / ")
}

const RUNTIMES: [Side; 2] = [Side::Teamstack, Side::Peer];

fn count(row: &Row, field: fn(Counts) -> u64) -> String {
    each(&Side::ALL, |side| row.counts(side).map(field))
}

fn pairs(rows: &[Row]) -> String {
    let line = |row: &Row| {
        let steady = |field: fn(Counts) -> u64| {
            each(&RUNTIMES, |side| row.get(side, |m| m.steady).map(field))
        };
        vec![
            row.benchmark.name.clone(),
            each(&RUNTIMES, |side| {
                row.pair_cost(side).map(|cost| format!("{cost:.1}"))
            }),
            steady(|c| c.global_atomics),
            steady(|c| c.driver_mallocs),
        ]
    };
    table(
        "Globalization in the steady state (Teamstack / peer)",
        &[
            "Benchmark",
            "Warp instructions a pair",
            "Global atomics",
            "Driver mallocs",
        ],
        rows.iter()
            .filter(|row| matches!(row.benchmark.kind, Kind::PerThread { .. }))
            .map(line),
    )
}

fn counts(rows: &[Row]) -> String {
    let line = |row: &Row| {
        vec![
            row.benchmark.name.clone(),
            count(row, |c| c.warp_instructions),
            each(&RUNTIMES, |side| row.overhead(side)),
            count(row, |c| c.barriers),
            count(row, |c| c.global_atomics),
        ]
    };
    table(
        "Counts of a whole launch (Teamstack / peer / limit)",
        &[
            "Benchmark",
            "Warp instructions",
            "Overhead",
            "Barriers",
            "Global atomics",
        ],
        rows.iter().map(line),
    )
}

fn memory(rows: &[Row]) -> String {
    let line = |row: &Row| {
        vec![
            row.benchmark.name.clone(),
            count(row, |c| c.global_transactions),
            count(row, |c| c.bank_conflicts),
            count(row, |c| c.driver_mallocs),
        ]
    };
    table(
        "Memory traffic of a whole launch (Teamstack / peer / limit)",
        &[
            "Benchmark",
            "Global transactions",
            "Bank conflicts",
            "Driver mallocs",
        ],
        rows.iter().map(line),
    )
}

fn times(rows: &[Row]) -> String {
    let size_table = |title: &str, size: fn(&Measurement) -> Option<Timing>| {
        let line = |row: &Row| {
            let ratio = |over, under| {
                Some(format!(
                    "{:.2}",
                    row.get(over, size)?.median / row.get(under, size)?.median
                ))
            };
            let time = |t: Timing| format!("{:.3} ({:.3} to {:.3})", t.median, t.least, t.most);
            let mut cells = vec![row.benchmark.name.clone()];
            cells.extend(Side::ALL.map(|side| or_dash(row.get(side, size).map(time))));
            cells.push(or_dash(ratio(Side::Peer, Side::Teamstack)));
            cells.push(or_dash(ratio(Side::Teamstack, Side::Limit)));
            cells
        };
        table(
            &format!("Microseconds a round, {title}: median (least to most)"),
            &[
                "Benchmark",
                "Teamstack",
                "Peer",
                "Limit",
                "Speed-up over the peer",
                "Over the limit",
            ],
            rows.iter().map(line),
        )
    };
    let bandwidth = |row: &Row| {
        let rate = |side| {
            row.gigabytes_per_second(side)
                .map(|rate| format!("{rate:.0}"))
        };
        vec![row.benchmark.name.clone(), each(&Side::ALL, rate)]
    };
    let streams = rows
        .iter()
        .filter(|row| row.benchmark.bytes_per_round().is_some());
    [
        size_table("full size", |measured| measured.full),
        size_table("a tenth of the teams", |measured| measured.tenth),
        table(
            "Bandwidth (Teamstack / peer / limit)",
            &["Benchmark", "GB/s"],
            streams.map(bandwidth),
        ),
    ]
    .join("\n")
}

fn resource_cells(
    name: String,
    sides: &[Side],
    of: impl Fn(Side) -> Option<Resources>,
) -> Vec<String> {
    let column = |field: fn(Resources) -> u64| each(sides, |side| of(side).map(field));
    vec![
        name,
        column(|r| r.registers),
        column(|r| r.shared_bytes),
        column(|r| r.stack_bytes),
    ]
}

fn resources(rows: &[Row]) -> String {
    let line = |row: &Row| {
        resource_cells(row.benchmark.name.clone(), &Side::ALL, |side| {
            row.get(side, |m| m.resources)
        })
    };
    table(
        "Resources of each benchmark's kernel (Teamstack / peer / limit)",
        &["Benchmark", "Registers", "Shared bytes", "Stack bytes"],
        rows.iter().map(line),
    )
}

fn footprint(results: &Results) -> String {
    let lines = results.footprint.iter().map(|row| {
        let company = if row.together {
            "with the others"
        } else {
            "alone"
        };
        let name = format!("`{}.c` {company}", row.kernel);
        resource_cells(name, &RUNTIMES, |side| row.sides.get(&side).copied())
    });
    table(
        "Footprint (Teamstack / peer)",
        &["Kernel", "Registers", "Shared bytes", "Stack bytes"],
        lines,
    )
}

fn link_time(results: &Results) -> String {
    let line = |(side, seconds): (&Side, &f64)| vec![side.to_string(), format!("{seconds:.2}")];
    table(
        "Link time",
        &["Runtime", "Processor seconds"],
        results.link_seconds.iter().map(line),
    )
}

fn failures(rows: &[Row]) -> Vec<String> {
    let mut lines = Vec::new();
    for row in rows {
        for (side, measured) in row.sides {
            let name = &row.benchmark.name;
            let at_default = measured.failure_at_default_heap.iter();
            lines.extend(
                at_default.map(|why| format!("{name}, {side}, at its default heap: {why}")),
            );
            lines.extend(
                measured
                    .failure
                    .iter()
                    .map(|why| format!("{name}, {side}: {why}")),
            );
        }
    }
    lines
}
