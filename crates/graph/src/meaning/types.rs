//! Objects used as text, and scalars used as objects.

use osdc_syntax::expr::{Expr, ExprKind, Function};

use super::{Meaning, Sight};
use crate::{File, Flaw, Harm, MAX_FINDINGS};

const FAILS_THE_JOB: Harm = Harm::Sure("the job fails when GitHub evaluates it");

impl<'a> File<'a> {
    pub fn type_flaws(&'a self) -> Vec<Flaw<'a>> {
        let mut flaws = Vec::new();
        for scope in self.scopes() {
            let expression = scope.expression;
            let is_part = expression.scalar.template().is_some_and(|template| template.parts.len() > 1);
            if (is_part || expression.must_be_scalar) && !expression.position.is_condition() {
                flaws.extend(scope.as_text(expression.expr, is_part));
            }
            flaws.extend(scope.text_as_matrix());
            expression.expr.walk(&mut |expr| match expr.kind {
                ExprKind::Call(Function::Format, arguments) => {
                    flaws.extend(arguments.iter().filter_map(|argument| scope.as_text(argument, true)));
                    flaws.extend(scope.missing_argument(arguments));
                }
                ExprKind::Call(Function::FromJson, [text]) => flaws.extend(scope.broken_json(text)),
                _ => flaws.extend(scope.dereference(expr)),
            });
            if flaws.len() > MAX_FINDINGS {
                break;
            }
        }
        flaws
    }
}

impl<'a> Sight<'a> {
    /// The part of `expr` that makes its result an object or an array, and which of the two.
    fn collection(self, expr: &'a Expr<'a>) -> Option<(&'a Expr<'a>, Meaning<'a>)> {
        let meaning = match expr.kind {
            ExprKind::Or(operands) => return operands.iter().find_map(|operand| self.collection(operand)),
            ExprKind::And(operands) => return self.collection(operands.last()?),
            ExprKind::Path(path) => self.meaning(path),
            ExprKind::Wildcard(_) => Meaning::Array,
            ExprKind::Index(base, _) if is_filtered(base) => Meaning::Array,
            ExprKind::Call(Function::FromJson, [Expr { kind: ExprKind::String(json), .. }]) => {
                match json.trim_start().chars().next()? {
                    '[' => Meaning::Array,
                    '{' => Meaning::Object,
                    _ => return None,
                }
            }
            _ => return None,
        };
        matches!(meaning, Meaning::Object | Meaning::Array).then_some((expr, meaning))
    }

    /// GitHub prints a collection that is joined to text as a word, and refuses one that stands alone.
    fn as_text(self, expr: &'a Expr<'a>, is_joined: bool) -> Option<Flaw<'a>> {
        let (found, meaning) = self.collection(expr)?;
        let (kind, printed, help) = match meaning {
            Meaning::Array => ("an array", "the text holds the word `Array`", "use `join()` or `toJSON()`"),
            _ => ("an object", "the text holds the word `Object`", "read one of its properties, or use `toJSON()`"),
        };
        let harm = match is_joined {
            true if self.is_in_name() || self.is_only_tested(expr) => Harm::Slight(printed),
            true => Harm::Likely(printed),
            false if self.key().ends_with("name") => Harm::Slight("the name is not shown as written"),
            false => FAILS_THE_JOB,
        };
        let place = self.expression.scalar.at(found.range);
        Some(Flaw::new(harm, place.span(), format!("`{}` is {kind}, but is used as text", place.text())).help(help))
    }

    /// A text stays one, even if it holds the JSON of a matrix or of an axis.
    fn text_as_matrix(self) -> Option<Flaw<'a>> {
        let (matrix, scalar) = (self.job?.matrix?, self.expression.scalar);
        let mut collections = matrix.entries().iter().map(|entry| entry.value).chain([matrix]);
        let path = scalar.template()?.sole()?.path()?;
        if !collections.any(|node| node.span() == scalar.span) || !matches!(self.meaning(path), Meaning::Text) {
            return None;
        }
        let read = scalar.at(self.expression.expr.range);
        let message = format!("`{}` is text, which a matrix does not take here", read.text());
        Some(Flaw::new(FAILS_THE_JOB, read.span(), message).help(format!("write `fromJSON({})`", read.text())))
    }

    /// A shell's test for an empty text, which any word passes.
    fn is_only_tested(self, expr: &Expr<'a>) -> bool {
        let (text, range) = (self.expression.scalar.text, expr.range.range());
        let before = text.get(..range.start).unwrap_or_default().trim_end_matches([' ', '"', '\'', '$', '{']);
        let after = text.get(range.end..).unwrap_or_default().trim_start_matches([' ', '"', '\'', '}']);
        self.key() == "run" && ["[", " -n", " -z"].iter().any(|it| before.ends_with(it)) && after.starts_with(']')
    }

    /// A placeholder of `format()` that has nothing to stand for.
    fn missing_argument(self, arguments: &'a [Expr<'a>]) -> Option<Flaw<'a>> {
        let (Expr { kind: ExprKind::String(pattern), range }, values) = arguments.split_first()? else { return None };
        let indices = pattern.split("{{").flat_map(|part| part.split('{').skip(1));
        let index =
            indices.filter_map(|it| it.split_once('}')?.0.parse::<usize>().ok()).find(|it| *it >= values.len())?;
        let message = format!("`format()` is given no value for `{{{index}}}`");
        let flaw = Flaw::new(FAILS_THE_JOB, self.expression.scalar.at(*range).span(), message);
        Some(flaw.help("placeholders count from `{0}`, and `{{` stands for a brace"))
    }

    /// GitHub's reader also takes single quotes and a comma at the end, so only what is cut short is surely wrong.
    fn broken_json(self, argument: &'a Expr<'a>) -> Option<Flaw<'a>> {
        let ExprKind::String(text) = argument.kind else { return None };
        let error = serde_json::from_str::<serde_json::Value>(text).err().filter(serde_json::Error::is_eof)?;
        let span = self.expression.scalar.at(argument.range).span();
        let flaw = Flaw::new(FAILS_THE_JOB, span, "`fromJSON()` is given JSON that is cut short".to_owned());
        Some(flaw.help(error.to_string()))
    }

    fn dereference(self, expr: &'a Expr<'a>) -> Option<Flaw<'a>> {
        let (path, length) = match expr.kind {
            ExprKind::Path(path) => match self.meaning(path) {
                Meaning::InsideScalar(length) => (path, length),
                _ => return None,
            },
            ExprKind::Index(base, _) | ExprKind::Wildcard(base) => {
                let path = base.path()?;
                let is_scalar =
                    matches!(self.meaning(path), Meaning::Text | Meaning::Bool | Meaning::Scalar | Meaning::Written(_));
                is_scalar.then_some((path, path.len()))?
            }
            _ => return None,
        };
        let scalar = path[..length].iter().map(|name| name.text).collect::<Vec<_>>().join(".");
        let empty = "the value is silently empty";
        let harm = if self.is_in_name() { Harm::Slight(empty) } else { Harm::Likely(empty) };
        let flaw = Flaw::new(
            harm,
            self.expression.scalar.at(expr.range).span(),
            format!("`{scalar}` is a scalar, and has no properties"),
        );
        Some(if path[0].is("github") && length == 2 {
            flaw
        } else {
            flaw.help(format!("if it holds JSON, read from `fromJSON({scalar})`"))
        })
    }
}

/// After `.*`, a property is read from each item.
fn is_filtered(expr: &Expr<'_>) -> bool {
    match expr.kind {
        ExprKind::Wildcard(_) => true,
        ExprKind::Index(base, _) => is_filtered(base),
        _ => false,
    }
}
