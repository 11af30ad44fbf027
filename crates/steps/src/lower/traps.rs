//! The command that `trap` leaves for the end of the script.

use super::commands::Texts;
use super::state::{ExitStatus, Slot, SlotId};
use super::{Circumstances, Lowering};
use crate::{InvocationId, TermId};

impl Lowering<'_> {
    /// Only the trap for `EXIT` is run, since a run that goes well gets no signal and has no error.
    pub(super) fn set_trap(&mut self, id: InvocationId, arguments: &[TermId], texts: &Texts) {
        let skipped = usize::from(texts.first().is_some_and(|first| first == "--"));
        let exit_at = texts.iter().rposition(|signal| signal == "0" || signal.eq_ignore_ascii_case("EXIT"));
        let pardon = if texts.get(skipped).is_some_and(|text| ends_well(text)) { TermId::ONE } else { TermId::INITIAL };
        for (slot, is_named) in
            [(Slot::PardonAtExit, exit_at.is_some()), (Slot::PardonOnError, texts.iter().any(|it| it == "ERR"))]
        {
            if is_named {
                let slot = self.slot(slot);
                self.state.set(slot, pardon);
            }
        }
        let Some(at) = exit_at else { return };
        let is_cleared = at == skipped || texts[skipped] == "-";
        let slot = self.slot(Slot::Trap);
        self.state.set(slot, if is_cleared { TermId::INITIAL } else { arguments[skipped] });
        self.traps.push((arguments[skipped], id));
    }

    /// `exec` hands the process to a program, and no trap runs after that.
    pub(super) fn drop_trap(&mut self) {
        if let Some(slot) = self.slots.find(&Slot::Trap) {
            self.state.set(slot, TermId::INITIAL);
        }
    }

    /// Whether a failure here leaves the script's status as it is, because of a trap.
    pub(super) fn is_pardoned(&self, context: Circumstances) -> bool {
        let mut pardons =
            [Slot::PardonAtExit, Slot::PardonOnError].into_iter().filter_map(|slot| self.slots.find(&slot));
        pardons.any(|slot| self.get(slot) != TermId::UNSET)
            || context.is_in_trap && self.get(SlotId::ERREXIT) != TermId::ONE
    }

    pub(super) fn run_trap(&mut self) {
        let Some(slot) = self.slots.find(&Slot::Trap) else { return };
        self.fork(self.get(slot), &mut |this, text| {
            let Some(&(_, id)) = this.traps.iter().rfind(|(own, _)| *own == text) else { return };
            this.state.status = ExitStatus::SUCCESS;
            this.run_value(text, Some(id), Circumstances { is_in_trap: true, is_fatal: false, ..Circumstances::TOP });
        });
        let exits = std::mem::take(&mut self.waiting.exits);
        self.rejoin(exits);
    }
}

/// Whether the last command of a text is `exit 0`, and no other is an `exit`.
fn ends_well(text: &str) -> bool {
    let last = text.rsplit([';', '\n']).map(str::trim).find(|command| !command.is_empty());
    last == Some("exit 0") && text.matches("exit").count() == 1
}
