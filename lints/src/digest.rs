//! What outlasts a plan. A plan is dropped once it is checked, so that the next one can use its memory.

use std::collections::BTreeMap;

use osdc_flow::{Limit, Plan};
use osdc_graph::Job;
use osdc_syntax::{FileId, Span};

use crate::Context;
use crate::evidence::main_piece;

pub(crate) struct Digest {
    pub file: FileId,
    /// By job index.
    pub jobs: Vec<JobDigest>,
    /// Each label that a build looks up in `arc.yaml`, with one row that has it.
    pub mapped_labels: BTreeMap<String, Option<Span>>,
    pub limit: Option<Limit>,
    /// Then the plan's findings are dropped.
    pub is_exhausted: bool,
}

pub(crate) struct JobDigest {
    pub is_dormant: bool,
    pub has_known_label: bool,
}

impl Digest {
    pub fn of<'a>(cx: &Context<'a>, plan: &Plan<'a>) -> Self {
        let job = |job: &Job<'a>| JobDigest {
            is_dormant: plan.is_dormant(job),
            has_known_label: plan.runs_of_job(job).iter().any(|run| run.known_label.is_some()),
        };
        Self {
            file: plan.workflow.file,
            jobs: plan.workflow.jobs.iter().map(job).collect(),
            mapped_labels: if cx.contract.has_mapper { mapped_labels(plan) } else { BTreeMap::new() },
            // Last, since the questions above may reach it.
            limit: plan.limit(),
            is_exhausted: plan.is_exhausted(),
        }
    }
}

fn mapped_labels(plan: &Plan<'_>) -> BTreeMap<String, Option<Span>> {
    let mut labels = BTreeMap::new();
    for run in plan.runs.iter().filter(|run| !run.dormant) {
        let Some(step) = plan.mapper_step(run.leg.job) else { continue };
        let cases = plan.ask(run.scenario, |engine| engine.mapped_labels(run.leg, step));
        for label in cases.into_iter().flat_map(|case| case.value) {
            labels.entry(label.shown().into_owned()).or_insert_with(|| Some(main_piece(label)?.at?.span()));
        }
    }
    labels
}
