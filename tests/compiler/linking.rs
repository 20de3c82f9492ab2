//! One program, `openmp/programs/several_files.c`, linked in each of the ways that builds do.

use anyhow::{Result, ensure};
use teamstack::toolchain::Toolchain;

use crate::project::{ARCHS, Project, source};

const OBJECTS: [&str; 3] = ["several_files.o", "no_kernel.o", "own_kernels.o"];
/// Which members and symbols a link takes depends on the linker, so these tests use the usual one.
const SYSTEM_LINKER: &str = "-fuse-ld=ld";

pub fn sources() -> [String; 3] {
    ["", "/no_kernel", "/own_kernels"]
        .map(|file| source(&format!("openmp/programs/several_files{file}.c")))
}

fn compile(project: &Project, flags: &[&str]) -> Result<()> {
    let [main, no_kernel, own_kernels] = sources();
    project.cc(&[flags, &["-fPIC", "-c", &main, &no_kernel, &own_kernels]].concat())?;
    Ok(())
}

fn link_with_archive(project: &Project, flags: &[&str]) -> Result<()> {
    project.llvm("llvm-ar", &["rcs", "libparts.a", OBJECTS[1], OBJECTS[2]])?;
    project.cc(&[flags, &[OBJECTS[0], "-L.", "-lparts"]].concat())?;
    Ok(())
}

/// Device code cannot call across images, so each gets the file with no kernel.
fn link_with_shared_library(project: &Project, flags: &[&str]) -> Result<()> {
    let library = ["-shared", OBJECTS[1], OBJECTS[2], "-o", "libown.so"];
    project.cc(&[flags, &library].concat())?;
    let program = [OBJECTS[0], OBJECTS[1], "-L.", "-lown", "-Wl,-rpath,$ORIGIN"];
    project.cc(&[flags, &program].concat())?;
    Ok(())
}

fn passes(project: &Project) -> Result<()> {
    for options in [&[][..], &["--seed", "1"]] {
        let output = project.run(options, &[])?;
        ensure!(output.stdout == "ok\n", "{output}");
    }
    Ok(())
}

#[test]
fn archives_and_shared_libraries_run() -> Result<()> {
    for arch in ARCHS {
        let project = Project::new(arch)?;
        let flags = ["-O2", SYSTEM_LINKER];
        compile(&project, &flags)?;
        link_with_archive(&project, &flags)?;
        passes(&project)?;
        link_with_shared_library(&project, &flags)?;
        passes(&project)?;

        let output = project.run(&[], &["greetings"])?;
        let greetings = output.stdout.matches("greeting").count();
        ensure!(greetings == 2, "{output}");
    }
    Ok(())
}

/// Such a program embeds no bitcode, so this is as far as it goes without a GPU.
#[test]
fn archives_and_shared_libraries_link_without_lto() -> Result<()> {
    let project = Project::new("sm_90")?;
    let flags = ["--no-lto", "-O2", SYSTEM_LINKER];
    compile(&project, &flags)?;
    link_with_archive(&project, &flags)?;
    let kernels = project.with_image(|image| image.kernels.len())?;
    link_with_shared_library(&project, &flags)?;
    let kernels_left = project.with_image(|image| image.kernels.len())?;
    ensure!(kernels == kernels_left + 3, "own_kernels.c has three");
    Ok(())
}

/// The libraries are then compiled apart from the kernels that call them.
#[test]
fn the_largest_team_links_without_lto() -> Result<()> {
    let program = source("openmp/programs/largest_team.c");
    Project::new("sm_90")?.cc(&["--no-lto", "-O2", "-fuse-ld=lld", &program])?;
    Ok(())
}

/// Without LTO, clang copies the runtime into each file and optimizes the file alone. Packing that
/// IR in place of its machine code, and linking it unoptimized, gives the simulator the same code.
#[test]
fn files_compiled_without_lto_share_one_team_state() -> Result<()> {
    for level in ["-O0", "-O2"] {
        let project = Project::new("sm_90")?;
        for (file, object) in sources().iter().zip(OBJECTS) {
            let device = ["--offload-device-only", "-emit-llvm", "-o", "device.bc"];
            project.cc(&[&["--no-lto", level, "-c", file], &device[..]].concat())?;
            let ir = project.disassemble("device.bc")?;
            let calls_out = ir
                .lines()
                .any(|line| line.starts_with("declare") && line.contains("@__kmpc_parallel_"));
            ensure!(!calls_out, "{file} has no copy of the runtime");

            let image = "--image=file=device.bc,triple=nvptx64-nvidia-cuda,arch=sm_90,kind=openmp";
            let packager = match Toolchain::find()?.llvm().major {
                ..=21 => "clang-offload-packager",
                _ => "llvm-offload-binary",
            };
            project.llvm(packager, &[image, "-o", "device.out"])?;
            let embed = "-fembed-offload-object=device.out";
            let host = ["--offload-host-only", "-Xclang", embed, "-o", object];
            project.cc(&[&[level, "-c", file], &host[..]].concat())?;
        }
        project.cc(&[&["-O0"], &OBJECTS[..]].concat())?;
        passes(&project)?;
    }
    Ok(())
}
