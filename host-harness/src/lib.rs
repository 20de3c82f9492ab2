//! Runs the Rust test kernels of `tests/kernels`. `docs/testing.md` shows how to add one.
//!
//! A test is a process, since a trap takes its GPU context with it and the simulator reads its seed
//! once. Inside it, [`launcher`] runs one of the [`cases`] on a [`gpu::Gpu`], which hides the vendor
//! behind [`driver::Driver`]. Outside, [`images`] links the kernels, [`machine`] picks a real driver
//! or a stand-in, and [`job`] starts the process and judges it, for `cargo test`, for the [`soak`]
//! and for the [`bundle`].

pub mod bundle;
pub mod cases;
#[path = "../../tests/openmp/catalog.rs"]
pub mod catalog;
pub mod driver;
pub mod gpu;
pub mod images;
pub mod job;
pub mod launcher;
pub mod machine;
#[path = "../../tests/kernels/src/protocol.rs"]
pub mod protocol;
pub mod soak;

use std::path::Path;

/// The root of the checkout that this was built from.
pub fn checkout() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}
