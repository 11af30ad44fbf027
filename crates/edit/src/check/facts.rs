//! What a plan says of one top-level job, in a form that can be held against another plan.

use std::collections::{BTreeMap, BTreeSet};

use osdc_analysis::Context;
use osdc_flow::{Engine, Leg, Plan, Scenario, StepPath, Text};
use osdc_graph::{Job, Position};
use osdc_syntax::expr::Expr;
use osdc_syntax::yaml::{Node, Scalar};
use osdc_syntax::{Span, TextRange};

/// Stands for a value that only the run can tell.
pub(super) const UNKNOWN: &str = "\0";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Aspect {
    /// A job runs in this row, whose values are the fact's.
    Row,
    Condition,
    ShellFlags,
    /// Of the expression with this index in its scalar.
    Value(usize),
    /// The name of an artifact.
    Upload,
    Download,
    /// The name of the job's concurrency group.
    Group,
}

/// A file's path, and an offset in its text after the edits.
pub(super) type Spot = (String, u32);

/// The jobs and rows from the top down, then the steps and the scalar.
pub(super) type FactKey = (Aspect, Vec<(Spot, u32)>);

type LegAndStep<'a> = (Leg<'a>, Option<&'a StepPath<'a>>);

pub(super) struct Fact<'a> {
    /// In any scenario.
    pub values: BTreeSet<String>,
    pub leg: Leg<'a>,
    pub scalar: &'a Scalar<'a>,
    pub range: TextRange,
}

pub(super) struct FactFinder<'s, 'a> {
    pub cx: &'s Context<'a>,
    pub plan: &'s Plan<'a>,
    /// Gives nothing for what the edits have written or removed, which they are free to.
    pub locate: &'s dyn Fn(&Context<'a>, Span) -> Option<Spot>,
    /// Also notes the expressions in scalars that the edits have changed, under keys that no other survey has.
    pub with_edited: bool,
    pub with_conditions: bool,
    /// Also goes into the repository's own workflows and actions that the job uses.
    pub with_values: bool,
    pub facts: BTreeMap<FactKey, Fact<'a>>,
}

impl<'a> FactFinder<'_, 'a> {
    pub fn of(mut self, job: &Job<'a>) -> BTreeMap<FactKey, Fact<'a>> {
        let calls = self.plan.calls_of_job(job).iter().map(|it| (it.leg, it.scenario));
        for (leg, scenario) in calls.chain(self.plan.runs_of_job(job).iter().map(|it| (it.leg, it.scenario))) {
            let is_followed = |call: Leg<'a>| self.with_values && self.spot(call.job.node.span()).is_some();
            if self.cx.is_local(leg.job.id.span) && leg.upward().skip(1).all(is_followed) {
                self.leg(leg, scenario);
            }
        }
        self.facts
    }

    fn spot(&self, span: Span) -> Option<Spot> {
        (self.locate)(self.cx, span)
    }

    fn ask(&self, within: Scenario<'a>, question: impl FnMut(&mut Engine<'a>) -> String) -> Vec<String> {
        self.plan.ask(within, question).into_iter().map(|case| case.value).collect()
    }

    fn note(
        &mut self,
        aspect: Aspect,
        (leg, path): LegAndStep<'a>,
        (scalar, range): (&'a Scalar<'a>, Option<TextRange>),
        values: impl FnOnce(&Self) -> Vec<String>,
    ) {
        let jobs = leg.upward().map(|leg| (leg.job.id.span, leg.row));
        let users = path.into_iter().flat_map(|path| path.upward().skip(1)).map(|path| (path.step.node.span(), 0));
        let apart =
            (self.with_edited && matches!(aspect, Aspect::Value(_))).then(|| (String::new(), scalar.span.start));
        let own = self.spot(scalar.span).or(apart).map(|spot| (spot, 0));
        let spots = jobs.chain(users).map(|(span, row)| Some((self.spot(span)?, row))).chain([own]);
        let Some(spots) = spots.collect() else { return };
        let (values, range) = (values(self), range.unwrap_or(scalar.place().range));
        let fact = Fact { values: BTreeSet::new(), leg, scalar, range };
        self.facts.entry((aspect, spots)).or_insert(fact).values.extend(values);
    }

    fn leg(&mut self, leg: Leg<'a>, scenario: Scenario<'a>) {
        let job = leg.job;
        if self.with_conditions {
            let row = |engine: &mut Engine<'a>| {
                let members = engine.row(leg).map(|it| format!("{}: {}", it.name, engine.text(it.value)));
                members.collect::<Vec<_>>().join(", ")
            };
            let values = |it: &Self| if it.with_values { it.ask(scenario, row) } else { Vec::new() };
            self.note(Aspect::Row, (leg, None), (job.id, None), values);
        }
        if let Some(condition) = job.condition.filter(|_| self.with_conditions) {
            let holds = |engine: &mut Engine<'a>| format!("{:?}", engine.condition(leg.frame, job));
            self.note(Aspect::Condition, (leg, None), (condition.scalar, None), |it| {
                it.ask(Scenario::default(), holds)
            });
        }
        for entry in job.with.into_iter().flat_map(Node::entries) {
            self.artifact(entry.key.text, entry.value, (leg, None), scenario);
        }
        let group = job.node.get("concurrency").and_then(|it| it.get("group").unwrap_or(it).scalar());
        if let Some(group) = group.filter(|_| self.with_values) {
            self.whole(Aspect::Group, group, (leg, None), scenario);
        }
        let is_followed =
            |path: &&&StepPath<'a>| path.parent.is_none() || self.with_values && self.cx.is_local(path.step.head());
        for path in self.plan.steps(job).iter().filter(is_followed).collect::<Vec<_>>() {
            self.step(leg, scenario, path);
        }
        let is_value =
            |position| !matches!(position, Position::JobCondition | Position::StepCondition | Position::Strategy);
        // The rules judge what a runner has become, and a list of labels that becomes one label is no renaming.
        let is_runner = |scalar: &Scalar<'a>| job.runs_on.is_some_and(|it| it.span().contains(scalar.span));
        let own = job.expressions.iter().filter(|it| is_value(it.position) && !is_runner(it.scalar));
        for found in own
            .chain(leg.frame.workflow.expressions)
            .filter(|it| self.with_values && varies(it.expr))
            .collect::<Vec<_>>()
        {
            let (scalar, expr) = (found.scalar, found.expr);
            let mut all = scalar.template().into_iter().flat_map(|it| it.expressions()).enumerate();
            let Some((index, (range, _))) = all.find(|(_, (_, it))| it.range == expr.range) else { continue };
            let path = self.plan.steps(job).iter().copied().find(|path| path.step.node.span().contains(scalar.span));
            let value = |engine: &mut Engine<'a>| shown(engine.printed(Some(leg), scalar, expr));
            self.note(Aspect::Value(index), (leg, path), (scalar, Some(range)), |it| it.ask(scenario, value));
        }
    }

    fn step(&mut self, leg: Leg<'a>, scenario: Scenario<'a>, path: &'a StepPath<'a>) {
        let (step, at) = (path.step, (leg, Some(path)));
        if let Some(condition) = step.condition.filter(|_| self.with_conditions) {
            let runs = |engine: &mut Engine<'a>| format!("{:?}", engine.step_runs(leg, path));
            self.note(Aspect::Condition, at, (condition.scalar, None), |it| it.ask(scenario, runs));
        }
        if let Some(key) = step.node.entry("run").map(|entry| entry.key) {
            self.note(Aspect::ShellFlags, at, (key, None), |_| {
                shell_flags(step.shell.or(leg.job.default_shell).map(|it| it.text))
            });
        }
        if let Some((uses, name)) = step.uses.as_ref().zip(step.input("name").or(step.input("pattern"))) {
            self.artifact(uses.short_name(), name.value, at, scenario);
        }
        let mut scalars = Vec::new();
        for node in [step.with, step.env, step.node.get("run")].into_iter().flatten().filter(|_| path.parent.is_some())
        {
            node.each_scalar(&mut |scalar| scalars.extend(scalar.template().map(|_| scalar)));
        }
        scalars.into_iter().for_each(|scalar| self.whole(Aspect::Value(0), scalar, at, scenario));
    }

    /// `handler` is an action, or an input of a call.
    fn artifact(&mut self, handler: &str, name: Node<'a>, at: LegAndStep<'a>, scenario: Scenario<'a>) {
        let kinds = [("upload-artifact", Aspect::Upload), ("download-artifact", Aspect::Download)];
        let kind =
            kinds.into_iter().find(|(start, _)| self.with_values && handler.to_ascii_lowercase().starts_with(start));
        if let Some(((_, aspect), scalar)) = kind.zip(name.scalar()).filter(|_| name.bool().is_none()) {
            self.whole(aspect, scalar, at, scenario);
        }
    }

    fn whole(&mut self, aspect: Aspect, scalar: &'a Scalar<'a>, at: LegAndStep<'a>, scenario: Scenario<'a>) {
        let value = |engine: &mut Engine<'a>| {
            let value = engine.value(at.0, at.1, Node::Scalar(scalar));
            shown(engine.text(value))
        };
        self.note(aspect, at, (scalar, None), |it| it.ask(scenario, value));
    }
}

/// Whether it reads anything that a workflow's own text decides.
fn varies<'a>(expr: &'a Expr<'a>) -> bool {
    let is_own =
        |name: &osdc_syntax::expr::Name<'_>| ["matrix", "inputs", "needs", "env", "steps"].iter().any(|it| name.is(it));
    expr.any(|it| it.path().is_some_and(|path| path.iter().any(is_own)))
}

fn shown(text: Text<'_>) -> String {
    text.stretches().join(UNKNOWN)
}

/// The options that decide whether a script fails, or what it finds set.
fn shell_flags(shell: Option<&str>) -> Vec<String> {
    let command = match shell.map(str::trim) {
        None | Some("sh") => "sh -e",
        Some("bash") => "bash -eo pipefail",
        Some(command) => command,
    };
    let letters = command.split(' ').filter(|word| !word.starts_with("--")).filter_map(|word| word.strip_prefix('-'));
    let letters = letters.flat_map(str::chars).filter(|letter| *letter != 'o').map(|letter| format!("-{letter}"));
    letters.chain(command.contains("pipefail").then(|| "pipefail".to_owned())).collect()
}
