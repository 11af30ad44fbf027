//! Inputs that a call passes, and that its callee does nothing with.

use osdc_flow::{Call, Host, Plan, Truth};
use osdc_graph::{Expression, Job};
use osdc_syntax::expr::{Expr, ExprKind};
use osdc_syntax::yaml::{Entry, Place};

use crate::Context;

/// The name of the input that an expression reads.
fn input_of<'a>(expr: &Expr<'a>) -> Option<&'a str> {
    let [context, name] = expr.path()? else { return None };
    context.is("inputs").then_some(name.text)
}

impl<'a> Context<'a> {
    /// The inputs that only the EC2 job of a shared workflow reads, for a call that always takes the OSDC one.
    pub fn inputs_left_on_ec2(&self, plan: &Plan<'a>, job: &'a Job<'a>) -> Vec<&'a Entry<'a>> {
        let Some((callee, interface)) = self.project.callee(job).filter(|(_, it)| it.has_input(&self.names().lane))
        else {
            return Vec::new();
        };
        let runs = plan.runs_of_job(job);
        let starts =
            |inner: &Job<'a>| runs.iter().any(|run| run.leg.upward().any(|leg| leg.job.id.span == inner.id.span));
        let reads = |references: &[osdc_graph::Reference<'a>], name: &str| {
            references.iter().any(|read| read.path[0].is("inputs") && read.path.get(1).is_none_or(|it| it.is(name)))
        };
        let is_left = |entry: &&Entry<'a>| {
            let (name, default) =
                (entry.key.text, interface.input(entry.key.text).and_then(|input| input.default?.text()));
            let mut readers = callee.jobs.iter().filter(|inner| reads(inner.references, name)).peekable();
            let is_asked_for = entry.value.literal().is_some_and(|text| !text.is_empty() && Some(text) != default);
            // Each lane has its own way to name a runner and an image.
            let names = self.names();
            let is_of_lane = [&names.runner, &names.prefix, &names.image, &names.image_name, &names.role]
                .iter()
                .any(|it| entry.key.is(it));
            is_asked_for
                && !is_of_lane
                && !reads(callee.references, name)
                && readers.peek().is_some()
                && !readers.any(starts)
        };
        let is_on_osdc = runs.iter().any(|run| run.host == Host::Osdc && run.has_container());
        // Where a job before it still switches lanes, it is this job's lane that is the slip.
        let switches =
            |need: &Job<'a>| need.input(&self.names().lane).is_some_and(|entry| entry.value.literal().is_none());
        let is_settled = !job.needs.iter().filter_map(|need| plan.workflow.jobs.get(need.job?)).any(switches);
        job.inputs().entries().iter().filter(|entry| is_on_osdc && is_settled && is_left(entry)).collect()
    }

    /// In `is_dispatch && inputs.a || inputs.b`, a dispatch of the caller takes the first way, though it has no `a`.
    /// Gives the read of `a`, and what the call passes as `b`.
    pub fn inputs_lost_to_dispatch(&self, plan: &Plan<'a>, call: &Call<'a>) -> Vec<(Place<'a>, &'a Entry<'a>)> {
        let (Some((callee, interface)), Some(own)) = (call.callee, &plan.workflow.dispatch) else { return Vec::new() };
        let Some(dispatch) = &callee.dispatch else { return Vec::new() };
        let is_never_given =
            |name: &str| dispatch.has_input(name) && !interface.has_input(name) && !own.has_input(name);
        let lost = |job: &Job<'a>, it: &'a Expression<'a>| {
            let ExprKind::Or([Expr { kind: ExprKind::And([test, values @ ..]), .. }, rest @ ..]) = it.expr.kind else {
                return None;
            };
            let (mut read, passed) = (None, rest.iter().find_map(|expr| call.leg.job.input(input_of(expr)?))?);
            for value in values {
                value.walk(&mut |expr| {
                    read = read.or(input_of(expr).filter(|name| is_never_given(name)).map(|_| expr.range))
                });
            }
            let read = read.filter(|_| test.any(|expr| expr.is_path(&["github", "event_name"])))?;
            let run = plan.runs_of(call).find(|run| run.leg.job.id.span == job.id.span)?;
            plan.find(run.scenario, |engine| {
                let is_dispatch = engine.event()?.name == "workflow_dispatch";
                let takes_it = [test]
                    .into_iter()
                    .chain(values)
                    .all(|part| engine.operand_in(run.leg, None, it.scalar, part).truth() == Truth::Yes);
                (is_dispatch && takes_it).then_some(())
            })?;
            Some((it.scalar.at(read), passed))
        };
        callee.jobs.iter().flat_map(|job| job.expressions.iter().filter_map(|it| lost(job, it))).collect()
    }
}
