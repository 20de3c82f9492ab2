//! How the runtime cooperates with clang, checked on what the real compiler and linkers produce.

mod libraries;
mod linking;
mod names;
mod optimizer;
#[path = "../openmp/process.rs"]
mod process;
mod project;
mod repairs;
mod report;
mod symbols;
mod warnings;
