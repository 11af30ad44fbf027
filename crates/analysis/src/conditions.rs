//! What a workflow's triggers and callers make of its conditions.

use std::rc::Rc;

use osdc_flow::{Act, Engine, Leg, Plan, Run, Scenario, StepPath, Truth};
use osdc_graph::{Condition, File, Job, Test, Workflow};
use osdc_syntax::expr::{Comparison, Expr, ExprKind, Function};
use osdc_syntax::yaml::{Node, Place, Scalar};

use crate::job::JobRuns;

/// A test of the event or of the schedule that comes out the same however the workflow starts.
pub struct Settled<'a> {
    pub test: &'a Expr<'a>,
    pub holds: bool,
    /// The literal that it compares with, if it is a plain comparison.
    pub literal: Option<&'a str>,
    pub is_cron: bool,
}

/// The `cron` of each entry of the workflow's `schedule`.
pub fn crons<'a>(workflow: &Workflow<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    let entries = workflow.trigger("schedule").and_then(|trigger| trigger.settings).map(Node::items);
    entries.into_iter().flatten().filter_map(|entry| entry.get("cron")?.text())
}

/// The settled tests in an `if` of a top-level job or of its steps, and what they make of the whole.
pub fn settled_tests<'a>(plan: &Plan<'a>, job: &'a Job<'a>, condition: Condition<'a>) -> (Vec<Settled<'a>>, Truth) {
    let mut folder = Simplifier { plan, job, scalar: condition.scalar, settled: Vec::new() };
    let whole = match condition.test {
        // A caller in another repository brings any event.
        Test::Expr(expr) if plan.workflow.interface.is_none() => folder.fold(expr),
        _ => Truth::Maybe,
    };
    (folder.settled, whole)
}

struct Simplifier<'p, 'a> {
    plan: &'p Plan<'a>,
    job: &'a Job<'a>,
    scalar: &'a Scalar<'a>,
    settled: Vec<Settled<'a>>,
}

impl<'a> Simplifier<'_, 'a> {
    fn fold(&mut self, expr: &'a Expr<'a>) -> Truth {
        match expr.kind {
            ExprKind::Not(inner) => !self.fold(inner),
            ExprKind::And(parts) => parts.iter().map(|part| self.fold(part)).fold(Truth::Yes, Truth::min),
            ExprKind::Or(parts) => parts.iter().map(|part| self.fold(part)).fold(Truth::No, Truth::max),
            _ => self.settle(expr).map_or(Truth::Maybe, |settled| {
                let holds = settled.holds;
                self.settled.push(settled);
                holds.into()
            }),
        }
    }

    fn settle(&self, test: &'a Expr<'a>) -> Option<Settled<'a>> {
        let compared = match test.kind {
            ExprKind::Compare(operator @ (Comparison::Equal | Comparison::NotEqual), left, right) => {
                match (left.kind, right.kind) {
                    (_, ExprKind::String(text)) => Some((operator, left, text)),
                    (ExprKind::String(text), _) => Some((operator, right, text)),
                    _ => None,
                }
            }
            _ => None,
        };
        let literal = compared.map(|it| it.2);
        if let Some((operator, read, cron)) = compared
            && read.is_path(&["github", "event", "schedule"])
        {
            let is_absent = !cron.is_empty() && crons(self.plan.workflow).all(|own| !own.eq_ignore_ascii_case(cron));
            return is_absent.then_some(Settled {
                test,
                holds: operator == Comparison::NotEqual,
                literal,
                is_cron: true,
            });
        }
        let is_event = |expr: &Expr<'a>| expr.is_path(&["github", "event_name"]);
        let reads_more = test.any(|expr| expr.path().is_some() && !is_event(expr));
        if reads_more || !test.any(is_event) {
            return None;
        }
        let cases =
            self.plan.ask(Scenario::default(), |engine| engine.operand(self.job, None, self.scalar, test).truth());
        let truth = cases.first()?.value;
        (truth != Truth::Maybe && cases.iter().all(|case| case.value == truth)).then_some(Settled {
            test,
            holds: truth == Truth::Yes,
            literal,
            is_cron: false,
        })
    }
}

/// The `==` between two values of the matrix, in an `if` of a top-level job's step, that hold in none of its rows.
pub fn unmatched_rows<'a>(plan: &Plan<'a>, job: &'a Job<'a>, condition: Condition<'a>) -> Vec<&'a Expr<'a>> {
    let Test::Expr(expr) = condition.test else { return Vec::new() };
    let mut tests: Vec<&Expr<'a>> = Vec::new();
    let is_of_row = |expr: &Expr<'a>| expr.path().is_some_and(|path| path[0].is("matrix"));
    expr.walk(&mut |inner| {
        let is_pair = matches!(inner.kind, ExprKind::Compare(Comparison::Equal, a, b) if is_of_row(a) && is_of_row(b));
        tests.extend(is_pair.then_some(inner));
    });
    let runs = plan.runs_of_job(job);
    tests.retain(|test| {
        let never_holds = |run: &Run<'a>| {
            let cases = plan.ask(run.scenario, |engine| engine.printed(Some(run.leg), condition.scalar, test).known());
            !cases.is_empty() && cases.iter().all(|case| case.value.as_deref() == Some("false"))
        };
        !runs.is_empty() && runs.iter().all(never_holds)
    });
    tests
}

/// A condition whose inputs a caller or a step passes: in a called workflow, or in a composite action.
pub struct Passed<'a> {
    pub leg: Leg<'a>,
    /// Those in which the leg runs.
    scenarios: Rc<[Scenario<'a>]>,
    /// Absent for the job's own `if`.
    pub step: Option<&'a StepPath<'a>>,
    pub condition: Condition<'a>,
}

pub fn passed_conditions<'a>(plan: &Plan<'a>) -> Vec<Passed<'a>> {
    let legs =
        plan.runs.iter().map(|run| (run.leg, run.scenario)).chain(plan.calls.iter().map(|it| (it.leg, it.scenario)));
    let (legs, mut all) = (Vec::from_iter(legs.filter(|(_, scenario)| !scenario.is_speculative())), Vec::new());
    for own in legs.chunk_by(|a, b| a.0 == b.0) {
        let (leg, scenarios): (_, Rc<[_]>) = (own[0].0, own.iter().map(|(_, scenario)| *scenario).collect());
        let is_called = leg.frame.caller.is_some();
        let steps = plan.steps(leg.job).iter().filter(|path| is_called || path.parent.is_some());
        let conditions = steps
            .map(|path| (Some(*path), path.step.condition))
            .chain([(None, leg.job.condition.filter(|_| is_called))]);
        all.extend(conditions.filter_map(|(step, condition)| {
            Some(Passed { leg, step, condition: condition?, scenarios: scenarios.clone() })
        }));
    }
    all
}

impl<'a> Passed<'a> {
    /// Whether the step that uses the action passes its own condition as this input, which is then true.
    fn is_tested_by_user(&self, operand: &Expr<'a>) -> bool {
        let (Some(user), Some([_, name])) = (self.step.and_then(|path| path.parent), operand.path()) else {
            return false;
        };
        let bare = |text: &'a str| text.trim().trim_start_matches("${{").trim_end_matches("}}").trim();
        let passed = user.step.input(name.text).and_then(|entry| entry.value.text());
        passed.zip(user.step.condition).is_some_and(|(passed, condition)| bare(passed) == bare(condition.scalar.text))
    }

    /// The scenario in which a part of the condition is the string `'false'`.
    pub fn false_text(&self, plan: &Plan<'a>, operand: &'a Expr<'a>) -> Option<Scenario<'a>> {
        let is_false_text = |engine: &mut Engine<'a>| {
            engine.operand_in(self.leg, self.step, self.condition.scalar, operand).is_false_text().then_some(())
        };
        plan.find(Scenario::default(), is_false_text).filter(|_| !self.is_tested_by_user(operand))?;
        let cases = self.scenarios.iter().filter_map(|within| plan.find(*within, is_false_text));
        cases.map(|case| case.scenario).find(|scenario| !scenario.is_speculative())
    }
}

/// Tests for a cron that the workflow lacks, other than the plain comparisons in an `if`, which [`settled_tests`] finds.
pub fn absent_crons<'a>(file: &'a File<'a>) -> Vec<Place<'a>> {
    let is_scheduled = |it: &&Workflow<'a>| it.interface.is_none() && it.trigger("schedule").is_some();
    let Some(workflow) = file.workflow().filter(is_scheduled) else { return Vec::new() };
    let is_read = |expr: &Expr<'a>| expr.is_path(&["github", "event", "schedule"]);
    let mut places = Vec::new();
    for expression in file.expressions() {
        expression.expr.walk(&mut |expr| {
            let none = |test: &dyn Fn(&str) -> bool| !crons(workflow).any(|cron| test(&cron.to_lowercase()));
            let is_absent = match expr.kind {
                ExprKind::Compare(Comparison::Equal | Comparison::NotEqual, a, b)
                    if !expression.position.is_condition() =>
                {
                    [(a, b), (b, a)].into_iter().any(|(read, other)| {
                        is_read(read) && plain(other).is_some_and(|text| none(&|cron| cron == text))
                    })
                }
                ExprKind::Call(Function::Contains | Function::StartsWith, [read, part]) if is_read(read) => {
                    plain(part).is_some_and(|part| none(&|cron| cron.contains(&part)))
                }
                ExprKind::Call(
                    Function::Contains,
                    [Expr { kind: ExprKind::Call(Function::FromJson, [list]), .. }, read],
                ) => is_read(read) && plain(list).is_some_and(|list| none(&|cron| list.contains(cron))),
                _ => false,
            };
            places.extend(is_absent.then(|| expression.scalar.at(expr.range)));
        });
    }
    places
}

fn plain(expr: &Expr<'_>) -> Option<String> {
    if let ExprKind::String(text) = expr.kind { (!text.is_empty()).then(|| text.to_lowercase()) } else { None }
}

/// The input on which `input && 'a' || 'b'` turns. One that is read again is only tested for being empty.
fn switch_of<'a>(whole: &'a Expr<'a>) -> Option<&'a Expr<'a>> {
    let ExprKind::Or([Expr { kind: ExprKind::And([switch, value]), .. }, ..]) = whole.kind else { return None };
    let names: Vec<&str> = switch.path()?.iter().map(|name| name.text).collect();
    let is_input = names.iter().rev().nth(1).is_some_and(|name| name.eq_ignore_ascii_case("inputs"));
    (is_input && matches!(value.kind, ExprKind::String(_))).then_some(switch)
}

/// Such inputs in the job's steps that can be the string `'false'`.
pub fn false_switches<'a>(job: &JobRuns<'_, 'a>) -> Vec<(&'a Scalar<'a>, &'a Expr<'a>, Scenario<'a>)> {
    let expressions = job.expressions(|expr| switch_of(expr).is_some()).into_iter();
    let own = expressions.filter(|(_, it)| !it.position.is_condition() && job.cx.is_local(it.scalar.span));
    own.filter_map(|(path, it)| {
        let switch = switch_of(it.expr)?;
        let faults = job.attempts([Act::of(path)], |engine, run, _, _| {
            engine.operand_in(run.leg, Some(path), it.scalar, switch).is_false_text().then_some(())
        });
        Some((it.scalar, switch, faults.first()?.scenario))
    })
    .collect()
}

/// Whether every schedule has a test of its own. A test for another is then left over, and not the old wording of one.
pub fn tests_each_cron(file: &File<'_>) -> bool {
    let is_tested = |cron: &str| file.expressions().any(|expression| expression.scalar.text.contains(cron));
    file.workflow().into_iter().flat_map(crons).all(is_tested)
}
