//! `fromJSON` and `toJSON` over text with holes, keeping where each string was written.
//!
//! The reader also takes the flow YAML of a `test-matrix`: bare words, single quotes, trailing commas, comments.

use std::ops::Range;

use osdc_syntax::{Arena, number};
use smallvec::SmallVec;

use crate::text::Pieces;
use crate::{Data, Hole, Member, Piece, Text, Value};

const MAX_DEPTH: usize = 64;

/// Gives nothing for text that is surely not data.
pub(crate) fn parse<'a>(arena: &Arena<'a>, value: Value<'a>) -> Option<Value<'a>> {
    let text = match (value.data, value.hole()) {
        (_, Some(hole)) => return Some(Value::unknown(hole)),
        (Data::Json(inner), _) => return Some(inner.inside(arena, value)),
        (Data::Text(text), _) => text,
        _ => value.bare_text(arena),
    };
    let source = text.shown_in(arena);
    let mut reader = Reader { arena, source, rest: text.pieces, rest_start: 0, offset: 0, scratch: Vec::new() };
    let parsed = reader.value(0).filter(|_| reader.peek().is_none());
    parsed.map(|parsed| parsed.inside(arena, value)).or_else(|| text.holes().next().map(Value::unknown))
}

struct Reader<'r, 'a> {
    arena: &'r Arena<'a>,
    source: &'a str,
    /// The pieces not yet passed, and the offset of the first.
    rest: &'a [Piece<'a>],
    rest_start: usize,
    offset: usize,
    scratch: Vec<Piece<'a>>,
}

impl<'a> Reader<'_, 'a> {
    /// The next byte after blanks and comments.
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.source.as_bytes().get(self.offset)? {
                b'#' => self.offset += self.source[self.offset..].find('\n').unwrap_or(self.source.len() - self.offset),
                byte if byte.is_ascii_whitespace() => self.offset += 1,
                byte => return Some(byte),
            }
        }
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.offset += usize::from(found);
        found
    }

    fn value(&mut self, depth: usize) -> Option<Value<'a>> {
        if depth > MAX_DEPTH {
            return None;
        }
        if self.eat(b'[') {
            let items = self.list(b']', |reader| reader.value(depth + 1))?;
            return Some(Value::array(self.arena, &items));
        }
        if self.eat(b'{') {
            let members = self.list(b'}', |reader| reader.member(depth + 1))?;
            return Some(Value::object(self.arena, &members));
        }
        let (range, quoted) = self.token(false)?;
        let word = &self.source[range.clone()];
        let data = match word {
            _ if quoted => Data::Text(self.text(range, true)?),
            "null" => Data::Null,
            "true" | "false" => Data::Bool(word == "true"),
            _ => match number::parse(word) {
                Some(value) => Data::Number(value),
                None => {
                    let text = self.text(range, false)?;
                    // A hole outside quotes can be anything, and a bare word alone is not JSON.
                    text.holes().next().map(Data::Unknown).or((depth > 0).then_some(Data::Text(text)))?
                }
            },
        };
        Some(data.into())
    }

    fn list<T>(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<SmallVec<[T; 6]>> {
        let mut items = SmallVec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.eat(b',') && self.peek() != Some(close) {
                return None;
            }
        }
        Some(items)
    }

    fn member(&mut self, depth: usize) -> Option<Member<'a>> {
        let (range, _) = self.token(true)?;
        let name = &self.source[range];
        let name = if name.contains('\\') { self.unescape(name)? } else { name };
        if !self.eat(b':') {
            return None;
        }
        let is_missing = matches!(self.peek(), Some(b',' | b'}'));
        Some(Member { name, value: if is_missing { Value::NULL } else { self.value(depth)? } })
    }

    /// A string without its quotes, or a bare word.
    fn token(&mut self, is_key: bool) -> Option<(Range<usize>, bool)> {
        let first = self.peek()?;
        let (bytes, start) = (self.source.as_bytes(), self.offset);
        if matches!(first, b'"' | b'\'') {
            let mut end = start + 1;
            while *bytes.get(end)? != first {
                end += if bytes[end] == b'\\' && first == b'"' { 2 } else { 1 };
            }
            self.offset = end + 1;
            return Some((start + 1..end, true));
        }
        let ends =
            |byte: &u8| matches!(byte, b',' | b'[' | b']' | b'{' | b'}' | b'\n' | b'#') || is_key && *byte == b':';
        self.offset += bytes[start..].iter().position(ends).unwrap_or(bytes.len() - start);
        let length = self.source[start..self.offset].trim_end().len();
        (length > 0).then_some((start..start + length, false))
    }

    fn unescape(&self, escaped: &str) -> Option<&'a str> {
        Some(self.arena.str(&serde_json::from_str::<String>(&format!("\"{escaped}\"")).ok()?))
    }

    fn text(&mut self, range: Range<usize>, quoted: bool) -> Option<Text<'a>> {
        while let [first, rest @ ..] = self.rest
            && self.rest_start + first.text.len() <= range.start
        {
            (self.rest, self.rest_start) = (rest, self.rest_start + first.text.len());
        }
        self.scratch.clear();
        let mut start = self.rest_start;
        for piece in self.rest.iter().take_while(|_| !range.is_empty()) {
            if start >= range.end {
                break;
            }
            let mut part = piece.slice(range.start.saturating_sub(start)..piece.text.len().min(range.end - start));
            if quoted && part.text.contains('\\') {
                part.text = self.unescape(part.text)?;
            }
            self.scratch.extend((!part.text.is_empty()).then_some(part));
            start += piece.text.len();
        }
        Some(Text::new(self.arena, &self.scratch))
    }
}

/// Prints as `toJSON` does, with two spaces a level.
pub(crate) fn print<'a>(arena: &Arena<'a>, value: Value<'a>, pieces: &mut Pieces<'a>) {
    print_at(arena, value, 0, pieces);
}

fn print_at<'a>(arena: &Arena<'a>, value: Value<'a>, depth: usize, pieces: &mut Pieces<'a>) {
    if depth > MAX_DEPTH || pieces.len() > super::MAX_PIECES {
        return pieces.push(Piece::hole(Hole::Other));
    }
    let (children, [open, close]): (Vec<_>, _) = match value.data {
        Data::Object(members) => (members.iter().map(|it| (Some(it.name), it.value)).collect(), ["{", "}"]),
        Data::Array(items) | Data::Filtered(items) => (items.iter().map(|item| (None, *item)).collect(), ["[", "]"]),
        Data::Null => return pieces.push(Piece::computed("null")),
        Data::Text(_) | Data::Json(_) => {
            let escaped = |piece: &Piece<'a>| Piece { text: escape(arena, piece.text), ..*piece };
            pieces.push(Piece::computed("\""));
            pieces.extend(value.text(arena).pieces.iter().map(escaped));
            return pieces.push(Piece::computed("\""));
        }
        Data::Bool(_) | Data::Number(_) | Data::Unknown(_) => return value.print(arena, pieces),
    };
    pieces.push(Piece::computed(open));
    for (index, (name, child)) in children.iter().enumerate() {
        let key = name.map(|name| format!("\"{}\": ", escape(arena, name))).unwrap_or_default();
        let lead = format!("{}\n{}{key}", if index == 0 { "" } else { "," }, "  ".repeat(depth + 1));
        pieces.push(Piece::computed(arena.str(&lead)));
        print_at(arena, child.inside(arena, value), depth + 1, pieces);
    }
    if !children.is_empty() {
        pieces.push(Piece::computed(arena.str(&format!("\n{}", "  ".repeat(depth)))));
    }
    pieces.push(Piece::computed(close));
}

fn escape<'a>(arena: &Arena<'a>, text: &'a str) -> &'a str {
    if !text.contains(|c: char| c == '"' || c == '\\' || c.is_control()) {
        return text;
    }
    let quoted = serde_json::Value::from(text).to_string();
    arena.str(&quoted[1..quoted.len() - 1])
}
