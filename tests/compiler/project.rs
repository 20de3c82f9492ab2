//! A scratch folder in which to build for one GPU, and look at the result.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use teamstack::toolchain::{Toolchain, Version};
use teamstack_image::{Image, offload_images};
use tempfile::TempDir;

use crate::process::{Finished, succeed, teamstack, tool};

/// One GPU of each vendor.
pub const ARCHS: [&str; 2] = ["sm_90", "gfx90a"];

/// The absolute path of a file under `tests/`.
pub fn source(path: &str) -> String {
    format!("{}/tests/{path}", env!("CARGO_MANIFEST_DIR"))
}

pub struct Project {
    folder: TempDir,
    arch: &'static str,
    toolchain: Toolchain,
}

impl Project {
    pub fn new(arch: &'static str) -> Result<Self> {
        Ok(Self {
            folder: tempfile::tempdir()?,
            arch,
            toolchain: Toolchain::find()?,
        })
    }

    /// Uses the LLVM that builds Teamstack, which is the one that the peer is adapted to.
    pub fn with_builder(mut self) -> Result<Self> {
        self.toolchain = Toolchain::of(Version::BUILDER)?;
        Ok(self)
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// A `teamstack cc` command, to be run in the folder.
    pub fn cc_command(&self, arguments: &[&str]) -> Command {
        self.command("cc", arguments)
    }

    fn command(&self, compiler: &str, arguments: &[&str]) -> Command {
        let mut command = teamstack(&[compiler, "--arch", self.arch]);
        command.args(arguments).current_dir(self.folder());
        command.env("TEAMSTACK_LLVM", self.toolchain.prefix());
        command.args(["-I", &source("openmp/include")]);
        command
    }

    pub fn cc(&self, arguments: &[&str]) -> Result<Finished> {
        succeed(&mut self.cc_command(arguments))
    }

    pub fn fc(&self, arguments: &[&str]) -> Result<Finished> {
        succeed(&mut self.command("fc", arguments))
    }

    /// Runs one of LLVM's tools in the folder, and returns its output.
    pub fn llvm(&self, name: &str, arguments: &[&str]) -> Result<String> {
        let mut command = tool(self.toolchain.tool(name));
        Ok(succeed(command.args(arguments).current_dir(self.folder()))?.stdout)
    }

    /// Runs `a.out` on the simulator, with `options` for `teamstack run`.
    pub fn run(&self, options: &[&str], arguments: &[&str]) -> Result<Finished> {
        let mut command = teamstack(&["run", "--on", "sim"]);
        command.args(options).arg("--").arg(self.executable());
        succeed(command.args(arguments))
    }

    /// Looks into the GPU image of `a.out`.
    pub fn with_image<T>(&self, look: impl FnOnce(&Image) -> T) -> Result<T> {
        let bytes = fs::read(self.executable())?;
        let images = offload_images(&bytes)?;
        Ok(look(&images.first().context("no GPU image")?.parse()?))
    }

    /// The text of the IR that the back end was given for `a.out`.
    pub fn final_ir(&self) -> Result<String> {
        let bitcode = self.with_image(|image| image.bitcode.map(<[u8]>::to_vec))?;
        let bitcode = bitcode.context("no embedded bitcode")?;
        fs::write(self.folder().join("final.bc"), bitcode)?;
        self.disassemble("final.bc")
    }

    pub fn disassemble(&self, bitcode: &str) -> Result<String> {
        self.llvm("llvm-dis", &[bitcode, "-o", "-"])
    }

    fn executable(&self) -> PathBuf {
        self.folder().join("a.out")
    }
}
