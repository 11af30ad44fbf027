use osdc_analysis::Context;
use osdc_analysis::job::{Fault, JobRuns, pods};
use osdc_contract::{Need, RunnerFact};
use osdc_flow::Plan;
use osdc_report::{Finding, Safety};

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    for entry in plan.workflow.jobs.iter().flat_map(|job| cx.inputs_left_on_ec2(plan, job)) {
        let finding = Finding::note(entry.key.span, format!("only the callee's EC2 job reads `{}`", entry.key.text))
            .consequence("this call always takes the OSDC job, which runs without it")
            .help("teach the OSDC job what it asks for, or remove it");
        findings.push(finding);
    }
    for pod in pods(cx, plan, RunnerFact::NoMachine) {
        for fault in pod.unmet(Need::Machine) {
            let finding = match fault.act.command {
                Some(_) => Finding::error(fault.span(), "this reads EC2 instance metadata, which a pod cannot reach")
                    .consequence("the request times out or fails")
                    .help("remove it, or skip the step on OSDC with an `if`"),
                None => action(&pod, &fault),
            };
            findings.push(pod.on_pod(&fault, finding));
        }
    }
}

fn action<'a>(pod: &JobRuns<'_, 'a>, fault: &Fault<'_, 'a, &str>) -> Finding {
    let (leg, path) = (pod.leg(), fault.act.step);
    let reason = path.known.and_then(|entry| entry.instead.as_deref()).unwrap_or("the config lists it as EC2-only");
    // Other rows, other callers or later steps may still need it. Building an image may be the job's work.
    let is_unneeded = path.step.id.is_none()
        && !path.step.is(&pod.cx.contract.steps.calculate_image)
        && leg.frame.workflow.interface.is_none()
        && pod.runs.len() == pod.plan.runs_of_job(leg.job).len();
    let removal = is_unneeded.then(|| pod.cx.remove_step(leg.job, path.step)).flatten();
    Finding::error(fault.span(), format!("`{}` works only on an EC2 machine", fault.value))
        .consequence("the step fails in the pod")
        .help(format!("remove it, or skip it on OSDC with an `if`: {reason}"))
        .fix(Safety::Unsafe, "remove the step", [removal])
}
