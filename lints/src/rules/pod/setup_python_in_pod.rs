use osdc_analysis::Context;
use osdc_analysis::job::pods;
use osdc_contract::RunnerFact;
use osdc_flow::Plan;
use osdc_report::Finding;

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    for pod in pods(cx, plan, RunnerFact::Hooks) {
        for fault in
            pod.reached(pod.steps_where(|path| path.step.is("actions/setup-python") && cx.is_local(path.step.head())))
        {
            let finding = Finding::note(fault.span(), "`setup-python` has builds for few of the images that pods use")
                .consequence("it fails on images other than Ubuntu")
                .help("use `astral-sh/setup-uv` with the same `python-version`");
            findings.push(pod.on_pod(&fault, finding));
        }
    }
}
