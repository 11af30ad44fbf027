//! One forward pass over a job's steps, which finds the processes that they start.

use std::collections::BTreeSet;

use osdc_contract::{ActionFacts, Installs, Need};
use osdc_graph::{Step, Target};
use osdc_steps::{InvocationId, Kind, Reason, Topics, Verb};
use osdc_syntax::{FileId, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::checkouts::CheckoutOutcome;
use super::process::{OwnText, ProcessId, Processes};
use super::python::python_records;
use super::{Process, ShellStep};
use crate::engine::Shared;
use crate::site::Site;
use crate::{Engine, Leg, Scenario, World};

/// Processes in the order of their steps.
#[derive(Clone, Copy, Default)]
pub(crate) struct Fold<'a> {
    pub processes: &'a [&'a Process<'a>],
    /// All that their effects are about.
    pub topics: Topics,
}

/// A process, with the legs that have it. Those are absent if all have it.
pub(super) type Started<'a> = (&'a Process<'a>, Option<&'a [Leg<'a>]>);

/// The processes of some legs of one job.
struct StartedBy<'a> {
    legs: &'a [Leg<'a>],
    processes: &'a [Started<'a>],
}

#[derive(Default)]
pub(crate) struct Folds<'a> {
    pub(super) shell_steps: FxHashMap<Span, &'a [ShellStep<'a>]>,
    pub(super) unread_exporters: FxHashMap<Span, &'a [(usize, &'a str)]>,
    /// By the process, the address of its effect, and the text.
    pub(super) code_with_text: Shared<(ProcessId, usize, &'a str), bool>,
    /// By the position of the step.
    pub(super) checkouts: Shared<usize, CheckoutOutcome<'a>>,
    pub(super) processes: Processes<'a>,
    /// All that a command starts, at any depth.
    pub(super) descendants: Shared<(ProcessId, InvocationId), &'a [&'a Process<'a>]>,
    /// By the position of the step. A whole job has none.
    known: Shared<Option<usize>, Fold<'a>>,
    /// By the first of the legs that they were asked for.
    started: FxHashMap<(u32, u32, u32), Vec<StartedBy<'a>>>,
    noted: FxHashSet<ProcessId>,
    /// The script files of the jobs that have been folded, and the shell that they leave unread.
    pub files: BTreeSet<FileId>,
    pub omissions: BTreeSet<(Span, Reason)>,
}

/// What a step does as a whole, by the records of its action.
pub(crate) fn topics_of(world: &World<'_>, step: &Step<'_>, facts: ActionFacts<'_>, is_composite: bool) -> Topics {
    let Some(uses) = &step.uses else {
        // Its shell may turn out to be another language.
        let kinds = [Kind::Program, Kind::Path].into_iter().filter(|_| step.run.is_some());
        let needs = python_records(world.contract, step)
            .flat_map(|it| &it.code_needs)
            .map(|need| Verb::Needs.of(Kind::Facility(*need)));
        return kinds.map(|kind| Verb::MayProvide.of(kind)).chain(needs).fold(Topics::default(), Topics::with);
    };
    let (known, is_unseen) = (facts.whole(), !is_composite);
    let (adds_programs, is_checkout) = (facts.get(|it| it.installs) != Some(Installs::Nothing), step.is("checkout"));
    let is_not_at_hand = matches!(uses.target(), Target::Unavailable { .. });
    let is_tidy = is_checkout || facts.has(|it| it.writes.is_some());
    let may_provide = |kind, holds: bool| holds.then_some(Verb::MayProvide.of(kind));
    let writes_to_github = facts.has(|it| !it.token.is_empty()) || step.is(&world.contract.token.script_action);
    let all = [
        known.and_then(|it| it.gives).map(|need| Verb::Provides.of(Kind::Facility(need))),
        writes_to_github.then_some(Verb::Needs.of(Kind::Scope)),
        may_provide(Kind::Program, is_unseen && adds_programs),
        may_provide(
            Kind::Path,
            is_unseen && !is_checkout || facts.has(|it| it.writes == Some(osdc_contract::Writes::Folder)),
        ),
        // An AWS role sets a session token.
        may_provide(Kind::Variable, is_unseen && !is_tidy || known.is_some()),
        may_provide(Kind::Facility(Need::Aws), is_not_at_hand && known.is_none() && adds_programs),
        may_provide(Kind::Facility(Need::OwnRemote), is_unseen && holds_secret(step)),
    ];
    let needs = facts.iter().filter_map(|it| it.needs).map(|need| Verb::Needs.of(Kind::Facility(need)));
    all.into_iter().flatten().chain(needs).fold(Topics::default(), Topics::with)
}

fn holds_secret(step: &Step<'_>) -> bool {
    let mut templates = step.inputs().entries().iter().filter_map(|entry| entry.value.scalar()?.template());
    templates
        .any(|it| it.expressions().any(|(_, expr)| expr.any(|it| it.path().is_some_and(|path| path[0].is("secrets")))))
}

impl<'a> Engine<'a> {
    /// Works a fold out once for all rows, unless it reads the row.
    fn remembered(
        &mut self,
        site: Site<'a>,
        step: Option<usize>,
        find: impl FnOnce(&mut Self) -> Vec<&'a Process<'a>>,
    ) -> Fold<'a> {
        let fold = |engine: &mut Self| {
            let processes = engine.look_into(site, find).unwrap_or_default();
            let topics = processes.iter().fold(Topics::default(), |all, it| all.and(it.summary.topics));
            Fold { processes: engine.arena.slice(&processes), topics }
        };
        self.shared(site, |engine| &mut engine.folds.known, step, fold)
    }

    /// The processes that a step may start in this row.
    pub(super) fn processes(&mut self, site: Site<'a>, step: &'a ShellStep<'a>) -> &'a [&'a Process<'a>] {
        if step.is_fixed() {
            return std::slice::from_ref(&step.blind);
        }
        let site = Site { after_failure: false, ..site.at(step.blind.step) };
        self.remembered(site, Some(site.position), |engine| engine.start_processes(site, *step)).processes
    }

    /// The shell step at `site`.
    pub(super) fn shell_step_at(&mut self, site: Site<'a>) -> Option<&'a ShellStep<'a>> {
        let steps = self.shell_steps(site.frame.workflow, site.job?);
        steps.binary_search_by_key(&site.position, |step| step.blind.step.position).ok().map(|index| &steps[index])
    }

    /// The process of the step's own script in this scenario.
    pub(super) fn own_process(&mut self, site: Site<'a>) -> Option<&'a Process<'a>> {
        let step = self.shell_step_at(site)?;
        let mut own = self.processes(site, step).iter().filter(|it| matches!(it.binding.text, OwnText::Step(_)));
        own.find(|process| self.is_in(process.scenario)).copied()
    }

    pub(crate) fn fold(&mut self, leg: Leg<'a>) -> Fold<'a> {
        let site = Site::leg(leg);
        self.remembered(site, None, |engine| {
            let steps = engine.shell_steps(leg.frame.workflow, leg.job);
            let all: Vec<_> = steps.iter().flat_map(|step| engine.processes(site, step)).copied().collect();
            all.iter().for_each(|process| engine.take_note_of(site, process));
            all
        })
    }

    fn take_note_of(&mut self, site: Site<'a>, process: &'a Process<'a>) {
        if !self.folds.noted.insert(process.id) {
            return;
        }
        self.folds.files.extend(process.files(self.world));
        if process.summary.omissions.is_empty() && !matches!(process.binding.text, OwnText::Unread(Some(_))) {
            return;
        }
        let cases = self.explore(process.scenario, |engine| engine.omissions_of(site.at(process.step), process));
        self.folds.omissions.extend(cases.into_iter().flatten().take(1).flat_map(|case| case.value));
    }

    /// Each process that one of the legs starts, once. They are legs of one job on one route, in order.
    pub(crate) fn started(&mut self, legs: &[Leg<'a>]) -> &'a [Started<'a>] {
        let Some(first) = legs.first() else { return &[] };
        let mut known = self.folds.started.get(&first.key()).into_iter().flatten();
        if let Some(same) = known.find(|it| it.legs == legs) {
            return same.processes;
        }
        let (fold, reads) = self.apart(|engine| engine.fold(*first));
        let started = match legs.len() > 1 && reads.has_any_row() {
            true => self.started_row_by_row(legs),
            false => self.arena.collect(fold.processes.iter().map(|process| (*process, None))),
        };
        let answer = StartedBy { legs: self.arena.slice(legs), processes: started };
        self.folds.started.entry(first.key()).or_default().push(answer);
        started
    }

    fn started_row_by_row(&mut self, legs: &[Leg<'a>]) -> &'a [Started<'a>] {
        let (mut indices, mut all) = (FxHashMap::default(), Vec::<(_, Vec<Leg<'a>>)>::new());
        for leg in legs {
            for process in self.fold(*leg).processes {
                let index = *indices.entry(process.id).or_insert(all.len());
                if index == all.len() {
                    all.push((*process, Vec::new()));
                }
                all[index].1.push(*leg);
            }
        }
        all.sort_by_key(|(process, _)| process.step.position);
        self.arena.collect(
            all.iter().map(|(process, own)| (*process, (own.len() < legs.len()).then(|| self.arena.slice(own)))),
        )
    }

    /// Whether this run is one of a scenario. The question is split where that is still open.
    pub(super) fn is_in(&mut self, scenario: Scenario<'a>) -> bool {
        self.reads.scenario |= !scenario.is_every_run();
        scenario.is_every_run() || self.scenario.meets(scenario) && self.narrow_to(scenario)
    }
}
