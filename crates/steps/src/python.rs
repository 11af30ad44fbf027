//! The calls that a Python program surely makes, found by reading it.
//!
//! `from boto3 import client; s3 = client("s3"); s3.upload_file(a, b, c)` gives `boto3.client` and
//! `boto3.client.upload_file`. What stands in a branch, a loop or a `try` that has a handler is left out.

use ruff_python_ast::{CmpOp, Expr, Stmt};
use rustc_hash::FxHashMap;

const MAX_BYTES: usize = 256 << 10;
const MAX_DEPTH: usize = 48;
/// A tree is dropped by recursion, and a level of it can take as little as two bytes of text.
const STACK_PER_BYTE: usize = 512;

/// Gives none for a source that is too long, or is not Python.
pub fn sure_calls(source: &str) -> Vec<String> {
    if source.len() > MAX_BYTES {
        return Vec::new();
    }
    stacker::grow((1 << 20) + source.len() * STACK_PER_BYTE, || {
        let Ok(module) = ruff_python_parser::parse_module(source) else { return Vec::new() };
        let mut walk = Walk::default();
        walk.block(&module.syntax().body, 0);
        walk.calls
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    GoesOn,
    MayReturn,
    MayExit,
}

#[derive(Default)]
struct Walk<'t> {
    /// The full name of what each variable holds.
    names: FxHashMap<&'t str, String>,
    /// The functions of the file that have not been entered yet.
    functions: FxHashMap<&'t str, &'t [Stmt]>,
    calls: Vec<String>,
    may_have_exited: bool,
}

impl<'t> Walk<'t> {
    fn block(&mut self, body: &'t [Stmt], depth: usize) -> Flow {
        for statement in body {
            let flow = if depth < MAX_DEPTH { self.statement(statement, depth + 1) } else { Flow::MayExit };
            self.may_have_exited |= flow == Flow::MayExit;
            if flow != Flow::GoesOn || self.may_have_exited {
                return flow;
            }
        }
        Flow::GoesOn
    }

    fn statement(&mut self, statement: &'t Stmt, depth: usize) -> Flow {
        match statement {
            Stmt::Import(import) => {
                for alias in &import.names {
                    let own = alias.asname.as_ref().unwrap_or(&alias.name);
                    self.names.insert(own.as_str(), alias.name.to_string());
                }
            }
            Stmt::ImportFrom(import) => {
                for (module, alias) in
                    import.module.iter().flat_map(|it| import.names.iter().map(move |name| (it, name)))
                {
                    let (own, dots) = (alias.asname.as_ref().unwrap_or(&alias.name), ".".repeat(import.level as usize));
                    self.names.insert(own.as_str(), format!("{dots}{module}.{}", alias.name));
                }
            }
            Stmt::FunctionDef(function) => {
                self.names.remove(function.name.as_str());
                if !function.is_async && function.decorator_list.is_empty() {
                    self.functions.insert(function.name.as_str(), &function.body);
                }
            }
            Stmt::Assign(assignment) => {
                let value = self.expression(&assignment.value, depth);
                for target in assignment.targets.iter().filter_map(Expr::as_name_expr) {
                    self.names.insert(target.id.as_str(), value.clone().unwrap_or_default());
                }
            }
            Stmt::Expr(statement) => _ = self.expression(&statement.value, depth),
            Stmt::Return(statement) => {
                statement.value.iter().for_each(|value| _ = self.expression(value, depth));
                return Flow::MayReturn;
            }
            Stmt::With(with) if !with.items.iter().any(|it| is_suppressing(&it.context_expr)) => {
                return self.block(&with.body, depth);
            }
            Stmt::If(branch) if asks_for_main(&branch.test) => return self.block(&branch.body, depth),
            Stmt::Try(attempt) if attempt.handlers.is_empty() => return self.block(&attempt.body, depth),
            other => return way_out(other, depth),
        }
        Flow::GoesOn
    }

    /// Notes its calls, and gives the full name of its value.
    fn expression(&mut self, expression: &'t Expr, depth: usize) -> Option<String> {
        let depth = Some(depth + 1).filter(|it| *it < MAX_DEPTH)?;
        match expression {
            Expr::Name(name) => self.names.get(name.id.as_str()).cloned(),
            Expr::Attribute(it) => Some(format!("{}.{}", self.expression(&it.value, depth)?, it.attr)),
            Expr::Subscript(it) => self.expression(&it.value, depth).and(None),
            Expr::Call(call) => {
                let callee = self.expression(&call.func, depth);
                let arguments = call.arguments.args.iter().chain(call.arguments.keywords.iter().map(|it| &it.value));
                arguments.for_each(|argument| _ = self.expression(argument, depth));
                self.calls.extend(callee.clone().filter(|_| !self.may_have_exited));
                if let Some(body) = call.func.as_name_expr().and_then(|name| self.functions.remove(name.id.as_str())) {
                    let outer = self.names.clone();
                    self.block(body, depth);
                    self.names = outer;
                }
                self.may_have_exited |= is_exit(expression);
                callee
            }
            _ => None,
        }
    }
}

fn last_name(call: &Expr) -> Option<&str> {
    match &*call.as_call_expr()?.func {
        Expr::Name(name) => Some(name.id.as_str()),
        other => Some(other.as_attribute_expr()?.attr.as_str()),
    }
}

fn is_exit(expression: &Expr) -> bool {
    matches!(last_name(expression), Some("exit" | "_exit" | "quit" | "SystemExit"))
}

fn is_suppressing(manager: &Expr) -> bool {
    matches!(last_name(manager), Some("suppress" | "raises" | "patch"))
}

fn asks_for_main(test: &Expr) -> bool {
    test.as_compare_expr()
        .is_some_and(|it| it.left.as_name_expr().is_some_and(|name| name.id == "__name__") && *it.ops == [CmpOp::Eq])
}

/// Whether a statement that may not run can keep those after it from running, without failing.
fn way_out(statement: &Stmt, depth: usize) -> Flow {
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

#[cfg(test)]
mod tests {
    use super::sure_calls;

    #[test]
    fn calls_are_followed_through_names_and_functions() {
        let source = "import a as b\ndef main():\n  c = b.open()\n  c.put()\nif __name__ == '__main__':\n  main()\n";
        assert_eq!(sure_calls(source), ["a.open", "a.open.put"]);
    }

    #[test]
    fn what_may_not_run_is_left_out() {
        let doubtful =
            ["if x: a.f()", "def g(): a.f()", "try: a.f()\nexcept E: pass", "if x: exit(0)\na.f()", "x and a.f()"];
        for rest in doubtful.into_iter().chain(["a.f(", &format!("a{}", ".b".repeat(50_000))]) {
            assert_eq!(sure_calls(&format!("import a\n{rest}\n")), [""; 0], "{rest:.40}");
        }
    }
}
