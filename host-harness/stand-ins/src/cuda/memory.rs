//! Allocating, copying and filling memory.

use super::{current, stream};
use crate::context::stream::End::{self, Anywhere, Device};
use crate::context::{self, Status};
use crate::error::{Error, Result};
use crate::ffi::{Handle, Out};
use crate::machine;

fn nonzero(bytes: u64) -> Result<u64> {
    if bytes == 0 {
        Err(Error::InvalidValue)
    } else {
        Ok(bytes)
    }
}

fn alloc_pinned(address: Out<u64>, bytes: u64) -> Status {
    current()?;
    Ok(address.set(machine::lock().alloc_pinned(nonzero(bytes)?)?)?)
}

fn copy_on(handle: Handle, to: End, from: End, bytes: usize) -> Status {
    // SAFETY: the manual asks for host buffers of that size.
    Ok(unsafe { stream(handle)?.copy(to, from, bytes) }?)
}

fn copy(to: End, from: End, bytes: usize) -> Status {
    copy_on(0, to, from, bytes)?;
    Ok(stream(0)?.synchronize()?)
}

fn fill_rows<const N: usize>(
    handle: Handle,
    (address, pitch): (u64, u64),
    element: [u8; N],
    (width, height): (usize, u64),
) -> Status {
    let stream = stream(handle)?;
    let start = |row: u64| address.saturating_add(row.saturating_mul(pitch));
    Ok((0..height).try_for_each(|row| stream.fill(start(row), element, width))?)
}

#[unsafe(no_mangle)]
extern "C" fn cuMemGetInfo_v2(free: Out<u64>, total: Out<u64>) -> Status {
    let info = context::memory_info(current()?)?;
    Ok(free.set(info.0).and(total.set(info.1))?)
}

#[unsafe(no_mangle)]
extern "C" fn cuMemAlloc_v2(address: Out<u64>, bytes: u64) -> Status {
    Ok(address.set(context::alloc(current()?, nonzero(bytes)?)?)?)
}

#[unsafe(no_mangle)]
extern "C" fn cuMemAllocAsync(address: Out<u64>, bytes: u64, handle: Handle) -> Status {
    Ok(address.set(context::alloc(stream(handle)?.gpu, bytes)?)?)
}

#[unsafe(no_mangle)]
extern "C" fn cuMemAllocHost_v2(address: Out<u64>, bytes: u64) -> Status {
    alloc_pinned(address, bytes)
}

#[unsafe(no_mangle)]
extern "C" fn cuMemAllocManaged(address: Out<u64>, bytes: u64, _flags: u32) -> Status {
    alloc_pinned(address, bytes)
}

#[unsafe(no_mangle)]
extern "C" fn cuMemFree_v2(address: u64) -> Status {
    Ok(context::free(current()?, address)?)
}

#[unsafe(no_mangle)]
extern "C" fn cuMemFreeHost(address: u64) -> Status {
    Ok(context::free(current()?, address)?)
}

#[unsafe(no_mangle)]
extern "C" fn cuMemFreeAsync(address: u64, handle: Handle) -> Status {
    Ok(stream(handle)?.free(address)?)
}

#[unsafe(no_mangle)]
extern "C" fn cuMemcpyHtoD_v2(to: u64, from: u64, bytes: usize) -> Status {
    copy(Device(to), Anywhere(from), bytes)
}

#[unsafe(no_mangle)]
extern "C" fn cuMemcpyHtoDAsync_v2(to: u64, from: u64, bytes: usize, handle: Handle) -> Status {
    copy_on(handle, Device(to), Anywhere(from), bytes)
}

#[unsafe(no_mangle)]
extern "C" fn cuMemcpyDtoH_v2(to: u64, from: u64, bytes: usize) -> Status {
    copy(Anywhere(to), Device(from), bytes)
}

#[unsafe(no_mangle)]
extern "C" fn cuMemcpyDtoHAsync_v2(to: u64, from: u64, bytes: usize, handle: Handle) -> Status {
    copy_on(handle, Anywhere(to), Device(from), bytes)
}

#[unsafe(no_mangle)]
extern "C" fn cuMemcpyDtoD_v2(to: u64, from: u64, bytes: usize) -> Status {
    copy(Device(to), Device(from), bytes)
}

#[unsafe(no_mangle)]
extern "C" fn cuMemcpyDtoDAsync_v2(to: u64, from: u64, bytes: usize, handle: Handle) -> Status {
    copy_on(handle, Device(to), Device(from), bytes)
}

#[unsafe(no_mangle)]
extern "C" fn cuMemcpyPeerAsync(
    to: u64,
    _to_context: Handle,
    from: u64,
    _from_context: Handle,
    bytes: usize,
    handle: Handle,
) -> Status {
    copy_on(handle, Device(to), Device(from), bytes)
}

/// The three fills of one element type.
macro_rules! fills {
    ($element:ty: $now:ident, $later:ident, $rows:ident) => {
        #[unsafe(no_mangle)]
        extern "C" fn $now(address: u64, value: $element, count: usize) -> Status {
            Ok(stream(0)?.fill(address, value.to_le_bytes(), count)?)
        }

        #[unsafe(no_mangle)]
        extern "C" fn $later(address: u64, value: $element, count: usize, on: Handle) -> Status {
            Ok(stream(on)?.fill(address, value.to_le_bytes(), count)?)
        }

        #[unsafe(no_mangle)]
        extern "C" fn $rows(
            address: u64,
            pitch: u64,
            value: $element,
            width: usize,
            height: u64,
            on: Handle,
        ) -> Status {
            fill_rows(on, (address, pitch), value.to_le_bytes(), (width, height))
        }
    };
}

fills!(u8: cuMemsetD8_v2, cuMemsetD8Async, cuMemsetD2D8Async);
fills!(u16: cuMemsetD16_v2, cuMemsetD16Async, cuMemsetD2D16Async);
fills!(u32: cuMemsetD32_v2, cuMemsetD32Async, cuMemsetD2D32Async);
