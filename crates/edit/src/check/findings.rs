//! Edits may bring no new error or warning.

use std::collections::{BTreeMap, BTreeSet};

use osdc_analysis::{Config, Context, Targets};
use osdc_graph::{File, Sources};
use osdc_lints::{Rule, Selection};
use osdc_report::{Finding, Severity};

use super::{Checker, JobKey, Objection};
use crate::Draft;

/// Its findings depend on what all other rules find.
const UNUSED_IGNORE: &str = "unused-ignore";

/// By rule and job, each finding with whether it is an error. Messages may name what an edit has changed.
type Tally = BTreeMap<(&'static str, JobKey), Vec<(bool, Objection)>>;

impl Checker<'_> {
    /// The errors and warnings that the draft has more of than the repository under it.
    pub fn regressions(&self, draft: &Draft<'_>) -> Vec<Objection> {
        let edited = Targets(draft.rewrites().into_iter().map(|rewrite| rewrite.path).collect());
        // Whichever rules were asked for, a fix must not offend the others.
        let Some(selection) = Selection::new(&Config::default()).ok().filter(|_| !edited.0.is_empty()) else {
            return Vec::new();
        };
        let targets = Context::with(draft.sources(), self.setup, |cx| {
            osdc_lints::add_files(cx);
            with_callees(cx, cx.affected_by(&edited))
        });
        let after = self.tally(draft.sources(), &selection, &targets);
        if after.is_empty() {
            return Vec::new();
        }
        let before = self.tally(draft.base(), &narrowed(&after).unwrap_or(selection), &targets);
        let errors = |found: &[(bool, Objection)]| found.iter().filter(|(is_error, _)| *is_error).count();
        let regression = |(key, mut found): (_, Vec<(bool, Objection)>)| {
            let known = before.get(&key).map(Vec::as_slice).unwrap_or_default();
            let is_worse = found.len() > known.len() || errors(&found) > errors(known);
            found.sort_by_key(|(_, fault)| known.iter().any(|(_, old)| old.reason == fault.reason));
            found.into_iter().next().filter(|_| is_worse).map(|(_, fault)| fault)
        };
        after.into_iter().filter_map(regression).collect()
    }

    fn tally(&self, sources: &dyn Sources, selection: &Selection, targets: &Targets) -> Tally {
        let is_muted = |cx: &Context<'_>, finding: &Finding| {
            finding.severity == Severity::Note || cx.config.severity.get(finding.rule) == Some(&Severity::Note)
        };
        Context::with(sources, self.setup, |cx| {
            let mut tally = Tally::new();
            for finding in osdc_lints::lint(cx, selection, targets).findings.iter().filter(|it| !is_muted(cx, it)) {
                let places = std::iter::once(&finding.primary).chain(&finding.related).chain(&finding.trail);
                let jobs = places.filter(|it| cx.is_local(it.span)).map(|it| JobKey::at(cx, it.span)).collect();
                let fault = Objection {
                    jobs,
                    reason: format!("{} ({})", finding.message, finding.rule),
                    rule: Some(finding.rule),
                };
                let key = (finding.rule, JobKey::at(cx, finding.primary.span));
                tally.entry(key).or_default().push((finding.severity == Severity::Error, fault));
            }
            tally
        })
    }
}

/// What an edit passes to a workflow may bring a finding there.
fn with_callees(cx: &Context<'_>, targets: Targets) -> Targets {
    let mut files: Vec<&File<'_>> = cx.focus_of(&targets).into_iter().filter(|file| targets.includes(file)).collect();
    let mut next = 0;
    while let Some(&file) = files.get(next) {
        let jobs = file.workflow().into_iter().flat_map(|workflow| workflow.jobs.iter());
        for callee in jobs.filter_map(|job| job.uses.as_ref()?.file()).map(|id| cx.project.file(id)) {
            files.extend((callee.is_local() && files.iter().all(|it| it.id != callee.id)).then_some(callee));
        }
        next += 1;
    }
    let called = files.into_iter().filter(|file| !targets.includes(file)).map(|file| file.path.clone());
    Targets(called.chain(targets.0.iter().cloned()).collect())
}

/// The rules that decide how many of these findings there were before. Nothing if that takes them all.
fn narrowed(tally: &Tally) -> Option<Selection> {
    let found: BTreeSet<&str> = tally.keys().map(|(rule, _)| *rule).collect();
    if found.contains(UNUSED_IGNORE) {
        return None;
    }
    let matters = |rule: &&Rule| found.contains(rule.id) || rule.supersedes.iter().any(|it| found.contains(it));
    let ids: Vec<&str> = osdc_lints::rules().filter(matters).map(|rule| rule.id).collect();
    Selection::new(&Config::selecting(&ids)).ok()
}
