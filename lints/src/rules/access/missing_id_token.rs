use std::cmp::Reverse;

use osdc_analysis::evidence::Evidence;
use osdc_analysis::job::{Fault, jobs};
use osdc_analysis::{Context, edits};
use osdc_contract::Need;
use osdc_fleet::Fleet;
use osdc_flow::{Plan, Run, Truth};
use osdc_graph::Level;
use osdc_report::{Finding, Safety, Severity};

pub(crate) fn check_plan<'a>(cx: &Context<'a>, plan: &Plan<'a>, findings: &mut Vec<Finding>) {
    let block_of = |run: &Run<'a>| run.leg.upward().find_map(|leg| leg.frame.workflow.permissions_of(leg.job));
    let lacks_token =
        |run: &Run<'a>| block_of(run).map_or(plan.workflow.is_top_level(), |it| it.level("id-token") < Level::Write);
    for job in jobs(cx, plan, lacks_token) {
        let faults = job.faults(job.steps_where(|path| path.gives(Need::Aws)), |engine, run, act| {
            let may_inherit = block_of(run).is_none() && engine.event().is_some_and(|event| event.is_call());
            (!may_inherit && engine.assumes_role(run.leg, act.step) && engine.tolerates(run.leg, act.step) == Truth::No)
                .then_some(())
        });
        findings.extend(faults.iter().map(|fault| report(cx, fault)).min_by_key(|finding| Reverse(finding.severity)));
    }
}

fn report<'a>(cx: &Context<'a>, Fault { run, scenario, act, .. }: &Fault<'_, 'a, ()>) -> Finding {
    let holder =
        run.leg.upward().find(|leg| leg.frame.workflow.permissions_of(leg.job).is_some()).unwrap_or(run.leg.top());
    let (workflow, job) = (holder.frame.workflow, holder.job);
    let span = job.permissions().map_or(job.id.span, |block| block.0.key.span);
    // An EC2 machine has a role of its own, from which the action may be able to assume this one.
    let on_ec2 = run.known_label.is_none_or(|label| cx.catalogue.fleet(label) == Fleet::Ec2);
    Finding::new(
        if on_ec2 { Severity::Warning } else { Severity::Error },
        span,
        format!("`{}` assumes an AWS role, but lacks `id-token: write`", job.id.text),
    )
    .related(act.step.step.head(), "this step asks for an OIDC token")
    .related(workflow.permissions_of(job).map(|block| block.0.key.span), "no `id-token: write` here")
    .through_calls(run.leg)
    .in_run(run, *scenario)
    .consequence("GitHub issues no token, and the step fails to load credentials")
    .help("grant `id-token: write` to the job")
    .fix(
        Safety::Unsafe,
        "grant `id-token: write`",
        edits::grant(cx.editor_at(span), workflow, job, &[("id-token", "write")]),
    )
}
