use osdc_analysis::evidence::Evidence;
use osdc_analysis::pipeline::artifacts::refused_names;
use osdc_analysis::{Context, flaws};
use osdc_flow::{Case, Plan};
use osdc_graph::{File, FlawKind};
use osdc_report::Finding;

pub(crate) fn check_file<'a>(_: &Context<'a>, file: &'a File<'a>, findings: &mut Vec<Finding>) {
    findings.extend(file.flaws(FlawKind::Value).map(|flaw| flaws::finding(file, flaw)));
}

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    for (upload, Case { scenario, value: (name, mark) }) in refused_names(plan) {
        let message = format!("the artifact's name `{}` holds `{}`", name.shown(), mark.escape_default());
        let finding = Finding::error(upload.span(cx, name), message)
            .scenario(scenario)
            .through_calls(upload.leg())
            .consequence("the upload refuses that character, and the step fails")
            .help("make the name from a value that has `-` in its place");
        findings.push(finding);
    }
}
