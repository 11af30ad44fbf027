use osdc_analysis::Context;
use osdc_graph::{Arguments, File, Input, Interface, Uses};
use osdc_report::{Finding, Severity};
use osdc_syntax::nearest;

pub(crate) fn check_file<'a>(cx: &Context<'a>, file: &'a File<'a>, findings: &mut Vec<Finding>) {
    for (job, uses) in file.jobs().iter().filter_map(|job| Some((job, job.uses.as_ref()?))) {
        let finding = report(cx, uses, job.inputs(), |input| input.required);
        findings.extend(finding.map(|finding| finding.consequence("GitHub refuses the whole workflow")));
    }
    for (step, uses) in file.steps().filter_map(|step| Some((step, step.uses.as_ref()?))) {
        let finding = report(cx, uses, step.inputs(), |input| input.required && input.default.is_none());
        let finding = finding.or_else(|| by_table(cx, uses, step.inputs()));
        let consequence = "GitHub does not enforce this for actions, so the action runs with an empty value";
        findings.extend(finding.map(|finding| finding.at_most(Severity::Note).consequence(consequence)));
    }
}

fn report<'a>(
    cx: &Context<'a>,
    uses: &Uses<'a>,
    with: Arguments<'a>,
    is_required: fn(&Input<'a>) -> bool,
) -> Option<Finding> {
    let interface = cx.project.file(uses.file()?).interface().filter(|_| with.are_all_known())?;
    let missing: Vec<&Input<'a>> = interface
        .inputs
        .iter()
        .filter(|input| is_required(input) && !is_passed(interface, with, input.name.text))
        .collect();
    missing.first()?;
    let names = missing.iter().map(|input| format!("`{}`", input.name.text)).collect::<Vec<_>>().join(", ");
    let finding = Finding::error(uses.scalar.span, format!("`{}` requires {names}", uses.short_name()))
        .help(format!("pass {names} under `with`"));
    Some(
        missing
            .iter()
            .fold(cx.as_sure_as(uses, finding), |finding, input| finding.related(input.name.span, "required here")),
    )
}

fn by_table<'a>(cx: &Context<'a>, uses: &Uses<'a>, with: Arguments<'a>) -> Option<Finding> {
    let action = cx.project.published(uses).filter(|_| with.are_all_known())?;
    let keys = || with.entries().iter().map(|entry| entry.key.text);
    let name = action.required_inputs().find(|name| !with.has(name) && nearest(name, keys()).is_none())?;
    Some(
        Finding::note(uses.scalar.span, format!("`{}` requires `{name}`", uses.short_name()))
            .help(format!("pass `{name}` under `with`")),
    )
}

/// A misspelling counts, since `unknown-input` reports that.
fn is_passed(interface: &Interface<'_>, with: Arguments<'_>, name: &str) -> bool {
    let keys = || with.entries().iter().map(|entry| entry.key);
    keys().any(|key| key.is(name))
        || keys().any(|key| !interface.has_input(key.text) && nearest(key.text, [name]).is_some())
}
