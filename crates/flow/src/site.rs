//! Where in a run an expression is evaluated.

use std::cmp::Ordering;

use osdc_contract::{ActionFacts, ActionRecord};
use osdc_graph::{Job, Step, Workflow};
use osdc_steps::Topics;

/// A workflow as one call, or the trigger, runs it.
#[derive(Clone, Copy, Debug)]
pub struct Frame<'a> {
    pub(crate) id: u32,
    /// Frames share it if the same jobs call them, in whichever rows.
    pub(crate) route: u32,
    /// How many calls lead to it.
    pub(crate) depth: u8,
    pub workflow: &'a Workflow<'a>,
    pub caller: Option<Leg<'a>>,
}

/// A job in one row of its matrix.
#[derive(Clone, Copy, Debug)]
pub struct Leg<'a> {
    pub frame: &'a Frame<'a>,
    pub job: &'a Job<'a>,
    pub row: u32,
}

impl<'a> Leg<'a> {
    /// This leg, then its caller, and so on up to the top-level job.
    pub fn upward(self) -> impl Iterator<Item = Leg<'a>> {
        std::iter::successors(Some(self), |leg| leg.frame.caller)
    }

    pub fn top(self) -> Leg<'a> {
        self.upward().last().unwrap_or(self)
    }

    /// Whether both are rows of one job in one call.
    pub fn is_same_job(self, other: Self) -> bool {
        self.frame.id == other.frame.id && self.job.index == other.job.index
    }

    pub(crate) fn key(self) -> (u32, u32, u32) {
        (self.frame.id, self.job.index as u32, self.row)
    }
}

impl PartialEq for Leg<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Leg<'_> {}

impl PartialOrd for Leg<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Leg<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key().cmp(&other.key())
    }
}

/// A step of a job, or of a composite action that the job reaches.
#[derive(Clone, Copy, Debug)]
pub struct StepPath<'a> {
    pub step: &'a Step<'a>,
    /// Among all the steps that the job reaches.
    pub position: usize,
    /// The step that uses the action which holds this one.
    pub parent: Option<&'a StepPath<'a>>,
    /// What the contract says of its action.
    pub facts: ActionFacts<'a>,
    /// The record by which its action is judged as a whole, and not by its steps.
    pub known: Option<&'a ActionRecord>,
    /// What it does as a whole, its shell aside.
    pub topics: Topics,
    /// It is a part of an action that is judged as a whole.
    pub is_inside_known: bool,
    pub is_checkout: bool,
}

impl<'a> StepPath<'a> {
    /// This step, then the step that uses its action, and so on up to the job's own.
    pub fn upward(&'a self) -> impl Iterator<Item = &'a StepPath<'a>> {
        std::iter::successors(Some(self), |path| path.parent)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Site<'a> {
    pub frame: &'a Frame<'a>,
    pub job: Option<&'a Job<'a>>,
    /// Absent in a job's `if` and `strategy`, which cannot see the matrix.
    pub row: Option<u32>,
    pub step: Option<&'a StepPath<'a>>,
    /// How many of the job's steps lie behind.
    pub position: usize,
    pub parent: Option<&'a StepPath<'a>>,
    /// An earlier step has failed.
    pub after_failure: bool,
    /// Each earlier job that starts is taken to succeed.
    pub all_goes_well: bool,
}

impl<'a> Site<'a> {
    /// Whether it is among the steps of a job that names an `environment`.
    pub(crate) fn has_environment(self) -> bool {
        self.row.is_some() && self.job.is_some_and(|job| job.node.get("environment").is_some())
    }

    pub fn workflow(frame: &'a Frame<'a>) -> Self {
        Self {
            frame,
            job: None,
            row: None,
            step: None,
            position: 0,
            parent: None,
            after_failure: false,
            all_goes_well: false,
        }
    }

    pub fn job(frame: &'a Frame<'a>, job: &'a Job<'a>) -> Self {
        Self { job: Some(job), ..Self::workflow(frame) }
    }

    pub fn leg(leg: Leg<'a>) -> Self {
        Self { row: Some(leg.row), ..Self::job(leg.frame, leg.job) }
    }

    pub fn if_all_goes_well(self) -> Self {
        Self { all_goes_well: true, ..self }
    }

    pub fn after_steps(self) -> Self {
        Self { position: usize::MAX, ..self }
    }

    pub fn at(self, path: &'a StepPath<'a>) -> Self {
        Self { step: Some(path), position: path.position, parent: path.parent, ..self }
    }
}
