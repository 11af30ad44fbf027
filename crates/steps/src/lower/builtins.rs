//! The shell's own commands that steer a script or change its state.

use osdc_contract::Need;

use super::conditions::Operand;
use super::jumps::Jump;
use super::state::{ExitStatus, Slot, SlotId};
use super::{Circumstances, Lowering};
use crate::terms::TermIds;
use crate::{GuardId, Subject, Term, TermId, Verb};

impl Lowering<'_> {
    /// Says whether `name` is one of them. They are no invocations, since no record or rule has a use for them.
    pub(super) fn steer(&mut self, name: &str, arguments: &[TermId], context: Circumstances) -> bool {
        self.state.status = match name {
            "shopt" => {
                if arguments.iter().any(|word| self.summary.terms.masked(*word) == "nullglob") {
                    self.effect(Verb::Provides, Subject::Facility(Need::NullGlob, None), None);
                }
                ExitStatus::SUCCESS
            }
            "export" | "declare" | "typeset" | "local" | "readonly" if self.declare_computed(name, arguments) => {
                ExitStatus::SUCCESS
            }
            "true" | ":" | "alias" | "umask" | "disown" => ExitStatus::SUCCESS,
            "false" => ExitStatus::of(GuardId::NEVER),
            "wait" => ExitStatus::PRESUMED,
            "[" | "test" => {
                let inner = &arguments[..arguments.len().saturating_sub(usize::from(name == "["))];
                let words: Vec<Operand<'_>> = inner.iter().map(|word| Operand::Expanded(*word)).collect();
                ExitStatus::of(self.brackets(&words, context))
            }
            "set" => {
                self.set(arguments);
                ExitStatus::SUCCESS
            }
            "exit" | "return" => {
                if let Some(code) = arguments.first() {
                    let code = self.summary.terms.parts(code).first().copied().unwrap_or(*code);
                    self.state.status = ExitStatus { is_success: self.is_zero(code), code, ..ExitStatus::SUCCESS };
                }
                self.jump(if name == "exit" { Jump::Exit } else { Jump::Return }, context);
                return true;
            }
            "break" | "continue" => {
                let levels = self.count(arguments).unwrap_or(1);
                self.leave_round(levels, name == "break");
                return true;
            }
            "shift" => {
                let count = self.count(arguments);
                self.fork(self.get(SlotId::ARGUMENTS), &mut |this, list| this.shift(list, count));
                return true;
            }
            "let" => {
                let last = arguments.iter().map(|text| self.calculate(*text)).last();
                self.status_of_number(last.flatten())
            }
            "unset" => self.unset(arguments),
            "read" | "mapfile" | "readarray" => self.read_input(name == "read", arguments, context),
            "getopts" => self.getopts(arguments),
            "popd" => self.pop_folder(),
            _ => return false,
        };
        true
    }

    fn count(&mut self, arguments: &[TermId]) -> Option<usize> {
        arguments.first().map_or(Some(1), |count| self.known_in_run(*count)?.parse().ok())
    }

    fn shift(&mut self, list: TermId, count: Option<usize>) {
        let written = self.items_of(list);
        let is_plain = |count: usize| written.iter().take(count).all(|item| self.summary.terms.is_one_word(*item));
        let items = if count.is_some_and(is_plain) { Some(written) } else { self.list_in_run(list) };
        let (rest, status) = match items.as_ref().zip(count).map(|(items, count)| items.get(count..)) {
            Some(Some(rest)) => (self.list(rest), ExitStatus::SUCCESS),
            Some(None) => (list, ExitStatus::of(GuardId::NEVER)),
            None => (self.summary.terms.unknown(), ExitStatus::PRESUMED),
        };
        self.state.set(SlotId::ARGUMENTS, rest);
        self.state.status = status;
    }

    fn unset(&mut self, arguments: &[TermId]) -> ExitStatus {
        let names: Vec<_> = arguments.iter().filter_map(|word| self.known_in_run(*word)).collect();
        let are_functions = names.first().is_some_and(|first| first == "-f");
        for name in names.iter().filter(|name| !name.starts_with('-')) {
            match name.split_once('[') {
                Some((array, _)) => self.set_variable(array, TermId::UNKNOWN),
                None if are_functions => {
                    let slot = self.slot(Slot::Function(name.clone()));
                    self.state.set(slot, TermId::INITIAL);
                }
                None => self.unset_variable(name),
            }
        }
        ExitStatus::SUCCESS
    }

    /// `cd` and `pushd`.
    pub(super) fn change_folder(&mut self, target: Option<TermId>, keeps_old: bool) {
        let (folder, terms) = (self.get(SlotId::FOLDER), &mut self.summary.terms);
        let new = match target.filter(|path| terms.constant(*path) != Some("-")) {
            Some(path) => terms.add(Term::Path(folder, path)),
            None => terms.unknown(),
        };
        self.state.set(SlotId::FOLDER, new);
        if keeps_old {
            let folders = self.map_choices(self.get(SlotId::FOLDERS), &mut |this, folders| {
                let items = this.summary.terms.items(folders).map(|items| [items, &[folder]].concat());
                items.map_or(TermId::UNKNOWN, |items| this.list(&items))
            });
            self.state.set(SlotId::FOLDERS, folders);
        }
    }

    fn pop_folder(&mut self) -> ExitStatus {
        let folders = self.get(SlotId::FOLDERS);
        let popped = |this: &mut Self, folders| {
            let mut items = TermIds::from_slice(this.summary.terms.items(folders)?);
            items.pop().map(|top| (top, this.list(&items)))
        };
        let top = self.map_choices(folders, &mut |this, it| popped(this, it).map_or(TermId::UNKNOWN, |it| it.0));
        let rest = self.map_choices(folders, &mut |this, it| popped(this, it).map_or(TermId::UNKNOWN, |it| it.1));
        self.state.set(SlotId::FOLDER, top);
        self.state.set(SlotId::FOLDERS, rest);
        ExitStatus::SUCCESS
    }
}
