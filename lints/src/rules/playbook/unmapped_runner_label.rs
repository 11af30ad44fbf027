use osdc_analysis::Context;
use osdc_analysis::evidence::{Evidence, main_piece};
use osdc_analysis::playbook::lanes;
use osdc_fleet::{Mapping, is_osdc_name};
use osdc_flow::{Plan, Run, Text};
use osdc_report::Finding;
use osdc_syntax::nearest;

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    let maps_labels = plan.runs.iter().any(|run| plan.mapper_step(run.leg.job).is_some()) && cx.shared().has_mapper;
    let Some(mapping) = maps_labels.then(|| cx.mapping()).flatten() else { return };
    let is_unmapped = |label: &Text<'a>| label.known().is_some_and(|label| mapping.get(&label).is_none());
    for run in &plan.runs {
        let Some((step, call)) = plan.mapper_step(run.leg.job).zip(run.leg.frame.caller) else { continue };
        for case in plan.ask(run.scenario, |engine| engine.mapped_labels(run.leg, step)) {
            for label in
                case.value.into_iter().filter(is_unmapped).filter(|_| !lanes::is_mixed(cx, plan, run.leg.top().job))
            {
                let finding = report(cx, mapping, run, label)
                    .following(main_piece(label), step.step.head(), "this step looks it up")
                    .consequence("the build fails with `no ARC runner found`");
                findings.push(finding.in_run(run, case.scenario));
            }
        }
        // The build's own `runner` never reaches the mapper: `runs-on` picks a default in its place.
        for case in plan
            .input(call, run.scenario, &cx.names().runner)
            .into_iter()
            .filter(|_| call.job.input(&cx.names().runner).is_some())
        {
            if is_unmapped(&case.value) && !is_osdc_name(&case.value.shown()) {
                let consequence = format!("the build runs on `{}`, which may be too small", run.label());
                let finding = report(cx, mapping, run, case.value)
                    .at_most(osdc_report::Severity::Warning)
                    .consequence(consequence);
                findings.push(finding.in_run(run, case.scenario));
            }
        }
    }
}

fn report<'a>(cx: &Context<'a>, mapping: Mapping<'a>, run: &Run<'a>, label: Text<'a>) -> Finding {
    let (name, table) = (label.shown(), mapping.table.key.text);
    let file = cx.file_at(mapping.table.span).name();
    let source = mapping.entries().find(|(_, target)| name.ends_with(target.text));
    let help = match (source, nearest(&name, mapping.entries().map(|(key, _)| key.text))) {
        (Some((key, _)), _) => {
            format!("on this branch callers write the EC2 label, here `{}`, and the build translates it", key.text)
        }
        (None, Some(near)) => format!("did you mean `{near}`? Otherwise add the label to `{table}`"),
        (None, None) => format!("add the label to `{table}`, or keep this job on EC2"),
    };
    Finding::error(cx.blame(run.leg, main_piece(label)), format!("`{name}` is not in the `{table}` of `{file}`"))
        .related(mapping.table.key.span, "no entry for it here")
        .help(help)
}
