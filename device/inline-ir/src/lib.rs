//! LLVM IR as an expression, for what Rust cannot say: scopes, address spaces and GPU intrinsics.
//!
//! [`ir!`] declares a function whose *name* is its body. `teamstack-device-build` turns each such
//! declaration into a definition that is always inlined.

#![no_std]

/// Evaluates LLVM instructions. Operands are `%0`, `%1` and so on, `; ` separates instructions,
/// and the last one gives the value. `'` is a quote inside a string.
/// Using it is `unsafe`: nothing checks the text against Rust.
///
/// ```text
/// ir!((a: u32 = 1, b: u32 = 2) -> u32, "add i32 %0, %1")
/// ```
#[macro_export]
macro_rules! ir {
    (($($name:ident: $type:ty = $value:expr),*) $(-> $result:ty)?, $($text:expr),+ $(,)?) => {{
        #[allow(clashing_extern_declarations, improper_ctypes)]
        unsafe extern "C" {
            #[link_name = concat!("ir:", $($text),+)]
            fn instructions($($name: $type),*) $(-> $result)?;
        }
        instructions($($value),*)
    }};
}

/// Defines functions whose bodies are [`ir!`].
#[macro_export]
macro_rules! ir_functions {
    ($(
        $(#[$attribute:meta])*
        pub $($qualifier:ident)+ ($($name:ident: $type:ty),*) $(-> $result:ty)? = $text:expr;
    )*) => {$(
        $(#[$attribute])*
        #[inline(always)]
        #[allow(clippy::not_unsafe_ptr_arg_deref)]
        pub $($qualifier)+ ($($name: $type),*) $(-> $result)? {
            // SAFETY: the function is `unsafe` wherever its instructions have a precondition.
            unsafe { $crate::ir!(($($name: $type = $name),*) $(-> $result)?, $text) }
        }
    )*};
}

/// Defines functions of an axis, 0 to 2, over intrinsics whose names end in `.x`, `.y` and `.z`.
/// They have no branches, which LLVM 22 miscompiles for AMD at `-O0`.
#[macro_export]
macro_rules! per_axis {
    ($($function:ident = $intrinsic:literal),*) => {$(
        #[inline(always)]
        pub fn $function(axis: u32) -> u32 {
            // SAFETY: reading an id or a size has no precondition.
            unsafe {
                $crate::ir!((axis: u32 = axis) -> u32,
                    "%x = call i32 @", $intrinsic, ".x(); %y = call i32 @", $intrinsic, ".y(); ",
                    "%z = call i32 @", $intrinsic, ".z(); %is_x = icmp eq i32 %0, 0; ",
                    "%is_y = icmp eq i32 %0, 1; %other = select i1 %is_y, i32 %y, i32 %z; ",
                    "select i1 %is_x, i32 %x, i32 %other")
            }
        }
    )*};
}

/// Attributes for assembly that only steers the compiler, and claims this much of `memory`.
/// Without them OpenMPOpt gives up on a kernel that can reach it.
#[macro_export]
macro_rules! harmless {
    ($memory:literal) => {
        concat!(
            "nosync nocallback memory(",
            $memory,
            ") ",
            "\"llvm.assume\"=\"ompx_no_call_asm,ompx_spmd_amenable,omp_no_parallelism\""
        )
    };
}
