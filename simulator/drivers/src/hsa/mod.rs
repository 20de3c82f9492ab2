//! `libhsa-runtime64.so`: as much of ROCm's HSA runtime as libomptarget uses.
//!
//! Names, numbers and layouts are those of AMD's `hsa.h` and `hsa_ext_amd.h`.

mod agents;
mod doorbells;
mod executables;
mod memory;
mod packets;
mod queues;
mod signals;
mod status;

use std::ffi::c_void;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Instant;

use crate::error::{Error, Result};
use crate::ffi::{Out, unsupported};
use crate::machine;
use status::{Code, Status};

/// The calls of `hsa_init` that no `hsa_shut_down` has matched.
static USERS: AtomicU32 = AtomicU32::new(0);

/// Timestamps count the host's nanoseconds since the runtime started.
const TIMESTAMP_HZ: u64 = 1_000_000_000;
static START: LazyLock<Instant> = LazyLock::new(Instant::now);

/// The timestamp of `instant`, or of now.
fn timestamp(instant: Option<Instant>) -> u64 {
    instant
        .unwrap_or_else(Instant::now)
        .duration_since(*START)
        .as_nanos() as u64
}

/// The answer to a `get_info` call, as the type that the header gives the attribute.
enum Info {
    Bool(bool),
    U16(u16),
    U32(u32),
    U64(u64),
    Dim16([u16; 3]),
    Dim32([u32; 3]),
    /// A string, and the room that the caller has for it.
    Text(String, usize),
    /// A string with no terminator.
    Bytes(String),
}

impl Info {
    fn write(self, out: Out<c_void>) -> Status {
        // SAFETY: the variant is the attribute's type.
        let written: Result = unsafe {
            match self {
                Self::Bool(value) => out.cast().set(value),
                Self::U16(value) => out.cast().set(value),
                Self::U32(value) => out.cast().set(value),
                Self::U64(value) => out.cast().set(value),
                Self::Dim16(value) => out.cast().set(value),
                Self::Dim32(value) => out.cast().set(value),
                Self::Text(text, room) => out.cast().set_text(&text, room),
                Self::Bytes(text) => out.cast().set_all(text.bytes()),
            }
        };
        Ok(written?)
    }
}

/// Hands each item to the program, until it says to stop.
type Visitor = Option<extern "C" fn(u64, *mut c_void) -> Status>;

fn visit(items: impl IntoIterator<Item = u64>, visitor: Visitor, data: *mut c_void) -> Status {
    let visitor = visitor.ok_or(Error::InvalidValue)?;
    items.into_iter().try_for_each(|item| visitor(item, data))
}

#[unsafe(no_mangle)]
extern "C" fn hsa_init() -> Status {
    LazyLock::force(&START);
    drop(machine::lock());
    USERS.fetch_add(1, Relaxed);
    Ok(())
}

#[unsafe(no_mangle)]
extern "C" fn hsa_shut_down() -> Status {
    let left = USERS.fetch_update(Relaxed, Relaxed, |users| users.checked_sub(1));
    left.map(drop).map_err(|_| Code::NOT_INITIALIZED)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_system_get_info(attribute: u32, value: Out<c_void>) -> Status {
    let info = match attribute {
        0 | 1 /* VERSION_MAJOR, VERSION_MINOR */ => Info::U16(1),
        2 /* TIMESTAMP */ => Info::U64(timestamp(None)),
        3 /* TIMESTAMP_FREQUENCY */ => Info::U64(TIMESTAMP_HZ),
        4 /* SIGNAL_MAX_WAIT */ => Info::U64(u64::MAX),
        _ => return Err(Code::INVALID_ARGUMENT),
    };
    info.write(value)
}

/// A fault goes to the callback of its queue, so the handler is never needed.
#[unsafe(no_mangle)]
extern "C" fn hsa_amd_register_system_event_handler(_handler: usize, _data: usize) -> Status {
    Ok(())
}

// libomptarget needs to find these. It calls them only to record and replay kernels.
unsupported! {
    hsa_amd_vmem_address_reserve hsa_amd_vmem_address_free hsa_amd_vmem_handle_create
    hsa_amd_vmem_handle_release hsa_amd_vmem_map hsa_amd_vmem_unmap hsa_amd_vmem_set_access
}
