//! Stopping the kernel with one message, however many threads fail at once.

use super::bytes;
use core::ffi::{CStr, c_char};
use gpu::atomic::{Atomic, Device};
use gpu::{Lanes, Shared};

const CAPACITY: usize = 512;

gpu::variables! {
    global failing: Atomic<u32, Device>;
    /// Not on the stack, of which a CUDA thread has only 1,024 bytes.
    global failure_text: Shared<[u8; CAPACITY]>;
}

/// Stops with `message`, in which each `#` stands for a number and each `$` for a C string.
///
/// Only the warp that reports evaluates `values`.
#[inline(always)]
pub fn stop_with<const N: usize>(message: &CStr, values: impl FnOnce() -> [usize; N]) -> ! {
    let lanes = wait_unless_first();
    let values = values();
    let value = |index: usize| values.get(index).copied().unwrap_or(0);
    report(
        lanes,
        message.as_ptr(),
        value(0),
        value(1),
        value(2),
        value(3),
    )
}

#[inline(always)]
pub fn stop(message: &CStr) -> ! {
    stop_with(message, || [])
}

/// Later warps wait for the trap: one of their own could cut the message off.
#[cold]
#[inline(never)]
fn wait_unless_first() -> Lanes {
    gpu::forbid_spmd_rewrite();
    let lanes = Lanes::active();
    if lanes.elect(|| failing().fetch_or(1).into()) != 0 {
        while failing().load() != 0 {
            gpu::sleep();
        }
    }
    lanes
}

#[cold]
#[inline(never)]
fn report(lanes: Lanes, message: *const c_char, a: usize, b: usize, c: usize, d: usize) -> ! {
    if lanes.is_leader() {
        let mut text = Text(0);
        let mut values = [a, b, c, d];
        text.string(c"teamstack: ".as_ptr());
        // SAFETY: the message is a C string.
        for byte in unsafe { bytes(message) } {
            let [value, b, c, d] = values;
            match byte {
                b'#' => text.number(value),
                b'$' => text.string(value as *const c_char),
                _ => {
                    text.byte(byte);
                    continue;
                }
            }
            values = [b, c, d, 0];
        }
        // SAFETY: the buffer starts as zeros, and its last byte is never written.
        unsafe { super::report_fatal(failure_text().as_ptr().cast()) };
    }
    lanes.sync();
    gpu::trap()
}

/// How much of `failure_text` is written.
struct Text(usize);

impl Text {
    #[inline(always)]
    fn byte(&mut self, byte: u8) {
        if self.0 < CAPACITY - 1 {
            // SAFETY: in bounds, and only the first thread to fail gets here.
            unsafe { failure_text().as_ptr().cast::<u8>().add(self.0).write(byte) };
            self.0 += 1;
        }
    }

    #[inline(always)]
    fn string(&mut self, text: *const c_char) {
        // SAFETY: messages pass only C strings for `$`.
        unsafe { bytes(text) }.for_each(|byte| self.byte(byte));
    }

    /// Digits come from subtraction: a 64-bit division would cost every caller registers.
    #[inline(always)]
    fn number(&mut self, mut value: usize) {
        let mut unit = 1;
        while unit <= value / 10 {
            unit *= 10;
        }
        while unit != 0 {
            let mut digit = b'0';
            while value >= unit {
                (value, digit) = (value - unit, digit + 1);
            }
            self.byte(digit);
            unit /= 10;
        }
    }
}
