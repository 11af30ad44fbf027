//! Whether a job starts.
//!
//! The answer is `No` if it starts in no run, and `Yes` if it starts as long as nothing fails. So a job with
//! `if: needs.build.result == 'success'` starts when `build` does, and one with `if: failure()` is a `Maybe`.

use osdc_graph::Job;
use osdc_syntax::expr::Expr;
use osdc_syntax::yaml::Scalar;

use super::contexts::At;
use super::{Engine, FrameFact};
use crate::eval::Evaluator;
use crate::site::Site;
use crate::{Call, Data, Frame, Plan, Scenario, Truth, Value};

impl<'a> Plan<'a> {
    pub fn root(&self) -> &'a Frame<'a> {
        self.engine().root
    }

    /// The callee as this call runs it.
    pub fn frame_of(&self, call: &Call<'a>) -> Option<&'a Frame<'a>> {
        self.engine().frame_of(call.leg, call.callee?.0)
    }

    /// The answer that all the runs of a scenario give, or else `Maybe`.
    pub fn agreed(&self, within: Scenario<'a>, question: impl FnMut(&mut Engine<'a>) -> Truth) -> Truth {
        let answers = self.ask(within, question).into_iter().map(|case| case.value);
        answers.reduce(|a, b| if a == b { a } else { Truth::Maybe }).unwrap_or(Truth::Maybe)
    }

    /// Whether a job starts, given that its workflow does. A call does only if some job of its callee does.
    pub fn starts(&self, frame: &'a Frame<'a>, job: &'a Job<'a>, within: Scenario<'a>) -> Truth {
        let own = self.agreed(within, |engine| engine.starts(frame, job));
        if own == Truth::No || job.uses.is_none() {
            return own;
        }
        let of_callee = |call: &Call<'a>| {
            let inner = self.frame_of(call)?;
            // Of two lanes that exclude each other, one always starts.
            let plain = || inner.workflow.jobs.iter().filter(|job| job.uses.is_none());
            let any = self.agreed(call.scenario, |engine| {
                plain().map(|job| engine.starts(inner, job)).max().unwrap_or(Truth::No)
            });
            let calls = inner.workflow.jobs.iter().filter(|job| job.uses.is_some());
            Some(calls.map(|job| self.starts(inner, job, call.scenario)).fold(any, Truth::max))
        };
        own.min(self.calls_in(frame, job).map(|call| of_callee(call).unwrap_or(Truth::Yes)).max().unwrap_or(own))
    }

    /// The calls that a job makes itself: one for each row and scenario.
    pub fn calls_in(&self, frame: &'a Frame<'a>, job: &'a Job<'a>) -> impl Iterator<Item = &Call<'a>> {
        let top = frame.caller.map_or(job, |call| call.top().job);
        let is_own = move |call: &&Call<'a>| call.leg.frame.id == frame.id && call.leg.job.index == job.index;
        self.calls_of_job(top).iter().filter(is_own)
    }
}

impl<'a> Engine<'a> {
    /// By its `needs`, its `if` and its matrix.
    pub fn starts(&mut self, frame: &'a Frame<'a>, job: &'a Job<'a>) -> Truth {
        if self.reach(frame, job) == Truth::No || self.rows(frame, job).is_empty() {
            return Truth::No;
        }
        let compute = |engine: &mut Self| {
            let waits = job.condition.is_none_or(|condition| !condition.checks_status);
            let needs = if waits { engine.needs_start(frame, job) } else { Truth::Yes };
            let condition = engine.holds(Site::job(frame, job).if_all_goes_well(), job.condition);
            needs.min(condition).max(Truth::Maybe).into()
        };
        self.memo(frame, FrameFact::Start(job.index), compute).truth()
    }

    /// Whether all the jobs start that this one waits for, directly or not.
    pub(super) fn needs_start(&mut self, frame: &'a Frame<'a>, job: &'a Job<'a>) -> Truth {
        let jobs = &frame.workflow.jobs;
        let (mut seen, mut pending, mut least) = (vec![false; jobs.len()], vec![job], Truth::Yes);
        while let Some(job) = pending.pop() {
            for index in job.needs.iter().filter_map(|need| need.job) {
                if std::mem::replace(&mut seen[index], true) {
                    continue;
                }
                least = least.min(self.starts(frame, &jobs[index]));
                // Any other starts only after all those before it.
                pending.extend(jobs[index].condition.filter(|it| it.checks_status).map(|_| &jobs[index]));
            }
        }
        least
    }

    /// Whether a part of a job's `if` holds, in the sense in which a job starts.
    pub fn test(
        &mut self,
        frame: &'a Frame<'a>,
        job: &'a Job<'a>,
        scalar: &'a Scalar<'a>,
        expr: &'a Expr<'a>,
    ) -> Truth {
        let mut at =
            |site| Evaluator { scope: &mut At { engine: self, site }, scalar }.truth(expr).unwrap_or(Truth::Maybe);
        match at(Site::job(frame, job)) {
            Truth::No => Truth::No,
            _ => at(Site::job(frame, job).if_all_goes_well()).max(Truth::Maybe),
        }
    }

    /// A value for people to read, with a list or a mapping as JSON. Nothing unless all of it is known.
    pub fn in_one_line(&self, value: Value<'a>) -> Option<String> {
        let value = if value.is_collection() { Data::Json(self.arena.alloc(value)).into() } else { value };
        Some(self.text(value).known()?.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    /// What a part of a job's `if` reads, as long as nothing fails.
    pub fn tested_value(
        &mut self,
        frame: &'a Frame<'a>,
        job: &'a Job<'a>,
        scalar: &'a Scalar<'a>,
        expr: &'a Expr<'a>,
    ) -> Value<'a> {
        self.evaluate_expr(Site::job(frame, job).if_all_goes_well(), scalar, expr)
    }
}
