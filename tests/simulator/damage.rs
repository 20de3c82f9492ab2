//! A damaged image gets an error, and never a crash.
//!
//! `TEAMSTACK_FUZZ_ROUNDS=N` tries N times as many images.

use std::ops::Range;
use std::{env, fs};

use anyhow::{Context, Result};
use fastrand::Rng;
use teamstack_image::{Image, copy_image_at, offload_images};

use crate::build::{AMD, Driver, NVIDIA, Program};
use crate::process::succeed;

fn rounds() -> u64 {
    env::var("TEAMSTACK_FUZZ_ROUNDS").map_or(1, |text| text.parse().expect("a number of rounds"))
}

/// A copy of `original` with a few changes inside `range`, of the kinds that upset parsers.
fn damaged(original: &[u8], range: Range<usize>, seed: u64) -> Vec<u8> {
    let (mut bytes, mut random) = (original.to_vec(), Rng::with_seed(seed));
    for _ in 0..random.u32(1..=4) {
        let at = random.usize(range.clone());
        let end = range.end.min(at + random.usize(1..=8));
        match random.u32(..4) {
            0 => bytes[at] ^= 1 << random.u32(..8),
            1 => bytes[at..end].fill(0),
            2 => bytes[at..end].fill(0xff),
            _ => random.fill(&mut bytes[at..end]),
        }
    }
    bytes
}

/// Where `part` lies in `whole`.
fn range_of(part: &[u8], whole: &[u8]) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

/// Gives `read` many damaged and shortened copies, and checks that it noticed a fair share.
fn fuzz(original: &[u8], range: Range<usize>, read: impl Fn(&[u8]) -> bool) {
    assert!(read(original));
    let tries = 1500 * rounds();
    let refused = (0..tries).filter(|&seed| !read(&damaged(original, range.clone(), seed)));
    assert!(refused.count() as u64 > tries / 50);
    for length in (0..original.len() / 2).step_by(61) {
        assert!(!read(&original[..length]), "{length} bytes of it passed");
    }
}

#[test]
fn the_reader_survives_damaged_gpu_images() -> Result<()> {
    for arch in [NVIDIA, AMD] {
        let image = fs::read(Driver::build(arch)?.image())?;
        assert_eq!(copy_image_at(image.as_ptr().addr())?, image);
        fuzz(&image, 0..image.len(), |bytes| Image::parse(bytes).is_ok());
        // A driver is told no length, so here the damage can lead it out of the image.
        let lost = (0..200 * rounds()).map(|seed| damaged(&image, 0..64, seed));
        assert!(
            lost.filter(|bytes| copy_image_at(bytes.as_ptr().addr()).is_err())
                .count()
                > 0
        );
    }
    assert!(copy_image_at(0).is_err());
    Ok(())
}

#[test]
fn the_reader_survives_damaged_host_programs() -> Result<()> {
    let program = fs::read(Program::build("order.c", NVIDIA, &["-O2"])?.executable())?;
    let image = range_of(offload_images(&program)?[0].bytes, &program);
    let read = |bytes: &[u8]| offload_images(bytes).is_ok_and(|found| found.len() == 1);
    // The ELF header, the image's wrapper, and the section headers.
    for range in [
        0..64,
        image.start - 144..image.start,
        program.len() - 2048..program.len(),
    ] {
        fuzz(&program, range, read);
    }
    Ok(())
}

#[test]
fn the_drivers_survive_damaged_bitcode() -> Result<()> {
    const BATCH: u64 = 100;
    for arch in [NVIDIA, AMD] {
        let driver = Driver::build(arch)?;
        let image = fs::read(driver.image())?;
        let bitcode = range_of(Image::parse(&image)?.bitcode.context("no bitcode")?, &image);
        for round in 0..rounds() {
            let mut command = driver.command("load")?;
            for index in 0..BATCH {
                let file = driver.folder.path().join(index.to_string());
                fs::write(
                    &file,
                    damaged(&image, bitcode.clone(), round * BATCH + index),
                )?;
                command.arg(file);
            }
            let statuses = succeed(&mut command)
                .with_context(|| format!("round {round}"))?
                .stdout;
            let count = |status| statuses.lines().filter(|&line| line == status).count() as u64;
            // Damage to a constant or a name can leave valid IR.
            let (loaded, invalid_image) = (count("0"), count("200"));
            assert!(
                loaded + invalid_image == BATCH && invalid_image > BATCH / 2,
                "{statuses}"
            );
        }
    }
    Ok(())
}
