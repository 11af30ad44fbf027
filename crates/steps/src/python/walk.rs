//! Goes through a module's tree, and writes down its deeds.

use std::sync::Arc;

use ruff_python_ast::visitor::{Visitor, walk_expr, walk_stmt};
use ruff_python_ast::{Expr, ExprCall, ExprContext, Stmt, StmtFunctionDef};
use rustc_hash::{FxHashMap, FxHashSet};

use super::commands::{OnFailure, changed_variable, forwarding_call, has_spread, shell_of, starter, text_of};
use super::exits::{Flow, asks_for_main, is_suppressing, way_out};
use super::{Deed, DeedKind, Module, OWN};

/// The parts of a dotted name.
const MAX_PARTS: usize = 12;

#[derive(Default)]
struct Walk<'t> {
    /// The full name of what each variable of the module holds.
    globals: FxHashMap<&'t str, String>,
    /// The same inside a function, where an empty one hides the module's.
    locals: Option<FxHashMap<&'t str, String>>,
    /// Each with its name, and with its class if it is a method.
    pending: Vec<(String, &'t StmtFunctionDef, Option<String>)>,
    /// The functions that may end the program without failing it.
    exiting: FxHashSet<String>,
    /// The functions that only start their first argument as a command.
    starters: FxHashMap<String, OnFailure>,
    /// The variables of this scope that hold a command, each with whether it was surely assigned.
    commands: FxHashMap<&'t str, (Arc<str>, bool)>,
    deeds: Vec<Deed>,
    is_in_doubt: bool,
    is_of_main: bool,
}

pub(super) fn module(body: &[Stmt]) -> Module {
    let mut walk = Walk::default();
    walk.visit_body(body);
    let mut module = Module { top: std::mem::take(&mut walk.deeds), ..Module::default() };
    while let Some((name, function, class)) = walk.pending.pop() {
        let parameters = function.parameters.iter().map(|it| (it.name().as_str(), String::new()));
        walk.locals = Some(parameters.chain(class.map(|class| ("self", format!("{OWN}{class}")))).collect());
        // A decorator may catch what it raises, or never call it.
        (walk.is_in_doubt, walk.is_of_main) = (function.is_async || !function.decorator_list.is_empty(), false);
        walk.commands.clear();
        walk.visit_body(&function.body);
        module.functions.entry(name).or_insert(std::mem::take(&mut walk.deeds));
    }
    module
}

impl<'t> Walk<'t> {
    fn note(&mut self, action: DeedKind) {
        self.deeds.push(Deed { action, is_sure: !self.is_in_doubt, is_of_main: self.is_of_main });
    }

    fn doubtfully(&mut self, task: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.is_in_doubt, true);
        task(self);
        self.is_in_doubt = outer;
    }

    fn bind(&mut self, variable: &'t str, value: String) {
        self.locals.as_mut().unwrap_or(&mut self.globals).insert(variable, value);
    }

    fn define(&mut self, name: String, function: &'t StmtFunctionDef, class: Option<String>) {
        if function.body.iter().any(|statement| way_out(statement, 0) == Flow::MayExit) {
            self.exiting.insert(format!("{OWN}{name}"));
        }
        let forwarding = forwarding_call(function).filter(|_| class.is_none() && !self.is_in_doubt);
        let on_failure = forwarding.and_then(|call| starter(&self.name_of(&call.func, MAX_PARTS)?, call));
        self.starters.remove(&format!("{OWN}{name}"));
        self.starters.extend(on_failure.map(|it| (format!("{OWN}{name}"), it)));
        self.pending.push((name, function, class));
    }

    fn name_of(&self, expression: &Expr, parts: usize) -> Option<String> {
        let parts = parts.checked_sub(1)?;
        match expression {
            Expr::Name(name) => {
                let local = self.locals.as_ref().and_then(|locals| locals.get(name.id.as_str()));
                local.or(self.globals.get(name.id.as_str())).filter(|it| !it.is_empty() && it.len() < 200).cloned()
            }
            Expr::Attribute(it) => Some(format!("{}.{}", self.name_of(&it.value, parts)?, it.attr)),
            // What is spread into a call may make its result anything, as keys do for a client.
            Expr::Call(call) if call.arguments.keywords.iter().all(|it| it.arg.is_some()) => {
                self.name_of(&call.func, parts)
            }
            _ => None,
        }
    }

    fn start(&mut self, call: &ExprCall, on_failure: OnFailure) {
        let command = match call.arguments.args.first() {
            Some(Expr::Name(name)) => self.commands.get(name.id.as_str()).cloned(),
            written => written.and_then(|it| Some((shell_of(it)?.into(), !has_spread(it)))),
        };
        let Some((shell, is_only_value)) = command else { return };
        let is_sure = is_only_value && !self.is_in_doubt && on_failure == OnFailure::Raises;
        self.deeds.push(Deed { action: DeedKind::Runs(shell), is_sure, is_of_main: self.is_of_main });
    }

    fn call(&mut self, call: &ExprCall, name: String) {
        let keywords = || call.arguments.keywords.iter();
        if let Some(on_failure) = starter(&name, call).or(self.starters.get(&name).copied()) {
            self.start(call, on_failure);
        } else if name.starts_with(OWN) {
            // It may change a list that it is handed, or a variable of the module.
            let is_handed = |variable: &str| {
                call.arguments.args.iter().any(|it| it.as_name_expr().is_some_and(|it| it.id == variable))
            };
            let is_in_function = self.locals.is_some();
            self.commands.retain(|variable, _| is_in_function && !is_handed(variable));
        }
        if matches!(name.as_str(), "os.environ.setdefault" | "os.environ.update" | "os.putenv")
            || name.starts_with("dotenv.")
        {
            self.note(DeedKind::Exports);
        }
        let (may_exit, has_more) = (self.exiting.contains(&name), keywords().any(|it| it.arg.is_none()));
        let action = DeedKind::Calls(name, keywords().filter_map(|it| Some(it.arg.as_ref()?.to_string())).collect());
        self.deeds.push(Deed { action, is_sure: !self.is_in_doubt && !has_more, is_of_main: self.is_of_main });
        self.is_in_doubt |= may_exit;
    }
}

impl<'t> Visitor<'t> for Walk<'t> {
    fn visit_stmt(&mut self, statement: &'t Stmt) {
        match statement {
            Stmt::Import(import) => {
                for alias in &import.names {
                    let first = alias.name.split('.').next().unwrap_or_default();
                    let (own, meaning) =
                        alias.asname.as_ref().map_or((first, first), |own| (own.as_str(), alias.name.as_str()));
                    self.bind(own, meaning.to_owned());
                    self.note(DeedKind::Imports(alias.name.to_string()));
                }
            }
            Stmt::ImportFrom(import) => {
                let module = import.module.as_ref().map(|module| format!("{module}.")).unwrap_or_default();
                for alias in &import.names {
                    let name = format!("{}{module}{}", ".".repeat(import.level as usize), alias.name);
                    self.bind(alias.asname.as_ref().unwrap_or(&alias.name).as_str(), name.clone());
                    self.note(DeedKind::Imports(name));
                }
            }
            Stmt::FunctionDef(function) => {
                self.bind(function.name.as_str(), format!("{OWN}{}", function.name));
                self.define(function.name.to_string(), function, None);
            }
            Stmt::ClassDef(class) => {
                self.bind(class.name.as_str(), format!("{OWN}{}", class.name));
                for method in class.body.iter().filter_map(Stmt::as_function_def_stmt) {
                    let name = format!("{}.{}", class.name, method.name);
                    self.define(name.trim_end_matches(".__init__").to_owned(), method, Some(class.name.to_string()));
                }
            }
            // This stands in for a module that could not be imported, and the code that uses the name expects the module.
            Stmt::Assign(assignment) if self.is_in_doubt && assignment.value.is_none_literal_expr() => {}
            Stmt::Assign(assignment) => {
                walk_stmt(self, statement);
                let value = self.name_of(&assignment.value, MAX_PARTS).unwrap_or_default();
                for target in assignment.targets.iter().filter_map(Expr::as_name_expr) {
                    self.commands.extend(shell_of(&assignment.value).map(|shell| {
                        (target.id.as_str(), (shell.into(), !self.is_in_doubt && !has_spread(&assignment.value)))
                    }));
                    self.bind(target.id.as_str(), value.clone());
                }
            }
            Stmt::If(branch) if asks_for_main(&branch.test) => {
                let outer = std::mem::replace(&mut self.is_of_main, true);
                self.visit_body(&branch.body);
                self.is_of_main = outer;
            }
            Stmt::With(with) if !with.items.iter().any(|it| is_suppressing(&it.context_expr)) => {
                walk_stmt(self, statement)
            }
            Stmt::Try(attempt) if attempt.handlers.is_empty() => walk_stmt(self, statement),
            Stmt::Expr(_) | Stmt::Return(_) | Stmt::AnnAssign(_) | Stmt::AugAssign(_) => walk_stmt(self, statement),
            _ => self.doubtfully(|walk| walk_stmt(walk, statement)),
        }
        self.is_in_doubt = self.is_in_doubt || way_out(statement, 0) != Flow::GoesOn;
    }

    fn visit_expr(&mut self, expression: &'t Expr) {
        match expression {
            Expr::BoolOp(_)
            | Expr::If(_)
            | Expr::Lambda(_)
            | Expr::Generator(_)
            | Expr::ListComp(_)
            | Expr::SetComp(_)
            | Expr::DictComp(_) => {
                return self.doubtfully(|walk| walk_expr(walk, expression));
            }
            _ => walk_expr(self, expression),
        }
        if let Some(name) = changed_variable(expression) {
            self.commands.remove(name);
        }
        match expression {
            Expr::Call(call) => self.name_of(&call.func, MAX_PARTS).into_iter().for_each(|name| self.call(call, name)),
            Expr::Subscript(item) if self.name_of(&item.value, MAX_PARTS).as_deref() == Some("os.environ") => {
                match (item.ctx, item.slice.as_string_literal_expr()) {
                    (ExprContext::Load, Some(name)) => self.note(DeedKind::Reads(name.value.to_string())),
                    (ExprContext::Load, None) => {}
                    _ => self.note(DeedKind::Exports),
                }
            }
            // A command is often put together far from where it is run.
            Expr::StringLiteral(_) | Expr::FString(_) if self.globals.contains_key("subprocess") => {
                let text = text_of(expression).unwrap_or_default();
                if let Some(script) =
                    text.split_whitespace().find(|word| word.starts_with("./") && word.ends_with(".sh"))
                {
                    self.doubtfully(|walk| walk.note(DeedKind::Runs(script.into())));
                }
            }
            _ => {}
        }
    }
}
