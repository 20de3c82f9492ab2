//! The command line that the two launchers share.

use std::{env, fs};

use anyhow::{Context, Result, bail};

use crate::cases;
use crate::driver::Driver;
use crate::gpu::Gpu;

/// `LAUNCHER device` prints the device's name. `LAUNCHER CASE IMAGE SEED` runs a case, and prints
/// `ok` last if it passed.
pub fn main(open: impl FnOnce() -> Result<Box<dyn Driver>>) -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match arguments.as_slice() {
        [word] if word == "device" => println!("{}", open()?.name()?),
        [case, image, seed] => {
            let case = cases::find(case)?;
            let bytes = fs::read(image).with_context(|| format!("cannot read {image}"))?;
            let mut driver = open()?;
            let name = driver.name()?;
            println!("device: {name}");
            driver
                .load(&bytes)
                .with_context(|| format!("{name} does not load {image}"))?;
            (case.run)(&mut Gpu::new(driver, seed.parse()?)?)?;
            println!("ok");
        }
        _ => bail!("give `device`, or CASE IMAGE SEED"),
    }
    Ok(())
}
