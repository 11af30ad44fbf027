//! The binary, end to end.

#[path = "../support/mod.rs"]
mod support;

mod config;
mod formats;
mod saved_files;
#[cfg(unix)]
mod transcripts;
mod usage;
