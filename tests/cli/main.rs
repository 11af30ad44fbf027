//! The binary, end to end.

#[path = "../support/mod.rs"]
mod support;

#[cfg(unix)]
mod action;
#[cfg(unix)]
mod bad_input;
mod checkout;
#[cfg(unix)]
mod code_scanning;
mod comments;
mod config;
mod formats;
#[cfg(unix)]
mod gate;
#[cfg(unix)]
mod install;
mod properties;
#[cfg(unix)]
mod protocol;
mod released;
mod saved_files;
#[cfg(unix)]
mod server;
#[cfg(unix)]
mod styles;
mod transcripts;
mod unwrapping;
mod usage;
#[cfg(unix)]
mod writing;
