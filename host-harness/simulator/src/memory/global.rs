//! Global memory: which ranges exist, and whose they are.

use std::collections::BTreeMap;
use std::ptr;

use super::{Block, Region, Window, relative};

#[derive(Clone, PartialEq, Eq)]
pub enum Owner {
    /// `Device::alloc`.
    Allocation,
    /// The driver's `malloc`.
    Malloc,
    Variable {
        name: String,
        constant: bool,
    },
    /// A launch's arguments and dispatch packet.
    Arguments,
    Host,
}

struct Range {
    window: Window,
    owner: Owner,
    _block: Option<Block>,
}

pub struct GlobalMemory {
    ranges: BTreeMap<u64, Range>,
    /// The ranges used last. Kernels seldom use more at a time.
    recent: [Window; 8],
    oldest: usize,
}

impl GlobalMemory {
    pub fn new() -> Self {
        Self {
            ranges: BTreeMap::new(),
            recent: [Window::EMPTY; 8],
            oldest: 0,
        }
    }

    /// Adds the first `len` bytes of a block, and returns their address.
    pub fn insert(&mut self, mut block: Block, len: u64, owner: Owner) -> u64 {
        let region = match owner {
            Owner::Variable { constant: true, .. } | Owner::Arguments => Region::Constant,
            _ => Region::Global,
        };
        let start = block.address();
        let window = Window {
            start,
            len,
            bytes: block.pointer(),
            region,
        };
        self.ranges.insert(
            start,
            Range {
                window,
                owner,
                _block: Some(block),
            },
        );
        start
    }

    /// # Safety
    /// The range must stay valid for reads and writes until it is removed.
    pub unsafe fn insert_host(&mut self, start: u64, len: u64) {
        let bytes = ptr::with_exposed_provenance_mut(start as usize);
        let window = Window {
            start,
            len,
            bytes,
            region: Region::Host,
        };
        let range = Range {
            window,
            owner: Owner::Host,
            _block: None,
        };
        let known = self.ranges.entry(start).or_insert(range);
        if known.owner == Owner::Host {
            known.window.len = known.window.len.max(len);
        }
    }

    /// Removes the range that starts at `start` if `expected` accepts its owner. Returns its size.
    pub fn remove(&mut self, start: u64, expected: impl Fn(&Owner) -> bool) -> Option<u64> {
        self.ranges
            .get(&start)
            .filter(|range| expected(&range.owner))?;
        self.recent.fill(Window::EMPTY);
        self.ranges.remove(&start).map(|range| range.window.len)
    }

    pub fn find(&self, address: u64, size: u64) -> Option<Window> {
        // Only host ranges can overlap, so only a failure looks past the nearest.
        let below = self.ranges.range(..=address).rev();
        below
            .map(|(_, range)| range.window)
            .find(|window| window.holds(address, size))
    }

    #[inline]
    pub fn find_cached(&mut self, address: u64, size: u64) -> Option<Window> {
        if let Some(window) = self
            .recent
            .iter()
            .find(|window| window.holds(address, size))
        {
            return Some(*window);
        }
        let window = self.find(address, size)?;
        self.oldest = (self.oldest + 1) % self.recent.len();
        self.recent[self.oldest] = window;
        Some(window)
    }

    /// Describes an address by the object that it is in, or near.
    pub fn describe(&self, address: u64) -> String {
        const NEAR: u64 = 4096;
        let distance = |range: &&Range| {
            let Window { start, len, .. } = range.window;
            start
                .saturating_sub(address)
                .max(address.saturating_sub(start + len))
        };
        let below = self.ranges.range(..=address).next_back();
        let above = self.ranges.range(address..).next();
        let nearest = below
            .into_iter()
            .chain(above)
            .map(|(_, range)| range)
            .min_by_key(distance);
        let Some(range) = nearest.filter(|range| distance(range) < NEAR) else {
            return if address < NEAR {
                "through a null pointer"
            } else {
                "in no allocation"
            }
            .into();
        };
        let object = match &range.owner {
            Owner::Allocation => "an allocation".to_owned(),
            Owner::Malloc => "a block from malloc".to_owned(),
            Owner::Variable { name, .. } => format!("the variable {name}"),
            Owner::Arguments => "the kernel's arguments".to_owned(),
            Owner::Host => "a range of host memory".to_owned(),
        };
        relative(address, range.window.start, range.window.len, &object)
    }
}
