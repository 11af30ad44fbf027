//! One module a command.

mod action;
mod action_base;
mod action_event;
mod event;
mod gaps;
mod label;
mod lint;
pub mod migrate;
mod organisation;
mod plan;
mod rules;
mod status;
pub mod sync;
mod upgrade;
mod usage;
mod why;

use anyhow::{Result, bail};

use crate::Exit;
use crate::args::{Command, CommandLine, Lint};

pub fn run(arguments: CommandLine) -> Result<Exit> {
    let CommandLine { command, lint, global } = arguments;
    if command.is_some() && lint != Lint::default() {
        bail!("options of `lint` go after the command's name, or stand without one");
    }
    match command.unwrap_or(Command::Lint(lint)) {
        Command::Lint(arguments) => lint::run(&arguments, &global),
        Command::Plan(arguments) => plan::run(&arguments, &global),
        Command::Why(arguments) => why::run(&arguments, &global),
        Command::Status(arguments) => status::run(&arguments, &global),
        Command::Usage(arguments) => usage::run(&arguments, &global),
        Command::Migrate(arguments) => migrate::run(&arguments, &global),
        Command::Label(arguments) => label::run(arguments, &global),
        Command::Sync(arguments) => sync::run(&arguments, &global),
        Command::Upgrade => upgrade::run(&global),
        Command::Action => action::run(&global),
        Command::Server => crate::server::run(&global),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(
                shell,
                &mut <CommandLine as clap::CommandFactory>::command(),
                "osdc-lint",
                &mut script,
            );
            crate::output::results(&String::from_utf8_lossy(&script), None).map(|()| Exit::Clean)
        }
        Command::Rules { markdown: false } => rules::list(),
        Command::Rules { markdown: true } => rules::index(),
        Command::Explain { rule } => rules::explain(&rule),
    }
}

/// Fails on the first `--job` that is not one of the `known` ids.
fn check_jobs<'j, Ids: Iterator<Item = &'j str>>(asked: &[String], known: impl Fn() -> Ids) -> Result<()> {
    let Some(id) = asked.iter().find(|id| !known().any(|known| known.eq_ignore_ascii_case(id))) else { return Ok(()) };
    let hint = crate::output::hint(id, known());
    bail!("--job: there is no job `{id}`{hint}")
}
