//! Where the kernels run: on a GPU of this machine, or on the simulator's stand-in for its driver.

use std::collections::BTreeMap;
use std::{env, fmt};

use anyhow::Result;
use teamstack::arch::Arch;
use teamstack::{gpu, run};

use crate::job::Job;

/// Both wave sizes of AMD, and NVIDIA.
const SIMULATED: [&str; 3] = ["sm_90", "gfx90a", "gfx1100"];
/// How the simulator reports a kernel that stopped itself.
const DELIBERATE_STOP: &str = "^teamstack simulator: (trap|failed assertion):";

#[derive(Clone, Debug)]
pub struct Machine {
    pub arch: Arch,
    /// The GPU's name; none for the simulator.
    pub gpu: Option<String>,
}

/// How the simulator interleaves a run. The default keeps warps together.
#[derive(Clone, Copy, Debug, Default)]
pub struct Schedule {
    pub seed: Option<u32>,
    pub races: bool,
}

impl Machine {
    pub fn simulated(arch: Arch) -> Self {
        Self { arch, gpu: None }
    }

    /// The first GPU of each vendor present, and the simulator for the architectures that leaves.
    pub fn all() -> Result<Vec<Self>> {
        let mut present = gpu::present();
        present.dedup_by_key(|gpu| gpu.vendor);
        let mut machines = Vec::new();
        for gpu in present {
            machines.push(Self {
                arch: gpu.arch.parse()?,
                gpu: Some(gpu.name),
            });
        }
        for arch in SIMULATED {
            if machines
                .iter()
                .all(|machine| machine.arch.processor() != arch)
            {
                machines.push(Self::simulated(arch.parse()?));
            }
        }
        Ok(machines)
    }

    /// Sets the environment in which the job finds this machine's driver.
    pub fn prepare(&self, job: &mut Job, schedule: Schedule) -> Result<()> {
        if self.gpu.is_some() {
            return Ok(());
        }
        let mut environment = stand_in_environment(&self.arch)?;
        environment.extend(
            schedule
                .seed
                .map(|seed| ("TEAMSTACK_SIM_SEED".into(), seed.to_string())),
        );
        environment.extend(
            schedule
                .races
                .then(|| ("TEAMSTACK_SIM_RACES".into(), "1".into())),
        );
        job.environment.extend(environment);
        // A race or a wild access would stop the kernel too, and must not pass for the runtime's stop.
        job.stderr
            .extend(job.stops.then(|| DELIBERATE_STOP.to_owned()));
        Ok(())
    }
}

/// Makes the stand-ins the only drivers that a process finds.
pub fn stand_in_environment(arch: &Arch) -> Result<BTreeMap<String, String>> {
    let dir = run::stand_in_dir()?.display().to_string();
    let inherited = env::var("LD_LIBRARY_PATH")
        .ok()
        .filter(|path| !path.is_empty());
    let search = inherited.map_or(dir.clone(), |path| format!("{dir}:{path}"));
    // The HIP bindings look under ROCM_PATH before they ask the loader.
    let variables = [
        ("LD_LIBRARY_PATH", search),
        ("ROCM_PATH", dir),
        ("TEAMSTACK_SIM_ARCH", arch.to_string()),
    ];
    Ok(variables
        .map(|(name, value)| (name.to_owned(), value))
        .into())
}

impl fmt::Display for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}@{}",
            self.arch,
            self.gpu.as_deref().unwrap_or("simulator").replace(' ', "_")
        )
    }
}
