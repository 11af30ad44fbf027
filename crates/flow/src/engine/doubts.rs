//! What must hold, and cannot be decided, for a job or a step to run when nothing has failed.

use osdc_graph::{Condition, Job, Test};
use osdc_syntax::expr::{Expr, ExprKind, Function, StatusCheck};
use osdc_syntax::yaml::Scalar;

use super::Engine;
use crate::site::Site;
use crate::{Frame, Leg, Plan, Scenario, StepPath, Truth};

/// Where a test has one answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Extent {
    Run,
    Frame(u32),
    /// The leg, and the position of the step.
    Step((u32, u32, u32), usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Doubt {
    test: String,
    extent: Extent,
    /// It reads only what whoever starts the run chooses, so some run passes it.
    is_chosen: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Doubts(Vec<Doubt>);

impl Doubts {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether one may have another answer in each row.
    pub fn may_differ_by_row(&self) -> bool {
        self.0.iter().any(|doubt| matches!(doubt.extent, Extent::Step(..)))
    }

    /// `Yes` if each runs whenever the other does, and `Maybe` if they do in the runs that someone starts in a certain way.
    pub fn go_with(&self, other: &Self) -> Truth {
        let beyond = |a: &Self, b: &Self| {
            let extra = a.0.iter().filter(|doubt| !b.0.contains(doubt));
            extra.map(|doubt| if doubt.is_chosen { Truth::Maybe } else { Truth::No }).min().unwrap_or(Truth::Yes)
        };
        match (beyond(self, other), beyond(other, self)) {
            (Truth::Yes, truth) | (truth, Truth::Yes) => truth,
            _ => Truth::No,
        }
    }
}

impl<'a> Plan<'a> {
    /// The runs that are in both, unless there may be none.
    pub fn common(&self, a: Scenario<'a>, b: Scenario<'a>) -> Option<Scenario<'a>> {
        a.meets(b).then(|| a.and(&self.engine().arena, b)).filter(|both| !both.is_speculative())
    }
}

impl<'a> Engine<'a> {
    /// Absent if the leg, or its step, does not run in this scenario unless something fails.
    pub fn doubts(&mut self, leg: Leg<'a>, step: Option<&'a StepPath<'a>>) -> Option<Doubts> {
        let mut doubts = Doubts::default();
        for path in step.into_iter().flat_map(StepPath::upward) {
            self.add_condition(Site::leg(leg).at(path), path.step.condition, &mut doubts)?;
        }
        for leg in leg.upward() {
            if leg.row as usize >= self.rows(leg.frame, leg.job).len() {
                return None;
            }
            self.add_job(leg.frame, leg.job, &mut doubts)?;
        }
        Some(doubts)
    }

    fn add_job(&mut self, frame: &'a Frame<'a>, job: &'a Job<'a>, doubts: &mut Doubts) -> Option<()> {
        let jobs = &frame.workflow.jobs;
        let (mut seen, mut pending) = (vec![false; jobs.len()], vec![job]);
        while let Some(job) = pending.pop() {
            if !self.spend(1) {
                return None;
            }
            self.add_condition(Site::job(frame, job), job.condition, doubts)?;
            if job.condition.is_none_or(waits_for_success) {
                let needs = job.needs.iter().filter_map(|need| need.job);
                pending.extend(needs.filter(|it| !std::mem::replace(&mut seen[*it], true)).map(|it| &jobs[it]));
            }
        }
        Some(())
    }

    fn add_condition(&mut self, site: Site<'a>, condition: Option<Condition<'a>>, doubts: &mut Doubts) -> Option<()> {
        let Some(Condition { scalar, test, .. }) = condition else { return Some(()) };
        let Test::Expr(expr) = test else {
            doubts.0.push(Doubt { test: scalar.text.to_owned(), extent: narrowest(site), is_chosen: false });
            return Some(());
        };
        let mut pending = vec![expr];
        while let Some(expr) = pending.pop() {
            match expr.kind {
                ExprKind::And(operands) => pending.extend(operands),
                _ => match self.holds_without_failure(site, scalar, expr) {
                    Truth::No => return None,
                    Truth::Maybe => doubts.0.push(doubt(site, expr)),
                    Truth::Yes => {}
                },
            }
        }
        Some(())
    }

    fn holds_without_failure(&mut self, site: Site<'a>, scalar: &'a Scalar<'a>, expr: &'a Expr<'a>) -> Truth {
        let (operands, decisive) = match expr.kind {
            ExprKind::Call(Function::Status(status), _) => {
                return matches!(status, StatusCheck::Always | StatusCheck::Success).into();
            }
            ExprKind::Not(inner) => return !self.holds_without_failure(site, scalar, inner),
            ExprKind::And(operands) => (operands, Truth::No),
            ExprKind::Or(operands) => (operands, Truth::Yes),
            _ => return self.evaluate_expr(site, scalar, expr).truth(),
        };
        let mut result = !decisive;
        for operand in operands {
            match self.holds_without_failure(site, scalar, operand) {
                Truth::Maybe => result = Truth::Maybe,
                truth if truth == decisive => return decisive,
                _ => {}
            }
        }
        result
    }
}

fn waits_for_success(condition: Condition<'_>) -> bool {
    let is_success = |expr: &Expr<'_>| matches!(expr.kind, ExprKind::Call(Function::Status(StatusCheck::Success), _));
    let is_spelled_out = |expr: &Expr<'_>| match expr.kind {
        ExprKind::And(operands) => operands.iter().any(is_success),
        _ => is_success(expr),
    };
    !condition.checks_status || matches!(condition.test, Test::Expr(expr) if is_spelled_out(expr))
}

fn narrowest(site: Site<'_>) -> Extent {
    match site.job.zip(site.row) {
        Some((job, row)) => Extent::Step((site.frame.id, job.index as u32, row), site.position),
        None => Extent::Frame(site.frame.id),
    }
}

fn doubt<'a>(site: Site<'a>, expr: &'a Expr<'a>) -> Doubt {
    let reads_only = |contexts: &[&str]| {
        !expr.any(|inner| match inner.kind {
            ExprKind::Path(path) => !path.first().is_some_and(|context| contexts.iter().any(|it| context.is(it))),
            ExprKind::Call(function, _) => function == Function::HashFiles,
            _ => false,
        })
    };
    let extent = match site.parent {
        _ if site.has_environment() && expr.any(|it| it.path().is_some_and(|path| path[0].is("vars"))) => {
            narrowest(site)
        }
        _ if reads_only(&["github", "vars"]) => Extent::Run,
        None if reads_only(&["github", "vars", "inputs", "needs", "secrets"]) => Extent::Frame(site.frame.id),
        _ => narrowest(site),
    };
    let is_top = site.parent.is_none() && site.frame.caller.is_none();
    let is_chosen = reads_only(if is_top { &["github", "inputs"] } else { &["github"] });
    Doubt { test: expr.canonical(), extent, is_chosen }
}
