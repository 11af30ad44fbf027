use osdc_flow::Plan;
use osdc_graph::ProblemKind;
use osdc_report::Finding;
use osdc_syntax::Span;

use crate::Context;

pub(crate) fn check<'a>(cx: &Context<'a>, plans: &[Plan<'a>], findings: &mut Vec<Finding>) {
    let problems = cx.project.local_files().flat_map(|file| &file.problems).filter(|it| it.kind == ProblemKind::Limit);
    findings.extend(problems.map(|it| Finding::error(it.span, &it.message).consequence("the file is not checked")));
    for (plan, limit) in plans.iter().filter_map(|plan| Some((plan, plan.limit()?))) {
        let span = if cx.is_local(limit.span) { limit.span } else { Span::start_of(plan.workflow.file) };
        findings.push(Finding::error(span, limit.message).consequence("part of the workflow is not checked"));
    }
}
