use osdc_analysis::{Context, flaws};
use osdc_graph::{File, Step};
use osdc_report::Finding;

pub(crate) fn check_file<'a>(cx: &Context<'a>, file: &'a File<'a>, findings: &mut Vec<Finding>) {
    findings.extend(file.type_flaws().iter().map(|flaw| flaws::finding(file, flaw)));
    findings.extend(file.steps().filter_map(|step| tolerance(cx, file, step)));
}

/// The runner reads `continue-on-error` only once its step has failed, and takes nothing but a boolean there.
fn tolerance<'a>(cx: &Context<'a>, file: &'a File<'a>, step: &Step<'a>) -> Option<Finding> {
    let scalar = step.node.get("continue-on-error")?.scalar()?;
    let mut reads = file.references().filter(|read| read.scalar.span == scalar.span);
    let input = reads.find_map(|read| read.member_of("inputs"))?.text;
    let is_bare = scalar.template()?.sole().is_some_and(|expr| expr.path().is_some());
    if is_bare && file.action().is_some() {
        let finding =
            Finding::warning(scalar.span, format!("`inputs.{input}` is text, and `continue-on-error` takes none"));
        let finding = finding.consequence("when the step fails, the runner rejects the value and the failure stands");
        return Some(finding.help(format!("write `inputs.{input} == 'true'`")));
    }
    // An action that has an input of that name may have been passed the same value.
    let is_hidden = cx.project.action(step)?.is_composite && step.input(input).is_none();
    is_hidden.then(|| {
        Finding::warning(
            scalar.span,
            format!("`inputs.{input}` is read here after the action has put its own `inputs` in place"),
        )
        .consequence("the value is not the one that was passed, so a failure may not be forgiven")
        .help("put the value in the job's `env`, and read it from there")
    })
}
