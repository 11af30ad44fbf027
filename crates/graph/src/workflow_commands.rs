//! Workflow commands that GitHub has given up, in the scripts that print them.

use osdc_syntax::yaml::Scalar;

use crate::{File, Flaw, Harm, MAX_FINDINGS};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Disabled,
    Deprecated,
}

/// Each with the variable that names the file which took its place, and what to write there.
const COMMANDS: [(&str, Fate, &str, &str); 4] = [
    ("set-env", Fate::Disabled, "GITHUB_ENV", "NAME=VALUE"),
    ("add-path", Fate::Disabled, "GITHUB_PATH", "FOLDER"),
    ("set-output", Fate::Deprecated, "GITHUB_OUTPUT", "NAME=VALUE"),
    ("save-state", Fate::Deprecated, "GITHUB_STATE", "NAME=VALUE"),
];
const PRINTERS: [&str; 9] =
    ["echo", "printf", "print", "puts", "write-host", "write-output", "console.log", "core.info", "stdout.write"];
const ALLOWS_DISABLED: &str = "ACTIONS_ALLOW_UNSECURE_COMMANDS";

impl<'a> File<'a> {
    pub fn deprecated_commands(&'a self) -> Vec<Flaw<'a>> {
        let passed = self.steps().map(|step| step.with).chain(self.jobs().iter().map(|job| job.with));
        let passed = passed.filter_map(|with| with?.get("script")?.scalar());
        let scripts = self.steps().filter_map(|step| step.run).chain(passed);
        scripts.flat_map(|script| self.commands_in(script)).take(MAX_FINDINGS + 1).collect()
    }

    fn commands_in(&'a self, script: &'a Scalar<'a>) -> impl Iterator<Item = Flaw<'a>> {
        let text = script.text;
        ["::", "##["].into_iter().flat_map(|mark| text.match_indices(mark)).filter_map(move |(start, mark)| {
            let rest = &text[start + mark.len()..];
            let is_named = |name: &str| rest.strip_prefix(name).is_some_and(|rest| rest.starts_with([' ', ':', ']']));
            let (name, fate, variable, line) = COMMANDS.into_iter().find(|command| is_named(command.0))?;
            let (before, after) = (text[..start].rsplit('\n').next()?, rest.lines().next()?);
            if !is_printed(before, after) || is_fallback(text, variable) {
                return None;
            }
            let (state, harm) = match fate {
                Fate::Disabled if self.text.contains(ALLOWS_DISABLED) => {
                    ("is disabled", Harm::Slight("it works only where `ACTIONS_ALLOW_UNSECURE_COMMANDS` is true"))
                }
                Fate::Disabled => ("is disabled", Harm::Sure("the runner refuses it, and the step fails")),
                Fate::Deprecated => {
                    ("is deprecated", Harm::Slight("each run gets a warning, and GitHub means to disable it"))
                }
            };
            let span = script.at((start..start + mark.len() + name.len()).into()).span();
            let flaw = Flaw::new(harm, span, format!("the workflow command `{name}` {state}"));
            Some(flaw.help(format!("write `echo \"{line}\" >> \"${variable}\"`")))
        })
    }
}

/// Whether the text between these two parts of a line starts a line of the log, which is where the runner looks.
fn is_printed(before: &str, after: &str) -> bool {
    let is_comment = ["#", "//"].iter().any(|mark| before.trim_start().starts_with(mark)) || before.contains(" # ");
    let mut words = before.split([' ', '\t', '(', '"', '\'', '`', ';', '&', '{']).filter(|word| !word.is_empty());
    let is_filler = |word: &str| word.starts_with('-') || word.ends_with("\\n") || matches!(word, "f" | "$" | "\\");
    let is_printer = |word: &str| PRINTERS.iter().any(|it| word.to_ascii_lowercase().ends_with(it));
    let starts_line = before.ends_with("\\n") || words.rfind(|word| !is_filler(word)).is_none_or(is_printer);
    let outside_quotes = after.split(['"', '\'']).nth(1).unwrap_or_default().trim_start();
    let is_diverted = outside_quotes.starts_with(['>', '|'])
        && !["||", "| tee", ">&"].iter().any(|it| outside_quotes.starts_with(it));
    !is_comment && starts_line && !is_diverted
}

/// A script that asks whether the file is there prints the command only for a runner too old to have it.
fn is_fallback(script: &str, variable: &str) -> bool {
    let only_asks = |line: &str| {
        line.contains(variable) && ![">>", "tee", "Out-File", "Add-Content"].iter().any(|it| line.contains(it))
    };
    script.lines().filter(|line| !line.trim_start().starts_with('#')).any(only_asks)
}
