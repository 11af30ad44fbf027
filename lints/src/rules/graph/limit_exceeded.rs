use osdc_analysis::Context;
use osdc_graph::{MAX_CALLEES, ProblemKind};
use osdc_report::{Finding, Severity};
use osdc_syntax::Span;

pub(crate) fn check_project<'a>(cx: &Context<'a>, findings: &mut Vec<Finding>) {
    for problem in cx.focus.iter().flat_map(|file| &file.problems) {
        let severity = match problem.kind {
            ProblemKind::Limit => Severity::Error,
            ProblemKind::OwnLimit => Severity::Note,
            _ => continue,
        };
        findings.push(Finding::new(severity, problem.span, &problem.message).consequence("the file is not checked"));
    }
    let top_level = cx.focus.iter().filter_map(|file| file.workflow()).filter(|workflow| workflow.is_top_level());
    for uses in top_level.filter_map(|workflow| cx.project.call_past_limit(workflow)?.uses.as_ref()) {
        let message = format!("with this call, the run uses more than GitHub's {MAX_CALLEES} reusable workflows");
        findings.push(Finding::error(uses.scalar.span, message).consequence("GitHub refuses the whole workflow"));
    }
    for plan in cx.checked_plans() {
        for limit in &plan.limits {
            let span = if cx.is_local(limit.span) { limit.span } else { Span::start_of(plan.file) };
            // A limit of ours says nothing against the workflow.
            let severity = if limit.is_githubs { Severity::Error } else { Severity::Note };
            findings
                .push(Finding::new(severity, span, &limit.message).consequence("part of the workflow is not checked"));
        }
    }
}
