//! What outlasts a plan. A plan is dropped once it is checked, so that the next one can use its memory.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use osdc_flow::{EventFilter, Hole, Host, Mode, Plan};
use osdc_graph::{Job, Origin, Workflow};
use osdc_syntax::{Arenas, FileId, Memo, Span};

use crate::Context;
use crate::evidence::main_piece;
use crate::job::ListedFiles;
use crate::pipeline::images::BuiltImages;
use crate::pipeline::rivals::Claim;
use crate::playbook::toolchain::{self, ImageUse};
use crate::tree::KnownTree;
use crate::words::WordCounts;

/// It is made before any rule sees the plan, so it is the same whichever thread asks for it first.
pub struct Digest {
    /// By job index.
    pub jobs: Vec<JobDigest>,
    /// Each label that a build looks up in the mapping, with one row that has it.
    pub mapped_labels: BTreeMap<String, Option<Span>>,
    pub usages: Vec<ImageUse>,
    /// The concurrency groups that another workflow could share.
    pub claims: Vec<Claim>,
    /// Present for the image workflow.
    pub built_images: Option<BuiltImages>,
    /// Some job runs on a scale set of another fleet than OSDC.
    pub has_scale_set: bool,
}

pub struct JobDigest {
    pub is_dormant: bool,
    /// Why its runner is not known in any scenario, if that is so.
    pub unknown_runner: Option<&'static str>,
}

#[derive(Default)]
pub(crate) struct Digests {
    by_file: Memo<Arc<Digest>, FileId>,
    /// By a workflow, the script files that its jobs run.
    pub scripts: Memo<Arc<BTreeSet<FileId>>, FileId>,
    /// By the name of a secret, the workflows whose text has it.
    pub secret_readers: OnceLock<BTreeMap<String, BTreeSet<FileId>>>,
    /// By a span, the files and the labels that its text names.
    pub named_files: Memo<Vec<FileId>, (Span, Origin)>,
    pub named_labels: Memo<Vec<(String, Span)>, Span>,
    /// Absent for a repository of which files are left out.
    pub trees: Memo<Option<Arc<KnownTree>>, Origin>,
    /// By a workflow, the files that its uploads list.
    pub listed_files: Memo<Option<Arc<ListedFiles>>, FileId>,
    /// By a file, the words in its values, and those in the commands that only print for people.
    pub words: Memo<Arc<WordCounts>, FileId>,
    pub shown_words: Memo<Arc<WordCounts>, FileId>,
    /// By a label, whether the repository's deployments or CI scripts name it.
    pub deployed_labels: Memo<bool>,
}

impl<'a> Context<'a> {
    /// Plans a workflow as its author meant it, and lends the plan to `task`.
    pub fn with_intended_plan<T>(
        &self,
        workflow: &'a Workflow<'a>,
        task: impl for<'p> FnOnce(&Context<'p>, &Plan<'p>) -> T,
    ) -> T {
        let (arenas, world) = (Arenas::default(), self.world(Mode::Intended, EventFilter::default()));
        let mut plan = Plan::new(&arenas, &world, workflow);
        self.presume_pods(&mut plan);
        task(self, &plan)
    }

    /// Spares a second plan. The digest is made even if another thread has made it, so that the rules always start
    /// with the same work spent.
    pub(crate) fn keep_digest(&self, plan: &Plan<'a>) {
        let digest = Digest::of(self, plan);
        self.digests.by_file.get(&plan.workflow.file, || Arc::new(digest));
    }

    /// The workflow is planned only if it has not been yet.
    pub fn digest(&self, workflow: &'a Workflow<'a>) -> Arc<Digest> {
        let plan = || self.with_intended_plan(workflow, |cx, plan| Arc::new(Digest::of(cx, plan)));
        self.digests.by_file.get(&workflow.file, plan)
    }

    pub fn all_digests(&self) -> Vec<Arc<Digest>> {
        Self::map_workflows(self.all_workflows(), |workflow| self.digest(workflow))
    }
}

impl Digest {
    fn of<'a>(cx: &Context<'a>, plan: &Plan<'a>) -> Self {
        let job = |job: &Job<'a>| JobDigest {
            is_dormant: plan.is_dormant(job),
            unknown_runner: unknown_runner(plan, job).filter(|_| cx.declared_labels(job).is_empty()),
        };
        Self {
            jobs: plan.workflow.jobs.iter().map(job).collect(),
            mapped_labels: Some(mapped_labels(plan))
                .filter(|all| !all.is_empty() && cx.shared().has_mapper)
                .unwrap_or_default(),
            usages: toolchain::usages(cx, plan),
            claims: Claim::all(cx, plan),
            built_images: BuiltImages::of(cx, plan),
            has_scale_set: plan.runs.iter().any(|run| run.host == Host::ScaleSet),
        }
    }
}

fn unknown_runner<'a>(plan: &Plan<'a>, job: &Job<'a>) -> Option<&'static str> {
    let runs = plan.runs_of_job(job);
    if runs.iter().any(|run| run.known_label.is_some()) {
        return None;
    }
    let lacks_callee = plan.calls_of_job(job).iter().any(|call| call.callee.is_none());
    // What never starts needs no runner.
    if runs.is_empty() && !lacks_callee && !plan.is_exhausted() && plan.limits().is_empty() {
        return None;
    }
    Some(match runs.iter().find_map(|run| run.label().holes().next()) {
        Some(Hole::Script) => "a script makes its runner's label",
        Some(Hole::Input) => "its runner's label is given at run time",
        Some(Hole::Unresolved) => "its runner's label comes from a repository that is not at hand",
        None if lacks_callee => "the workflow that it calls is not at hand",
        _ => "only a run can tell its runner",
    })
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
