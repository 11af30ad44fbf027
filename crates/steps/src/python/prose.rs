//! The parts of a module that are written for people: its comments, and the strings that stand alone.

use std::ops::Range;

use ruff_python_ast::statement_visitor::{StatementVisitor, walk_stmt};
use ruff_python_ast::token::TokenKind;
use ruff_python_ast::{ModModule, Stmt};
use ruff_python_parser::Parsed;

/// Ranges of bytes, in order and apart.
#[derive(Debug, Default)]
pub(super) struct Prose(Vec<Range<u32>>);

impl Prose {
    pub fn of(module: &Parsed<ModModule>, source: &str) -> Self {
        let comments = module.tokens().iter().map(|token| token.as_tuple()).filter(|it| it.0 == TokenKind::Comment);
        let mut prose = Self(comments.map(|(_, range)| range.start().into()..range.end().into()).collect());
        prose.visit_body(&module.syntax().body);
        prose.0.sort_unstable_by_key(|range| range.start);
        prose.0.dedup_by(|next, last| {
            let gap = source.get(last.end as usize..next.start as usize).unwrap_or_default();
            let is_joined = gap.trim().is_empty();
            if is_joined {
                last.end = last.end.max(next.end);
            }
            is_joined
        });
        prose.0.shrink_to_fit();
        prose
    }

    pub fn covers(&self, offset: usize) -> bool {
        let next = self.0.partition_point(|range| range.end as usize <= offset);
        self.0.get(next).is_some_and(|range| range.start as usize <= offset)
    }
}

impl StatementVisitor<'_> for Prose {
    fn visit_stmt(&mut self, statement: &Stmt) {
        match statement.as_expr_stmt().filter(|it| it.value.is_string_literal_expr()) {
            Some(text) => self.0.push(text.range.start().into()..text.range.end().into()),
            None => walk_stmt(self, statement),
        }
    }
}
