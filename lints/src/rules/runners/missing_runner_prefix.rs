use osdc_analysis::Context;
use osdc_analysis::labels::BadLabel;
use osdc_fleet::Verdict;
use osdc_flow::{Era, Plan, Source};
use osdc_report::{Finding, Safety};
use osdc_syntax::edit::New;

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    let labels = &osdc_analysis::labels::bad_labels(cx, plan);
    for label in labels.iter().filter(|label| label.verdict == Verdict::MissingPrefix) {
        findings.push(label.complete(at_the_call(cx, plan, label).unwrap_or_else(|| at_the_label(cx, label))));
    }
}

/// A callee that takes a prefix was given none. For a mapped label, that callee is the build.
fn at_the_call<'a>(cx: &Context<'a>, plan: &Plan<'a>, label: &BadLabel<'_, 'a>) -> Option<Finding> {
    let (leg, workflow, names, usual) = (label.run.leg.top(), plan.workflow, cx.names(), cx.usual_prefix());
    let (prefix, picked) = (&names.prefix, &names.picked_prefix);
    let joins_prefix =
        label.run.leg.job.references.iter().any(|it| it.member_of("inputs").is_some_and(|name| name.is(prefix)));
    let job =
        if label.is_mapped() { *cx.builds_of(workflow, leg.job).first()? } else { joins_prefix.then_some(leg.job)? };
    cx.project.callee(job).filter(|(_, interface)| interface.has_input(prefix))?;
    let span = job.input(prefix).map_or(job.inputs_head(), |entry| entry.span);
    let determinator = cx
        .determinator_for(workflow, job)
        .filter(|it| job.needs_directly(it) && cx.shared().era == Some(Era::OsdcOnly));
    let value = determinator.map_or(New::text(usual), |it| cx.determinator_output(it.id.text, picked));
    let edit = cx.set_input(job, prefix, value).filter(|_| cx.shared().era != Some(Era::DialUp));
    let finding = Finding::error(span, format!("`{prefix}` gives `{}` no OSDC prefix", job.id.text))
        .help(format!("pass `{usual}`, or the determinator's `{picked}`"))
        .fix(Safety::Safe, "pass a prefix", [edit]);
    Some(finding)
}

fn at_the_label<'a>(cx: &Context<'a>, label: &BadLabel<'_, 'a>) -> Finding {
    let shown = label.text.shown();
    let name = cx.contract.prefixes.strip_ec2(&shown);
    let finding = Finding::error(label.name_span(cx), format!("`{name}` reaches `runs-on` without an OSDC prefix"));
    if label.text.pieces.iter().any(|piece| piece.source == Source::Prefix)
        || label.run.leg.top().job.input(&cx.names().lane).is_some()
    {
        let (osdc, usual, lane) = (&cx.contract.determinator.osdc_experiment, cx.usual_prefix(), &cx.names().lane);
        return finding.help(format!("the determinator's prefix is an OSDC one only when it picks `{osdc}`; write `{usual}`, or choose the label by `{lane}`"));
    }
    let prefixed = format!("{}{name}", cx.usual_prefix());
    let finding = finding.help(format!("every OSDC label starts with its provider, as in `{prefixed}`"));
    match cx.catalogue.judge(&prefixed) {
        Verdict::Exists => label.rewrite(cx, finding, Safety::Safe, &prefixed),
        _ => finding,
    }
}
