//! Loop schedules, driven as clang's code drives them and judged in 128-bit arithmetic.
//!
//! The drivers record spans of iterations, not single ones, so loops may cover a whole type.

use std::fmt::Debug;
use std::marker::PhantomData;

use fastrand::Rng;
use teamstack_algorithms::loops::{Index, Loop, Member, Share, Span};

use crate::{any_magnitude, seeds};

/// A loop as its source would give it, with a variable as wide as `T`.
#[derive(Clone, Copy, Debug)]
struct Case<T> {
    lower: i128,
    upper: i128,
    step: i128,
    signed: bool,
    members: u32,
    width: PhantomData<T>,
}

/// What one member did: spans of iterations, inclusive, and whether it was told it has the last.
#[derive(Debug, Default)]
struct Work {
    spans: Vec<(i128, i128)>,
    has_last: bool,
}

fn bits<T: Index>(value: i128) -> T {
    num_traits::cast(value as u64 & T::max_value().into()).unwrap()
}

/// A number from 1 to 2^`width`.
fn wide(rng: &mut Rng, width: u32) -> i128 {
    let limit = 1 << rng.u32(0..=width);
    rng.i128(1..=limit)
}

impl<T: Index + Debug> Case<T> {
    const BITS: u32 = 8 * size_of::<T>() as u32;

    /// Short or huge, upward or downward, often against an end of the type, sometimes empty.
    fn any(rng: &mut Rng) -> Self {
        let mut case = Self {
            lower: 0,
            upper: 0,
            step: [1, 1, wide(rng, 4), wide(rng, Self::BITS - 2)][rng.usize(..4)],
            signed: rng.bool(),
            members: any_magnitude(rng, 10) as u32,
            width: PhantomData,
        };
        let (min, max) = case.limits();
        let lengths = [
            wide(rng, 4),
            wide(rng, 12),
            wide(rng, Self::BITS),
            max - min + 1,
        ];
        let length = lengths[rng.usize(..4)] - 1;
        let near = wide(rng, 12) - 1;
        let lows = [0, min + near, max - length - near, rng.i128(min..=max)];
        case.lower = lows[rng.usize(..4)].clamp(min, max - length);
        case.upper = case.lower + length;
        if rng.bool() {
            (case.lower, case.upper, case.step) = (case.upper, case.lower, -case.step);
        }
        if rng.u32(0..16) == 0 {
            case.step = -case.step;
        }
        case
    }

    fn limits(&self) -> (i128, i128) {
        let min = -i128::from(self.signed) << (Self::BITS - 1);
        (min, min + (1 << Self::BITS) - 1)
    }

    /// The number that `value`'s bits stand for.
    fn number(&self, value: T) -> i128 {
        let value = i128::from(value.into());
        value - (i128::from(value > self.limits().1) << Self::BITS)
    }

    fn trips(&self) -> i128 {
        let distance = (self.upper - self.lower) * self.step.signum();
        (distance.div_euclid(self.step.abs()) + 1).max(0)
    }

    fn whole(&self) -> Option<Loop<T>> {
        let [lower, upper, step] = [self.lower, self.upper, self.step].map(bits);
        Loop::new(lower, upper, step, self.signed)
    }

    fn team(&self) -> impl Iterator<Item = Member> {
        let count = self.members;
        (0..count).map(move |id| Member { id, count })
    }

    /// A chunk size that cuts the loop into at most a few thousand chunks.
    fn any_chunk(&self, rng: &mut Rng) -> i128 {
        let sizes = [
            1,
            wide(rng, 6),
            self.trips() / wide(rng, 11),
            wide(rng, Self::BITS),
        ];
        let largest = self.limits().1;
        sizes[rng.usize(..4)].clamp(1 + (self.trips() >> 12), largest)
    }

    /// How far the variable can move past the last iteration without wrapping, in steps.
    fn headroom(&self) -> i128 {
        let (min, max) = self.limits();
        let end = self.lower + (self.trips() - 1) * self.step;
        (if self.step > 0 { max - end } else { min - end }) / self.step
    }

    /// The iterations that run between two values of the variable, after the compiler's clipping.
    fn iterations(&self, lower: T, upper: T) -> Option<(i128, i128)> {
        let offset = |value| (self.number(value) - self.lower) * self.step.signum();
        let (first, last, pace) = (offset(lower), offset(upper), self.step.abs());
        let last = last.div_euclid(pace).min(self.trips() - 1);
        (first <= last * pace).then(|| {
            assert_eq!(first % pace, 0, "between iterations in {self:?}");
            (first / pace, last)
        })
    }

    /// The bounds that the runtime hands to the compiler's code.
    fn bounds(&self, whole: &Loop<T>, span: Option<Span<T>>) -> (T, T) {
        match span {
            Some(span) => (whole.value(span.first), whole.value(span.last)),
            None => whole.empty_bounds(self.signed),
        }
    }

    /// Runs the bounds once, or if `chunked` adds the stride to both until they enclose nothing.
    fn run(&self, whole: &Loop<T>, share: Share<T>, chunked: bool) -> Work {
        let (mut lower, mut upper) = self.bounds(whole, share.span);
        let stride = share.stride.wrapping_mul(&whole.step);
        let end = whole.value(whole.last);
        let mut spans = Vec::new();
        while let Some(span) = self.iterations(lower, upper) {
            spans.push(span);
            assert!(spans.len() < 1 << 13, "no end to {share:?} of {self:?}");
            if !chunked {
                break;
            }
            if span.1 == self.trips() - 1 {
                upper = end;
            }
            (lower, upper) = (lower.wrapping_add(&stride), upper.wrapping_add(&stride));
        }
        let has_last = share.has_last;
        Work { spans, has_last }
    }

    /// Asks for chunks by number until there is none. Any member may have drawn each.
    fn dispatch(&self, whole: &Loop<T>, chunk: impl Fn(u32) -> Option<Span<T>>) -> Vec<Work> {
        let work: Vec<Work> = (0..)
            .map_while(&chunk)
            .map(|span| {
                let (lower, upper) = self.bounds(whole, Some(span));
                Work {
                    spans: vec![self.iterations(lower, upper).unwrap()],
                    has_last: span.last == whole.last,
                }
            })
            .collect();
        // Every member draws one number too many.
        let late = (0..self.members).find_map(|id| chunk(work.len() as u32 + id));
        assert_eq!(late, None, "a chunk after the end of {self:?}");
        work
    }

    /// Each iteration ran once, and the member that ran the last one is the only one told so.
    fn check(&self, team: &[Work]) {
        let mut spans: Vec<_> = team.iter().flat_map(|work| &work.spans).collect();
        spans.sort_unstable();
        let mut next = 0;
        for &(first, last) in spans {
            assert_eq!(first, next, "an iteration lost or repeated in {self:?}");
            next = last + 1;
        }
        assert_eq!(next, self.trips(), "{self:?}");
        for work in team {
            let ran_last = work.spans.iter().any(|span| span.1 + 1 == next);
            assert_eq!(work.has_last, ran_last, "{work:?} of {self:?}");
        }
    }
}

fn length(span: &(i128, i128)) -> i128 {
    span.1 - span.0 + 1
}

/// Runs the generic function `$check` on loops of both widths that are not empty.
macro_rules! at_both_widths {
    ($check:ident) => {
        each_loop::<u32>($check);
        each_loop::<u64>($check);
    };
}

fn each_loop<T: Index + Debug>(check: fn(Case<T>, Loop<T>, &mut Rng)) {
    seeds(1500, |rng| {
        let case = Case::any(rng);
        assert_eq!(case.whole().is_none(), case.trips() == 0, "{case:?}");
        if let Some(whole) = case.whole() {
            check(case, whole, rng);
        }
    });
}

#[test]
fn blocks_run_each_iteration_once_in_order_and_differ_by_at_most_one() {
    fn check<T: Index + Debug>(case: Case<T>, whole: Loop<T>, _: &mut Rng) {
        let run = |member| case.run(&whole, whole.block(member), false);
        let team: Vec<Work> = case.team().map(run).collect();
        case.check(&team);
        assert!(team.iter().flat_map(|work| &work.spans).is_sorted());
        let sizes = team
            .iter()
            .map(|work| work.spans.iter().map(length).sum::<i128>());
        assert!(
            sizes.clone().max().unwrap() - sizes.min().unwrap() <= 1,
            "{case:?}"
        );
    }
    at_both_widths!(check);
}

/// Where the variable has no room to pass the end, no stride can stop the compiler's loop.
#[test]
fn static_chunks_run_each_iteration_once_and_go_round_in_turn() {
    fn check<T: Index + Debug>(case: Case<T>, whole: Loop<T>, rng: &mut Rng) {
        let (chunk, members) = (case.any_chunk(rng), i128::from(case.members));
        if case.headroom() < if chunk == 1 { members } else { 1 } {
            return;
        }
        let run = |member| case.run(&whole, whole.cyclic(member, bits(chunk), case.signed), true);
        let team: Vec<Work> = case.team().map(run).collect();
        case.check(&team);
        if case.headroom() / chunk > members {
            for (id, work) in (0..).zip(&team) {
                for (round, span) in (0..).zip(&work.spans) {
                    let first = (round * members + id) * chunk;
                    assert_eq!(
                        *span,
                        (first, (first + chunk).min(case.trips()) - 1),
                        "{case:?}"
                    );
                }
            }
        }
    }
    at_both_widths!(check);
}

/// In a combined construct, clang's code steps by the stride and never reads the upper bound.
#[test]
fn chunks_of_one_need_only_their_lower_bound_and_stride() {
    fn check<T: Index + Debug>(case: Case<T>, whole: Loop<T>, _: &mut Rng) {
        for member in case.team() {
            let share = whole.cyclic(member, T::one(), case.signed);
            assert_eq!(share.span.map(|span| span.first), Some(T::of(member.id)));
            assert_eq!(share.stride, T::of(member.count));
            let owner = (case.trips() - 1) % i128::from(member.count);
            assert_eq!(share.has_last, owner == member.id.into(), "{case:?}");
        }
    }
    at_both_widths!(check);
}

#[test]
fn renumbering_gives_member_0_the_last_iteration() {
    fn check<T: Index + Debug>(case: Case<T>, whole: Loop<T>, rng: &mut Rng) {
        let chunk = rng.bool().then(|| case.any_chunk(rng));
        if chunk.is_some_and(|chunk| case.headroom() / chunk <= case.members.into()) {
            return;
        }
        let run = |member| {
            let member = whole.last_to_first(member, chunk.map(bits));
            match chunk {
                Some(chunk) => {
                    case.run(&whole, whole.cyclic(member, bits(chunk), case.signed), true)
                }
                None => case.run(&whole, whole.block(member), false),
            }
        };
        let team: Vec<Work> = case.team().map(run).collect();
        case.check(&team);
        assert!(team[0].has_last, "chunks of {chunk:?} in {case:?}");
    }
    at_both_widths!(check);
}

#[test]
fn dynamic_chunks_run_each_iteration_once_and_have_the_size_asked_for() {
    fn check<T: Index + Debug>(case: Case<T>, whole: Loop<T>, rng: &mut Rng) {
        let chunk = case.any_chunk(rng);
        let work = case.dispatch(&whole, |number| whole.dynamic(number, bits(chunk)));
        case.check(&work);
        let mut all_but_last = work.iter().rev().skip(1);
        assert!(
            all_but_last.all(|work| length(&work.spans[0]) == chunk),
            "{case:?}"
        );
    }
    at_both_widths!(check);
}

#[test]
fn guided_chunks_run_each_iteration_once_and_shrink_to_the_least() {
    fn check<T: Index + Debug>(case: Case<T>, whole: Loop<T>, rng: &mut Rng) {
        // The number of chunks grows with the team, so most teams are kept small.
        let members = if rng.u32(0..64) == 0 {
            case.members
        } else {
            1 + case.members % 16
        };
        let case = Case { members, ..case };
        let least = [1, wide(rng, 8), case.any_chunk(rng)][rng.usize(..3)];
        let work = case.dispatch(&whole, |number| whole.guided(number, bits(least), members));
        case.check(&work);
        let sizes: Vec<i128> = work.iter().map(|work| length(&work.spans[0])).collect();
        assert!(sizes.iter().rev().is_sorted(), "{case:?}");
        assert!(
            sizes.iter().rev().skip(1).all(|&size| size >= least),
            "{case:?}"
        );
        let even = case.trips() / i128::from(members);
        assert!(
            (even / 4 - 1..=even.max(least)).contains(&sizes[0]),
            "{} in {case:?}",
            sizes[0]
        );
    }
    at_both_widths!(check);
}

#[test]
fn a_countable_chunk_grows_only_as_needed_to_be_numbered_in_30_bits() {
    fn check<T: Index + Debug>(case: Case<T>, whole: Loop<T>, rng: &mut Rng) {
        let asked = wide(rng, 20);
        let chunk = whole.countable(bits(asked));
        assert_eq!(whole.dynamic(1 << 30, chunk), None, "{case:?}");
        let needed = (case.trips() + (1 << 30) - 1) >> 30;
        assert_eq!(chunk, bits(asked.max(needed)), "{case:?}");
    }
    at_both_widths!(check);
}
