use osdc_analysis::Context;
use osdc_analysis::job::{Fault, JobRuns, pods, surest};
use osdc_contract::{ImageUser, RunnerFact};
use osdc_flow::{Act, Command, Engine, Plan, Run};
use osdc_report::{Finding, Severity};
use osdc_steps::{Kind, Verb};

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    let names_workspace = |engine: &mut Engine<'a>, run: &Run<'a>, act: Act<'a>| {
        // `rm` refuses a path that ends in a dot, and an empty one.
        let path = engine.path_of(run.leg, act).filter(|path| !path.shown().trim_end_matches('/').ends_with('.'))?;
        let is_named = engine.operands(run.leg, act).iter().all(|operand| !operand.is_empty());
        path.in_workspace().filter(|inside| inside.is_empty() && is_named).map(drop)
    };
    // A caller can do nothing about it, and the shared workflows that do it make the folder again.
    let is_own = |act: Act<'a>| cx.is_local(act.step.step.head()) || act.command.is_some_and(Command::is_passed_in);
    for pod in pods(cx, plan, RunnerFact::CopiedWorkspace) {
        if let Some(denied) = pod.only(|run| other_user(cx, run).is_some()) {
            let removals = denied.effects(Verb::Removes, Kind::Path, |act| !is_own(act));
            findings
                .extend(denied.faults(removals, names_workspace).iter().filter_map(|fault| refused(&denied, fault)));
        }
        for fault in pod.faults(pod.effects(Verb::Removes, Kind::Path, is_own), names_workspace) {
            let remakes = pod
                .any_effects(Verb::Provides.of(Kind::Path))
                .into_iter()
                .filter(|it| it.step.position == fault.act.step.position);
            let finding = match pod.faults(remakes, names_workspace).is_empty() {
                true => Finding::error(fault.span(), "this removes the workspace itself").consequence(
                    "as root that detaches it, and later steps cannot find their folder; any other user is denied",
                ),
                false => Finding::warning(fault.span(), "this removes the workspace itself, and makes it again")
                    .consequence("a user other than root is denied, and the step fails"),
            };
            findings.push(pod.on_pod(&fault, finding.help("a pod starts clean, so drop it, or empty the folder with `find \"$GITHUB_WORKSPACE\" -mindepth 1 -delete`")));
        }
    }
}

/// The user of the run's image, unless that is root or the runner's own.
fn other_user<'a>(cx: &Context<'a>, run: &Run<'a>) -> Option<ImageUser> {
    cx.image_of(run)?.user.clone().filter(|user| user.uid != Some(cx.contract.migration.runner_uid))
}

/// A shared workflow removes the workspace, which only root and its owner may do.
fn refused<'a>(pod: &JobRuns<'_, 'a>, fault: &Fault<'_, 'a, ()>) -> Option<Finding> {
    let (ImageUser { name, is_uid_sure, .. }, owner) =
        (other_user(pod.cx, fault.run)?, pod.cx.contract.migration.runner_uid);
    let severity = if is_uid_sure { Severity::Warning } else { Severity::Note };
    let finding =
        Finding::new(severity, fault.span(), format!("the image runs as `{name}`, who may not remove the workspace"))
            .consequence(format!("it belongs to uid {owner}, so the step fails with `Permission denied`"))
            .help(format!("give `{name}` that uid in the Dockerfile, or run as root; `osdc-lint sync` may bring a callee that keeps the workspace"));
    Some(pod.in_image(fault, finding.at_most(surest(fault.run)).one_a_file_for(name)))
}
