//! Evaluates on demand, and splits a run into scenarios only where something that it reads varies.
//!
//! Code here is written for one scenario. Where it needs a choice that is still open it calls `choose`, and
//! `explore` runs it again for each alternative. Inputs, outputs and matrices are worked out once for all scenarios
//! and remembered as a short list of cases, so independent choices add up instead of multiplying.

mod contexts;
pub(crate) mod doubts;
mod github;
mod inputs;
mod jobs;
mod matrix;
mod operands;
mod pull_request;
mod sharing;
mod starts;
mod steps;
pub(crate) mod symbols;
mod system;

use std::collections::BTreeSet;
use std::ops::Deref;

use osdc_contract::Contract;
use osdc_fleet::Catalogue;
use osdc_fleet::scale_sets::ScaleSets;
use osdc_graph::{Job, Project, Workflow};
use osdc_syntax::{Arena, Span};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(crate) use self::matrix::OPEN_ROW;
pub use self::sharing::Reads;
pub(crate) use self::sharing::Shared;
use crate::Cases;
use crate::job::{Folds, Resolved};
use crate::scenario::{self, Dimension, DimensionKind};
use crate::site::Site;
use crate::{Caches, Case, Event, EventFilter, Frame, Hole, Leg, Limit, Scenario, StepPath, Value};

/// Levels of workflows, counting the top one, as on github.com.
pub const MAX_CALL_DEPTH: usize = 10;
/// As on github.com.
pub const MAX_MATRIX_ROWS: usize = 256;
/// Scenarios of any one value.
pub const MAX_SCENARIOS: usize = 512;
/// Steps of evaluation for one top-level workflow.
const MAX_EFFORT: usize = 4_000_000;
/// For what the jobs do, which is looked into for as long as this lasts.
const MAX_SCRIPT_EFFORT: usize = 8_000_000;
const MAX_BYTES: usize = 192 << 20;
const REVIEW_EFFORT: usize = 256;
/// Values that wait on one another, which bounds the stack.
const MAX_PENDING: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Exactly what GitHub would do.
    Literal,
    /// As if a missing `needs` edge or experiment were there, so that one mistake does not cause a cascade.
    Intended,
}

/// What all the plans of a repository share.
pub struct World<'a> {
    pub project: &'a Project<'a>,
    pub contract: &'a Contract,
    pub catalogue: &'a (dyn Deref<Target = Catalogue> + Sync),
    /// They are looked for only when a label calls for that.
    pub scale_sets: &'a (dyn Deref<Target = ScaleSets> + Sync),
    pub caches: &'a Caches,
    pub mode: Mode,
    pub filter: EventFilter,
}

impl World<'_> {
    /// Whether this is the staging repository, whose runners have prefixes of their own.
    pub fn is_canary(&self) -> bool {
        self.project.name.as_ref().is_some_and(|name| name.name() == self.contract.repositories.canary)
    }
}

/// A value that is remembered for a frame. A number is the index of a job.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum FrameFact {
    Github(github::Field),
    /// By where it is declared.
    Input(Span),
    Reach(usize),
    Ancestors(usize),
    Start(usize),
    Rows(usize),
    Output(usize, Span),
}

/// A value that is remembered for a step.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum StepFact<'a> {
    Runs,
    Folder,
    /// `BASH_ENV`.
    StartupFile,
    /// `runner.os`.
    System,
    Output(&'a str),
    /// An input with named holes, by where its key starts.
    Symbolic(u32),
}

/// What something is in each scenario.
type Values<'a> = &'a [Case<'a, Value<'a>>];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum DimensionKey<'a> {
    Event,
    Defaults,
    /// Declared at this place, for this route.
    At(u32, Span),
    /// Named, within a route and a job or script.
    Named(u32, usize, &'a str),
    Guess(u32, &'a str, &'a str),
}

struct Choice {
    taken: usize,
    count: usize,
}

/// Answers questions about one top-level workflow, in the current scenario.
pub struct Engine<'a> {
    pub(crate) arena: Arena<'a>,
    pub(crate) world: &'a World<'a>,
    pub(crate) root: &'a Frame<'a>,
    pub(crate) events: &'a [Event<'a>],
    pub(crate) limits: Vec<Limit>,
    /// What lesser limits of ours have left unchecked, each with the reason.
    pub(crate) unchecked: BTreeSet<(Span, &'static str)>,
    pub(crate) scenario: Scenario<'a>,
    choices: Vec<Choice>,
    next_choice: usize,
    effort: usize,
    /// The effort at which the limits are next looked at.
    next_review: usize,
    script_effort: usize,
    pending: usize,
    /// By the id of the frame. It has no cases while it is being worked out.
    frame_facts: FxHashMap<(u32, FrameFact), (Values<'a>, Reads)>,
    /// By the position of the step.
    step_facts: Shared<(u32, StepFact<'a>), Values<'a>>,
    dimensions: FxHashMap<DimensionKey<'a>, &'a Dimension<'a>>,
    frames: FxHashMap<(u32, u32, u32), &'a Frame<'a>>,
    /// By the route of the calling job, and its index.
    routes: FxHashMap<(u32, usize), u32>,
    step_lists: FxHashMap<Span, &'a [&'a StepPath<'a>]>,
    pub(crate) folds: Folds<'a>,
    /// The top-level jobs that were not looked into to the end.
    pub(crate) unchecked_jobs: BTreeSet<Span>,
    /// What the question at hand has read so far.
    pub(crate) reads: Reads,
    pub(crate) resolved: Resolved<'a>,
}

impl<'a> Engine<'a> {
    pub(crate) fn new(arena: Arena<'a>, world: &'a World<'a>, workflow: &'a Workflow<'a>) -> Self {
        Self {
            root: arena.alloc(Frame { id: 0, route: 0, depth: 0, workflow, caller: None }),
            events: arena.slice(&Event::all(&arena, workflow, &world.filter)),
            arena,
            world,
            limits: Vec::new(),
            unchecked: BTreeSet::new(),
            scenario: Scenario::default(),
            choices: Vec::new(),
            next_choice: 0,
            effort: 0,
            next_review: 0,
            script_effort: 0,
            pending: 0,
            frame_facts: FxHashMap::with_capacity_and_hasher(8 * workflow.jobs.len(), Default::default()),
            step_facts: Shared::default(),
            routes: FxHashMap::default(),
            dimensions: FxHashMap::default(),
            frames: FxHashMap::default(),
            step_lists: FxHashMap::default(),
            folds: Folds::default(),
            unchecked_jobs: BTreeSet::new(),
            reads: Reads::default(),
            resolved: Resolved::default(),
        }
    }

    pub(crate) fn exceed(&mut self, limit: Limit) {
        if self.limits.iter().all(|known| known.span != limit.span) {
            self.limits.push(limit);
        }
    }

    #[inline]
    pub(crate) fn spend(&mut self, effort: usize) -> bool {
        self.effort += effort;
        if self.effort >= self.next_review {
            self.review_effort();
        }
        self.effort <= MAX_EFFORT
    }

    fn review_effort(&mut self) {
        if self.arena.allocated_bytes() > MAX_BYTES {
            self.effort += MAX_EFFORT;
        }
        if self.effort <= MAX_EFFORT {
            self.next_review = (self.effort + REVIEW_EFFORT).min(MAX_EFFORT + 1);
            return;
        }
        self.next_review = usize::MAX;
        let message = "the workflow expands to too many jobs and scenarios to check".to_owned();
        self.exceed(Limit { span: Span::start_of(self.root.workflow.file), message, is_githubs: false });
    }

    /// Starts on a value that another waits for, unless too many wait already.
    pub(crate) fn enter(&mut self, site: Site<'a>) -> bool {
        let has_room = !self.is_too_deep(site.frame, site.job) && self.spend(1);
        self.pending += usize::from(has_room);
        has_room
    }

    /// Whether too many values wait on one another, which leaves the job unchecked in part.
    fn is_too_deep(&mut self, frame: &Frame<'a>, job: Option<&Job<'a>>) -> bool {
        if self.pending < MAX_PENDING {
            return false;
        }
        let job = frame.caller.map(|call| call.top().job).or(job);
        let span = job.map(|job| job.id.span).or_else(|| frame.workflow.triggers_head());
        self.unchecked.extend(span.map(|span| (span, "a value is handed on too many times to follow")));
        true
    }

    /// Gives nothing once the jobs' scripts have had their share, which is no fault of the workflow.
    pub(crate) fn look_into<T>(&mut self, site: Site<'a>, task: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.script_effort > MAX_SCRIPT_EFFORT || self.arena.allocated_bytes() > MAX_BYTES / 3 {
            self.unchecked_jobs
                .extend(site.frame.caller.map(|call| call.top().job).or(site.job).map(|job| job.id.span));
            return None;
        }
        let (before, result) = (self.effort, task(self));
        if self.effort <= MAX_EFFORT {
            self.script_effort += std::mem::replace(&mut self.effort, before) - before;
            self.next_review = self.next_review.min(before + REVIEW_EFFORT);
        }
        Some(result)
    }

    pub(crate) fn leave(&mut self) {
        self.pending -= 1;
    }

    /// A remembered fact about the step at `site`, which rows share unless it reads their matrix.
    pub(crate) fn step_memo(
        &mut self,
        site: Site<'a>,
        fact: StepFact<'a>,
        compute: impl FnMut(&mut Self) -> Value<'a>,
    ) -> Value<'a> {
        if self.is_too_deep(site.frame, site.job) {
            return Value::unknown(Hole::Other);
        }
        let key = (site.position as u32, fact);
        let cases = self.shared(site, |engine| &mut engine.step_facts, key, |engine| engine.all_values(compute));
        self.present_value(cases)
    }

    pub(crate) fn frame_of(&mut self, caller: Leg<'a>, workflow: &'a Workflow<'a>) -> Option<&'a Frame<'a>> {
        let depth = caller.frame.depth + 1;
        if usize::from(depth) >= MAX_CALL_DEPTH || caller.upward().any(|leg| leg.frame.workflow.file == workflow.file) {
            return None;
        }
        let (id, new_route) = (self.frames.len() as u32 + 1, self.routes.len() as u32 + 1);
        let frame = self.frames.entry(caller.key()).or_insert_with(|| {
            let route = *self.routes.entry((caller.frame.route, caller.job.index)).or_insert(new_route);
            self.arena.alloc(Frame { id, route, depth, workflow, caller: Some(caller) })
        });
        Some(frame)
    }

    /// Runs `compute` once for each part of `within` that it tells apart. Gives nothing past the limit.
    pub(crate) fn explore<T>(
        &mut self,
        within: Scenario<'a>,
        mut compute: impl FnMut(&mut Self) -> T,
    ) -> Option<Cases<'a, T>> {
        let (outer_scenario, outer_next, floor) = (self.scenario, self.next_choice, self.choices.len());
        let mut cases = Cases::new();
        let complete = loop {
            (self.scenario, self.next_choice) = (within, floor);
            let value = compute(self);
            cases.push(Case { scenario: self.scenario, value });
            while self.choices.len() > floor && self.choices.pop_if(|last| last.taken + 1 >= last.count).is_some() {}
            match self.choices[floor..].last_mut() {
                Some(last) => last.taken += 1,
                None => break true,
            }
            if cases.len() >= MAX_SCENARIOS || !self.spend(4) {
                break false;
            }
        };
        self.choices.truncate(floor);
        (self.scenario, self.next_choice) = (outer_scenario, outer_next);
        complete.then_some(cases)
    }

    /// Like [`Self::explore`], with alike cases joined.
    pub(crate) fn split<T: Copy>(
        &mut self,
        within: Scenario<'a>,
        compute: impl FnMut(&mut Self) -> T,
        same: impl Fn(&T, &T) -> bool,
    ) -> Option<Cases<'a, T>> {
        let mut cases = self.explore(within, compute)?;
        if cases.len() > 1 {
            if !self.spend(cases.len() * cases.len() / 8) {
                return None;
            }
            scenario::merge(&self.arena, &mut cases, same);
        }
        Some(cases)
    }

    /// Narrows the scenario only if that changes the answer, so that questions in a row do not multiply.
    pub(crate) fn unsplit<T: PartialEq>(&mut self, mut compute: impl FnMut(&mut Self) -> T) -> T {
        let cases = self.explore(self.scenario, &mut compute).unwrap_or_default();
        let is_alike = cases.windows(2).all(|pair| pair[0].value == pair[1].value);
        cases.into_iter().next().filter(|_| is_alike).map_or_else(|| compute(self), |case| case.value)
    }

    /// The alternative to take this time round, out of `count`.
    fn choose(&mut self, count: usize) -> usize {
        if count <= 1 {
            return 0;
        }
        if self.next_choice == self.choices.len() {
            self.choices.push(Choice { taken: 0, count });
        }
        self.next_choice += 1;
        self.choices[self.next_choice - 1].taken.min(count - 1)
    }

    /// The option that a dimension has in this scenario. `declare` describes it when it is first met.
    pub(crate) fn pick(
        &mut self,
        key: DimensionKey<'a>,
        declare: impl FnOnce() -> (DimensionKind, String, Vec<String>),
    ) -> usize {
        let id = self.dimensions.len() as u32;
        let dimension = *self.dimensions.entry(key).or_insert_with(|| {
            let (kind, subject, options) = declare();
            let options: Vec<&str> = options.iter().take(scenario::MAX_OPTIONS).map(|it| self.arena.str(it)).collect();
            self.arena.alloc(Dimension {
                id,
                kind,
                subject: self.arena.str(&subject),
                options: self.arena.slice(&options),
            })
        });
        self.settle(dimension)
    }

    /// Narrows the scenario to one option of `dimension`.
    fn settle(&mut self, dimension: &'a Dimension<'a>) -> usize {
        self.reads.scenario = true;
        let mut open = self.scenario.open_options(dimension);
        let option = open.nth(self.choose(open.clone().count())).unwrap_or_default();
        self.scenario = self.scenario.fix(&self.arena, dimension, option);
        option
    }

    /// Narrows the scenario to one that is inside `other` or outside it, and says whether it is inside.
    pub(crate) fn narrow_to(&mut self, other: Scenario<'a>) -> bool {
        while let Some(halves) = self.scenario.halves(&self.arena, other) {
            let half = self.choose(2);
            self.scenario = halves[half];
            if half == 1 {
                return false;
            }
        }
        true
    }

    /// Too many scenarios give none.
    fn all_values(&mut self, mut compute: impl FnMut(&mut Self) -> Value<'a>) -> Values<'a> {
        self.pending += 1;
        let compute: &mut dyn FnMut(&mut Self) -> Value<'a> = &mut compute;
        let cases = self.split(Scenario::default(), compute, is_same_value);
        self.pending -= 1;
        self.arena.slice(&cases.unwrap_or_default())
    }

    /// Every case of a remembered value. A cycle gives none.
    fn cases(&mut self, frame: &Frame<'a>, fact: FrameFact, compute: impl FnMut(&mut Self) -> Value<'a>) -> Values<'a> {
        let key = (frame.id, fact);
        if let Some((cases, reads)) = self.frame_facts.get(&key) {
            self.reads.add(*reads);
            return cases;
        }
        if self.is_too_deep(frame, None) {
            return &[];
        }
        self.frame_facts.insert(key, Default::default());
        let (cases, reads) = self.apart(|engine| engine.all_values(compute));
        // The rows of the frame's other jobs are not those of the job that asks.
        self.frame_facts.insert(key, (cases, reads.above(frame)));
        self.reads.add(reads.above(frame));
        cases
    }

    /// A remembered value, in this scenario.
    fn memo(&mut self, frame: &Frame<'a>, fact: FrameFact, compute: impl FnMut(&mut Self) -> Value<'a>) -> Value<'a> {
        let cases = self.cases(frame, fact, compute);
        self.present_value(cases)
    }

    /// The one of its cases that this scenario has. The question is split where several are open.
    fn present_value(&mut self, cases: Values<'a>) -> Value<'a> {
        self.spend(cases.len());
        if let [only] = cases
            && only.scenario.is_every_run()
        {
            return only.value;
        }
        self.reads.scenario = true;
        let open: SmallVec<[_; 8]> = cases.iter().filter(|case| case.scenario.meets(self.scenario)).collect();
        let Some(case) = open.get(self.choose(open.len())) else { return Value::unknown(Hole::Other) };
        self.scenario = self.scenario.and(&self.arena, case.scenario);
        case.value
    }
}

fn is_same_value<'a>(a: &Value<'a>, b: &Value<'a>) -> bool {
    a.is_same(*b)
}
