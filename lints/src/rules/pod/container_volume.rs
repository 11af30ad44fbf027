use osdc_analysis::Context;
use osdc_analysis::evidence::{Evidence, main_piece};
use osdc_analysis::job::pod_runs;
use osdc_contract::RunnerFact;
use osdc_flow::{ContainerOption, Hole, Plan, Root};
use osdc_report::Finding;

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    let is_mount = |option: &ContainerOption<'_>| match option.name.as_str() {
        "-v" | "--volume" => is_bind_mount(&option.value, true),
        name => name == "--mount" && option.value.contains("type=bind"),
    };
    for run in pod_runs(cx, plan, RunnerFact::Hooks) {
        let Some(launch) = run.image.map(|image| image.launch) else { continue };
        let listed = run.leg.job.volumes().iter().flat_map(|volume| plan.text_of(run.leg, run.scenario, *volume));
        let mounts = listed
            .map(|case| case.value)
            .filter(|volume| is_bind_mount(&volume.shown(), run.has(RunnerFact::CopiedWorkspace)));
        for mount in mounts.chain(launch.options().filter(|_| launch.each_option().iter().any(is_mount))) {
            let finding =
                Finding::warning(cx.blame(run.leg, main_piece(mount)), "a pod cannot mount a path of its host")
                    .in_run(run, run.scenario)
                    .consequence("the job fails as it starts, or finds the folder empty")
                    .help("remove the mount, and fetch what it held in a step");
            findings.push(finding);
        }
    }
}

/// A pod that shares the workspace with its runner can mount a part of that.
fn is_bind_mount(volume: &str, counts_workspace: bool) -> bool {
    volume.starts_with(['/', '~']) && volume.contains(':')
        || counts_workspace && volume.starts_with(Hole::HostPath(Root::Workspace).placeholder())
}
