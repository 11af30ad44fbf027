//! What the contexts hold at a site.

use osdc_graph::{Condition, Test};
use osdc_syntax::Arena;
use osdc_syntax::expr::{Comparison, Expr, ExprKind, Name, StatusCheck};
use osdc_syntax::yaml::{Node, Scalar};

use super::{DimensionKey, Engine};
use crate::eval::{Evaluator, Failure, Scope};
use crate::scenario::DimensionKind;
use crate::site::Site;
use crate::{Hole, Leg, Member, Root, StepPath, Text, Truth, Value};

pub(super) struct At<'e, 'a> {
    pub engine: &'e mut Engine<'a>,
    pub site: Site<'a>,
}

impl<'a> Engine<'a> {
    /// An expression that would fail at run time is unknown.
    pub(crate) fn evaluate(&mut self, site: Site<'a>, node: Node<'a>) -> Value<'a> {
        if !self.spend(1) {
            return Value::unknown(Hole::Other);
        }
        match node {
            Node::Scalar(scalar) => {
                let value = Evaluator { scope: &mut At { engine: self, site }, scalar }.scalar();
                self.unless_failed(value, scalar)
            }
            Node::Sequence(sequence) => {
                let mut items = Vec::with_capacity(sequence.items.len());
                for item in sequence.items {
                    let value = self.evaluate(site, *item);
                    // GitHub splices an array that an expression yields into the list around it.
                    match value.items().filter(|_| item.scalar().is_some()) {
                        Some(inner) => items.extend(inner.iter().map(|inner| inner.inside(&self.arena, value))),
                        None => items.push(value),
                    }
                }
                Value::array(&self.arena, &items)
            }
            Node::Mapping(mapping) if mapping.items.iter().any(|entry| entry.key.template().is_some()) => {
                Value::unknown(Hole::Other)
            }
            Node::Mapping(mapping) => {
                let members =
                    mapping.items.iter().map(|it| Member { name: it.key.text, value: self.evaluate(site, it.value) });
                let members: smallvec::SmallVec<[_; 8]> = members.collect();
                Value::object(&self.arena, &members)
            }
        }
    }

    pub(crate) fn evaluate_expr(&mut self, site: Site<'a>, scalar: &'a Scalar<'a>, expr: &'a Expr<'a>) -> Value<'a> {
        let value = Evaluator { scope: &mut At { engine: self, site }, scalar }.value(expr);
        self.unless_failed(value, scalar)
    }

    fn unless_failed(&mut self, value: Result<Value<'a>, Failure>, scalar: &Scalar<'a>) -> Value<'a> {
        if matches!(value, Err(Failure::TooLarge)) && self.spend(0) {
            self.unchecked.insert((scalar.span, "the text that this builds is too long to follow"));
        }
        value.unwrap_or(Value::unknown(Hole::Other))
    }

    pub(crate) fn holds(&mut self, site: Site<'a>, condition: Option<Condition<'a>>) -> Truth {
        let Some(Condition { scalar, test, .. }) = condition else { return Truth::Yes };
        match test {
            Test::Expr(expr) => {
                Evaluator { scope: &mut At { engine: self, site }, scalar }.truth(expr).unwrap_or(Truth::Maybe)
            }
            // It always passes, but that is not what its author meant.
            Test::Text | Test::Invalid => Truth::Maybe,
        }
    }

    /// The value of a part of a job, or of one of its steps.
    pub fn value(&mut self, leg: Leg<'a>, step: Option<&'a StepPath<'a>>, node: Node<'a>) -> Value<'a> {
        self.evaluate(step.map_or(Site::leg(leg), |step| Site::leg(leg).at(step)), node)
    }

    /// One expression of a step, as text.
    pub fn expression(
        &mut self,
        leg: Leg<'a>,
        step: &'a StepPath<'a>,
        scalar: &'a Scalar<'a>,
        expr: &'a Expr<'a>,
    ) -> Text<'a> {
        self.evaluate_expr(Site::leg(leg).at(step), scalar, expr).text(&self.arena)
    }

    /// An expression anywhere in a job, or outside all jobs, as text. A list or a mapping is printed as JSON.
    pub fn printed(&mut self, leg: Option<Leg<'a>>, scalar: &'a Scalar<'a>, expr: &'a Expr<'a>) -> Text<'a> {
        let site = leg.map_or(Site::workflow(self.root), |leg| {
            let mut own = self.steps(leg.job).iter().filter(|path| path.parent.is_none());
            let path = own.find(|path| path.step.node.span().contains(scalar.span));
            path.map_or(Site::leg(leg).after_steps(), |path| Site::leg(leg).at(path))
        });
        let value = self.evaluate_expr(site, scalar, expr);
        self.text(if value.is_collection() { crate::Data::Json(self.arena.alloc(value)).into() } else { value })
    }

    /// The value of a workflow-level setting, such as its concurrency group.
    pub fn setting(&mut self, node: Node<'a>) -> Value<'a> {
        self.evaluate(Site::workflow(self.root), node)
    }

    pub fn text(&self, value: Value<'a>) -> Text<'a> {
        value.text(&self.arena)
    }
}

impl<'a> At<'_, 'a> {
    /// Where the top-level workflow declares the one input that `expr` reads, if it reads nothing else.
    fn free_input(&self, expr: &'a Expr<'a>) -> Option<u32> {
        let mut paths = Vec::new();
        expr.walk(&mut |inner| paths.extend(inner.path()));
        let ([[context, name]], None, None) = (paths.as_slice(), self.site.frame.caller, self.site.parent) else {
            return None;
        };
        let workflow = self.site.frame.workflow;
        let input = workflow.interface.iter().chain(&workflow.dispatch).find_map(|it| it.input(name.text));
        input.filter(|_| context.is("inputs")).map(|input| input.name.span.start)
    }
}

impl<'a> Scope<'a> for At<'_, 'a> {
    fn arena(&self) -> &Arena<'a> {
        &self.engine.arena
    }

    fn lookup(&mut self, path: &'a [Name<'a>]) -> (Value<'a>, usize) {
        let (engine, site) = (&mut *self.engine, self.site);
        let unknown = Value::unknown(Hole::Other);
        let [context, rest @ ..] = path else { return (unknown, 0) };
        if context.is("matrix") {
            return engine.matrix_context(site, rest.first());
        }
        let value = match rest {
            [name]
                if let Some(root) =
                    Root::ALL.into_iter().find(|it| context.is(it.expression()[0]) && name.is(it.expression()[1])) =>
            {
                Value::some_text(&engine.arena, Hole::HostPath(root))
            }
            [name] if context.is("secrets") && name.is("GITHUB_TOKEN") => engine.default_token(),
            [_] if context.is("secrets") => Value::some_text(&engine.arena, Hole::Secret),
            [_, ..] if context.is("github") => engine.github(rest),
            [name, ..] if context.is("inputs") => match site.parent {
                Some(user) => engine.action_input(site, user, name.text),
                None => engine.workflow_input(site.frame, name.text),
            },
            [name, ..] if context.is("env") => engine.env_at(site, name.text),
            [job, outputs, name, ..] if context.is("needs") && outputs.is("outputs") => {
                engine.needed_output(site, job.text, name.text)
            }
            [job, result] if context.is("needs") && result.is("result") => engine.needed_result(site, job.text),
            [job, outputs, name, ..] if context.is("jobs") && outputs.is("outputs") => {
                engine.sibling_output(site.frame, job.text, name.text)
            }
            [step, outputs, name, ..] if context.is("steps") && outputs.is("outputs") => {
                engine.step_output(site, step.text, name.text)
            }
            [step, name] if context.is("steps") && name.is("conclusion") => {
                engine.step_conclusion(site, step.text).unwrap_or(unknown)
            }
            [name] if context.is("runner") && name.is("os") => engine.runners_system(site).unwrap_or(unknown),
            [_] if context.is("vars") => Value::some_text(&engine.arena, Hole::Other),
            _ => unknown,
        };
        (value, path.len())
    }

    /// The same test gets the same answer wherever it is written, and its negation the opposite one.
    fn guess(&mut self, scalar: &'a Scalar<'a>, operand: &'a Expr<'a>) -> bool {
        let source = |expr: &Expr<'a>| expr.range.of(scalar.text);
        let (left, right, negated) = match operand.kind {
            ExprKind::Not(inner) => return !self.guess(scalar, inner),
            ExprKind::Compare(operator @ (Comparison::Equal | Comparison::NotEqual), left, right) => {
                (left, Some(right), operator == Comparison::NotEqual)
            }
            _ => (operand, None, false),
        };
        let is_local = operand.any(|expr| expr.path().is_some_and(|path| !path[0].is("github") && !path[0].is("vars")));
        let route = if is_local { self.site.frame.route } else { 0 };
        let kind = self.free_input(operand).map_or(DimensionKind::Guess, DimensionKind::InputGuess);
        let key = |expr: &Expr<'a>| self.engine.arena.str(&expr.canonical());
        let option = self.engine.pick(DimensionKey::Guess(route, key(left), right.map_or("", key)), || {
            let test = right.map_or(source(left).to_owned(), |right| format!("{} == {}", source(left), source(right)));
            let test = test.split_whitespace().collect::<Vec<_>>().join(" ");
            (kind, format!("`{test}` is"), vec!["true".to_owned(), "false".to_owned()])
        });
        (option == 0) != negated
    }

    fn status(&mut self, status: StatusCheck) -> Truth {
        match (status, self.site.job, self.site.step) {
            (StatusCheck::Always, ..) => Truth::Yes,
            (StatusCheck::Success, Some(job), None) if self.site.all_goes_well => {
                self.engine.needs_start(self.site.frame, job)
            }
            (StatusCheck::Failure | StatusCheck::Cancelled, ..) if self.site.all_goes_well => Truth::No,
            (StatusCheck::Success, Some(job), None) => self.engine.needs_run(self.site.frame, job),
            (StatusCheck::Success, ..) => (!self.site.after_failure).into(),
            (StatusCheck::Failure | StatusCheck::Cancelled, _, None) => Truth::Maybe,
            (StatusCheck::Failure | StatusCheck::Cancelled, ..) => self.site.after_failure.into(),
        }
    }

    fn spend(&mut self, effort: usize) -> bool {
        self.engine.spend(effort)
    }
}
