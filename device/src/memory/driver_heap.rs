//! Where a full heap goes on: large pieces of the CUDA driver's, which `LIBOMPTARGET_HEAP_SIZE` sets.
//!
//! Each piece is a heap like the built-in one, and twice as large as the last if the driver has
//! that much. None goes back, so they can be searched without a lock.
//!
//! ```text
//! | cursor | map | pages |
//! ```

use algorithms::pages::{PAGE, Pages, WORD_PAGES};
use gpu::atomic::{Atomic, Device, Scope};
use gpu::{Shared, driver};
use spin::mutex::SpinMutex;

const MAX_PIECES: usize = 64;
const WORD_BYTES: usize = WORD_PAGES as usize * PAGE;
const FIRST_WORDS: u32 = ((1 << 20) / WORD_BYTES) as u32;
const MAX_WORDS: u32 = (1 << 30) / WORD_PAGES;

gpu::variables! {
    /// Entries below the count never change.
    global driver_pieces: [Shared<Pages>; MAX_PIECES];
    global driver_piece_count: Atomic<u32, Device>;
    global driver_growth: SpinMutex<()>;
}

#[inline(always)]
pub fn piece_count() -> u32 {
    driver_piece_count().load_acquire()
}

/// For an index below a count that the caller has seen, or a piece that it has memory from.
#[inline(always)]
pub fn piece(index: u32) -> Option<Pages> {
    driver_pieces().get(index as usize).map(Shared::get)
}

/// Adds a piece that holds `bytes`, unless one has been added since the caller looked.
/// Returns false if the driver has no more.
#[cold]
#[inline(never)]
pub fn grow(bytes: usize, pieces_seen: u32) -> bool {
    let Some(needed) =
        (bytes <= MAX_WORDS as usize * WORD_BYTES).then(|| bytes.div_ceil(WORD_BYTES) as u32)
    else {
        return false;
    };
    let _growing = driver_growth().lock();
    // The back end drops the ordering of the lock's own atomics.
    Device::acquire();
    let grown = piece_count() != pieces_seen || add(needed, pieces_seen);
    Device::release();
    grown
}

/// Sizes here are in words of the map.
#[inline(never)]
fn add(needed: u32, index: u32) -> bool {
    let Some(entry) = driver_pieces().get(index as usize) else {
        return false;
    };
    let last = index
        .checked_sub(1)
        .and_then(piece)
        .map_or(0, |last| last.count / WORD_PAGES);
    let mut words = (2 * last).min(MAX_WORDS).max(FIRST_WORDS.max(needed));
    let start = loop {
        match driver::malloc(8 + words as usize * (8 + WORD_BYTES) + PAGE) {
            start if !start.is_null() => break start.cast::<u64>(),
            _ if words == needed => return false,
            _ => words = (words / 2).max(needed),
        }
    };
    // SAFETY: the cursor and the map lie at the start of the new memory.
    (0..words + 1).for_each(|word| unsafe { start.add(word as usize).write(0) });
    let map = start.wrapping_add(1);
    entry.set(Pages {
        base: map
            .wrapping_add(words as usize)
            .map_addr(|end| (end + PAGE - 1) & !(PAGE - 1))
            .cast(),
        count: words * WORD_PAGES,
        map: map.cast(),
        cursor: start.cast(),
    });
    Device::release();
    driver_piece_count().store(index + 1);
    true
}
