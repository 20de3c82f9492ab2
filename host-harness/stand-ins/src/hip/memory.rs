//! Allocating, copying and filling memory.

use super::{current, stream};
use crate::context::stream::End::{self, Anywhere, Device};
use crate::context::{self, Status};
use crate::error::{Error, Result};
use crate::ffi::{Handle, Out};
use crate::machine;

fn copy_on(handle: Handle, [to, from]: [End; 2], bytes: usize) -> Status {
    // SAFETY: the manual asks for host buffers of that size.
    Ok(unsafe { stream(handle)?.copy(to, from, bytes) }?)
}

fn copy(ends: [End; 2], bytes: usize) -> Status {
    copy_on(0, ends, bytes)?;
    Ok(stream(0)?.synchronize()?)
}

/// The ends of a copy with a `hipMemcpyKind`.
fn ends(to: u64, from: u64, kind: u32) -> Result<[End; 2]> {
    match kind {
        0 | 4 /* HostToHost, Default */ => Ok([Anywhere(to), Anywhere(from)]),
        1 /* HostToDevice */ => Ok([Device(to), Anywhere(from)]),
        2 /* DeviceToHost */ => Ok([Anywhere(to), Device(from)]),
        3 /* DeviceToDevice */ => Ok([Device(to), Device(from)]),
        _ => Err(Error::InvalidValue),
    }
}

#[unsafe(no_mangle)]
extern "C" fn hipMemGetInfo(free: Out<u64>, total: Out<u64>) -> Status {
    let info = context::memory_info(current()?)?;
    Ok(free.set(info.0).and(total.set(info.1))?)
}

#[unsafe(no_mangle)]
extern "C" fn hipMalloc(address: Out<u64>, bytes: u64) -> Status {
    Ok(address.set(if bytes == 0 {
        0
    } else {
        context::alloc(current()?, bytes)?
    })?)
}

#[unsafe(no_mangle)]
extern "C" fn hipMallocAsync(address: Out<u64>, bytes: u64, handle: Handle) -> Status {
    Ok(address.set(context::alloc(stream(handle)?.gpu, bytes)?)?)
}

#[unsafe(no_mangle)]
extern "C" fn hipHostMalloc(address: Out<u64>, bytes: u64, _flags: u32) -> Status {
    Ok(address.set(machine::lock().alloc_pinned(bytes)?)?)
}

#[unsafe(no_mangle)]
extern "C" fn hipFree(address: u64) -> Status {
    Ok(context::free(current()?, address)?)
}

#[unsafe(no_mangle)]
extern "C" fn hipHostFree(address: u64) -> Status {
    Ok(context::free(current()?, address)?)
}

#[unsafe(no_mangle)]
extern "C" fn hipFreeAsync(address: u64, handle: Handle) -> Status {
    Ok(stream(handle)?.free(address)?)
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpy(to: u64, from: u64, bytes: usize, kind: u32) -> Status {
    copy(ends(to, from, kind)?, bytes)
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyAsync(
    to: u64,
    from: u64,
    bytes: usize,
    kind: u32,
    handle: Handle,
) -> Status {
    copy_on(handle, ends(to, from, kind)?, bytes)
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyHtoD(to: u64, from: u64, bytes: usize) -> Status {
    copy([Device(to), Anywhere(from)], bytes)
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyHtoDAsync(to: u64, from: u64, bytes: usize, handle: Handle) -> Status {
    copy_on(handle, [Device(to), Anywhere(from)], bytes)
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyDtoH(to: u64, from: u64, bytes: usize) -> Status {
    copy([Anywhere(to), Device(from)], bytes)
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyDtoHAsync(to: u64, from: u64, bytes: usize, handle: Handle) -> Status {
    copy_on(handle, [Anywhere(to), Device(from)], bytes)
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyDtoD(to: u64, from: u64, bytes: usize) -> Status {
    copy([Device(to), Device(from)], bytes)
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyDtoDAsync(to: u64, from: u64, bytes: usize, handle: Handle) -> Status {
    copy_on(handle, [Device(to), Device(from)], bytes)
}

#[unsafe(no_mangle)]
extern "C" fn hipMemset(address: u64, value: i32, bytes: usize) -> Status {
    Ok(stream(0)?.fill(address, [value as u8], bytes)?)
}

#[unsafe(no_mangle)]
extern "C" fn hipMemsetAsync(address: u64, value: i32, bytes: usize, handle: Handle) -> Status {
    Ok(stream(handle)?.fill(address, [value as u8], bytes)?)
}
