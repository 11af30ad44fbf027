//! Finds a job by its id, or by the name that GitHub shows for it.
//!
//! `Linux (3.12, gcc) / build` is the job `build` of the workflow that the job named `Linux` calls, in one row.

use osdc_analysis::Context;
use osdc_flow::{Engine, Frame, Leg, Plan, Scenario, Text, Value};
use osdc_graph::{Job, Workflow};
use osdc_syntax::closest;

const SEPARATOR: &str = " / ";
const NAMES_OFFERED: usize = 3;

/// The way to a job, down through the calls.
pub(super) struct Route {
    /// The index of each job, with its row if the name tells that.
    pub jobs: Vec<(usize, Option<u32>)>,
    /// The event that was asked about has no job of that name.
    pub is_of_another_event: bool,
}

impl Route {
    pub fn of_another_event(self) -> Self {
        Self { is_of_another_event: true, ..self }
    }
}

pub(super) fn find(plan: &Plan<'_>, name: &str) -> Option<Route> {
    // A pull request's list of checks puts the workflow's name in front, and the event behind.
    let endings = plan.workflow.triggers.iter().map(|trigger| format!(" ({})", trigger.event.text));
    let bare = endings.into_iter().find_map(|ending| name.strip_suffix(&ending)).unwrap_or(name);
    let inner = plan.workflow.name().and_then(|own| bare.strip_prefix(own)?.strip_prefix(SEPARATOR));
    let jobs = [Some(name), Some(bare), inner]
        .into_iter()
        .flatten()
        .find_map(|name| find_in(plan, plan.root(), name.trim()))?;
    Some(Route { jobs, is_of_another_event: false })
}

fn find_in<'a>(plan: &Plan<'a>, frame: &'a Frame<'a>, name: &str) -> Option<Vec<(usize, Option<u32>)>> {
    let cuts = name.match_indices(SEPARATOR).map(|(at, _)| (&name[..at], Some(&name[at + SEPARATOR.len()..])));
    for (head, rest) in [(name, None)].into_iter().chain(cuts) {
        let jobs = &frame.workflow.jobs;
        let is_as_written =
            |job: &&Job<'a>| job.id.is(head) || written_name(job).is_some_and(|it| it.eq_ignore_ascii_case(head));
        let by_rows = jobs.iter().flat_map(|job| legs(plan, frame, job)).filter(|(leg, within)| {
            plan.ask(*within, |engine| is_shown_as(engine, *leg, head)).iter().any(|case| case.value)
        });
        let by_rows = by_rows.map(|(leg, _)| (leg.job, leg.job.matrix.map(|_| leg.row)));
        for (job, row) in jobs.iter().filter(is_as_written).map(|job| (job, None)).chain(by_rows) {
            let mut calls = plan.calls_in(frame, job).filter(|call| row.is_none_or(|row| call.leg.row == row));
            let below = match rest {
                None => Some(Vec::new()),
                // Of a callee that is not at hand, any name may be a job.
                Some(rest) => {
                    calls.find_map(|call| plan.frame_of(call).map_or(Some(Vec::new()), |it| find_in(plan, it, rest)))
                }
            };
            if let Some(below) = below {
                return Some([(job.index, row)].into_iter().chain(below).collect());
            }
        }
    }
    None
}

fn written_name<'a>(job: &Job<'a>) -> Option<&'a str> {
    job.node.get("name")?.text()
}

fn legs<'a>(plan: &Plan<'a>, frame: &'a Frame<'a>, job: &'a Job<'a>) -> Vec<(Leg<'a>, Scenario<'a>)> {
    let runs = plan.runs_of_job(frame.caller.map_or(job, |call| call.top().job)).iter();
    let own = runs.filter(|run| run.leg.is_same_job(Leg { frame, job, row: 0 })).map(|run| (run.leg, run.scenario));
    own.chain(plan.calls_in(frame, job).map(|call| (call.leg, call.scenario))).collect()
}

/// GitHub puts the values of the row behind a name in brackets, and cuts a long one short.
fn is_shown_as<'a>(engine: &mut Engine<'a>, leg: Leg<'a>, asked: &str) -> bool {
    let name = leg.job.node.get("name").map(|node| engine.value(leg, None, node)).map(|value| engine.text(value));
    let is_name = |text: &str| name.map_or(leg.job.id.is(text), |name| may_be(name, text));
    if is_name(asked) {
        return true;
    }
    let Some(open) = asked.strip_suffix(')').or(asked.strip_suffix("...")).filter(|_| leg.job.matrix.is_some()) else {
        return false;
    };
    let mut values = Vec::new();
    for member in engine.row(leg) {
        add_leaves(engine, member.value, &mut values);
    }
    let row =
        values.into_iter().collect::<Option<Vec<String>>>().filter(|all| !all.is_empty()).map(|all| all.join(", "));
    // What `include` adds to a row is not shown, so the values that are may be only the first.
    let is_row = |shown: &str| match row.as_ref().map(|row| row.strip_prefix(shown)) {
        Some(Some(rest)) => rest.is_empty() || rest.starts_with(", ") || asked.ends_with("..."),
        Some(None) => false,
        None => true,
    };
    open.match_indices(" (").any(|(at, _)| is_name(&open[..at]) && is_row(&open[at + 2..]))
}

fn add_leaves<'a>(engine: &Engine<'a>, value: Value<'a>, leaves: &mut Vec<Option<String>>) {
    if !value.is_collection() {
        let text = engine.text(value).known().map(String::from);
        return leaves.extend(Some(text).filter(|text| text.as_deref() != Some("")));
    }
    let inner = value.items().unwrap_or_default().iter().copied().chain(value.members().iter().map(|it| it.value));
    inner.for_each(|value| add_leaves(engine, value, leaves));
}

/// A name of which nothing is known matches nothing, or every mistyped name would be that job's.
fn may_be(name: Text<'_>, asked: &str) -> bool {
    if let Some(known) = name.known() {
        return known.trim().eq_ignore_ascii_case(asked);
    }
    let stretches = name.stretches();
    let (start, end) = (stretches.first().map_or("", |it| it), stretches.last().map_or("", |it| it));
    let has_anchor = !start.is_empty() || !end.is_empty();
    has_anchor && !asked.contains(SEPARATOR) && asked.strip_prefix(start).is_some_and(|rest| rest.ends_with(end))
}

pub(super) fn not_found<'a>(cx: &Context<'a>, workflow: &Workflow<'a>, name: &str) -> String {
    let mut names: Vec<String> = Vec::new();
    for job in &workflow.jobs {
        names.extend([job.id.text].into_iter().chain(written_name(job)).map(String::from));
        let inner =
            cx.project.callee(job).filter(|_| name.contains(SEPARATOR)).into_iter().flat_map(|it| it.0.job_ids());
        names.extend(inner.map(|inner| format!("{}{SEPARATOR}{inner}", job.id.text)));
    }
    let nearest = closest(name, names.iter().map(String::as_str), NAMES_OFFERED).join("`, `");
    format!("`{}` has no job `{name}`; the nearest are `{nearest}`", cx.project.file(workflow.file).name())
}
