//! Runs flang, and gives it the link-time optimization for NVIDIA that its driver lacks.
//!
//! flang has no `-foffload-lto`: it always assembles NVIDIA code file by file, which keeps the
//! runtime from being inlined and leaves no bitcode for the simulator. Its front end can emit IR,
//! though, and the linker takes bitcode. So we ask the driver for its plan and run the steps
//! ourselves: the device step writes IR, and in place of `ptxas` we turn that into bitcode.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::{Context, Result, ensure};

use super::complex_calls::{KEEP_PAIRS, adapt_complex_calls};
use super::inputs::Inputs;
use super::libdevice::redirect_math;
use super::link;
use crate::environment::prepend_to_search_path;
use crate::flags::{Build, Compiler};
use crate::overlays::flang_launcher;
use crate::process::{cannot_start, exit_code};
use crate::runtime::Vendor;
use crate::toolchain::{LIBDEVICE, Toolchain, needs_ptx_90};
use crate::words::text;

/// A program and its arguments.
type Step = Vec<String>;

/// Tells the plugin of `-w`, since flang does not.
const NO_WARNINGS: &str = "TEAMSTACK_NO_WARNINGS";

const UNEXPECTED: &str =
    "flang planned steps that we do not know; -fno-offload-lto leaves them alone";

pub fn fc(build: &Build, args: &[OsString]) -> Result<ExitCode> {
    let toolchain = Toolchain::find()?;
    let flang = toolchain.flang()?;
    let mut flags = super::give_way::flags(build, &toolchain, args)?;
    flags.extend(build.flags(&toolchain, Compiler::Flang)?);
    let inputs = Inputs::scan(args);
    inputs.check_versions(&toolchain)?;
    flags.extend(super::amd_back_end_flags(build, &toolchain, &inputs));
    let nvidia = build.targets(Vendor::Nvidia);
    let search_path = nvidia
        .then(|| search_path_with_ptxas(&build.cuda_path()?))
        .transpose()?;
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let command = |program: &Path| {
        let mut command = Command::new(program);
        command.env("TMPDIR", scratch.path());
        command.envs(search_path.iter().map(|path| ("PATH", path)));
        command.envs(inputs.silences_warnings.then_some((NO_WARNINGS, "1")));
        command
    };
    let driver = || {
        let mut driver = command(&flang);
        driver.args(&flags).args(args);
        driver
    };

    let steps = if nvidia && build.lto {
        plan(driver())?
    } else {
        Vec::new()
    };
    // With nothing to change, or a command line that it rejects, the driver speaks for itself.
    if !steps.iter().any(is_ptxas) {
        return link::finish(link::run(&mut driver(), &inputs)?, &inputs);
    }
    let launcher = flang_launcher(&toolchain)?;
    for mut step in steps {
        if is_ptxas(&step) {
            step = to_bitcode(&step, &toolchain, &build.cuda_path()?)?;
        } else if value(&step, "-triple").is_ok_and(|triple| triple == Vendor::Nvidia.triple()) {
            let action = step.iter_mut().find(|arg| *arg == "-S");
            *action.context(UNEXPECTED)? = "-emit-llvm".to_owned();
            step.push("-flto=full".to_owned());
            step.extend(KEEP_PAIRS.map(str::to_owned));
            if needs_ptx_90(&build.archs) {
                step.extend(["-target-feature", "+ptx90"].map(str::to_owned));
            }
        }
        // For the host too, since a module records the checksums of those that it uses.
        if let Some(launcher) = launcher
            .as_ref()
            .filter(|_| step.get(1).is_some_and(|mode| mode == "-fc1"))
        {
            step.insert(0, text(launcher)?.to_owned());
        }
        let status = link::run(command(step[0].as_ref()).args(&step[1..]), &inputs)?;
        if !status.success() {
            return Ok(exit_code(status));
        }
    }
    link::finish(ExitStatus::default(), &inputs)
}

/// flang finds CUDA by the `ptxas` on `PATH`, and without one aborts over a PTX version.
fn search_path_with_ptxas(cuda: &Path) -> Result<OsString> {
    let (bin, shown) = (cuda.join("bin"), cuda.display());
    ensure!(
        bin.join("ptxas").is_file(),
        "--cuda-path: {shown} has no bin/ptxas; name the CUDA toolkit's top folder"
    );
    prepend_to_search_path("PATH", &bin)
}

/// The steps that the driver would run; none if it would refuse.
fn plan(mut driver: Command) -> Result<Vec<Step>> {
    if driver.get_args().any(|arg| arg == "-###") {
        return Ok(Vec::new());
    }
    let output = driver.arg("-###").output();
    let output = output.with_context(|| cannot_start(&driver))?;
    if !output.status.success() {
        return Ok(Vec::new());
    }
    let text = String::from_utf8_lossy(&output.stderr);
    let steps = text.lines().filter(|line| line.starts_with(" \""));
    let steps: Vec<_> = steps
        .map(shlex::split)
        .collect::<Option<_>>()
        .context(UNEXPECTED)?;
    if steps.iter().any(is_ptxas) {
        let warnings = text.lines().filter(|line| line.contains(": warning: "));
        warnings.for_each(|warning| eprintln!("{warning}"));
    }
    Ok(steps)
}

fn is_ptxas(step: &Step) -> bool {
    Path::new(&step[0]).ends_with("ptxas")
}

fn value<'a>(step: &'a Step, flag: &str) -> Result<&'a str> {
    let mut from_flag = step.iter().skip_while(|arg| *arg != flag);
    Ok(from_flag.nth(1).context(UNEXPECTED)?)
}

/// The step that makes bitcode, with CUDA's math linked in, from the IR that `ptxas` would be given.
fn to_bitcode(ptxas: &Step, toolchain: &Toolchain, cuda: &Path) -> Result<Step> {
    let output = value(ptxas, "--output-file")?;
    let input = value(ptxas, output)?;
    let ir = fs::read_to_string(input).with_context(|| format!("cannot read {input}"))?;
    let mut ir = adapt_complex_calls(&redirect_math(&ir));
    // ptxas refuses to optimize code with more debug information than this, which is what clang emits.
    if !ptxas.iter().any(|arg| arg == "-g" || arg == "-O0") {
        for kind in ["FullDebug", "LineTablesOnly"] {
            ir = ir.replace(
                &format!("emissionKind: {kind}"),
                "emissionKind: DebugDirectivesOnly",
            );
        }
    }
    fs::write(input, ir)?;
    let (clang, libdevice) = (toolchain.clang(), cuda.join(LIBDEVICE));
    let step = [
        [text(&clang)?, "-cc1"],
        ["-emit-llvm-bc", "-disable-llvm-passes"],
        ["-triple", Vendor::Nvidia.triple()],
        ["-target-cpu", value(ptxas, "--gpu-name")?],
        ["-mlink-builtin-bitcode", text(&libdevice)?],
        ["-o", output],
        ["-xir", input],
    ];
    Ok(step.as_flattened().iter().map(|&arg| arg.into()).collect())
}
