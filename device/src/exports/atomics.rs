//! What the compiler calls for atomics that no instruction does. All are sequentially consistent.

use super::libc::memcmp;
use crate::constructs::atomic::exclusively;

/// Atomically: copies the object to `old` if that is not null, and then `new` to the object
/// likewise. If `compare`, it does the second if they are equal, else the first, and says which.
#[inline(never)]
unsafe fn transfer(
    bytes: usize,
    object: *mut u8,
    old: *mut u8,
    new: *const u8,
    compare: bool,
) -> bool {
    exclusively(object, || unsafe {
        let equal = compare && memcmp(object, old, bytes) == 0;
        for index in 0..bytes {
            let found = object.add(index).read();
            if !new.is_null() && equal == compare {
                object.add(index).write(new.add(index).read());
            }
            if !old.is_null() {
                old.add(index).write(found);
            }
        }
        equal
    })
}

#[unsafe(no_mangle)]
#[linkage = "weak"]
unsafe extern "C" fn __atomic_load(bytes: usize, object: *mut u8, value: *mut u8, _order: i32) {
    unsafe { transfer(bytes, object, value, core::ptr::null(), false) };
}

#[unsafe(no_mangle)]
#[linkage = "weak"]
unsafe extern "C" fn __atomic_store(bytes: usize, object: *mut u8, value: *const u8, _order: i32) {
    unsafe { transfer(bytes, object, core::ptr::null_mut(), value, false) };
}

#[unsafe(no_mangle)]
#[linkage = "weak"]
unsafe extern "C" fn __atomic_exchange(
    bytes: usize,
    object: *mut u8,
    new: *const u8,
    old: *mut u8,
    _order: i32,
) {
    unsafe { transfer(bytes, object, old, new, false) };
}

#[unsafe(no_mangle)]
#[linkage = "weak"]
unsafe extern "C" fn __atomic_compare_exchange(
    bytes: usize,
    object: *mut u8,
    expected: *mut u8,
    new: *const u8,
    _success: i32,
    _failure: i32,
) -> bool {
    unsafe { transfer(bytes, object, expected, new, true) }
}
