//! Audits what the back ends make of the runtime, for faults that only a GPU would otherwise show.
//!
//! Each audit also runs on a planted fault, to show that it can fail.

mod barriers;
mod ir;
mod program;
mod scopes;
mod structurizer;
mod swap_loops;
