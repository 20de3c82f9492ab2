//! Puts the simulator's stand-in drivers where a program's host runtime will find them.

use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, bail, ensure};
use teamstack_image::Card;

use super::program::Program;
use crate::arch::Arch;
use crate::cache;
use crate::environment::{mpi_rank, prepend_to_search_path};
use crate::images::Image;
use crate::stand_ins::{self, Driver};

const CARD: &str = "TEAMSTACK_SIM_CARD";

/// What to simulate. Whatever is not set here, the `TEAMSTACK_SIM_*` variables may set.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Simulation {
    pub archs: Vec<Arch>,
    /// Sets the architecture, and has launches fill the whole card.
    pub card: Option<Card>,
    /// Devices of each architecture.
    pub devices: Option<u32>,
    pub seed: Option<u64>,
    pub stats: Option<PathBuf>,
    pub races: bool,
}

/// The folder in the cache that holds every stand-in, so that no real driver is reached.
pub fn stand_in_dir() -> Result<PathBuf> {
    cache::entry("stand-ins", stand_ins::FINGERPRINT, |dir| {
        for driver in [Driver::Cuda, Driver::Hsa, Driver::Hip] {
            stand_ins::write(dir, driver).context("cannot unpack the simulator")?;
        }
        Ok(())
    })
}

/// Why `card` cannot be simulated along with `archs`, if it cannot.
pub fn card_conflict(card: Card, archs: &[Arch]) -> Option<String> {
    let other = archs.iter().find(|arch| arch.processor() != card.arch)?;
    let Card { name, arch, .. } = card;
    Some(format!(
        "the card {name} is {arch}, and --arch names {other}; leave one of them out"
    ))
}

impl Simulation {
    /// Sets `command` up. Returns a description of the simulation, and the images that it will load.
    pub(super) fn prepare<'a>(
        self,
        program: &'a Program,
        command: &mut Command,
    ) -> Result<(String, Vec<&'a Image>)> {
        let card = self.card_for(program)?;
        let archs = match card {
            Some(card) => vec![card.arch.to_owned()],
            None => self.archs_for(program)?,
        };
        let mut images = Vec::new();
        for arch in &archs {
            images.extend(simulated_images(program, arch)?);
        }

        let libraries = prepend_to_search_path("LD_LIBRARY_PATH", &stand_in_dir()?)?;
        command.env("LD_LIBRARY_PATH", libraries);
        command.env("TEAMSTACK_SIM_ARCH", archs.join(","));
        let mut description = archs.join(" and ");
        if let Some(card) = card {
            command.env(CARD, card.name);
            description = format!("{}, {description}", card.name);
        }
        if let Some(devices) = self.devices {
            command.env("TEAMSTACK_SIM_DEVICES", devices.to_string());
            description = format!("{devices} x {description}");
        }
        if let Some(seed) = self.seed {
            command.env("TEAMSTACK_SIM_SEED", seed.to_string());
            description += &format!(", seed {seed}");
        }
        if self.races {
            command.env("TEAMSTACK_SIM_RACES", "1");
            description += ", checking for races";
        }
        if let Some(stats) = &self.stats {
            let file = stats_file(stats).with_context(|| format!("--stats {}", stats.display()))?;
            command.env("TEAMSTACK_SIM_STATS", file);
        }
        Ok((description, images))
    }

    fn card_for(&self, program: &Program) -> Result<Option<Card>> {
        let card = match (self.card, env::var(CARD)) {
            (Some(card), _) => card,
            (None, Ok(name)) if !name.is_empty() => {
                name.parse().map_err(|why| anyhow!("{CARD}: {why}"))?
            }
            _ => return Ok(None),
        };
        if let Some(why) = card_conflict(card, &self.archs) {
            bail!("{CARD}: {why}");
        }
        let Card { name, arch, .. } = card;
        ensure!(
            program.may_run_on(arch),
            "the program was built for {}, and the card {name} is {arch}; build it with --arch {arch}",
            program.archs().join(", ")
        );
        Ok(Some(card))
    }

    fn archs_for(&self, program: &Program) -> Result<Vec<String>> {
        let mut archs = self.archs.clone();
        if let (true, Ok(names)) = (archs.is_empty(), env::var("TEAMSTACK_SIM_ARCH")) {
            let parsed: Result<_> = names.split_terminator(',').map(str::parse).collect();
            archs = parsed.context("TEAMSTACK_SIM_ARCH")?;
            archs.retain(|arch| program.may_run_on(arch.processor()));
        }
        if archs.is_empty() {
            // A script's or an interpreter's GPU code is out of sight, so it gets a common GPU.
            archs.push(program.archs().first().unwrap_or(&"sm_90").parse()?);
        }
        Ok(archs.iter().map(|a| a.processor().to_owned()).collect())
    }
}

fn simulated_images<'a>(program: &'a Program, arch: &str) -> Result<Vec<&'a Image>> {
    let images = program.images_for(arch);
    ensure!(
        program.may_run_on(arch),
        "the program was built for {}, which a simulated {arch} cannot run",
        program.archs().join(", ")
    );
    let supplied = env::var_os("TEAMSTACK_SIM_BITCODE").is_some();
    if let Some(image) = images.iter().find(|image| !image.has_bitcode && !supplied) {
        bail!(
            "the simulator runs the bitcode embedded in a program, and {} has none for its {} \
             kernels. Build every file with `teamstack cc` or `teamstack fc`, or with the flags of \
             `teamstack flags`, and without -fno-offload-lto",
            image.file.display(),
            image.arch
        );
    }
    Ok(images)
}

/// Finds out now, and not after a long run, that the counts have nowhere to go.
fn stats_file(asked: &Path) -> Result<PathBuf> {
    let mut file = path::absolute(asked)?;
    ensure!(!file.is_dir(), "that is a folder");
    let dir = file.parent().filter(|dir| dir.is_dir());
    dir.context("its folder does not exist")?;
    if let Some(rank) = mpi_rank() {
        let extension = file.extension().unwrap_or_default().to_owned();
        file.set_extension(format!("rank{rank}"));
        file.add_extension(extension);
    }
    // An earlier run's counts must not pass for this one's.
    if file.symlink_metadata().is_ok_and(|old| old.is_file()) {
        fs::remove_file(&file)?;
    }
    Ok(file)
}
