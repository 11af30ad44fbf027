//! The options of `set`, and those with which a shell is started.

use super::Lowering;
use super::state::SlotId;
use crate::{Options, TermId};

/// Calls `switch` with each flag's letter or long name, and gives the index of the first word that is no option.
pub(crate) fn read_options(words: &[impl AsRef<str>], mut switch: impl FnMut(&str, bool)) -> usize {
    let mut at = 0;
    while let Some(word) = words.get(at).map(AsRef::as_ref).filter(|word| word.starts_with(['-', '+'])) {
        at += 1;
        if matches!(word, "-" | "--") {
            switch("--", true);
            break;
        }
        let flags = if word.starts_with("--") { "" } else { &word[1..] };
        for flag in flags.matches(|_| true) {
            let name =
                if matches!(flag, "o" | "O") { words.get(at).inspect(|_| at += 1).map(AsRef::as_ref) } else { None };
            switch(name.unwrap_or(flag), word.starts_with('-'));
        }
    }
    at
}

fn flag(is_on: bool) -> TermId {
    if is_on { TermId::ONE } else { TermId::INITIAL }
}

impl Lowering<'_> {
    pub(super) fn start_with(&mut self, options: Options) {
        self.state.set(SlotId::ERREXIT, flag(options.errexit));
        self.state.set(SlotId::NOUNSET, flag(options.nounset));
        self.state.set(SlotId::PIPEFAIL, flag(options.pipefail));
        self.state.set(SlotId::ALLEXPORT, flag(false));
    }

    pub(super) fn set(&mut self, arguments: &[TermId]) {
        let words: Vec<_> = arguments.iter().map(|word| self.summary.terms.masked(*word)).collect();
        let mut replaces_arguments = false;
        let first_operand = read_options(&words, |name, is_on| match name {
            "e" | "errexit" => self.state.set(SlotId::ERREXIT, flag(is_on)),
            "u" | "nounset" => self.state.set(SlotId::NOUNSET, flag(is_on)),
            "a" | "allexport" => self.state.set(SlotId::ALLEXPORT, flag(is_on)),
            "pipefail" => self.state.set(SlotId::PIPEFAIL, flag(is_on)),
            _ => replaces_arguments |= name == "--",
        });
        if replaces_arguments || first_operand < arguments.len() {
            let list = self.list(&arguments[first_operand..]);
            self.state.set(SlotId::ARGUMENTS, list);
        }
    }
}
