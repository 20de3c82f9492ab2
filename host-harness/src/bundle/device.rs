//! Finds the GPU that a bundle runs on, and whether several tests can use it at once.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use anyhow::{Result, ensure};

use super::{Manifest, START};

pub struct Device {
    pub name: String,
    /// Not so for an NVIDIA GPU in exclusive mode.
    pub is_shared: bool,
    /// Unless it is in persistence mode, NVIDIA's driver sets up an idle GPU anew for each process,
    /// which takes longer than most tests. This process keeps it in use.
    _holder: Option<Holder>,
}

impl Device {
    /// `seconds` is how long the driver may take to start.
    pub fn open(manifest: &Manifest, seconds: u64) -> Result<Self> {
        let name = name(manifest, seconds)?;
        let is_nvidia = manifest.arch.starts_with("sm_");
        let holder = is_nvidia.then(|| Holder::start(manifest)).transpose()?;
        let holder = holder.filter(|_| self::name(manifest, seconds).is_ok());
        Ok(Self {
            name,
            is_shared: !is_nvidia || holder.is_some(),
            _holder: holder,
        })
    }
}

fn name(manifest: &Manifest, seconds: u64) -> Result<String> {
    let output = Command::new("timeout")
        .args([&seconds.to_string(), START, &manifest.launcher, "device"])
        .output()?;
    let (arch, why) = (&manifest.arch, String::from_utf8_lossy(&output.stderr));
    ensure!(
        output.status.success(),
        "this bundle needs a {arch} GPU and its driver, and found none:\n{why}"
    );
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// It ends with its input, and so with this process at the latest.
struct Holder(Child);

impl Holder {
    /// Returns once it has the device.
    fn start(manifest: &Manifest) -> Result<Self> {
        let mut child = Command::new(START)
            .args([&manifest.launcher, "hold"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        if let Some(stdout) = child.stdout.take() {
            BufReader::new(stdout).read_line(&mut String::new())?;
        }
        Ok(Self(child))
    }
}

impl Drop for Holder {
    fn drop(&mut self) {
        // Waiting closes its input first. If that fails, it has already ended.
        let _ = self.0.wait();
    }
}
