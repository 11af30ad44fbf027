//! The check that every edit passes, in three parts: the document, the plan and the findings.
//!
//! Edits are tried together, and a fault is traced to its edit by the job that it is in. So the cost does not grow
//! with the number of edits times the size of the file.

mod artifacts;
mod document;
mod effects;
mod facts;
mod findings;
mod plan;
mod renames;
mod scripts;

use std::collections::{BTreeMap, BTreeSet};

use osdc_analysis::{Context, Setup};
use osdc_report::{Intent, Rewrite};
use osdc_syntax::edit::Edit;
use osdc_syntax::{FileId, Span};

use self::renames::RenamedTexts;
use crate::Draft;

/// Names a job in a way that outlasts an edit.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct JobKey {
    pub path: String,
    /// Absent for the rest of the file.
    pub job: Option<String>,
}

impl JobKey {
    pub fn at(cx: &Context<'_>, span: Span) -> Self {
        Self { path: cx.file_at(span).path.clone(), job: cx.job_at(span).map(|job| job.id.text.to_owned()) }
    }
}

/// Edits that are made all together or not at all.
pub struct Proposal {
    /// The jobs that it is for.
    pub jobs: Vec<JobKey>,
    pub edits: Vec<Edit>,
    /// Each with its path and its text.
    pub new_files: Vec<(String, String)>,
    pub intent: Intent,
}

/// Something that edits did and did not mean to.
#[derive(Clone, Debug)]
pub struct Objection {
    /// Where its cause may be, the likeliest first.
    pub jobs: Vec<JobKey>,
    pub reason: String,
    /// The rule that reports it, if one does.
    pub rule: Option<&'static str>,
}

impl Objection {
    fn new(jobs: Vec<JobKey>, reason: impl Into<String>) -> Self {
        Self { jobs, reason: reason.into(), rule: None }
    }
}

#[derive(Default)]
pub struct Admission {
    /// What the proposals that passed make of their files.
    pub rewrites: Vec<Rewrite>,
    /// By index, why each of the others did not.
    pub refused: BTreeMap<usize, String>,
}

#[derive(Clone, Copy)]
pub struct Checker<'c> {
    pub setup: &'c Setup,
}

impl Checker<'_> {
    /// Holds the documents and the plan against what the proposals say. One edit may call for another, so the
    /// findings are compared once all are made, by [`Self::regressions`].
    pub fn admit(&self, cx: &Context<'_>, proposals: &[Proposal]) -> Admission {
        let (mut admission, mut passed) = (Admission::default(), Vec::new());
        let mut batches = vec![(0..proposals.len()).collect::<Vec<_>>()];
        while let Some(mut batch) = batches.pop() {
            if batch.is_empty() {
                continue;
            }
            let together: Vec<&Proposal> = passed.iter().chain(&batch).map(|index| &proposals[*index]).collect();
            let faults = match self.examine(cx, &together) {
                Ok(rewrites) => {
                    admission.rewrites = rewrites;
                    passed.extend(batch);
                    continue;
                }
                Err(faults) => faults,
            };
            let Blame { culprits, put_off } = blame(proposals, &batch, faults);
            batch.retain(|index| !culprits.contains_key(index) && !put_off.contains(index));
            batches.push(put_off.into_iter().collect());
            batches.push(batch);
            admission.refused.extend(culprits);
        }
        admission
    }

    fn examine(&self, cx: &Context<'_>, proposals: &[&Proposal]) -> Result<Vec<Rewrite>, Vec<Objection>> {
        let renames = RenamedTexts::new(cx, proposals.iter().map(|proposal| &proposal.intent));
        let (mut by_file, mut seen) = (BTreeMap::<FileId, Vec<&Edit>>::new(), BTreeSet::new());
        for edit in proposals.iter().flat_map(|it| &it.edits).filter(|edit| seen.insert((edit.span, &edit.text))) {
            by_file.entry(edit.span.file).or_default().push(edit);
        }
        let (mut rewrites, mut kept) = (Vec::new(), BTreeMap::new());
        for (file, edits) in by_file {
            let (rewrite, parts) = document::rewrite(cx, cx.project.file(file), &edits, &renames)?;
            kept.insert(rewrite.path.clone(), parts);
            rewrites.push(rewrite);
        }
        let new_files: BTreeSet<_> = proposals.iter().flat_map(|proposal| &proposal.new_files).collect();
        let created = |(path, text): &(String, String)| Rewrite {
            path: path.clone(),
            before: String::new(),
            after: text.clone(),
        };
        rewrites.extend(new_files.into_iter().map(created));
        let mut draft = Draft::new(cx.project.sources());
        draft.accept(rewrites.clone());
        let comparison = plan::PlanComparison::new(proposals, &kept, &renames);
        let faults = Context::with(draft.sources(), self.setup, |after| comparison.faults(cx, after));
        if faults.is_empty() { Ok(rewrites) } else { Err(faults) }
    }
}

/// What a batch that has failed does without in its next try.
#[derive(Default)]
struct Blame {
    /// The proposals that are each the only suspect for some fault, with the reason.
    culprits: BTreeMap<usize, String>,
    /// Half of the suspects of each other fault, so that the searches in all jobs go on at once.
    put_off: BTreeSet<usize>,
}

fn blame(proposals: &[Proposal], batch: &[usize], faults: Vec<Objection>) -> Blame {
    let mut by_job: BTreeMap<&JobKey, Vec<usize>> = BTreeMap::new();
    for index in batch {
        let jobs: BTreeSet<_> = proposals[*index].jobs.iter().collect();
        jobs.into_iter().for_each(|job| by_job.entry(job).or_default().push(*index));
    }
    let mut blame = Blame::default();
    let mut shared = BTreeSet::new();
    for fault in faults {
        let of_job = fault.jobs.iter().find_map(|job| by_job.get(job));
        match of_job.map_or(batch, Vec::as_slice) {
            [only] => _ = blame.culprits.entry(*only).or_insert(fault.reason),
            suspects => _ = shared.insert(suspects),
        }
    }
    // A fault that has a known culprit among its suspects may go with it.
    for suspects in shared.into_iter().filter(|all| !all.iter().any(|it| blame.culprits.contains_key(it))) {
        blame.put_off.extend(&suspects[suspects.len() / 2..]);
    }
    blame
}
