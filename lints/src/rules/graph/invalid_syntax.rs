use osdc_graph::{File, ProblemKind, Role};
use osdc_report::Finding;

use crate::Context;

pub(crate) fn check<'a>(_: &Context<'a>, file: &'a File<'a>, findings: &mut Vec<Finding>) {
    let consequence = match file.role {
        Role::Workflow => "GitHub refuses the whole workflow, and any workflow that calls it",
        Role::Action => "every step that uses the action fails",
        Role::Data | Role::Text => "nothing that depends on this file is checked",
    };
    let problems = file.problems.iter().filter(|problem| problem.kind == ProblemKind::Syntax);
    findings.extend(problems.map(|problem| Finding::error(problem.span, &problem.message).consequence(consequence)));
}
