//! The shell commands that Python's expressions stand for.

use ruff_python_ast::{Expr, ExprCall, InterpolatedStringElement, Stmt, StmtFunctionDef};

const UNKNOWN_WORD: &str = "$unknown";

/// What a call that starts a command does if that fails.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OnFailure {
    Raises,
    GoesOn,
}

/// Absent unless the function of this full name starts its first argument as a command.
pub(super) fn starter(name: &str, call: &ExprCall) -> Option<OnFailure> {
    let function = name.strip_prefix("subprocess.").or((name == "os.system").then_some(""))?;
    let check = call.arguments.find_keyword("check").and_then(|it| it.value.as_boolean_literal_expr());
    let raises = check.is_some_and(|it| it.value) || function.starts_with("check_");
    Some(if raises { OnFailure::Raises } else { OnFailure::GoesOn })
}

/// The call to which a function hands its first parameter, if nothing but plain calls come before that.
pub(super) fn forwarding_call(function: &StmtFunctionDef) -> Option<&ExprCall> {
    let is_plain = !function.is_async && function.decorator_list.is_empty();
    let parameter = function.parameters.args.first().filter(|_| is_plain)?.name();
    let values = function.body.iter().map_while(|statement| match statement {
        Stmt::Expr(it) => Some(&*it.value),
        Stmt::Return(it) => it.value.as_deref(),
        Stmt::Assign(it) if it.value.is_call_expr() && !it.targets.iter().any(|it| is_name(it, parameter)) => {
            Some(&*it.value)
        }
        _ => None,
    });
    let takes_it = |call: &&ExprCall| {
        call.func.is_attribute_expr() && call.arguments.args.first().is_some_and(|it| is_name(it, parameter))
    };
    let calls = values.filter_map(Expr::as_call_expr);
    // A method of the parameter may change it.
    let is_own_method =
        |call: &&ExprCall| call.func.as_attribute_expr().is_some_and(|it| is_name(&it.value, parameter));
    calls.take_while(|call| !is_own_method(call)).filter(takes_it).last()
}

/// Whether a list has items that are spread into it, which may be any options.
pub(super) fn has_spread(command: &Expr) -> bool {
    command.as_list_expr().is_some_and(|list| list.elts.iter().any(Expr::is_starred_expr))
}

/// The variable that the expression binds anew, or whose list it may change by a method or an index.
pub(super) fn changed_variable(expression: &Expr) -> Option<&str> {
    let name = match expression {
        Expr::Name(name) if !name.ctx.is_load() => name,
        Expr::Attribute(member) => member.value.as_name_expr()?,
        Expr::Subscript(item) => item.value.as_name_expr()?,
        _ => return None,
    };
    Some(name.id.as_str())
}

fn is_name(expression: &Expr, name: &str) -> bool {
    expression.as_name_expr().is_some_and(|it| it.id == name)
}

pub(super) fn text_of(expression: &Expr) -> Option<String> {
    let element = |it: &InterpolatedStringElement| {
        it.as_literal().map_or(format!("${{{}}}", &UNKNOWN_WORD[1..]), |it| it.value.to_string())
    };
    match expression {
        Expr::StringLiteral(text) => Some(text.value.to_string()),
        Expr::FString(text) => {
            let parts = text.value.iter().map(|part| match part {
                ruff_python_ast::FStringPart::Literal(plain) => plain.value.to_string(),
                ruff_python_ast::FStringPart::FString(formatted) => formatted.elements.iter().map(element).collect(),
            });
            Some(parts.collect())
        }
        _ => None,
    }
}

pub(super) fn shell_of(command: &Expr) -> Option<String> {
    let word = |item: &Expr| match item.as_string_literal_expr() {
        Some(text) => format!("'{}'", text.value.to_str().replace('\'', "'\\''")),
        None => format!("\"{UNKNOWN_WORD}\""),
    };
    match command {
        Expr::List(list) => Some(list.elts.iter().map(word).collect::<Vec<_>>().join(" ")),
        Expr::Tuple(tuple) => Some(tuple.elts.iter().map(word).collect::<Vec<_>>().join(" ")),
        other => text_of(other),
    }
}
