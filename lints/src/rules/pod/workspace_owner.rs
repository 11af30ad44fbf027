use osdc_analysis::Context;
use osdc_analysis::edits::early_step;
use osdc_analysis::job::pods;
use osdc_contract::{Need, RunnerFact};
use osdc_flow::{Act, Command, Engine, Location, Plan, Run, StepPath};
use osdc_report::{Finding, Safety};

/// A pod may have no home folder for `--global` to write to.
const TRUST: &str = "git config --system --add safe.directory '*'";

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    let is_root = |run: &Run<'a>| {
        let is_own = cx.is_local(run.leg.job.id.span);
        is_own && cx.image_of(run).is_some_and(|image| image.runs_as_root && image.has("git") == Some(true))
    };
    let in_checkout = |steps: &[&StepPath<'a>], engine: &mut Engine<'a>, run: &Run<'a>, act: Act<'a>| {
        let folder = engine.folder(run.leg, act);
        let mut earlier = steps.iter().take(act.step.position);
        // What another ref holds is not known, though it is a checkout all the same.
        let is_checkout =
            matches!(engine.locate(run.leg, act.step, folder), Location::Repository { checkout: Some(_), .. })
                || folder.in_workspace().is_some_and(|inside| inside.is_empty())
                    && earlier.any(|it| it.is_checkout && it.step.input("path").is_none());
        engine.unmet(run.leg, act, Need::TrustedOwner).filter(|_| is_checkout)
    };
    for pod in pods(cx, plan, RunnerFact::ForeignWorkspace).filter_map(|pod| pod.only(is_root)) {
        let steps = pod.steps();
        let commands =
            pod.needing(Need::TrustedOwner).into_iter().filter(|it| it.command.is_some_and(Command::must_succeed));
        let faults = pod.faults(commands, |engine, run, act| in_checkout(steps, engine, run, act));
        let Some(fault) = faults.iter().filter(|it| !it.is_tolerated).min_by_key(|it| it.act.step.position) else {
            continue;
        };
        let job = fault.run.leg.job;
        let step = early_step(job, "Trust the workspace", TRUST);
        let edit = job.node.get("steps").and_then(|list| cx.editor_at(job.id.span).insert_item(list, 0, &step));
        let finding = Finding::warning(
            fault.span(),
            format!("`{}` runs as root in a checkout that the runner's user owns", fault.value),
        )
        .consequence("git stops with `detected dubious ownership`")
        .help(format!("run `{TRUST}` in an earlier step"))
        .fix(Safety::Unsafe, "have git trust the workspace", [edit]);
        findings.push(pod.on_pod(fault, finding));
    }
}
