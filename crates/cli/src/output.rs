//! Results go to stdout, and all else to stderr.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};
use clap::ColorChoice;
use osdc_report::Look;

/// How results will be shown. A file gets no colour unless that is asked for.
pub fn look(choice: ColorChoice, file: Option<&Path>) -> Look {
    let color = match choice {
        ColorChoice::Auto => {
            file.is_none() && anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
        }
        choice => choice == ColorChoice::Always,
    };
    let columns = terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| usize::from(width.0));
    Look { color, width: columns.filter(|_| file.is_none()).unwrap_or(100).clamp(40, 120) }
}

pub fn results(text: &str, file: Option<&Path>) -> Result<()> {
    if let Some(file) = file {
        return std::fs::write(file, text).with_context(|| format!("cannot write `{}`", file.display()));
    }
    let mut stdout = anstream::AutoStream::always(io::stdout().lock());
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        // The reader has seen all that it wants.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

/// If stderr is closed there is nowhere left to complain.
pub fn status(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}

/// Says which repositories were not at hand, if any, and what to do about it.
pub fn unresolved(repositories: &[String]) -> Option<String> {
    let names = osdc_report::escape::line(&repositories.join(", ")).into_owned();
    (!names.is_empty())
        .then(|| format!("Not at hand, so not checked: {names}. Run `osdc-lint sync`, or pass --with OWNER/NAME=DIR."))
}

/// The end of an error about a name that nothing has.
pub fn hint<'n>(name: &str, known: impl Iterator<Item = &'n str>) -> String {
    const NAMES_OFFERED: usize = 3;
    let known: Vec<&str> = known.collect();
    match osdc_syntax::nearest(name, known.iter().copied()) {
        Some(near) => format!("; did you mean `{near}`?"),
        None if known.is_empty() => String::new(),
        None => format!("; the nearest are `{}`", osdc_syntax::closest(name, known, NAMES_OFFERED).join("`, `")),
    }
}
