//! Runs the rules, and turns what they find into one finding a cause.

use std::cell::LazyCell;
use std::cmp::{Ordering, Reverse};

use osdc_flow::{EventFilter, Mode, Plan};
use osdc_graph::{File, MAX_FINDINGS};
use osdc_report::{Finding, Severity, Summary};
use osdc_syntax::Arenas;

use crate::digest::Digest;
use crate::playbook::toolchain::{self, Toolchains, Usage};
use crate::registry::{Check, Findings, Kind};
use crate::{Context, Rule, Selection, ignore, labels};

pub struct Outcome {
    /// By path, then position.
    pub findings: Vec<Finding>,
    pub summary: Summary,
}

impl Context<'_> {
    /// Lints the whole repository and keeps what is in the `wanted` files, so a file gives the same findings alone.
    pub fn lint(&self, selection: &Selection, wanted: &dyn Fn(&File<'_>) -> bool) -> Outcome {
        let (cx, rules, world) = (self, selection.enabled(), self.world(Mode::Intended, EventFilter::default()));
        // All that concerns one workflow is done in one go, while it is in the processor's cache.
        let check_workflows = || {
            cx.map_workflows(|workflow| {
                let mut findings = check_file(cx, cx.project.file(workflow.file), rules);
                let arenas = Arenas::default();
                let plan = Plan::new(&arenas, &world, workflow);
                findings.extend(check_plan(cx, &plan, rules));
                (findings, toolchain::usages(cx, &plan), Digest::of(cx, &plan))
            })
        };
        let (results, mut findings) = rayon::join(check_workflows, || check_without_plans(cx, rules));
        let (in_workflows, usages, digests): (Vec<_>, Vec<_>, Vec<_>) = results.into_iter().collect();
        findings.extend(in_workflows.into_iter().flatten().chain(check_digests(cx, &digests, usages, rules)));
        findings.retain(|finding| cx.is_local(finding.primary.span));
        let mut findings = ignore::apply(cx, &digests, selection, findings);
        findings.retain(|finding| wanted(cx.file_at(finding.primary.span)));
        let mut findings = one_per_cause(cx, findings);
        findings.retain(|finding| selection.is_on(finding.rule, &cx.file_at(finding.primary.span).path));
        labels::keep_one_per_label(&mut findings);
        findings.iter_mut().for_each(|finding| settle(cx, &digests, selection, finding));
        Outcome { findings: capped(findings), summary: summarize(cx, &digests, wanted) }
    }
}

fn check_file<'a>(cx: &Context<'a>, file: &'a File<'a>, rules: &[&'static Rule]) -> Findings {
    run(rules, |check, found| {
        if let Check::File(check) = check {
            check(cx, file, found)
        }
    })
}

fn check_without_plans(cx: &Context<'_>, rules: &[&'static Rule]) -> Findings {
    let mut findings = run(rules, |check, found| match check {
        Check::Project(check) => check(cx, found),
        Check::Fleet(check) if cx.defines_fleet() => check(cx, found),
        _ => {}
    });
    let others = cx.project.local_files().filter(|file| file.workflow().is_none());
    findings.extend(others.flat_map(|file| check_file(cx, file, rules)));
    findings
}

/// A plan that is cut short has one finding, which says so.
fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, rules: &[&'static Rule]) -> Findings {
    let pods: Vec<_> = crate::steps::pods(cx, plan).collect();
    let bad_labels = LazyCell::new(|| labels::bad_labels(cx, plan));
    let findings = run(rules, |check, found| match check {
        Check::Plan(check) => check(cx, plan, found),
        Check::Pods(check) => check(cx, &pods, found),
        Check::Labels(check) => check(cx, plan, &bad_labels, found),
        _ => {}
    });
    if plan.is_exhausted() { Vec::new() } else { findings }
}

fn check_digests<'a>(
    cx: &Context<'a>,
    digests: &[Digest],
    usages: Vec<Vec<Usage<'a>>>,
    rules: &[&'static Rule],
) -> Findings {
    let toolchains = LazyCell::new(|| Toolchains::new(cx, usages.into_iter().flatten().collect()));
    run(rules, |check, found| match check {
        Check::Digests(check) => check(cx, digests, found),
        Check::Toolchains(check) => check(cx, &toolchains, found),
        _ => {}
    })
}

fn run(rules: &[&'static Rule], mut apply: impl FnMut(Check, &mut Findings)) -> Findings {
    let mut findings = Vec::new();
    for rule in rules {
        let mut found = Vec::new();
        apply(rule.check, &mut found);
        if !found.is_empty() {
            findings.extend(found.into_iter().map(|finding| Finding { rule: rule.id, ..finding }));
        }
    }
    findings
}

/// Adds what depends on where the finding is.
fn settle(cx: &Context<'_>, digests: &[Digest], selection: &Selection, finding: &mut Finding) {
    let span = finding.primary.span;
    let file = cx.file_at(span);
    finding.severity = selection.severity(finding.rule).unwrap_or(finding.severity);
    if file.is_generated() {
        let template = file.template().map_or("its template".to_owned(), |template| format!("`{template}`"));
        let help = finding.help.take().map(|help| format!("{help}; ")).unwrap_or_default();
        finding.help = Some(format!("{help}this file is generated, so make the change in {template}"));
        finding.fix = None;
    }
    let digest = digests.binary_search_by_key(&span.file, |digest| digest.file).ok().map(|index| &digests[index]);
    let Some((digest, job)) = digest.zip(file.workflow().and_then(|workflow| workflow.job_at(span))) else { return };
    finding.job = Some(job.id.text.to_owned());
    let harms_only_the_job = || crate::find_rule(finding.rule).is_ok_and(|rule| rule.kind != Kind::Load);
    if digest.jobs[job.index].is_dormant && harms_only_the_job() {
        finding.severity = Severity::Note;
        let consequence = finding.consequence.take().map(|text| format!("; if it did, {text}")).unwrap_or_default();
        finding.consequence = Some(format!("this job can never run{consequence}"));
    }
}

/// Many rows, scenarios and callers reach one mistake. The worst of their findings stands for all.
fn one_per_cause(cx: &Context<'_>, mut findings: Findings) -> Findings {
    let place =
        |finding: &Finding| (cx.file_at(finding.primary.span).path.as_str(), finding.primary.span, finding.rule);
    findings.sort_by_cached_key(|finding| (place(finding), Reverse(finding.severity), finding.scenario.is_some()));
    findings.dedup_by(|later, first| {
        let may_share = || crate::find_rule(first.rule).is_ok_and(|rule| rule.kind == Kind::Absence);
        let is_same = place(later) == place(first) && !may_share();
        // Rows that want different text in one place have no single fix.
        if is_same && later.fix.as_ref().zip(first.fix.as_ref()).is_some_and(|(a, b)| a.edits != b.edits) {
            first.fix = None;
        }
        is_same
    });
    findings
}

/// Replaces what a file has past the limit with one finding that says so.
fn capped(findings: Findings) -> Findings {
    let (mut file, mut count) = (None, 0);
    let cap = |finding: Finding| {
        let span = finding.primary.span;
        count = if file.replace(span.file) == Some(span.file) { count + 1 } else { 0 };
        match count.cmp(&MAX_FINDINGS) {
            Ordering::Less => Some(finding),
            Ordering::Equal => {
                let limit = Finding::error(span, format!("the file has more than {MAX_FINDINGS} findings"));
                Some(Finding { rule: "limit-exceeded", ..limit.consequence("those from here on are not shown") })
            }
            Ordering::Greater => None,
        }
    };
    findings.into_iter().filter_map(cap).collect()
}

fn summarize(cx: &Context<'_>, digests: &[Digest], wanted: &dyn Fn(&File<'_>) -> bool) -> Summary {
    let files: Vec<&File<'_>> = cx.project.local_files().filter(|file| wanted(file)).collect();

    let mut summary = Summary {
        files: files.len(),
        unresolved_repositories: cx.project.unavailable(wanted).iter().map(ToString::to_string).collect(),
        ..Summary::default()
    };
    for digest in digests.iter().filter(|digest| wanted(cx.project.file(digest.file))) {
        summary.jobs += digest.jobs.len();
        // A reusable workflow's runner is its callers' to choose.
        if cx.project.file(digest.file).workflow().is_some_and(|workflow| workflow.is_top_level()) {
            summary.unresolved_jobs += digest.jobs.iter().filter(|job| !job.has_known_label).count();
        }
    }
    summary
}
