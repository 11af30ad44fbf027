use osdc_report::{Finding, Safety, Severity};

use crate::playbook::toolchain::{Tool, Toolchains};
use crate::{Context, edits};

pub(crate) fn check<'a>(cx: &Context<'a>, toolchains: &Toolchains<'a>, findings: &mut Vec<Finding>) {
    for usage in &toolchains.usages {
        let is_missing = |tool: &Tool| usage.leaves_out(*tool) && Toolchains::is_required(&usage.image, *tool);
        let missing: Vec<Tool> = Tool::ALL.into_iter().filter(is_missing).collect();
        if missing.is_empty() {
            continue;
        }
        let job = usage.job;
        let names = missing.iter().map(|tool| format!("`{}`", tool.input())).collect::<Vec<_>>().join(", ");
        let additions = missing.iter().map(|tool| {
            edits::set_input(
                cx.editor_at(job.id.span),
                job,
                tool.input(),
                toolchains.replacement(usage, *tool, |_| true)?,
            )
        });
        let (severity, consequence) = if usage.takes_use_arc {
            (Severity::Warning, "the pod's environment is not set up for the build")
        } else {
            (Severity::Note, "nothing, if this branch's `setup-linux` ignores these inputs, as later ones do")
        };
        let finding =
            Finding::new(severity, job.inputs_head(), format!("`{}` runs on OSDC without {names}", job.id.text))
                .related(usage.image_span, "the image that it runs in")
                .consequence(consequence)
                .help("pass the versions that the image holds, on the build and on its tests")
                .fix(Safety::Safe, format!("add {names}"), additions);
        findings.push(usage.in_run(finding));
    }
}
