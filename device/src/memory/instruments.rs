use super::Size;
use crate::abi::KernelEnvironment;
#[inline(always)]
pub fn start(_kernel: &KernelEnvironment) {}
#[inline(always)]
pub fn finish() {}
#[inline(always)]
pub fn allocate(size: Size, push: impl Fn(Size) -> *mut u8) -> *mut u8 {
    push(size)
}
#[inline(always)]
pub fn free(block: *mut u8, size: Size, pop: impl Fn(*mut u8, Size)) {
    pop(block, size)
}
