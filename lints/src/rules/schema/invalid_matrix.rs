use osdc_analysis::{Context, flaws};
use osdc_flow::Plan;
use osdc_graph::{File, FlawKind};
use osdc_report::{Finding, Severity};

pub(crate) fn check_file<'a>(_: &Context<'a>, file: &'a File<'a>, findings: &mut Vec<Finding>) {
    findings.extend(file.flaws(FlawKind::Matrix).map(|flaw| flaws::finding(file, flaw)));
}

/// A matrix that is written out is judged with its file.
pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    for (job, scenario) in plan.rowless.iter().filter(|(job, it)| cx.is_local(job.id.span) && !it.is_guessed()) {
        let is_computed = |matrix: &_| job.references_in(*matrix).next().is_some();
        let Some(matrix) = job.matrix.filter(is_computed) else { continue };
        let finding = Finding::error(matrix.span(), format!("the matrix of `{}` comes out with no row", job.id.text))
            .at_most(if scenario.needs_blank_input() { Severity::Note } else { Severity::Error })
            .scenario(scenario)
            .consequence("GitHub does not skip the job, but fails the run")
            .help("give the job an `if` that tests for a first row");
        findings.push(finding);
    }
}
