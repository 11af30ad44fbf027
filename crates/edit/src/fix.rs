//! Applies fixes in rounds, linting again after each, until none is left.

use std::collections::{BTreeMap, BTreeSet};

use osdc_analysis::{Context, Setup, Targets};
use osdc_graph::Sources;
use osdc_lints::{Baseline, Selection, lint};
use osdc_report::{Finding, Fix, Intent, Rewrite, Safety};
use osdc_syntax::Span;

use crate::{Checker, Draft, JobKey, Objection, Proposal};

/// Far more than any real file needs. It stops two fixes that undo each other.
const MAX_ROUNDS: usize = 64;

pub struct Fixer<'f> {
    pub setup: &'f Setup,
    pub selection: &'f Selection,
    pub targets: &'f Targets,
    /// Findings that are left alone.
    pub baseline: Option<&'f Baseline>,
    /// The riskiest fixes to apply.
    pub up_to: Safety,
}

/// A fix, named in a way that outlasts other edits.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Attempt {
    pub place: JobKey,
    pub rule: &'static str,
    pub title: String,
}

#[derive(Default)]
pub struct Fixed {
    pub applied: Vec<Attempt>,
    /// Each with the reason.
    pub dropped: BTreeMap<Attempt, String>,
}

impl Attempt {
    pub fn of(cx: &Context<'_>, finding: &Finding) -> Option<Self> {
        let title = finding.fix.as_ref()?.title.clone();
        Some(Self { place: JobKey::at(cx, finding.primary.span), rule: finding.rule, title })
    }
}

impl Checker<'_> {
    /// Why the fix of one finding must not be applied on its own, if there is a reason.
    pub fn objection(&self, cx: &Context<'_>, finding: &Finding) -> Option<String> {
        let mut admission = self.admit(cx, &[proposal(cx, finding, finding.fix.as_ref()?)]);
        let mut draft = Draft::new(cx.project.sources());
        draft.accept(admission.rewrites);
        admission.refused.remove(&0).or_else(|| self.regressions(&draft).first().map(consequence))
    }
}

fn proposal(cx: &Context<'_>, finding: &Finding, fix: &Fix) -> Proposal {
    let jobs = vec![JobKey::at(cx, finding.primary.span)];
    Proposal { jobs, edits: fix.edits.clone(), new_files: Vec::new(), intent: fix.intent.clone() }
}

fn consequence(fault: &Objection) -> String {
    format!("then {}", fault.reason)
}

impl Fixer<'_> {
    /// A fix that did harm may do none once others are made, so the dropped ones are tried again after each pass.
    pub fn fix(&self, draft: &mut Draft<'_>) -> Fixed {
        let mut fixed = Fixed::default();
        for _ in 0..MAX_ROUNDS {
            let Fixed { applied, dropped } = self.pass(draft);
            let is_last = applied.is_empty() || dropped.is_empty();
            fixed.applied.extend(applied);
            fixed.dropped = dropped;
            if is_last {
                break;
            }
        }
        fixed
    }

    /// Where several fixes may have brought a new finding, they wait, and are tried again one at a time.
    fn pass(&self, draft: &mut Draft<'_>) -> Fixed {
        let (mut fixed, mut harmful) = (Fixed::default(), BTreeMap::<Attempt, String>::new());
        // Each with its queue: its job's, or the one for faults that point at no job with a fix.
        let (mut waiting, mut cleared) = (BTreeMap::<Attempt, Option<JobKey>>::new(), BTreeSet::new());
        loop {
            let firsts: BTreeMap<_, _> = waiting.iter().rev().map(|(attempt, queue)| (queue, attempt)).collect();
            let on_trial: BTreeSet<Attempt> = firsts.into_values().cloned().collect();
            let is_allowed =
                |it: &Attempt| !harmful.contains_key(it) && (!waiting.contains_key(it) || on_trial.contains(it));
            let (rewrites, result) = self.settle(draft.sources(), &is_allowed);
            let mut trial = Draft::new(draft.sources());
            trial.accept(rewrites.clone());
            let faults = Checker { setup: self.setup }.regressions(&trial);
            if faults.is_empty() {
                draft.accept(rewrites);
                fixed.applied.extend(result.applied);
                waiting.retain(|it, _| !on_trial.contains(it));
                cleared.extend(on_trial);
                if waiting.is_empty() {
                    fixed.dropped = result.dropped.into_iter().chain(harmful).collect();
                    return fixed;
                }
                continue;
            }
            let mut by_job: BTreeMap<&JobKey, BTreeSet<&Attempt>> = BTreeMap::new();
            result.applied.iter().for_each(|it| _ = by_job.entry(&it.place).or_default().insert(it));
            for fault in &faults {
                let queue = fault.jobs.iter().find(|job| by_job.contains_key(job));
                let suspects = queue.map_or_else(|| result.applied.iter().collect(), |job| by_job[job].clone());
                let is_tried = |it: &&&Attempt| {
                    on_trial.contains(it) && waiting.get(it).is_some_and(|own| own.is_none() || queue.is_some())
                };
                let only = suspects.first().filter(|_| suspects.len() == 1);
                match only.or(suspects.iter().find(is_tried)).or(suspects.iter().find(|it| cleared.contains(**it))) {
                    Some(culprit) => drop(harmful.insert((*culprit).clone(), consequence(fault))),
                    None => waiting.extend(suspects.iter().map(|it| ((*it).clone(), queue.cloned()))),
                }
            }
            waiting.retain(|it, _| !harmful.contains_key(it));
        }
    }

    /// Like [`Self::fix`], for a caller that goes on editing, and looks for new findings itself.
    pub fn follow_up(&self, draft: &mut Draft<'_>) -> Vec<Attempt> {
        let (mut trial, mut fixed, mut targets) = (Draft::new(draft.sources()), Fixed::default(), self.targets.clone());
        for _ in 0..MAX_ROUNDS {
            let rewrites = Context::with(trial.sources(), self.setup, |cx| {
                let findings = Fixer { targets: &targets, ..*self }.findings(cx);
                let rewrites = self.round(cx, &findings, &|_| true, &mut fixed);
                // Only the files that have fixes left, or that use what has changed, are linted again.
                let open = findings.iter().filter(|it| it.fix.is_some()).map(|it| &cx.file_at(it.primary.span).path);
                let paths: BTreeSet<&String> = open.chain(rewrites.iter().map(|it| &it.path)).collect();
                targets = cx.affected_by(&Targets(paths.into_iter().cloned().collect()));
                rewrites
            });
            if rewrites.is_empty() {
                let rewrites = trial.rewrites();
                draft.accept(rewrites);
                return fixed.applied;
            }
            trial.accept(rewrites);
        }
        Vec::new()
    }

    /// Fixes that do not come to an end change nothing.
    fn settle(&self, sources: &dyn Sources, is_allowed: &dyn Fn(&Attempt) -> bool) -> (Vec<Rewrite>, Fixed) {
        let (mut draft, mut fixed) = (Draft::new(sources), Fixed::default());
        for _ in 0..MAX_ROUNDS {
            let rewrites = Context::with(draft.sources(), self.setup, |cx| {
                self.round(cx, &self.findings(cx), is_allowed, &mut fixed)
            });
            if rewrites.is_empty() {
                return (draft.rewrites(), fixed);
            }
            draft.accept(rewrites);
        }
        let dropped = fixed.applied.into_iter().map(|it| (it, "the fixes do not come to an end".to_owned())).collect();
        (Vec::new(), Fixed { applied: Vec::new(), dropped })
    }

    pub(crate) fn findings(&self, cx: &Context<'_>) -> Vec<Finding> {
        let mut findings = lint(cx, self.selection, self.targets).findings;
        self.baseline.inspect(|baseline| baseline.remove_from(cx, &mut findings));
        findings
    }

    fn round(
        &self,
        cx: &Context<'_>,
        findings: &[Finding],
        is_allowed: &dyn Fn(&Attempt) -> bool,
        fixed: &mut Fixed,
    ) -> Vec<Rewrite> {
        let changes =
            |fix: &&Fix| fix.edits.iter().any(|it| cx.file_at(it.span).text.get(it.span.range()) != Some(&it.text));
        let offer = |finding| {
            let attempt = Attempt::of(cx, finding).filter(is_allowed)?;
            let fix = finding.fix.as_ref().filter(|fix| fix.safety <= self.up_to).filter(changes)?;
            Some((attempt, proposal(cx, finding, fix)))
        };
        let mut offers: Vec<(Attempt, Proposal)> = findings.iter().filter_map(offer).collect();
        fixed.dropped.clear();
        while !offers.is_empty() {
            let (attempts, proposals): (Vec<_>, Vec<_>) = take_compatible(&mut offers).into_iter().unzip();
            let mut admission = Checker { setup: self.setup }.admit(cx, &proposals);
            for (index, attempt) in attempts.into_iter().enumerate() {
                match admission.refused.remove(&index) {
                    Some(reason) => drop(fixed.dropped.insert(attempt, reason)),
                    None => fixed.applied.push(attempt),
                }
            }
            if !admission.rewrites.is_empty() {
                return admission.rewrites;
            }
        }
        Vec::new()
    }
}

/// Takes fixes with one kind of intent that do not touch. One that adds or removes something was worked out for its
/// job as it is, so a job gets those of one rule at a time.
fn take_compatible(offers: &mut Vec<(Attempt, Proposal)>) -> Vec<(Attempt, Proposal)> {
    let width = |it: &Proposal| match it.intent {
        Intent::Runs => 0,
        Intent::Values => 1,
        Intent::Renames(_) => 2,
    };
    let first = offers.iter().map(|(_, it)| width(it)).min();
    let (mut taken, mut reshaped) = (BTreeSet::<Span>::new(), BTreeMap::<JobKey, &str>::new());
    let fits = |(attempt, proposal): &mut (Attempt, Proposal)| {
        let is_empty = |span: Span| span.start == span.end;
        let is_taken = |span: Span| {
            let earlier = taken.range(..=Span { start: span.end, end: u32::MAX, ..span }).rev();
            let mut near = earlier.take_while(|it| it.file == span.file && it.end >= span.start);
            near.any(|it| is_empty(*it) || is_empty(span) || it.start < span.end && span.start < it.end)
        };
        let reshapes = proposal.edits.iter().any(|edit| is_empty(edit.span) || edit.text.is_empty());
        let fits = Some(width(proposal)) == first
            && !proposal.edits.iter().any(|edit| is_taken(edit.span))
            && (!reshapes || *reshaped.entry(attempt.place.clone()).or_insert(attempt.rule) == attempt.rule);
        taken.extend(proposal.edits.iter().map(|edit| edit.span).filter(|_| fits));
        fits
    };
    offers.extract_if(.., fits).collect()
}
