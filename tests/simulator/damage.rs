//! A damaged image gets an error, and never a crash.
//!
//! `TEAMSTACK_FUZZ_ROUNDS=N` tries N times as many images.

use std::collections::BTreeSet;
use std::ops::Range;
use std::panic::{RefUnwindSafe, catch_unwind};
use std::{env, fs};

use anyhow::{Context, Result};
use fastrand::Rng;
use object::pod::{bytes_of, bytes_of_slice};
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection};
use teamstack_image::{Image, copy_image_at, offload_images};

use crate::build::{AMD, Driver, NVIDIA, Program};
use crate::process::succeed;

const HEADERS: [&str; 2] = ["file header", "section headers"];

fn rounds() -> u64 {
    env::var("TEAMSTACK_FUZZ_ROUNDS").map_or(1, |text| text.parse().expect("a number of rounds"))
}

/// A copy of `original` with a few changes inside `range`, of the kinds that upset parsers.
fn damaged(original: &[u8], range: Range<usize>, seed: u64) -> Vec<u8> {
    let (mut bytes, mut random) = (original.to_vec(), Rng::with_seed(seed));
    for _ in 0..random.u32(1..=4) {
        // Offsets, sizes and counts are aligned numbers of these widths.
        let width = 1 << random.u32(..4);
        let mut pick = || (random.usize(range.clone()) / width * width).max(range.start);
        let (at, elsewhere) = (pick(), pick());
        let field = &mut bytes[at..range.end.min(at + width)];
        match random.u32(..6) {
            0 => field[random.usize(..field.len())] ^= 1 << random.u32(..8),
            1 => field[0] = field[0].wrapping_add_signed(random.i8(-8..=8)),
            2 => field.fill(0),
            3 => field.fill(0xff),
            4 => field
                .iter_mut()
                .zip(&original[elsewhere..])
                .for_each(|(to, from)| *to = *from),
            _ => random.fill(field),
        }
    }
    bytes
}

/// Where `part` lies in `whole`.
fn range_of(part: &[u8], whole: &[u8]) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

/// The headers and sections of an ELF file, by name. Damage spread over a whole file would seldom
/// meet the small ones.
fn parts(file: &[u8]) -> Result<Vec<(&str, Range<usize>)>> {
    let elf = ElfFile64::<LittleEndian>::parse(file)?;
    let mut parts = vec![
        ("file header", bytes_of(elf.elf_header())),
        ("program headers", bytes_of_slice(elf.elf_program_headers())),
        (
            "section headers",
            bytes_of_slice(elf.elf_section_table().iter().as_slice()),
        ),
    ];
    for section in elf.sections() {
        parts.push((section.name()?, section.data()?));
    }
    let in_the_file = parts.into_iter().filter(|(_, bytes)| !bytes.is_empty());
    Ok(in_the_file
        .map(|(name, bytes)| (name, range_of(bytes, file)))
        .collect())
}

/// Gives `read` copies of `original` with each of `parts` damaged, and copies that are cut short.
/// It must refuse all of the latter, and some of the former for each part that is `parsed`.
fn fuzz(
    original: &[u8],
    parts: &[(&str, Range<usize>)],
    parsed: &[&str],
    read: impl Fn(&[u8]) -> bool + RefUnwindSafe,
) {
    assert!(read(original));
    let mut noticed = BTreeSet::<&str>::new();
    for (name, range) in parts {
        for seed in 0..100 * rounds() {
            let bytes = damaged(original, range.clone(), seed);
            match catch_unwind(|| read(&bytes)) {
                Ok(accepted) => noticed.extend((!accepted).then_some(*name)),
                Err(_) => panic!("it crashed on seed {seed} of the {name}"),
            }
        }
        for length in [range.start, range.end - 1] {
            assert!(!read(&original[..length]), "{length} bytes of it passed");
        }
    }
    for name in parsed {
        assert!(
            noticed.contains(name),
            "no damage to the {name} was noticed"
        );
    }
    for length in (0..original.len()).step_by(61usize.div_ceil(rounds() as usize)) {
        assert!(!read(&original[..length]), "{length} bytes of it passed");
    }
}

#[test]
fn the_reader_survives_damaged_gpu_images() -> Result<()> {
    for (arch, own) in [
        (
            NVIDIA,
            &[".nv.info", ".nv.info.add", ".symtab", ".strtab"][..],
        ),
        (AMD, &[".note", ".dynsym", ".dynstr"]),
    ] {
        let image = fs::read(Driver::build(arch)?.image())?;
        let parts = parts(&image)?;
        let parsed = [&HEADERS[..], own].concat();
        fuzz(&image, &parts, &parsed, |bytes| Image::parse(bytes).is_ok());

        // A driver is told no length, so here the damage can lead it out of the image.
        assert_eq!(copy_image_at(image.as_ptr().addr())?, image);
        for (name, range) in parts.iter().filter(|(name, _)| HEADERS.contains(name)) {
            let copies = (0..100 * rounds()).map(|seed| damaged(&image, range.clone(), seed));
            let refused = copies.filter(|bytes| copy_image_at(bytes.as_ptr().addr()).is_err());
            assert!(refused.count() > 0, "{arch}: {name}");
        }
    }
    assert!(copy_image_at(0).is_err());
    Ok(())
}

#[test]
fn the_reader_survives_damaged_host_programs() -> Result<()> {
    let program = fs::read(Program::build("order.c", NVIDIA, &["-O2"])?.executable())?;
    let image = range_of(offload_images(&program)?[0].bytes, &program);
    let mut parts = parts(&program)?;
    // The image is nearly all of its section, and has its own test.
    let offloading = parts.iter_mut().find(|part| part.0 == ".llvm.offloading");
    offloading.context("no offload section")?.1.end = image.start;
    let parsed = [&HEADERS[..], &[".shstrtab", ".llvm.offloading"]].concat();
    fuzz(&program, &parts, &parsed, |bytes| {
        offload_images(bytes).is_ok_and(|found| found.len() == 1)
    });
    Ok(())
}

/// What the driver returns for a copy of its image with each of `ranges` damaged.
fn load(driver: &Driver, image: &[u8], ranges: &[Range<usize>], round: u64) -> Result<Vec<u32>> {
    let mut command = driver.command("load")?;
    for (range, seed) in ranges.iter().zip(round * ranges.len() as u64..) {
        let file = driver
            .folder
            .path()
            .join((seed % ranges.len() as u64).to_string());
        fs::write(&file, damaged(image, range.clone(), seed))?;
        command.arg(file);
    }
    let run = succeed(&mut command).with_context(|| format!("round {round}"))?;
    let statuses = run
        .stdout
        .lines()
        .map(str::parse)
        .collect::<Result<Vec<_>, _>>()?;
    assert_eq!(statuses.len(), ranges.len(), "{run}");
    Ok(statuses)
}

#[test]
fn the_drivers_survive_damaged_images_and_bitcode() -> Result<()> {
    const BATCH: usize = 100;
    const LOADED: u32 = 0;
    const INVALID_IMAGE: u32 = 200;
    const WRONG_GPU: u32 = 209;
    for arch in [NVIDIA, AMD] {
        let driver = Driver::build(arch)?;
        let image = fs::read(driver.image())?;
        let bitcode = range_of(Image::parse(&image)?.bitcode.context("no bitcode")?, &image);
        let mut ranges = vec![bitcode; BATCH];
        ranges.extend(parts(&image)?.into_iter().map(|(_, range)| range));
        for round in 0..rounds() {
            let statuses = load(&driver, &image, &ranges, round)?;
            // Damage to a constant or a name can leave valid IR.
            let is_fair = |status: &u32| matches!(*status, LOADED | INVALID_IMAGE | WRONG_GPU);
            let refused = statuses[..BATCH]
                .iter()
                .filter(|&&status| status == INVALID_IMAGE);
            assert!(
                statuses.iter().all(is_fair) && refused.count() > BATCH / 2,
                "{arch}, round {round}: {statuses:?}"
            );
        }
    }
    Ok(())
}
