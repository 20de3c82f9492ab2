//! What the runtime aims for, and where a run falls short.

use crate::results::{Results, Row};
use crate::suite::Kind;
use crate::suite::Side::{Limit, Peer, Teamstack};

/// The frame that every thread has room for in shared memory.
const SHARED_FRAME_BYTES: u64 = 16;

/// A figure on the wrong side of its target.
pub struct Miss {
    pub subject: String,
    pub measure: &'static str,
    pub figure: f64,
    pub bound: f64,
}

pub fn missed(results: &Results) -> Vec<Miss> {
    let mut misses = Misses::default();
    for row in results.rows() {
        misses.subject = row.benchmark.name.clone();
        counts(&row, &mut misses);
        times(&row, &mut misses);
    }
    across_benchmarks(&results.rows(), &mut misses);
    footprint(results, &mut misses);
    misses.found
}

/// The warp instructions that an alloc/free pair may cost in the steady state. The aim is half.
pub fn pair_cost_bound(row: &Row) -> Option<f64> {
    match row.benchmark.kind {
        Kind::PerThread { .. } if row.benchmark.live_bytes() <= SHARED_FRAME_BYTES => Some(40.0),
        Kind::PerThread { .. } => Some(80.0),
        _ => None,
    }
}

#[derive(Default)]
struct Misses {
    subject: String,
    found: Vec<Miss>,
}

impl Misses {
    fn at_most(&mut self, measure: &'static str, figure: Option<f64>, bound: Option<f64>) {
        self.add(
            measure,
            figure.zip(bound).filter(|(figure, bound)| figure > bound),
        );
    }

    fn at_least(&mut self, measure: &'static str, figure: Option<f64>, bound: f64) {
        self.add(
            measure,
            figure.filter(|&figure| figure < bound).zip(Some(bound)),
        );
    }

    fn add(&mut self, measure: &'static str, missed: Option<(f64, f64)>) {
        self.found.extend(missed.map(|(figure, bound)| Miss {
            subject: self.subject.clone(),
            measure,
            figure,
            bound,
        }));
    }
}

fn counts(row: &Row, misses: &mut Misses) {
    let aim = pair_cost_bound(row).map(|bound| bound / 2.0);
    misses.at_most("warp instructions a pair", row.pair_cost(Teamstack), aim);

    let (Some(ours), Some(peer)) = (row.counts(Teamstack), row.counts(Peer)) else {
        return;
    };
    let mut no_more = |what, ours: u64, peer: u64| {
        misses.at_most(what, Some(ours as f64), Some(peer as f64));
    };
    no_more("barriers", ours.barriers, peer.barriers);
    // The instructions and atomics inside the driver's malloc are not in the peer's counts.
    if peer.driver_mallocs == 0 {
        no_more(
            "warp instructions",
            ours.warp_instructions,
            peer.warp_instructions,
        );
        no_more("global atomics", ours.global_atomics, peer.global_atomics);
    }
    if matches!(
        row.benchmark.kind,
        Kind::Dot | Kind::ManyTeams | Kind::ForkJoin | Kind::Schedule
    ) {
        let overhead = |side| row.overhead(side).map(|instructions| instructions as f64);
        misses.at_most(
            "overhead in instructions",
            overhead(Teamstack),
            overhead(Peer).map(|o| o / 2.0),
        );
    }
}

fn speed_up(row: &Row) -> Option<f64> {
    Some(row.time(Peer)? / row.time(Teamstack)?)
}

fn is_realistic(row: &Row) -> bool {
    row.benchmark.name.starts_with("monte_carlo")
}

fn times(row: &Row, misses: &mut Misses) {
    const WITHIN_NOISE: f64 = 0.98;
    let in_shared = row.benchmark.live_bytes() <= SHARED_FRAME_BYTES;
    let (over_peer, over_limit) = match row.benchmark.kind {
        Kind::PerThread { .. } if is_realistic(row) => (10.0, None),
        Kind::PerThread { .. } => (20.0, Some(if in_shared { 1.5 } else { 3.0 })),
        Kind::ManyTeams | Kind::Schedule => (2.0, None),
        Kind::ForkJoin => (1.3, None),
        Kind::Stream { .. } => (WITHIN_NOISE, Some(1.02)),
        Kind::Dot | Kind::MainThread | Kind::Inner => (1.0, None),
    };
    misses.at_least("speed-up over the peer", speed_up(row), over_peer);
    let slowdown = row
        .time(Teamstack)
        .zip(row.time(Limit))
        .map(|(ours, limit)| ours / limit);
    misses.at_most("time over the limit's", slowdown, over_limit);
}

fn across_benchmarks(rows: &[Row], misses: &mut Misses) {
    let per_thread = rows
        .iter()
        .filter(|row| pair_cost_bound(row).is_some() && !is_realistic(row));
    let logarithms: Vec<_> = per_thread.filter_map(speed_up).map(f64::ln).collect();
    let mean = (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp();
    misses.subject = "per-thread globalization".to_owned();
    misses.at_least(
        "geometric mean speed-up",
        (!logarithms.is_empty()).then_some(mean),
        100.0,
    );

    let bandwidth = |name, side| {
        rows.iter()
            .find(|row| row.benchmark.name == name)?
            .gigabytes_per_second(side)
    };
    let share = bandwidth("dot", Teamstack).zip(bandwidth("copy", Limit));
    misses.subject = "dot".to_owned();
    misses.at_least(
        "share of copy bandwidth",
        share.map(|(dot, copy)| dot / copy),
        0.9,
    );
}

fn footprint(results: &Results, misses: &mut Misses) {
    for row in &results.footprint {
        let figures = |side| {
            let resources = row.sides.get(&side)?;
            Some((resources.registers as f64, resources.shared_bytes as f64))
        };
        let bounds = match (results.arch.0.as_str(), row.kernel.as_str(), row.together) {
            ("sm_90", "axpy", false) => Some((24.0, 0.0)),
            ("sm_90", "axpy", true) => Some((24.0, 1088.0)),
            ("sm_90", "dot", false) => Some((40.0, 1160.0)),
            ("sm_90", "globalized", false) => Some((48.0, 8192.0)),
            ("sm_90", "dynamic", false) => Some((32.0, 1088.0)),
            // Shared memory is what the stack trades for speed, so only registers face the peer's.
            (_, "globalized", _) => figures(Peer).map(|(registers, _)| (registers, 8192.0)),
            _ => figures(Peer),
        };
        misses.subject = row.name();
        let (ours, bounds) = (figures(Teamstack).unzip(), bounds.unzip());
        misses.at_most("registers", ours.0, bounds.0);
        misses.at_most("shared bytes", ours.1, bounds.1);
    }
    let seconds = |side| results.link_seconds.get(&side).copied();
    misses.subject = "linking".to_owned();
    misses.at_most("seconds", seconds(Teamstack), seconds(Peer));
}
