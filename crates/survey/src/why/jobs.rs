//! The `needs`, the parts of an `if` and the callee's jobs that decide whether a job starts.

use std::collections::BTreeSet;

use osdc_flow::{Call, Frame, Scenario, Truth};
use osdc_graph::{Job, Test};
use osdc_syntax::expr::{Expr, ExprKind, Function, StatusCheck};
use osdc_syntax::yaml::Scalar;

use super::names::Route;
use super::{Account, quote, sentence};

/// Of the tests of one `if`.
const MAX_TESTS: usize = 12;
/// Levels of reasons, which bounds the stack on a long chain of `needs`.
const MAX_DEPTH: usize = 24;

/// A job in one call, and the runs that make that call.
#[derive(Clone, Copy)]
struct CalledJob<'a> {
    frame: &'a Frame<'a>,
    job: &'a Job<'a>,
    within: Scenario<'a>,
}

impl<'a> Account<'_, 'a> {
    /// Tells of each job on the way down through the calls, and gives the verdict on the last.
    pub(super) fn tell_route(&mut self, route: &Route) -> Truth {
        let (mut frame, mut within, mut least) = (self.plan.root(), Scenario::default(), Truth::Yes);
        for (depth, (index, row)) in route.jobs.iter().enumerate() {
            let Some(job) = frame.workflow.jobs.get(*index) else { return Truth::Maybe };
            let subject = CalledJob { frame, job, within };
            let is_last = depth + 1 == route.jobs.len();
            let verdict = if is_last { self.plan.starts(frame, job, within) } else { self.own_verdict(subject) };
            self.tell_job(subject, verdict, depth);
            least = least.min(verdict);
            if least == Truth::No {
                break;
            }
            if route.is_of_another_event && row.is_some() {
                self.line(
                    depth + 1,
                    job.matrix.map_or(job.id.span, |it| it.span()),
                    "for this event no row has that name",
                );
                return Truth::No;
            }
            let Some((next, _)) = route.jobs.get(depth + 1) else { break };
            let calls = self.plan.calls_in(frame, job).filter(|call| row.is_none_or(|row| call.leg.row == row));
            let inner = calls.filter_map(|call| self.callee_job(call, *next));
            let Some(best) = inner.max_by_key(|it| self.plan.starts(it.frame, it.job, it.within)) else {
                return Truth::Maybe;
            };
            (frame, within) = (best.frame, best.within);
        }
        least
    }

    fn callee_job(&self, call: &Call<'a>, index: usize) -> Option<CalledJob<'a>> {
        let frame = self.plan.frame_of(call)?;
        Some(CalledJob { frame, job: frame.workflow.jobs.get(index)?, within: call.scenario })
    }

    /// Whatever its callee does.
    fn own_verdict(&self, CalledJob { frame, job, within }: CalledJob<'a>) -> Truth {
        self.plan.agreed(within, |engine| engine.starts(frame, job))
    }

    fn tell_job(&mut self, subject: CalledJob<'a>, verdict: Truth, depth: usize) {
        let job = subject.job;
        if depth >= MAX_DEPTH || !self.told.insert(job.id.span) {
            return self.line(depth, job.id.span, &sentence(job.id.text, verdict));
        }
        let has_no_test = verdict == Truth::Yes && job.condition.is_none();
        let remark = if has_no_test { "; it has no `if`" } else { "" };
        self.line(depth, job.id.span, &format!("{}{remark}", sentence(job.id.text, verdict)));
        if self.own_verdict(subject) != verdict {
            return self.tell_callee(subject, depth + 1);
        }
        let length = self.text.len();
        let condition = self.plan.agreed(subject.within, |engine| match job.condition.map(|it| (it.scalar, it.test)) {
            Some((scalar, Test::Expr(expr))) => engine.test(subject.frame, job, scalar, expr),
            Some(_) => Truth::Maybe,
            None => Truth::Yes,
        });
        let waits = job.condition.is_none_or(|it| !it.checks_status);
        if waits && verdict != Truth::Yes {
            self.tell_needs(subject, verdict, depth + 1);
        }
        // GitHub does not look at the `if` of a job whose need is skipped.
        let is_settled = verdict == Truth::No && self.text.len() > length;
        if condition == verdict && !is_settled {
            self.tell_condition(subject, verdict, depth + 1);
        }
        if let Some(matrix) = job.matrix.filter(|_| verdict != Truth::Yes && self.text.len() == length) {
            let has_none = if verdict == Truth::No { "has" } else { "may have" };
            self.line(depth + 1, matrix.span(), &format!("its matrix {has_none} no row"));
        }
    }

    fn tell_callee(&mut self, CalledJob { frame, job, .. }: CalledJob<'a>, depth: usize) {
        let Some((call, uses)) = self.plan.calls_in(frame, job).next().zip(job.uses.as_ref()) else { return };
        self.line(depth, uses.scalar.span, &format!("it calls `{}`, whose jobs decide", uses.short_name()));
        for inner in (0..).map_while(|index| self.callee_job(call, index)).collect::<Vec<_>>() {
            self.tell_job(inner, self.plan.starts(inner.frame, inner.job, inner.within), depth + 1);
        }
    }

    /// Those with the job's own verdict. A skip also passes through a job that runs by a status function.
    fn tell_needs(&mut self, subject: CalledJob<'a>, verdict: Truth, depth: usize) {
        let (workflow, job) = (subject.frame.workflow, subject.job);
        let has_verdict = |other: &'a Job<'a>| self.own_verdict(CalledJob { job: other, ..subject }) == verdict;
        let direct = job.needs.iter().filter_map(|need| Some((need.name.span, workflow.jobs.get(need.job?)?)));
        let mut deciding: Vec<_> = direct.filter(|(_, need)| has_verdict(need)).map(|it| (it, "")).collect();
        if let Some(first) = job.needs.first().filter(|_| deciding.is_empty()) {
            let earlier = workflow.jobs.iter().filter(|other| workflow.depends_on(job, other) && has_verdict(other));
            deciding.extend(earlier.take(1).map(|need| ((first.name.span, need), ", through other jobs,")));
        }
        for ((span, need), way) in deciding {
            self.line(depth, span, &format!("it needs{way} `{}`", need.id.text));
            self.tell_job(CalledJob { job: need, ..subject }, verdict, depth + 1);
        }
    }

    fn tell_condition(&mut self, subject: CalledJob<'a>, verdict: Truth, depth: usize) {
        let Some(condition) = subject.job.condition else { return };
        let (scalar, Test::Expr(expr)) = (condition.scalar, condition.test) else {
            return self.line(depth, condition.scalar.span, "its `if` is not one valid expression");
        };
        let mut tests = Vec::new();
        self.find_deciding(subject, scalar, expr, verdict, &mut tests);
        let rest = tests.split_off(tests.len().min(MAX_TESTS)).len();
        let outcome = match verdict {
            Truth::Yes => "is true",
            Truth::No => "is false",
            Truth::Maybe => "is not known before the run",
        };
        for test in &tests {
            self.line(depth, scalar.at(test.range).span(), &format!("{} {outcome}", quote(test.range.of(scalar.text))));
        }
        if rest > 0 {
            self.aside(depth, &format!("and the same goes for {rest} more"));
        }
        let mut seen = BTreeSet::new();
        let mut reads = Vec::new();
        tests.iter().for_each(|test| test.walk(&mut |inner| reads.push(inner)));
        for read in reads.into_iter().filter(|it| seen.insert(it.range.of(scalar.text))) {
            self.tell_read(subject, scalar, read, verdict, depth + 1);
        }
    }

    /// The smallest parts that give `expr` its truth: one that settles an `&&` or `||`, or else all that share it.
    fn find_deciding(
        &self,
        subject: CalledJob<'a>,
        scalar: &'a Scalar<'a>,
        expr: &'a Expr<'a>,
        truth: Truth,
        found: &mut Vec<&'a Expr<'a>>,
    ) {
        let (operands, decisive) = match expr.kind {
            ExprKind::And(operands) => (operands, Truth::No),
            ExprKind::Or(operands) => (operands, Truth::Yes),
            _ => return found.push(expr),
        };
        let CalledJob { frame, job, within } = subject;
        let has_truth =
            |it: &&'a Expr<'a>| self.plan.agreed(within, |engine| engine.test(frame, job, scalar, it)) == truth;
        let parts: Vec<_> =
            operands.iter().filter(has_truth).take(if truth == decisive { 1 } else { usize::MAX }).collect();
        if parts.is_empty() {
            found.push(expr);
        }
        parts.into_iter().for_each(|part| self.find_deciding(subject, scalar, part, truth, found));
    }

    /// The value of something that a test reads, and the job or the input that it comes from.
    fn tell_read(
        &mut self,
        subject: CalledJob<'a>,
        scalar: &'a Scalar<'a>,
        read: &'a Expr<'a>,
        verdict: Truth,
        depth: usize,
    ) {
        if matches!(read.kind, ExprKind::Call(Function::Status(StatusCheck::Success), _)) && verdict != Truth::Yes {
            return self.tell_needs(subject, verdict, depth);
        }
        let Some(path) = read.path() else { return };
        let CalledJob { frame, job, within } = subject;
        let cases = self.plan.ask(within, |engine| {
            let value = engine.tested_value(frame, job, scalar, read);
            let hop = value.trail.hops().first().map(|hop| (hop.span, hop.describe()));
            (engine.in_one_line(value).map(|text| if text.is_empty() { "empty".to_owned() } else { quote(&text) }), hop)
        });
        let values: Option<BTreeSet<String>> = cases.iter().map(|case| case.value.0.clone()).collect();
        let value = values.filter(|all| !all.is_empty()).map(|all| Vec::from_iter(all).join(" or "));
        let text = format!("{} is {}", quote(read.range.of(scalar.text)), value.as_deref().unwrap_or("not known"));
        match cases.first().and_then(|case| case.value.1.clone()) {
            Some((span, way)) => self.line(depth, span, &format!("{text}, {way}")),
            None => self.aside(depth, &text),
        }
        let need = path.get(1).filter(|_| path[0].is("needs")).and_then(|name| frame.workflow.job(name.text));
        let Some(need) = need.map(|job| CalledJob { job, ..subject }) else { return };
        match self.own_verdict(need) {
            Truth::Yes => {}
            verdict => self.tell_job(need, verdict, depth + 1),
        }
    }
}
