//! The `teamstack` command as a library, for the tests and the harness.

pub mod runtime;
pub mod stand_ins;
