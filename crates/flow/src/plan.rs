//! Every job of a top-level workflow, in each scenario that makes a difference to where it runs.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};

use osdc_contract::RunnerFacts;
use osdc_fleet::scale_sets::GROUP_PREFIX;
use osdc_graph::{Interface, Job, Workflow};
use osdc_syntax::yaml::Node;
use osdc_syntax::{Arena, Arenas, Span, lower_case};

use crate::job::needs_windows;
use crate::models::mapper::is_mapper;
use crate::site::Site;
use crate::{
    Case, Data, Engine, Event, Frame, Hole, Leg, MAX_CALL_DEPTH, MAX_SCENARIOS, Scenario, StepPath, Text, Truth, Value,
    World,
};
use crate::{Cases, Host, Launch};
use rustc_hash::FxHashMap;

/// Labels that only narrow down which self-hosted runner is meant.
pub const GENERIC_LABELS: [&str; 7] = ["self-hosted", "linux", "windows", "macos", "x64", "arm64", "gpu"];

/// A job on a runner.
#[derive(Clone, Copy, Debug)]
pub struct Run<'a> {
    pub leg: Leg<'a>,
    pub scenario: Scenario<'a>,
    pub labels: &'a [Text<'a>],
    /// The text of [`Self::label`] in lower case, unless it has holes.
    pub known_label: Option<&'a str>,
    pub(crate) names_windows: bool,
    pub image: Option<Image<'a>>,
    pub host: Host,
    pub facts: RunnerFacts,
    /// For a label that is not known. A plan starts with none.
    pub probable_facts: RunnerFacts,
    /// Its top-level job can never run, and is judged as if it did.
    pub dormant: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Image<'a> {
    pub name: Text<'a>,
    /// The name, with a placeholder for each hole.
    pub shown: &'a str,
    pub launch: Launch<'a>,
}

/// A call of a reusable workflow.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    pub leg: Leg<'a>,
    pub scenario: Scenario<'a>,
    /// Absent if the callee is not at hand.
    pub callee: Option<(&'a Workflow<'a>, &'a Interface<'a>)>,
    pub dormant: bool,
}

/// A limit that cut the plan short.
#[derive(Clone, Debug)]
pub struct Limit {
    pub span: Span,
    pub message: String,
    /// GitHub has it too, and refuses the workflow. Any other is only ours.
    pub is_githubs: bool,
}

pub struct Plan<'a> {
    pub workflow: &'a Workflow<'a>,
    /// Empty if a filter rules out all of its triggers.
    pub events: &'a [Event<'a>],
    /// In the order of the top-level jobs.
    pub runs: Vec<Run<'a>>,
    pub calls: Vec<Call<'a>>,
    /// The jobs that surely start in a scenario, and whose matrix then has no row.
    pub rowless: Vec<(&'a Job<'a>, Scenario<'a>)>,
    /// By job index.
    jobs: Vec<TopJob>,
    /// The indices of the runs of each job on each route.
    kindred: Vec<Vec<usize>>,
    engine: Mutex<Engine<'a>>,
    pub world: &'a World<'a>,
}

struct TopJob {
    is_dormant: bool,
    runs: Range<usize>,
    calls: Range<usize>,
}

impl<'a> Image<'a> {
    fn new(arena: &Arena<'a>, name: Text<'a>, launch: Launch<'a>) -> Self {
        Self { name, shown: name.shown_in(arena), launch }
    }
}

impl<'a> Run<'a> {
    /// The label that picks the runner.
    pub fn label(&self) -> Text<'a> {
        let is_generic = |label: &Text<'a>| GENERIC_LABELS.iter().any(|it| it.eq_ignore_ascii_case(&label.shown()));
        match self.labels {
            [only] => *only,
            labels => labels.iter().find(|label| !is_generic(label)).or(labels.first()).copied().unwrap_or_default(),
        }
    }

    pub fn is_on_windows(&self) -> bool {
        self.names_windows && !self.has_container()
    }

    pub fn has_container(&self) -> bool {
        self.image.is_some_and(|image| matches!(image.launch, Launch::Container(_)))
    }
}

impl<'a> Plan<'a> {
    pub fn new(arenas: &'a Arenas, world: &'a World<'a>, workflow: &'a Workflow<'a>) -> Self {
        let engine = Engine::new(arenas.get(), world, workflow);
        let (root, events) = (engine.root, engine.events);
        let mut walk = Walk { engine, runs: Vec::new(), calls: Vec::new(), rowless: Vec::new(), dormant: false };
        let mut jobs = Vec::with_capacity(workflow.jobs.len());
        for job in &workflow.jobs {
            walk.dormant = walk.engine.is_dormant(root, job);
            let (runs, calls) = (walk.runs.len(), walk.calls.len());
            if !(events.is_empty() && world.filter.is_set()) {
                walk.job(root, job, Scenario::default());
            }
            jobs.push(TopJob { is_dormant: walk.dormant, runs: runs..walk.runs.len(), calls: calls..walk.calls.len() });
        }
        if !walk.engine.spend(0) {
            (walk.runs, walk.calls) = Default::default();
        }
        Self {
            workflow,
            events,
            kindred: kindred(&walk.runs),
            runs: walk.runs,
            calls: walk.calls,
            rowless: walk.rowless,
            jobs,
            engine: Mutex::new(walk.engine),
            world,
        }
    }

    /// The order of questions decides how scenarios are worded, so only one thread at a time should ask of a plan.
    pub(crate) fn engine(&self) -> MutexGuard<'_, Engine<'a>> {
        debug_assert!(!matches!(self.engine.try_lock(), Err(TryLockError::WouldBlock)), "a question asks its own plan");
        self.engine.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Asks a question once for each part of `within` where the answer may differ. Too many parts give no answer.
    pub fn ask<T>(&self, within: Scenario<'a>, question: impl FnMut(&mut Engine<'a>) -> T) -> Cases<'a, T> {
        let mut engine = self.engine();
        engine.spend(1).then(|| engine.explore(within, question)).flatten().unwrap_or_default()
    }

    /// The first answer that `question` has, with the widest scenario in which it has any.
    pub fn find<T: Copy>(
        &self,
        within: Scenario<'a>,
        question: impl FnMut(&mut Engine<'a>) -> Option<T>,
    ) -> Option<Case<'a, T>> {
        let mut engine = self.engine();
        if !engine.spend(1) {
            return None;
        }
        let cases = engine.split(within, question, |a, b| a.is_some() == b.is_some())?;
        cases.into_iter().find_map(|case| Some(Case { scenario: case.scenario, value: case.value? }))
    }

    /// Each text that the callee of `call` can see as its input `name`.
    pub fn input(&self, call: Leg<'a>, within: Scenario<'a>, name: &str) -> Cases<'a, Text<'a>> {
        self.ask(within, |engine| {
            let value = engine.input(call, name);
            engine.text(value)
        })
    }

    /// Each text that a part of a job can have.
    pub fn text_of(&self, leg: Leg<'a>, within: Scenario<'a>, node: Node<'a>) -> Cases<'a, Text<'a>> {
        self.ask(within, |engine| {
            let value = engine.value(leg, None, node);
            engine.text(value)
        })
    }

    /// A job's steps in order, each followed by those of the composite action that it uses.
    pub fn steps(&self, job: &'a Job<'a>) -> &'a [&'a StepPath<'a>] {
        self.engine().steps(job)
    }

    /// The step of `job` that runs the mapper.
    pub fn mapper_step(&self, job: &'a Job<'a>) -> Option<&'a StepPath<'a>> {
        job.node.get("outputs")?;
        let contract = self.world.contract;
        self.steps(job).iter().copied().find(|path| path.step.id.is_some() && is_mapper(path.step, contract))
    }

    /// Describes the runs of all these scenarios with as few as it can.
    pub fn join(&self, scenarios: impl Iterator<Item = Scenario<'a>>) -> Vec<Scenario<'a>> {
        let mut cases: Cases<'a, ()> = scenarios.map(|scenario| Case { scenario, value: () }).collect();
        crate::scenario::merge(&self.engine().arena, &mut cases, |_, _| true);
        cases.iter().map(|case| case.scenario).collect()
    }

    /// The runs that `call` leads to, at any depth.
    pub fn runs_of(&self, call: &Call<'a>) -> impl Iterator<Item = &Run<'a>> {
        let (leg, scenario) = (call.leg, call.scenario);
        let runs = self.runs_of_job(leg.top().job).iter();
        runs.filter(move |run| run.leg.upward().any(|above| above == leg) && run.scenario.meets(scenario))
    }

    /// The runs of each job, together for all its rows and for those of its callers.
    pub fn runs_by_route(&self) -> impl Iterator<Item = impl Iterator<Item = &Run<'a>>> {
        self.kindred.iter().map(|indices| indices.iter().map(|index| &self.runs[*index]))
    }

    /// The runs of a top-level job.
    pub fn runs_of_job(&self, job: &Job<'a>) -> &[Run<'a>] {
        self.jobs.get(job.index).and_then(|job| self.runs.get(job.runs.clone())).unwrap_or_default()
    }

    /// The calls of a top-level job, at any depth.
    pub fn calls_of_job(&self, job: &Job<'a>) -> &[Call<'a>] {
        self.jobs.get(job.index).and_then(|job| self.calls.get(job.calls.clone())).unwrap_or_default()
    }

    /// Whether some run of a top-level job has a label that is not known, or is in a workflow that is not at hand.
    pub fn has_unknown_runner(&self, job: &Job<'a>) -> bool {
        self.runs_of_job(job).iter().any(|run| run.known_label.is_none())
            || self.calls_of_job(job).iter().any(|call| call.callee.is_none())
    }

    pub fn is_dormant(&self, job: &Job<'a>) -> bool {
        self.jobs.get(job.index).is_some_and(|job| job.is_dormant)
    }

    /// Whether the workflow has had all the work that one is allowed. From then on, every value is unknown.
    pub fn is_exhausted(&self) -> bool {
        !self.engine().spend(0)
    }

    /// The limits that have cut the plan short.
    pub fn limits(&self) -> Vec<Limit> {
        self.engine().limits.clone()
    }

    /// Notes that a limit of ours has left something here unchecked.
    pub fn leave_unchecked(&self, span: Span, reason: &'static str) {
        self.engine().unchecked.insert((span, reason));
    }

    pub fn unchecked(&self) -> Vec<(Span, &'static str)> {
        self.engine().unchecked.iter().copied().collect()
    }
}

/// A call in which the job gets to Windows stands apart from the others, since its default shell is another.
fn kindred(runs: &[Run<'_>]) -> Vec<Vec<usize>> {
    let (mut places, mut groups, mut start) = (FxHashMap::default(), Vec::<Vec<usize>>::new(), 0);
    for own in runs.chunk_by(|a, b| a.leg.is_same_job(b.leg)) {
        let key = (own[0].leg.frame.route, own[0].leg.job.index, own.iter().any(Run::is_on_windows));
        let place = *places.entry(key).or_insert(groups.len());
        if place == groups.len() {
            groups.push(Vec::new());
        }
        groups[place].extend(start..start + own.len());
        start += own.len();
    }
    groups
}

struct Walk<'a> {
    engine: Engine<'a>,
    runs: Vec<Run<'a>>,
    calls: Vec<Call<'a>>,
    rowless: Vec<(&'a Job<'a>, Scenario<'a>)>,
    dormant: bool,
}

impl<'a> Walk<'a> {
    fn job(&mut self, frame: &'a Frame<'a>, job: &'a Job<'a>, within: Scenario<'a>) {
        let forced = self.dormant && frame.caller.is_none();
        let rows = |engine: &mut Engine<'a>| {
            let reach = engine.reach(frame, job);
            let count = if forced || reach != Truth::No { engine.rows(frame, job).len() } else { 0 };
            // An `if` that cannot be decided may well be the guard against that.
            (count, count == 0 && reach == Truth::Yes)
        };
        // With too many scenarios to tell when it runs, a job is taken to run in all of them.
        let cases = self
            .engine
            .split(within, rows, |a, b| a == b)
            .unwrap_or_else(|| smallvec::smallvec![Case { scenario: within, value: (1, false) }]);
        for Case { scenario, value: (rows, is_rowless) } in cases {
            self.rowless.extend(is_rowless.then_some((job, scenario)));
            for row in 0..rows as u32 {
                if !self.engine.spend(16) {
                    return;
                }
                let leg = Leg { frame, job, row };
                if job.uses.is_some() { self.call(leg, scenario) } else { self.place(leg, scenario) }
            }
        }
    }

    fn call(&mut self, leg: Leg<'a>, scenario: Scenario<'a>) {
        let callee = self.engine.world.project.callee(leg.job);
        self.calls.push(Call { leg, scenario, callee, dormant: self.dormant });
        let Some((callee, _)) = callee else { return };
        match self.engine.frame_of(leg, callee) {
            Some(frame) => callee.jobs.iter().for_each(|job| self.job(frame, job, scenario)),
            None if leg.upward().any(|above| above.frame.workflow.file == callee.file) => {}
            None => {
                let message = format!("calls nest deeper than GitHub's {MAX_CALL_DEPTH} levels of workflows");
                self.engine.exceed(Limit { span: leg.top().job.id.span, message, is_githubs: true });
            }
        }
    }

    fn place(&mut self, leg: Leg<'a>, within: Scenario<'a>) {
        type Placement<'a> = (&'a [Text<'a>], Option<Image<'a>>);
        let same = |a: &Placement<'a>, b: &Placement<'a>| {
            let same_image = match (a.1, b.1) {
                (Some(a), Some(b)) => match (a.launch, b.launch) {
                    (Launch::Container(x), Launch::Container(y)) => x.is_same(y) && a.name.is_same(b.name),
                    (Launch::Docker, Launch::Docker) => a.name.is_same(b.name),
                    _ => false,
                },
                (a, b) => a.is_none() && b.is_none(),
            };
            same_image && a.0.len() == b.0.len() && a.0.iter().zip(b.0).all(|(a, b)| a.is_same(*b))
        };
        let cases = self.engine.split(within, |engine| (engine.labels(leg), engine.image(leg)), same).or_else(|| {
            let message = format!("the job's runner and image depend on more than {MAX_SCENARIOS} scenarios");
            self.engine.exceed(Limit { span: leg.top().job.id.span, message, is_githubs: false });
            // The runner alone may still be told.
            let unknown = Value::unknown(Hole::Other).text(&self.engine.arena);
            let image = leg.job.container.map(|_| Image::new(&self.engine.arena, unknown, Launch::Container(unknown)));
            self.engine.split(within, |engine| (engine.labels(leg), image), same)
        });
        let cases = cases.unwrap_or_default();
        let dormant = self.dormant;
        let run = |Case { scenario, value: (labels, image) }: Case<'a, Placement<'a>>| {
            let (facts, probable_facts) = Default::default();
            let has_windows = |label: &Text<'a>| label.pieces.iter().any(|it| lower_case(it.text).contains("windows"));
            let run = Run {
                leg,
                scenario,
                labels,
                known_label: None,
                names_windows: labels.iter().any(has_windows),
                image,
                host: Host::Other,
                facts,
                probable_facts,
                dormant,
            };
            let label = Some(run.label()).filter(|label| label.holes().next().is_none());
            let run = Run { known_label: label.map(|label| self.engine.arena.str(&lower_case(&label.shown()))), ..run };
            self.engine.world.place(run)
        };
        self.runs.extend(cases.into_iter().map(run));
    }
}

impl<'a> Engine<'a> {
    pub(crate) fn labels(&mut self, leg: Leg<'a>) -> &'a [Text<'a>] {
        let value = leg.job.runs_on.map_or(Value::unknown(Hole::Other), |node| self.evaluate(Site::leg(leg), node));
        let arena = &self.arena;
        let value = match (value.get(arena, "labels"), value.get(arena, "group")) {
            (Some(labels), _) => labels,
            (None, Some(group)) if group.text(arena).known().is_none() => group,
            (None, Some(group)) => Value::computed(arena, arena.str(&format!("{GROUP_PREFIX}{}", group.text(arena)))),
            (None, None) => value,
        };
        match value.items() {
            Some(items) => arena.collect(items.iter().map(|item| item.inside(arena, value).text(arena))),
            None => arena.slice(&[value.text(arena)]),
        }
    }

    pub(crate) fn image(&mut self, leg: Leg<'a>) -> Option<Image<'a>> {
        let Some(container) = leg.job.container else {
            let pull = &self.world.contract.steps.pull_image;
            leg.job.steps.iter().find(|step| step.is(pull))?;
            let path = self.steps(leg.job).iter().find(|path| path.parent.is_none() && path.step.is(pull))?;
            if self.step_runs(leg, path) == Truth::No {
                return None;
            }
            let name = self.step_input(leg, path, &self.world.contract.names.image).text(&self.arena);
            return (!name.is_empty()).then(|| Image::new(&self.arena, name, Launch::Docker));
        };
        let site = Site::leg(leg);
        let (name, options) = if container.is_mapping() {
            let mut setting = |key| container.get(key).map(|node| self.evaluate(site, node));
            (setting("image")?, setting("options"))
        } else {
            let value = self.evaluate(site, container);
            (value.get(&self.arena, "image").unwrap_or(value), value.get(&self.arena, "options"))
        };
        let is_absent = match name.truth() {
            Truth::No => true,
            Truth::Maybe if needs_windows(leg.job) => true,
            _ => matches!(name.data, Data::Object(_)),
        };
        let launch = Launch::Container(options.map(|options| options.text(&self.arena)).unwrap_or_default());
        (!is_absent).then(|| Image::new(&self.arena, name.text(&self.arena), launch))
    }
}
