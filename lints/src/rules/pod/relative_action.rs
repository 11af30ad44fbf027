use osdc_analysis::job::pods;
use osdc_analysis::{Context, edits};
use osdc_contract::RunnerFact;
use osdc_flow::Plan;
use osdc_graph::Uses;
use osdc_report::{Finding, Safety};

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    for pod in pods(cx, plan, RunnerFact::CopiedWorkspace) {
        let relative = pod.steps_where(|path| path.step.uses.as_ref().is_some_and(Uses::is_relative));
        for fault in pod.faults(relative, |_, _, act| act.step.step.uses.as_ref()) {
            let (uses, absolute) = (fault.value, edits::absolute_action(cx.project, fault.value));
            let absolute = absolute.filter(|_| edits::has_fixed_refs(cx, fault.act.step.step));
            let edit = absolute.as_ref().and_then(|it| cx.editor_at(uses.scalar.span).replace_scalar(uses.scalar, it));
            let finding =
                Finding::error(uses.scalar.span, format!("a pod cannot use the relative action `{}`", uses.name))
                    .consequence("the checkout is in the job's pod, the runner looks in its own, and the step fails")
                    .help(format!("name it in full, as `{}`", absolute.as_deref().unwrap_or("OWNER/NAME/PATH@REF")))
                    .fix(Safety::Unsafe, "name the action in full", [edit]);
            findings.push(pod.on_pod(&fault, finding));
        }
    }
}
