//! What the stock host runtime gets from the stand-ins: seeds, counts, devices, stacks and more.

use std::fs;

use anyhow::Result;
use serde_json::Value;

use crate::build::{AMD, AMD_WAVE32, NVIDIA, Program, assert_printed, assert_stopped};
use crate::process::{finish, succeed};

#[test]
fn a_seed_chooses_the_interleaving_repeatably() -> Result<()> {
    for arch in [NVIDIA, AMD] {
        let program = Program::build("order.c", arch, &["-O2"])?;
        let order = |options| succeed(&mut program.command(options)).map(|run| run.stdout);
        let orders = [&[][..], &["--seed=1"], &["--seed=2"]].map(|seed| [order(seed), order(seed)]);
        let mut seen = Vec::new();
        for [first, again] in orders {
            let first = first?;
            assert_eq!(first, again?, "{arch}");
            assert!(!seen.contains(&first), "{arch}: two seeds gave {first}");
            seen.push(first);
        }
    }
    Ok(())
}

#[test]
fn the_counts_cover_every_device_and_outlive_an_abort() -> Result<()> {
    let both = format!("{NVIDIA},{AMD}");
    let program = Program::build("order.c", &both, &["-O2"])?;
    let mut command = program.command(&["--arch", &both, "--devices=2", "--stats=counts.json"]);
    assert!(!finish(command.arg("abort"))?.succeeded);

    let counts: Value = serde_json::from_slice(&fs::read(program.file("counts.json"))?)?;
    assert_eq!(counts["launches"], 4);
    assert_eq!(counts["global_atomics"], 4 * 256);
    assert_eq!(counts["driver_mallocs"], 0);
    assert!(counts["barriers"].is_u64() && counts["warp_instructions"].as_u64() > Some(0));
    let kernels = Vec::from_iter(counts["kernels"].as_object().into_iter().flatten());
    assert!(
        matches!(kernels[..], [(_, only)] if only["launches"] == 4),
        "{kernels:?}"
    );
    Ok(())
}

#[test]
fn data_moves_between_devices_of_each_kind() -> Result<()> {
    for arch in [NVIDIA, "sm_80", AMD, "gfx942", AMD_WAVE32] {
        let program = Program::build("transfers.c", arch, &["-O1"])?;
        assert_printed(&finish(&mut program.command(&["--devices=2"]))?, "ok\n");
    }
    Ok(())
}

#[test]
fn nowait_regions_are_in_flight_together() -> Result<()> {
    for arch in [NVIDIA, AMD] {
        let program = Program::build("together.c", arch, &["-O2"])?;
        assert_printed(&finish(&mut program.command(&[]))?, "ok\n");
    }
    Ok(())
}

#[test]
fn constructors_and_destructors_run() -> Result<()> {
    for arch in [NVIDIA, AMD] {
        let program = Program::build("constructors.cpp", arch, &["-O1"])?;
        assert_printed(
            &finish(&mut program.command(&[]))?,
            "12\ndestroyed\ndestroyed\n",
        );
    }
    Ok(())
}

#[test]
fn recursion_is_charged_the_back_end_s_frames() -> Result<()> {
    for arch in [NVIDIA, AMD, AMD_WAVE32] {
        let program = Program::build("recursion.c", arch, &["-O1", "-fopenmp-cuda-mode"])?;
        let descend = |depth, stack| {
            finish(
                program
                    .command(&[])
                    .arg(depth)
                    .env("LIBOMPTARGET_STACK_SIZE", stack),
            )
        };
        assert_printed(&descend("3", "1024")?, "3\n");
        assert_stopped(&descend("20", "1024")?, &["stack overflow", "descend"]);
        assert_printed(&descend("20", "4096")?, "20\n");
    }
    Ok(())
}
