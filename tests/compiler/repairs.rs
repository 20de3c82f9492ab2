//! The plugins, against builds without them. The OpenMP suite has the same programs with them.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use regex_lite::Regex;
use teamstack::plugin::Plugin;
use teamstack::toolchain::Toolchain;

use crate::process::{succeed, tool};
use crate::project::{Project, source};

const RACES: [&str; 3] = ["--seed", "2", "--races"];

fn without_repairs(arch: &'static str, level: &str, files: &[&str]) -> Result<Project> {
    let project = Project::new(arch)?;
    let files: Vec<_> = files
        .iter()
        .map(|file| source(&format!("openmp/programs/{file}")))
        .collect();
    let mut arguments = vec!["--no-repairs", "-fopenmp-version=60", level];
    arguments.extend(files.iter().map(String::as_str));
    project.cc(&arguments)?;
    Ok(project)
}

/// The parts that a version of clang gets right by itself, or has no syntax for.
fn unaffected(llvm: u32) -> &'static [&'static str] {
    match llvm {
        21 => &["teams_loop_reduction", "one_copy_for_each_team"],
        22 => &["teams_loop_reduction"],
        _ => &[],
    }
}

/// Else the part tests nothing, or the compiler no longer needs the repair.
#[test]
fn each_repaired_program_fails_without_its_repair() -> Result<()> {
    let files = ["repairs.cpp", "repairs/elsewhere.cpp"];
    let text = fs::read_to_string(source("openmp/programs/repairs.cpp"))?;
    let part = Regex::new(r"PART\((\w+)\)")?;
    let mut passing: Vec<_> = part
        .captures_iter(&text)
        .map(|found| found[1].to_owned())
        .collect();
    ensure!(passing.len() > 10, "{passing:?}");
    for level in ["-O0", "-O2"] {
        let project = without_repairs("sm_90", level, &files)?;
        passing.retain(|part| project.run(&RACES, &[part]).is_ok());
    }
    let llvm = Toolchain::find()?.llvm().major;
    ensure!(
        passing == unaffected(llvm),
        "these need no repair: {passing:?}"
    );
    Ok(())
}

/// The fault needs a shape that clang's own passes seldom leave for the link, so this starts from IR.
#[test]
fn llvm_21_reads_the_right_entry_of_a_table_only_with_the_plugin() -> Result<()> {
    let Ok(llvm) = Toolchain::named("21".as_ref()) else {
        // Written directly, because the harness hides the `eprintln!` of a test that passes.
        return Ok(writeln!(
            io::stderr(),
            "skipped the test of tables, which needs scripts/setup --llvm 21"
        )?);
    };
    let always_the_first = |plugin: Option<PathBuf>| {
        let mut opt = tool(llvm.tool("opt"));
        opt.args(plugin.map(|file| format!("-load-pass-plugin={}", file.display())));
        opt.args([
            "-passes=lto<O2>",
            "-S",
            &source("compiler/sources/table.ll"),
        ]);
        anyhow::Ok(succeed(&mut opt)?.stdout.contains("ret i64 20"))
    };
    ensure!(always_the_first(None)? && !always_the_first(Plugin::Ir.file(&llvm)?)?);
    Ok(())
}

/// The runtime has its own ways with these, for code that was compiled without the plugins.
#[test]
fn values_are_right_without_repairs() -> Result<()> {
    let project = Project::new("gfx90a")?;
    project.cc(&[
        "--no-repairs",
        "-O1",
        &source("compiler/sources/unrepaired.c"),
    ])?;
    project.run(&RACES, &[])?;
    Ok(())
}

/// The first of `parts` needs no repair, which shows that the program can pass.
fn only_the_first_passes_without_repairs(program: &str, parts: &[&str]) -> Result<()> {
    let project = Project::new("sm_90")?;
    let program = source(&format!("openmp/programs/{program}"));
    project.fc(&["--no-repairs", "-O1", &program])?;
    let mut passing = parts.to_vec();
    passing.retain(|part| project.run(&[], &[part]).is_ok());
    ensure!(passing == parts[..1], "these pass: {passing:?}");
    Ok(())
}

#[test]
fn each_repaired_fortran_launch_fails_without_its_repair() -> Result<()> {
    let mut parts = vec!["ways_round", "thread_limits", "sections"];
    // flang 21 passes these characters whole by itself.
    parts.extend((Toolchain::find()?.llvm().major > 21).then_some("characters"));
    only_the_first_passes_without_repairs("fortran_launches.f90", &parts)
}

#[test]
fn each_repaired_fortran_argument_fails_without_its_repair() -> Result<()> {
    let parts = ["present_objects", "objects", "optionals"];
    only_the_first_passes_without_repairs("fortran_arguments.f90", &parts)
}

#[test]
fn each_use_of_a_common_blocks_member_fails_without_its_repair() -> Result<()> {
    let parts = [
        "none",
        "alone",
        "beside_a_value",
        "beside_an_array",
        "in_regions",
        "in_calls",
        "associated",
    ];
    only_the_first_passes_without_repairs("fortran_members.f90", &parts)
}

#[test]
fn fortrans_critical_fails_on_both_vendors_without_its_repair() -> Result<()> {
    let arguments = [
        "--no-repairs",
        &source("openmp/programs/fortran_critical.f90"),
    ];
    let refusal = format!("{:?}", Project::new("sm_90")?.fc(&arguments).err());
    ensure!(refusal.contains("gomp_critical_user"), "{refusal}");
    let project = Project::new("gfx90a")?;
    project.fc(&arguments)?;
    let stop = format!("{:?}", project.run(&[], &[]).err());
    ensure!(stop.contains("held in its own wave"), "{stop}");
    Ok(())
}

#[test]
fn flang_passes_every_thread_limit_as_openmp_52() -> Result<()> {
    let project = Project::new("sm_90")?;
    let program = source("openmp/programs/fortran_launches.f90");
    for (version, passes) in [("45", false), ("52", true)] {
        project.fc(&[&format!("-fopenmp-version={version}"), &program])?;
        let outcome = project.run(&[], &["limit_among_clauses"]);
        ensure!(outcome.is_ok() == passes, "OpenMP {version}");
    }
    Ok(())
}

#[test]
fn a_fortran_array_reduction_fails_without_its_repair() -> Result<()> {
    let project = Project::new("sm_90")?.with_builder()?;
    let program = source("openmp/programs/fortran_reductions.f90");
    project.fc(&["--no-repairs", "-O1", &program])?;
    ensure!(project.run(&[], &[]).is_err());
    Ok(())
}
