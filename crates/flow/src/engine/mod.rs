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
mod starts;
mod steps;
pub(crate) mod symbols;

use std::collections::BTreeSet;
use std::ops::Deref;

use osdc_contract::Contract;
use osdc_fleet::Catalogue;
use osdc_fleet::scale_sets::ScaleSets;
use osdc_graph::{Project, Workflow};
use osdc_syntax::{Arena, Span};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::matrix::OPEN_ROW;
use crate::Cases;
use crate::job::{Caches, Folds, Resolved};
use crate::scenario::{self, Dimension, DimensionKind};
use crate::site::Site;
use crate::{Case, Event, EventFilter, Frame, Hole, Leg, Limit, Scenario, SharedWorkflows, StepPath, Value};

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
    pub shared: &'a SharedWorkflows<'a>,
    pub catalogue: &'a Catalogue,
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

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Github(github::Field),
    Input {
        frame: u32,
        name: Span,
    },
    Reach {
        frame: u32,
        job: usize,
    },
    Ancestors {
        frame: u32,
        job: usize,
    },
    Start {
        frame: u32,
        job: usize,
    },
    /// With no row if it is the same in all.
    Step {
        frame: u32,
        job: usize,
        row: Option<u32>,
        position: usize,
        fact: StepFact,
    },
    Rows {
        frame: u32,
        job: usize,
    },
    Output {
        frame: u32,
        job: usize,
        name: Span,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum StepFact {
    Runs,
    Folder,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum DimensionKey<'a> {
    Event,
    Defaults,
    /// Declared at this place, for this frame.
    At(u32, Span),
    /// Named, within a frame and a job or script.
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
    script_effort: usize,
    pending: usize,
    /// `None` while the value is being worked out.
    memo: FxHashMap<Key, Option<&'a [Case<'a, Value<'a>>]>>,
    dimensions: FxHashMap<DimensionKey<'a>, &'a Dimension<'a>>,
    frames: FxHashMap<(u32, u32, u32), &'a Frame<'a>>,
    step_lists: FxHashMap<Span, &'a [&'a StepPath<'a>]>,
    pub(crate) folds: Folds<'a>,
    pub(crate) steady_checkouts: crate::job::SteadyCheckouts<'a>,
    /// The top-level jobs that were not looked into to the end.
    pub(crate) unchecked_jobs: BTreeSet<Span>,
    /// The matrix has been read since this was last cleared. An answer that does not read it holds for every row.
    pub(crate) has_read_row: bool,
    /// The same for the scenario.
    pub(crate) has_read_scenario: bool,
    pub(crate) resolved: Resolved<'a>,
    /// The facts about steps that differ from row to row.
    row_bound: FxHashSet<Key>,
}

impl<'a> Engine<'a> {
    pub(crate) fn new(arena: Arena<'a>, world: &'a World<'a>, workflow: &'a Workflow<'a>) -> Self {
        Self {
            root: arena.alloc(Frame { id: 0, workflow, caller: None }),
            events: arena.slice(&Event::all(&arena, workflow, &world.filter)),
            arena,
            world,
            limits: Vec::new(),
            unchecked: BTreeSet::new(),
            scenario: Scenario::default(),
            choices: Vec::new(),
            next_choice: 0,
            effort: 0,
            script_effort: 0,
            pending: 0,
            memo: FxHashMap::with_capacity_and_hasher(8 * workflow.jobs.len(), Default::default()),
            dimensions: FxHashMap::default(),
            frames: FxHashMap::default(),
            step_lists: FxHashMap::default(),
            folds: Folds::default(),
            steady_checkouts: FxHashMap::default(),
            unchecked_jobs: BTreeSet::new(),
            has_read_row: false,
            has_read_scenario: false,
            resolved: Resolved::default(),
            row_bound: FxHashSet::default(),
        }
    }

    pub(crate) fn exceed(&mut self, limit: Limit) {
        if self.limits.iter().all(|known| known.span != limit.span) {
            self.limits.push(limit);
        }
    }

    pub(crate) fn spend(&mut self, effort: usize) -> bool {
        let before = self.effort;
        self.effort += effort;
        if before >> 8 != self.effort >> 8 && self.arena.allocated_bytes() > MAX_BYTES {
            self.effort += MAX_EFFORT;
        }
        if before <= MAX_EFFORT && self.effort > MAX_EFFORT {
            let message = "the workflow expands to too many jobs and scenarios to check".to_owned();
            self.exceed(Limit { span: Span::start_of(self.root.workflow.file), message, is_githubs: false });
        }
        self.effort <= MAX_EFFORT
    }

    /// Starts on a value that another waits for, unless too many wait already.
    pub(crate) fn enter(&mut self) -> bool {
        let has_room = self.pending < MAX_PENDING && self.spend(1);
        self.pending += usize::from(has_room);
        has_room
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
        fact: StepFact,
        mut compute: impl FnMut(&mut Self) -> Value<'a>,
    ) -> Value<'a> {
        let (frame, job, position) = (site.frame.id, site.job.map_or(0, |job| job.index), site.position);
        let [shared, own] =
            [None, site.row.or(Some(u32::MAX))].map(|row| Key::Step { frame, job, row, position, fact });
        if !self.memo.contains_key(&shared) {
            let outer = std::mem::take(&mut self.has_read_row);
            let cases = self.cases(shared, &mut compute);
            if std::mem::replace(&mut self.has_read_row, outer) {
                self.row_bound.insert(shared);
                self.memo.insert(own, Some(cases));
            }
        }
        let is_bound = self.row_bound.contains(&shared);
        self.has_read_row |= is_bound;
        self.memo(if is_bound { own } else { shared }, compute)
    }

    pub(crate) fn frame_of(&mut self, caller: Leg<'a>, workflow: &'a Workflow<'a>) -> Option<&'a Frame<'a>> {
        if caller.upward().count() >= MAX_CALL_DEPTH
            || caller.upward().any(|leg| leg.frame.workflow.file == workflow.file)
        {
            return None;
        }
        let id = self.frames.len() as u32 + 1;
        Some(
            self.frames
                .entry(caller.key())
                .or_insert_with(|| self.arena.alloc(Frame { id, workflow, caller: Some(caller) })),
        )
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
        self.has_read_scenario = true;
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

    /// Every case of a value. A cycle or too many scenarios give none.
    fn cases(&mut self, key: Key, mut compute: impl FnMut(&mut Self) -> Value<'a>) -> &'a [Case<'a, Value<'a>>] {
        if let Some(known) = self.memo.get(&key) {
            return known.unwrap_or_default();
        }
        if self.pending >= MAX_PENDING {
            return &[];
        }
        self.memo.insert(key, None);
        self.pending += 1;
        let cases = self.split(Scenario::default(), &mut compute, |a, b| a.is_same(*b));
        self.pending -= 1;
        let cases = self.arena.slice(&cases.unwrap_or_default());
        self.memo.insert(key, Some(cases));
        cases
    }

    /// A remembered value, in this scenario.
    fn memo(&mut self, key: Key, compute: impl FnMut(&mut Self) -> Value<'a>) -> Value<'a> {
        // What is remembered of other jobs reads their rows, not ours.
        let reads = (self.has_read_row, self.has_read_scenario);
        let (cases, scenario) = (self.cases(key, compute), self.scenario);
        (self.has_read_row, self.has_read_scenario) = reads;
        self.spend(cases.len());
        if let [only] = cases
            && only.scenario.is_every_run()
        {
            return only.value;
        }
        self.has_read_scenario = true;
        let mut open = cases.iter().filter(|case| case.scenario.meets(scenario));
        let Some(case) = open.nth(self.choose(open.clone().count())) else { return Value::unknown(Hole::Other) };
        self.scenario = scenario.and(&self.arena, case.scenario);
        case.value
    }
}
