//! What the files hold that a script writes or finds in its checkout, as when it builds a matrix in one.
//!
//! A file is known by the name that the script gives it. Any program that may write makes all of them unknown.

use compact_str::{CompactString, format_compact};
use osdc_contract::Writes;

use super::Lowering;
use super::state::{Slot, SlotId};
use super::streams::Sink;
use crate::text::jq::JqLine;
use crate::{Answer, InvocationId, Question, Term, TermId};

/// Stands for every file that the script has not named.
const OTHER_FILES: Slot = Slot::File(TermId::UNKNOWN, CompactString::const_new(""));

impl Lowering<'_> {
    fn file_slot(&mut self, word: TermId) -> Option<SlotId> {
        let terms = &self.summary.terms;
        let word = if let Term::Split(inner) = terms.get(word) { *inner } else { word };
        let part = |part: &TermId| match terms.get(*part) {
            _ if *part == TermId::UNKNOWN || self.as_choice(*part).is_some() => None,
            Term::Inherited(name) => Some(format_compact!("${{{name}}}")),
            _ => Some(terms.constant(*part).map_or_else(|| format_compact!("${part:?}"), CompactString::from)),
        };
        let name: CompactString = terms.parts(&word).iter().map(part).collect::<Option<_>>()?;
        Some(self.slot(Slot::File(self.get(SlotId::FOLDER), name.trim_start_matches("./").into())))
    }

    fn is_device(&self, word: TermId) -> bool {
        let text = self.summary.terms.masked(word);
        text.starts_with("/dev/") || text.chars().all(|it| it.is_ascii_digit() || it == '-')
    }

    fn forget_where(&mut self, test: impl Fn(&str) -> bool) {
        self.slot(OTHER_FILES);
        let unknown = self.summary.terms.unknown();
        let is_meant = |id: &SlotId| matches!(self.slots.slot(*id), Slot::File(_, name) if test(name));
        for id in self.slots.ids().filter(is_meant).collect::<Vec<_>>() {
            self.state.set(id, unknown);
        }
    }

    pub(super) fn forget_files(&mut self) {
        if self.follows_contents {
            self.forget_where(|_| true);
        }
    }

    pub(super) fn forget_file(&mut self, word: TermId) {
        if self.follows_contents && !self.is_device(word) {
            let unknown = self.summary.terms.unknown();
            self.write_file(word, unknown);
        }
    }

    /// The same file may have another name in another folder, so all that end alike are forgotten.
    fn write_file(&mut self, word: TermId, text: TermId) -> Option<SlotId> {
        let Some(slot) = self.file_slot(word) else {
            self.forget_files();
            return None;
        };
        let Slot::File(_, name) = self.slots.slot(slot).clone() else { return None };
        let last = name.rsplit('/').next().unwrap_or_default();
        self.forget_where(|other| other.is_empty() || other.rsplit('/').next() == Some(last));
        self.state.set(slot, text);
        Some(slot)
    }

    pub(super) fn open_file(&mut self, word: TermId, appends: bool) -> Sink {
        if !self.follows_contents || self.is_device(word) {
            return Sink::Terminal;
        }
        let start =
            if appends { self.file_slot(word).map_or(TermId::UNKNOWN, |it| self.get(it)) } else { TermId::EMPTY };
        let start = self.map_choices(start, &mut |this, text| this.as_value(text));
        self.write_file(word, start).map_or(Sink::Terminal, Sink::File)
    }

    /// What a program does to the files, apart from its output.
    pub(super) fn change_files(&mut self, id: InvocationId, program: &str, arguments: &[TermId]) {
        if !self.follows_contents || self.fact(id, |it| it.writes) == Some(Writes::Nothing) {
            return;
        }
        let is_file = |word: &TermId| {
            self.summary
                .terms
                .masked(*word)
                .rsplit('/')
                .next()
                .is_some_and(|it| it.contains('.') && it != "." && it != "..")
        };
        match (program, arguments) {
            ("cp" | "mv", [from, to]) if is_file(to) => {
                let text = self.contents(*from);
                let text = self.as_value(text);
                if program == "mv" {
                    self.forget_file(*from);
                }
                self.write_file(*to, text);
            }
            _ => self.forget_files(),
        }
    }

    pub(super) fn contents(&mut self, word: TermId) -> TermId {
        let Some(slot) = self.follows_contents.then(|| self.file_slot(word)).flatten() else { return TermId::UNKNOWN };
        let is_untouched = self.slots.find(&OTHER_FILES).is_none_or(|others| self.get(others) == TermId::UNKNOWN);
        if self.get(slot) != TermId::UNKNOWN || !is_untouched {
            return self.get(slot);
        }
        let path = self.absolute(word);
        match self.ask(Question::Contents(path)) {
            Answer::Text(text) => self.summary.terms.add_text(text),
            _ => TermId::UNKNOWN,
        }
    }

    /// What `jq` prints.
    pub(super) fn jq(&mut self, arguments: &[TermId], input: TermId) -> TermId {
        let is_known = |this: &Self, text: TermId| text != TermId::UNKNOWN && this.summary.terms.is_one_word(text);
        let written: Vec<String> = arguments.iter().map(|it| self.summary.terms.masked(*it).into_owned()).collect();
        let jq = JqLine::read(&written).filter(|_| arguments.iter().all(|it| is_known(self, *it)));
        let Some(jq) = jq else { return self.summary.terms.unknown() };
        let input = match jq.file {
            _ if jq.reads_nothing => TermId::EMPTY,
            Some(file) => self.contents(arguments[file]),
            None => input,
        };
        self.map_choices(input, &mut |this, input| {
            let printed = this.known_in_run(input).and_then(|input| {
                let word = |index: usize| this.known_in_run(arguments[index]).map(String::from);
                jq.run(word, &input)
            });
            match printed {
                Some(text) => this.summary.terms.add_text(text),
                None => this.summary.terms.unknown(),
            }
        })
    }
}
