//! The jobs and the hardware that each trigger starts.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use osdc_analysis::Context;
use osdc_analysis::conditions::crons;
use osdc_fleet::Gpu;
use osdc_flow::{Event, EventFilter, Mode, Plan, Scenario};
use osdc_graph::{Job, RefKind};
use osdc_syntax::Arenas;
use serde::Serialize;

use super::{Show, file_name, single_spaced, some_of};
use crate::demand::{Demand, largest_run, parts};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(super) struct Start {
    event: String,
    /// A pattern of the pushed branch or tag.
    #[serde(rename = "ref")]
    git_ref: Option<String>,
    cron: Option<String>,
    /// For a trigger that starts one workflow at a time.
    workflow: Option<String>,
}

/// What the starts of one workflow ask for.
pub(super) type Demands = BTreeMap<Start, Demand>;

#[derive(Serialize)]
pub(super) struct DemandChange {
    #[serde(flatten)]
    start: Start,
    before: Demand,
    after: Demand,
}

/// `is_asked` picks the top-level jobs that count.
pub(super) fn of<'a>(cx: &Context<'a>, plan: &Plan<'a>, is_asked: &dyn Fn(&Job<'_>) -> bool) -> Demands {
    let mut demands = Demands::new();
    let mut note = |start: Start, demand: Demand| demands.entry(start).or_default().raise_to(&demand);
    let jobs: Vec<_> = plan.workflow.jobs.iter().filter(|job| is_asked(job)).collect();
    let parts = parts(cx, plan, &jobs);
    for case in plan.ask(Scenario::default(), |engine| engine.event()) {
        let Some(event) = case.value.filter(|event| !event.is_call()) else { continue };
        let start = Start { event: event.name.to_owned(), git_ref: pattern(plan, event), cron: None, workflow: None };
        if event.name != "schedule" {
            note(start, largest_run(&parts, case.scenario));
            continue;
        }
        // Jobs often ask which schedule it is, so each has a plan of its own.
        for cron in crons(plan.workflow) {
            let filter =
                EventFilter { name: Some(start.event.clone()), cron: Some(cron.to_owned()), ..EventFilter::default() };
            let (arenas, world) = (Arenas::default(), cx.world(Mode::Literal, filter));
            let demand = largest_run(
                &crate::demand::parts(cx, &Plan::new(&arenas, &world, plan.workflow), &jobs),
                Scenario::default(),
            );
            note(Start { cron: Some(single_spaced(cron)), ..start.clone() }, demand);
        }
    }
    demands
}

/// Absent for a push that is not filtered by its ref.
fn pattern(plan: &Plan<'_>, event: Event<'_>) -> Option<String> {
    let (kind, name) = event.git_ref?;
    let trigger = plan.workflow.triggers.iter().find(|trigger| trigger.event.is(event.name))?;
    let start: String = name.pieces.iter().take_while(|piece| !piece.is_hole()).map(|piece| piece.text).collect();
    let is_any = start.is_empty()
        && [RefKind::Branch, RefKind::Tag]
            .iter()
            .all(|kind| trigger.listens_to(*kind) && trigger.patterns(*kind).next().is_none());
    (!is_any).then(|| format!("{}{start}{}", kind.namespace(), if name.holes().next().is_some() { "*" } else { "" }))
}

/// Adds up, for each trigger that either side names, the workflows that it starts there.
pub(super) fn totals(sides: [Vec<(&String, &Demands)>; 2]) -> [Demands; 2] {
    let pushes: BTreeSet<&Start> =
        sides.iter().flatten().flat_map(|(_, it)| it.keys()).filter(|start| start.git_ref.is_some()).collect();
    sides.each_ref().map(|workflows| {
        let mut totals = Demands::new();
        for (path, own) in workflows {
            for start in own.keys().chain(pushes.iter().copied()).collect::<BTreeSet<_>>() {
                let mut most = Demand::default();
                own.iter().filter(|(it, _)| it.takes_in(start)).for_each(|(_, it)| most.raise_to(it));
                let workflow = (start.event == "workflow_dispatch").then(|| (*path).clone());
                totals.entry(Start { workflow, ..start.clone() }).or_default().add(&most);
            }
        }
        totals
    })
}

/// The changes of the scarcest hardware come first, and of those the ones that need nobody to start them.
pub(super) fn between(before: &Demands, after: &Demands) -> Vec<DemandChange> {
    let starts: BTreeSet<&Start> = before.keys().chain(after.keys()).collect();
    let change = |start: &Start| {
        let [before, after] = [before, after].map(|it| it.get(start).cloned().unwrap_or_default());
        (!before.has_same_counts(&after)).then(|| DemandChange { start: start.clone(), before, after })
    };
    let mut changes: Vec<DemandChange> = starts.into_iter().filter_map(change).collect();
    changes.sort_by_key(|it| {
        let gpus = it.gpus().into_iter().find(|(_, before, after)| before != after);
        let (scarcity, count) =
            gpus.map(|(model, before, after)| (Gpu::scarcity(model), before.abs_diff(after))).unzip();
        let others = (it.before.vcpu.abs_diff(it.after.vcpu), it.before.jobs.abs_diff(it.after.jobs));
        Reverse((scarcity, it.start.event.starts_with("pull_request"), it.start.workflow.is_none(), count, others))
    });
    changes
}

impl DemandChange {
    /// Each model with its count before and after, the scarcest first.
    fn gpus(&self) -> Vec<(&str, u64, u64)> {
        let models: BTreeSet<&String> = self.before.gpus.keys().chain(self.after.gpus.keys()).collect();
        let count = |demand: &Demand, model: &str| demand.gpus.get(model).copied().unwrap_or(0);
        let mut gpus: Vec<_> =
            models.into_iter().map(|it| (it.as_str(), count(&self.before, it), count(&self.after, it))).collect();
        gpus.sort_by_key(|(model, ..)| Reverse(Gpu::scarcity(model)));
        gpus
    }

    fn counts(&self, show: Show) -> [String; 3] {
        let step =
            |before: u64, after: u64| if before == after { after.to_string() } else { format!("{before} → {after}") };
        let gpus = self
            .gpus()
            .into_iter()
            .map(|(model, before, after)| format!("{} {}", show.prose(&model.to_uppercase()), step(before, after)));
        let (before, after) = (&self.before, &self.after);
        let unknown = match (before.unsized_jobs, after.unsized_jobs) {
            (0, 0) => String::new(),
            (before, after) => format!(" ({} of unknown size)", step(before, after)),
        };
        [gpus.collect::<Vec<_>>().join(", "), step(before.vcpu, after.vcpu), step(before.jobs, after.jobs) + &unknown]
    }
}

impl Start {
    /// Whether all that `other` stands for may be this too.
    fn takes_in(&self, other: &Self) -> bool {
        match (&self.git_ref, &other.git_ref) {
            _ if self.event != other.event => false,
            (None, Some(_)) => true,
            (Some(own), Some(other)) => own.strip_suffix('*').map_or(own == other, |start| other.starts_with(start)),
            _ => self == other,
        }
    }

    fn describe(&self, show: Show) -> String {
        let pushed = self.git_ref.as_deref().map(osdc_graph::GitRef::parse);
        let detail = match (pushed, &self.cron, &self.workflow) {
            (Some(it), ..) if it.kind == RefKind::Tag => format!(" of the tag {}", show.code(&it.name)),
            (Some(it), ..) => format!(" to {}", show.code(&it.name)),
            (_, Some(cron), _) => format!(" at {}", show.code(cron)),
            (.., Some(path)) => format!(" of {}", show.code(file_name(path))),
            _ => String::new(),
        };
        show.code(&self.event) + &detail
    }
}

/// Triggers with the same counts share a row.
pub(super) fn rows(changes: &[DemandChange], show: Show) -> Vec<Vec<String>> {
    let mut groups: Vec<([String; 3], Vec<String>)> = Vec::new();
    for change in changes {
        let (counts, start) = (change.counts(show), change.start.describe(show));
        match groups.iter_mut().find(|(other, _)| *other == counts) {
            Some((_, starts)) => starts.push(start),
            None => groups.push((counts, vec![start])),
        }
    }
    let row = |(counts, starts): ([String; 3], Vec<String>)| {
        [some_of(starts.into_iter(), show)].into_iter().chain(counts).collect()
    };
    groups.into_iter().map(row).collect()
}
