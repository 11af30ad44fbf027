use osdc_analysis::Context;
use osdc_analysis::job::paths::{Made, MissingPath, PathKind, is_ci_file};
use osdc_analysis::job::routes;
use osdc_contract::RunnerFact;
use osdc_fleet::Fleet;
use osdc_flow::{Plan, Run};
use osdc_graph::Origin;
use osdc_report::{Finding, Severity};
use osdc_syntax::Span;

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    let tree = cx.tree(&Origin::Local);
    let is_only_for_tags = plan.events.iter().all(|event| event.tag_under("").is_some());
    for job in routes(cx, plan, |_| true) {
        for (fault, missing) in job.missing_paths(tree.as_ref()) {
            let is_local = missing.checkout.as_ref().is_none_or(|(origin, _)| **origin == Origin::Local);
            let may_be_left = missing.checkout.is_none() && !starts_empty(cx, fault.run);
            // A release often commits what is ignored elsewhere, such as a lock file.
            let may_be_released =
                || is_only_for_tags && tree.as_ref().is_some_and(|tree| tree.may_ignore(&missing.path));
            let severity = match missing.made {
                _ if may_be_released() => Severity::Note,
                _ if may_be_left || missing.path.contains('*') || fault.scenario.needs_blank_input() => Severity::Note,
                Made::No if is_local && fault.is_sure && !fault.is_tolerated && !fault.scenario.is_guessed() => {
                    Severity::Error
                }
                Made::No => Severity::Warning,
                Made::Conceivably if is_local && (missing.kind == PathKind::Action || is_ci_file(&missing.path)) => {
                    Severity::Warning
                }
                _ => Severity::Note,
            };
            let unless = match missing.made {
                _ if may_be_left => ", unless an earlier job has left it on the machine",
                Made::No => "",
                _ => ", unless an earlier command makes it",
            };
            let finding = report(missing.setting.unwrap_or(fault.span()), &missing)
                .consequence(format!("the step fails{unless}"));
            findings.push(job.at_act(&fault, finding.at_most(severity)));
        }
    }
}

/// A machine that is used again keeps the last job's workspace.
fn starts_empty(cx: &Context<'_>, run: &Run<'_>) -> bool {
    run.has(RunnerFact::StartsEmpty) || run.known_label.is_some_and(|label| cx.catalogue.fleet(label) == Fleet::GitHub)
}

fn report(span: Span, MissingPath { kind, path, checkout, near, .. }: &MissingPath<'_>) -> Finding {
    let what = match kind {
        PathKind::Script => "script",
        PathKind::Folder => "folder",
        PathKind::File => "file",
        PathKind::Action => "action",
    };
    match checkout {
        Some((origin, step)) => {
            let place = match origin {
                Origin::Local => "this repository".to_owned(),
                Origin::Remote(remote) => remote.to_string(),
            };
            let help = near
                .as_ref()
                .map_or(format!("add the {what}, or correct the path"), |it| format!("did you mean `{it}`?"));
            Finding::error(span, format!("there is no {what} `{path}` in {place}"))
                .related(
                    step.step.head(),
                    if step.is_checkout { "checked out here" } else { "the action is used here" },
                )
                .help(help)
        }
        None => Finding::error(span, format!("no earlier checkout brings the {what} `{path}`")).help(match near {
            Some(near) => format!("did you mean `{near}`?"),
            None => {
                "check the repository out before this step, or start the path with the checkout's `path`".to_owned()
            }
        }),
    }
}
