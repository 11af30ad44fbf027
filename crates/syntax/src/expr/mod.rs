//! The syntax of `${{ }}`. Ranges are offsets in the scalar that holds the expression.

mod canonical;
mod lexer;
mod parser;
mod template;

use crate::TextRange;
pub use parser::{MAX_DEPTH, MAX_LENGTH, parse, parse_quoted};
pub use template::{Part, Template};

#[derive(Clone, Copy, Debug)]
pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    pub range: TextRange,
}

#[derive(Clone, Copy, Debug)]
pub enum ExprKind<'a> {
    Null,
    Bool(bool),
    Number(f64),
    String(&'a str),
    /// A context and the fixed names after it: `needs.build.outputs['image']`. Never empty.
    Path(&'a [Name<'a>]),
    Index(&'a Expr<'a>, &'a Expr<'a>),
    /// `.*` or `[*]`.
    Wildcard(&'a Expr<'a>),
    Not(&'a Expr<'a>),
    Compare(Comparison, &'a Expr<'a>, &'a Expr<'a>),
    And(&'a [Expr<'a>]),
    Or(&'a [Expr<'a>]),
    Call(Function, &'a [Expr<'a>]),
}

#[derive(Clone, Copy, Debug)]
pub struct Name<'a> {
    pub text: &'a str,
    pub range: TextRange,
}

impl Name<'_> {
    pub fn is(&self, name: &str) -> bool {
        crate::same_name(self.text, name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Case,
    Contains,
    EndsWith,
    Format,
    FromJson,
    HashFiles,
    Join,
    StartsWith,
    ToJson,
    Status(StatusCheck),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatusCheck {
    Always,
    Cancelled,
    Failure,
    Success,
}

/// Each function's name, and the least and most arguments that it takes.
const FUNCTIONS: [(&str, Function, usize, usize); 13] = [
    ("always", Function::Status(StatusCheck::Always), 0, 0),
    ("cancelled", Function::Status(StatusCheck::Cancelled), 0, 0),
    ("case", Function::Case, 3, 255),
    ("contains", Function::Contains, 2, 2),
    ("endsWith", Function::EndsWith, 2, 2),
    ("failure", Function::Status(StatusCheck::Failure), 0, 255),
    ("format", Function::Format, 1, 255),
    ("fromJSON", Function::FromJson, 1, 1),
    ("hashFiles", Function::HashFiles, 1, 255),
    ("join", Function::Join, 1, 2),
    ("startsWith", Function::StartsWith, 2, 2),
    ("success", Function::Status(StatusCheck::Success), 0, 255),
    ("toJSON", Function::ToJson, 1, 1),
];

impl Function {
    pub fn name(self) -> &'static str {
        FUNCTIONS.iter().find(|entry| entry.1 == self).map_or("", |entry| entry.0)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Error<'a> {
    pub message: &'a str,
    pub range: TextRange,
}

impl<'a> Expr<'a> {
    /// Visits this expression and all those inside it, outermost first.
    pub fn walk(&'a self, visit: &mut impl FnMut(&'a Expr<'a>)) {
        self.has_part(&mut |expr| {
            visit(expr);
            false
        });
    }

    pub fn any(&'a self, mut test: impl FnMut(&'a Expr<'a>) -> bool) -> bool {
        self.has_part(&mut test)
    }

    fn has_part(&'a self, test: &mut impl FnMut(&'a Expr<'a>) -> bool) -> bool {
        test(self)
            || match self.kind {
                ExprKind::Index(left, right) | ExprKind::Compare(_, left, right) => {
                    left.has_part(test) || right.has_part(test)
                }
                ExprKind::Wildcard(inner) | ExprKind::Not(inner) => inner.has_part(test),
                ExprKind::And(parts) | ExprKind::Or(parts) | ExprKind::Call(_, parts) => {
                    parts.iter().any(|it| it.has_part(test))
                }
                ExprKind::Null | ExprKind::Bool(_) | ExprKind::Number(_) | ExprKind::String(_) | ExprKind::Path(_) => {
                    false
                }
            }
    }

    pub fn path(&self) -> Option<&'a [Name<'a>]> {
        match self.kind {
            ExprKind::Path(path) => Some(path),
            _ => None,
        }
    }

    /// Whether this is exactly the reference `names`, such as `["github", "sha"]`.
    pub fn is_path(&self, names: &[&str]) -> bool {
        self.path().is_some_and(|path| path.len() == names.len() && path.iter().zip(names).all(|(a, b)| a.is(b)))
    }
}
