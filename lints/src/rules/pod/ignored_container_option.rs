use osdc_analysis::Context;
use osdc_analysis::evidence::Evidence;
use osdc_analysis::job::pod_runs;
use osdc_contract::RunnerFact;
use osdc_flow::{Plan, Run};
use osdc_report::Finding;

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    for run in pod_runs(cx, plan, RunnerFact::Hooks) {
        let home = run
            .leg
            .job
            .container
            .and_then(|it| it.get("env")?.entry("HOME"))
            .filter(|it| cx.is_local(it.span) && run.has(RunnerFact::CopiedWorkspace));
        findings.extend(home.map(|home| {
            Finding::note(home.key.span, "a pod does not apply `HOME` from a container's `env`")
                .consequence("the steps have another home folder")
                .help("set it under the job's `env`")
        }));
        for option in run.image.iter().flat_map(|image| image.launch.each_option()) {
            let span = || option.place.map(|it| it.span()).filter(|it| cx.is_local(*it));
            let finding = match option.name.as_str() {
                "--shm-size" => span().and_then(|span| shared_memory(cx, run, span, &option.value)),
                name if cx.contract.pod.lost_options.iter().any(|lost| lost == name) => span().map(|span| {
                    Finding::note(span, format!("a pod does not apply `{name}`"))
                        .consequence("the job runs without it, which matters only if it relied on it")
                        .help("remove it; variables go under `container.env`, and the rest is up to the image")
                }),
                _ => None,
            };
            findings.extend(finding.map(|finding| finding.in_run(run, run.scenario)));
        }
    }
}

fn shared_memory<'a>(cx: &Context<'a>, run: &Run<'a>, span: osdc_syntax::Span, size: &str) -> Option<Finding> {
    let (fits, gib) = (cx.contract.pod.has_shared_memory(size)?, cx.contract.pod.shared_memory_gib);
    let finding = match run.has(RunnerFact::SmallSharedMemory) {
        true if fits => return None,
        true => {
            Finding::warning(span, format!("a pod does not apply `--shm-size`, and has {gib} GiB of shared memory"))
        }
        false => Finding::warning(span, "a pod does not apply `--shm-size`"),
    };
    Some(
        finding
            .consequence("data loaders and NCCL fail with a bus error once they need more than the pod has")
            .help("remove it, and use fewer workers or smaller batches if the job needs the memory"),
    )
}
