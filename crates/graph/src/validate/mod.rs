//! The one walk of a file against its schema, which also gathers its expressions.

mod constraints;
mod cron;
mod inputs;
mod keys;
mod matrix;
mod mend;
mod patterns;
mod scalars;

use std::collections::BTreeMap;

use osdc_syntax::Span;
use osdc_syntax::yaml::{Node, Scalar};

use crate::expressions::Collector;
use crate::flaw::alternatives;
use crate::schema::{Constraint, Shape};
use crate::{Flaw, FlawKind, MAX_FINDINGS, Position};
pub(crate) use matrix::are_equal;

const MAX_DEPTH: usize = 50;

pub(crate) struct Validated<'a> {
    /// With each misspelt key read as the one that was meant, so that nothing else misses it.
    pub root: Node<'a>,
    pub flaws: Vec<(FlawKind, Flaw<'a>)>,
}

pub(crate) fn validate<'a>(root: Node<'a>, schema: &'static Shape, collector: &mut Collector<'a, '_>) -> Validated<'a> {
    let mut walk = Walk { collector, root, schema, flaws: Vec::new(), meant_keys: BTreeMap::new() };
    walk.node(
        root,
        schema,
        Standing { key: None, is_item: false, depth: 0, position: None, flaw_kind: FlawKind::Value },
    );
    Validated { root: mend::with_keys(walk.collector.arena, root, &walk.meant_keys), flaws: walk.flaws }
}

struct Walk<'w, 'a, 'b> {
    collector: &'w mut Collector<'a, 'b>,
    root: Node<'a>,
    schema: &'static Shape,
    flaws: Vec<(FlawKind, Flaw<'a>)>,
    /// By the start of the key as written.
    meant_keys: BTreeMap<u32, &'static str>,
}

/// Where a node stands.
#[derive(Clone, Copy)]
struct Standing<'a> {
    /// The nearest key above it.
    key: Option<&'a Scalar<'a>>,
    is_item: bool,
    /// How many lists and mappings it is in.
    depth: usize,
    /// Absent where no expression may stand.
    position: Option<Position>,
    flaw_kind: FlawKind,
}

impl<'a> Standing<'a> {
    fn under(self, key: &'a Scalar<'a>) -> Self {
        Self { key: Some(key), is_item: false, depth: self.depth + 1, ..self }
    }

    fn name(self) -> &'a str {
        self.key.map_or("", |key| key.text)
    }

    fn subject(self) -> String {
        format!("{}`{}`", if self.is_item { "an item of " } else { "" }, self.name())
    }

    /// A short span that stands for `node` as a whole.
    fn head(self, node: Node<'a>) -> Span {
        let first_key = node.entries().first().map(|entry| entry.key);
        self.key.filter(|_| !self.is_item).or(first_key).map_or(node.span(), |key| key.span)
    }
}

impl<'a> Walk<'_, 'a, '_> {
    fn is_full(&self) -> bool {
        self.flaws.len() + self.collector.problems.len() > MAX_FINDINGS
    }

    fn report(&mut self, flaw_kind: FlawKind, flaws: impl IntoIterator<Item = Flaw<'a>>) {
        let room = (MAX_FINDINGS + 1).saturating_sub(self.flaws.len());
        self.flaws.extend(flaws.into_iter().take(room).map(|flaw| (flaw_kind, flaw)));
    }

    /// Gives whether the node itself has one of the shape's forms, whatever is wrong inside it.
    fn node(&mut self, node: Node<'a>, shape: &'static Shape, spot: Standing<'a>) -> bool {
        match (shape, node) {
            (Shape::Required(inner), _) => self.node(node, inner, spot),
            (Shape::At(position, inner), _) => self.node(node, inner, Standing { position: Some(*position), ..spot }),
            (Shape::Under(constraint, inner), _) => self.constrained(node, *constraint, inner, spot),
            (_, Node::Scalar(scalar)) => self.scalar(scalar, shape, spot),
            _ if spot.depth == MAX_DEPTH => {
                let message = format!("this nests deeper than GitHub's {MAX_DEPTH} levels");
                self.report(FlawKind::Value, [Flaw::refused(spot.head(node), message)]);
                false
            }
            (_, Node::Mapping(_)) => self.mapping(node, shape, spot),
            (_, Node::Sequence(list)) => {
                let Some(item) = matches!(shape, Shape::Any).then_some(shape).or_else(|| shape.below(None).next())
                else {
                    return self.misfit(node, shape, spot);
                };
                for node in list.items {
                    self.node(*node, item, Standing { is_item: true, depth: spot.depth + 1, ..spot });
                }
                true
            }
        }
    }

    fn constrained(
        &mut self,
        node: Node<'a>,
        constraint: Constraint,
        shape: &'static Shape,
        spot: Standing<'a>,
    ) -> bool {
        let flaw_kind = match constraint {
            Constraint::Triggers => FlawKind::Trigger,
            Constraint::Matrix => FlawKind::Matrix,
            Constraint::Call | Constraint::DispatchInputs => FlawKind::Value,
            _ => spot.flaw_kind,
        };
        let (spot, start) = (Standing { flaw_kind, ..spot }, self.collector.mark());
        // GitHub runs a workflow with a filter that is left blank, whatever its schema says.
        let is_blank_filter =
            node.is_null() && matches!(constraint, Constraint::RefPatterns | Constraint::PathPatterns);
        let fits = is_blank_filter || self.node(node, shape, spot);
        match constraint {
            Constraint::Job => self.collector.set_aside(start, spot.head(node)),
            Constraint::Jobs if fits && node.entries().is_empty() => {
                self.collector.problem(spot.head(node), "the workflow has no jobs");
            }
            _ if fits && node.scalar().is_none_or(|scalar| scalar.template().is_none()) => {
                let node = mend::with_keys(self.collector.arena, node, &self.meant_keys);
                self.report(flaw_kind, constraints::check(constraint, node, spot));
            }
            _ => {}
        }
        fits
    }

    /// Reports a node of the wrong kind. Gives `false`, as [`Self::node`] does for one.
    fn misfit(&mut self, node: Node<'a>, shape: &'static Shape, spot: Standing<'a>) -> bool {
        let mut wanted: Vec<String> = shape.forms().iter().flat_map(describe).collect();
        wanted.dedup();
        let (span, found) = match node {
            Node::Scalar(scalar) if scalar.text.is_empty() => (spot.head(node), "but is empty"),
            Node::Scalar(scalar) if scalar.template().is_some() => {
                (scalar.span, "but text around `${{ }}` makes it a string")
            }
            Node::Scalar(scalar) => (scalar.span, scalars::describe(scalar)),
            Node::Sequence(list) => (list.span, "not a list"),
            Node::Mapping(mapping) => (mapping.span, "not a mapping"),
        };
        let message = format!("{} must be {}, {found}", spot.subject(), alternatives(wanted));
        if matches!(spot.name(), "jobs" | "steps" | "parallel") && spot.flaw_kind == FlawKind::Value {
            self.collector.problem(span, message);
        } else {
            self.report(spot.flaw_kind, [Flaw::refused(span, message)]);
        }
        // What it reads is still of interest to the rules that ask whether something is used.
        if let Some(position) = spot.position.filter(|_| node.scalar().is_none()) {
            node.each_scalar(&mut |scalar| self.collector.scan(scalar, position, false));
        }
        false
    }
}

fn describe(form: &'static Shape) -> Vec<String> {
    let phrase = match form {
        Shape::Bool | Shape::Choice(_) => return form.words().iter().map(|word| format!("`{word}`")).collect(),
        Shape::Null => return Vec::new(),
        Shape::Number => "a number",
        Shape::Event => "an event",
        Shape::Condition => "a condition",
        Shape::List(_) => "a list",
        Shape::Named(_) | Shape::Keys(..) | Shape::Loose(..) => "a mapping",
        _ => "a string",
    };
    vec![phrase.to_owned()]
}
