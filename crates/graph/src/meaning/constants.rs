//! Parts of expressions that come out the same whatever they read.

use std::cell::Cell;

use osdc_syntax::expr::{Comparison, Expr, ExprKind, Name};
use osdc_syntax::yaml::{Scalar, Typed};
use osdc_syntax::{nearest, number};

use super::{Meaning, Sight};
use crate::flaw::either;
use crate::schema::{EVENTS, Shape};
use crate::validate::are_equal;
use crate::{File, Flaw, Harm, MAX_FINDINGS};

const MISLEADS: &str = "the expression does not test what it seems to";

const ARCHITECTURES: [(&str, &str); 3] = [("amd64", "X64"), ("x86_64", "X64"), ("aarch64", "ARM64")];

/// Why a read never equals a literal.
struct Never {
    cause: String,
    /// It looks like a slip, rather than like something left over or done on purpose.
    is_slip: bool,
    /// The literal that was probably meant, as source.
    meant: Option<String>,
}

impl<'a> File<'a> {
    pub fn constant_parts(&'a self) -> Vec<Flaw<'a>> {
        let mut flaws = Vec::new();
        for scope in self.scopes() {
            scope.expression.expr.walk(&mut |expr| match expr.kind {
                _ if flaws.len() > MAX_FINDINGS => {}
                ExprKind::Or(operands) => flaws
                    .extend(scope.falsy_choice(expr, operands).or_else(|| scope.clash(operands, Comparison::NotEqual))),
                ExprKind::And(operands) => flaws.extend(scope.clash(operands, Comparison::Equal)),
                ExprKind::Compare(operator @ (Comparison::Equal | Comparison::NotEqual), left, right) => {
                    let compare = |read, literal| scope.comparison(expr, operator, read, literal);
                    flaws.extend(compare(left, right).or_else(|| compare(right, left)));
                }
                _ => {}
            });
        }
        flaws
    }
}

fn is_falsy(expr: &Expr<'_>) -> bool {
    matches!(expr.kind, ExprKind::Null | ExprKind::Bool(false) | ExprKind::String("") | ExprKind::Number(0.0))
}

impl<'a> Sight<'a> {
    /// `c && '' || x`. In an `if`, `&& false` is how a part is switched off.
    fn falsy_choice(self, whole: &'a Expr<'a>, operands: &'a [Expr<'a>]) -> Option<Flaw<'a>> {
        let (otherwise, choices) = operands.split_last().filter(|(last, _)| !is_falsy(last))?;
        let is_switch =
            |value: &Expr<'a>| self.expression.position.is_condition() && matches!(value.kind, ExprKind::Bool(_));
        let (value, tests) = choices.iter().find_map(|choice| match choice.kind {
            ExprKind::And(parts) => parts.split_last().filter(|(value, _)| is_falsy(value) && !is_switch(value)),
            _ => None,
        })?;
        let scalar = self.expression.scalar;
        let source = |expr: &Expr<'a>| expr.range.of(scalar.text);
        // `x == '' && '' || x` takes a long way to the value that was meant.
        let names: Vec<&str> = otherwise.path().into_iter().flatten().map(|name| name.text).collect();
        let is_read = |expr: &Expr<'a>| !names.is_empty() && expr.is_path(&names);
        let asks_for_value = |test: &Expr<'a>| match test.kind {
            _ if !matches!(value.kind, ExprKind::String(_)) => false,
            ExprKind::Compare(Comparison::Equal, a, b) => is_read(a) && is_falsy(b) || is_read(b) && is_falsy(a),
            ExprKind::Not(inner) => is_read(inner),
            _ => false,
        };
        if tests.iter().any(|test| asks_for_value(test) || self.leaves_empty(test, &names)) {
            return None;
        }
        let message = format!("`{}` counts as false, so `||` never yields it", source(value));
        let mut flaw = Flaw::new(
            Harm::Sure("the value after `||` is used whatever the test says"),
            scalar.at(value.range).span(),
            message,
        )
        .help("negate the test and swap the values, or use `case()`");
        if choices.len() == 1 && matches!(otherwise.kind, ExprKind::String(_) | ExprKind::Number(_) | ExprKind::Bool(_))
        {
            let test = tests.iter().map(source).collect::<Vec<_>>().join(" && ");
            let swapped = format!("!({test}) && {} || {}", source(otherwise), source(value));
            let is_bracketed = whole.range.end > otherwise.range.end;
            flaw.meant = Some((scalar.at(whole.range), if is_bracketed { format!("({swapped})") } else { swapped }));
        }
        Some(flaw)
    }

    /// Whether the test holds only for events that lack what a path reads.
    fn leaves_empty(self, test: &Expr<'a>, path: &[&str]) -> bool {
        let ExprKind::Compare(operator, left, right) = test.kind else { return false };
        let event = [(left, right), (right, left)].into_iter().find_map(|(read, literal)| match literal.kind {
            ExprKind::String(event) if read.is_path(&["github", "event_name"]) => Some(event),
            _ => None,
        });
        let (Some(event), Some(workflow)) = (event, self.file.workflow()) else { return false };
        let filler = match path {
            ["inputs", _] if workflow.interface.is_none() => "workflow_dispatch",
            ["github", "event", "inputs", _] => "workflow_dispatch",
            ["github", "event", "pull_request", ..] | ["github", "head_ref" | "base_ref"] => "pull_request",
            _ => return false,
        };
        match operator {
            Comparison::Equal => !event.starts_with(filler),
            Comparison::NotEqual => {
                workflow.triggers.iter().map(|it| it.event.text).all(|own| own == event || !own.starts_with(filler))
                    && event.starts_with(filler)
            }
            _ => false,
        }
    }

    /// `a == 'x' && a == 'y'`, which never holds, or `a != 'x' || a != 'y'`, which always does.
    fn clash(self, operands: &'a [Expr<'a>], operator: Comparison) -> Option<Flaw<'a>> {
        let tested = |operand: &'a Expr<'a>| {
            let ExprKind::Compare(own, left, right) = operand.kind else { return None };
            let (path, text) = match (left.kind, right.kind) {
                (ExprKind::Path(path), ExprKind::String(text)) | (ExprKind::String(text), ExprKind::Path(path)) => {
                    (path, text)
                }
                _ => return None,
            };
            // A number or a boolean equals several strings that are numbers, or blank.
            let is_word = !text.trim().is_empty() && number::parse_in_expression(text.trim()).is_none();
            (own == operator).then_some((operand, path, text.to_lowercase(), is_word))
        };
        let tests: Vec<_> = operands.iter().filter_map(tested).collect();
        let (first, second) = tests.iter().enumerate().find_map(|(index, (later, path, text, is_word))| {
            let is_same_read =
                |other: &[Name<'a>]| other.len() == path.len() && other.iter().zip(*path).all(|(a, b)| a.is(b.text));
            Some((tests[..index].iter().find(|it| is_same_read(it.1) && it.2 != *text && (*is_word || it.3))?.0, later))
        })?;
        let [first, second] = [first, *second].map(|expr| self.expression.scalar.at(expr.range));
        let (message, meant) = match operator {
            Comparison::Equal => (format!("`{}` and `{}` never both hold", first.text(), second.text()), "`||`"),
            _ => (format!("one of `{}` and `{}` always holds", first.text(), second.text()), "`&&`"),
        };
        Some(Flaw::new(Harm::Likely(MISLEADS), second.span(), message).help(format!("join them with {meant}")))
    }

    fn comparison(
        self,
        whole: &Expr<'a>,
        operator: Comparison,
        read: &Expr<'a>,
        literal: &Expr<'a>,
    ) -> Option<Flaw<'a>> {
        let path = read.path()?;
        let never = match literal.kind {
            ExprKind::String(text) if !text.trim().is_empty() => self.never_text(path, text)?,
            ExprKind::Bool(true) if matches!(self.meaning(path), Meaning::Text) => Never {
                cause: "it is a string, and `'true'` does not equal `true`".to_owned(),
                is_slip: self.is_read_once(path),
                meant: Some("'true'".to_owned()),
            },
            ExprKind::Bool(false) if self.is_flag_of_action(path) => Never {
                cause: "it is a string, and `'false'` does not equal `false`".to_owned(),
                is_slip: self.is_read_once(path),
                meant: Some("'false'".to_owned()),
            },
            _ => return None,
        };
        let scalar = self.expression.scalar;
        let outcome = if operator == Comparison::Equal { "never" } else { "always" };
        let harm = if never.is_slip && !self.is_in_name() { Harm::Likely(MISLEADS) } else { Harm::Slight(MISLEADS) };
        let place = scalar.at(whole.range);
        let flaw = Flaw::new(harm, place.span(), format!("`{}` {outcome} holds", place.text())).help(never.cause);
        Some(Flaw {
            meant: never.meant.filter(|_| never.is_slip).map(|meant| (scalar.at(literal.range), meant)),
            ..flaw
        })
    }

    /// An empty string does equal `false`, but an input that defaults to `true` or `false` is not empty.
    fn is_flag_of_action(self, path: &[Name<'a>]) -> bool {
        let ([context, name], Some(_)) = (path, self.file.action()) else { return false };
        let default = self.file.interface().and_then(|it| it.input(name.text)?.default?.text());
        context.is("inputs") && matches!(default, Some("true" | "false"))
    }

    /// One that is read twice is being tried as a string and as a boolean.
    fn is_read_once(self, path: &[Name<'a>]) -> bool {
        let (names, count) = (path.iter().map(|name| name.text).collect::<Vec<_>>(), Cell::new(0));
        self.expression.expr.walk(&mut |expr| count.set(count.get() + usize::from(expr.is_path(&names))));
        count.get() == 1
    }

    fn never_text(self, path: &[Name<'a>], text: &str) -> Option<Never> {
        let quoted = |word: &str| format!("'{}'", word.replace('\'', "''"));
        let slip = |cause: &str, meant: Option<String>| Some(Never { cause: cause.to_owned(), is_slip: true, meant });
        let is_in = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
        match self.meaning(path) {
            Meaning::Bool if number::parse_in_expression(text.trim()).is_none() => Some(Never {
                cause: "it is a boolean, which equals no such string".to_owned(),
                is_slip: self.is_read_once(path),
                meant: is_in(&["true", "false"]).then(|| text.to_ascii_lowercase()),
            }),
            Meaning::Word(words) if !is_in(words) => slip(
                &format!("it is {}", either(words.iter().copied())),
                nearest(text, words.iter().copied()).map(quoted),
            ),
            Meaning::Architecture => {
                let (_, meant) = ARCHITECTURES.into_iter().find(|(other_name, _)| is_in(&[other_name]))?;
                slip(&format!("GitHub calls that `{meant}`"), Some(quoted(meant)))
            }
            Meaning::Object | Meaning::Array => slip("it is an object or an array, which equals no string", None),
            Meaning::EventName if is_in(&["workflow_call"]) => {
                slip("a called workflow sees the event of its caller", None)
            }
            Meaning::EventName if !EVENTS.iter().any(|event| is_in(&[event.0])) => {
                slip("there is no such event", Some(quoted(nearest(text, Shape::Event.words())?)))
            }
            Meaning::FullRef | Meaning::ShortRef if text.contains('*') => {
                slip("`==` takes no pattern; use `startsWith()`", None)
            }
            Meaning::FullRef if !text.to_ascii_lowercase().starts_with("refs/") => {
                slip("it starts with `refs/`; the bare name is in `github.ref_name`", None)
            }
            Meaning::ShortRef => {
                let bare = text.strip_prefix("refs/heads/").or(text.strip_prefix("refs/tags/"))?;
                slip("it is the bare name, without `refs/`", Some(quoted(bare)))
            }
            Meaning::Written(values) if !values.is_empty() && !self.is_repeated() => never_written(&values, text, path),
            _ => None,
        }
    }
}

/// A test for a row that has since been removed is common, and harmless.
fn never_written(values: &[&Scalar<'_>], text: &str, path: &[Name<'_>]) -> Option<Never> {
    // The options of a dispatch arrive as text.
    let is_equal =
        |value: &&Scalar<'_>| are_equal((Typed::String, text), value) || path[0].is("inputs") && value.is(text);
    if values.iter().any(is_equal) {
        return None;
    }
    if let Some(value) = values.iter().find(|value| value.is(text)) {
        let cause = format!("`{}` is written without quotes, so it is not a string", value.text);
        return Some(Never { cause, is_slip: true, meant: Some(value.text.to_ascii_lowercase()) });
    }
    let mut words: Vec<&str> = values.iter().map(|value| value.text).collect();
    words.sort_unstable();
    words.dedup();
    let letters = |word: &str| word.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
    let is_other_version = |word: &&str| letters(word) == letters(text) && text.contains(|c: char| c.is_ascii_digit());
    let near =
        nearest(text, words.iter().copied()).filter(|near| text.len() > 4 && near.len().abs_diff(text.len()) <= 1);
    let is_slip = near.is_some() && !words.iter().any(is_other_version);
    Some(Never { cause: format!("it is {}", either(words.into_iter().take(12))), is_slip, meant: None })
}
