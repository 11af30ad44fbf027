//! Every expression of a file, with the position that decides which contexts it may read.

use osdc_syntax::expr::{self, Expr, ExprKind, Function, Name, Part};
use osdc_syntax::yaml::{Node, Place, Scalar, Typed};
use osdc_syntax::{Arena, Span};
use rustc_hash::FxHashMap;

use crate::{Position, Problem};

#[derive(Clone, Copy, Debug)]
pub struct Expression<'a> {
    pub scalar: &'a Scalar<'a>,
    pub expr: &'a Expr<'a>,
    pub position: Position,
    /// The schema takes no list or mapping here.
    pub must_be_scalar: bool,
}

/// A read of a context, such as `needs.build.outputs.image`.
#[derive(Clone, Copy, Debug)]
pub struct Reference<'a> {
    pub scalar: &'a Scalar<'a>,
    pub path: &'a [Name<'a>],
    pub position: Position,
}

impl<'a> Reference<'a> {
    /// The name after `context`, if that is what this reads.
    pub fn member_of(&self, context: &str) -> Option<&'a Name<'a>> {
        self.path.get(1).filter(|_| self.path[0].is(context))
    }

    /// The owner and the output of `context.owner.outputs.output`.
    pub fn output_of(&self, context: &str) -> Option<(&'a Name<'a>, &'a Name<'a>)> {
        match self.path {
            [root, owner, outputs, output, ..] if root.is(context) && outputs.is("outputs") => Some((owner, output)),
            _ => None,
        }
    }

    /// The secret that it reads, unless that is the token which every run has.
    pub fn secret(&self) -> Option<&'a str> {
        self.member_of("secrets").filter(|name| !name.is("GITHUB_TOKEN")).map(|name| name.text)
    }

    pub fn is_available(&self) -> bool {
        self.position.contexts().iter().any(|context| self.path[0].is(context))
    }

    pub fn place_of(&self, name: &Name<'a>) -> Place<'a> {
        self.scalar.at(name.range)
    }

    pub fn place(&self) -> Place<'a> {
        let range = self.path[0].range.to(self.path[self.path.len() - 1].range);
        // A name in brackets ends before its quote.
        let closing = self
            .scalar
            .text
            .get(range.end as usize..)
            .and_then(|rest| rest.strip_prefix('\'')?.find(']'))
            .map_or(0, |at| at + 2);
        self.scalar.at((range.start as usize..range.end as usize + closing).into())
    }

    pub fn span(&self) -> Span {
        self.place().span()
    }
}

/// An `if`.
#[derive(Clone, Copy, Debug)]
pub struct Condition<'a> {
    pub scalar: &'a Scalar<'a>,
    pub test: Test<'a>,
    /// It calls a status function, so GitHub does not put `success() &&` in front.
    pub checks_status: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Test<'a> {
    Expr(&'a Expr<'a>),
    /// Text around `${{ }}`, which makes the whole a string.
    Text,
    Invalid,
}

type ExpressionsAndReferences<'a> = (&'a [Expression<'a>], &'a [Reference<'a>]);

/// Gathers the expressions and the syntax errors of the parts of a file that it is shown.
pub(crate) struct Collector<'a, 'b> {
    pub arena: &'b Arena<'a>,
    pub problems: &'b mut Vec<Problem>,
    expressions: Vec<Expression<'a>>,
    references: Vec<Reference<'a>>,
    /// By the start of the job's id.
    of_jobs: FxHashMap<u32, ExpressionsAndReferences<'a>>,
    /// By the start of the scalar.
    conditions: FxHashMap<u32, Condition<'a>>,
}

/// How much had been gathered at some time.
#[derive(Clone, Copy, Default)]
pub(crate) struct Mark(usize, usize);

impl<'a, 'b> Collector<'a, 'b> {
    pub fn new(arena: &'b Arena<'a>, problems: &'b mut Vec<Problem>) -> Self {
        let (of_jobs, conditions) = Default::default();
        Self { arena, problems, expressions: Vec::new(), references: Vec::new(), of_jobs, conditions }
    }

    pub fn problem(&mut self, span: Span, message: impl Into<String>) {
        self.problems.push(Problem::syntax(span, message));
    }

    pub fn mark(&self) -> Mark {
        Mark(self.expressions.len(), self.references.len())
    }

    fn take_since(&mut self, Mark(expressions, references): Mark) -> ExpressionsAndReferences<'a> {
        (
            self.arena.collect(self.expressions.drain(expressions..)),
            self.arena.collect(self.references.drain(references..)),
        )
    }

    /// Keeps what was gathered since `mark` for the job whose id is at `id`.
    pub fn set_aside(&mut self, mark: Mark, id: Span) {
        let gathered = self.take_since(mark);
        self.of_jobs.insert(id.start, gathered);
    }

    pub fn of_job(&self, id: Span) -> ExpressionsAndReferences<'a> {
        self.of_jobs.get(&id.start).copied().unwrap_or_default()
    }

    /// Hands over the expressions that are in no job, and the references in them.
    pub fn take(&mut self) -> ExpressionsAndReferences<'a> {
        self.take_since(Mark::default())
    }

    pub fn scan(&mut self, scalar: &'a Scalar<'a>, position: Position, must_be_scalar: bool) {
        for part in scalar.template().map(|template| template.parts).unwrap_or_default() {
            match part {
                Part::Expr(_, expr) => self.add(Expression { scalar, expr, position, must_be_scalar }),
                Part::Invalid(_, error) if self.problems.len() <= crate::MAX_FINDINGS => {
                    self.problem(scalar.at(error.range).span(), error.message)
                }
                Part::Invalid(..) | Part::Text(_) => {}
            }
        }
    }

    fn add(&mut self, expression: Expression<'a>) {
        let Expression { scalar, expr, position, .. } = expression;
        self.expressions.push(expression);
        expr.walk(&mut |inner| self.references.extend(inner.path().map(|path| Reference { scalar, path, position })));
    }

    /// The `if` at `node`, once [`Self::read_condition`] has been shown it.
    pub fn condition(&self, node: Node<'a>) -> Option<Condition<'a>> {
        self.conditions.get(&node.scalar()?.span.start).copied()
    }

    pub fn read_condition(&mut self, scalar: &'a Scalar<'a>, position: Position) {
        let range = scalar.place().range;
        let test = match (scalar.template().map(|template| (template, template.sole())), scalar.typed()) {
            (None, typed) if typed == Typed::Null || scalar.text.trim().is_empty() => return,
            (None, Typed::Bool(value)) => Test::Expr(self.arena.alloc(Expr { kind: ExprKind::Bool(value), range })),
            (None, _) => self.test(scalar, expr::parse(self.arena, scalar.text, range), position),
            // GitHub unwraps a lone string literal, and reads its text as the condition.
            (Some((_, Some(&Expr { kind: ExprKind::String(text), range }))), _)
                if range.of(scalar.text).starts_with('\'') =>
            {
                match expr::parse(self.arena, text, (0..text.len()).into()) {
                    _ if text.trim().is_empty() => return,
                    Ok(_) => match expr::parse_quoted(self.arena, scalar.text, range) {
                        Some(expr) => self.test(scalar, Ok(expr), position),
                        None => Test::Invalid,
                    },
                    Err(error) => self.test(scalar, Err(expr::Error { range, ..error }), position),
                }
            }
            (Some((template, sole)), _) => {
                self.scan(scalar, position, false);
                let is_invalid = template.parts.iter().any(|part| matches!(part, Part::Invalid(..)));
                sole.map_or(if is_invalid { Test::Invalid } else { Test::Text }, Test::Expr)
            }
        };
        let is_status = |expr: &Expr<'_>| matches!(expr.kind, ExprKind::Call(Function::Status(_), _));
        let checks_status = matches!(test, Test::Expr(expr) if expr.any(is_status));
        self.conditions.insert(scalar.span.start, Condition { scalar, test, checks_status });
    }

    fn test(
        &mut self,
        scalar: &'a Scalar<'a>,
        parsed: Result<Expr<'a>, expr::Error<'a>>,
        position: Position,
    ) -> Test<'a> {
        match parsed {
            Ok(expr) => {
                let expr = self.arena.alloc(expr);
                self.add(Expression { scalar, expr, position, must_be_scalar: false });
                Test::Expr(expr)
            }
            Err(error) => {
                self.problem(scalar.at(error.range).span(), error.message);
                Test::Invalid
            }
        }
    }
}
