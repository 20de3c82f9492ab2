//! Calling a region's body, which takes each captured variable as a parameter of its own.
//!
//! A GPU call must match its callee exactly, so there is a call for every count. The count is a
//! constant wherever this is inlined, and only one of them is left.

use crate::host::fail;
use core::mem::transmute;

pub const MAX_ARGUMENTS: usize = 160;

pub struct Outlined {
    pub function: *const (),
    pub arguments: *const usize,
    pub count: usize,
}

/// Expands to a call for each count from the length of the first list to that of both, each of
/// which returns. Pointers and integers travel alike, as words.
macro_rules! calls {
    ($function:ident $ids:ident $arguments:ident $count:ident [$($done:ident)*] $($next:ident $($rest:ident)*)?) => {
        if $count == <[&str]>::len(&[$(stringify!($done)),*]) {
            type Exact = unsafe extern "C" fn(*mut i32, *mut i32 $(, calls!(@word $done))*);
            return transmute::<*const (), Exact>($function)($ids, $ids.add(1) $(, $done)*);
        }
        calls!(@more $function $ids $arguments $count [$($done)*] $($next $($rest)*)?);
    };
    (@more $function:ident $ids:ident $arguments:ident $count:ident [$($done:ident)*]) => {};
    (@more $function:ident $ids:ident $arguments:ident $count:ident [$($done:ident)*] $next:ident $($rest:ident)*) => {
        // Each expansion's `word` is a variable of its own.
        let word = $arguments.cast::<*mut u8>().add(<[&str]>::len(&[$(stringify!($done)),*])).read();
        calls!($function $ids $arguments $count [$($done)* word] $($rest)*);
    };
    (@word $name:ident) => { *mut u8 };
}

impl Outlined {
    /// # Safety
    /// `function` takes two thread ids and then the `count` words of `arguments`.
    #[inline(always)]
    pub unsafe fn call(&self) {
        // The body only hands these back to the runtime, which has no use for them.
        let mut ids = [0_i32; 2];
        let (
            Self {
                function,
                arguments,
                count,
            },
            ids,
        ) = (self, ids.as_mut_ptr());
        let (function, arguments, count) = (*function, *arguments, *count);
        // SAFETY: the caller's promise.
        unsafe {
            calls!(function ids arguments count []
                x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x);
            call_with_many(function, ids, arguments, count);
        }
    }
}

/// Kept apart, so that neither its stack frame nor the time to optimize it falls on other regions.
#[cold]
#[inline(never)]
unsafe fn call_with_many(
    function: *const (),
    ids: *mut i32,
    arguments: *const usize,
    count: usize,
) {
    // SAFETY: as for `Outlined::call`.
    unsafe {
        calls!(function ids arguments count []
            x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x
            x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x
            x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x
            x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x
            x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x);
    }
    fail::stop_with(
        c"a parallel region captures # variables, and the limit is #; gather them in a struct",
        || [count, MAX_ARGUMENTS],
    );
}
