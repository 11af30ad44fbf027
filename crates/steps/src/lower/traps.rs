//! The command that `trap` leaves for the end of the script.

use super::commands::Texts;
use super::state::{ExitStatus, Slot, SlotId};
use super::{Circumstances, Lowering};
use crate::{GuardId, InvocationId, TermId};

impl Lowering<'_> {
    /// Only `EXIT` is followed, since a run that goes well gets no signal and has no error.
    pub(super) fn set_trap(&mut self, id: InvocationId, arguments: &[TermId], texts: &Texts) {
        let skipped = usize::from(texts.first().is_some_and(|first| first == "--"));
        let is_exit = |signal: &str| signal == "0" || signal.eq_ignore_ascii_case("EXIT");
        let Some(at) = texts.iter().rposition(|text| is_exit(text)) else { return };
        let is_cleared = at == skipped || texts[skipped] == "-";
        let slot = self.slot(Slot::Trap);
        self.state.set(slot, if is_cleared { TermId::INITIAL } else { arguments[skipped] });
        self.traps.push((arguments[skipped], id));
    }

    pub(super) fn run_trap(&mut self) {
        let Some(slot) = self.slots.find(&Slot::Trap) else { return };
        self.fork(self.get(slot), &mut |this, text| {
            let Some(&(_, id)) = this.traps.iter().rfind(|(own, _)| *own == text) else { return };
            // The script keeps its status, unless `set -e` ends it anew.
            let is_tolerated = this.is_on(this.get(SlotId::ERREXIT)) != GuardId::ALWAYS;
            this.state.status = ExitStatus::SUCCESS;
            this.run_value(text, Some(id), Circumstances { is_tolerated, is_fatal: false, ..Circumstances::TOP });
        });
        let exits = std::mem::take(&mut self.waiting.exits);
        self.rejoin(exits);
    }
}
