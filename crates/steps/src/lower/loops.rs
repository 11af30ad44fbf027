//! Statements that repeat.
//!
//! A loop is run round by round for as long as it is known whether another follows. From there on, all that a round has
//! changed is forgotten, and further rounds stand for all the rest, until one changes nothing new.

use osdc_syntax::TextRange;
use osdc_syntax::shell::{For, Statement, While};

use super::jumps::LoopEnds;
use super::state::{ExitStatus, Slot, SlotId, State};
use super::words::Globs;
use super::{Circumstances, Lowering};
use crate::{Answer, GuardId, Question, Reason, Term, TermId};

/// Of a `while` whose test is known each time.
const MAX_ROUNDS: usize = 1024;

impl Lowering<'_> {
    fn in_loop(&mut self, context: Circumstances, rounds: impl FnOnce(&mut Self, Circumstances)) {
        self.waiting.loops.push(LoopEnds::default());
        // No one round is sure to be the last.
        rounds(self, Circumstances { is_fatal: false, ..context });
        let ends = self.waiting.loops.pop().unwrap_or_default();
        self.rejoin(ends.breaks);
    }

    fn round(&mut self, body: &[Statement], context: Circumstances) {
        self.block(body, context);
        let continues = self.waiting.loops.last_mut().map(|ends| std::mem::take(&mut ends.continues));
        self.rejoin(continues.unwrap_or_default());
    }

    /// Makes unknown all that has changed since `before`. Says whether any of it was not yet in `forgotten`.
    fn forget_changes(&mut self, before: &State, input: TermId, forgotten: &mut Vec<SlotId>) -> bool {
        let count = forgotten.len();
        for id in self.state.differences(before) {
            let is_value = matches!(self.slots.slot(id), Slot::Variable(_) | Slot::File(..))
                || *self.slots.slot(id) == Slot::Unread(input)
                || matches!(id, SlotId::ARGUMENTS | SlotId::FOLDER);
            let is_written = matches!(self.slots.slot(id), Slot::Export(_) | Slot::Output(_)) || id == SlotId::CAPTURED;
            let has_changed = !self.summary.terms.are_same(self.get(id), before.get(&self.slots, id));
            // A line that every round writes alike keeps its value.
            if has_changed && (is_value || is_written && (id == SlotId::CAPTURED || count > 0)) {
                self.state.set(id, self.summary.terms.unknown());
                forgotten.extend((!forgotten.contains(&id)).then_some(id));
            }
        }
        forgotten.len() > count
    }

    pub(super) fn each(&mut self, each: &For, context: Circumstances) {
        let items = match &each.items {
            Some(words) => self.words(words, Globs::Unknown, context),
            None => self.items_of(self.get(SlotId::ARGUMENTS)),
        };
        self.state.status = ExitStatus::SUCCESS;
        let sorts_words = each.body.iter().any(|it| matches!(it, Statement::Case(..)));
        self.in_loop(context, |this, context| {
            for item in items {
                if !this.state.is_live() {
                    return;
                }
                let Some(words) = this.words_in_run(item) else {
                    this.unknown_rounds(each, context);
                    continue;
                };
                for word in words {
                    let word = if sorts_words { this.with_option_name(word) } else { word };
                    this.set_variable(&each.name, word);
                    this.round(&each.body, context);
                }
            }
        });
    }

    /// A `case` over options would take every arm for every word. So this run is asked for the name, and not for the value.
    fn with_option_name(&mut self, word: TermId) -> TermId {
        if !self.summary.terms.is_open(word) {
            return word;
        }
        let Answer::Text(name) = self.ask(Question::OptionName(word)) else { return word };
        let (terms, rest) = (&mut self.summary.terms, TextRange { start: name.len() as u32, end: u32::MAX });
        let value = if name.ends_with('=') { terms.add(Term::Part(word, rest)) } else { TermId::EMPTY };
        let name = terms.add_text(name);
        terms.join(&[name, value])
    }

    /// A list that is not known is taken to have a word, so its first round surely runs.
    fn unknown_rounds(&mut self, each: &For, context: Circumstances) {
        let (mut forgotten, mut done) = (Vec::new(), State::default());
        loop {
            let word = self.summary.terms.unknown();
            self.set_variable(&each.name, word);
            let before = self.state.clone();
            self.round(&each.body, context);
            let has_more = self.summary.guards.unknown(false);
            if !self.state.is_live() && forgotten.is_empty() {
                // The round always leaves, so what follows the loop is there for an empty list.
                self.state = before;
                self.split(has_more);
                break;
            }
            if !self.state.is_live() || !self.forget_changes(&before, context.input, &mut forgotten) {
                break;
            }
            let last = self.split(has_more);
            done = self.joined(last, done);
        }
        self.rejoin(done);
    }

    pub(super) fn repeat(&mut self, repeat: &While, context: Circumstances) {
        if repeat.condition.iter().chain(&repeat.body).any(reads_options) {
            self.pin_arguments();
        }
        self.in_loop(context, |this, context| {
            let (mut done, mut forgotten, mut status) = (State::default(), Vec::new(), ExitStatus::SUCCESS);
            for round in 1.. {
                let before = this.state.clone();
                let test = this.loop_test(repeat, context);
                let last = State { status, ..this.split(test) };
                done = this.joined(last, done);
                let first_effect = this.summary.effects.len();
                this.round(&repeat.body, context);
                status = this.state.status;
                repeat.step.iter().for_each(|step| this.statement(step, this.tested(None, context)));
                if !this.state.is_live() || !this.spend(1) {
                    break;
                }
                let goes_on = this.summary.guards.simplify(this.state.reach, before.reach);
                let goes_on = if forgotten.is_empty() { this.guard_in_run(goes_on) } else { goes_on };
                if goes_on == GuardId::NEVER {
                    this.state = State::default();
                    break;
                }
                let is_known = goes_on == GuardId::ALWAYS && forgotten.is_empty();
                if is_known && round < MAX_ROUNDS && !this.state.differences(&before).is_empty() {
                    continue;
                }
                if is_known && round == MAX_ROUNDS {
                    this.omit(Reason::TooLong, this.at);
                }
                if !this.forget_changes(&before, context.input, &mut forgotten) {
                    this.note_endless(first_effect);
                    this.end_rounds(test);
                    break;
                }
            }
            this.rejoin(done);
        });
    }

    fn loop_test(&mut self, repeat: &While, context: Circumstances) -> GuardId {
        let is_success = self.condition(&repeat.condition, self.tested(None, context));
        let test = if repeat.is_until { self.summary.guards.not(is_success) } else { is_success };
        self.guard_in_run(test)
    }

    /// The runs that are still in the loop leave it later on, in one of the ways that others have.
    fn end_rounds(&mut self, test: GuardId) {
        if test != GuardId::ALWAYS {
            return;
        }
        let has_break = self.waiting.loops.last().is_some_and(|ends| ends.breaks.is_live());
        self.state = if has_break { State { has_failed: true, ..self.state.clone() } } else { State::default() };
    }

    /// A loop over options needs their text, so this run is asked for it.
    fn pin_arguments(&mut self) {
        let Some(mut words) = self.list_in_run(self.get(SlotId::ARGUMENTS)) else { return };
        for word in &mut words {
            if let Some(text) = self.known_in_run(*word) {
                *word = self.summary.terms.add_text(text);
            }
        }
        let list: TermId = self.list(&words);
        self.state.set(SlotId::ARGUMENTS, list);
    }
}

fn reads_options(statement: &Statement) -> bool {
    let mut found = false;
    statement
        .walk(&mut |it| found |= matches!(it, Statement::Command(it) if matches!(it.word(0), "shift" | "getopts")));
    found
}
