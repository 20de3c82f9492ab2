//! What a case works with: describe a [`Launch`], run it, and look at the [`Outcome`].

use anyhow::{Context, Result, ensure};
use bytemuck::{Pod, bytes_of, bytes_of_mut, cast_slice, cast_slice_mut};

use crate::driver::{Driver, STREAMS, Shape};
use crate::protocol::{Args, Block, HeapState, Plan, Random, Tally, release};

pub fn is_simulator(device_name: &str) -> bool {
    device_name.to_lowercase().contains("simulator")
}

/// A kernel of `tests/kernels`, its shape, and what its threads are to allocate.
#[derive(Clone)]
pub struct Launch {
    kernel: &'static str,
    shape: Shape,
    plan: Plan,
    /// The sizes listed in each row of the block table.
    rows: Vec<Vec<u64>>,
}

impl Launch {
    pub fn new(kernel: &'static str, teams: u32, threads: u32) -> Self {
        let rows = vec![Vec::new(); (teams * (threads + 1)) as usize];
        Self {
            kernel,
            shape: Shape { teams, threads },
            plan: Plan::default(),
            rows,
        }
    }

    /// What each thread holds, given its team and its number in the team.
    pub fn each_thread(mut self, mut sizes: impl FnMut(u32, u32) -> Vec<u64>) -> Self {
        let threads = self.shape.threads as usize;
        for (rows, team) in self.rows.chunks_mut(threads + 1).zip(0..) {
            rows[..threads]
                .iter_mut()
                .zip(0..)
                .for_each(|(row, thread)| *row = sizes(team, thread));
        }
        self
    }

    /// What each team's main thread holds, in the kernels that have one.
    pub fn main_thread(mut self, mut sizes: impl FnMut(u32) -> Vec<u64>) -> Self {
        let threads = self.shape.threads as usize;
        self.rows
            .chunks_mut(threads + 1)
            .zip(0..)
            .for_each(|(rows, team)| rows[threads] = sizes(team));
        self
    }

    pub fn plan(self, plan: Plan) -> Self {
        Self { plan, ..self }
    }

    pub fn release(mut self, release: u32) -> Self {
        self.plan.release = release;
        self
    }

    fn describe(&self) -> String {
        let Self {
            kernel,
            shape,
            plan,
            ..
        } = self;
        format!(
            "{kernel}, {} teams of {} threads, {plan:?}",
            shape.teams, shape.threads
        )
    }
}

/// What a launch left. Having one means that no block was null, misaligned, damaged or unchecked.
pub struct Outcome {
    pub allocated: u64,
    pub in_shared: u64,
    shape: Shape,
    plan: Plan,
    table: Vec<Block>,
}

impl Outcome {
    /// The blocks of a `hold` kernel, a team at a time.
    pub fn teams(&self) -> impl Iterator<Item = impl Iterator<Item = &Block>> {
        let per_team = self.table.len() / self.shape.teams as usize;
        let was_allocated = |block: &&Block| !block.is_none() && block.address != 0;
        self.table
            .chunks(per_team)
            .map(move |table| table.iter().filter(was_allocated))
    }

    pub fn in_global(&self) -> impl Iterator<Item = &Block> {
        self.teams().flatten().filter(|block| block.in_shared == 0)
    }
}

/// The stamps find an overlap in passing. For blocks that are live together, this finds any.
pub fn ensure_disjoint<'a>(blocks: impl Iterator<Item = &'a Block>) -> Result<()> {
    let mut blocks: Vec<_> = blocks.filter(|block| block.size > 0).collect();
    blocks.sort_unstable_by_key(|block| block.address);
    let overlap = blocks
        .windows(2)
        .find(|pair| pair[0].address + pair[0].size > pair[1].address);
    ensure!(overlap.is_none(), "two live blocks overlap: {overlap:x?}");
    Ok(())
}

/// A launch whose tables are on the device.
struct Uploaded {
    address: u64,
    args: Args,
    shape: Shape,
    table: Vec<Block>,
}

pub struct Gpu {
    pub driver: Box<dyn Driver>,
    /// For the choices that a case makes.
    pub random: Random,
    small: bool,
}

impl Gpu {
    pub fn new(driver: Box<dyn Driver>, seed: u32) -> Result<Self> {
        let small = is_simulator(&driver.name()?);
        Ok(Self {
            driver,
            random: Random::new(seed, 0),
            small,
        })
    }

    /// Uses the simulator's sizes, whatever the device.
    pub fn use_small_sizes(&mut self) {
        self.small = true;
    }

    /// One size for a GPU, and one for the simulator or any other slow device.
    pub fn scaled(&self, on_gpu: u32, on_simulator: u32) -> u32 {
        if self.small { on_simulator } else { on_gpu }
    }

    /// Runs a launch, after which the heap must be empty again.
    pub fn run(&mut self, launch: &Launch) -> Result<Outcome> {
        let outcome = self.run_leaking(launch)?;
        self.ensure_heap_is_empty()
            .with_context(|| launch.describe())?;
        Ok(outcome)
    }

    pub fn run_leaking(&mut self, launch: &Launch) -> Result<Outcome> {
        Ok(self
            .run_together(std::slice::from_ref(launch), 1)?
            .remove(0))
    }

    /// Runs the launches side by side on several streams, each of them `times` over.
    pub fn run_together(&mut self, launches: &[Launch], times: u32) -> Result<Vec<Outcome>> {
        let uploaded: Vec<_> = launches
            .iter()
            .map(|launch| self.upload(launch))
            .collect::<Result<_>>()?;
        let described = || {
            launches
                .iter()
                .map(Launch::describe)
                .collect::<Vec<_>>()
                .join("; ")
        };
        for _ in 0..times {
            for (index, (launch, tables)) in launches.iter().zip(&uploaded).enumerate() {
                let started = self.driver.launch(
                    launch.kernel,
                    launch.shape,
                    index % STREAMS,
                    tables.address,
                );
                started.with_context(described)?;
            }
        }
        self.driver.synchronize().with_context(described)?;
        let outcome = |(launch, tables): (&Launch, _)| {
            let outcome = self.collect(tables).with_context(|| launch.describe())?;
            ensure!(
                outcome.allocated > 0,
                "nothing was allocated in {}",
                launch.describe()
            );
            if launch.plan.rounds == 0 {
                outcome
                    .teams()
                    .try_for_each(ensure_disjoint)
                    .with_context(|| launch.describe())?;
            }
            Ok(outcome)
        };
        launches.iter().zip(uploaded).map(outcome).collect()
    }

    /// Has a later kernel check the stamps of what a launch leaked into global memory.
    pub fn check_leaked(&mut self, leaked: &Outcome) -> Result<()> {
        let mut table = leaked.table.clone();
        // Shared memory does not outlive its team, and the kernel passes over null blocks.
        table
            .iter_mut()
            .filter(|block| block.in_shared != 0)
            .for_each(|block| block.address = 0);
        let plan = Plan {
            release: release::LEAK,
            ..leaked.plan
        };
        let tables = self.upload_table(leaked.shape, plan, table)?;
        self.driver
            .launch("check_leaked", leaked.shape, 0, tables.address)?;
        self.driver.synchronize()?;
        self.collect(tables).map(drop)
    }

    /// Runs any kernel whose argument points at one value, and returns what it made of the value.
    pub fn call<T: Pod>(&mut self, kernel: &str, shape: Shape, mut value: T) -> Result<T> {
        let address = self.driver.upload(bytes_of(&value))?;
        self.driver.launch(kernel, shape, 0, address)?;
        self.driver.synchronize()?;
        self.driver.take_back(address, bytes_of_mut(&mut value))?;
        Ok(value)
    }

    pub fn heap(&mut self) -> Result<HeapState> {
        let state = self.call(
            "heap_state",
            Shape {
                teams: 1,
                threads: 1,
            },
            HeapState::default(),
        )?;
        ensure!(state.capacity > 0, "the heap has no capacity");
        Ok(state)
    }

    pub fn ensure_heap_is_empty(&mut self) -> Result<()> {
        let in_use = self.heap()?.in_use;
        ensure!(in_use == 0, "{in_use} bytes of the heap are still in use");
        Ok(())
    }

    fn upload(&mut self, launch: &Launch) -> Result<Uploaded> {
        let depth = launch
            .rows
            .iter()
            .map(Vec::len)
            .fold(launch.plan.depth.max(1) as usize, usize::max);
        let mut table = vec![Block::NONE; launch.rows.len() * depth];
        for (row, sizes) in table.chunks_mut(depth).zip(&launch.rows) {
            row.iter_mut()
                .zip(sizes)
                .for_each(|(block, &size)| *block = Block::of(size));
        }
        let plan = Plan {
            depth: depth as u32,
            seed: self.random.below(u32::MAX),
            ..launch.plan
        };
        self.upload_table(launch.shape, plan, table)
    }

    fn upload_table(&mut self, shape: Shape, plan: Plan, table: Vec<Block>) -> Result<Uploaded> {
        let tallies = vec![Tally::default(); table.len() / plan.depth as usize];
        let blocks = self.driver.upload(cast_slice(&table))?;
        let args = Args {
            blocks,
            tallies: self.driver.upload(cast_slice(&tallies))?,
            plan,
        };
        Ok(Uploaded {
            address: self.driver.upload(bytes_of(&args))?,
            args,
            shape,
            table,
        })
    }

    fn collect(&mut self, uploaded: Uploaded) -> Result<Outcome> {
        let Uploaded {
            address,
            mut args,
            shape,
            mut table,
        } = uploaded;
        let mut tallies = vec![Tally::default(); table.len() / args.plan.depth as usize];
        self.driver.take_back(address, bytes_of_mut(&mut args))?;
        self.driver
            .take_back(args.blocks, cast_slice_mut(&mut table))?;
        self.driver
            .take_back(args.tallies, cast_slice_mut(&mut tallies))?;

        for (tally, row) in tallies.iter().zip(0..) {
            let (team, thread) = (row / (shape.threads + 1), row % (shape.threads + 1));
            ensure!(
                tally.null + tally.misaligned + tally.damaged == 0,
                "team {team}, thread {thread}: {tally:?}"
            );
        }
        let total =
            |count: fn(&Tally) -> u32| tallies.iter().map(|tally| u64::from(count(tally))).sum();
        let (allocated, checked): (u64, u64) = (total(|t| t.allocated), total(|t| t.checked));
        ensure!(
            checked >= allocated.max(1),
            "{checked} of {allocated} blocks were checked"
        );
        Ok(Outcome {
            allocated,
            in_shared: total(|t| t.in_shared),
            shape,
            plan: args.plan,
            table,
        })
    }
}
