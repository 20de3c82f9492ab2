//! The advice of `--report` works. `openmp/programs/report.c` checks its counts.

use anyhow::{Context, Result, ensure};
use regex_lite::Regex;

use crate::project::{ARCHS, Project, source};

#[test]
fn the_advised_shared_stack_avoids_spilling() -> Result<()> {
    let file = source("openmp/programs/report.c");
    let advice = Regex::new(r"--shared-stack (\d+) would avoid spilling")?;
    for arch in ARCHS {
        let project = Project::new(arch)?;
        project.cc(&["--report", &file])?;
        let before = project.run(&[], &["spills"])?;
        let bytes = advice.captures(&before.stdout);
        let bytes = bytes.with_context(|| before.to_string())?;
        project.cc(&["--report", "--shared-stack", &bytes[1], &file])?;
        let after = project.run(&[], &["spills"])?;
        ensure!(after.stdout.contains("nothing spilled"), "{after}");
    }
    Ok(())
}
