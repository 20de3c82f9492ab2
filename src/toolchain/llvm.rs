//! Finds an LLVM of the one version whose ABI the runtime implements.

use std::fs;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use super::{home, prefix_of};
use crate::environment::path_from_env;
use crate::process::cannot_start;

pub const LLVM_MAJOR: u32 = 22;

/// An installation of LLVM whose clang is known to be version [`LLVM_MAJOR`].
#[derive(Clone, Debug)]
pub struct Toolchain {
    prefix: PathBuf,
}

impl Toolchain {
    /// `$TEAMSTACK_LLVM` if it is set, else the first of the usual places with the right version.
    pub fn find() -> Result<Self> {
        if let Some(prefix) = path_from_env("TEAMSTACK_LLVM") {
            return Self::at(&prefix).context("TEAMSTACK_LLVM cannot be used");
        }
        let debian = format!("usr/lib/llvm-{LLVM_MAJOR}");
        let programs = [format!("clang-{LLVM_MAJOR}"), "clang".to_owned()];
        let candidates = std::iter::once(home().join("llvm").join(&debian))
            .chain(programs.iter().filter_map(|program| prefix_of(program)))
            .chain([Path::new("/").join(&debian)])
            .filter(|prefix| prefix.join("bin/clang").is_file());

        let mut refusal = None;
        for prefix in candidates {
            match Self::at(&prefix) {
                Ok(toolchain) => return Ok(toolchain),
                Err(error) => refusal = refusal.or(Some(error.to_string())),
            }
        }
        bail!(
            "{}. Install clang {LLVM_MAJOR} (on Debian: apt install clang-{LLVM_MAJOR} \
             clang-tools-{LLVM_MAJOR} lld-{LLVM_MAJOR} liboffload-{LLVM_MAJOR}-dev \
             libomp-{LLVM_MAJOR}-dev), or set TEAMSTACK_LLVM to its prefix",
            refusal.unwrap_or_else(|| "found no clang".to_owned())
        )
    }

    /// The LLVM whose clang is `<prefix>/bin/clang`.
    pub fn at(prefix: &Path) -> Result<Self> {
        let toolchain = Self {
            prefix: path::absolute(prefix)?,
        };
        let clang = toolchain.clang();
        ensure!(clang.is_file(), "there is no {}", clang.display());
        if !toolchain.has_only_our_resource_dir() {
            let version = toolchain.version()?;
            ensure!(
                version.split('.').next() == Some(&LLVM_MAJOR.to_string()),
                "{} is clang {version}, and Teamstack works only with clang {LLVM_MAJOR}: the \
                 interface between compiler and device runtime differs from version to version",
                clang.display()
            );
        }
        Ok(toolchain)
    }

    /// Settles the version without starting clang, which would slow every compilation.
    fn has_only_our_resource_dir(&self) -> bool {
        fs::read_dir(self.prefix.join("lib/clang")).is_ok_and(|versions| {
            let names = versions.flatten().map(|version| version.file_name());
            names.eq([LLVM_MAJOR.to_string().as_str()])
        })
    }

    /// The full version, as clang reports it.
    pub fn version(&self) -> Result<String> {
        let clang = self.clang();
        let mut command = Command::new(&clang);
        let output = command.arg("--version").output();
        let output = output.with_context(|| cannot_start(&command))?;
        String::from_utf8_lossy(&output.stdout)
            .split_once("clang version ")
            .and_then(|(_, rest)| Some(rest.split_whitespace().next()?.to_owned()))
            .with_context(|| format!("{} --version names no clang version", clang.display()))
    }

    pub fn prefix(&self) -> &Path {
        &self.prefix
    }

    /// Where one of LLVM's programs is, if it is installed.
    pub fn tool(&self, name: &str) -> PathBuf {
        self.prefix.join("bin").join(name)
    }

    pub fn clang(&self) -> PathBuf {
        self.tool("clang")
    }

    pub fn flang(&self) -> Result<PathBuf> {
        let flang = self.tool("flang");
        ensure!(
            flang.is_file(),
            "there is no {}; install flang {LLVM_MAJOR} (on Debian: apt install flang-{LLVM_MAJOR})",
            flang.display()
        );
        Ok(flang)
    }

    /// `libomptarget.so`, the host half of the offloading runtime.
    pub fn host_runtime(&self) -> Result<PathBuf> {
        let host = format!("lib/{}-unknown-linux-gnu", std::env::consts::ARCH);
        ["lib", "lib64", &host]
            .iter()
            .map(|dir| self.prefix.join(dir).join("libomptarget.so"))
            .find(|library| library.is_file())
            .with_context(|| {
                format!(
                    "there is no libomptarget.so in {}; install LLVM's offload runtime (on Debian: \
                     apt install liboffload-{LLVM_MAJOR}-dev libomp-{LLVM_MAJOR}-dev)",
                    self.prefix.display()
                )
            })
    }

    /// The host runtime's folder, unless the distribution installed it where programs find it.
    pub fn run_path(&self) -> Option<PathBuf> {
        if self.prefix == Path::new("/usr") || self.prefix.starts_with("/usr/lib") {
            return None;
        }
        Some(self.host_runtime().ok()?.parent()?.to_owned())
    }
}
