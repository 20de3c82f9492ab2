//! The stand-ins behave as the drivers' manuals say, and are no kinder.

use anyhow::Result;

use crate::build::{AMD, Driver, NVIDIA, assert_printed, assert_said, assert_stopped};
use crate::process::finish;

#[test]
fn streams_overlap_and_keep_their_order() -> Result<()> {
    for arch in [NVIDIA, AMD] {
        assert_printed(&Driver::build(arch)?.run("streams")?, "ok\n");
    }
    Ok(())
}

#[test]
fn bad_ranges_launches_and_handles_are_refused() -> Result<()> {
    for arch in [NVIDIA, AMD] {
        assert_printed(&Driver::build(arch)?.run("misuse")?, "ok\n");
    }
    Ok(())
}

#[test]
fn the_image_s_registers_and_shared_memory_limit_a_launch() -> Result<()> {
    for (arch, refusal) in [
        (NVIDIA, "512 threads fit, not 513"),
        (AMD, "24576 dynamic bytes"),
    ] {
        let run = Driver::build(arch)?.run("limits")?;
        assert_printed(&run, "ok\n");
        assert_said(&run, &[refusal]);
    }
    Ok(())
}

#[test]
fn printf_waits_for_a_synchronization_and_a_trap_loses_it() -> Result<()> {
    let driver = Driver::build(NVIDIA)?;
    assert_printed(&driver.run("print")?, "launched\nkernel 1\nkernel 2\nok\n");
    assert_printed(&driver.run("print-trap")?, "launched\nkernel 1\nok\n");
    let failed = driver.run("print-assert")?;
    assert_printed(&failed, "launched\nkernel 1\nok\n");
    assert_said(&failed, &["the last words"]);
    Ok(())
}

#[test]
fn a_bad_setting_or_the_wrong_gpu_is_named() -> Result<()> {
    let driver = Driver::build(NVIDIA)?;
    for (name, value, complaint) in [
        (
            "TEAMSTACK_SIM_SEED",
            "soon",
            "TEAMSTACK_SIM_SEED is \"soon\"",
        ),
        (
            "TEAMSTACK_SIM_BITCODE",
            concat!(env!("CARGO_MANIFEST_DIR"), "/LICENSE"),
            "error: expected top-level entity",
        ),
        ("TEAMSTACK_SIM_DEVICES", "0", "from 1 to 64"),
        ("TEAMSTACK_SIM_ARCH", "sm_35", "from sm_70"),
        (
            "TEAMSTACK_SIM_ARCH",
            "sm_80",
            "the image is for sm_90, and the GPU is sm_80",
        ),
    ] {
        let run = finish(
            driver
                .command("misuse")?
                .arg(driver.image())
                .env(name, value),
        )?;
        assert_stopped(&run, &[complaint]);
    }
    Ok(())
}
