//! Arguments, config, files, git and the language server. The analysis is in the other crates.

mod args;
mod commands;
mod git;
mod output;
mod repository;
mod save;
mod server;
mod sources;
mod threads;

use std::process::ExitCode;

use clap::Parser;
use osdc_report::escape;

use crate::args::CommandLine;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Clean = 0,
    Findings = 1,
    Failure = 2,
}

fn run() -> anyhow::Result<Exit> {
    // Nearly every command needs it, and another thread is idle until then.
    rayon::spawn(|| _ = osdc_contract::Contract::built_in());
    commands::run(CommandLine::parse())
}

pub fn main() -> ExitCode {
    let exit = threads::run(run).unwrap_or_else(|error| {
        let lines: Vec<String> =
            format!("error: {error:#}").lines().map(|line| escape::line(line).into_owned()).collect();
        output::status(&lines.join("\n"));
        Exit::Failure
    });
    ExitCode::from(exit as u8)
}
