//! The warnings for what the plugins cannot mend.

use std::fs;

use anyhow::{Result, ensure};
use teamstack::toolchain::Toolchain;

use crate::project::{Project, source};

/// `compile` takes more flags, and returns the compiler's messages.
fn warns_of_the_marked_lines(
    file: &str,
    compile: impl Fn(&[&str]) -> Result<String>,
) -> Result<()> {
    let said = compile(&[])?;
    let text = fs::read_to_string(file)?;
    let version = format!("LLVM {} ", Toolchain::find()?.llvm().major);
    let applies = |(line, _): &(&str, _)| !line.contains("LLVM ") || line.contains(&version);
    let lines = text.lines().zip(1..).skip(1).filter(applies);
    let marked = lines.filter_map(|(line, number)| Some((number, line.split_once(" warns: ")?.1)));
    let marked = Vec::from_iter(marked);
    for (number, wanted) in &marked {
        let start = format!("teamstack: warning: {file}:{number}: ");
        let is_it = |line: &str| line.starts_with(&start) && line.contains(wanted);
        ensure!(said.lines().any(is_it), "none for line {number}:\n{said}");
    }
    let count = said.matches("teamstack: warning").count();
    ensure!(count > 0 && count == marked.len(), "{said}");
    for quiet in ["--no-repairs", "-w"] {
        let said = compile(&[quiet])?;
        ensure!(!said.contains("teamstack"), "with {quiet}: {said}");
    }
    Ok(())
}

#[test]
fn what_cannot_be_mended_in_cxx_gets_one_warning_and_nothing_else_does() -> Result<()> {
    let file = source("compiler/sources/warnings.cpp");
    let project = Project::new("sm_90,gfx90a")?;
    let check = ["-fopenmp-version=60", "-fsyntax-only", "-Werror"];
    warns_of_the_marked_lines(&file, |more| {
        let arguments = [&check, more, &["-Qunused-arguments", &file]].concat();
        Ok(project.cc(&arguments)?.stderr)
    })
}

#[test]
fn what_cannot_be_mended_in_fortran_gets_one_warning_and_nothing_else_does() -> Result<()> {
    let file = source("compiler/sources/warnings.f90");
    for arch in ["sm_90", "gfx90a"] {
        let project = Project::new(arch)?;
        warns_of_the_marked_lines(&file, |more| {
            Ok(project.fc(&[more, &["-c", &file]].concat())?.stderr)
        })?;
    }
    Ok(())
}

/// A version of clang that gets one of them right must not be warned of it.
#[test]
fn each_construct_that_gets_a_warning_goes_wrong() -> Result<()> {
    let project = Project::new("sm_90")?;
    let program = source("compiler/sources/warned.c");
    project.cc(&["-fopenmp-version=60", "-O2", &program])?;
    for part in ["scan", "conditional_lastprivate", "strict_threads"] {
        let said = format!("{:?}", project.run(&[], &[part]).err());
        ensure!(said.contains(&format!("{part}, line ")), "{part}: {said}");
    }
    Ok(())
}
