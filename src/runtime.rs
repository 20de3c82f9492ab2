//! The device libraries that this command carries.
