//! Points flang's NVIDIA code at CUDA's math library.
//!
//! clang's headers do this for C. flang 22 leaves calls such as `llvm.sin.f64` and `tanh`, which
//! the NVIDIA back end cannot compile and the linker cannot resolve.

use std::collections::HashMap;

/// The functions that libdevice has under `__nv_<name>`, and for `float` under `__nv_<name>f`, with
/// the signature of C's function and of LLVM's intrinsic. The back end handles roots and rounding.
const FUNCTIONS: &[&str] = &[
    "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "cos", "cosh", "erf",
    "erfc", "exp", "exp10", "exp2", "expm1", "fmod", "hypot", "j0", "j1", "jn", "ldexp", "lgamma",
    "log", "log10", "log1p", "log2", "pow", "powi", "sin", "sinh", "tan", "tanh", "tgamma", "y0",
    "y1", "yn",
];

/// Rewrites textual IR so that the math functions that it declares are libdevice's.
pub fn redirect_math(ir: &str) -> String {
    let mut renamed = HashMap::new();
    let mut kept = Vec::new();
    for line in ir.lines() {
        let name = declared(line).unwrap_or_default();
        if let Some((new, definition)) = nearest_integer(name) {
            renamed.insert(name, new);
            kept.push(definition);
        } else if let Some(new) = libdevice_name(name) {
            // An intrinsic and a C function can come to the same name.
            if !renamed.values().any(|earlier| *earlier == new) {
                kept.push(line.to_owned());
            }
            renamed.insert(name, new);
        } else {
            kept.push(line.to_owned());
        }
    }
    renamed.iter().fold(kept.join("\n"), |ir, (old, new)| {
        let uses = ["(", ",", ")", " "].iter();
        uses.fold(ir, |ir, next| {
            ir.replace(&format!("@{old}{next}"), &format!("@{new}{next}"))
        })
    })
}

fn declared(line: &str) -> Option<&str> {
    let (_, rest) = line.strip_prefix("declare ")?.split_once('@')?;
    Some(rest.split_once('(')?.0)
}

/// A name and a definition for the intrinsic behind `NINT`, whose widths libdevice lacks.
fn nearest_integer(name: &str) -> Option<(String, String)> {
    let (integer, width) = name.strip_prefix("llvm.lround.")?.split_once('.')?;
    let real = match width {
        "f32" => "float",
        "f64" => "double",
        _ => return None,
    };
    let name = format!("nint_{integer}_{width}");
    let definition = format!(
        "define internal {integer} @{name}({real} %x) {{
           %whole = call {real} @llvm.round.{width}({real} %x)
           %result = fptosi {real} %whole to {integer}
           ret {integer} %result
         }}"
    );
    Some((name, definition))
}

fn libdevice_name(name: &str) -> Option<String> {
    let (function, suffix) = match name.trim_end_matches(".i32").split('.').collect::<Vec<_>>()[..]
    {
        ["llvm", function, "f64"] => (function, ""),
        ["llvm", function, "f32"] => (function, "f"),
        [function] if FUNCTIONS.contains(&function) => (function, ""),
        [function] => (function.strip_suffix('f')?, "f"),
        _ => return None,
    };
    (FUNCTIONS.contains(&function)).then(|| format!("__nv_{function}{suffix}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intrinsics_and_c_functions_get_libdevice_names() {
        for (name, expected) in [
            ("llvm.sin.f64", Some("__nv_sin")),
            ("llvm.powi.f32.i32", Some("__nv_powif")),
            ("erf", Some("__nv_erf")),
            ("erff", Some("__nv_erff")),
            ("llvm.sqrt.f64", None),
            ("llvm.sin.v2f64", None),
            ("printf", None),
        ] {
            assert_eq!(libdevice_name(name).as_deref(), expected, "{name}");
        }
    }

    #[test]
    fn a_function_is_declared_once_and_the_programs_own_are_left_alone() {
        let ir = "declare double @llvm.sin.f64(double)\ndeclare double @sin(double)\n\
                  define double @cos() { call @sin(1) call @llvm.sin.f64(2) call @sinister() }";
        let expected = "declare double @__nv_sin(double)\n\
                  define double @cos() { call @__nv_sin(1) call @__nv_sin(2) call @sinister() }";
        assert_eq!(redirect_math(ir), expected);
    }
}
