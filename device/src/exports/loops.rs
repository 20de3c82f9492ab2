//! Worksharing loops, in four widths each.

use super::Loc;
use crate::abi::ScheduleCode;
use crate::constructs::bounds::Bounds;
use crate::constructs::{self, callback_loop, dispatch, ordered, static_loop};
use crate::team::{Team, league};
use algorithms::loops::{Index, Member};

/// flang's trip counts, of which a negative one is none.
#[inline(always)]
fn count<T: Index>(value: T, signed: bool) -> T {
    if signed && value.is_negative() {
        T::zero()
    } else {
        value
    }
}

/// Defines one of flang's loops. From LLVM 22 on, a last parameter says that no thread has two
/// iterations.
macro_rules! flang_loop {
    ($name:expr, |$($parameter:ident: $type:ty),*| $body:block) => {
        const _: () = {
            #[unsafe(export_name = $name)]
            #[unsafe(link_section = "alwaysinline")]
            unsafe extern "C" fn run(
                $($parameter: $type,)*
                #[cfg(not(feature = "llvm-21"))] _: i8,
            ) $body
        };
    };
}

macro_rules! static_init {
    ($construct:literal, $suffix:literal, $int:ty, $signed:literal, $share:path) => {
        const _: () = {
            #[unsafe(export_name = concat!("__kmpc_", $construct, "_static_init_", $suffix))]
            extern "C" fn init(
                _: Loc,
                _: i32,
                code: ScheduleCode,
                has_last: &mut i32,
                lower: &mut $int,
                upper: &mut $int,
                stride: &mut $int,
                step: $int,
                chunk: $int,
            ) {
                let bounds = &mut Bounds {
                    has_last,
                    lower,
                    upper,
                    stride,
                };
                $share(code.schedule(), bounds, step, chunk, $signed);
            }
        };
    };
}

macro_rules! width {
    ($suffix:literal, $int:ty, $signed:literal) => {
        const _: () = {
            type Body = unsafe extern "C" fn($int, *mut u8);

            static_init!("for", $suffix, $int, $signed, static_loop::workshare);
            static_init!(
                "distribute",
                $suffix,
                $int,
                $signed,
                static_loop::distribute
            );

            #[unsafe(export_name = concat!("__kmpc_dispatch_init_", $suffix))]
            extern "C" fn dispatch_init(
                _: Loc,
                _: i32,
                code: ScheduleCode,
                lower: $int,
                upper: $int,
                step: $int,
                chunk: $int,
            ) {
                dispatch::begin(code, lower, upper, step, chunk, $signed);
            }

            #[unsafe(export_name = concat!("__kmpc_dispatch_next_", $suffix))]
            unsafe extern "C" fn dispatch_next(
                _: Loc,
                _: i32,
                has_last: &mut i32,
                lower: &mut $int,
                upper: &mut $int,
                stride: &mut $int,
            ) -> i32 {
                let bounds = Bounds {
                    has_last,
                    lower,
                    upper,
                    stride,
                };
                // SAFETY: the compiler has called `dispatch_init` of this width.
                unsafe { dispatch::next(bounds, $signed) }.into()
            }

            /// Ends an ordered iteration. The turn passes on with the whole chunk.
            #[unsafe(export_name = concat!("__kmpc_dispatch_fini_", $suffix))]
            extern "C" fn dispatch_fini(_: Loc, _: i32) {}

            flang_loop!(
                concat!("__kmpc_for_static_loop_", $suffix),
                |_at: Loc, body: Body, data: *mut u8, trips: $int, _threads: $int, chunk: $int| {
                    let threads = Team::current().member();
                    let body = |iteration| unsafe { body(iteration, data) };
                    let count = count(trips, $signed);
                    callback_loop::run(count, Member::ONLY, trips, threads, chunk, body);
                    // flang leaves the loop's barrier out, and does not say whether it has `nowait`.
                    constructs::barrier();
                }
            );

            flang_loop!(
                concat!("__kmpc_distribute_static_loop_", $suffix),
                |_at: Loc, body: Body, data: *mut u8, trips: $int, team_chunk: $int| {
                    let body = |iteration| unsafe { body(iteration, data) };
                    let count = count(trips, $signed);
                    callback_loop::run(count, league(), team_chunk, Member::ONLY, 1, body);
                }
            );

            flang_loop!(
                concat!("__kmpc_distribute_for_static_loop_", $suffix),
                |_at: Loc,
                 body: Body,
                 data: *mut u8,
                 trips: $int,
                 _threads: $int,
                 team_chunk: $int,
                 chunk: $int| {
                    let threads = Team::current().member();
                    let body = |iteration| unsafe { body(iteration, data) };
                    let count = count(trips, $signed);
                    callback_loop::run(count, league(), team_chunk, threads, chunk, body);
                }
            );
        };
    };
}

width!("4", u32, true);
width!("4u", u32, false);
width!("8", u64, true);
width!("8u", u64, false);

// No loop leaves anything to clean up.

#[unsafe(no_mangle)]
extern "C" fn __kmpc_for_static_fini(_: Loc, _: i32) {}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_distribute_static_fini(_: Loc, _: i32) {}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_dispatch_deinit(_: Loc, _: i32) {}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_ordered(_: Loc, _: i32) {
    ordered::enter_region();
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_end_ordered(_: Loc, _: i32) {}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_doacross_init(_: Loc, _: i32, _dimensions: i32, _bounds: *const u8) {
    ordered::set_doacross(true);
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_doacross_wait(_: Loc, _: i32, _iteration: *const i64) {
    ordered::wait_in_doacross();
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_doacross_post(_: Loc, _: i32, _iteration: *const i64) {}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_doacross_fini(_: Loc, _: i32) {
    ordered::set_doacross(false);
}
