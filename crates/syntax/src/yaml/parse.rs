//! Builds the tree from the parser's events.

use std::borrow::Cow;
use std::ops::Range;

use granit_parser::{Event, Parser, ScalarStyle, ScanError, StructureStyle};
use rustc_hash::FxHashMap;

use super::{Collection, Details, Entry, Node, Scalar, Style, Typed};
use crate::expr::Template;
use crate::{Arena, FileId, Span};

/// GitHub allows 50.
pub const MAX_DEPTH: usize = 64;
/// Nodes in one file once its aliases are expanded.
pub const MAX_NODES: usize = 1_000_000;
/// Bytes of text in one file once its aliases are expanded.
const MAX_EXPANDED_BYTES: usize = 16 << 20;

#[derive(Debug, Default)]
pub struct Document<'a> {
    /// Absent in a file that holds only comments.
    pub root: Option<Node<'a>>,
    /// Comments that hold the marker given to [`parse`], from `#` to the end of the line.
    pub comments: Vec<Span>,
    /// Whether the marker is anywhere in the text.
    pub has_marker: bool,
    /// Nodes that an alias repeats, and the aliases: an edit there would change several places.
    pub shared: Vec<Span>,
    /// Keys written twice in one mapping, ignoring case: the first and the repeat.
    pub duplicate_keys: Vec<(&'a Scalar<'a>, &'a Scalar<'a>)>,
    /// Uses of `<<`, which GitHub does not support.
    pub merge_keys: Vec<Span>,
    /// Scalars with a tag that GitHub does not know, or that does not fit them.
    pub mistagged: Vec<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Syntax,
    Limit,
}

#[derive(Clone, Debug)]
pub struct Error {
    pub kind: ErrorKind,
    pub span: Span,
    pub message: String,
}

/// Reads one YAML document, keeping the comments that contain `comment_marker`.
pub fn parse<'a>(arena: &Arena<'a>, file: FileId, text: &'a str, comment_marker: &str) -> Result<Document<'a>, Error> {
    Reader::default().parse(arena, file, text, comment_marker)
}

/// Reads many files. They repeat one another's expressions and scripts, and each of those is parsed and kept once.
#[derive(Default)]
pub struct Reader<'a> {
    /// The text and details of the scalars that have any, by their source.
    seen: FxHashMap<&'a str, (&'a str, &'a Details<'a>)>,
}

impl<'a> Reader<'a> {
    /// Like [`parse`].
    pub fn parse(
        &mut self,
        arena: &Arena<'a>,
        file: FileId,
        text: &'a str,
        comment_marker: &str,
    ) -> Result<Document<'a>, Error> {
        let mut builder = Builder {
            arena,
            reader: self,
            file,
            text,
            document: Document::default(),
            open: Vec::with_capacity(16),
            children: Vec::with_capacity(128),
            scratch: Vec::with_capacity(16),
            anchors: Vec::new(),
            size: Size::default(),
            marker: comment_marker,
            scanned_to: 0,
        };
        builder.read().map_err(|error| likely_cause(file, text).unwrap_or(error))?;
        Ok(builder.document)
    }

    /// The lasting copy of a scalar's value, and its details unless it is a plain word.
    fn keep(&mut self, arena: &Arena<'a>, value: Cow<'a, str>, raw: &'a str) -> (&'a str, Option<&'a Details<'a>>) {
        if let Cow::Borrowed(text) = value
            && !Template::is_in(text)
        {
            return (text, (!std::ptr::eq(text, raw)).then(|| arena.alloc(Details { raw, template: None })));
        }
        // One source can have two values, since a block scalar's header is not part of it.
        let (text, details) = self.seen.get(raw).copied().filter(|(text, _)| *text == value).unwrap_or_else(|| {
            let text = match value {
                Cow::Borrowed(text) => text,
                Cow::Owned(text) => arena.str(&text),
            };
            let kept = (text, arena.alloc(Details { raw, template: Template::parse(arena, text) }));
            self.seen.insert(raw, kept);
            kept
        });
        (text, Some(details))
    }
}

/// What the parser would only stumble over, some lines later.
fn likely_cause(file: FileId, text: &str) -> Option<Error> {
    let conflict = text.match_indices("<<<<<<<").find(|(at, _)| *at == 0 || text[..*at].ends_with('\n'));
    let conflict = conflict.map(|found| (found, "the file holds an unresolved merge conflict"));
    let odd_space =
        || Some((text.match_indices(":\u{a0}").next()?, "a no-break space follows this colon; write a plain one"));
    let ((start, mark), message) = conflict.or_else(odd_space)?;
    Some(Error {
        kind: ErrorKind::Syntax,
        span: Span::new(file, start..start + mark.len()),
        message: message.to_owned(),
    })
}

#[derive(Clone, Copy, Default)]
struct Size {
    nodes: usize,
    bytes: usize,
}

/// A finished node, with the end of its text at the place where it is used.
#[derive(Clone, Copy)]
struct FinishedNode<'a> {
    node: Node<'a>,
    end: usize,
    height: usize,
}

struct Open {
    start: usize,
    first_child: usize,
    flow: bool,
    anchor: usize,
    size_before: Size,
}

struct Builder<'a, 'b> {
    arena: &'b Arena<'a>,
    reader: &'b mut Reader<'a>,
    file: FileId,
    text: &'a str,
    document: Document<'a>,
    open: Vec<Open>,
    children: Vec<FinishedNode<'a>>,
    scratch: Vec<Entry<'a>>,
    anchors: Vec<Option<(FinishedNode<'a>, Size)>>,
    size: Size,
    marker: &'b str,
    /// The end of the last scalar.
    scanned_to: usize,
}

impl<'a> Builder<'a, '_> {
    fn read(&mut self) -> Result<(), Error> {
        self.document.has_marker =
            !self.marker.is_empty() && memchr::memmem::find(self.text.as_bytes(), self.marker.as_bytes()).is_some();
        let options = granit_parser::options! {
            block_scalar_eof_without_line_feed: true,
        };
        for event in Parser::with_options(super::input::Characters::new(self.text), options) {
            let (event, span) = event.map_err(|error| self.scan_error(&error))?;
            let range = span.byte_range().unwrap_or_default();
            match event {
                Event::Scalar { value, style, anchor_id, tag, .. } => {
                    let tagged_string = tag.as_ref().is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
                    self.scalar(value, style, tagged_string, range, anchor_id)?;
                    if let Some(tag) = tag.filter(|_| !tagged_string) {
                        self.check_tag(|name| tag.is_yaml_core_schema_tag(name));
                    }
                }
                Event::SequenceStart { style, anchor_id, .. } | Event::MappingStart { style, anchor_id, .. } => {
                    self.check_depth(1, &range)?;
                    self.open.push(Open {
                        start: range.start,
                        first_child: self.children.len(),
                        flow: style == StructureStyle::Flow,
                        anchor: anchor_id,
                        size_before: self.size,
                    });
                }
                Event::SequenceEnd { .. } => self.close(false, range)?,
                Event::MappingEnd { .. } => self.close(true, range)?,
                Event::Alias { anchor_id, .. } => self.alias(anchor_id, range)?,
                _ => {}
            }
        }
        self.note_comments_before(self.text.len()..self.text.len());
        let mut documents = self.children.iter().map(|child| child.node).filter(|node| !node.is_null());
        self.document.root = documents.next();
        match documents.next().map(|second| second.span().start as usize) {
            Some(start) => Err(self.error(ErrorKind::Syntax, start..start, "the file holds a second YAML document")),
            None => Ok(()),
        }
    }

    /// Holds the last scalar against its tag, which is not `!!str`.
    fn check_tag(&mut self, is: impl Fn(&str) -> bool) {
        let Some(scalar) = self.children.last().and_then(|child| child.node.scalar()) else { return };
        let fits = match scalar.typed() {
            Typed::Null => is("null"),
            Typed::Bool(_) => is("bool"),
            Typed::Number(value) => is("float") || is("int") && value.fract() == 0.0,
            Typed::String => false,
        };
        self.document.mistagged.extend((!fits).then_some(scalar.span));
    }

    /// Between two scalars, a `#` can only start a comment. The parser is faster if it need not report them.
    fn note_comments_before(&mut self, scalar: Range<usize>) {
        let mut start = self.scanned_to;
        self.scanned_to = start.max(scalar.end);
        let gap = self.text.get(start..scalar.start).filter(|_| self.document.has_marker).unwrap_or_default();
        for line in gap.split_inclusive('\n') {
            if let Some(hash) = line.find('#').filter(|hash| line[*hash..].contains(self.marker)) {
                self.document
                    .comments
                    .push(Span::new(self.file, start + hash..start + line.trim_end_matches(['\r', '\n']).len()));
            }
            start += line.len();
        }
    }

    fn error(&self, kind: ErrorKind, range: Range<usize>, message: impl Into<String>) -> Error {
        Error { kind, span: Span::new(self.file, range), message: message.into() }
    }

    fn scan_error(&self, error: &ScanError) -> Error {
        let start = self.text.floor_char_boundary(error.marker().byte_offset().unwrap_or_default());
        let width = self.text[start..].chars().next().filter(|c| !c.is_whitespace()).map_or(0, char::len_utf8);
        if matches!(error.kind(), granit_parser::ErrorKind::RecursionLimitExceeded) {
            return self.too_deep(start..start + width);
        }
        self.error(ErrorKind::Syntax, start..start + width, format!("invalid YAML: {}", error.info()))
    }

    fn too_deep(&self, range: Range<usize>) -> Error {
        self.error(ErrorKind::Limit, range, format!("the YAML nests more than {MAX_DEPTH} levels deep"))
    }

    fn check_depth(&self, height: usize, range: &Range<usize>) -> Result<(), Error> {
        if self.open.len() + height > MAX_DEPTH { Err(self.too_deep(range.clone())) } else { Ok(()) }
    }

    fn grow(&mut self, by: Size, range: &Range<usize>) -> Result<(), Error> {
        self.size = Size { nodes: self.size.nodes + by.nodes, bytes: self.size.bytes + by.bytes };
        if self.size.nodes <= MAX_NODES && self.size.bytes <= MAX_EXPANDED_BYTES {
            return Ok(());
        }
        let message = format!("the YAML expands to more than {MAX_NODES} nodes or {} MiB", MAX_EXPANDED_BYTES >> 20);
        Err(self.error(ErrorKind::Limit, range.clone(), message))
    }

    fn push(&mut self, child: FinishedNode<'a>, anchor: usize, size: Size) {
        if anchor != 0 {
            self.anchors.resize(self.anchors.len().max(anchor + 1), None);
            self.anchors[anchor] = Some((child, size));
        }
        self.children.push(child);
    }

    fn scalar(
        &mut self,
        value: Cow<'a, str>,
        style: ScalarStyle,
        tagged_string: bool,
        range: Range<usize>,
        anchor: usize,
    ) -> Result<(), Error> {
        let style = match style {
            ScalarStyle::SingleQuoted { .. } => Style::SingleQuoted,
            ScalarStyle::DoubleQuoted { .. } => Style::DoubleQuoted,
            ScalarStyle::Literal { .. } => Style::Literal,
            ScalarStyle::Folded { .. } => Style::Folded,
            _ => Style::Plain,
        };
        // A block scalar's span runs on into the next line, and a missing value arrives as `~`.
        let mut raw = self.text.get(range.clone()).unwrap_or_default().trim_ascii_end();
        let mut start = range.start;
        let missing = style == Style::Plain && (value.is_empty() || value == "~" && raw != "~");
        if missing || raw.is_empty() {
            raw = "";
            start = self.end_of_missing_value(start);
        }
        let range = start..start + raw.len();
        // After a tab, the parser lets a plain scalar run on past a comment.
        if style == Style::Plain
            && matches!(value, Cow::Owned(_))
            && let Some((at, _)) = raw.match_indices('#').find(|(at, _)| raw[..*at].ends_with([' ', '\t']))
        {
            let hash = start + at;
            return Err(self.error(
                ErrorKind::Syntax,
                hash..hash + 1,
                "invalid YAML: a comment stands inside this value",
            ));
        }
        if self.document.has_marker && !raw.is_empty() {
            self.note_comments_before(range.clone());
        }
        let value = if missing { Cow::Borrowed("") } else { value };
        let size = Size { nodes: 1, bytes: value.len() };
        self.grow(size, &range)?;
        let (text, details) = self.reader.keep(self.arena, value, raw);
        let span = Span::new(self.file, range.clone());
        let node = Node::Scalar(self.arena.alloc(Scalar { text, span, style, tagged_string, details }));
        self.push(FinishedNode { node, end: range.end, height: 0 }, anchor, size);
        Ok(())
    }

    /// Just after the colon of the key before, so that the entry does not reach into the next line.
    fn end_of_missing_value(&self, reported: usize) -> usize {
        let after_key = self.children.last().map(|key| key.end).filter(|end| *end <= reported);
        let colon = after_key.and_then(|end| {
            let rest = self.text.get(end..)?;
            let value = rest.trim_start_matches(' ').strip_prefix(':')?;
            let header = value.trim_start_matches(' ');
            let is_block = header.starts_with(['|', '>']);
            let after = if is_block { header.trim_start_matches(|c: char| !c.is_whitespace()) } else { value };
            Some(end + rest.len() - after.len())
        });
        colon.unwrap_or(reported)
    }

    fn alias(&mut self, anchor: usize, range: Range<usize>) -> Result<(), Error> {
        let Some((target, size)) = self.anchors.get(anchor).copied().flatten() else {
            return Err(self.error(ErrorKind::Syntax, range, "this alias is inside the node that it names"));
        };
        self.check_depth(target.height, &range)?;
        self.grow(size, &range)?;
        self.document.shared.extend([target.node.span(), Span::new(self.file, range.clone())]);
        self.children.push(FinishedNode { end: range.end, ..target });
        Ok(())
    }

    fn close(&mut self, mapping: bool, range: Range<usize>) -> Result<(), Error> {
        let Some(open) = self.open.pop() else { return Ok(()) };
        self.grow(Size { nodes: 1, bytes: 0 }, &range)?;
        let children = &self.children[open.first_child..];
        let height = 1 + children.iter().map(|child| child.height).max().unwrap_or_default();
        let bracketed = open.flow && self.text.get(open.start..).is_some_and(|rest| rest.starts_with(['[', '{']));
        let end = if bracketed { range.end } else { children.last().map_or(open.start, |last| last.end) };
        let span = Span::new(self.file, open.start..end);
        let node = if mapping {
            let items = self.entries(open.first_child)?;
            Node::Mapping(self.arena.alloc(Collection { span, items, flow: open.flow }))
        } else {
            let items = self.arena.collect(children.iter().map(|child| child.node));
            Node::Sequence(self.arena.alloc(Collection { span, items, flow: open.flow }))
        };
        self.children.truncate(open.first_child);
        let size =
            Size { nodes: self.size.nodes - open.size_before.nodes, bytes: self.size.bytes - open.size_before.bytes };
        self.push(FinishedNode { node, end, height }, open.anchor, size);
        Ok(())
    }

    fn entries(&mut self, first_child: usize) -> Result<&'a [Entry<'a>], Error> {
        let mut entries = std::mem::take(&mut self.scratch);
        entries.clear();
        for [key, value] in self.children[first_child..].as_chunks().0 {
            let Node::Scalar(name) = key.node else {
                let message = "a key must be text; `{{ }}` needs a `$` in front to be an expression";
                return Err(self.error(ErrorKind::Syntax, key.node.span().range(), message));
            };
            if name.raw() == "<<" {
                self.document.merge_keys.push(name.span);
            }
            let span = Span::new(self.file, name.span.start as usize..value.end.max(key.end));
            entries.push(Entry { key: name, value: value.node, span });
        }
        self.note_duplicates(&entries);
        self.scratch = entries;
        Ok(self.arena.slice(&self.scratch))
    }

    fn note_duplicates(&mut self, entries: &[Entry<'a>]) {
        const SMALL: usize = 32;
        let duplicates = &mut self.document.duplicate_keys;
        if entries.len() <= SMALL {
            for (index, entry) in entries.iter().enumerate() {
                let first = entries[..index].iter().find(|earlier| earlier.key.is(entry.key.text));
                duplicates.extend(first.map(|first| (first.key, entry.key)));
            }
            return;
        }
        let mut seen = std::collections::HashMap::with_capacity(entries.len());
        for entry in entries {
            let first = *seen.entry(entry.key.text.to_ascii_lowercase()).or_insert(entry.key);
            duplicates.extend((!std::ptr::eq(first, entry.key)).then_some((first, entry.key)));
        }
    }
}
