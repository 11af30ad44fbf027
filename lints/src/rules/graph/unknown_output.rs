use std::cell::LazyCell;
use std::collections::BTreeMap;

use osdc_analysis::Context;
use osdc_analysis::evidence::choices;
use osdc_graph::{File, Job, Published, Reference, Step, Uses};
use osdc_report::{Finding, Safety, Severity};
use osdc_syntax::yaml::Entry;
use osdc_syntax::{lower_case, mistyped, nearest};

pub(crate) fn check_file<'a>(cx: &Context<'a>, file: &'a File<'a>, findings: &mut Vec<Finding>) {
    if let Some(action) = file.action() {
        let of_step = outputs_by_id(cx, &action.steps);
        findings.extend(action.references.iter().filter_map(|reference| report(cx, reference, "steps", &of_step)));
    }
    let Some(workflow) = file.workflow() else { return };
    let of_job = |id: &str| job_outputs(cx, workflow.job(id)?);
    findings.extend(workflow.references.iter().filter_map(|reference| report(cx, reference, "jobs", of_job)));
    for job in &workflow.jobs {
        let of_step = outputs_by_id(cx, &job.steps);
        findings.extend(job.references.iter().filter_map(|reference| not_in_table(cx, &job.steps, reference)));
        for reference in job.references {
            let finding = report(cx, reference, "needs", of_job).or_else(|| report(cx, reference, "steps", &of_step));
            findings.extend(finding.filter(|_| !feeds_unknown_input(cx, job, reference)));
        }
    }
}

#[derive(Clone, Copy)]
struct Outputs<'a> {
    declared: &'a [Entry<'a>],
    uses: Option<&'a Uses<'a>>,
    /// The code of an action that is not composite can set others.
    is_open: bool,
}

fn job_outputs<'a>(cx: &Context<'a>, job: &'a Job<'a>) -> Option<Outputs<'a>> {
    Some(Outputs { declared: cx.project.job_outputs(job)?, uses: job.uses.as_ref(), is_open: false })
}

fn outputs_by_id<'a>(cx: &Context<'a>, steps: &'a [Step<'a>]) -> impl Fn(&str) -> Option<Outputs<'a>> {
    let named = || steps.iter().rev().filter_map(|step| Some((lower_case(step.id?.text), step)));
    let by_id = LazyCell::new(move || named().collect::<BTreeMap<_, _>>());
    move |id| {
        let step = *by_id.get(&*lower_case(id))?;
        let action = cx.project.action(step)?;
        Some(Outputs { declared: action.interface.outputs, uses: step.uses.as_ref(), is_open: !action.is_composite })
    }
}

/// An action's code may set outputs that it does not declare, so only a slip counts.
fn not_in_table<'a>(cx: &Context<'a>, steps: &[Step<'a>], reference: &Reference<'a>) -> Option<Finding> {
    let (id, output) = reference.output_of("steps")?;
    let step = steps.iter().rfind(|step| step.id.is_some_and(|own| own.is(id.text)))?;
    let (uses, place) = (step.uses.as_ref()?, reference.place_of(output));
    let action = cx.project.published(uses)?;
    // Some make an output of a name that they are given.
    let is_given = step.with.is_some_and(|with| cx.text_at(with.span()).contains(output.text));
    if is_given || Published::versions_of(uses).flat_map(|it| it.outputs()).any(|name| output.is(name)) {
        return None;
    }
    let near = mistyped(output.text, action.outputs())?;
    let finding = Finding::warning(place.span(), format!("`{}` has no output `{}`", id.text, output.text))
        .consequence("the value is silently empty")
        .help(format!("did you mean `{near}`?"));
    Some(finding.fix(
        Safety::Unsafe,
        format!("write `{near}`"),
        [cx.editor_at(place.scalar.span).replace_part(place, near)],
    ))
}

/// The whole entry has to go, and `unknown-input` says so.
fn feeds_unknown_input<'a>(cx: &Context<'a>, job: &Job<'a>, reference: &Reference<'a>) -> bool {
    let entry = job.inputs().entries().iter().find(|entry| entry.span.contains(reference.scalar.span));
    entry.zip(cx.project.callee(job)).is_some_and(|(entry, (_, interface))| !interface.has_input(entry.key.text))
}

fn report<'a>(
    cx: &Context<'a>,
    reference: &Reference<'a>,
    context: &str,
    outputs_of: impl Fn(&str) -> Option<Outputs<'a>>,
) -> Option<Finding> {
    let (owner, output) = reference.output_of(context)?;
    let is_undeclared = |outputs: &Outputs<'a>| !outputs.declared.iter().any(|entry| entry.key.is(output.text));
    let Outputs { declared, uses, is_open } = outputs_of(owner.text).filter(is_undeclared)?;
    let names = || declared.iter().map(|entry| entry.key.text);
    let (near, place) = (nearest(output.text, names()), reference.place_of(output));
    if is_open && near.is_none() {
        return None;
    }
    let advice = cx.era_advice(output.text).filter(|_| names().any(|name| name == cx.names().picked_prefix));
    // Each experiment's prefix belongs to another fleet, so one is no stand-in for another.
    let rename = near
        .filter(|_| !output.text.ends_with(&format!("-{}", cx.names().picked_prefix)))
        .and_then(|near| cx.editor_at(place.scalar.span).replace_part(place, near));
    let finding = Finding::error(place.span(), format!("`{}` has no output `{}`", owner.text, output.text))
        .related(
            declared.iter().find(|entry| Some(entry.key.text) == near).map(|entry| entry.key.span),
            "declared here",
        )
        .consequence("the value is silently empty")
        .help(advice.unwrap_or_else(|| choices(near, "outputs", names())))
        .fix(Safety::Unsafe, format!("write `{}`", near.unwrap_or_default()), [rename])
        .at_most(if is_open { Severity::Warning } else { Severity::Error });
    Some(uses.into_iter().fold(finding, |finding, uses| cx.as_sure_as(uses, finding)))
}
