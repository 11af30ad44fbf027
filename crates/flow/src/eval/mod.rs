//! Evaluates `${{ }}` by GitHub's rules, extended to values that are not fully known.

mod compare;
mod functions;
pub(crate) mod json;

use osdc_syntax::Arena;
use osdc_syntax::expr::{Expr, ExprKind, Name, Part, StatusCheck};
use osdc_syntax::yaml::Scalar;

use crate::text::Pieces;
use crate::{Data, Hole, Piece, Source, Truth, Value};
pub(crate) use compare::{equals, same_text};

/// The longest string that an expression may build.
const MAX_TEXT_BYTES: usize = 1 << 20;
const MAX_PIECES: usize = 1 << 15;

/// What an expression can see.
pub trait Scope<'a> {
    fn arena(&self) -> &Arena<'a>;

    /// The value of the first names of `path`, and how many names that took. The rest are indexed as usual.
    fn lookup(&mut self, path: &'a [Name<'a>]) -> (Value<'a>, usize);

    /// Picks a side for an operand whose truth is unknown, where a value depends on it.
    fn guess(&mut self, scalar: &'a Scalar<'a>, operand: &'a Expr<'a>) -> bool;

    fn status(&mut self, status: StatusCheck) -> Truth;

    /// Accounts for work done, and says whether more is allowed.
    fn spend(&mut self, effort: usize) -> bool;
}

/// An expression that fails at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    BadFormat,
    BadJson,
    CaseNeedsBoolean,
    TooLarge,
}

pub type Evaluated<'a> = Result<Value<'a>, Failure>;

/// Evaluates the expressions of one scalar.
pub struct Evaluator<'s, 'a> {
    pub scope: &'s mut dyn Scope<'a>,
    pub scalar: &'a Scalar<'a>,
}

impl<'a> Evaluator<'_, 'a> {
    /// The whole scalar. One that is a single expression keeps that expression's type.
    pub fn scalar(&mut self) -> Evaluated<'a> {
        let Some(template) = self.scalar.template() else { return Ok(Value::literal(self.scope.arena(), self.scalar)) };
        if let Some(expr) = template.sole() {
            return self.value(expr);
        }
        let mut pieces = Pieces::new();
        for part in template.parts {
            match *part {
                Part::Text(range) => {
                    pieces.push(Piece::new(range.of(self.scalar.text), Source::Written, Some(self.scalar.at(range))));
                }
                Part::Expr(_, expr) => {
                    let value = self.value(expr)?;
                    self.append(value, &mut pieces)?;
                }
                Part::Invalid(..) => pieces.push(Piece::hole(Hole::Other)),
            }
        }
        self.finish(&pieces)
    }

    fn append(&mut self, value: Value<'a>, pieces: &mut Pieces<'a>) -> Result<(), Failure> {
        let before = pieces.len();
        value.print(self.scope.arena(), pieces);
        let allowed = self.scope.spend(pieces.len() - before) && pieces.len() <= MAX_PIECES;
        if allowed { Ok(()) } else { Err(Failure::TooLarge) }
    }

    fn finish(&mut self, pieces: &[Piece<'a>]) -> Evaluated<'a> {
        let length: usize = pieces.iter().map(|piece| piece.text.len()).sum();
        let allowed = self.scope.spend(length / 64) && length <= MAX_TEXT_BYTES;
        if allowed { Ok(Value::pieces(self.scope.arena(), pieces)) } else { Err(Failure::TooLarge) }
    }

    /// Whether an expression holds. This never guesses at `&&` and `||`: what is unknown stays `Maybe`.
    pub fn truth(&mut self, expr: &'a Expr<'a>) -> Result<Truth, Failure> {
        let (operands, decisive) = match expr.kind {
            ExprKind::Not(inner) => return Ok(!self.truth(inner)?),
            ExprKind::And(operands) => (operands, Truth::No),
            ExprKind::Or(operands) => (operands, Truth::Yes),
            _ => return Ok(self.value(expr)?.truth()),
        };
        let mut result = !decisive;
        for operand in operands {
            match self.truth(operand)? {
                Truth::Maybe => result = Truth::Maybe,
                truth if truth == decisive => return Ok(decisive),
                _ => {}
            }
        }
        Ok(result)
    }

    pub fn value(&mut self, expr: &'a Expr<'a>) -> Evaluated<'a> {
        if !self.scope.spend(1) {
            return Err(Failure::TooLarge);
        }
        let written = |data| Value { at: Some(self.scalar.at(expr.range)), ..Value::from(data) };
        Ok(match expr.kind {
            ExprKind::Null => written(Data::Null),
            ExprKind::Bool(value) => written(Data::Bool(value)),
            ExprKind::Number(value) => written(Data::Number(value)),
            ExprKind::String(text) => {
                let source = expr.range.of(self.scalar.text);
                let (first, last) = (source.find('\'').map_or(0, |quote| quote + 1), source.rfind('\'').unwrap_or(0));
                let start = expr.range.start as usize;
                let at = self.scalar.at((start + first..start + last).into());
                Value::pieces(self.scope.arena(), &[Piece::new(text, Source::Written, Some(at))])
            }
            ExprKind::Path(path) => {
                let (value, taken) = self.scope.lookup(path);
                let arena = self.scope.arena();
                let value = self.placed(value, expr, path);
                path.iter().skip(taken).fold(value, |value, name| member(arena, value, name.text))
            }
            ExprKind::Index(base, index) => {
                let (base, index) = (self.value(base)?, self.value(index)?);
                let arena = self.scope.arena();
                match index.text(arena).known() {
                    _ if index.is_collection() => each(arena, base, |_| None),
                    Some(name) => each(arena, base, |item| element(arena, item, &name, compare::number(arena, index))),
                    None => Value::unknown(index.hole().unwrap_or(Hole::Other)),
                }
            }
            ExprKind::Wildcard(base) => {
                let base = self.value(base)?;
                wildcard(self.scope.arena(), base)
            }
            ExprKind::Not(inner) => (!self.truth(inner)?).into(),
            ExprKind::Compare(operator, left, right) => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                compare::compare(self.scope.arena(), operator, left, right).into()
            }
            ExprKind::And(operands) => self.first_operand(operands, false)?,
            ExprKind::Or(operands) => self.first_operand(operands, true)?,
            ExprKind::Call(function, arguments) => self.call(function, arguments)?,
        })
    }

    /// Gives a secret or a host path the place where it is read.
    fn placed(&self, value: Value<'a>, expr: &Expr<'a>, path: &[Name<'a>]) -> Value<'a> {
        let Data::Text(crate::Text { pieces: [piece @ Piece { at: None, .. }] }) = value.data else { return value };
        let range = match (piece.source, path) {
            (Source::Hole(Hole::Secret), [_, name]) => name.range,
            (Source::Hole(Hole::HostPath(_)), _) => expr.range,
            _ => return value,
        };
        Value::pieces(self.scope.arena(), &[Piece { at: Some(self.scalar.at(range)), ..*piece }])
    }

    /// The first operand whose truth is `wanted`, or else the last.
    fn first_operand(&mut self, operands: &'a [Expr<'a>], wanted: bool) -> Evaluated<'a> {
        let Some((last, others)) = operands.split_last() else { return Ok(Value::NULL) };
        for operand in others {
            let value = self.value(operand)?;
            // A secret with a fallback is taken to be there, since nothing else can be known of it.
            let is_secret = wanted && value.hole() == Some(Hole::Secret) && operand.path().is_some();
            let value = if is_secret { self.filled(Hole::Secret) } else { self.settle(value, operand) };
            if value.truth() == wanted.into() {
                return Ok(value);
            }
        }
        self.value(last)
    }

    /// Replaces a value of unknown truth with one that is surely true or surely false.
    fn settle(&mut self, value: Value<'a>, operand: &'a Expr<'a>) -> Value<'a> {
        if value.truth() != Truth::Maybe {
            return value;
        }
        let is_test = match operand.kind {
            ExprKind::Call(function, _) => functions::is_test(function),
            kind => matches!(kind, ExprKind::Compare(..) | ExprKind::Not(_)),
        };
        match (self.scope.guess(self.scalar, operand), is_test) {
            (holds, true) => Data::Bool(holds).into(),
            (false, _) => Value::empty(),
            (true, _) => self.filled(value.hole().unwrap_or(Hole::Other)),
        }
    }

    fn filled(&self, hole: Hole) -> Value<'a> {
        Value::pieces(self.scope.arena(), &[Piece::hole(hole), Piece { text: "", ..Piece::hole(Hole::Filled) }])
    }
}

fn member<'a>(arena: &Arena<'a>, base: Value<'a>, name: &str) -> Value<'a> {
    each(arena, base, |item| element(arena, item, name, item.items().map(|_| compare::text_as_number(name))))
}

fn element<'a>(arena: &Arena<'a>, base: Value<'a>, name: &str, position: Option<f64>) -> Option<Value<'a>> {
    match (base.items(), base.hole()) {
        (Some(items), _) => Some(items.get(position.filter(|at| *at >= 0.0)? as usize)?.inside(arena, base)),
        (_, Some(hole)) => Some(Value::unknown(hole)),
        _ => base.get(arena, name),
    }
}

/// Indexes `base`, or each member of it if it is the result of a wildcard.
fn each<'a>(arena: &Arena<'a>, base: Value<'a>, index: impl Fn(Value<'a>) -> Option<Value<'a>>) -> Value<'a> {
    match base.data {
        Data::Filtered(items) => filtered(arena, items.iter().filter_map(|item| index(*item)).collect()),
        _ => index(base).unwrap_or(Value::NULL),
    }
}

fn wildcard<'a>(arena: &Arena<'a>, base: Value<'a>) -> Value<'a> {
    let children = |value: &Value<'a>| {
        let members = value.members().iter().map(|member| member.value);
        let unknown = value.hole().map(Value::unknown);
        value.items().unwrap_or_default().iter().copied().chain(members).chain(unknown)
    };
    match base.data {
        Data::Unknown(_) => base,
        Data::Filtered(items) => filtered(arena, items.iter().flat_map(children).collect()),
        _ => filtered(arena, children(&base).collect()),
    }
}

fn filtered<'a>(arena: &Arena<'a>, items: Vec<Value<'a>>) -> Value<'a> {
    Data::Filtered(arena.alloc(arena.slice(&items))).into()
}
