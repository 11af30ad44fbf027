//! What stops a file, or a part of it, from being read.

use osdc_syntax::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProblemKind {
    Syntax,
    Limit,
    /// A limit that GitHub does not have.
    OwnLimit,
}

#[derive(Clone, Debug)]
pub struct Problem {
    pub kind: ProblemKind,
    pub span: Span,
    pub message: String,
}

/// No more than this is reported of one file, and a rule may stop looking once it has found more.
pub const MAX_FINDINGS: usize = 1000;

impl Problem {
    pub(crate) fn syntax(span: Span, message: impl Into<String>) -> Self {
        Self { kind: ProblemKind::Syntax, span, message: message.into() }
    }
}
