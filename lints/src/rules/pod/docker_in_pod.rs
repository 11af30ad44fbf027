use osdc_analysis::Context;
use osdc_analysis::evidence::{Evidence, key_span, main_piece};
use osdc_analysis::job::{Fault, JobRuns, pod_routes, pod_runs};
use osdc_contract::{Need, RunnerFact};
use osdc_flow::{Plan, Run};
use osdc_graph::StepContainer;
use osdc_report::Finding;

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    findings.extend(pod_runs(cx, plan, RunnerFact::NoDocker).filter_map(|run| unstartable(cx, run)));
    findings.extend(pod_routes(cx, plan, RunnerFact::CopiedWorkspace).flat_map(|pod| lost_outputs(&pod)));
    let (shared, action) = (cx.contract.repositories.shared_name(), &cx.contract.steps.remote_build);
    let remote = format!("build and push on remote BuildKit, as with {shared}'s `{action}`");
    for pod in pod_routes(cx, plan, RunnerFact::NoDocker) {
        for fault in pod.unmet(Need::Daemon) {
            let what = fault.value;
            let input = fault.act.step.known.and_then(|it| fault.act.step.step.input(it.if_input.as_ref()?));
            let help = match what {
                "docker run" | "docker exec" | "docker pull" => {
                    "make that image the job's `container`, and run the command directly"
                }
                _ => fault.act.step.known.and_then(|it| it.instead.as_deref()).unwrap_or(
                    if fault.run.may_have(RunnerFact::RemoteBuilder) {
                        &remote
                    } else {
                        "use a remote builder, or a scale set in `dind` mode"
                    },
                ),
            };
            let finding = Finding::error(
                input.map_or(fault.span(), |it| it.span),
                format!("`{what}` needs a Docker daemon, which a pod does not have"),
            )
            .consequence("the step fails with `Cannot connect to the Docker daemon`")
            .help(help);
            findings.push(pod.on_pod(&fault, finding));
        }
        let actions =
            pod.steps_where(|path| !path.may_need(Need::Daemon) && cx.project.step_container(path.step).is_some());
        for fault in pod
            .faults(actions, |_, run, act| cx.project.step_container(act.step.step).filter(|it| is_refused(run, *it)))
        {
            let (message, help) = match fault.value {
                _ if !fault.run.may_have(RunnerFact::Hooks) => {
                    ("this runner has no Docker to run the action in", "run the tool in a `run` step")
                }
                StepContainer::Built => (
                    "a pod cannot build an action from a Dockerfile",
                    "publish its image and name that with `docker://` and an `entrypoint`, or run the tool in a `run` step",
                ),
                StepContainer::Pulled { .. } => (
                    "a pod cannot run a Docker action that names no entry point",
                    "pass the image's `entrypoint` under `with`",
                ),
            };
            let finding = Finding::error(fault.span(), message)
                .consequence(if fault.run.may_have(RunnerFact::Hooks) {
                    "the runner's hooks refuse the step"
                } else {
                    "the step fails"
                })
                .help(help);
            findings.push(pod.on_pod(&fault, finding));
        }
    }
}

fn is_refused(run: &Run<'_>, container: StepContainer) -> bool {
    match container {
        StepContainer::Pulled { has_entry_point } if run.may_have(RunnerFact::Hooks) => {
            !has_entry_point && run.may_have(RunnerFact::CopiedWorkspace)
        }
        _ => true,
    }
}

/// Without hooks, it is Docker that starts a job's container and its services.
fn unstartable<'a>(cx: &Context<'a>, run: &Run<'a>) -> Option<Finding> {
    let (job, label) = (run.leg.job, run.known_label?);
    if run.has(RunnerFact::Hooks) || !run.has_container() && job.services().next().is_none() {
        return None;
    }
    let (key, chosen) = (key_span(job, &["container", "services"]), cx.blame(run.leg, main_piece(run.label())));
    let finding = Finding::error(
        if cx.is_local(key) { key } else { chosen },
        format!("`{label}` has neither Docker nor hooks to start a container with"),
    )
    .related(chosen, "the label of a pod")
    .in_run(run, run.scenario)
    .consequence("the job fails as it starts")
    .help("use a scale set in `dind` or `kubernetes` mode");
    Some(finding)
}

fn lost_outputs(pod: &JobRuns<'_, '_>) -> Vec<Finding> {
    let is_own_pod = Some(StepContainer::Pulled { has_entry_point: true });
    let steps = pod.steps_where(|path| path.parent.is_none() && pod.cx.project.step_container(path.step) == is_own_pod);
    let faults = pod.faults(steps, |_, run, act| {
        let id = act.step.step.id?;
        run.leg.job.references.iter().find(|read| read.output_of("steps").is_some_and(|(step, _)| step.is(id.text)))
    });
    let report = |fault: &Fault<'_, '_, &osdc_graph::Reference<'_>>| {
        Finding::error(fault.span(), "this step runs in a pod of its own, and its outputs are lost")
            .related(fault.value.scalar.span, "read here")
            .consequence("the hooks copy nothing back, so the value is empty")
            .help("run the tool in a `run` step")
    };
    faults.iter().map(|fault| pod.on_pod(fault, report(fault))).collect()
}
