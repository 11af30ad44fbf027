//! Runs the rules, and turns what they find into one finding a cause.

use osdc_analysis::{Context, Targets};
use osdc_graph::{File, Origin, Role, Workflow};
use osdc_report::{Coverage, Finding, Severity};

use crate::coverage::coverage;
use crate::merge::{capped, drop_superseded, one_per_cause, one_per_subject};
use crate::registry::{Findings, Hook, RuleKind};
use crate::{Rule, Selection, find_rule, ignore, rules};

pub struct Outcome {
    /// By path, then position.
    pub findings: Vec<Finding>,
    pub summary: Coverage,
}

/// Makes the files that rules declare a part of the project.
pub fn add_files(cx: &Context<'_>) {
    for path in rules().filter_map(|rule| Some(rule.file?(cx.contract))) {
        cx.project.add_present((Origin::Local, path.to_owned(), Role::Data));
    }
}

/// Checks the targets and all that their findings depend on, so a file gives the same findings alone.
pub fn lint(cx: &Context<'_>, selection: &Selection, targets: &Targets) -> Outcome {
    add_files(cx);
    let focus = cx.focus_of(targets);
    let cx = &cx.focused_on(&focus);
    let mut findings = check(cx, selection);
    findings.retain(|finding| cx.is_local(finding.primary.span));
    let mut findings = ignore::apply(cx, selection, findings);
    findings.retain(|finding| is_asked_for(cx, targets, finding));
    let mut findings = one_per_cause(cx, findings);
    findings.retain(|finding| selection.is_on(finding.rule, &cx.file_at(finding.primary.span).path));
    drop_superseded(&mut findings);
    findings.iter_mut().for_each(|finding| settle(cx, selection, finding));
    Outcome { findings: capped(one_per_subject(findings)), summary: coverage(cx, targets) }
}

fn check(cx: &Context<'_>, selection: &Selection) -> Findings {
    let rules = &selection.enabled().iter().copied().filter(|rule| (rule.applies)(cx)).collect::<Vec<_>>();
    let workflows = cx.focus.iter().filter_map(|file| file.workflow()).collect();
    let others = cx.focus.iter().filter(|file| file.workflow().is_none());
    let (in_workflows, mut findings): (_, Findings) = rayon::join(
        || Context::map_workflows(workflows, |workflow| check_workflow(cx, workflow, rules)),
        || {
            cx.project.read_used(cx.focus);
            others.flat_map(|file| check_file(cx, file, rules)).collect()
        },
    );
    findings.extend(in_workflows.into_iter().flatten());
    findings.extend(run(rules, |hook, found| {
        if let Hook::Project(check) = hook {
            check(cx, found)
        }
    }));
    findings
}

fn check_file<'a>(cx: &Context<'a>, file: &'a File<'a>, rules: &[&'static Rule]) -> Findings {
    run(rules, |hook, found| {
        if let Hook::File(check) = hook {
            check(cx, file, found)
        }
    })
}

fn check_workflow<'a>(cx: &Context<'a>, workflow: &'a Workflow<'a>, rules: &[&'static Rule]) -> Findings {
    let mut findings = check_file(cx, cx.project.file(workflow.file), rules);
    let in_plan = cx.check_plan(workflow, |cx, plan| {
        run(rules, |hook, found| {
            if let Hook::Plan(check) = hook {
                check(cx, plan, found)
            }
        })
    });
    // A plan that is cut short has one finding, which says so.
    findings.extend(in_plan.unwrap_or_default());
    findings
}

fn run(rules: &[&'static Rule], mut apply: impl FnMut(Hook, &mut Findings)) -> Findings {
    let mut findings = Vec::new();
    for rule in rules {
        let mut found = Vec::new();
        rule.hooks.iter().for_each(|hook| apply(*hook, &mut found));
        findings.extend(found.into_iter().map(|finding| Finding { rule: rule.id, ..finding }));
    }
    findings
}

/// A script is a part of the workflows that run it, and the image workflow answers for the images that it lacks.
fn is_asked_for(cx: &Context<'_>, targets: &Targets, finding: &Finding) -> bool {
    let file = cx.file_at(finding.primary.span);
    targets.includes(file)
        || file.role == Role::Script && finding.trail.iter().any(|it| targets.includes(cx.file_at(it.span)))
        || finding
            .trail
            .last()
            .map(|it| cx.file_at(it.span))
            .is_some_and(|it| cx.is_image_workflow(it) && targets.includes(it) && finding.rule == "image-not-built")
}

/// Adds what depends on where the finding is.
fn settle(cx: &Context<'_>, selection: &Selection, finding: &mut Finding) {
    let span = finding.primary.span;
    let file = cx.file_at(span);
    finding.severity = selection.severity(finding.rule).unwrap_or(finding.severity);
    if file.is_generated() {
        let template = file.template().map_or("its template".to_owned(), |template| format!("`{template}`"));
        let help = finding.help.take().map(|help| format!("{help}; ")).unwrap_or_default();
        finding.help = Some(format!("{help}this file is generated, so make the change in {template}"));
        finding.fix = None;
    }
    let Some((workflow, job)) = file.workflow().zip(cx.job_at(span)) else { return };
    finding.job = Some(job.id.text.to_owned());
    let harms_only_the_job = || find_rule(finding.rule).is_ok_and(|rule| rule.kind != RuleKind::Load);
    if cx.digest(workflow).jobs[job.index].is_dormant && harms_only_the_job() {
        finding.severity = Severity::Note;
        let consequence = finding.consequence.take().map(|text| format!("; if it did, {text}")).unwrap_or_default();
        finding.consequence = Some(format!("this job can never run{consequence}"));
    }
}
