//! The command line that the two launchers share.

use std::{env, fs, io};

use anyhow::{Context, Result, bail};

use crate::cases;
use crate::driver::Driver;
use crate::gpu::Gpu;

/// If this variable is set, cases use the simulator's sizes on any device.
pub const SMALL: &str = "TEAMSTACK_SMALL";

/// `LAUNCHER device` prints the device's name. `LAUNCHER hold` does too, and then keeps the device
/// open until its input ends. `LAUNCHER CASE IMAGE SEED` runs a case, and prints `ok` last if it passed.
pub fn main(open: impl FnOnce() -> Result<Box<dyn Driver>>) -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match arguments.as_slice() {
        [word] if word == "device" => println!("{}", open()?.name()?),
        [word] if word == "hold" => {
            let driver = open()?;
            println!("{}", driver.name()?);
            io::copy(&mut io::stdin(), &mut io::sink())?;
        }
        [case, image, seed] => {
            let case = cases::find(case)?;
            let bytes = fs::read(image).with_context(|| format!("cannot read {image}"))?;
            let mut driver = open()?;
            let name = driver.name()?;
            driver
                .load(&bytes)
                .with_context(|| format!("{name} does not load {image}"))?;
            println!("device: {name}");
            let mut gpu = Gpu::new(driver, seed.parse()?)?;
            if env::var_os(SMALL).is_some() {
                gpu.use_small_sizes();
            }
            (case.run)(&mut gpu)?;
            println!("ok");
        }
        _ => bail!("give `device`, `hold`, or CASE IMAGE SEED"),
    }
    Ok(())
}
