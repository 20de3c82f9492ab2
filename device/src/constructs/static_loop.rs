//! Loops whose iterations are dealt out by formula, with no state and no waiting.

use crate::abi::Schedule;
use crate::host::fail;
use crate::team::Team;
use algorithms::loops::{Index, Loop, Member};
use gpu::Shared;

// Change only between team barriers.
gpu::variables! {
    shared in_doacross: Shared<bool>;
    /// Whether the team has begun a loop with an `ordered` clause that it was told about.
    pub shared ordered_announced: Shared<bool>;
}

/// Called by one thread, before the kernel's first barrier.
#[inline(always)]
pub fn start() {
    in_doacross().set(false);
    ordered_announced().set(false);
}

/// Where the compiler keeps a loop's bounds, which are inclusive.
pub struct Bounds<'a, T> {
    pub has_last: &'a mut i32,
    pub lower: &'a mut T,
    pub upper: &'a mut T,
    pub stride: &'a mut T,
}

#[inline(always)]
pub fn league() -> Member {
    Member {
        id: gpu::block_id(),
        count: gpu::block_count(),
    }
}

/// The caller's place among the threads that share a worksharing loop, if it has one.
#[inline(always)]
pub fn sharer() -> Option<Member> {
    let team = Team::current();
    match team.member() {
        Member { id, .. } if !team.is_alone() && in_doacross().get() => {
            (id == 0).then_some(Member { id, count: 1 })
        }
        member => Some(member),
    }
}

/// Begins or ends a doacross loop, which thread 0 runs by itself and in order.
///
/// That meets every dependence. Waiting for one instead would hang lanes that run in lock-step.
#[inline(always)]
pub fn set_doacross(inside: bool) {
    let team = Team::current();
    if !team.is_alone() {
        team.barrier();
        if team.thread() == 0 {
            in_doacross().set(inside);
        }
        team.barrier();
    }
}

/// An `ordered` region needs nothing, since `dispatch` runs such a loop's chunks in order.
#[inline(always)]
pub fn enter_ordered() {
    if Team::current().size() > 1 && !ordered_announced().get() {
        fail::stop(c"an ordered region is not supported in a loop whose ordered clause the compiler dropped, as flang 22 does");
    }
}

/// Narrows `bounds` to `member`'s first chunk, and gives the distance to its next.
#[inline(always)]
pub fn share<T: Index>(
    member: Option<Member>,
    schedule: Schedule,
    bounds: Bounds<T>,
    step: T,
    chunk: T,
    signed: bool,
) {
    *bounds.has_last = 0;
    let Some(whole) = Loop::new(*bounds.lower, *bounds.upper, step, signed) else {
        return;
    };
    let chunk = at_least_one(chunk, signed);
    let share = member.map(|member| match schedule {
        Schedule::Static => whole.block(member),
        Schedule::League => {
            let Member { id, count } = league();
            let (id, count) = (
                id.wrapping_mul(member.count) + member.id,
                count.wrapping_mul(member.count),
            );
            whole.cyclic(Member { id, count }, chunk, signed)
        }
        _ => whole.cyclic(member, chunk, signed),
    });
    (*bounds.lower, *bounds.upper) = match share.and_then(|share| share.span) {
        Some(span) => (whole.value(span.first), whole.value(span.last)),
        None => whole.empty_bounds(signed),
    };
    if let Some(share) = share {
        *bounds.stride = share.stride.wrapping_mul(&step);
        *bounds.has_last = share.has_last.into();
    }
}

#[inline(always)]
pub fn at_least_one<T: Index>(chunk: T, signed: bool) -> T {
    if chunk.is_zero() || (signed && chunk.is_negative()) {
        T::one()
    } else {
        chunk
    }
}

/// flang's loops, in which the runtime calls the body: `trips` iterations are dealt to `teams` in
/// chunks of `team_chunk`, and each of those to `threads` in chunks of `chunk`. A chunk of 0 is ours
/// to choose.
#[inline(always)]
pub fn run<T: Index>(
    trips: T,
    teams: Member,
    team_chunk: T,
    threads: Member,
    chunk: T,
    body: impl Fn(T),
) {
    let chunk = chunk.max(T::one());
    let team_chunk = match team_chunk.is_zero() {
        true => chunk.checked_mul(&T::of(threads.count)).unwrap_or(trips),
        false => team_chunk,
    };
    chunks(T::zero(), trips, teams, team_chunk, |first, end| {
        chunks(first, end, threads, chunk, |mut iteration, end| {
            while iteration < end {
                body(iteration);
                iteration = iteration + T::one();
            }
        });
    });
}

/// Calls `work(first, end)` on each of `member`'s chunks of `first..end`.
#[inline(always)]
fn chunks<T: Index>(first: T, end: T, member: Member, chunk: T, work: impl Fn(T, T)) {
    let times = |count: u32| chunk.checked_mul(&T::of(count)).unwrap_or(T::max_value());
    let mut first = first.saturating_add(times(member.id));
    while first < end {
        work(first, first + chunk.min(end - first));
        first = first.saturating_add(times(member.count));
    }
}
