//! A script's summary, tied to the step or the command that runs it.

use osdc_steps::{Child, InvocationId, Reason, Summary};
use osdc_syntax::FileId;
use osdc_syntax::yaml::Scalar;
use smallvec::SmallVec;

use super::Command;
use crate::{Leg, Scenario, StepPath, Truth};

/// One shell that a job starts.
#[derive(Clone, Copy, Debug)]
pub struct Process<'a> {
    pub step: &'a StepPath<'a>,
    pub summary: &'a Summary,
    pub(super) binding: Binding<'a>,
    /// The runs for which this is the summary.
    pub scenario: Scenario<'a>,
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
    /// The script that this call hands to its workflow.
    Passed(Leg<'a>, &'a Scalar<'a>),
    /// The same, where no call has written it out.
    Input,
    File(FileId),
    /// With the reason, unless it is a program in another language.
    Unread(Option<Reason>),
}

/// A place among all that one step does. The order of these is the order of the acts.
pub(super) type Moment = SmallVec<[(bool, InvocationId); 4]>;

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
    pub fn files(&self) -> impl Iterator<Item = FileId> + use<'a> {
        let own = if let OwnText::File(file) = self.binding.text { Some(file) } else { None };
        own.into_iter().chain(self.summary.files.iter().copied())
    }

    /// A script that is passed in runs after the step's own.
    pub(super) fn moment(&'a self, position: InvocationId) -> Moment {
        let (is_late, starters) = (self.is_passed_in(), self.upward().filter_map(Process::starter));
        let mut moment: Moment =
            [position].into_iter().chain(starters.map(|it| it.id)).map(|id| (is_late, id)).collect();
        moment.reverse();
        moment
    }
}
