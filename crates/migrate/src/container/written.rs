//! How a command stands in its script, for an edit that must leave all but the command itself as it was.

use osdc_steps::Unwrapped;
use osdc_syntax::shell::{Connector, Redirect, Script, SimpleCommand, Statement, Word, WordPart};

fn holds(statement: &Statement, command: &SimpleCommand) -> bool {
    let mut found = false;
    statement.walk(&mut |it| found |= matches!(it, Statement::Command(own) if own.range == command.range));
    found
}

fn any_statement(script: &Script, test: impl Fn(&Statement) -> bool) -> bool {
    let mut found = false;
    script.each_statement(&mut |statement| found |= test(statement));
    found
}

/// Whether the script does something else if the command fails, other than to try it again or to go on.
pub(super) fn is_tested(script: &Script, command: &SimpleCommand) -> bool {
    let is_in = |statements: &[Statement]| statements.iter().any(|it| holds(it, command));
    let is_idle = |statement: &Statement| match statement {
        Statement::Command(next) => {
            matches!(next.word(0), "true" | ":" | "echo" | "sleep")
                || (next.word(0), next.word(1)) == (command.word(0), command.word(1))
        }
        _ => false,
    };
    any_statement(script, |statement| match statement {
        Statement::Not(inner) => holds(inner, command),
        Statement::If(arms, _) => arms.iter().any(|(condition, _)| is_in(condition)),
        Statement::While(repeat) => is_in(&repeat.condition),
        Statement::List(first, rest) => {
            let own = if holds(first, command) {
                Some(0)
            } else {
                rest.iter().position(|it| holds(&it.1, command)).map(|at| at + 1)
            };
            own.is_some_and(|at| rest[at..].iter().any(|(joint, next)| *joint == Connector::Or && !is_idle(next)))
        }
        _ => false,
    }) || script.words().iter().any(|word| word.range > command.range && word.variables().any(|it| it == "?"))
}

/// Whether what the command prints goes on to a variable, a file or another command.
pub(super) fn is_output_used(script: &Script, command: &SimpleCommand) -> bool {
    let is_captured = |word: &&Word| word.range.contains(command.range);
    let is_piped = |it: &Statement| matches!(it, Statement::Pipeline(stages) if stages.iter().rev().skip(1).any(|it| holds(it, command)));
    script.words().iter().any(is_captured)
        || command.output().is_some_and(|file| file.literal() != Some("/dev/null"))
        || any_statement(script, is_piped)
}

/// Whether it has an input of its own, or shares that of a loop.
pub(super) fn has_input(script: &Script, command: &SimpleCommand) -> bool {
    let is_input =
        |it: &Redirect| matches!(it, Redirect::HereDocument(_) | Redirect::HereString(_) | Redirect::Input(_));
    command.redirects.iter().any(is_input)
        || any_statement(script, |statement| match statement {
            Statement::Pipeline(stages) => stages[1..].iter().any(|it| holds(it, command)),
            Statement::While(_) => holds(statement, command),
            _ => false,
        })
}

/// Whether it stands in a loop or in a function.
pub(super) fn may_repeat(script: &Script, command: &SimpleCommand) -> bool {
    any_statement(script, |it| {
        matches!(it, Statement::For(_) | Statement::While(_) | Statement::Function(..)) && holds(it, command)
    })
}

/// Whether the shell would make something else of the word in another folder.
pub(super) fn depends_on_folder(word: &Word) -> bool {
    word.variables().any(|name| name == "PWD")
        || word.quoted_parts().any(|(part, is_quoted)| match part {
            WordPart::Substitution(_) | WordPart::Pipe(_) => true,
            _ => !is_quoted && part.literal().is_some_and(|text| text.contains(['*', '?', '['])),
        })
}

/// The redirects that stand between these words, each after a blank.
pub(super) fn redirects_among(words: &[Word], text: &str) -> String {
    let gaps =
        words.array_windows().map(|[first, second]| &text[first.range.end as usize..second.range.start as usize]);
    let redirects = gaps.map(|gap| gap.replace("\\\n", " ").trim().to_owned()).filter(|gap| !gap.is_empty());
    redirects.map(|redirect| format!(" {redirect}")).collect()
}

/// The words without those redirects. They keep their lines where there is none.
pub(super) fn only_words(words: &[Word], text: &str) -> String {
    match (words.first().zip(words.last()), redirects_among(words, text).is_empty()) {
        (Some((first, last)), true) => first.range.to(last.range).of(text).to_owned(),
        _ => words.iter().map(|word| word.range.of(text)).collect::<Vec<_>>().join(" "),
    }
}

/// What stands in front of the program, less a leading `sudo`. Gives nothing if `sudo` does more than make it root's.
pub(super) fn without_sudo<'t>(command: Unwrapped<'_>, text: &'t str) -> Option<&'t str> {
    let mut rest = text.get(command.whole.range.start as usize..command.range().start as usize)?;
    while let Some(after) = ["sudo ", "-E ", "-H "].iter().find_map(|word| rest.strip_prefix(word)) {
        rest = after.trim_start();
    }
    (!rest.starts_with('-') && !rest.contains("sudo ")).then_some(rest)
}
