//! Follows a value back to a read that this event or caller leaves empty.
//!
//! An empty value has no pieces, and so cannot say where it came from.

use osdc_graph::{Input, InputType};
use osdc_steps::{Term, TermId};
use osdc_syntax::expr::{Expr, ExprKind, Function, Name};
use osdc_syntax::yaml::{Node, Place, Scalar};

use super::Act;
use super::resolve::Bound;
use super::variables::{entry_in, env_blocks};
use crate::site::Site;
use crate::{Engine, Leg, StepPath};

/// A read that is empty, with no fallback on its way.
#[derive(Clone, Copy, Debug)]
pub struct Blank<'a> {
    pub read: Place<'a>,
    pub cause: Cause,
    /// It stands next to a `/`.
    pub is_in_path: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The event has no such thing.
    Event,
    /// It is an input of a dispatch, which this run is not.
    NoDispatch,
}

/// A dispatch that may leave an input empty shows that the workflow expects that.
fn is_always_given(input: &Input<'_>) -> bool {
    let has_default = input.default.and_then(Node::text).is_some_and(|text| !text.is_empty());
    input.kind != InputType::Boolean && (input.required || has_default || input.kind == InputType::Choice)
}

fn beside_slash<'a>(blank: Blank<'a>, before: &str, after: &str) -> Blank<'a> {
    Blank { is_in_path: blank.is_in_path || before.ends_with('/') || after.starts_with('/'), ..blank }
}

impl<'a> Engine<'a> {
    /// A blank in a setting of a step, such as one of its inputs, or else in one of the job.
    pub fn blank_in(&mut self, leg: Leg<'a>, step: Option<&'a StepPath<'a>>, node: Node<'a>) -> Option<Blank<'a>> {
        self.blank_scalar(step.map_or(Site::leg(leg), |step| Site::leg(leg).at(step)), node.scalar()?)
    }

    /// The blanks in a command's words, each with the index of its word. The program is the first.
    pub fn blank_words(&mut self, leg: Leg<'a>, act: Act<'a>) -> Vec<(usize, Blank<'a>)> {
        let (site, Some(command)) = (Site::leg(leg).at(act.step), act.command) else { return Vec::new() };
        let words = command.words().iter().enumerate();
        words.filter_map(|(index, word)| Some((index, self.blank_term(site, command.process.into(), *word)?))).collect()
    }

    fn blank_term(&mut self, site: Site<'a>, bound: Bound<'a, 'a>, word: TermId) -> Option<Blank<'a>> {
        let terms = &bound.summary.terms;
        let parts = terms.parts(&word);
        let text = |index: usize| parts.get(index).and_then(|part| terms.constant(*part)).unwrap_or_default();
        parts.iter().enumerate().find_map(|(index, part)| {
            let blank = match terms.get(*part) {
                Term::Inherited(name) => match bound.giver(name) {
                    Some((giver, term)) => self.blank_term(site, giver, term),
                    None => self.blank_variable(site, name),
                },
                Term::Item(list, index) => {
                    let (giver, item) = bound.written_item(*list, *index)?;
                    self.blank_term(site, giver, item)
                }
                Term::Expression(range) => {
                    let (site, scalar, expr) = bound.expression(site, *range)?;
                    self.blank_expr(site, scalar, expr)
                }
                _ => None,
            };
            Some(beside_slash(blank?, text(index.wrapping_sub(1)), text(index + 1)))
        })
    }

    fn blank_scalar(&mut self, site: Site<'a>, scalar: &'a Scalar<'a>) -> Option<Blank<'a>> {
        let template = scalar.template()?;
        if !self.enter(site) {
            return None;
        }
        let blank = template.expressions().find_map(|(range, expr)| {
            let (blank, range) = (self.blank_expr(site, scalar, expr)?, range.range());
            Some(beside_slash(blank, scalar.text.get(..range.start)?, scalar.text.get(range.end..)?))
        });
        self.leave();
        blank
    }

    fn blank_expr(&mut self, site: Site<'a>, scalar: &'a Scalar<'a>, expr: &'a Expr<'a>) -> Option<Blank<'a>> {
        match expr.kind {
            ExprKind::Path(path) => self.blank_read(site, path, scalar.at(expr.range)),
            ExprKind::Or(operands) => {
                let blanks: Option<Vec<_>> = operands.iter().map(|it| self.blank_expr(site, scalar, it)).collect();
                blanks?.first().copied()
            }
            ExprKind::Call(Function::Format, [Expr { kind: ExprKind::String(pattern), .. }, values @ ..]) => {
                values.iter().enumerate().find_map(|(index, value)| {
                    let (before, after) = pattern.split_once(&format!("{{{index}}}"))?;
                    Some(beside_slash(self.blank_expr(site, scalar, value)?, before, after))
                })
            }
            _ => None,
        }
    }

    fn blank_read(&mut self, site: Site<'a>, path: &'a [Name<'a>], read: Place<'a>) -> Option<Blank<'a>> {
        let cause = match path {
            [context, name] if context.is("env") => return self.blank_variable(site, name.text),
            [context, name] if context.is("inputs") => match (site.parent, site.frame.caller) {
                (Some(user), _) => {
                    return self.blank_scalar(site.at(user), user.step.input(name.text)?.value.scalar()?);
                }
                (None, Some(call)) if let Some(entry) = call.job.input(name.text) => {
                    return self.blank_scalar(Site::leg(call), entry.value.scalar()?);
                }
                (None, Some(_)) if site.frame.workflow.interface.as_ref()?.has_input(name.text) => return None,
                (None, _) => self.undispatched(site, name.text)?,
            },
            [context, event, inputs, name] if context.is("github") && event.is("event") && inputs.is("inputs") => {
                self.undispatched(site, name.text)?
            }
            [context, event, member, ..] if context.is("github") && event.is("event") => {
                let payloads = &self.world.contract.payloads;
                let (member, event) = (payloads.index_of(member.text)?, self.event().filter(|event| !event.is_call())?);
                payloads.lacks(event.name, member).then_some(Cause::Event)?
            }
            [context, name] if context.is("github") && (name.is("head_ref") || name.is("base_ref")) => {
                self.event().filter(|it| !it.is_call() && !it.name.starts_with("pull_request")).map(|_| Cause::Event)?
            }
            _ => return None,
        };
        Some(Blank { read, cause, is_in_path: false })
    }

    /// A called workflow sees the inputs of the dispatch that started the run, and no others.
    fn undispatched(&mut self, site: Site<'a>, name: &str) -> Option<Cause> {
        site.frame.workflow.dispatch.as_ref()?.input(name).filter(|input| is_always_given(input))?;
        let event = self.event().filter(|event| !event.is_call())?;
        let is_declared = self.root.workflow.dispatch.as_ref().is_some_and(|dispatch| dispatch.has_input(name));
        (event.name != "workflow_dispatch" || !is_declared).then_some(Cause::NoDispatch)
    }

    /// Only an `env` block is followed, and only if no script has set the variable since.
    fn blank_variable(&mut self, site: Site<'a>, name: &str) -> Option<Blank<'a>> {
        let (entry, there) = env_blocks(site).find_map(|(block, there)| Some((entry_in(Some(block), name)?, there)))?;
        let blank = self.blank_scalar(there, entry.value.scalar()?)?;
        let (now, written) = (self.variable_at(site, name).text, self.evaluate(there, entry.value).text(&self.arena));
        (now.shown() == written.shown()).then_some(blank)
    }
}
