//! All that a shell remembers, as one value that branches split and join.

use std::rc::Rc;

use compact_str::CompactString;
use rustc_hash::FxHashMap;

use super::Lowering;
use crate::{GuardId, Term, TermId};

/// Something that the state holds a term for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Slot {
    Variable(CompactString),
    /// Whether a child process sees the variable: `1`, `0`, or as it was when the script started.
    IsExported(CompactString),
    /// What a `local` of the function at this level hides.
    Hidden(usize, SlotId),
    Function(CompactString),
    /// A line of `GITHUB_ENV`.
    Export(CompactString),
    /// A line of `GITHUB_OUTPUT`, by its name in lower case.
    Output(CompactString),
    /// What a file holds, by the folder that it is named in and that name. It is [`TermId::UNKNOWN`] while untouched.
    File(TermId, CompactString),
    /// What `read` has left of this standard input.
    Unread(TermId),
    /// The text that runs when the shell exits.
    Trap,
    /// Each is set while its trap turns a failure into `exit 0`.
    PardonAtExit,
    PardonOnError,
    /// One of the constants of [`SlotId`].
    Fixed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct SlotId(u32);

impl SlotId {
    pub const ARGUMENTS: Self = Self(0);
    pub const FOLDER: Self = Self(1);
    /// What `pushd` has left behind, as a list.
    pub const FOLDERS: Self = Self(2);
    /// How many flags of its present word `getopts` has read.
    pub const FLAGS_READ: Self = Self(3);
    pub const ERREXIT: Self = Self(4);
    pub const NOUNSET: Self = Self(5);
    pub const PIPEFAIL: Self = Self(6);
    pub const ALLEXPORT: Self = Self(7);
    /// What the innermost `$( )` has printed.
    pub const CAPTURED: Self = Self(8);
    /// While a value of several lines is written to one of GitHub's files: its name, its last line, and its text so far.
    pub const BLOCK_NAME: Self = Self(9);
    pub const BLOCK_END: Self = Self(10);
    pub const BLOCK_TEXT: Self = Self(11);
}

/// The slots that a script has named so far, each with what it holds at the start.
pub(super) struct Slots {
    all: Vec<(Slot, TermId)>,
    ids: FxHashMap<Slot, SlotId>,
}

/// The exit status of the last command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct ExitStatus {
    pub is_success: GuardId,
    /// Where a success is only taken for granted. It stays so until the script itself asks.
    pub is_presumed: GuardId,
    /// To ask would be to ask what the machine has.
    pub is_probe: bool,
    /// Its number, where it is no success.
    pub code: TermId,
}

#[derive(Clone, Debug)]
pub(super) struct State {
    /// Where the script gets this far.
    pub reach: GuardId,
    /// These runs have failed the step. Their guard counts in a join, and their values do not.
    pub has_failed: bool,
    pub status: ExitStatus,
    /// By [`SlotId`]. Copies share them until one is changed.
    pub values: Option<Rc<Vec<TermId>>>,
}

impl Slots {
    pub fn new(arguments: TermId) -> Self {
        let (off, unset) = (TermId::ZERO, TermId::UNSET);
        let shell = [arguments, TermId::START_FOLDER, TermId::NO_WORDS, TermId::ZERO, off, off, off, off];
        let initial = shell.into_iter().chain([TermId::EMPTY, unset, unset, unset]);
        Self { all: initial.map(|term| (Slot::Fixed, term)).collect(), ids: FxHashMap::default() }
    }

    pub fn find(&self, slot: &Slot) -> Option<SlotId> {
        self.ids.get(slot).copied()
    }

    pub fn ids(&self) -> impl Iterator<Item = SlotId> + use<> {
        (0..self.all.len() as u32).map(SlotId)
    }

    pub fn slot(&self, id: SlotId) -> &Slot {
        &self.all[id.0 as usize].0
    }

    pub fn into_variables(self) -> Vec<CompactString> {
        let names = self
            .all
            .into_iter()
            .filter_map(|(slot, _)| if let Slot::Variable(name) = slot { Some(name) } else { None });
        names.collect()
    }

    pub fn initial(&self, id: SlotId) -> TermId {
        self.all[id.0 as usize].1
    }

    /// Whether it stands for something outside the process, and so outlasts a subshell.
    pub fn is_written_out(&self, id: SlotId) -> bool {
        match self.slot(id) {
            Slot::Fixed => id.0 >= SlotId::CAPTURED.0,
            slot => matches!(slot, Slot::Export(_) | Slot::Output(_) | Slot::File(..)),
        }
    }
}

impl ExitStatus {
    pub const SUCCESS: Self =
        Self { is_success: GuardId::ALWAYS, is_presumed: GuardId::NEVER, is_probe: false, code: TermId::ONE };
    pub const PRESUMED: Self = Self { is_presumed: GuardId::ALWAYS, code: TermId::FAILED, ..Self::SUCCESS };

    /// Zero where the guard holds, and else one.
    pub fn of(is_success: GuardId) -> Self {
        Self { is_success, ..Self::SUCCESS }
    }
}

/// No run gets here.
impl Default for State {
    fn default() -> Self {
        Self { reach: GuardId::NEVER, has_failed: false, status: ExitStatus::SUCCESS, values: None }
    }
}

impl State {
    pub fn start() -> Self {
        Self { reach: GuardId::ALWAYS, ..Self::default() }
    }

    pub fn is_live(&self) -> bool {
        self.reach != GuardId::NEVER && !self.has_failed
    }

    fn values(&self) -> &[TermId] {
        self.values.as_deref().map_or(&[], Vec::as_slice)
    }

    fn raw(&self, id: SlotId) -> TermId {
        self.values().get(id.0 as usize).copied().unwrap_or(TermId::INITIAL)
    }

    pub fn get(&self, slots: &Slots, id: SlotId) -> TermId {
        Some(self.raw(id)).filter(|term| *term != TermId::INITIAL).unwrap_or_else(|| slots.initial(id))
    }

    pub fn set(&mut self, id: SlotId, term: TermId) {
        if self.raw(id) == term {
            return;
        }
        let (values, index) = (Rc::make_mut(self.values.get_or_insert_default()), id.0 as usize);
        if values.len() <= index {
            values.resize(index + 1, TermId::INITIAL);
        }
        values[index] = term;
    }

    /// The slots that hold another term in `other`.
    pub fn differences(&self, other: &Self) -> Vec<SlotId> {
        let (own, others) = (self.values(), other.values());
        if std::ptr::eq(own, others) {
            return Vec::new();
        }
        let (longer, shorter) = if own.len() < others.len() { (others, own) } else { (own, others) };
        let mut found = Vec::new();
        for (index, term) in longer.iter().enumerate() {
            if *term != shorter.get(index).copied().unwrap_or(TermId::INITIAL) {
                found.push(SlotId(index as u32));
            }
        }
        found
    }
}

impl Lowering<'_> {
    pub(super) fn slot(&mut self, slot: Slot) -> SlotId {
        if let Some(id) = self.slots.find(&slot) {
            return id;
        }
        let initial = match &slot {
            Slot::Variable(name) => self.summary.terms.add(Term::Inherited(name.clone())),
            Slot::IsExported(_) | Slot::Hidden(..) => TermId::INITIAL,
            Slot::File(..) => TermId::UNKNOWN,
            Slot::Unread(input) => *input,
            _ => TermId::UNSET,
        };
        let id = SlotId(self.slots.all.len() as u32);
        self.slots.all.push((slot.clone(), initial));
        self.slots.ids.insert(slot, id);
        id
    }

    pub(super) fn get(&self, id: SlotId) -> TermId {
        self.state.get(&self.slots, id)
    }

    /// The named slots that no longer hold what they did at the start.
    pub(super) fn changed_slots(&self) -> Vec<(Slot, TermId)> {
        let changed =
            self.state.differences(&State::default()).into_iter().filter(|id| *self.slots.slot(*id) != Slot::Fixed);
        changed.map(|id| (self.slots.slot(id).clone(), self.get(id))).collect()
    }

    /// Goes on where `test` holds, and gives the state for where it does not.
    pub(super) fn split(&mut self, test: GuardId) -> State {
        if self.state.has_failed || test == GuardId::ALWAYS {
            return State::default();
        }
        let guards = &mut self.summary.guards;
        let rest = State { reach: guards.select(test, GuardId::NEVER, self.state.reach), ..self.state.clone() };
        self.state.reach = guards.both(test, self.state.reach);
        rest
    }

    /// Takes the runs of `other` back in.
    pub(super) fn rejoin(&mut self, other: State) {
        if other.reach != GuardId::NEVER {
            let own = std::mem::take(&mut self.state);
            self.state = self.joined(own, other);
        }
    }

    /// The state of the runs of both. No run may be in both.
    pub(super) fn joined(&mut self, mut first: State, second: State) -> State {
        if first.reach == GuardId::NEVER {
            return second;
        }
        let guards = &mut self.summary.guards;
        let reach = guards.either(first.reach, second.reach);
        if !second.is_live() {
            return State { reach, ..first };
        }
        if first.has_failed {
            return State { reach, ..second };
        }
        let differences = first.differences(&second);
        if differences.is_empty() && first.status == second.status {
            return State { reach, ..first };
        }
        let is_first = guards.simplify(first.reach, reach);
        self.spend(differences.len() / 4 + first.values().len() / 64);
        for id in differences {
            let term = self.choice(is_first, first.get(&self.slots, id), second.get(&self.slots, id));
            first.set(id, term);
        }
        State { reach, status: self.status_by(is_first, first.status, second.status), ..first }
    }

    pub(super) fn status_by(&mut self, test: GuardId, then: ExitStatus, otherwise: ExitStatus) -> ExitStatus {
        let code = match (then.is_success, otherwise.is_success) {
            (GuardId::ALWAYS, _) if then.is_presumed == GuardId::NEVER => otherwise.code,
            (_, GuardId::ALWAYS) if otherwise.is_presumed == GuardId::NEVER => then.code,
            _ => self.choice(test, then.code, otherwise.code),
        };
        ExitStatus {
            is_success: self.summary.guards.select(test, then.is_success, otherwise.is_success),
            is_presumed: self.summary.guards.select(test, then.is_presumed, otherwise.is_presumed),
            is_probe: then.is_probe || otherwise.is_probe,
            code,
        }
    }

    /// The script asks how the last command went, so it may have failed after all.
    pub(super) fn doubt_status(&mut self) {
        let ExitStatus { is_success, is_presumed, is_probe, .. } = self.state.status;
        if is_presumed == GuardId::NEVER {
            return;
        }
        let doubt = self.summary.guards.unknown(is_probe);
        self.note_attempt(doubt, is_presumed);
        self.state.status.is_success = self.summary.guards.select(is_presumed, doubt, is_success);
        self.state.status.is_presumed = GuardId::NEVER;
    }

    /// Runs `task` once for each value that the term may be, where it is that value.
    pub(super) fn fork(&mut self, term: TermId, task: &mut dyn FnMut(&mut Self, TermId)) {
        let Some((test, then, otherwise)) = self.as_choice(term) else { return task(self, term) };
        let rest = self.split(test);
        if self.state.is_live() {
            self.fork(then, task);
        }
        let first = std::mem::replace(&mut self.state, rest);
        if self.state.is_live() {
            self.fork(otherwise, task);
        }
        self.rejoin(first);
    }
}
