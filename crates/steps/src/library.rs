//! The summaries of a repository, by the text of their scripts.
//!
//! Most scripts ask nothing, and have one summary. One that starts with `source "$LIBRARY"` asks which file that is, and
//! has a summary for each answer. Summaries that got the same answers so far ask the same question next, so they form a
//! tree, and finding the one for a run takes one answer for each level.

use std::sync::{Arc, PoisonError, RwLock};

use compact_str::CompactString;
use osdc_contract::Contract;
use osdc_syntax::shell::Script;
use osdc_syntax::yaml::Scalar;
use rustc_hash::FxHashMap;

use crate::{GuardId, Summary, TermId, lower};

/// A file of shell. Its id lasts as long as the library, which may be longer than one analysis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScriptId(pub u32);

/// Something that lowering had to know to go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Question {
    Text(TermId),
    /// The name of the option that a word is, up to and with any `=`.
    OptionName(TermId),
    Holds(GuardId),
    /// Which file a path leads to.
    File(TermId),
    /// What the file of the checkout at this path holds, if no earlier step may have changed it.
    Contents(TermId),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Answer {
    Unknown,
    /// Each byte of a part that is not known is [`osdc_contract::UNKNOWN`].
    Text(CompactString),
    Holds(bool),
    File(ScriptId),
}

/// The run for which a script is lowered.
pub trait Surroundings {
    /// `summary` holds the terms and guards of the question, and may be unfinished.
    fn answer(&mut self, summary: &Summary, question: Question) -> Answer;
    fn file(&self, id: ScriptId) -> ShellFile<'_>;
    /// The file that `way` leads to from another, as `/../utils.sh` does.
    fn beside(&self, start: ScriptId, way: &str) -> Option<ScriptId>;
    fn tree(&self, id: ScriptId) -> Arc<Script>;
}

#[derive(Clone, Copy)]
pub struct ShellFile<'f> {
    pub path: &'f str,
    pub text: &'f str,
}

/// The options with which a shell starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    pub errexit: bool,
    pub nounset: bool,
    pub pipefail: bool,
}

/// A script to summarise.
#[derive(Clone, Copy)]
pub enum Shell<'s> {
    Written(&'s Scalar<'s>),
    File(ScriptId),
    /// It is [`TermId::SCRIPT_INPUT`].
    Input,
    /// A program that could not be read, and so may do anything.
    Unread,
}

/// The summaries that have had the same answers so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Branch {
    /// The index of one of them.
    example: usize,
    answered: usize,
}

#[derive(Default)]
struct Index {
    written: FxHashMap<Options, FxHashMap<Box<str>, usize>>,
    others: FxHashMap<(Option<ScriptId>, Option<Options>), usize>,
    /// Where an answer leads that differs from the example's own.
    turns: FxHashMap<(Branch, Answer), usize>,
}

#[derive(Default)]
pub struct Library {
    summaries: boxcar::Vec<Summary>,
    index: RwLock<Index>,
}

impl Options {
    /// Takes in one option of `set` or of a shell: a flag's letter, or the name after `-o`.
    pub(crate) fn switch(&mut self, name: &str, is_on: bool) {
        match name {
            "e" | "errexit" => self.errexit = is_on,
            "u" | "nounset" => self.nounset = is_on,
            "pipefail" => self.pipefail = is_on,
            _ => {}
        }
    }

    /// From a line that starts a shell, such as `bash -eo pipefail {0}` or `#!/bin/sh -e`.
    pub fn of_line(line: &str) -> Self {
        let words: Vec<&str> = line.split_whitespace().skip_while(|word| !word.ends_with("sh")).skip(1).collect();
        let mut options = Self::default();
        lower::read_options(&words, |name, is_on| options.switch(name, is_on));
        options
    }
}

impl ShellFile<'_> {
    /// The options with which it starts when it is run by its path. Gives nothing if it is not shell.
    pub fn own_options(&self) -> Option<Options> {
        match self.text.lines().next().filter(|line| line.starts_with("#!")) {
            Some(line) => {
                line.split([' ', '/', '\r']).any(|it| matches!(it, "bash" | "sh")).then(|| Options::of_line(line))
            }
            None => self.path.ends_with(".sh").then(Options::default),
        }
    }
}

impl Index {
    fn first(&self, shell: Shell<'_>, options: Options) -> Option<usize> {
        match shell {
            Shell::Written(scalar) => self.written.get(&options)?.get(scalar.text).copied(),
            other => self.others.get(&key_of(other, options)).copied(),
        }
    }

    fn add_first(&mut self, shell: Shell<'_>, options: Options, summary: usize) {
        match shell {
            Shell::Written(scalar) => {
                self.written.entry(options).or_default().entry(scalar.text.into()).or_insert(summary)
            }
            other => self.others.entry(key_of(other, options)).or_insert(summary),
        };
    }
}

fn key_of(shell: Shell<'_>, options: Options) -> (Option<ScriptId>, Option<Options>) {
    match shell {
        Shell::File(file) => (Some(file), Some(options)),
        Shell::Unread => (None, None),
        Shell::Input | Shell::Written(_) => (None, Some(options)),
    }
}

impl Library {
    pub fn count(&self) -> usize {
        self.summaries.count()
    }

    /// The summary of a script that has been lowered already, if it serves every run.
    pub fn fixed(&self, shell: Shell<'_>, options: Options) -> Option<&Summary> {
        let first = self.index.read().unwrap_or_else(PoisonError::into_inner).first(shell, options);
        first.map(|index| &self.summaries[index]).filter(|summary| summary.is_fixed())
    }

    /// No lock is held while `run` is asked, so it may ask for other summaries.
    pub fn summary(
        &self,
        contract: &Contract,
        shell: Shell<'_>,
        options: Options,
        run: &mut dyn Surroundings,
    ) -> &Summary {
        let read = || self.index.read().unwrap_or_else(PoisonError::into_inner);
        let write = || self.index.write().unwrap_or_else(PoisonError::into_inner);
        let first = read().first(shell, options);
        let Some(mut example) = first else {
            let index = self.summaries.push(lower::lower(contract, shell, None, options, Vec::new(), run));
            write().add_first(shell, options, index);
            return &self.summaries[index];
        };
        for answered in 0.. {
            let known = &self.summaries[example];
            let Some((question, own)) = known.answers.get(answered) else { break };
            let answer = run.answer(known, *question);
            if answer == *own {
                continue;
            }
            let turn = (Branch { example, answered }, answer);
            let next = read().turns.get(&turn).copied();
            let Some(next) = next else {
                let given =
                    known.answers[..answered].iter().map(|(_, it)| it.clone()).chain([turn.1.clone()]).collect();
                let index = self.summaries.push(lower::lower(contract, shell, Some(&known.tree), options, given, run));
                write().turns.entry(turn).or_insert(index);
                return &self.summaries[index];
            };
            example = next;
        }
        &self.summaries[example]
    }
}
