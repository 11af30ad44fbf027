//! The binary, end to end.

#[path = "../support/mod.rs"]
mod support;

mod config;
mod formats;
mod saved_files;
mod usage;
