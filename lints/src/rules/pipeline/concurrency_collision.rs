use osdc_analysis::Context;
use osdc_analysis::evidence::Evidence;
use osdc_analysis::pipeline::concurrency::{Clash, collisions, crowds};
use osdc_analysis::pipeline::rivals::{Claim, Rivalry, rivalries};
use osdc_analysis::pipeline::{are_rows, names_of};
use osdc_flow::Plan;
use osdc_report::{Finding, Severity};

const CANCELS: &str = "whichever starts later cancels the other";

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    for Clash { first, group, scenario, .. } in crowds(plan) {
        let Some(span) = cx.group_span(first) else { continue };
        let finding =
            Finding::warning(span, format!("three or more rows wait in the group `{}`", group.shown().trim()))
                .scenario(scenario)
                .consequence("a group keeps one running and one waiting, and cancels the others")
                .help("set `queue: max` or `max-parallel: 1`, or put what tells the rows apart in the group");
        findings.push(finding);
    }
    for Clash { first, second, group, scenario } in collisions(plan) {
        let (Some(span), Some(a), Some(b)) = (cx.group_span(second), first.leg(), second.leg()) else { continue };
        let (one, other) = names_of(a, b);
        let (who, help) = match are_rows(a, b) {
            true => (format!("the rows of `{one}`"), "put what tells the rows apart in the group"),
            false => (format!("`{one}` and `{other}`"), "put what tells the two apart in the group"),
        };
        let finding = Finding::warning(span, format!("{who} run at once in the group `{}`", group.shown().trim()))
            .related(cx.group_span(first), "the same group")
            .through_calls(b)
            .scenario(scenario)
            .consequence(CANCELS)
            .help(help);
        findings.push(finding);
    }
}

pub(crate) fn check_project(cx: &Context<'_>, findings: &mut Vec<Finding>) {
    for Rivalry { own, other, needs_wide_change } in rivalries(cx) {
        let name = |claim: &Claim| cx.project.file(claim.workflow).name();
        // Both may be reported at one callee, and then say the same.
        let [first, second] = if name(&own) < name(&other) { [&own, &other] } else { [&other, &own] };
        let (one, another, event) = (name(first), name(second), &own.event);
        let message = format!("one `{event}` starts `{one}` and `{another}` in the group `{}`", first.group);
        let finding = Finding::warning(own.span, message)
            .at_most(if needs_wide_change { Severity::Note } else { Severity::Warning })
            .related(other.span, "the same group")
            .scenario(if needs_wide_change { "a change passes the `paths` filters of both" } else { "" })
            .consequence(CANCELS)
            .help("put `github.workflow` in the group, and give each workflow a `name` of its own");
        findings.push(finding);
    }
}
