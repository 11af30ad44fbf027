//! The built-in functions.

use osdc_syntax::expr::{Expr, Function};

use super::{Evaluated, Evaluator, Failure, compare, json};
use crate::text::Pieces;
use crate::{Data, Hole, Piece, Truth, Value};

pub(super) fn is_test(function: Function) -> bool {
    matches!(function, Function::Contains | Function::StartsWith | Function::EndsWith | Function::Status(_))
}

impl<'a> Evaluator<'_, 'a> {
    pub(super) fn call(&mut self, function: Function, arguments: &'a [Expr<'a>]) -> Evaluated<'a> {
        Ok(match (function, arguments) {
            (Function::Status(status), _) => self.scope.status(status).into(),
            (Function::HashFiles, _) => Value::some_text(self.scope.arena(), Hole::Other),
            (Function::Case, _) => self.case(arguments)?,
            (Function::Format, [pattern, rest @ ..]) => self.format(pattern, rest)?,
            (Function::Join, [list, separator @ ..]) => self.join(list, separator.first())?,
            (Function::ToJson, [value]) => {
                let value = self.value(value)?;
                self.encode(value)?
            }
            (Function::FromJson, [text]) => {
                let text = self.value(text)?;
                if let Data::Text(text) = text.data {
                    self.scope.spend(text.len() / 8);
                }
                json::parse(self.scope.arena(), text).ok_or(Failure::BadJson)?
            }
            (_, [left, right]) => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                let arena = self.scope.arena();
                match function {
                    Function::Contains => compare::contains(arena, left, right),
                    _ if left.is_collection() || right.is_collection() => Truth::No,
                    _ => compare::has_affix(
                        left.bare_text(arena),
                        right.bare_text(arena),
                        function == Function::EndsWith,
                    ),
                }
                .into()
            }
            _ => Value::unknown(Hole::Other),
        })
    }

    fn encode(&mut self, value: Value<'a>) -> Evaluated<'a> {
        if value.is_collection() {
            return Ok(Data::Json(self.scope.arena().alloc(value)).into());
        }
        // Printed at once, so that strings inside strings cannot grow unchecked.
        let mut pieces = Pieces::new();
        json::print(self.scope.arena(), value, &mut pieces);
        self.finish(&pieces)
    }

    fn case(&mut self, arguments: &'a [Expr<'a>]) -> Evaluated<'a> {
        let (pairs, default) = arguments.as_chunks();
        for [condition, result] in pairs {
            let value = self.value(condition)?;
            let holds = match value.data {
                Data::Bool(holds) => holds,
                Data::Unknown(_) => self.scope.guess(self.scalar, condition),
                _ => return Err(Failure::CaseNeedsBoolean),
            };
            if holds {
                return self.value(result);
            }
        }
        default.first().map_or(Ok(Value::NULL), |default| self.value(default))
    }

    fn format(&mut self, pattern: &'a Expr<'a>, arguments: &'a [Expr<'a>]) -> Evaluated<'a> {
        let pattern = self.value(pattern)?.text(self.scope.arena());
        let Some(text) = pattern.known() else { return Ok(Value::some_text(self.scope.arena(), Hole::Other)) };
        let (mut pieces, mut offset) = (Pieces::new(), 0);
        let mut values = vec![None; arguments.len()];
        while let Some(brace) = text[offset..].find(['{', '}']).map(|at| offset + at) {
            let rest = &text[brace..];
            if rest.starts_with("{{") || rest.starts_with("}}") {
                pieces.extend(pattern.pieces_in(offset..brace + 1));
                offset = brace + 2;
                continue;
            }
            let (digits, _) = rest.strip_prefix('{').and_then(|rest| rest.split_once('}')).ok_or(Failure::BadFormat)?;
            let index =
                digits.parse::<usize>().ok().filter(|index| *index < arguments.len() && !digits.starts_with('+'));
            let index = index.ok_or(Failure::BadFormat)?;
            let value = match values[index] {
                Some(value) => value,
                None => *values[index].insert(self.value(&arguments[index])?),
            };
            pieces.extend(pattern.pieces_in(offset..brace));
            self.append(value, &mut pieces)?;
            offset = brace + digits.len() + 2;
        }
        pieces.extend(pattern.pieces_in(offset..text.len()));
        self.finish(&pieces)
    }

    fn join(&mut self, list: &'a Expr<'a>, separator: Option<&'a Expr<'a>>) -> Evaluated<'a> {
        let list = self.value(list)?;
        let Some(items) = list.items() else {
            return Ok(if list.is_collection() { Value::empty() } else { list.into_string(self.scope.arena()) });
        };
        let separator = separator.map(|separator| self.value(separator)).transpose()?;
        let separator = separator.filter(|separator| !separator.is_collection());
        let mut pieces = Pieces::new();
        for (index, item) in items.iter().enumerate() {
            match separator {
                _ if index == 0 => {}
                Some(separator) => self.append(separator, &mut pieces)?,
                None => pieces.push(Piece::computed(",")),
            }
            self.append(*item, &mut pieces)?;
        }
        self.finish(&pieces)
    }
}
