//! How far the migration has come, and what blocks the rest.

mod blockers;
mod page;
mod table;

use std::collections::{BTreeMap, BTreeSet};

use osdc_analysis::Context;
use osdc_fleet::Fleet;
use osdc_flow::{Plan, Run};
use osdc_graph::{File, Job};
use osdc_report::escape;
use serde::Serialize;
use serde_json::{Value, json};

use crate::demand::Demand;
use crate::usage::repository_of;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Stage {
    Ec2,
    DialUp,
    Osdc,
    Elsewhere,
    Unknown,
    /// Only an overview has it.
    WindowsMacos,
}

/// Each with its key in JSON, and its heading.
const STAGES: [(Stage, &str, &str); 6] = [
    (Stage::Ec2, "ec2", "EC2"),
    (Stage::DialUp, "dial-up", "dial-up"),
    (Stage::Osdc, "osdc", "OSDC"),
    (Stage::Elsewhere, "elsewhere", "elsewhere"),
    (Stage::Unknown, "unknown", "unknown"),
    (Stage::WindowsMacos, "windows-macos", "Windows, macOS"),
];

#[derive(Serialize)]
struct JobStatus {
    repository: Option<String>,
    workflow: String,
    job: String,
    line: usize,
    stage: Stage,
    /// The stage rests on the labels that it may get.
    presumed: bool,
    labels: BTreeSet<String>,
    /// The most that one run of it asks for, by model.
    gpus: BTreeMap<String, u64>,
    /// The models that it has only on OSDC, wherever the rest of it is.
    #[serde(skip)]
    moved_gpus: BTreeSet<String>,
    #[serde(flatten)]
    outlook: Outlook,
    /// It runs on Windows or macOS, and on nothing that could be a pod.
    #[serde(skip)]
    cannot_move: bool,
}

/// What `migrate` would make of a job on EC2.
#[derive(Default, Serialize)]
pub struct Outlook {
    /// Empty if it would move whole.
    pub blockers: BTreeSet<String>,
    #[serde(skip)]
    pub moves: Vec<Move>,
}

pub struct Move {
    pub playbook: &'static str,
    /// The path of the file to migrate.
    pub workflow: String,
}

/// A repository that could not be read.
#[derive(Clone, Serialize)]
pub struct Skipped {
    pub repository: String,
    pub reason: String,
}

impl Skipped {
    pub fn sentence(&self) -> String {
        format!("Skipped {}: {}.", self.repository, self.reason)
    }
}

/// By a workflow's path and a job's id.
type Outlooks<'o> = &'o dyn Fn(&str, &str) -> Outlook;

pub struct Status {
    /// Those of one repository stand together.
    jobs: Vec<JobStatus>,
    /// It is by repository, and counts apart the jobs that cannot move.
    is_overview: bool,
    skipped: Vec<Skipped>,
}

impl Status {
    pub fn new<'a>(
        cx: &Context<'a>,
        plans: &[Plan<'a>],
        wants: &dyn Fn(&File<'_>) -> bool,
        outlooks: Outlooks<'_>,
    ) -> Self {
        let mut jobs = Vec::new();
        for plan in plans.iter().filter(|it| it.workflow.is_top_level() && wants(cx.project.file(it.workflow.file))) {
            let live = plan.workflow.jobs.iter().filter(|job| !plan.is_dormant(job));
            jobs.extend(live.map(|job| JobStatus::new(cx, plan, job, outlooks)));
        }
        Self { jobs, is_overview: false, skipped: Vec::new() }
    }

    pub fn overview(repositories: Vec<Status>, skipped: Vec<Skipped>) -> Self {
        let mut jobs: Vec<JobStatus> = repositories.into_iter().flat_map(|status| status.jobs).collect();
        for job in jobs.iter_mut().filter(|job| job.cannot_move) {
            (job.stage, job.outlook) = (Stage::WindowsMacos, Outlook::default());
        }
        Self { jobs, is_overview: true, skipped }
    }

    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty()
    }

    fn stages(&self) -> &'static [(Stage, &'static str, &'static str)] {
        if self.is_overview { &STAGES } else { &STAGES[..STAGES.len() - 1] }
    }

    fn counts(&self, jobs: &[JobStatus]) -> Vec<usize> {
        self.stages().iter().map(|(stage, ..)| jobs.iter().filter(|job| job.stage == *stage).count()).collect()
    }

    fn repositories(&self) -> impl Iterator<Item = &[JobStatus]> {
        self.jobs.chunk_by(|a, b| a.repository == b.repository)
    }

    pub fn json(&self) -> String {
        let totals = |jobs| self.stages().iter().map(|(_, key, _)| *key).zip(self.counts(jobs)).collect::<Value>();
        let mut all = json!({ "version": 1, "totals": totals(&self.jobs), "jobs": self.jobs });
        if self.is_overview {
            let repository = |jobs| json!({ "repository": <[JobStatus]>::first(jobs).and_then(|it| it.repository.as_ref()), "totals": totals(jobs) });
            let blocker = |it: &blockers::Blocker<'_>| json!({ "reason": it.reason, "jobs": it.jobs.len() });
            all["repositories"] = self.repositories().map(repository).collect();
            all["blockers"] = blockers::largest_first(&self.jobs).iter().map(blocker).collect();
            all["skipped"] = json!(self.skipped);
        }
        escape::json(format!("{all:#}\n"))
    }
}

impl JobStatus {
    fn new<'a>(cx: &Context<'a>, plan: &Plan<'a>, job: &'a Job<'a>, outlooks: Outlooks<'_>) -> Self {
        let (path, runs) = (&cx.file_at(job.id.span).path, plan.runs_of_job(job));
        let mut labels: BTreeSet<String> = runs.iter().filter_map(|run| run.known_label).map(String::from).collect();
        let (mut stage, mut outlook) = (stage(cx, plan, job), Outlook::default());
        if stage == Stage::Ec2 {
            outlook = outlooks(path, job.id.text);
        }
        let possible = if stage == Stage::Unknown { cx.possible_labels(plan, job) } else { Vec::new() };
        let presumed = !possible.is_empty();
        if presumed {
            labels.extend(possible.into_iter().map(|it| it.label));
            stage = presumed_stage(cx, &labels);
            outlook.blockers.extend((stage == Stage::Ec2).then(|| "its label is made at run time".to_owned()));
        }
        let is_foreign = |label: &String| label.contains("windows") || label.contains("macos");
        let models = |is_on_osdc: bool| -> BTreeSet<String> {
            let own = labels.iter().filter(|label| (cx.fleet_of(label) == Fleet::Osdc) == is_on_osdc);
            own.filter_map(|label| Some(cx.catalogue.gpu(label)?.model)).collect()
        };
        let moved_gpus = &models(true) - &models(false);
        let may_be_pod =
            |label: &String| !is_foreign(label) && (is_ec2(cx, label) || cx.fleet_of(label) == Fleet::Osdc);
        Self {
            repository: repository_of(cx),
            workflow: path.clone(),
            job: job.id.text.to_owned(),
            line: cx.line_of(job.id.span),
            stage,
            presumed,
            cannot_move: labels.iter().any(is_foreign) && !labels.iter().any(may_be_pod),
            labels,
            moved_gpus,
            gpus: Demand::at_most(cx, plan, &[job]).gpus,
            outlook,
        }
    }

    fn stage_of_gpu(&self, model: &str) -> Stage {
        if self.moved_gpus.contains(model) { Stage::Osdc } else { self.stage }
    }

    fn repository_name(&self) -> &str {
        self.repository.as_deref().unwrap_or("this repository")
    }

    fn is_ready(&self) -> bool {
        self.stage == Stage::Ec2 && self.outlook.blockers.is_empty()
    }
}

/// The pools of A100s, H100s and B200s are in no catalogue, but OSDC replaces them too.
fn is_ec2(cx: &Context<'_>, label: &str) -> bool {
    cx.catalogue.fleet(label) == Fleet::Ec2 || osdc_fleet::is_replaceable(label)
}

fn stage<'a>(cx: &Context<'a>, plan: &Plan<'a>, job: &Job<'a>) -> Stage {
    let runs = plan.runs_of_job(job);
    let has_switch = plan.calls_of_job(job).iter().any(|call| call.leg.job.input(&cx.names().lane).is_some());
    // A job that builds on a runner of a script's choosing is not elsewhere for the sake of its upload.
    let is_known =
        |run: &Run<'a>| runs.iter().any(|other| other.leg.is_same_job(run.leg) && other.known_label.is_some());
    let is_on_ec2 = runs.iter().filter_map(|run| run.known_label).any(|label| is_ec2(cx, label));
    match (runs.iter().any(|run| cx.is_on_osdc(run)), is_on_ec2) {
        (true, true) if has_switch => Stage::DialUp,
        (_, true) => Stage::Ec2,
        (true, false) => Stage::Osdc,
        _ if runs.is_empty() || !runs.iter().all(is_known) => Stage::Unknown,
        _ => Stage::Elsewhere,
    }
}

fn presumed_stage(cx: &Context<'_>, labels: &BTreeSet<String>) -> Stage {
    if labels.iter().any(|label| is_ec2(cx, label)) {
        return Stage::Ec2;
    }
    if labels.iter().any(|label| cx.fleet_of(label) == Fleet::Osdc) { Stage::Osdc } else { Stage::Elsewhere }
}
