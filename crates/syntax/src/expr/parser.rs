//! Recursive descent over the tokens, within GitHub's limits.

use super::lexer::{Lexer, Token};
use super::{Comparison, Error, Expr, ExprKind, FUNCTIONS, Function, Name};
use crate::{Arena, TextRange, nearest, number};

pub const MAX_DEPTH: usize = 50;
pub const MAX_LENGTH: usize = 21_000;
/// Parentheses add no depth to the tree, but they do to the stack.
const MAX_RECURSION: usize = 200;

/// Parses the part of `text` in `range`.
pub fn parse<'a>(arena: &Arena<'a>, text: &'a str, range: TextRange) -> Result<Expr<'a>, Error<'a>> {
    let source = range.of(text);
    if source.len() > MAX_LENGTH && source.chars().count() > MAX_LENGTH {
        return Err(Error { message: "the expression is longer than GitHub's 21,000 characters", range });
    }
    if source.trim_start().is_empty() {
        return Err(Error { message: "the expression is empty", range });
    }
    let mut lexer = Lexer::new(&text[..range.end as usize], range.start as usize);
    let (token, at) = lexer.next();
    let mut parser = Parser { arena, text, lexer, token, at, whole: range, recursion: 0 };
    let parsed = parser.or()?;
    if parser.token == Token::End { Ok(parsed.expr) } else { Err(parser.unexpected()) }
}

/// Parses the text of the string literal at `literal`, with ranges that still point into `text`. To keep them so, each
/// doubled quote becomes a quote and a space. That fails only if a string in there holds a quote itself.
pub fn parse_quoted<'a>(arena: &Arena<'a>, text: &'a str, literal: TextRange) -> Option<Expr<'a>> {
    let inside = TextRange { start: literal.start + 1, end: literal.end.checked_sub(1)? };
    let mut plain = text.get(..inside.start as usize)?.to_owned();
    for (index, piece) in inside.of(text).split("''").enumerate() {
        plain += if index == 0 { "" } else { ["' ", " '"][index % 2] };
        plain += piece;
    }
    parse(arena, arena.str(&plain), inside).ok()
}

#[derive(Clone, Copy)]
struct Parsed<'a> {
    expr: Expr<'a>,
    depth: usize,
}

type ParseResult<'a> = Result<Parsed<'a>, Error<'a>>;

struct Parser<'a, 'b> {
    arena: &'b Arena<'a>,
    text: &'a str,
    lexer: Lexer<'a>,
    token: Token,
    at: TextRange,
    whole: TextRange,
    recursion: usize,
}

impl<'a> Parser<'a, '_> {
    fn advance(&mut self) -> TextRange {
        let taken = self.at;
        (self.token, self.at) = self.lexer.next();
        taken
    }

    fn eat(&mut self, mark: u8) -> Option<TextRange> {
        (self.token == Token::Punctuation(mark)).then(|| self.advance())
    }

    fn expect(&mut self, mark: u8) -> Result<TextRange, Error<'a>> {
        self.eat(mark).ok_or_else(|| self.unexpected())
    }

    fn error(&self, range: TextRange, message: String) -> Error<'a> {
        Error { message: self.arena.str(&message), range }
    }

    fn unexpected(&self) -> Error<'a> {
        let found = self.at.of(self.text);
        match self.token {
            Token::End => Error { message: "the expression ends too early", range: self.whole },
            Token::UnclosedString => Error { message: "this string has no closing quote", range: self.at },
            _ if found.starts_with('"') => {
                Error { message: "strings in expressions take single quotes", range: self.at }
            }
            _ => self.error(self.at, format!("unexpected `{found}` in the expression")),
        }
    }

    fn too_deep(&self) -> Error<'a> {
        Error { message: "the expression nests deeper than GitHub's 50 levels", range: self.whole }
    }

    fn node(&self, kind: ExprKind<'a>, range: TextRange, depth_below: usize) -> ParseResult<'a> {
        if depth_below >= MAX_DEPTH {
            return Err(self.too_deep());
        }
        Ok(Parsed { expr: Expr { kind, range }, depth: depth_below + 1 })
    }

    fn or(&mut self) -> ParseResult<'a> {
        self.chain(Token::Or, ExprKind::Or, |parser| parser.chain(Token::And, ExprKind::And, Self::equality))
    }

    fn chain(
        &mut self,
        operator: Token,
        make: fn(&'a [Expr<'a>]) -> ExprKind<'a>,
        operand: impl Fn(&mut Self) -> ParseResult<'a>,
    ) -> ParseResult<'a> {
        let first = operand(self)?;
        if self.token != operator {
            return Ok(first);
        }
        let (mut operands, mut depth, mut range) = (vec![first.expr], first.depth, first.expr.range);
        while self.token == operator {
            self.advance();
            let next = operand(self)?;
            operands.push(next.expr);
            (depth, range) = (depth.max(next.depth), range.to(next.expr.range));
        }
        self.node(make(self.arena.slice(&operands)), range, depth)
    }

    fn equality(&mut self) -> ParseResult<'a> {
        self.comparisons(true, |parser| parser.comparisons(false, Self::unary))
    }

    fn comparisons(&mut self, equality: bool, operand: impl Fn(&mut Self) -> ParseResult<'a>) -> ParseResult<'a> {
        let mut left = operand(self)?;
        while let Token::Compare(operator) = self.token
            && matches!(operator, Comparison::Equal | Comparison::NotEqual) == equality
        {
            self.advance();
            let right = operand(self)?;
            let kind = ExprKind::Compare(operator, self.arena.alloc(left.expr), self.arena.alloc(right.expr));
            left = self.node(kind, left.expr.range.to(right.expr.range), left.depth.max(right.depth))?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> ParseResult<'a> {
        self.recursion += 1;
        if self.recursion > MAX_RECURSION {
            return Err(self.too_deep());
        }
        let parsed = match self.eat(b'!') {
            Some(bang) => {
                let inner = self.unary()?;
                self.node(ExprKind::Not(self.arena.alloc(inner.expr)), bang.to(inner.expr.range), inner.depth)
            }
            None => self.postfix(),
        };
        self.recursion -= 1;
        parsed
    }

    fn postfix(&mut self) -> ParseResult<'a> {
        let mut base = self.primary()?;
        if let ExprKind::Path(&[context]) = base.expr.kind {
            base = self.dotted_path(context, base)?;
        }
        loop {
            let (index, end) = if self.eat(b'.').is_some() {
                let at = self.at;
                let name = self.node(ExprKind::String(at.of(self.text)), at, 0)?;
                match self.token {
                    Token::Word => (Some(name), self.advance()),
                    _ => (None, self.expect(b'*')?),
                }
            } else if self.eat(b'[').is_some() {
                let index = if self.eat(b'*').is_some() { None } else { Some(self.or()?) };
                (index, self.expect(b']')?)
            } else {
                return Ok(base);
            };
            let kind = match (base.expr.kind, index.map(|index| index.expr)) {
                (ExprKind::Path(path), Some(Expr { kind: ExprKind::String(text), range })) => {
                    let quote = u32::from(range.of(self.text).starts_with('\''));
                    let range = TextRange { start: range.start + quote, end: range.end - quote };
                    let longer = (0..path.len() + 1).map(|at| path.get(at).copied().unwrap_or(Name { text, range }));
                    ExprKind::Path(self.arena.collect(longer))
                }
                (_, Some(index)) => ExprKind::Index(self.arena.alloc(base.expr), self.arena.alloc(index)),
                (_, None) => ExprKind::Wildcard(self.arena.alloc(base.expr)),
            };
            base = self.node(kind, base.expr.range.to(end), base.depth.max(index.map_or(0, |index| index.depth)))?;
        }
    }

    /// Takes the names that follow a context all at once, which most references consist of.
    fn dotted_path(&mut self, context: Name<'a>, start: Parsed<'a>) -> ParseResult<'a> {
        let (mut names, mut count) = ([context; 6], 1);
        while count < names.len() && self.token == Token::Punctuation(b'.') {
            let mut ahead = self.lexer.clone();
            let (Token::Word, range) = ahead.next() else { break };
            (names[count], self.lexer) = (Name { text: range.of(self.text), range }, ahead);
            count += 1;
            self.advance();
        }
        if count == 1 {
            return Ok(start);
        }
        self.node(
            ExprKind::Path(self.arena.slice(&names[..count])),
            start.expr.range.to(names[count - 1].range),
            count - 1,
        )
    }

    fn primary(&mut self) -> ParseResult<'a> {
        let range = self.at;
        let source = range.of(self.text);
        let kind = match self.token {
            Token::Punctuation(b'(') => {
                self.advance();
                let mut inner = self.or()?;
                inner.expr.range = range.to(self.expect(b')')?);
                return Ok(inner);
            }
            Token::Number(value) => ExprKind::Number(value),
            Token::String => match &source[1..source.len() - 1] {
                escaped if escaped.contains('\'') => ExprKind::String(self.arena.str(&escaped.replace("''", "'"))),
                plain => ExprKind::String(plain),
            },
            Token::Word => match source {
                "null" => ExprKind::Null,
                "true" | "True" | "TRUE" => ExprKind::Bool(true),
                "false" | "False" | "FALSE" => ExprKind::Bool(false),
                "NaN" | "Infinity" => ExprKind::Number(number::parse_in_expression(source).unwrap_or(f64::NAN)),
                text => ExprKind::Path(self.arena.slice(&[Name { text, range }])),
            },
            _ => return Err(self.unexpected()),
        };
        self.advance();
        if matches!(kind, ExprKind::Path(_)) && self.eat(b'(').is_some() {
            return self.call(source, range);
        }
        self.node(kind, range, 0)
    }

    fn call(&mut self, name: &str, at: TextRange) -> ParseResult<'a> {
        let Some(&(name, function, least, most)) = FUNCTIONS.iter().find(|entry| entry.0.eq_ignore_ascii_case(name))
        else {
            let near = nearest(name, FUNCTIONS.map(|entry| entry.0));
            let hint = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
            return Err(self.error(at, format!("there is no function `{name}`{hint}")));
        };
        let (mut arguments, mut depth) = (Vec::new(), 0);
        while self.token != Token::Punctuation(b')') {
            if !arguments.is_empty() {
                self.expect(b',')?;
            }
            let argument = self.or()?;
            depth = depth.max(argument.depth);
            arguments.push(argument.expr);
        }
        let (range, count) = (at.to(self.advance()), arguments.len());
        if count < least || count > most {
            let (word, bound) = if count < least { ("at least ", least) } else { ("at most ", most) };
            let word = if least == most { "" } else { word };
            return Err(self.error(range, format!("`{name}` takes {word}{bound} argument(s), not {count}")));
        }
        if function == Function::Case && count % 2 == 0 {
            return Err(Error { message: "`case` takes pairs of a condition and a value, then a default", range });
        }
        self.node(ExprKind::Call(function, self.arena.slice(&arguments)), range, depth)
    }
}
