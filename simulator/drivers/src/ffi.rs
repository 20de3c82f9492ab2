//! What crosses the C boundary.
//!
//! [`Out`], [`Text`], [`List`] and [`Buffer`] have no constructors. A value exists only as an
//! argument of an exported function, so holding one proves that the caller promised what the
//! vendor's manual asks.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_void};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use crate::error::{Error, Result};

/// Exports functions that only fail, with the `Status` that is in scope. Each takes no arguments,
/// which in C's calling convention means that it ignores them.
macro_rules! unsupported {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> Status {
            let why = concat!(stringify!($name), " is not simulated");
            Err($crate::error::Error::Unsupported.because(why).into())
        }
    )*};
}
pub(crate) use unsupported;

/// Null, or where the caller wants a result.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    pub fn set(self, value: T) -> Result {
        self.set_all([value])
    }

    /// What the caller has put there.
    ///
    /// # Safety
    /// The manual must ask the caller to put something there.
    pub unsafe fn preset(&self) -> Result<T>
    where
        T: Copy,
    {
        // SAFETY: so it is null or initialized.
        unsafe { self.0.as_ref() }
            .copied()
            .ok_or(Error::InvalidValue)
    }

    /// For results that the caller may decline.
    pub fn offer(self, value: T) {
        let _declined = self.set(value);
    }

    /// For a result that is an array, whose length the caller has been told.
    pub fn set_all(self, values: impl IntoIterator<Item = T>) -> Result {
        if self.0.is_null() {
            return Err(Error::InvalidValue);
        }
        for (index, value) in values.into_iter().enumerate() {
            // SAFETY: the caller of the export gave room for its result.
            unsafe { self.0.add(index).write_unaligned(value) };
        }
        Ok(())
    }
}

impl Out<u8> {
    /// Writes as much of `text` as fits a C string of `room` bytes.
    pub fn set_text(self, text: &str, room: usize) -> Result {
        let length = room.checked_sub(1).ok_or(Error::InvalidValue)?;
        self.set_all(text.bytes().take(length).chain([0]))
    }
}

impl Out<c_void> {
    /// Gives a `void *` its type.
    ///
    /// # Safety
    /// The manual must give the result this type, or a larger one.
    pub unsafe fn cast<T>(self) -> Out<T> {
        Out(self.0.cast())
    }
}

/// Null, or a C string.
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    pub fn get(&self) -> Result<&str> {
        if self.0.is_null() {
            return Err(Error::InvalidValue);
        }
        // SAFETY: the caller of the export gave a string that outlives the call.
        unsafe { CStr::from_ptr(self.0) }
            .to_str()
            .map_err(|_| Error::InvalidValue)
    }
}

/// Null, or an array whose length the caller gives or implies.
#[repr(transparent)]
pub struct List<T>(*const T);

impl<T> List<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// # Safety
    /// The manual must promise at least `length` elements.
    pub unsafe fn first(&self, length: usize) -> Result<&[T]> {
        match (length, self.is_null()) {
            (0, _) => Ok(&[]),
            (_, true) => Err(Error::InvalidValue),
            // SAFETY: the caller of the export gave that many.
            (_, false) => Ok(unsafe { std::slice::from_raw_parts(self.0, length) }),
        }
    }
}

/// One end of a copy: device memory, or as much host memory as the call names.
#[repr(transparent)]
pub struct Buffer(u64);

impl Buffer {
    pub fn address(self) -> u64 {
        self.0
    }
}

/// An opaque pointer-sized name for an object.
pub type Handle = u64;

/// The live objects of one kind. No handle is used twice, so a stale one is an error.
pub struct Handles<T>(Mutex<BTreeMap<Handle, Arc<T>>>);

impl<T> Handles<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    pub fn insert(&self, object: impl Into<Arc<T>>) -> Handle {
        // Small numbers have meanings of their own, such as the default streams.
        static NEXT: AtomicU64 = AtomicU64::new(0x1000);
        let handle = NEXT.fetch_add(8, Relaxed);
        self.insert_as(handle, object);
        handle
    }

    /// For a handle that is an address, which nothing else will ever have.
    pub fn insert_as(&self, handle: Handle, object: impl Into<Arc<T>>) {
        self.0.lock().insert(handle, object.into());
    }

    pub fn get(&self, handle: Handle) -> Result<Arc<T>> {
        self.0
            .lock()
            .get(&handle)
            .cloned()
            .ok_or(Error::InvalidHandle)
    }

    pub fn remove(&self, handle: Handle) -> Result<Arc<T>> {
        self.0.lock().remove(&handle).ok_or(Error::InvalidHandle)
    }

    pub fn remove_where(&self, doomed: impl Fn(&T) -> bool) {
        self.0.lock().retain(|_, object| !doomed(object));
    }

    pub fn all_where(&self, wanted: impl Fn(&T) -> bool) -> Vec<Arc<T>> {
        self.0
            .lock()
            .values()
            .filter(|object| wanted(object))
            .cloned()
            .collect()
    }
}
