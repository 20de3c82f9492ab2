//! Compiles or lints one GPU crate by hand.

use anyhow::{Result, bail};
use std::path::Path;
use teamstack_device_build::{Gpu, check, compile};

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    for gpu in Gpu::ALL {
        match arguments.as_slice() {
            ["check", manifest, features @ ..] => check(Path::new(manifest), gpu, features)?,
            ["compile", manifest, features @ ..] => {
                println!("{}", compile(Path::new(manifest), gpu, features)?.display());
            }
            _ => bail!("usage: teamstack-device-build check|compile MANIFEST [FEATURE...]"),
        }
    }
    Ok(())
}
