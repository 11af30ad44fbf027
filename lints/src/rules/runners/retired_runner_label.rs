use osdc_analysis::Context;
use osdc_analysis::evidence::main_piece;
use osdc_analysis::labels::{bad_labels, suggestion};
use osdc_fleet::{Fleet, Verdict};
use osdc_flow::Plan;
use osdc_report::{Finding, Safety, Severity};

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    let labels = &bad_labels(cx, plan);
    for label in labels.iter().filter(|label| !label.is_mapped()) {
        let Verdict::Retired { since, replacement } = &label.verdict else { continue };
        // Beside other labels or a group, the name of an image is that of somebody's own runner.
        if (label.run.labels.len() > 1 || label.run.leg.job.runs_on.is_some_and(|it| it.get("group").is_some()))
            && Fleet::of(&label.text.shown().to_lowercase(), &cx.contract.prefixes) == Fleet::GitHub
        {
            continue;
        }
        let name = main_piece(label.text).map(|piece| piece.text).filter(|name| label.text.shown().ends_with(name));
        let name = name.map_or(label.text.to_string(), String::from);
        let is_still_there = since.as_deref().is_some_and(|day| cx.is_to_come(day));
        let message = match since {
            Some(day) if is_still_there => format!("`{name}` will be retired on {day}"),
            Some(day) => format!("`{name}` was retired on {day}"),
            None => format!("`{name}` is a label of the first ARC fleet, which is gone"),
        };
        let finding = label.complete(Finding::error(label.name_span(cx), message));
        let finding = match is_still_there {
            true => finding
                .at_most(Severity::Note)
                .consequence("from then on, no runner picks the job up")
                .one_a_file_for(name),
            false => finding,
        };
        findings.push(match replacement {
            Some(replacement) => {
                let hardware = cx.catalogue.hardware(replacement).map(|it| format!(" ({it})")).unwrap_or_default();
                label.rewrite(
                    cx,
                    finding.help(format!("the nearest label today is `{replacement}`{hardware}")),
                    Safety::Unsafe,
                    replacement,
                )
            }
            None => finding.help(suggestion(None)),
        });
    }
}
