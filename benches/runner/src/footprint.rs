//! What the runtime adds to a kernel's registers and shared memory, and to the time of a link.

use std::mem::MaybeUninit;

use anyhow::Result;

use crate::compile::{Compiler, finish, resources, source};
use crate::results::{BySide, Footprint};
use crate::suite::Side;

/// Each file of `benches/footprint`, and the function that its kernel is in.
const KERNELS: [(&str, &str); 4] = [
    ("axpy", "axpy"),
    ("dot", "dot"),
    ("globalized", "fill"),
    ("dynamic", "dynamic"),
];

const TIMED_LINKS: usize = 5;

/// Each kernel alone in a program, then all in one.
pub fn measure(compiler: &Compiler, sides: &[Side]) -> Result<Vec<Footprint>> {
    let mut rows = Vec::new();
    for together in [false, true] {
        for (kernel, function) in KERNELS {
            let mut row = Footprint {
                kernel: kernel.to_owned(),
                together,
                sides: BySide::new(),
            };
            for &side in sides.iter().filter(|&&side| side != Side::Limit) {
                let name = if together { "all" } else { kernel };
                let program = compiler.dir.join(format!("footprint-{name}.{side}"));
                let mut arguments = vec!["-O3".to_owned(), source("footprint", "main.c")];
                let files = KERNELS
                    .iter()
                    .filter(|(file, _)| together || *file == kernel);
                arguments.extend(files.map(|(file, _)| source("footprint", &format!("{file}.c"))));
                compiler.cached(side, &arguments, &program)?;
                row.sides
                    .insert(side, resources(&program, &format!("_{function}_l"))?);
            }
            rows.push(row);
        }
    }
    Ok(rows)
}

/// The least processor time of several links of the same objects, the sides taking turns.
pub fn link_seconds(compiler: &Compiler) -> Result<BySide<f64>> {
    let mut objects = Vec::new();
    for file in KERNELS.map(|(file, _)| file).into_iter().chain(["main"]) {
        let object = compiler.dir.join(format!("footprint-{file}.o"));
        let arguments = [
            "-O3".into(),
            "-c".into(),
            source("footprint", &format!("{file}.c")),
        ];
        compiler.cached(Side::Teamstack, &arguments, &object)?;
        objects.push(object);
    }
    let (mut least, program) = (BySide::new(), compiler.dir.join("footprint-linked"));
    for _ in 0..TIMED_LINKS {
        for side in compiler.sides().filter(|&side| side != Side::Limit) {
            let before = seconds_of_children();
            finish(
                compiler
                    .command(side)
                    .arg("-O3")
                    .args(&objects)
                    .arg("-o")
                    .arg(&program),
            )?;
            let seconds = least.entry(side).or_insert(f64::INFINITY);
            *seconds = seconds.min(seconds_of_children() - before);
        }
    }
    Ok(least)
}

fn seconds_of_children() -> f64 {
    let mut usage = MaybeUninit::<libc::rusage>::zeroed();
    // SAFETY: the pointer is to a whole `rusage`, for which zeroes are a valid value.
    let usage = unsafe {
        libc::getrusage(libc::RUSAGE_CHILDREN, usage.as_mut_ptr());
        usage.assume_init()
    };
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    seconds(usage.ru_utime) + seconds(usage.ru_stime)
}
