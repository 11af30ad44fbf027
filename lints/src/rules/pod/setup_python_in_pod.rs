use osdc_report::Finding;

use crate::Context;
use crate::steps::Group;

pub(crate) fn check<'a>(cx: &Context<'a>, pods: &[Group<'_, 'a>], findings: &mut Vec<Finding>) {
    for pod in pods {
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
