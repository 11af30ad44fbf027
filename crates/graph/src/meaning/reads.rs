//! Reads of names that do not exist.

use osdc_syntax::expr::{Expr, ExprKind, Name};
use osdc_syntax::nearest;
use osdc_syntax::yaml::Place;

use super::{Meaning, Owner, Sight};
use crate::{File, Inputs, Job, MAX_FINDINGS, Workflow};

pub struct UndefinedRead<'a> {
    pub owner: Owner,
    /// The names up to the one that does not exist.
    pub parent: &'a [Name<'a>],
    pub place: Place<'a>,
    /// The names that do exist there, each once.
    pub names: Vec<&'a str>,
    pub near: Option<&'a str>,
    /// The empty value does no harm: it has a fallback, is part of a name, or is shared with jobs that define it.
    pub is_harmless: bool,
    /// It is a switch, or is tested for being empty or for not being some text, so its being absent is provided for.
    pub may_be_absent: bool,
    pub is_in_runs_on: bool,
}

impl<'a> File<'a> {
    pub fn undefined_reads(&'a self) -> Vec<UndefinedRead<'a>> {
        let mut reads = Vec::new();
        for scope in self.scopes() {
            scope.expression.expr.walk(&mut |expr| {
                if reads.len() <= MAX_FINDINGS {
                    reads.extend(scope.undefined(expr));
                }
            });
        }
        reads
    }
}

impl<'a> Sight<'a> {
    fn undefined(self, read: &'a Expr<'a>) -> Option<UndefinedRead<'a>> {
        let path = read.path()?;
        let Meaning::Undefined(index, owner, mut names) = self.meaning(path) else { return None };
        names.sort_unstable();
        names.dedup();
        let is_alternative = |expr: &'a Expr<'a>| match expr.kind {
            ExprKind::Or(operands) => operands.iter().any(|operand| std::ptr::eq(operand, read)),
            // It gives `null`, for which whatever parses it is ready.
            ExprKind::Call(osdc_syntax::expr::Function::ToJson, [only]) => std::ptr::eq(only, read),
            _ => false,
        };
        let is_nothing =
            |it: &Expr<'a>| matches!(it.kind, ExprKind::Null | ExprKind::Bool(false) | ExprKind::String(""));
        let is_same = |other: &Expr<'a>| {
            other.path().is_some_and(|it| it.len() == path.len() && it.iter().zip(path).all(|(a, b)| a.is(b.text)))
        };
        let asks_if_absent = |expr: &'a Expr<'a>| match expr.kind {
            ExprKind::Compare(how, a, b) => {
                let spares = |other: &'a Expr<'a>| {
                    is_nothing(other)
                        || how == osdc_syntax::expr::Comparison::NotEqual && matches!(other.kind, ExprKind::String(_))
                };
                is_same(a) && spares(b) || is_same(b) && spares(a)
            }
            ExprKind::Not(inner) | ExprKind::And([inner, ..]) => is_same(inner),
            _ => false,
        };
        let scalar = self.expression.scalar;
        let is_switch =
            self.expression.position.is_condition() && std::ptr::eq(self.expression.expr, read) && !names.is_empty();
        let beside = scalar.template().into_iter().flat_map(|it| it.expressions()).map(|(_, expr)| expr);
        let is_shared = owner != Owner::GitHub && self.is_repeated();
        Some(UndefinedRead {
            owner,
            parent: &path[..index],
            place: scalar.at(path[index].range),
            near: nearest(path[index].text, names.iter().copied()),
            names,
            is_harmless: self.expression.expr.any(is_alternative) || self.is_in_name() || is_shared,
            may_be_absent: is_switch || beside.chain([self.expression.expr]).any(|expr| expr.any(asks_if_absent)),
            is_in_runs_on: self.job.and_then(|job| job.runs_on).is_some_and(|node| node.span().contains(scalar.span)),
        })
    }
}

impl<'a> Workflow<'a> {
    /// The secrets that it declares, if `job` has no others but by a caller's `secrets: inherit`.
    pub fn listed_secrets(&self, job: &Job<'a>) -> Option<&Inputs<'a>> {
        let secrets = &self.interface.as_ref()?.secrets;
        (secrets.iter().next().is_some() && !self.is_top_level() && job.environment.is_none()).then_some(secrets)
    }
}
