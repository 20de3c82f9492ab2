//! Streams and events.

use std::ffi::c_void;

use super::{current, stream};
use crate::context::Status;
use crate::context::stream::{EVENTS, Event, STREAMS, Stream};
use crate::error::Error;
use crate::ffi::{Handle, Out};
use crate::machine::Work;

#[unsafe(no_mangle)]
extern "C" fn cuStreamCreate(handle: Out<Handle>, flags: u32) -> Status {
    Ok(handle.set(Stream::create(current()?, flags)?)?)
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamCreateWithPriority(
    handle: Out<Handle>,
    flags: u32,
    _priority: i32,
) -> Status {
    Ok(handle.set(Stream::create(current()?, flags)?)?)
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamDestroy_v2(handle: Handle) -> Status {
    Ok(STREAMS.remove(handle).map(drop)?)
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamGetFlags(handle: Handle, flags: Out<u32>) -> Status {
    Ok(flags.set(stream(handle)?.flags)?)
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamGetPriority(handle: Handle, priority: Out<i32>) -> Status {
    Ok(stream(handle).and_then(|_| priority.set(0))?)
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamSynchronize(handle: Handle) -> Status {
    Ok(stream(handle)?.synchronize()?)
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamQuery(handle: Handle) -> Status {
    Ok(stream(handle)?.query()?)
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamWaitEvent(handle: Handle, event: Handle, _flags: u32) -> Status {
    Ok(stream(handle)?.wait_for(&*EVENTS.get(event)?)?)
}

#[unsafe(no_mangle)]
extern "C" fn cuLaunchHostFunc(
    handle: Handle,
    function: Option<extern "C" fn(*mut c_void)>,
    data: *mut c_void,
) -> Status {
    Ok(stream(handle)?.call(function, data)?)
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamAddCallback(
    handle: Handle,
    callback: Option<extern "C" fn(Handle, Status, usize)>,
    data: usize,
    _flags: u32,
) -> Status {
    let callback = callback.ok_or(Error::InvalidValue)?;
    stream(handle)?.send(Work::Call(Box::new(move || callback(handle, Ok(()), data))))?;
    Ok(())
}

#[unsafe(no_mangle)]
extern "C" fn cuEventCreate(event: Out<Handle>, _flags: u32) -> Status {
    Ok(event.set(Event::create(current()?))?)
}

#[unsafe(no_mangle)]
extern "C" fn cuEventDestroy_v2(event: Handle) -> Status {
    Ok(EVENTS.remove(event).map(drop)?)
}

/// libomptarget does not look for the `_v2` of this one.
#[unsafe(no_mangle)]
extern "C" fn cuEventDestroy(event: Handle) -> Status {
    Ok(EVENTS.remove(event).map(drop)?)
}

#[unsafe(no_mangle)]
extern "C" fn cuEventRecord(event: Handle, handle: Handle) -> Status {
    Ok(stream(handle)?.record(&*EVENTS.get(event)?)?)
}

#[unsafe(no_mangle)]
extern "C" fn cuEventQuery(event: Handle) -> Status {
    Ok(EVENTS.get(event)?.query()?)
}

#[unsafe(no_mangle)]
extern "C" fn cuEventSynchronize(event: Handle) -> Status {
    Ok(EVENTS.get(event)?.synchronize()?)
}

#[unsafe(no_mangle)]
extern "C" fn cuEventElapsedTime(milliseconds: Out<f32>, start: Handle, end: Handle) -> Status {
    Ok(milliseconds.set(EVENTS.get(start)?.until(&*EVENTS.get(end)?)?)?)
}
