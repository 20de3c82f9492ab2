//! The stand-in driver libraries, which put the simulator where a GPU's driver would be.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

/// Changes whenever the libraries do.
pub const FINGERPRINT: &str = env!("TEAMSTACK_STAND_INS_FINGERPRINT");

/// One library stands in for every driver. The drivers' names are links to it.
const LIBRARY: &[u8] = include_bytes!(env!("TEAMSTACK_STAND_INS"));
const FILE_NAME: &str = "libteamstack-simulator.so";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Driver {
    /// NVIDIA's, for libomptarget and `cust`.
    Cuda,
    /// AMD's, for libomptarget.
    Hsa,
    /// AMD's, for HIP programs.
    Hip,
}

impl Driver {
    /// The names that programs load it by.
    pub fn file_names(self) -> &'static [&'static str] {
        match self {
            Self::Cuda => &["libcuda.so", "libcuda.so.1"],
            Self::Hsa => &["libhsa-runtime64.so", "libhsa-runtime64.so.1"],
            // Bindings insist on finding the run-time compiler, even if they never call it.
            Self::Hip => &["libamdhip64.so", "libhiprtc.so"],
        }
    }
}

/// Lets programs with `dir` on `LD_LIBRARY_PATH` find the stand-in for `driver`.
///
/// Several drivers can share a folder. Writing again, or from two processes at once, is safe.
pub fn write(dir: &Path, driver: Driver) -> io::Result<()> {
    fs::create_dir_all(dir)?;
    let library = dir.join(FILE_NAME);
    if !fs::read(&library).is_ok_and(|present| present == LIBRARY) {
        let mut file = tempfile::NamedTempFile::new_in(dir)?;
        file.write_all(LIBRARY)?;
        file.as_file()
            .set_permissions(Permissions::from_mode(0o755))?;
        file.persist(&library)?;
    }
    for name in driver.file_names() {
        let link = dir.join(name);
        match symlink(FILE_NAME, &link) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
            _ if fs::read_link(&link).is_ok_and(|target| target == Path::new(FILE_NAME)) => {}
            _ => {
                let why = format!("{} exists, and is not the stand-in", link.display());
                return Err(io::Error::new(ErrorKind::AlreadyExists, why));
            }
        }
    }
    Ok(())
}
