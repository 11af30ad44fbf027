//! A command as it is written, for those who edit its text. It is read by the same matcher as a lowered one.

use std::borrow::Cow;

use osdc_contract::{Contract, Program, Runs, UNKNOWN};
use osdc_syntax::TextRange;
use osdc_syntax::shell::{SimpleCommand, Word};

/// What is left of a command without the programs that only wrap it, such as `sudo` and `timeout`.
#[derive(Clone, Copy)]
pub struct Unwrapped<'w> {
    contract: &'w Contract,
    pub whole: &'w SimpleCommand,
    /// The program and its arguments. Never empty.
    pub words: &'w [Word],
    pub is_elevated: bool,
}

fn masked(words: &[Word]) -> Vec<Cow<'_, str>> {
    let mask = |word: &'_ Word| -> String {
        word.parts.iter().map(|part| part.literal().map_or(UNKNOWN.to_string(), String::from)).collect()
    };
    words.iter().map(|word| word.literal().map_or_else(|| mask(word).into(), Cow::Borrowed)).collect()
}

impl<'w> Unwrapped<'w> {
    pub fn new(contract: &'w Contract, whole: &'w SimpleCommand) -> Self {
        let mut command = Self { contract, whole, words: &whole.words, is_elevated: false };
        loop {
            let (program, arguments) = (command.program(), masked(command.arguments()));
            let is_prefix =
                matches!(program, "exec" | "command") && arguments.first().is_some_and(|it| !it.starts_with('-'));
            let wrapped = contract.wrapped(program, &arguments, &contract.read(program, &arguments));
            let start = match wrapped.filter(|it| matches!(it.how, Runs::Program | Runs::Function)) {
                Some(wrapped) => wrapped.start,
                None if is_prefix => 0,
                None => return command,
            };
            command.is_elevated |= wrapped.is_some_and(|it| it.by.elevates);
            command.words = &command.words[1 + start..];
        }
    }

    /// From the program to the last argument.
    pub fn range(self) -> TextRange {
        self.words[0].range.to(self.whole.range)
    }

    /// Without its folder. Empty if it is computed.
    pub fn program(self) -> &'w str {
        self.word(0).rsplit('/').next().unwrap_or_default()
    }

    /// The nth word if it is plain text, else the empty string.
    pub fn word(self, index: usize) -> &'w str {
        self.words.get(index).and_then(Word::literal).unwrap_or_default()
    }

    pub fn arguments(self) -> &'w [Word] {
        &self.words[1..]
    }

    /// Whether its program and first operands are `phrase`, such as `docker run`.
    pub fn is(self, phrase: &str) -> bool {
        self.contract.is_phrase(self.program(), &masked(self.arguments()), phrase)
    }

    /// The phrase of the first record that holds for it and states a fact.
    pub fn phrase_with(self, fact: impl Fn(&Program) -> bool) -> Option<&'w str> {
        let usages = self.contract.read(self.program(), &masked(self.arguments())).usages.into_iter();
        usages.map(|id| self.contract.programs.usage(id)).find(|it| fact(it.record)).map(|it| it.phrase)
    }
}
