//! Builds the bundle's kernel images and OpenMP programs.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use rayon::iter::{IntoParallelIterator, ParallelIterator};
use teamstack::arch::Arch;
use teamstack::runtime::Vendor;
use teamstack::toolchain::{Toolchain, Version};

use super::{MANIFEST, Manifest, Part, Test};
use crate::catalog::{self, Program};
use crate::job::{Job, launcher_name, output_of};
use crate::{cases, checkout, images};

/// Fills `dir` with the tests whose names hold one of `filters`, or with all if there are none.
pub fn tests(dir: &Path, arch: &Arch, teamstack: &Path, filters: &[String]) -> Result<()> {
    let wanted =
        |name: &str| filters.is_empty() || filters.iter().any(|filter| name.contains(filter));
    let mut tests = Vec::new();

    fs::create_dir_all(dir.join("kernels"))?;
    for case in cases::tests().filter(|case| wanted(case.name)) {
        let image = Path::new("kernels").join(format!("{:?}", case.linked));
        fs::copy(images::link(arch, case.linked)?, dir.join(&image))?;
        let job = Job::of_case(case, arch.vendor(), Path::new("bin"), &image, 1);
        tests.push(Test {
            part: Part::Kernels,
            sanitize: !job.stops && !case.long,
            job,
            needs_gpu: None,
        });
    }

    let programs = catalog::programs(&checkout().join("tests/openmp"))?;
    let llvm = Toolchain::of(Version::BUILDER)?.llvm().major;
    let is_for_arch = |program: &&Program| program.excluded_from(arch.processor(), llvm).is_none();
    let programs = (programs.iter().filter(is_for_arch)).filter(|program| wanted(&program.name));
    let builds = Vec::from_iter(programs.flat_map(|program| {
        let mut builds = vec![("O0", &["-O0"][..]), ("O2", &["-O2"])];
        if arch.vendor() == Vendor::Nvidia && program.compiler == "cc" {
            builds.push(("O2-no-lto", &["-O2", "-fno-offload-lto"]));
        }
        builds.into_iter().map(move |build| (program, build))
    }));
    let built: Result<Vec<Vec<Test>>> = (builds.into_par_iter())
        .map(|(program, (label, flags))| {
            eprintln!("Building {} {label}", program.name);
            openmp_program(dir, arch, teamstack, program, label, flags)
        })
        .collect();
    tests.extend(built?.into_iter().flatten());

    let launcher = format!("bin/{}", launcher_name(arch.vendor()));
    let manifest = Manifest {
        arch: arch.to_string(),
        launcher,
        tests,
    };
    Ok(fs::write(
        dir.join(MANIFEST),
        serde_json::to_vec_pretty(&manifest)?,
    )?)
}

fn openmp_program(
    dir: &Path,
    arch: &Arch,
    teamstack: &Path,
    program: &Program,
    label: &str,
    flags: &[&str],
) -> Result<Vec<Test>> {
    let name = format!("{}::{label}", program.name);
    let executable = Path::new("openmp").join(name.replace(['/', ':'], "-"));
    let scratch = tempfile::tempdir()?;
    fs::create_dir_all(dir.join("openmp"))?;
    let mut command = Command::new(teamstack);
    command
        .args([program.compiler, "--arch", &arch.to_string()])
        .args(&program.arguments)
        .args(flags);
    command
        .arg("-o")
        .arg(dir.join(&executable))
        .current_dir(&scratch);
    output_of(&mut command)?;

    let bytes = fs::read(dir.join(&executable))?;
    let image = teamstack_image::offload_images(&bytes)?
        .first()
        .context("no GPU image")?
        .parse()?;
    let no_bitcode = image
        .bitcode
        .is_none()
        .then(|| "without LTO, no bitcode is embedded".to_owned());
    let test = |run: &catalog::Run| {
        let name = [name.clone()]
            .into_iter()
            .chain(run.arguments.clone())
            .collect::<Vec<_>>()
            .join(" ");
        let mut job = Job::of_program(name, &executable, run);
        if image.stack_unknown() {
            job.environment
                .entry("LIBOMPTARGET_STACK_SIZE".into())
                .or_insert(arch.vendor().ample_stack_bytes().to_string());
        }
        job.environment
            .insert("OMP_TARGET_OFFLOAD".into(), "mandatory".into());
        let needs_gpu = program.needs_gpu.clone().or(no_bitcode.clone());
        Test {
            part: Part::Openmp,
            sanitize: !job.stops && label == "O2",
            job,
            needs_gpu,
        }
    };
    Ok(program.runs_on(arch.processor()).map(test).collect())
}
