use osdc_flow::Plan;
use osdc_report::Finding;

use crate::Context;
use crate::steps::pods;

pub(crate) fn check<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    for pod in pods(cx, plan) {
        for path in
            pod.steps().iter().filter(|path| path.step.is("actions/setup-python") && cx.is_local(path.step.head()))
        {
            let finding =
                Finding::note(path.step.head(), "`setup-python` has builds for few of the images that pods use")
                    .consequence("it fails on images other than Ubuntu")
                    .help("use `astral-sh/setup-uv` with the same `python-version`");
            pod.report_step(path, &finding, findings);
        }
    }
}
