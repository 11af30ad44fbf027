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
use crate::args::{CommandArgs, CommandLine, LintArgs};

pub fn run(arguments: CommandLine) -> Result<Exit> {
    let CommandLine { command, lint, global } = arguments;
    if command.is_some() && lint != LintArgs::default() {
        bail!("options of `lint` go after the command's name, or stand without one");
    }
    match command.unwrap_or(CommandArgs::Lint(lint)) {
        CommandArgs::Lint(arguments) => lint::run(&arguments, &global),
        CommandArgs::Plan(arguments) => plan::run(&arguments, &global),
        CommandArgs::Why(arguments) => why::run(&arguments, &global),
        CommandArgs::Status(arguments) => status::run(&arguments, &global),
        CommandArgs::Usage(arguments) => usage::run(&arguments, &global),
        CommandArgs::Migrate(arguments) => migrate::run(&arguments, &global),
        CommandArgs::Label(arguments) => label::run(arguments, &global),
        CommandArgs::Sync(arguments) => sync::run(&arguments, &global),
        CommandArgs::Upgrade => upgrade::run(&global),
        CommandArgs::Action => action::run(&global),
        CommandArgs::Server => crate::server::run(&global),
        CommandArgs::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(
                shell,
                &mut <CommandLine as clap::CommandFactory>::command(),
                "osdc-lint",
                &mut script,
            );
            crate::output::results(&String::from_utf8_lossy(&script), None).map(|()| Exit::Clean)
        }
        CommandArgs::Rules { markdown: false } => rules::list(),
        CommandArgs::Rules { markdown: true } => rules::index(),
        CommandArgs::Explain { rule } => rules::explain(&rule),
    }
}

/// Fails on the first `--job` that is not one of the `known` ids.
fn check_jobs<'j, Ids: Iterator<Item = &'j str>>(asked: &[String], known: impl Fn() -> Ids) -> Result<()> {
    let Some(id) = asked.iter().find(|id| !known().any(|known| known.eq_ignore_ascii_case(id))) else { return Ok(()) };
    let hint = crate::output::hint(id, known());
    bail!("--job: there is no job `{id}`{hint}")
}
