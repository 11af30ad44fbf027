//! Reads variables, with all that `${ }` and `$(( ))` make of them.

use osdc_syntax::shell::{Absence, Expansion, Matches, Operation, Subscript, Word};

use super::state::{ExitStatus, SlotId};
use super::{Circumstances, Lowering};
use crate::terms::TermIds;
use crate::text::arithmetic::{self, Number};
use crate::text::{self, Operator, Relation};
use crate::{GuardId, Kind, Term, TermId, Verb};

/// What a part of a word comes to.
#[derive(Clone, Copy)]
pub(super) enum Expanded {
    Text(TermId),
    /// A list, as from `$@`.
    Words(TermId),
}

fn is_there(absence: Absence) -> Relation {
    if absence == Absence::Unset { Relation::IsSet } else { Relation::IsFilled }
}

impl arithmetic::Variables for Lowering<'_> {
    fn read(&mut self, name: &str) -> Number {
        let value = self.parameter(name);
        let text = self.known_in_run(value)?;
        match text.trim() {
            "" => Some(0),
            text => text
                .strip_prefix('-')
                .map_or_else(|| arithmetic::number(text), |it| arithmetic::number(it)?.checked_neg()),
        }
    }

    fn write(&mut self, name: &str, value: Number) {
        let term = self.number(value);
        self.set_variable(name, term);
    }
}

impl Lowering<'_> {
    pub(super) fn arithmetic(&mut self, text: &Word, context: Circumstances) -> Number {
        let text = self.word(text, context);
        self.calculate(text)
    }

    pub(super) fn calculate(&mut self, text: TermId) -> Number {
        let text = self.text_in_run(text);
        arithmetic::evaluate(&text, self)
    }

    pub(super) fn arithmetic_test(&mut self, text: &Word, context: Circumstances) -> ExitStatus {
        let value = self.arithmetic(text, context);
        self.status_of_number(value)
    }

    pub(super) fn status_of_number(&mut self, value: Number) -> ExitStatus {
        ExitStatus::of(value.map_or_else(|| self.summary.guards.unknown(false), |value| GuardId::of(value != 0)))
    }

    /// `$name`.
    pub(super) fn read(&mut self, name: &str, context: Circumstances) -> Expanded {
        if name == "@" {
            return Expanded::Words(self.get(SlotId::ARGUMENTS));
        }
        let value = self.parameter(name);
        self.obey_nounset(value, context);
        Expanded::Text(value)
    }

    fn obey_nounset(&mut self, value: TermId, context: Circumstances) {
        if value == TermId::UNSET {
            let is_on = self.is_on(self.get(SlotId::NOUNSET));
            self.exit_where(is_on, context);
        }
    }

    /// A variable, an argument, or one of the shell's own, as a text.
    fn parameter(&mut self, name: &str) -> TermId {
        let arguments = self.get(SlotId::ARGUMENTS);
        match (name, name.parse::<u32>()) {
            (_, Ok(0)) => self.script_path,
            (_, Ok(number)) => self.item(arguments, Some(number - 1)),
            ("BASH_SOURCE", _) => self.body.path,
            ("#", _) => self.item(arguments, None),
            ("@" | "*", _) => self.joined_words(arguments),
            ("?", _) => self.last_status(),
            // A script asks for these to learn which shell it has.
            ("BASH_VERSION" | "ZSH_VERSION", _) => TermId::PROBED,
            ("PWD", _) => self.get(SlotId::FOLDER),
            (
                "$" | "!" | "-" | "" | "_" | "RANDOM" | "SECONDS" | "LINENO" | "PIPESTATUS" | "BASH_REMATCH" | "OLDPWD",
                _,
            ) => self.summary.terms.unknown(),
            _ => {
                let value = self.variable(name);
                // The name of an array alone means its first item.
                self.map_choices(value, &mut |this, value| match this.summary.terms.items(value) {
                    Some(_) => this.item(value, Some(0)),
                    None => value,
                })
            }
        }
    }

    fn last_status(&mut self) -> TermId {
        self.doubt_status();
        let ExitStatus { is_success, code, .. } = self.state.status;
        self.choice(is_success, TermId::ZERO, code)
    }

    pub(super) fn expansion(
        &mut self,
        Expansion { name, subscript, operation }: &Expansion,
        context: Circumstances,
    ) -> Expanded {
        let is_special = matches!(name.as_str(), "BASH_SOURCE" | "PIPESTATUS" | "BASH_REMATCH");
        let (list, is_joined) = match (subscript, name.as_str()) {
            (None, "@" | "*") => (self.get(SlotId::ARGUMENTS), name == "*"),
            (Some(Subscript::Each), _) if !is_special => (self.variable(name), false),
            (Some(Subscript::Joined), _) if !is_special => (self.variable(name), true),
            _ => {
                let value = self.subscripted(name, subscript.as_ref(), context);
                return Expanded::Text(self.operate(name, value, operation, context));
            }
        };
        match self.operate_on_list(list, subscript.is_none(), operation, context) {
            Expanded::Words(list) if is_joined && self.own_variable("IFS").is_some() => {
                Expanded::Text(if self.items_of(list).len() > 1 { TermId::UNKNOWN } else { self.joined_words(list) })
            }
            Expanded::Words(list) if is_joined => Expanded::Text(self.joined_words(list)),
            other => other,
        }
    }

    fn subscripted(&mut self, name: &str, subscript: Option<&Subscript>, context: Circumstances) -> TermId {
        let index = match subscript {
            None => Some(0),
            Some(Subscript::Index(index)) => self.arithmetic(index, context),
            Some(_) => None,
        };
        let (list, index) = match index {
            Some(0) => return self.parameter(name),
            Some(index) if name != "BASH_SOURCE" => (self.variable(name), index),
            _ => return TermId::UNKNOWN,
        };
        let from_start = match index < 0 {
            true => self.list_in_run(list).map(|words| words.len() as i64 + index),
            false => Some(index),
        };
        from_start.and_then(|it| u32::try_from(it).ok()).map_or(TermId::UNKNOWN, |index| self.item(list, Some(index)))
    }

    fn operate(&mut self, name: &str, value: TermId, operation: &Operation, context: Circumstances) -> TermId {
        let (operator, first, second) = match operation {
            Operation::Fallback(absence, word) | Operation::Assign(absence, word) => {
                let is_present = self.is_present(*absence, value);
                let is_absent = self.summary.guards.not(is_present);
                let fallback = self.word_where(is_absent, word, context);
                let result = self.choice(is_present, value, fallback);
                if matches!(operation, Operation::Assign(..)) {
                    self.set_variable(name, result);
                }
                return result;
            }
            Operation::Alternative(absence, word) => {
                let is_present = self.is_present(*absence, value);
                let alternative = self.word_where(is_present, word, context);
                return self.choice(is_present, alternative, TermId::EMPTY);
            }
            Operation::Require(absence) => {
                let is_there = self.is(is_there(*absence), value);
                let is_absent = self.summary.guards.not(is_there);
                self.exit_where(is_absent, context);
                return value;
            }
            Operation::Replace(Matches::ShortestAtEnd, pattern, _)
                if matches!(name, "0" | "BASH_SOURCE") && pattern.literal() == Some("/*") =>
            {
                return self.summary.terms.add(Term::Parent(value));
            }
            Operation::Replace(matches, pattern, replacement) => {
                (Operator::Replace(*matches), self.pattern(pattern, context), self.word(replacement, context))
            }
            Operation::Slice(offset, length) => {
                let [offset, length] = self.bounds(offset, length.as_ref(), context);
                (Operator::Slice, offset, length)
            }
            Operation::Length => (Operator::Length, TermId::EMPTY, TermId::EMPTY),
            Operation::Recase(recase) => (Operator::Recase(*recase), TermId::EMPTY, TermId::EMPTY),
            Operation::Indirect => {
                let is_name =
                    |name: &str| !name.is_empty() && name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_');
                return self
                    .known_in_run(value)
                    .filter(|it| is_name(it))
                    .map_or(TermId::UNKNOWN, |it| self.parameter(&it));
            }
            Operation::Value => {
                self.obey_nounset(value, context);
                return value;
            }
            Operation::Other => return TermId::UNKNOWN,
        };
        self.obey_nounset(value, context);
        self.apply(operator, [value, first, second])
    }

    /// After shell that could not be read, a run can no longer tell that a variable is absent.
    fn is_present(&mut self, absence: Absence, value: TermId) -> GuardId {
        let may_be_set_unseen = self.summary.topics.has(Verb::MayProvide.of(Kind::Variable));
        self.is(if may_be_set_unseen { is_there(absence) } else { Relation::IsPresent(absence) }, value)
    }

    fn bounds(&mut self, offset: &Word, length: Option<&Word>, context: Circumstances) -> [TermId; 2] {
        [Some(offset), length].map(|word| {
            let Some(word) = word else { return TermId::EMPTY };
            let value = self.arithmetic(word, context);
            self.number(value)
        })
    }

    /// A word that is expanded only where the guard holds, with whatever that runs.
    fn word_where(&mut self, guard: GuardId, word: &Word, context: Circumstances) -> TermId {
        if guard == GuardId::NEVER {
            return TermId::EMPTY;
        }
        if word.literal().is_some() {
            return self.word(word, context);
        }
        let rest = self.split(guard);
        let term = self.word(word, context);
        self.rejoin(rest);
        term
    }

    fn operate_on_list(
        &mut self,
        list: TermId,
        is_arguments: bool,
        operation: &Operation,
        context: Circumstances,
    ) -> Expanded {
        Expanded::Words(match operation {
            Operation::Value | Operation::Require(_) => list,
            Operation::Length => return Expanded::Text(self.item(list, None)),
            Operation::Slice(offset, length) => {
                let bounds = self.bounds(offset, length.as_ref(), context);
                self.slice_of_list(list, is_arguments, bounds).unwrap_or(TermId::UNKNOWN)
            }
            Operation::Fallback(_, word) | Operation::Alternative(_, word) => {
                let count = self.item(list, None);
                let (is_empty, words) = (self.is_zero(count), std::slice::from_ref(word));
                let words = self.words(words, super::words::Globs::Kept, context);
                let other = self.list(&words);
                match operation {
                    Operation::Fallback(..) if words.is_empty() => list,
                    Operation::Fallback(..) => self.choice(is_empty, other, list),
                    _ => self.choice(is_empty, TermId::NO_WORDS, other),
                }
            }
            Operation::Replace(..) | Operation::Recase(_) => match self.list_in_run(list) {
                Some(words) => {
                    let changed: TermIds =
                        words.iter().map(|word| self.operate("", *word, operation, context)).collect();
                    self.list(&changed)
                }
                None => TermId::UNKNOWN,
            },
            Operation::Indirect if !is_arguments => self.map_choices(list, &mut |this, list| this.indices_of(list)),
            Operation::Assign(..) | Operation::Indirect | Operation::Other => TermId::UNKNOWN,
        })
    }

    /// `${!list[@]}`. An array with keys or gaps is never a known list.
    fn indices_of(&mut self, list: TermId) -> TermId {
        let terms = &self.summary.terms;
        let Some(items) = terms.items(list).filter(|items| items.iter().all(|it| terms.is_one_word(*it))) else {
            return TermId::UNKNOWN;
        };
        let indices: TermIds = (0..items.len() as i64).map(|index| self.number(Some(index))).collect();
        self.list(&indices)
    }

    fn slice_of_list(&mut self, list: TermId, is_arguments: bool, bounds: [TermId; 2]) -> Option<TermId> {
        let [offset, length] = bounds.map(|bound| self.summary.terms.constant(bound).map(String::from));
        let (offset, length) = (offset?, length?);
        // `$0` counts as the first of the arguments.
        let mut items = TermIds::from_iter(is_arguments.then_some(self.script_path));
        let (written, terms) = (self.items_of(list), &self.summary.terms);
        let skipped = offset.parse::<usize>().ok().and_then(|it| written.get(..it.saturating_sub(items.len())));
        let needs_no_count =
            length.is_empty() && skipped.is_some_and(|it| it.iter().all(|item| terms.is_one_word(*item)));
        items.extend(if needs_no_count { written } else { self.list_in_run(list)? });
        let range = text::slice_range(items.len(), &offset, &length)?;
        Some(self.list(&items[range]))
    }
}
