//! Texts in which a hole has a name, so that two of them can be told to be equal without being known.

use std::borrow::Cow;

use osdc_graph::Job;
use osdc_syntax::Arena;
use osdc_syntax::expr::{Expr, Name, StatusCheck};
use osdc_syntax::yaml::{Node, Scalar};

use super::contexts::At;
use super::github::dotted;
use super::{Engine, StepFact};
use crate::eval::{Evaluator, Scope};
use crate::site::Site;
use crate::{Data, Holder, Hole, Hop, HopKind, Leg, Piece, Source, StepPath, Text, Truth, Value};

/// The part of the ref that the trigger's filter leaves open.
pub const REF_SYMBOL: &str = "<github.ref_name>";
const NUMBER_SYMBOL: &str = "<github.event.pull_request.number>";
/// Properties of `github` that no two runs share.
const OF_ONE_RUN: [&str; 2] = ["run_id", "run_number"];

fn is_anonymous(piece: &Piece<'_>) -> bool {
    matches!(piece.source, Source::Hole(hole) if piece.text == hole.placeholder())
}

impl<'a> Text<'a> {
    /// Texts of one run with the same identity are equal. Absent if a hole has no name.
    pub fn identity(self) -> Option<Cow<'a, str>> {
        (!self.pieces.iter().any(is_anonymous)).then(|| self.shown())
    }

    /// The same among the runs that one event starts.
    pub fn identity_across_runs(self) -> Option<Cow<'a, str>> {
        let is_shared = |hole: &Piece<'a>| {
            let field = hole.text.strip_prefix("<github.").map(|field| field.trim_end_matches('>'));
            field.is_some_and(|it| !OF_ONE_RUN.contains(&it) && !it.starts_with("workflow") && !it.starts_with("job"))
                || hole.text.starts_with("<vars.")
        };
        self.pieces.iter().filter(|piece| piece.is_hole()).all(is_shared).then(|| self.shown())
    }
}

impl<'a> Engine<'a> {
    /// What a step passes to its action as `name`, with named holes.
    pub fn symbolic_input(&mut self, leg: Leg<'a>, path: &'a StepPath<'a>, name: &str) -> Text<'a> {
        let Some(entry) = path.step.input(name) else { return Text::default() };
        let (site, fact) = (Site::leg(leg).at(path), StepFact::Symbolic(entry.key.span.start));
        let value = self.step_memo(site, fact, |engine| engine.symbolic(site, entry.value, EvaluatedBy::Runner));
        self.text(value)
    }

    /// The holder's concurrency group, with named holes.
    pub fn group(&mut self, holder: Holder<'a>) -> Option<Text<'a>> {
        let value = self.symbolic(holder.site(), holder.concurrency()?.group, EvaluatedBy::Server);
        Some(self.text(value)).filter(|text| text.is_surely_filled())
    }

    /// Whether the holder cancels what is in progress in its group.
    pub fn cancels(&mut self, holder: Holder<'a>) -> Truth {
        match holder
            .concurrency()
            .and_then(|it| it.cancels)
            .map(|it| self.symbolic(holder.site(), it, EvaluatedBy::Server))
        {
            Some(value) if !value.is_false_text() => value.truth(),
            _ => Truth::No,
        }
    }

    /// The workflow that `call` calls, or the top-level one.
    pub fn workflow_holder(&mut self, call: Option<Leg<'a>>) -> Option<Holder<'a>> {
        let Some(call) = call else { return Some(Holder::Workflow(self.root)) };
        self.frame_of(call, self.world.project.callee(call.job)?.0).map(Holder::Workflow)
    }

    fn symbolic(&mut self, site: Site<'a>, node: Node<'a>, reader: EvaluatedBy) -> Value<'a> {
        let Some(scalar) = node.scalar().filter(|_| self.enter(site)) else { return Value::unknown(Hole::Other) };
        let value = Evaluator { scope: &mut Symbols { at: At { engine: self, site }, reader }, scalar }.scalar();
        self.leave();
        value.unwrap_or(Value::unknown(Hole::Other))
    }
}

/// Who evaluates an expression. Only the runner knows `github.job`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum EvaluatedBy {
    Runner,
    Server,
}

struct Symbols<'e, 'a> {
    at: At<'e, 'a>,
    reader: EvaluatedBy,
}

impl<'a> Symbols<'_, 'a> {
    fn symbol(&self, hole: Hole, name: &str) -> Piece<'a> {
        Piece { text: self.arena().str(&["<", name, ">"].concat()), ..Piece::hole(hole) }
    }

    fn named(&self, hole: Hole, name: &str) -> Value<'a> {
        Value::pieces(self.arena(), &[self.symbol(hole, name)])
    }

    /// A value that is the same throughout one call of a workflow.
    fn of_frame(&mut self, hole: Hole, path: &[Name<'a>]) -> Value<'a> {
        // Each row of a caller makes a call of its own.
        if let Some(call) = self.at.site.frame.caller {
            self.at.engine.reads.add_rows_of(call);
        }
        match self.at.site.frame.id {
            0 => self.named(hole, &dotted(path)),
            id => self.named(hole, &format!("{} of call {id}", dotted(path))),
        }
    }

    fn github(&mut self, path: &[Name<'a>], plain: Value<'a>, hole: Hole) -> Option<Value<'a>> {
        let (engine, name) = (&*self.at.engine, dotted(path));
        let is_called = engine.events.iter().all(crate::Event::is_call);
        Some(match (name.as_str(), plain.data) {
            ("github.workflow", _) if !is_called => {
                let workflow = engine.root.workflow;
                let path = || engine.world.project.file(workflow.file).path.as_str();
                Value::computed(self.arena(), workflow.name().unwrap_or_else(path))
            }
            ("github.job", _) if self.reader == EvaluatedBy::Server => Value::NULL,
            ("github.job", _) => Value::computed(self.arena(), self.at.site.job?.id.text),
            ("github.ref" | "github.ref_name" | "github.event.ref", Data::Text(text))
                if text.holes().all(|hole| hole == Hole::Filled) && text.stretches()[0] != "refs/" =>
            {
                let symbol = if text.shown().ends_with("/merge") { NUMBER_SYMBOL } else { REF_SYMBOL };
                let name = |piece: &Piece<'a>| if piece.is_hole() { Piece { text: symbol, ..*piece } } else { *piece };
                Data::Text(Text { pieces: self.arena().collect(text.pieces.iter().map(name)) }).into()
            }
            ("github.run_number" | "github.run_attempt" | "github.ref" | "github.ref_name", _) => {
                self.named(Hole::Filled, &name)
            }
            // These differ from step to step.
            _ if name.starts_with("github.action") => return None,
            _ => self.named(hole, &name),
        })
    }

    fn input(&mut self, path: &[Name<'a>], name: &str, hole: Hole) -> Option<Value<'a>> {
        let site = self.at.site;
        let (entry, there, reader) = match (site.parent, site.frame.caller) {
            (Some(user), _) => (user.step.input(name)?, site.at(user), self.reader),
            (None, Some(call)) => (call.job.input(name)?, Site::leg(call), EvaluatedBy::Server),
            (None, None) => return Some(self.of_frame(hole, path)),
        };
        let hop = Hop { kind: HopKind::Input, name: entry.key.text, span: entry.key.span };
        Some(self.at.engine.symbolic(there, entry.value, reader).via(self.arena(), hop))
    }

    /// Follows a variable to the `env` block that the plain value came from. A script may have set it instead.
    fn variable(&mut self, name: &str, plain: Value<'a>) -> Option<Value<'a>> {
        let site = self.at.site;
        let hop = plain.text(self.arena()).pieces.iter().find(|piece| piece.is_hole())?.trail.hops().pop()?;
        let steps = site.step.into_iter().chain(site.parent.into_iter().flat_map(StepPath::upward));
        let mut blocks = steps.map(|path| (path.step.env, Site { step: None, ..site.at(path) })).chain([
            (site.job.and_then(Job::env), Site { step: None, parent: None, position: 0, ..site }),
            (site.frame.workflow.env(), Site::workflow(site.frame)),
        ]);
        let (entry, there) = blocks
            .find_map(|(block, there)| Some((block?.entry(name).filter(|it| it.key.span == hop.span)?, there)))?;
        // The workflow's block cannot see the job, so what `github.job` gives there is not settled.
        let reads_job = |scalar: &Scalar<'a>| scalar.text.to_ascii_lowercase().contains("job");
        if there.job.is_none() && entry.value.scalar().is_some_and(reads_job) {
            return None;
        }
        Some(self.at.engine.symbolic(there, entry.value, self.reader).via(self.arena(), hop))
    }

    /// What all runners with the job's labels have in common.
    fn runner(&mut self, path: &[Name<'a>]) -> Option<Value<'a>> {
        let site = Site { step: None, parent: None, position: 0, ..self.at.site };
        let label = self.at.engine.evaluate(site, site.job?.runs_on?);
        if !label.is_string() {
            return None;
        }
        let label = label.text(self.arena()).known()?;
        Some(self.named(Hole::Filled, &format!("{} of {label}", dotted(path))))
    }
}

impl<'a> Scope<'a> for Symbols<'_, 'a> {
    fn arena(&self) -> &Arena<'a> {
        self.at.arena()
    }

    fn lookup(&mut self, path: &'a [Name<'a>]) -> (Value<'a>, usize) {
        let (plain, taken) = self.at.lookup(path);
        let hole = match plain.data {
            Data::Unknown(hole) => Some(hole),
            Data::Text(text) => text.holes().next(),
            _ => None,
        };
        let Some(hole) = hole else { return (plain, taken) };
        let named = match path {
            [context, _, ..] if context.is("github") => self.github(path, plain, hole),
            // Each environment has variables of its own.
            [context, _] if context.is("vars") && !self.at.site.has_environment() => {
                Some(self.named(hole, &dotted(path)))
            }
            [context, name] if context.is("inputs") => self.input(path, name.text, hole),
            [context, name] if context.is("env") => self.variable(name.text, plain),
            [context, name] if context.is("runner") && (name.is("os") || name.is("arch")) => self.runner(path),
            // What is known of an output says more than a name for all of it.
            [context, _, _, _] if context.is("needs") && plain.hole().is_some() => Some(self.of_frame(hole, path)),
            _ => None,
        };
        (named.unwrap_or(plain), taken)
    }

    fn guess(&mut self, scalar: &'a Scalar<'a>, operand: &'a Expr<'a>) -> bool {
        self.at.guess(scalar, operand)
    }

    fn status(&mut self, status: StatusCheck) -> Truth {
        self.at.status(status)
    }

    fn spend(&mut self, effort: usize) -> bool {
        self.at.spend(effort)
    }
}
