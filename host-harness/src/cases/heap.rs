//! The global heap: how much of it can be used, that none is lost, and what happens when it is full.

use anyhow::{Context, Result, ensure};

use super::{Case, Linked, case};
use crate::gpu::{Gpu, Launch, Outcome, ensure_disjoint};
use crate::protocol::release;

pub const CASES: &[Case] = &[
    case!(mixed_small_sizes_fill_80_percent).linked(Linked::SmallHeap),
    case!(mixed_large_sizes_fill_80_percent).linked(Linked::SmallHeap),
    case!(a_kernel_without_init_fills_80_percent).linked(Linked::SmallHeap),
    case!(mixed_mallocs_fill_80_percent).linked(Linked::SmallHeap),
    case!(memory_freed_in_one_size_serves_another)
        .linked(Linked::SmallHeap)
        .long(),
    case!(ten_thousand_launches_leave_the_heap_as_it_began)
        .linked(Linked::SmallHeap)
        .long(),
    // The bytes asked for, the bytes in use, the capacity, and the flag to change.
    case!(exhaustion_is_reported_once)
        .linked(Linked::SmallHeap)
        .stops_with(r"\b1000000 bytes asked for, \d+ in use, capacity \d+.*--heap"),
    case!(a_size_that_overflows_is_refused)
        .linked(Linked::SmallHeap)
        .stops_with(r"18446744073709551600.*--heap"),
];

/// Workloads whose simulated counts `tests/kernels.rs` compares.
pub const COST_USUAL: Case = case!(cost_with_16_teams);
pub const COST_MANY_TEAMS: Case = case!(cost_with_160_teams);

/// On NVIDIA a full heap goes on into the driver's, which would hide that it was full.
pub fn ensure_within_heap(gpu: &mut Gpu, outcome: &Outcome, capacity: u64) -> Result<()> {
    let first = outcome
        .in_global()
        .map(|block| block.address)
        .min()
        .context("nothing spilled")?;
    let span = outcome
        .in_global()
        .map(|block| block.address + block.size - first)
        .max();
    ensure!(
        span <= Some(capacity),
        "the heap was full: some blocks are outside it"
    );
    ensure!(
        gpu.heap()?.capacity == capacity,
        "the heap was full, and grew"
    );
    Ok(())
}

/// Leaks blocks of every magnitude below 2 to the power of `bits`, from several teams.
fn fill_80_percent(gpu: &mut Gpu, kernel: &'static str, bits: u32) -> Result<()> {
    let (teams, threads) = (4, 64);
    let capacity = gpu.heap()?.capacity;
    // The shared stacks take some of it.
    let mut left = capacity * 8 / 10 + u64::from(teams) * 8192;
    let mut rows = vec![Vec::new(); (teams * threads) as usize];
    while left > 0 {
        let size = gpu.random.size(bits).clamp(1, left);
        rows[gpu.random.below(teams * threads) as usize].push(size);
        left -= size;
    }
    let launch = Launch::new(kernel, teams, threads)
        .each_thread(|team, thread| rows[(team * threads + thread) as usize].clone());
    let outcome = gpu.run_leaking(&launch.release(release::LEAK))?;

    let live: u64 = outcome.in_global().map(|block| block.size).sum();
    ensure!(
        live >= capacity * 8 / 10,
        "only {live} of {capacity} bytes are live"
    );
    ensure_within_heap(gpu, &outcome, capacity)?;
    ensure_disjoint(outcome.in_global())?;
    let in_use = gpu.heap()?.in_use;
    println!("{live} bytes live, {in_use} in use, of {capacity}");
    ensure!(
        (live..=capacity).contains(&in_use),
        "{live} bytes are live, but {in_use} are in use"
    );
    Ok(())
}

fn mixed_small_sizes_fill_80_percent(gpu: &mut Gpu) -> Result<()> {
    fill_80_percent(gpu, "hold_for_good", 13)
}

fn mixed_large_sizes_fill_80_percent(gpu: &mut Gpu) -> Result<()> {
    fill_80_percent(gpu, "hold_for_good", 17)
}

fn a_kernel_without_init_fills_80_percent(gpu: &mut Gpu) -> Result<()> {
    fill_80_percent(gpu, "hold_without_init", 13)
}

fn mixed_mallocs_fill_80_percent(gpu: &mut Gpu) -> Result<()> {
    fill_80_percent(gpu, "hold_malloc", 15)
}

/// Has one team hold more than half of the heap in blocks of `size`, and free them.
fn fill_and_free(gpu: &mut Gpu, kernel: &'static str, size: u64) -> Result<()> {
    let capacity = gpu.heap()?.capacity;
    let blocks = (capacity * 3 / 5).div_ceil(size);
    let share = |_, thread| vec![size; (blocks + 63 - u64::from(thread)) as usize / 64];
    let outcome = gpu.run(&Launch::new(kernel, 1, 64).each_thread(share))?;
    ensure_within_heap(gpu, &outcome, capacity)
        .with_context(|| format!("{kernel}, blocks of {size} bytes"))
}

fn memory_freed_in_one_size_serves_another(gpu: &mut Gpu) -> Result<()> {
    let most = gpu.heap()?.capacity * 9 / 10;
    for size in [256, 65_536, 1024, most, 4096] {
        fill_and_free(gpu, "hold_spmd", size)?;
        fill_and_free(gpu, "hold_malloc", size)?;
    }
    Ok(())
}

fn ten_thousand_launches_leave_the_heap_as_it_began(gpu: &mut Gpu) -> Result<()> {
    let before = gpu.heap()?;
    let sizes = |thread: u32| vec![24, 600 + 3000 * u64::from(thread)];
    let launch = |kernel| Launch::new(kernel, 1, 3).each_thread(|_, thread| sizes(thread));
    let launches = [
        launch("hold_spmd").release(release::LEAK),
        launch("hold_generic")
            .main_thread(|_| sizes(9))
            .release(release::LEAK),
        launch("hold_without_init"),
        launch("hold_malloc"),
    ];
    gpu.run_together(&launches, 10_000 / launches.len() as u32)?;
    let after = gpu.heap()?;
    ensure!(
        after == before,
        "the heap began as {before:?} and ended as {after:?}"
    );
    // Nor is it in pieces.
    fill_and_free(gpu, "hold_spmd", before.capacity * 9 / 10)
}

fn exhaustion_is_reported_once(gpu: &mut Gpu) -> Result<()> {
    gpu.run(&Launch::new("hold_spmd", 4, 128).each_thread(|_, _| vec![1_000_000]))
        .map(drop)
}

fn a_size_that_overflows_is_refused(gpu: &mut Gpu) -> Result<()> {
    gpu.run(&Launch::new("hold_spmd", 2, 64).each_thread(|_, _| vec![u64::MAX - 15]))
        .map(drop)
}

/// Every team's blocks stay allocated, so later teams meet a heap that earlier ones have used.
fn cost(gpu: &mut Gpu, teams: u32) -> Result<()> {
    let launch = Launch::new("hold_for_good", teams, 64).each_thread(|_, _| vec![16, 256, 2048]);
    gpu.run_leaking(&launch.release(release::LEAK)).map(drop)
}

fn cost_with_16_teams(gpu: &mut Gpu) -> Result<()> {
    cost(gpu, 16)
}

fn cost_with_160_teams(gpu: &mut Gpu) -> Result<()> {
    cost(gpu, 160)
}
