//! One forward pass over a job's steps, and the look-ups in what it leaves.

use std::collections::BTreeSet;

use osdc_contract::{ActionFacts, Installs, Need};
use osdc_graph::{File, Step, Target};
use osdc_steps::{Effect, Kind, Reason, Topic, Topics, Verb};
use osdc_syntax::{FileId, Span};
use rustc_hash::FxHashMap;

use super::process::OwnText;
use super::process::{Earlier, Moment};
use super::{Act, Command, Process, ShellStep};
use crate::site::Site;
use crate::{Engine, Leg, Scenario, World};

/// Processes in the order of their steps.
#[derive(Clone, Copy, Default)]
pub(crate) struct Fold<'a> {
    pub processes: &'a [&'a Process<'a>],
    /// All that their effects are about.
    topics: Topics,
    /// Other rows may have other processes.
    pub reads_row: bool,
}

/// By frame, job, step and row. A whole job has no step, and what all rows share has no row.
type Key = (u32, usize, Option<usize>, Option<u32>);

/// The leg, and the addresses of a process and of its effect.
type ActKey = ((u32, u32, u32), usize, usize);

#[derive(Default)]
pub(crate) struct Folds<'a> {
    pub(super) shell_steps: FxHashMap<Span, &'a [ShellStep<'a>]>,
    pub(super) unread_exporters: FxHashMap<Span, &'a [(usize, &'a str)]>,
    /// Each with whether finding it has read the row.
    pub(super) unread_files: FxHashMap<ActKey, (Option<&'a File<'a>>, bool)>,
    known: FxHashMap<Key, Fold<'a>>,
    /// The script files of the jobs that have been folded, and the shell that they leave unread.
    pub files: BTreeSet<FileId>,
    pub omissions: BTreeSet<(Span, Reason)>,
}

/// What a step does as a whole, by the records of its action.
pub(crate) fn topics_of(world: &World<'_>, step: &Step<'_>, facts: ActionFacts<'_>, is_composite: bool) -> Topics {
    let Some(uses) = &step.uses else {
        // Its shell may turn out to be another language.
        let kinds = [Kind::Program, Kind::Path].into_iter().filter(|_| step.run.is_some());
        return kinds.fold(Topics::default(), |topics, kind| topics.with(Verb::MayProvide.of(kind)));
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

pub(super) fn act_of<'a>(process: &'a Process<'a>, effect: &'a Effect, row: Option<u32>) -> Act<'a> {
    let command = effect.invocation.map(|id| Command { process, id }).or(process.starter());
    Act { step: process.step, command, effect: Some((process, effect)), row }
}

impl<'a> Engine<'a> {
    /// Works a fold out once for all rows, unless it reads the row.
    fn remembered(
        &mut self,
        site: Site<'a>,
        step: Option<usize>,
        find: impl FnOnce(&mut Self) -> Vec<&'a Process<'a>>,
    ) -> Fold<'a> {
        let key = |row| (site.frame.id, site.job.map_or(0, |job| job.index), step, row);
        let (shared, own) = (key(None), key(site.row.or(Some(u32::MAX))));
        let fold = self.folds.known.get(&shared).or_else(|| self.folds.known.get(&own)).copied().unwrap_or_else(|| {
            let outer = std::mem::take(&mut self.has_read_row);
            let processes = self.look_into(site, find).unwrap_or_default();
            let topics = processes.iter().fold(Topics::default(), |all, it| all.and(it.summary.topics));
            let reads_row = std::mem::replace(&mut self.has_read_row, outer);
            let fold = Fold { processes: self.arena.slice(&processes), topics, reads_row };
            self.folds.known.insert(if reads_row { own } else { shared }, fold);
            fold
        });
        self.has_read_row |= fold.reads_row;
        fold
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
        self.folds.files.extend(process.files());
        if process.summary.omissions.is_empty() && !matches!(process.binding.text, OwnText::Unread(Some(_))) {
            return;
        }
        let cases = self.explore(process.scenario, |engine| engine.omissions_of(site.at(process.step), process));
        self.folds.omissions.extend(cases.into_iter().flatten().take(1).flat_map(|case| case.value));
    }

    /// Each process of the job's rows up to that of `last`, with its row unless all have it.
    pub(crate) fn processes_of_rows(&mut self, last: Leg<'a>, mut visit: impl FnMut(&'a Process<'a>, Option<u32>)) {
        for row in 0..=last.row {
            let leg = Leg { row, ..last };
            let fold = self.fold(leg);
            if !fold.reads_row {
                return fold.processes.iter().for_each(|process| visit(process, None));
            }
            for step in self.shell_steps(leg.frame.workflow, leg.job) {
                self.has_read_row = false;
                let (processes, own_row) = (self.processes(Site::leg(leg), step), self.has_read_row.then_some(row));
                processes.iter().filter(|_| row == 0 || own_row.is_some()).for_each(|process| visit(process, own_row));
            }
        }
    }

    /// All that the job's shell does on a topic, in its rows up to that of `last`.
    pub(crate) fn effects(&mut self, last: Leg<'a>, topic: Topic, is_wanted: impl Fn(Act<'a>) -> bool) -> Vec<Act<'a>> {
        let (mut acts, first) = (Vec::new(), self.fold(Leg { row: 0, ..last }));
        if first.reads_row || first.topics.has(topic) {
            self.processes_of_rows(last, |process, row| {
                let all = process.summary.effects(topic).iter().map(|effect| act_of(process, effect, row));
                acts.extend(all.filter(|act| is_wanted(*act)));
            });
        }
        in_order(acts)
    }

    pub(crate) fn own_effects(&mut self, last: Leg<'a>, topic: Topic) -> Vec<Act<'a>> {
        let mut acts = Vec::new();
        self.processes_of_rows(last, |process, row| {
            let effects = if process.starter().is_none() { process.summary.effects(topic) } else { &[] };
            let all = effects.iter().map(|effect| act_of(process, effect, row));
            acts.extend(all.filter(|act| !act.command.is_some_and(Command::is_in_file)));
        });
        in_order(acts)
    }

    pub(crate) fn commands(&mut self, last: Leg<'a>, is_wanted: impl Fn(Command<'a>) -> bool) -> Vec<Act<'a>> {
        let mut acts = Vec::new();
        self.processes_of_rows(last, |process, row| {
            let wanted = process.summary.invocations().map(|id| Command { process, id }).filter(|it| is_wanted(*it));
            acts.extend(wanted.map(|command| Act { command: Some(command), row, ..Act::of(process.step) }));
        });
        in_order(acts)
    }

    /// The steps and the effects of shell on a topic that may come before the act. A run need not reach them.
    pub fn before(
        &mut self,
        leg: Leg<'a>,
        act: Act<'a>,
        topic: Topic,
    ) -> impl DoubleEndedIterator<Item = Act<'a>> + use<'a> {
        let (position, fold) = (act.step.position, self.fold(leg));
        let steps = self.steps(leg.job).iter().take(position).filter(move |path| path.topics.has(topic));
        let count =
            if fold.topics.has(topic) { fold.processes.partition_point(|it| it.step.position <= position) } else { 0 };
        let (now, scenario) = (moment_of(act), self.scenario);
        self.has_read_scenario = true;
        self.spend(count / 4);
        let effects = move |process: &&'a Process<'a>| {
            let (process, effects) = (*process, process.summary.effects(topic));
            let earlier = match &now {
                _ if process.step.position < position => Earlier::All,
                Some(now) => process.earlier_than(now),
                None => Earlier::None,
            };
            effects.iter().filter(move |effect| earlier.has(effect)).map(move |effect| act_of(process, effect, None))
        };
        let processes = fold.processes[..count]
            .iter()
            .filter(move |it| it.summary.topics.has(topic) && it.scenario.meets(scenario));
        steps.map(|path| Act::of(path)).chain(processes.flat_map(effects))
    }

    /// Whether some run may reach one of these before the act.
    pub fn may_follow(&mut self, leg: Leg<'a>, act: Act<'a>, topic: Topic) -> bool {
        self.before(leg, act, topic).any(|earlier| self.reaches(leg, earlier) != crate::Truth::No)
    }

    /// Whether the act only hands its arguments to a function or a script, whose own commands follow it.
    pub fn is_followed(&mut self, leg: Leg<'a>, act: Act<'a>) -> bool {
        let Some(command) = act.command else { return false };
        let is_its_script = |process: &&Process<'a>| {
            matches!(process.binding.text, OwnText::File(_))
                && process.starter().is_some_and(|it| std::ptr::eq(it.process, command.process) && it.id == command.id)
        };
        let starts_child =
            command.process.summary.children.binary_search_by_key(&command.id, |it| it.invocation).is_ok();
        if command.invocation().is_followed || !starts_child {
            return command.invocation().is_followed;
        }
        let site = Site::leg(leg).at(act.step);
        self.shell_step_at(site).is_some_and(|step| self.processes(site, step).iter().any(is_its_script))
    }

    /// Whether this run is one of a scenario. The question is split where that is still open.
    pub(super) fn is_in(&mut self, scenario: Scenario<'a>) -> bool {
        self.has_read_scenario |= !scenario.is_every_run();
        scenario.is_every_run() || self.scenario.meets(scenario) && self.narrow_to(scenario)
    }
}

fn moment_of(act: Act<'_>) -> Option<Moment> {
    let of_effect = act.effect.map(|(process, effect)| process.moment(effect.position));
    of_effect.or(act.command.map(|command| command.process.moment(command.id)))
}

/// Each process lists its own in order, and those of a script belong where it is started.
pub(super) fn in_order(mut acts: Vec<Act<'_>>) -> Vec<Act<'_>> {
    if acts.iter().any(|act| act.row.is_some() || act.process().is_some_and(|it| it.starter().is_some())) {
        acts.sort_by_cached_key(|act| (act.step.position, act.row, moment_of(*act)));
    }
    acts
}
