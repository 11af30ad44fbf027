//! One module a command.

mod lint;
mod rules;

use anyhow::{Result, bail};

use crate::Exit;
use crate::args::{Arguments, Command, Lint};

pub fn run(arguments: Arguments) -> Result<Exit> {
    let Arguments { command, lint, global } = arguments;
    if command.is_some() && lint != Lint::default() {
        bail!("options of `lint` go after the command's name, or stand without one");
    }
    match command.unwrap_or(Command::Lint(lint)) {
        Command::Lint(arguments) => lint::run(&arguments, &global),
        Command::Rules => rules::list(),
        Command::Explain { rule } => rules::explain(&rule),
    }
}
