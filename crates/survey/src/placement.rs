//! The plan as plain data, with alike rows and scenarios folded.

use std::collections::{BTreeMap, BTreeSet};

use osdc_analysis::Context;
use osdc_fleet::{Fleet, Hardware, Price};
use osdc_flow::{EventFilter, Hole, Leg, Mode, Plan, Run, Scenario, Truth};
use osdc_graph::{File, Job, Target};
use serde_json::{Value, json};

use crate::totals::{Starts, Totals};

const VERSION: u32 = 1;

/// Which part of the repository to show.
pub struct Query<'q> {
    pub wants: &'q (dyn Fn(&File<'_>) -> bool + Sync),
    /// Also show a workflow that only other workflows can start.
    pub with_reusable: bool,
    /// Empty for all.
    pub jobs: &'q [String],
    pub filter: EventFilter,
}

impl Query<'_> {
    pub(crate) fn asks_for(&self, job: &Job<'_>) -> bool {
        self.jobs.is_empty() || self.jobs.iter().any(|id| job.id.is(id))
    }
}

pub struct Survey {
    pub(crate) workflows: Vec<SurveyedWorkflow>,
    /// The paths of the workflows that could not be read.
    pub(crate) broken: Vec<String>,
}

pub(crate) struct SurveyedWorkflow {
    pub path: String,
    pub jobs: Vec<SurveyedJob>,
    /// Present if the plan is for one event.
    pub starts: Option<Starts>,
}

pub(crate) struct SurveyedJob {
    pub id: String,
    pub needs: Vec<String>,
    pub dormant: bool,
    /// Only a run can tell whether the event that was asked for starts it.
    pub is_undecided: bool,
    pub placements: Vec<Placement>,
}

/// A job on one label in one image.
#[derive(Default)]
pub(crate) struct Placement {
    /// Each workflow that is called, with the job in it.
    pub chain: Vec<(String, String)>,
    /// With placeholders for what is unknown.
    pub label: String,
    /// Why the label is not known, if it is not.
    pub unresolved: Option<&'static str>,
    pub fleet: Option<Fleet>,
    pub hardware: Option<Hardware>,
    /// What the values of its scale set say.
    pub scale_set: Option<String>,
    pub price: Option<Price>,
    /// The events that lead here.
    pub triggers: BTreeSet<String>,
    pub image: Option<String>,
    /// Any one of these. Empty for every run.
    pub scenarios: Vec<String>,
    /// The matrix rows folded into it.
    pub rows: Vec<BTreeMap<String, String>>,
    pub permissions: Option<BTreeMap<String, &'static str>>,
}

impl Survey {
    pub fn new(cx: &Context<'_>, query: &Query<'_>) -> Self {
        let workflows = cx.map_plans(Mode::Literal, query.filter.clone(), |cx, plan| workflow(cx, plan, query));
        Self::of(cx, query, workflows.into_iter().flatten().collect())
    }

    pub(crate) fn of(cx: &Context<'_>, query: &Query<'_>, workflows: Vec<SurveyedWorkflow>) -> Self {
        let broken = cx.project.unreadable().filter(|file| (query.wants)(file)).map(|file| file.path.clone()).collect();
        Self { workflows, broken }
    }

    pub fn is_empty(&self) -> bool {
        self.workflows.is_empty()
    }

    pub(crate) fn jobs(&self) -> impl Iterator<Item = (&str, &SurveyedJob)> {
        self.workflows.iter().flat_map(|workflow| workflow.jobs.iter().map(|job| (workflow.path.as_str(), job)))
    }

    /// The number of workflows, of jobs, and of jobs whose label is known in no scenario.
    pub fn counts(&self) -> (usize, usize, usize) {
        let unresolved = self.jobs().filter(|(_, job)| job.placements.iter().all(|it| it.unresolved.is_some()));
        (self.workflows.len(), self.jobs().count(), unresolved.count())
    }

    pub fn json(&self) -> String {
        let jobs =
            self.jobs().flat_map(|(path, job)| job.placements.iter().map(move |placement| placement.json(path, job)));
        let workflows: Value = self.workflows.iter().map(|workflow| workflow.path.as_str()).collect();
        let totals = Totals::of(self).map(|totals| totals.json());
        let all =
            json!({ "version": VERSION, "workflows": workflows, "jobs": jobs.collect::<Value>(), "totals": totals });
        osdc_report::escape::json(format!("{all:#}\n"))
    }
}

impl Placement {
    fn json(&self, workflow: &str, job: &SurveyedJob) -> Value {
        let hardware = self.hardware.as_ref().map(|it| {
            let gpu = it.gpu.as_ref().map(|gpu| json!({ "model": gpu.model, "count": gpu.count }));
            json!({ "arch": it.arch().to_string(), "cpu": it.cpu.to_string(), "vcpu": it.vcpu, "memory_gib": it.memory_gib, "gpu": gpu })
        });
        json!({
            "workflow": workflow,
            "job": job.id,
            "needs": job.needs,
            "can_run": !job.dormant,
            "undecided": job.is_undecided,
            "chain": self.chain.iter().map(|(workflow, job)| json!({ "workflow": workflow, "job": job })).collect::<Value>(),
            "label": self.unresolved.is_none().then_some(&self.label),
            "unresolved": self.unresolved,
            "fleet": self.fleet.map(Fleet::as_str),
            "hardware": hardware,
            "scale_set": self.scale_set,
            "price": self.price,
            "triggers": self.triggers,
            "image": self.image,
            "scenarios": self.scenarios,
            "matrix": self.rows,
            "permissions": self.permissions,
        })
    }

    /// The calls below the top-level job, such as `_linux-build.yml › build`.
    pub(crate) fn route(&self) -> String {
        let file_name =
            |path: &str| path.split('@').next().and_then(|path| path.rsplit('/').next()).unwrap_or_default().to_owned();
        self.chain
            .iter()
            .map(|(workflow, job)| format!("{} › {job}", file_name(workflow)))
            .collect::<Vec<_>>()
            .join(" › ")
    }

    /// The image without the address of a private registry, which is long and tells little.
    pub(crate) fn short_image(&self) -> Option<String> {
        let image = self.image.as_ref()?;
        Some(image.split_once(".amazonaws.com/").map_or(image.clone(), |(_, name)| format!("ECR/{name}")))
    }
}

pub(crate) fn workflow<'a>(cx: &Context<'a>, plan: &Plan<'a>, query: &Query<'_>) -> Option<SurveyedWorkflow> {
    let file = cx.project.file(plan.workflow.file);
    let is_started =
        !(query.filter.is_set() && plan.events.is_empty()) && (plan.workflow.is_top_level() || query.with_reusable);
    if !is_started || !(query.wants)(file) {
        return None;
    }
    let verdict = |job: &'a Job<'a>| query.filter.is_set().then(|| plan.starts(plan.root(), job, Scenario::default()));
    let asked: Vec<_> =
        plan.workflow.jobs.iter().filter(|job| query.asks_for(job)).map(|it| (it, verdict(it))).collect();
    let jobs = asked.iter().map(|&(job, verdict)| SurveyedJob {
        is_undecided: verdict == Some(Truth::Maybe),
        id: job.id.text.to_owned(),
        needs: job.needs.iter().map(|need| need.name.text.to_owned()).collect(),
        dormant: plan.is_dormant(job),
        placements: placements(cx, plan, job),
    });
    let jobs: Vec<SurveyedJob> = jobs.filter(|job| !job.placements.is_empty()).collect();
    let verdicts: Vec<_> = asked.iter().filter_map(|&(job, verdict)| Some((job, verdict?))).collect();
    let starts = query.filter.is_set().then(|| Starts::of(cx, plan, &verdicts));
    let has_asked_job = query.jobs.is_empty() || !jobs.is_empty() || !verdicts.is_empty();
    has_asked_job.then(|| SurveyedWorkflow { path: file.path.clone(), jobs, starts })
}

fn chain<'a>(cx: &Context<'a>, leg: Leg<'a>) -> Vec<(String, String)> {
    let link = |leg: Leg<'a>| {
        let uses = leg.frame.caller?.job.uses.as_ref()?;
        let file = cx.file_at(leg.job.id.span);
        Some((
            if file.is_local() { file.path.clone() } else { uses.scalar.text.to_owned() },
            leg.job.id.text.to_owned(),
        ))
    };
    let mut links: Vec<_> = leg.upward().filter_map(link).collect();
    links.reverse();
    links
}

pub(crate) fn placements<'a>(cx: &Context<'a>, plan: &Plan<'a>, job: &Job<'a>) -> Vec<Placement> {
    let mut groups: Vec<(Placement, Vec<&Run<'a>>)> = Vec::new();
    for run in plan.runs_of_job(job) {
        let (label, image, chain) =
            (run.label().to_string(), run.image.map(|image| image.name.to_string()), chain(cx, run.leg));
        match groups.iter_mut().find(|(it, _)| it.label == label && it.image == image && it.chain == chain) {
            Some((_, runs)) => runs.push(run),
            None => groups.push((Placement { label, image, chain, ..Placement::default() }, vec![run])),
        }
    }
    let mut placements: Vec<Placement> =
        groups.into_iter().map(|(placement, runs)| describe(cx, plan, placement, &runs)).collect();
    let mut unfollowed = BTreeSet::new();
    for call in plan.calls_of_job(job).iter().filter(|call| call.callee.is_none()) {
        let Some(uses) = call.leg.job.uses.as_ref().filter(|uses| unfollowed.insert(uses.scalar.span)) else {
            continue;
        };
        let reason = if matches!(uses.target(), Target::Unavailable { .. }) { "not at hand" } else { "broken call" };
        let label = format!("<{}>", uses.scalar.text);
        placements.push(Placement {
            label,
            chain: chain(cx, call.leg),
            unresolved: Some(reason),
            ..Placement::default()
        });
    }
    placements
}

fn describe<'a>(cx: &Context<'a>, plan: &Plan<'a>, placement: Placement, runs: &[&Run<'a>]) -> Placement {
    let unresolved = runs[0].label().holes().next().map(|hole| match hole {
        Hole::Script => "made by a script",
        Hole::Input => "given at run time",
        Hole::Unresolved => "not at hand",
        _ => "unknown",
    });
    let scenarios = plan.join(runs.iter().map(|run| run.scenario));
    let mut rows = Vec::new();
    for run in runs.iter().filter(|run| run.leg.upward().any(|leg| leg.job.matrix.is_some())) {
        let row = plan.ask(run.scenario, |engine| {
            let members: Vec<_> = run.leg.upward().flat_map(|leg| engine.row(leg)).collect();
            members.iter().map(|member| (member.name.to_owned(), engine.text(member.value).to_string())).collect()
        });
        rows.extend(row.into_iter().next().map(|case| case.value).filter(|row| !rows.contains(row)));
    }
    let block = runs[0].leg.upward().find_map(|leg| leg.frame.workflow.permissions_of(leg.job));
    let events = scenarios.iter().flat_map(|scenario| plan.ask(*scenario, |engine| engine.event()));
    let fleet = unresolved.is_none().then(|| cx.fleet_of(&placement.label));
    Placement {
        unresolved,
        fleet,
        scale_set: fleet.filter(|fleet| *fleet == Fleet::Arc).and_then(|_| cx.machine_of(&placement.label)),
        price: runs[0].known_label.and_then(|label| cx.price_of(label)),
        triggers: events
            .filter_map(|case| case.value)
            .filter(|it| !it.is_call())
            .map(|it| it.name.to_owned())
            .collect(),
        hardware: cx.catalogue.hardware(&placement.label),
        scenarios: scenarios
            .iter()
            .filter(|_| !scenarios.iter().any(|it| it.is_every_run()))
            .map(ToString::to_string)
            .collect(),
        rows,
        permissions: block
            .map(|it| it.requests().iter().map(|(scope, level, _)| ((*scope).to_owned(), level.as_str())).collect()),
        ..placement
    }
}
