//! How a team divides its shared stack.

use fastrand::Rng;
use teamstack_algorithms::layout::{Demand, Layout, Team};

use crate::{any_magnitude, seeds};

/// A thread's cursor and list of holes, at the stack's start.
const STATE_BYTES: u32 = 6;
/// For NVIDIA and AMD: the default stack of `src/runtime/options.rs`, and the host runtime's
/// default number of threads.
const DEFAULTS: [(u32, u32); 2] = [(6912, 128), (7936, 256)];

fn spmd(threads: u32) -> Team {
    Team {
        threads,
        leader: 0,
        leader_is_main: false,
        wish: 0,
    }
}

/// The main thread comes after the workers.
fn generic(workers: u32) -> Team {
    Team {
        leader: workers,
        leader_is_main: true,
        ..spmd(workers + 1)
    }
}

fn any_team(threads: u32, rng: &mut Rng) -> Team {
    Team {
        threads,
        leader: [0, threads - 1, rng.u32(..threads)][rng.usize(..3)],
        leader_is_main: rng.bool(),
        wish: [0, any_magnitude(rng, 12) as u32 * 16][rng.usize(..2)].min(65_520),
    }
}

fn room(bytes: u32, team: Team, thread: u32) -> u32 {
    let (start, end) = Layout::new(bytes, team).unwrap().part(thread);
    end - start
}

fn check_parts(bytes: u32, team: Team) {
    let state = (team.threads * STATE_BYTES).next_multiple_of(16);
    let Some(layout) = Layout::new(bytes, team) else {
        return assert!(state > bytes, "{bytes} bytes refused for {team:?}");
    };
    let mut parts: Vec<_> = (0..team.threads).map(|id| layout.part(id)).collect();
    parts.sort_unstable();
    let mut next = state;
    for (start, end) in parts {
        let sound = start == next && start <= end && end.is_multiple_of(16);
        assert!(sound, "{start}..{end} follows {next} in {layout:?}");
        next = end;
    }
    assert_eq!(next, bytes, "{layout:?}");
}

#[test]
fn the_parts_tile_the_stack_for_every_team_size() {
    seeds(1, |rng| {
        for threads in 1..=1024 {
            for bytes in [16, 6912, 7936, 65_520] {
                check_parts(bytes, any_team(threads, rng));
            }
        }
    });
}

#[test]
fn the_parts_tile_the_stack_for_every_stack_size() {
    seeds(1, |rng| {
        for bytes in (16..=65_520).step_by(16) {
            for threads in [1, 2, 33, any_magnitude(rng, 10) as u32] {
                check_parts(bytes, any_team(threads, rng));
            }
        }
    });
}

#[test]
fn by_default_every_thread_has_16_bytes_and_a_main_thread_2_kib() {
    for (bytes, default_threads) in DEFAULTS {
        // A trip count lowers the size, and generic mode may add a warp to it or take one from it.
        for threads in 1..=default_threads {
            for wish in (0..=8192).step_by(16 * 23) {
                for team in [spmd(threads), generic(threads)] {
                    let team = Team { wish, ..team };
                    let least = (0..team.threads).map(|id| room(bytes, team, id)).min();
                    assert!(least >= Some(16), "{least:?} of {bytes} in {team:?}");
                    let main = room(bytes, team, team.leader);
                    assert!(!team.leader_is_main || main >= 2048, "{main} in {team:?}");
                }
            }
        }
    }
}

#[test]
fn a_main_thread_keeps_2_kib_in_teams_too_large_for_slices() {
    for (bytes, _) in DEFAULTS {
        for workers in (32..=768).step_by(32) {
            assert!(room(bytes, generic(workers), workers) >= 2048, "{workers}");
        }
    }
}

#[test]
fn a_wish_is_granted_if_everyone_else_can_still_have_16_bytes() {
    seeds(5000, |rng| {
        let team = any_team(any_magnitude(rng, 10) as u32, rng);
        let state = (team.threads * STATE_BYTES).next_multiple_of(16);
        let bytes = state + 16 * team.threads + team.wish + 16 * rng.u32(0..3).pow(7);
        assert!(room(bytes, team, team.leader) >= team.wish, "{team:?}");
    });
}

/// Whether each thread's deepest stack fits below the first aligned address of its part.
fn fits(demand: Demand, team: Team, bytes: u32) -> bool {
    Layout::new(bytes, team).is_some_and(|layout| {
        (0..team.threads).all(|id| {
            let (start, end) = layout.part(id);
            let depth = [demand.others, demand.leader][usize::from(id == team.leader)];
            let top = end / demand.align * demand.align;
            depth == 0 || u64::from(start) + depth <= top.into()
        })
    })
}

#[test]
fn the_least_stack_holds_the_demand_and_wastes_only_padding() {
    const LIMIT: u32 = 47 << 10;
    let mut answers = [0, 0];
    seeds(1000, |rng| {
        let threads = any_magnitude(rng, 10) as u32;
        let team = [spmd(threads), generic(threads - 1)][rng.usize(..2)];
        let mut depth = |bits| (any_magnitude(rng, bits) as u64 - 1) * 16;
        let demand = Demand {
            leader: depth(12),
            others: if threads > 1 { depth(7) } else { 0 },
            align: 16 << rng.u32(0..4),
        };
        let answer = demand.least_stack(team, LIMIT);
        answers[usize::from(answer.is_some())] += 1;
        if let Some(bytes) = answer {
            let holds = bytes <= LIMIT && fits(demand, team, bytes);
            assert!(holds, "{bytes} for {demand:?} in {team:?}");
        }
        let padded = |depth| depth + u64::from(depth != 0) * u64::from(demand.align - 16);
        let generous = Demand {
            leader: padded(demand.leader),
            others: padded(demand.others),
            align: 16,
        };
        let mut smaller = (128..answer.unwrap_or(LIMIT + 1)).step_by(128);
        let better = smaller.find(|&bytes| fits(generous, team, bytes));
        assert_eq!(better, None, "not {answer:?} for {demand:?} in {team:?}");
    });
    assert!(answers.iter().all(|&count| count > 50), "{answers:?}");
}
