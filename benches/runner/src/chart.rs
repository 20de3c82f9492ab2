//! Draws how far above the limit each runtime is, a line for each benchmark.

use anyhow::Result;
use plotters::prelude::*;

use crate::results::{Results, Row};
use crate::suite::Side;

const BLUE: RGBColor = RGBColor(0, 114, 178);
const ORANGE: RGBColor = RGBColor(213, 94, 0);
const LINE_HEIGHT: u32 = 22;

/// A label, a side, its dots' style, and which benchmarks get one.
type Series<'a> = (&'a str, Side, ShapeStyle, &'a dyn Fn(&Row) -> bool);

/// A side's time or warp instructions, as a multiple of the limit's.
fn ratio(row: &Row, side: Side) -> Option<f64> {
    let cost = |side| {
        row.time(side)
            .or(row.counts(side).map(|c| c.warp_instructions as f64))
    };
    Some(cost(side)? / cost(Side::Limit)?).filter(|ratio| ratio.is_normal())
}

pub fn svg(results: &Results) -> Result<String> {
    let mut rows = results.rows();
    rows.reverse();
    let title = match &results.timed_on {
        Some(device) => format!("Kernel time on {device}"),
        None => format!(
            "Simulated warp instructions, {} (counts, not times)",
            results.arch.0
        ),
    };
    let ratios = rows
        .iter()
        .flat_map(|row| Side::ALL.map(|side| ratio(row, side)))
        .flatten();
    let (least, most) = ratios.fold((1.0, 1.0), |(least, most), r| (r.min(least), r.max(most)));

    let mut svg = String::new();
    let size = (820, 130 + LINE_HEIGHT * rows.len() as u32);
    let area = SVGBackend::with_string(&mut svg, size).into_drawing_area();
    area.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&area)
        .caption(title, ("sans-serif", 20))
        .margin(12)
        .x_label_area_size(44)
        .y_label_area_size(120)
        .build_cartesian_2d((least * 0.9..most * 1.5).log_scale(), -1..rows.len() as i32)?;
    let name = |line: &i32| {
        rows.get(*line as usize)
            .map(|row| row.benchmark.name.clone())
    };
    chart
        .configure_mesh()
        .light_line_style(TRANSPARENT)
        .bold_line_style(BLACK.mix(0.1))
        .label_style(("sans-serif", 15))
        .y_labels(rows.len() + 2)
        .y_label_formatter(&|line| name(line).unwrap_or_default())
        .x_label_formatter(&|ratio| format!("{ratio}×"))
        .x_desc("multiple of the limit (less is better)")
        .draw()?;

    let mallocs = |row: &Row| row.counts(Side::Peer).is_some_and(|c| c.driver_mallocs > 0);
    let series: [Series; 3] = [
        ("Teamstack", Side::Teamstack, BLUE.filled(), &|_| true),
        ("peer", Side::Peer, ORANGE.filled(), &|row| !mallocs(row)),
        (
            "peer, without its driver mallocs",
            Side::Peer,
            ORANGE.stroke_width(2),
            &mallocs,
        ),
    ];
    for (label, side, style, belongs) in series {
        let lines = rows.iter().zip(0..).filter(|(row, _)| belongs(row));
        let dots =
            lines.filter_map(|(row, line)| Some(Circle::new((ratio(row, side)?, line), 5, style)));
        let dots: Vec<_> = dots.collect();
        if !dots.is_empty() {
            chart
                .draw_series(dots)?
                .label(label)
                .legend(move |at| Circle::new(at, 5, style));
        }
    }
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::UpperRight)
        .label_font(("sans-serif", 15))
        .background_style(WHITE)
        .border_style(BLACK.mix(0.3))
        .draw()?;
    area.present()?;
    drop((chart, area));
    Ok(svg)
}
