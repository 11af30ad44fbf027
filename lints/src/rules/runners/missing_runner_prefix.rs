use osdc_fleet::{Verdict, strip_ec2_prefix};
use osdc_flow::{Era, Plan, Source};
use osdc_report::{Finding, Safety};
use osdc_syntax::edit::New;

use crate::labels::BadLabel;
use crate::playbook::{PREFIX, determinator_output};
use crate::{Context, edits};

pub(crate) fn check<'a>(cx: &Context<'a>, plan: &Plan<'a>, labels: &[BadLabel<'_, 'a>], findings: &mut Vec<Finding>) {
    for label in labels.iter().filter(|label| label.verdict == Verdict::MissingPrefix) {
        findings.push(label.complete(at_the_call(cx, plan, label).unwrap_or_else(|| at_the_label(cx, label))));
    }
}

/// A callee that takes a prefix was given none. For a mapped label, that callee is the build.
fn at_the_call<'a>(cx: &Context<'a>, plan: &Plan<'a>, label: &BadLabel<'_, 'a>) -> Option<Finding> {
    let (leg, workflow) = (label.run.leg.top(), plan.workflow);
    let joins_prefix =
        label.run.leg.job.references.iter().any(|it| it.member_of("inputs").is_some_and(|name| name.is(PREFIX)));
    let job =
        if label.is_mapped() { *cx.builds_of(workflow, leg.job).first()? } else { joins_prefix.then_some(leg.job)? };
    cx.project.callee(job).filter(|(_, interface)| interface.has_input(PREFIX))?;
    let span = job.input(PREFIX).map_or(job.inputs_head(), |entry| entry.span);
    let determinator = cx
        .determinator_for(workflow, job)
        .filter(|it| job.needs_directly(it) && cx.contract.era == Some(Era::OsdcOnly));
    let value = determinator.map_or(New::text("mt-"), |it| determinator_output(it.id.text, "label-type"));
    let edit =
        edits::set_input(cx.editor_at(span), job, PREFIX, value).filter(|_| cx.contract.era != Some(Era::DialUp));
    let finding = Finding::error(span, format!("`{PREFIX}` gives `{}` no OSDC prefix", job.id.text))
        .help("pass `mt-`, or the determinator's `label-type`")
        .fix(Safety::Safe, "pass a prefix", [edit]);
    Some(finding)
}

fn at_the_label<'a>(cx: &Context<'a>, label: &BadLabel<'_, 'a>) -> Finding {
    let shown = label.text.shown();
    let name = strip_ec2_prefix(&shown);
    let finding = Finding::error(label.name_span(cx), format!("`{name}` reaches `runs-on` without an OSDC prefix"));
    if label.text.pieces.iter().any(|piece| piece.source == Source::Prefix)
        || label.run.leg.top().job.input(crate::playbook::USE_ARC).is_some()
    {
        return finding.help("the determinator's prefix is an OSDC one only when it picks `arc`; write `mt-`, or choose the label by `use-arc`");
    }
    let prefixed = format!("mt-{name}");
    let finding = finding.help(format!("every OSDC label starts with its provider, as in `{prefixed}`"));
    match cx.catalogue.judge(&prefixed) {
        Verdict::Exists => label.rewrite(cx, finding, Safety::Safe, &prefixed),
        _ => finding,
    }
}
