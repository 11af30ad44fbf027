//! What a run has checked, and what it has not.

use std::collections::BTreeSet;

use osdc_analysis::checked::CheckedPlan;
use osdc_analysis::{Context, Targets};
use osdc_graph::{File, ProblemKind, Project, Target, Workflow};
use osdc_report::{Coverage, Unchecked, UncheckedKind};

pub(crate) fn coverage<'a>(cx: &Context<'a>, targets: &Targets) -> Coverage {
    let files: Vec<&File<'_>> = cx.focus.iter().copied().filter(|file| targets.includes(file)).collect();
    let workflows = || files.iter().filter_map(|file| file.workflow());
    let plans = cx.checked_plans();
    let scripts: BTreeSet<_> = plans.iter().flat_map(|plan| plan.scripts.iter().copied()).collect();
    let named_scripts = scripts.into_iter().filter(|id| targets.0.contains(&cx.project.file(*id).path));

    let limit = |(span, reason): (_, &str)| Unchecked { span, kind: UncheckedKind::Limit, reason: reason.to_owned() };
    let problems = files.iter().flat_map(|file| &file.problems).filter(|it| it.kind == ProblemKind::OwnLimit);
    let own_plans = plans.iter().filter(|plan| targets.includes(cx.project.file(plan.file)));
    let mut unchecked: Vec<Unchecked> = own_plans.flat_map(|plan| left_by_plan(cx, plan)).collect();
    unchecked.extend(workflows().flat_map(|workflow| unknown_runners(cx, workflow)));
    unchecked.extend(unknown_actions(cx, &files));
    unchecked.extend(problems.map(|problem| limit((problem.span, &problem.message))));
    unchecked
        .extend(cx.unchecked().into_iter().filter(|it| !cx.is_local(it.span) || targets.includes(cx.file_at(it.span))));
    unchecked.sort_by(|a, b| (&cx.file_at(a.span).path, a).cmp(&(&cx.file_at(b.span).path, b)));
    unchecked.dedup_by_key(|it| (it.span, it.kind));
    Coverage {
        files: files.len() + named_scripts.count(),
        jobs: workflows().map(|workflow| workflow.jobs.len()).sum(),
        unchecked,
        unresolved_repositories: Project::unavailable(files.iter().copied()).iter().map(ToString::to_string).collect(),
    }
}

/// What is in another repository is that repository's to check.
fn left_by_plan(cx: &Context<'_>, plan: &CheckedPlan) -> Vec<Unchecked> {
    let scripts = plan.unread_scripts.iter().map(|(span, reason)| (*span, UncheckedKind::Script, reason.describe()));
    let limits = plan.limits.iter().filter(|limit| !limit.is_githubs).map(|limit| (limit.span, limit.message.as_str()));
    let limits =
        limits.chain(plan.unchecked.iter().copied()).map(|(span, reason)| (span, UncheckedKind::Limit, reason));
    let all = scripts.chain(limits).filter(|(span, ..)| cx.is_local(*span));
    all.map(|(span, kind, reason)| Unchecked { span, kind, reason: reason.to_owned() }).collect()
}

/// A reusable workflow's runner is its callers' to choose.
fn unknown_runners<'a>(cx: &Context<'a>, workflow: &'a Workflow<'a>) -> Vec<Unchecked> {
    let digest = cx.digest(workflow);
    let jobs = workflow.jobs.iter().zip(&digest.jobs).filter(|_| workflow.is_top_level());
    let unknown = jobs.filter_map(|(job, own)| Some((job.id.span, own.unknown_runner?)));
    unknown.map(|(span, reason)| Unchecked { span, kind: UncheckedKind::Runner, reason: reason.to_owned() }).collect()
}

/// Each once, at its first use.
fn unknown_actions<'a>(cx: &Context<'a>, files: &[&'a File<'a>]) -> Vec<Unchecked> {
    let mut seen = BTreeSet::new();
    let all = files.iter().flat_map(|file| file.steps()).filter_map(|step| step.uses.as_ref());
    let absent = all.filter(|uses| {
        matches!(uses.target(), Target::Opaque | Target::Unavailable { .. }) && seen.insert(uses.scalar.text)
    });
    let unknown = absent.filter(|uses| uses.remote().is_some() && cx.project.published(uses).is_none());
    let reason = "this version of the action is not in the built-in table, and `osdc-lint sync` has not fetched it";
    unknown
        .map(|uses| Unchecked { span: uses.scalar.span, kind: UncheckedKind::Action, reason: reason.to_owned() })
        .collect()
}
