use osdc_report::{Finding, Safety, Severity};

use crate::evidence::Evidence;
use crate::playbook::USE_ARC;
use crate::playbook::toolchain::{Tool, Toolchains};
use crate::{Context, edits};

pub(crate) fn check<'a>(cx: &Context<'a>, toolchains: &Toolchains<'a>, findings: &mut Vec<Finding>) {
    for usage in &toolchains.usages {
        let is_missing = |tool: &Tool| {
            usage.setting(*tool).is_some_and(|it| it.is_empty()) && Toolchains::is_required(&usage.image, *tool)
        };
        let missing: Vec<Tool> = Tool::ALL.into_iter().filter(is_missing).collect();
        if missing.is_empty() {
            continue;
        }
        let job = usage.job();
        let names = missing.iter().map(|tool| format!("`{}`", tool.input())).collect::<Vec<_>>().join(", ");
        let additions = missing.iter().map(|tool| {
            edits::set_input(
                cx.editor_at(job.id.span),
                job,
                tool.input(),
                toolchains.replacement(usage, *tool, |_| true)?,
            )
        });
        let (severity, consequence) = match usage.call.callee {
            Some((_, interface)) if interface.has_input(USE_ARC) => {
                (Severity::Warning, "the pod's environment is not set up for the build")
            }
            _ => (Severity::Note, "nothing, if this branch's `setup-linux` ignores these inputs, as later ones do"),
        };
        let finding =
            Finding::new(severity, job.inputs_head(), format!("`{}` runs on OSDC without {names}", job.id.text))
                .related(usage.image_piece.and_then(|piece| piece.at).map(|at| at.span()), "the image that it runs in")
                .in_run(&usage.run, usage.run.scenario)
                .consequence(consequence)
                .help("pass the versions that the image holds, on the build and on its tests")
                .fix(Safety::Safe, format!("add {names}"), additions);
        findings.push(finding);
    }
}
