//! The versions of LLVM that Teamstack supports, and what the tools must know of each.
//!
//! A version is one row here, and one module in `device/src/abi`.

use std::fmt;

use anyhow::{Result, bail};

use crate::arch::Arch;

/// The version that builds Teamstack. It reads the bitcode that our Rust writes.
pub const LLVM_MAJOR: u32 = 22;

/// A supported version of LLVM.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Version {
    pub major: u32,
    /// Whether it reads the bitcode of [`LLVM_MAJOR`]. If not, it gets the runtime as text.
    pub reads_our_bitcode: bool,
    /// The GPUs of [`Arch::all`] that are newer than it.
    pub lacks: &'static [&'static str],
    /// Whether its AMD back end crashes on a large stack frame unless it optimizes a little.
    pub must_optimize_for_amd: bool,
    /// Whether its linker wrapper takes `-Wl,-v` for itself, and links nothing.
    pub keeps_version_flag: bool,
}

impl Version {
    /// In the order of preference, for a machine that has several.
    pub const ALL: [Self; 3] = [
        Self {
            major: 22,
            must_optimize_for_amd: false,
            keeps_version_flag: false,
            reads_our_bitcode: true,
            lacks: &[],
        },
        Self {
            major: 23,
            must_optimize_for_amd: true,
            keeps_version_flag: false,
            reads_our_bitcode: true,
            lacks: &[],
        },
        Self {
            major: 21,
            must_optimize_for_amd: false,
            keeps_version_flag: true,
            reads_our_bitcode: false,
            lacks: &[
                "sm_88", "sm_103", "sm_103a", "sm_110", "sm_110a", "sm_121", "sm_121a",
            ],
        },
    ];

    /// The row of [`LLVM_MAJOR`].
    pub const BUILDER: Self = Self::ALL[0];

    pub fn new(major: u32) -> Option<Self> {
        Self::ALL.into_iter().find(|known| known.major == major)
    }

    pub fn check_knows(self, archs: &[Arch]) -> Result<()> {
        match archs
            .iter()
            .find(|arch| self.lacks.contains(&arch.processor()))
        {
            Some(arch) => bail!(
                "LLVM {self} does not know {arch}; choose a later one, as with TEAMSTACK_LLVM={LLVM_MAJOR}"
            ),
            None => Ok(()),
        }
    }

    /// The feature of `device/` that chooses this version's interface.
    pub fn feature(self) -> String {
        format!("llvm-{self}")
    }

    /// The name by which programs load LLVM's shared library.
    pub fn library_name(self) -> String {
        format!("libLLVM.so.{self}.1")
    }

    /// Such as `21, 22 and 23`.
    pub fn list() -> String {
        let mut majors = Self::ALL.map(|version| version.major);
        majors.sort_unstable();
        let [others @ .., last] = majors.map(|major| major.to_string());
        match others.join(", ") {
            others if others.is_empty() => last,
            others => format!("{others} and {last}"),
        }
    }
}

const _: () = assert!(Version::BUILDER.major == LLVM_MAJOR);

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.major.fmt(f)
    }
}
