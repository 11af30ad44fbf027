//! Arguments, config, files, git and the language server. The analysis is in the other crates.

mod args;
mod commands;
mod git;
mod output;
mod repository;
mod save;
mod server;
mod sources;

use std::process::ExitCode;

use clap::Parser;
use osdc_report::escape;

use crate::args::Arguments;

/// Deep enough for the longest chain of values that the engine follows.
const STACK_BYTES: usize = 32 << 20;
const HEAP_BYTES: usize = 16 << 20;
/// Each thread reserves address space, and a repository has too few files to keep more busy.
const MAX_THREADS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Clean = 0,
    Findings = 1,
    Failure = 2,
}

pub fn main() -> ExitCode {
    // The threads start up while the arguments are parsed.
    let (pool, arguments) = (thread_pool(), Arguments::parse());
    let exit = pool.and_then(|pool| pool.install(|| commands::run(arguments))).unwrap_or_else(|error| {
        let lines: Vec<String> =
            format!("error: {error:#}").lines().map(|line| escape::line(line).into_owned()).collect();
        output::status(&lines.join("\n"));
        Exit::Failure
    });
    ExitCode::from(exit as u8)
}

fn thread_pool() -> anyhow::Result<rayon::ThreadPool> {
    let asked = std::env::var("RAYON_NUM_THREADS").ok().and_then(|count| count.parse().ok());
    let threads =
        asked.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, |it| it.get().min(MAX_THREADS)));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
    Ok(pool.start_handler(|_| widen_heap()).build()?)
}

/// glibc grows a thread's heap by one system call a page, unless the heap has once been this large. The first block
/// is mapped apart and raises the size up to which blocks come from the heap. Neither is touched, so neither is resident.
fn widen_heap() {
    for bytes in [HEAP_BYTES + (1 << 20), HEAP_BYTES] {
        drop(std::hint::black_box(Vec::<u8>::with_capacity(bytes)));
    }
}
