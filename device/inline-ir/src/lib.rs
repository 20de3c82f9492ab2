//! LLVM IR as an expression, for what Rust cannot say: scopes, address spaces and GPU intrinsics.
//!
//! [`ir!`] declares a function whose *name* is its body. `teamstack-device-build` turns each such
//! declaration into a definition that is always inlined.

#![no_std]

/// Evaluates LLVM instructions. Operands are `%0`, `%1` and so on, `;` separates instructions,
/// and the last one gives the value. Using it is `unsafe`: nothing checks the text against Rust.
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
