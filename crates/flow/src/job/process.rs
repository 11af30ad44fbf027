//! A script's summary, tied to the step or the command that runs it.

use std::ptr;

use osdc_steps::{Child, Effect, InvocationId, Reason, ScriptId, Summary};
use osdc_syntax::FileId;
use osdc_syntax::yaml::Scalar;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Command;
use crate::{Engine, Scenario, StepPath, Truth, World};

/// The latest processes of one summary that a new one is compared with. A twin that is missed only costs time.
const MAX_COMPARED: usize = 16;

/// One shell that a job starts.
#[derive(Clone, Copy, Debug)]
pub struct Process<'a> {
    pub(super) id: ProcessId,
    pub step: &'a StepPath<'a>,
    pub summary: &'a Summary,
    pub(super) binding: Binding<'a>,
    /// The runs for which this is the summary.
    pub scenario: Scenario<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ProcessId(u32);

#[derive(PartialEq, Eq, Hash)]
struct ProcessKey {
    step_address: usize,
    summary_address: usize,
    starter: Option<(ProcessId, InvocationId)>,
}

/// The processes of a plan. Rows that start a script alike get one process, and so are asked about it together.
#[derive(Default)]
pub(crate) struct Processes<'a> {
    known: FxHashMap<ProcessKey, SmallVec<[&'a Process<'a>; 2]>>,
    count: u32,
}

impl<'a> Engine<'a> {
    pub(super) fn process(
        &mut self,
        step: &'a StepPath<'a>,
        summary: &'a Summary,
        binding: Binding<'a>,
        scenario: Scenario<'a>,
    ) -> &'a Process<'a> {
        let Processes { known, count } = &mut self.folds.processes;
        let starter = binding.parent.map(|(parent, child)| (parent.id, child.invocation));
        let (step_address, summary_address) = (ptr::from_ref(step).addr(), ptr::from_ref(summary).addr());
        let alike = known.entry(ProcessKey { step_address, summary_address, starter }).or_default();
        let is_same = |it: &&&Process<'a>| {
            it.binding.reach == binding.reach && it.binding.text.is_same(binding.text) && it.scenario.is_same(scenario)
        };
        if let Some(process) = alike.iter().rev().take(MAX_COMPARED).find(is_same) {
            return process;
        }
        *count += 1;
        let process = self.arena.alloc(Process { id: ProcessId(*count), step, summary, binding, scenario });
        alike.push(process);
        process
    }
}

/// Where the values that a summary inherits come from.
#[derive(Clone, Copy, Debug)]
pub(super) struct Binding<'a> {
    pub text: OwnText<'a>,
    /// Absent if the step starts it.
    pub parent: Option<(&'a Process<'a>, &'a Child)>,
    /// No run starts it more surely than this, given that its step runs.
    pub reach: Truth,
}

impl<'a> Binding<'a> {
    /// For a process that its step starts.
    pub fn top(text: OwnText<'a>) -> Self {
        Self { text, parent: None, reach: Truth::Yes }
    }
}

/// The text that a summary is of.
#[derive(Clone, Copy, Debug)]
pub(super) enum OwnText<'a> {
    /// The step's `run`, or an input that its action runs.
    Step(&'a Scalar<'a>),
    /// The script that the caller hands to its workflow.
    Passed(&'a Scalar<'a>),
    /// The same, where no call has written it out.
    Input,
    File(ScriptId),
    /// With the reason, unless it is a program in another language.
    Unread(Option<Reason>),
}

impl OwnText<'_> {
    fn is_same(self, other: Self) -> bool {
        match (self, other) {
            (OwnText::Step(a), OwnText::Step(b)) | (OwnText::Passed(a), OwnText::Passed(b)) => ptr::eq(a, b),
            (OwnText::Input, OwnText::Input) => true,
            (OwnText::File(a), OwnText::File(b)) => a == b,
            (OwnText::Unread(a), OwnText::Unread(b)) => a == b,
            _ => false,
        }
    }
}

/// A place among all that one step does. The order of these is the order of the acts.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Moment {
    /// A script that is passed in runs after the step's own.
    is_late: bool,
    /// The commands that start its process, outermost first, and then its own position.
    positions: SmallVec<[InvocationId; 6]>,
}

/// Which effects of a process come before some moment.
#[derive(Clone, Copy)]
pub(super) enum Earlier {
    All,
    None,
    /// The moment is that of this invocation.
    Before(InvocationId),
    /// The moment is inside the process that this invocation starts.
    Through(InvocationId),
}

impl Earlier {
    pub fn has(self, effect: &Effect) -> bool {
        match self {
            Earlier::All => true,
            Earlier::None => false,
            // What has no invocation of its own stands before the one at its position.
            Earlier::Before(id) => effect.position < id || effect.position == id && effect.invocation.is_none(),
            Earlier::Through(id) => effect.position <= id,
        }
    }
}

impl<'a> Process<'a> {
    /// The command that starts it, unless its step does.
    pub fn starter(&self) -> Option<Command<'a>> {
        self.binding.parent.map(|(process, child)| Command { process, id: child.invocation })
    }

    /// Itself, the process that starts it, and so on.
    pub(super) fn upward(&'a self) -> impl Iterator<Item = &'a Process<'a>> {
        std::iter::successors(Some(self), |process| process.binding.parent.map(|(parent, _)| parent))
    }

    /// It is the script that the workflow's caller passes, or is started by that.
    pub fn is_passed_in(&'a self) -> bool {
        self.upward().any(|it| matches!(it.binding.text, OwnText::Passed(..) | OwnText::Input))
    }

    /// The script files that are a part of it.
    pub fn files<'w>(&self, world: &'w World<'a>) -> impl Iterator<Item = FileId> + use<'a, 'w> {
        let own = if let OwnText::File(file) = self.binding.text { Some(file) } else { None };
        own.into_iter().chain(self.summary.files.iter().copied()).map(|id| world.file_of(id))
    }

    fn start(&'a self) -> Moment {
        let mut positions: SmallVec<_> = self.upward().filter_map(Process::starter).map(|it| it.id).collect();
        positions.reverse();
        Moment { is_late: self.is_passed_in(), positions }
    }

    pub(super) fn moment(&'a self, position: InvocationId) -> Moment {
        let mut moment = self.start();
        moment.positions.push(position);
        moment
    }

    /// `now` is a moment of the same step.
    pub(super) fn earlier_than(&'a self, now: &Moment) -> Earlier {
        let start = self.start();
        match now.positions.strip_prefix(start.positions.as_slice()).filter(|_| now.is_late == start.is_late) {
            Some([own]) => Earlier::Before(*own),
            Some([starter, ..]) => Earlier::Through(*starter),
            _ if start < *now => Earlier::All,
            _ => Earlier::None,
        }
    }
}
