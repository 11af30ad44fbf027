//! The ways in which Python leaves a block early.

use ruff_python_ast::{CmpOp, Expr, Stmt};

const MAX_DEPTH: usize = 48;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    GoesOn,
    MayReturn,
    MayExit,
}

fn last_name(call: &Expr) -> Option<&str> {
    match &*call.as_call_expr()?.func {
        Expr::Name(name) => Some(name.id.as_str()),
        other => Some(other.as_attribute_expr()?.attr.as_str()),
    }
}

pub(super) fn is_exit(expression: &Expr) -> bool {
    matches!(last_name(expression), Some("exit" | "_exit" | "quit" | "SystemExit"))
}

pub(super) fn is_suppressing(manager: &Expr) -> bool {
    matches!(last_name(manager), Some("suppress" | "raises" | "patch"))
}

pub(super) fn asks_for_main(test: &Expr) -> bool {
    test.as_compare_expr()
        .is_some_and(|it| it.left.as_name_expr().is_some_and(|name| name.id == "__name__") && *it.ops == [CmpOp::Eq])
}

/// Whether a statement that may not run can keep those after it from running, without failing.
pub(super) fn way_out(statement: &Stmt, depth: usize) -> Flow {
    let inner: Vec<&Stmt> = match statement {
        _ if depth >= MAX_DEPTH => return Flow::MayExit,
        Stmt::Return(_) => return Flow::MayReturn,
        Stmt::Expr(it) if is_exit(&it.value) => return Flow::MayExit,
        Stmt::Raise(it) if it.exc.as_deref().is_some_and(is_exit) => return Flow::MayExit,
        Stmt::If(it) => it.body.iter().chain(it.elif_else_clauses.iter().flat_map(|it| &it.body)).collect(),
        Stmt::For(it) => it.body.iter().chain(&it.orelse).collect(),
        Stmt::While(it) => it.body.iter().chain(&it.orelse).collect(),
        Stmt::With(it) => it.body.iter().collect(),
        Stmt::Match(it) => it.cases.iter().flat_map(|it| &it.body).collect(),
        Stmt::Try(it) => {
            let handlers = it.handlers.iter().filter_map(|it| it.as_except_handler()).flat_map(|it| &it.body);
            it.body.iter().chain(handlers).chain(&it.orelse).collect()
        }
        _ => Vec::new(),
    };
    let flows: Vec<Flow> = inner.into_iter().map(|it| way_out(it, depth + 1)).collect();
    [Flow::MayExit, Flow::MayReturn].into_iter().find(|it| flows.contains(it)).unwrap_or(Flow::GoesOn)
}
