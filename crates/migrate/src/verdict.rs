//! What a migration would do with each top-level job that is on EC2.

use std::collections::{BTreeMap, BTreeSet};

use osdc_analysis::{Context, Setup};
use osdc_edit::JobKey;
use osdc_fleet::Fleet;
use osdc_flow::{Era, Leg, Plan, Run};
use osdc_graph::{Job, Sources};

use crate::machine_labels::{ec2_name, no_runner_like};
use crate::{JobOutcome, JobReport, LabelSource, MigrationReport, Playbook, Request, driver};

#[derive(Debug, Default)]
pub struct MoveVerdict {
    /// Empty if it would move whole.
    pub reasons: BTreeSet<String>,
    /// Each playbook that moves a part of it, with the path of the file to run that on.
    pub moves: BTreeSet<(Playbook, String)>,
}

pub type Verdicts = BTreeMap<JobKey, MoveVerdict>;

fn request(playbook: Playbook, labels: &LabelSource) -> Request<'static> {
    Request { playbook, wanted: &|_| true, jobs: &[], labels: labels.clone(), comment: false }
}

/// Runs the playbooks on the whole repository, and keeps only their reports.
pub fn verdicts(sources: &dyn Sources, setup: &Setup, labels: &LabelSource) -> Verdicts {
    Context::with(sources, setup, |cx| {
        let run = |playbook| driver::run(sources, setup, &request(playbook, labels), cx).map(|(_, report)| report);
        let (container, dial_up) = (run(Playbook::Container), run(Playbook::DialUp));
        cx.with_plans(|cx, plans| by_job(cx, plans, &container, &dial_up))
    })
}

/// The same without the check on the edits, which takes most of the time and may hold back more jobs.
pub fn forecasts<'a>(cx: &Context<'a>, plans: &[Plan<'a>], labels: &LabelSource) -> Verdicts {
    let report = |playbook| driver::forecast(cx, plans, &request(playbook, labels));
    by_job(cx, plans, &report(Playbook::Container), &report(Playbook::DialUp))
}

fn by_job<'a>(
    cx: &Context<'a>,
    plans: &[Plan<'a>],
    container: &Result<MigrationReport, String>,
    dial_up: &Result<MigrationReport, String>,
) -> Verdicts {
    let mut verdicts = Verdicts::new();
    for run in plans.iter().flat_map(|plan| &plan.runs) {
        let is_ec2 = |label: &&str| cx.catalogue.fleet(label) == Fleet::Ec2 || ec2_name(cx, label).is_some();
        let Some(label) = run.known_label.filter(is_ec2) else { continue };
        let verdict = verdicts.entry(JobKey::at(cx, run.leg.top().job.id.span)).or_default();
        let playbook = playbook_of(cx, run);
        let report = if playbook == Playbook::DialUp { dial_up } else { container };
        match report.as_ref().map(|report| deciding(cx, run, report)) {
            _ if ec2_name(cx, label).is_none() => drop(verdict.reasons.insert(no_runner_like(label))),
            Ok(Some(job)) => {
                verdict.reasons.extend(job.reasons.iter().cloned());
                verdict.moves.extend((job.outcome != JobOutcome::Skipped).then(|| (playbook, job.key.path.clone())));
            }
            Ok(None) => drop(verdict.reasons.insert("no playbook is for this job".to_owned())),
            Err(reason) => drop(verdict.reasons.insert(reason.clone())),
        }
    }
    verdicts
}

fn playbook_of(cx: &Context<'_>, run: &Run<'_>) -> Playbook {
    let has_lanes =
        |leg: Leg<'_>| leg.frame.workflow.interface.as_ref().is_some_and(|it| it.has_input(&cx.names().lane));
    let is_dial_up = cx.shared().era == Some(Era::DialUp) && run.leg.upward().any(has_lanes);
    if is_dial_up { Playbook::DialUp } else { Playbook::Container }
}

/// The playbook for a top-level job that is still on a machine which OSDC replaces.
pub fn playbook_for<'a>(cx: &Context<'a>, plan: &Plan<'a>, job: &Job<'a>) -> Option<Playbook> {
    let runs = plan.runs_of_job(job);
    let on_ec2 = runs.iter().find(|run| run.known_label.is_some_and(|label| ec2_name(cx, label).is_some()))?;
    let playbook = playbook_of(cx, on_ec2);
    let has_moved = playbook == Playbook::DialUp && runs.iter().any(|run| cx.is_on_osdc(run));
    (!has_moved).then_some(playbook)
}

/// The innermost job on the way to a run that the playbook has something to say about.
fn deciding<'r, 'a>(cx: &Context<'a>, run: &Run<'a>, report: &'r MigrationReport) -> Option<&'r JobReport> {
    let local = run.leg.upward().filter(|leg| cx.is_local(leg.job.id.span));
    let mut jobs = local.filter_map(|leg| report.job(&JobKey::at(cx, leg.job.id.span)));
    jobs.find(|job| job.outcome == JobOutcome::Moved || !job.reasons.is_empty())
}
