//! Scalars: expressions, types and words.

use osdc_syntax::expr::{ExprKind, MAX_LENGTH, Part};
use osdc_syntax::nearest;
use osdc_syntax::yaml::{Node, Scalar, Typed};

use super::{Standing, Walk};
use crate::flaw::either;
use crate::schema::Shape;
use crate::{Flaw, FlawKind, Harm};

impl<'a> Walk<'_, 'a, '_> {
    pub(super) fn scalar(&mut self, scalar: &'a Scalar<'a>, shape: &'static Shape, spot: Standing<'a>) -> bool {
        if let (Shape::Condition, Some(position)) = (shape, spot.position) {
            self.collector.read_condition(scalar, position);
            return true;
        }
        let forms = shape.forms();
        let Some(template) = scalar.template() else {
            let fits = forms.iter().any(|form| admits(form, scalar, spot));
            return fits || self.is_full() || self.wrong_scalar(scalar, shape, spot);
        };
        let Some(position) = spot.position else {
            // GitHub reads a lone string literal as that string.
            let is_literal = template.sole().is_some_and(|expr| matches!(expr.kind, ExprKind::String(_)));
            return is_literal || self.misplaced_expression(scalar, spot);
        };
        let takes_text =
            forms.iter().any(|form| matches!(form, Shape::Any | Shape::Text | Shape::Filled | Shape::Choice(_)));
        let only_scalars =
            forms.iter().all(|form| matches!(form, Shape::Text | Shape::Filled | Shape::Bool | Shape::Number));
        self.collector.scan(scalar, position, only_scalars);
        if scalar.text.len() > MAX_LENGTH / 2
            && template.parts.len() > 1
            && template.joined_length(scalar.text) > MAX_LENGTH
        {
            let message =
                format!("{} holds an expression, and is longer than GitHub's 21,000 characters", spot.subject());
            let help = "pass the values by way of `env`, or move the text to a file";
            self.report(FlawKind::Value, [Flaw::refused(spot.head(Node::Scalar(scalar)), message).help(help)]);
        }
        let is_invalid = || template.parts.iter().any(|part| matches!(part, Part::Invalid(..)));
        takes_text || template.sole().is_some() || is_invalid() || self.misfit(Node::Scalar(scalar), shape, spot)
    }

    pub(super) fn misplaced_expression(&mut self, scalar: &'a Scalar<'a>, spot: Standing<'a>) -> bool {
        if spot.name() == "uses" {
            self.collector.problem(scalar.span, "`uses` cannot hold an expression");
            return false;
        }
        let first = scalar.template().into_iter().flat_map(|template| template.parts).find_map(|part| match part {
            Part::Expr(range, _) | Part::Invalid(range, _) => Some(scalar.at(*range).span()),
            Part::Text(_) => None,
        });
        let help = match spot.name() {
            "description" => "GitHub evaluates a description too; leave out the `${{` and `}}`",
            "shell" | "working-directory" => "set it in the job's `defaults.run`, where expressions may stand",
            _ => "write the value out",
        };
        let message = format!("no expression may stand in `{}` here", spot.name());
        self.report(FlawKind::Expression, [Flaw::refused(first.unwrap_or(scalar.span), message).help(help)]);
        false
    }

    fn wrong_scalar(&mut self, scalar: &'a Scalar<'a>, shape: &'static Shape, spot: Standing<'a>) -> bool {
        let listed =
            shape.forms().iter().find(|form| matches!(form, Shape::Choice(_) | Shape::Growing(..) | Shape::Event));
        let flaw = match listed.filter(|_| !scalar.text.is_empty()) {
            None => return self.misfit(Node::Scalar(scalar), shape, spot),
            Some(Shape::Event) => unknown_event(scalar),
            Some(Shape::Growing(what, words)) => self.unknown_word(scalar, what, words),
            Some(choice) => {
                let (name, words) = (spot.name(), choice.words());
                let flaw = Flaw::refused(scalar.span, format!("`{name}` cannot be `{}`", scalar.text));
                match nearest(scalar.text, words.iter().copied()) {
                    Some(near) => flaw.meaning(scalar.place(), near),
                    None => flaw.help(format!("it takes {}", either(words))),
                }
            }
        };
        self.report(spot.flaw_kind, [flaw]);
        false
    }

    fn unknown_word(&self, scalar: &'a Scalar<'a>, what: &str, words: &'static [&'static str]) -> Flaw<'a> {
        let text = scalar.text;
        let stem = |word: &'a str| word.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_later_version = words.iter().all(|word| stem(word) == stem(text) && *word < text);
        let whole =
            || words.iter().copied().filter(|word| text.len() >= 4 && word.starts_with(text)).min_by_key(|it| it.len());
        let near = nearest(text, words.iter().rev().copied()).or_else(whole).filter(|near| stem(near) != stem(text));
        let is_known_elsewhere = || {
            let forms = self.schema.all_forms();
            forms.iter().any(|form| matches!(form, Shape::Growing(_, words) if words.contains(&text)))
        };
        let is_slip = near.is_some() || stem(text) != text || is_known_elsewhere();
        let harm = if is_slip && !is_later_version { Harm::Refused } else { Harm::Unheard };
        let flaw = Flaw::new(harm, scalar.span, format!("there is no {what} `{text}` here"));
        match near {
            Some(near) => flaw.meaning(scalar.place(), near),
            None => flaw.help(format!("it takes {}", either(words.iter().copied()))),
        }
    }
}

pub(super) fn unknown_event<'a>(name: &'a Scalar<'a>) -> Flaw<'a> {
    let flaw = Flaw::refused(name.span, format!("there is no event `{}`", name.text));
    match nearest(name.text, Shape::Event.words()) {
        Some(near) => flaw.meaning(name.place(), near),
        None => Flaw { harm: Harm::Unheard, ..flaw },
    }
}

pub(super) fn admits(form: &Shape, scalar: &Scalar<'_>, spot: Standing<'_>) -> bool {
    match form {
        Shape::Any | Shape::Text | Shape::Condition => true,
        Shape::Filled => !scalar.text.is_empty() && scalar.typed() != Typed::Null,
        Shape::Null => scalar.typed() == Typed::Null,
        Shape::Bool => matches!(scalar.typed(), Typed::Bool(_)),
        Shape::Number => matches!(scalar.typed(), Typed::Number(_)),
        Shape::Event => crate::schema::EVENTS.iter().any(|event| event.0 == scalar.text),
        // The runner ignores case in this one value.
        Shape::Choice(words) | Shape::Growing(_, words) if spot.name() == "using" => {
            words.iter().any(|it| scalar.is(it))
        }
        Shape::Choice(words) | Shape::Growing(_, words) => words.contains(&scalar.text),
        _ => false,
    }
}

pub(super) fn describe(scalar: &Scalar<'_>) -> &'static str {
    match scalar.typed() {
        Typed::Null => "not null",
        Typed::Bool(_) => "not a boolean",
        Typed::Number(_) => "not a number",
        Typed::String => "not a string",
    }
}
