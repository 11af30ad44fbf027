//! Each job's runner and hardware, in one line.

use std::collections::BTreeMap;

use osdc_analysis::{Context, Targets};
use osdc_graph::File;
use osdc_report::escape;
use osdc_syntax::Span;

/// The rest are counted.
const MAX_LABELS: usize = 2;

pub struct Hint {
    /// The job's id.
    pub span: Span,
    pub text: String,
}

pub fn hints<'a>(cx: &Context<'a>, file: &'a File<'a>) -> Vec<Hint> {
    let mut workflows: Vec<_> = cx.focus_of(&Targets::of([file])).iter().filter_map(|file| file.workflow()).collect();
    // Real callers tell more than an unknown one.
    if workflows.iter().any(|workflow| workflow.is_top_level()) {
        workflows.retain(|workflow| workflow.is_top_level());
    }
    let mut labels_by_job: BTreeMap<Span, Vec<String>> = BTreeMap::new();
    for workflow in workflows {
        cx.with_plan(workflow, |_, plan| {
            for run in plan.runs.iter().filter(|run| !run.scenario.is_speculative()) {
                for id in run.leg.upward().map(|leg| leg.job.id.span).filter(|id| id.file == file.id) {
                    let (labels, label) = (labels_by_job.entry(id).or_default(), run.label().to_string());
                    if !label.is_empty() && !labels.contains(&label) {
                        labels.push(label);
                    }
                }
            }
        });
    }
    let known = labels_by_job.into_iter().filter(|(_, labels)| !labels.is_empty());
    known.map(|(span, labels)| Hint { span, text: escape::line(&describe(cx, labels)).into_owned() }).collect()
}

/// The largest machine comes first, since the others mostly only prepare for it.
fn describe(cx: &Context<'_>, mut labels: Vec<String>) -> String {
    labels.sort_by_key(|label| std::cmp::Reverse(cx.catalogue.hardware(label).map(|it| (it.gpu_count(), it.vcpu))));
    let rest = labels.split_off(labels.len().min(MAX_LABELS)).len();
    let with_machine = |label: String| cx.machine_of(&label).map(|it| format!("{label} ({it})")).unwrap_or(label);
    let more = (rest > 0).then(|| format!("and {rest} more"));
    labels.into_iter().map(with_machine).chain(more).collect::<Vec<_>>().join(" · ")
}
