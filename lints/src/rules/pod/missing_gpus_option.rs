use osdc_analysis::Context;
use osdc_analysis::evidence::{Evidence, key_span};
use osdc_analysis::job::pod_runs;
use osdc_contract::RunnerFact;
use osdc_flow::Launch;
use osdc_flow::Plan;
use osdc_report::Finding;

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    for run in pod_runs(cx, plan, RunnerFact::Hooks) {
        if let Some(Launch::Container(options)) = run.image.map(|image| image.launch)
            && options.known().is_some_and(|options| !options.contains("--gpus"))
            && cx.catalogue.gpu(&run.label().shown()).is_some()
        {
            let finding = Finding::note(
                key_span(run.leg.job, &["container"]),
                "this container runs on a GPU label without `--gpus all`",
            )
            .consequence("nothing on OSDC, where the label decides; on any other runner it would get no GPU")
            .help("add `options: --gpus all`");
            findings.push(finding.in_run(run, run.scenario));
        }
    }
}
