//! Streams and events.

use std::ffi::c_void;

use super::{current, stream};
use crate::context::Status;
use crate::context::stream::{EVENTS, Event, STREAMS, Stream};
use crate::ffi::{Handle, Out};

#[unsafe(no_mangle)]
extern "C" fn hipStreamCreate(handle: Out<Handle>) -> Status {
    Ok(handle.set(Stream::create(current()?, 0)?)?)
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamCreateWithFlags(handle: Out<Handle>, flags: u32) -> Status {
    Ok(handle.set(Stream::create(current()?, flags)?)?)
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamDestroy(handle: Handle) -> Status {
    Ok(STREAMS.remove(handle).map(drop)?)
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamSynchronize(handle: Handle) -> Status {
    Ok(stream(handle)?.synchronize()?)
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamQuery(handle: Handle) -> Status {
    Ok(stream(handle)?.query()?)
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamWaitEvent(handle: Handle, event: Handle, _flags: u32) -> Status {
    Ok(stream(handle)?.wait_for(&*EVENTS.get(event)?)?)
}

#[unsafe(no_mangle)]
extern "C" fn hipLaunchHostFunc(
    handle: Handle,
    function: Option<extern "C" fn(*mut c_void)>,
    data: *mut c_void,
) -> Status {
    Ok(stream(handle)?.call(function, data)?)
}

#[unsafe(no_mangle)]
extern "C" fn hipEventCreate(event: Out<Handle>) -> Status {
    Ok(event.set(Event::create(current()?))?)
}

#[unsafe(no_mangle)]
extern "C" fn hipEventCreateWithFlags(event: Out<Handle>, _flags: u32) -> Status {
    Ok(event.set(Event::create(current()?))?)
}

#[unsafe(no_mangle)]
extern "C" fn hipEventDestroy(event: Handle) -> Status {
    Ok(EVENTS.remove(event).map(drop)?)
}

#[unsafe(no_mangle)]
extern "C" fn hipEventRecord(event: Handle, handle: Handle) -> Status {
    Ok(stream(handle)?.record(&*EVENTS.get(event)?)?)
}

#[unsafe(no_mangle)]
extern "C" fn hipEventQuery(event: Handle) -> Status {
    Ok(EVENTS.get(event)?.query()?)
}

#[unsafe(no_mangle)]
extern "C" fn hipEventSynchronize(event: Handle) -> Status {
    Ok(EVENTS.get(event)?.synchronize()?)
}

#[unsafe(no_mangle)]
extern "C" fn hipEventElapsedTime(milliseconds: Out<f32>, start: Handle, end: Handle) -> Status {
    Ok(milliseconds.set(EVENTS.get(start)?.until(&*EVENTS.get(end)?)?)?)
}
