//! The runners that a job may have where its label is not known. They are good for a note, and never for an error.

use osdc_contract::{RunnerFacts, RunnerKind};
use osdc_fleet::{Fleet, Verdict};
use osdc_flow::{Hole, Host, Plan, Run};
use osdc_graph::{IGNORE_MARKER, Job, Workflow};
use osdc_syntax::Span;

use crate::Context;

pub struct PossibleLabel {
    /// In lower case.
    pub label: String,
    pub span: Span,
    /// A comment on the job names it. Otherwise it only stands in what the job reads.
    pub is_declared: bool,
}

impl<'a> Context<'a> {
    /// From `# osdc-lint: runs-on[a, b]`, inside the job or on the lines right above it.
    pub fn declared_labels(&self, job: &Job<'a>) -> Vec<PossibleLabel> {
        let (file, mut labels) = (self.file_at(job.id.span), Vec::new());
        if !file.document.has_marker {
            return labels;
        }
        let is_code = |line: &str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
        let is_above = |comment: &Span| {
            let between = file.text.get(comment.end as usize..job.id.span.start as usize);
            let before = file.text[..comment.start as usize].rsplit('\n').next().unwrap_or_default();
            between.is_some_and(|text| !text.lines().any(is_code)) && !is_code(before)
        };
        let is_inside = |comment: &Span| {
            let after_last = file.text.get(job.span().end as usize..comment.start as usize);
            let is_before_end = comment.start < job.span().end && !is_next_jobs(file.text, *comment, job);
            comment.start > job.id.span.start && (is_before_end || after_last.is_some_and(|it| !it.contains('\n')))
        };
        for comment in file.document.comments.iter().filter(|it| is_inside(it) || is_above(it)) {
            let directive = self.text_at(*comment).split_once(IGNORE_MARKER).map(|(_, rest)| rest.trim_start());
            let list = directive.and_then(|it| Some(it.strip_prefix("runs-on[")?.split_once(']')?.0));
            for label in list.unwrap_or_default().split(',').map(str::trim).filter(|it| !it.is_empty()) {
                let start = label.as_ptr().addr() - file.text.as_ptr().addr();
                let span = Span::new(file.id, start..start + label.len());
                labels.push(PossibleLabel { label: label.to_ascii_lowercase(), span, is_declared: true });
            }
        }
        labels
    }

    /// Those that a comment declares, or else those that stand as text in what a script makes the label from.
    pub fn possible_labels(&self, plan: &Plan<'a>, job: &'a Job<'a>) -> Vec<PossibleLabel> {
        if !plan.has_unknown_runner(job) {
            return Vec::new();
        }
        let declared = self.declared_labels(job);
        let is_made_by_script = |run: &Run<'a>| run.label().holes().any(|hole| hole == Hole::Script);
        let mut unknown = plan.runs_of_job(job).iter().filter(|run| run.known_label.is_none());
        if !declared.is_empty() || !unknown.any(is_made_by_script) {
            return declared;
        }
        self.mentioned_labels(plan.workflow, job)
    }

    /// Each once. A word that is only shaped like an EC2 label, such as `linux.yml`, is none.
    pub fn mentioned_labels(&self, workflow: &'a Workflow<'a>, job: &'a Job<'a>) -> Vec<PossibleLabel> {
        let mut labels: Vec<PossibleLabel> = Vec::new();
        for (label, span) in self.sources_of_runner(workflow, job).into_iter().flat_map(|span| self.labels_in(span)) {
            let is_real = self.catalogue.fleet(&label) == Fleet::Osdc
                || !matches!(self.catalogue.judge(&label), Verdict::Unknown { .. });
            if is_real && !self.is_label_of_other_job(span, job) && labels.iter().all(|known| known.label != label) {
                labels.push(PossibleLabel { label, span, is_declared: false });
            }
        }
        labels
    }

    /// The job that makes the label has a runner too.
    fn is_label_of_other_job(&self, span: Span, job: &Job<'a>) -> bool {
        let other = self.job_at(span).filter(|other| other.id.span != job.id.span);
        other.and_then(|other| other.runs_on).is_some_and(|node| node.span().contains(span))
    }

    /// Notes what probably holds for the runs in a container whose label is not known.
    pub(crate) fn presume_pods(&self, plan: &mut Plan<'a>) {
        let is_open = |run: &Run<'a>| run.known_label.is_none() && run.host == Host::Other && run.has_container();
        let mut of_job = None;
        for index in 0..plan.runs.len() {
            let (run, top) = (plan.runs[index], plan.runs[index].leg.top().job);
            if !is_open(&run) {
                continue;
            }
            if of_job.is_none_or(|(job, _)| job != top.index) {
                let facts = self.possible_labels(plan, top).into_iter().map(|it| plan.world.host_of(&it.label).1);
                of_job = Some((top.index, facts.reduce(RunnerFacts::shared_with)));
            }
            let callee = run.leg.frame.caller.and_then(|call| call.job.uses.as_ref());
            let is_for_pods = callee.is_some_and(|uses| uses.is(&self.contract.script_workflows.osdc));
            let of_callee = is_for_pods.then(|| self.contract.runners.facts(RunnerKind::Osdc));
            plan.runs[index].probable_facts = of_job.and_then(|(_, facts)| facts).or(of_callee).unwrap_or_default();
        }
    }
}

/// A comment that is indented no further than the job's id is about what follows.
fn is_next_jobs(text: &str, comment: Span, job: &Job<'_>) -> bool {
    let column = |span: Span| text[..span.start as usize].rsplit('\n').next().map_or(0, str::len);
    column(comment) <= column(job.id.span)
}
