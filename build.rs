//! Builds what the command carries: the device runtime for both vendors, and the stand-in drivers.

#[path = "host-harness/stand-ins/embed.rs"]
mod stand_ins;

use anyhow::Result;
use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};
use teamstack_device_build::{Gpu, Llvm, compile, split};

fn main() -> Result<()> {
    runtime()?;
    // The simulator's bindings would otherwise look for LLVM only on `PATH`.
    // SAFETY: this program has one thread.
    unsafe { env::set_var("LLVM_SYS_221_PREFIX", Llvm::find()?.prefix()) };
    stand_ins::build();
    Ok(())
}

/// Writes `runtime.rs`, which `src/runtime.rs` includes.
fn runtime() -> Result<()> {
    // All but `device/target`, which a check of that workspace may have left.
    for entry in fs::read_dir("device")?
        .flatten()
        .filter(|entry| entry.file_name() != "target")
    {
        println!("cargo::rerun-if-changed={}", entry.path().display());
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut fingerprint = DefaultHasher::new();
    for file in [
        "device/state.ll",
        "device/report.ll",
        "device/include/teamstack-malloc.h",
    ] {
        fs::read(file)?.hash(&mut fingerprint);
    }
    let mut source = String::new();
    for (vendor, gpu) in [("NVIDIA", Gpu::Nvidia), ("AMD", Gpu::Amd)] {
        for (variant, features) in [("PLAIN", &[][..]), ("INSTRUMENTED", &["instrumented"])] {
            let code = compile(Path::new("device/Cargo.toml"), gpu, features)?;
            let library = split(&code)?;
            let mut embed = |file: &Path| -> Result<String> {
                let name = file.file_name().unwrap_or_default().display();
                let (bytes, copy) = (fs::read(file)?, format!("{vendor}-{variant}-{name}"));
                bytes.hash(&mut fingerprint);
                fs::write(out.join(&copy), bytes)?;
                Ok(format!("include_bytes!({copy:?})"))
            };
            let whole = embed(&library.whole)?;
            let state = embed(&code.with_file_name("state.ll"))?;
            let members = library
                .members
                .iter()
                .map(|file| embed(file))
                .collect::<Result<Vec<_>>>()?
                .join(", ");
            writeln!(
                source,
                "static {vendor}_{variant}: Build = Build {{ whole: {whole}, state: {state}, members: &[{members}] }};"
            )?;
        }
    }
    writeln!(source, "/// Changes whenever the libraries do.")?;
    writeln!(
        source,
        "pub const FINGERPRINT: &str = \"{:016x}\";",
        fingerprint.finish()
    )?;
    Ok(fs::write(out.join("runtime.rs"), source)?)
}
