//! Variables: assigning, exporting, making local, and what a child process sees of them.

use compact_str::CompactString;
use osdc_syntax::shell::{Assignment, Update, Visibility, WordPart};
use smallvec::SmallVec;

use super::state::{ExitStatus, Slot, SlotId};
use super::words::Globs;
use super::{Circumstances, Lowering};
use crate::text::Relation;
use crate::{Home, Subject, Term, TermId, Verb};

/// Slots with the terms to put back in them.
pub(super) type Saved = SmallVec<[(SlotId, TermId); 4]>;

impl Lowering<'_> {
    pub(super) fn variable(&mut self, name: &str) -> TermId {
        let slot = self.slot(Slot::Variable(name.into()));
        self.get(slot)
    }

    /// The same, if the script has changed it.
    pub(super) fn own_variable(&self, name: &str) -> Option<TermId> {
        let slot = self.slots.find(&Slot::Variable(name.into()))?;
        Some(self.get(slot)).filter(|term| *term != self.slots.initial(slot))
    }

    pub(super) fn set_variable(&mut self, name: &str, term: TermId) {
        if !self.state.is_live() {
            return;
        }
        let (slot, value) = (self.slot(Slot::Variable(name.into())), self.as_value(term));
        self.state.set(slot, value);
        if self.get(SlotId::ALLEXPORT) != TermId::ZERO {
            self.set_exported(name, TermId::ONE);
        }
        match name {
            "PATH" => self.effect(Verb::Provides, Subject::SearchPath, None),
            "OPTIND" => self.state.set(SlotId::FLAGS_READ, TermId::ZERO),
            _ => {}
        }
    }

    fn set_exported(&mut self, name: &str, flag: TermId) {
        let slot = self.slot(Slot::IsExported(name.into()));
        self.state.set(slot, flag);
    }

    pub(super) fn unset_variable(&mut self, name: &str) {
        let slot = self.slot(Slot::Variable(name.into()));
        self.state.set(slot, TermId::UNSET);
        self.set_exported(name, TermId::ZERO);
    }

    /// Assignments on their own, or after `export`, `local` and the like.
    pub(super) fn declare(&mut self, scope: Visibility, assignments: &[Assignment], context: Circumstances) {
        // The words of a declaration are all expanded before any is assigned.
        let early: SmallVec<[_; 2]> =
            assignments.iter().map(|it| (scope != Visibility::Plain).then(|| self.word(&it.value, context))).collect();
        for (assignment, value) in assignments.iter().zip(early) {
            self.at = assignment.range;
            let value = value.unwrap_or_else(|| self.word(&assignment.value, context));
            if assignment.update == Update::Refer {
                self.refer_to(value);
            }
            self.enter_scope(scope, &assignment.name);
            self.assign(assignment, value);
        }
        // `$?` is still that of the command before, and only a substitution gives an assignment a status.
        if scope != Visibility::Plain || !assignments.iter().any(|it| it.value.has_substitution()) {
            self.state.status = ExitStatus::SUCCESS;
        }
    }

    pub(super) fn enter_scope(&mut self, scope: Visibility, name: &str) {
        if matches!(scope, Visibility::Local | Visibility::LocalExported) && !self.calls.is_empty() {
            self.make_local(name);
        }
        if matches!(scope, Visibility::Exported | Visibility::LocalExported) {
            self.set_exported(name, TermId::ONE);
        }
    }

    fn assign(&mut self, assignment: &Assignment, value: TermId) {
        let is_array = matches!(assignment.value.parts.as_slice(), [WordPart::Array(_)]);
        let value = match assignment.update {
            Update::Keep => return,
            Update::Obscure | Update::Refer => TermId::UNKNOWN,
            Update::Replace => value,
            // Options that are added one by one, each on its own condition, would double the lists each time.
            Update::Append if is_array && self.is_many_lists(&assignment.name) => {
                let old = self.variable(&assignment.name);
                let mut items = self.items_of(old);
                items.extend(self.items_of(value));
                self.list(&items)
            }
            Update::Append => {
                let (old, added) = (self.variable(&assignment.name), is_array.then(|| self.items_of(value)));
                self.map_choices(old, &mut |this, old| match &added {
                    Some(added) => {
                        let mut items = this.items_of(old);
                        items.extend_from_slice(added);
                        this.list(&items)
                    }
                    None if this.summary.terms.items(old).is_some() => TermId::UNKNOWN,
                    None => this.summary.terms.join(&[old, value]),
                })
            }
        };
        self.set_variable(&assignment.name, value);
        self.note_setting(&assignment.name, value, assignment.range);
    }

    fn is_many_lists(&mut self, name: &str) -> bool {
        const MAX_LISTS: u8 = 4;
        let value = self.variable(name);
        self.summary.terms.leaves(value) > MAX_LISTS
    }

    /// A constant in the script's own YAML is something that a rule may point at.
    pub(super) fn note_setting(&mut self, name: &str, value: TermId, range: osdc_syntax::TextRange) {
        if self.keeps_places && self.body.home == Home::Own && self.summary.terms.text(value).is_some() {
            let name = self.summary.terms.add_text(name);
            self.effect(Verb::Provides, Subject::Variable(name, value, range), None);
        }
    }

    pub(super) fn array(&mut self, items: &[osdc_syntax::shell::Word], context: Circumstances) -> TermId {
        let has_keys = items.iter().any(|item| item.prefix().starts_with('['));
        let items = self.words(items, Globs::Unknown, context);
        if has_keys { TermId::UNKNOWN } else { self.list(&items) }
    }

    fn make_local(&mut self, name: &str) {
        let [value, flag] = [Slot::Variable(name.into()), Slot::IsExported(name.into())].map(|slot| self.slot(slot));
        let [hidden_value, hidden_flag] = [value, flag].map(|slot| self.slot(Slot::Hidden(self.calls.len(), slot)));
        if self.get(hidden_value) != TermId::INITIAL {
            return;
        }
        self.state.set(hidden_value, self.get(value));
        // The initial flag would read as "nothing is hidden".
        self.state.set(hidden_flag, Some(self.get(flag)).filter(|it| *it != TermId::INITIAL).unwrap_or(TermId::UNSET));
        self.state.set(value, TermId::UNSET);
    }

    /// Brings back what the locals of the innermost function have hidden. `before` is the state at its call.
    pub(super) fn drop_locals(&mut self, before: &super::state::State) {
        for id in self.state.differences(before) {
            let Slot::Hidden(level, slot) = *self.slots.slot(id) else { continue };
            if level == self.calls.len() {
                let (present, is_flag) = (self.get(slot), matches!(self.slots.slot(slot), Slot::IsExported(_)));
                let restored = self.map_choices(self.get(id), &mut |_, hidden| match hidden {
                    TermId::INITIAL => present,
                    TermId::UNSET if is_flag => TermId::INITIAL,
                    hidden => hidden,
                });
                self.state.set(slot, restored);
                self.state.set(id, TermId::INITIAL);
            }
        }
    }

    /// Sets a variable for one command, or takes it away. [`Self::restore`] undoes that.
    pub(super) fn lend_variable(&mut self, name: &str, value: Option<TermId>, saved: &mut Saved) {
        let slots = [Slot::Variable(name.into()), Slot::IsExported(name.into())].map(|slot| self.slot(slot));
        saved.extend(slots.map(|slot| (slot, self.get(slot))));
        let Some(value) = value else { return self.unset_variable(name) };
        self.set_variable(name, value);
        self.set_exported(name, TermId::ONE);
    }

    pub(super) fn restore(&mut self, saved: Saved) {
        for (slot, term) in saved.into_iter().rev() {
            self.state.set(slot, if term == self.slots.initial(slot) { TermId::INITIAL } else { term });
        }
    }

    /// What a child process gets for a variable that the script has changed.
    pub(super) fn exported_value(&mut self, name: &str) -> Option<TermId> {
        let value = self.own_variable(name)?;
        let (slot, flag) = (self.slot(Slot::Variable(name.into())), self.slot(Slot::IsExported(name.into())));
        let (inherited, flag) = (self.slots.initial(slot), self.get(flag));
        if let Some(known) = self.values.exported.get(&[inherited, value, flag]) {
            return Some(*known);
        }
        let exported = self.map_choices(flag, &mut |this, flag| match flag {
            _ if matches!(this.summary.terms.get(value), Term::List(_)) => TermId::UNSET,
            TermId::ONE => value,
            TermId::ZERO => TermId::UNSET,
            TermId::INITIAL => {
                let is_given = this.is(Relation::IsGiven, inherited);
                this.choice(is_given, value, inherited)
            }
            _ => TermId::UNKNOWN,
        });
        self.values.exported.insert([inherited, value, flag], exported);
        Some(exported)
    }

    /// The same for all of them.
    pub(super) fn environment(&mut self) -> Box<[(CompactString, TermId)]> {
        let changed = self.changed_slots();
        self.spend(changed.len() / 4);
        let names =
            changed.into_iter().filter_map(|(slot, _)| if let Slot::Variable(name) = slot { Some(name) } else { None });
        names.filter_map(|name| self.exported_value(&name).map(|value| (name, value))).collect()
    }
}
