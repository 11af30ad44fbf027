//! Changes to YAML as byte ranges, so that comments, quoting, order and line endings stay.

use std::ops::Range;

use crate::yaml::{Document, Entry, Node, Place, Scalar, Style, Typed};
use crate::{FileId, Span, TextRange, number};

#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub span: Span,
    pub text: String,
    pub meaning: DocumentChange,
}

/// What an edit is to do to the document. The edited text is read again and held against this.
#[derive(Clone, Debug, PartialEq)]
pub enum DocumentChange {
    /// Only comments come or go.
    Comment,
    /// A part of a key or a value gets other text.
    Text {
        scalar: Span,
        range: TextRange,
        text: String,
    },
    Add {
        mapping: Span,
        key: String,
        value: New,
    },
    Replace {
        key: Span,
        value: New,
    },
    /// The entries with these keys go.
    Remove(Vec<Span>),
    InsertItem {
        before: Span,
        value: New,
    },
    RemoveItem(Span),
}

impl DocumentChange {
    fn add(mapping: Span, key: &str, value: &New) -> Self {
        Self::Add { mapping, key: key.to_owned(), value: value.clone() }
    }

    fn text(place: Place<'_>, text: &str) -> Self {
        Self::Text { scalar: place.scalar.span, range: place.range, text: text.to_owned() }
    }
}

impl Edit {
    /// Replaces a key or a value that is written as one bare word.
    pub fn word(span: Span, text: &str) -> Self {
        let meaning =
            DocumentChange::Text { scalar: span, range: (0..span.range().len()).into(), text: text.to_owned() };
        Self { span, text: text.to_owned(), meaning }
    }
}

/// Applies edits of one file. Gives nothing if two overlap or one is outside the text. Insertions at one offset keep
/// the order given.
pub fn apply<'e>(text: &str, edits: impl IntoIterator<Item = &'e Edit>) -> Option<String> {
    let mut edits: Vec<&Edit> = edits.into_iter().collect();
    edits.sort_by_key(|edit| edit.span);
    let (mut result, mut offset) = (String::with_capacity(text.len()), 0);
    for edit in edits {
        result.push_str(text.get(offset..edit.span.start as usize)?);
        result.push_str(&edit.text);
        offset = edit.span.end as usize;
    }
    result.push_str(text.get(offset..)?);
    Some(result)
}

/// A value to write.
#[derive(Clone, Debug, PartialEq)]
pub enum New {
    /// A string, quoted where YAML would read it as something else.
    Text(String),
    Bool(bool),
    Number(f64),
    List(Vec<New>),
    Map(Vec<(String, New)>),
}

impl New {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    pub fn map<'k>(entries: impl IntoIterator<Item = (&'k str, New)>) -> Self {
        Self::Map(entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
    }

    fn inline(&self, in_flow: bool) -> String {
        match self {
            New::Text(text) if is_plain_safe(text, in_flow) => text.clone(),
            New::Text(text) => format!("\"{}\"", escape_double(text)),
            New::Bool(value) => value.to_string(),
            New::Number(value) => number::print(*value),
            New::List(items) => {
                format!("[{}]", items.iter().map(|item| item.inline(true)).collect::<Vec<_>>().join(", "))
            }
            New::Map(entries) => {
                let entries = entries.iter().map(|(key, value)| format!("{key}: {}", value.inline(true)));
                format!("{{ {} }}", entries.collect::<Vec<_>>().join(", "))
            }
        }
    }
}

fn is_plain_safe(text: &str, in_flow: bool) -> bool {
    let keyword =
        ["null", "true", "false", "yes", "no", "on", "off"].iter().any(|word| word.eq_ignore_ascii_case(text));
    let starts_well = text.starts_with(|c: char| c.is_alphanumeric() || "$_/<".contains(c)) || text.starts_with("./");
    let breaks_flow = in_flow && text.contains([',', '[', ']', '{', '}']);
    let breaks_block =
        text.contains(": ") || text.contains(" #") || text.ends_with([':', ' ']) || text.contains(char::is_control);
    starts_well && !keyword && !breaks_flow && !breaks_block && number::parse(text).is_none()
}

fn escape_double(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n")
}

/// Makes edits to one file. Each method gives nothing where the edit would not be safe, as under an alias.
#[derive(Clone, Copy)]
pub struct Editor<'e, 'a> {
    file: FileId,
    text: &'a str,
    document: &'e Document<'a>,
}

impl<'e, 'a> Editor<'e, 'a> {
    pub fn new(file: FileId, text: &'a str, document: &'e Document<'a>) -> Self {
        Self { file, text, document }
    }

    pub fn newline(&self) -> &'static str {
        if self.text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r')) { "\r\n" } else { "\n" }
    }

    /// Replaces bytes that belong to `owner`, unless an alias shares it or anything that would be overwritten.
    fn edit(&self, owner: Span, range: Range<usize>, text: String, meaning: DocumentChange) -> Option<Edit> {
        let span = Span::new(self.file, range);
        let is_shared = self.document.shared.iter().any(|shared| shared.contains(owner) || span.contains(*shared));
        (owner.file == self.file && !is_shared).then_some(Edit { span, text, meaning })
    }

    fn line_start(&self, offset: usize) -> usize {
        self.text[..offset].rfind('\n').map_or(0, |newline| newline + 1)
    }

    /// The end of the line's content, before its line break.
    fn line_end(&self, offset: usize) -> usize {
        self.text[offset..].find(['\r', '\n']).map_or(self.text.len(), |length| offset + length)
    }

    fn next_line(&self, offset: usize) -> usize {
        self.text[offset..].find('\n').map_or(self.text.len(), |length| offset + length + 1)
    }

    fn before(&self, offset: usize) -> &'a str {
        &self.text[self.line_start(offset)..offset]
    }

    fn column(&self, offset: u32) -> usize {
        self.before(offset as usize).chars().count()
    }

    /// How far this file indents a nested mapping.
    fn indent_step(&self) -> usize {
        let entries = self.document.root.map(Node::entries).unwrap_or_default();
        let nested = entries.iter().find_map(|entry| match entry.value {
            Node::Mapping(inner) if !inner.flow => {
                self.column(inner.items.first()?.span.start).checked_sub(self.column(entry.span.start))
            }
            _ => None,
        });
        nested.filter(|step| *step > 0).unwrap_or(2)
    }

    /// `value` as it follows a key's colon at `column`.
    fn block_value(&self, value: &New, column: usize) -> String {
        let inner = column + self.indent_step();
        let break_to = format!("{}{}", self.newline(), " ".repeat(inner));
        match value {
            New::Map(entries) if !entries.is_empty() => entries
                .iter()
                .map(|(key, value)| format!("{break_to}{key}:{}", self.block_value(value, inner)))
                .collect(),
            New::List(items) if !items.is_empty() => {
                items.iter().map(|item| format!("{break_to}- {}", self.block_item(item, inner + 2))).collect()
            }
            _ => format!(" {}", value.inline(false)),
        }
    }

    /// `value` as it follows a dash, starting at `column`.
    fn block_item(&self, value: &New, column: usize) -> String {
        let New::Map(entries) = value else { return value.inline(false) };
        let lines = entries.iter().map(|(key, value)| format!("{key}:{}", self.block_value(value, column)));
        lines.collect::<Vec<_>>().join(&format!("{}{}", self.newline(), " ".repeat(column)))
    }

    /// Adds a line after the one that holds `offset`.
    fn line_after(&self, owner: Span, offset: u32, column: usize, line: &str, meaning: DocumentChange) -> Option<Edit> {
        let (start, newline, indent) = (self.next_line(offset as usize), self.newline(), " ".repeat(column));
        let text = if self.text[..start].ends_with('\n') {
            format!("{indent}{line}{newline}")
        } else {
            format!("{newline}{indent}{line}")
        };
        self.edit(owner, start..start, text, meaning)
    }

    /// Adds an entry after the last of `after` that the mapping has, or else at its end.
    pub fn insert(&self, mapping: Node<'a>, after: &[&str], key: &str, value: &New) -> Option<Edit> {
        let Node::Mapping(collection) = mapping else { return None };
        let meaning = DocumentChange::add(collection.span, key, value);
        let named = collection.items.iter().rfind(|entry| after.iter().any(|name| entry.key.is(name)));
        let Some(anchor) = named.or(collection.items.last()) else {
            let inside = collection.span.start as usize + 1;
            return self.edit(collection.span, inside..inside, format!(" {key}: {}, ", value.inline(true)), meaning);
        };
        if collection.flow {
            let (end, written) = (anchor.span.end as usize, &self.text[collection.span.range()]);
            let entry = format!(", {key}: {}", value.inline(true));
            // A lone pair in a list, as in `[run: x]`, has no braces yet.
            return match written.starts_with('{') {
                true => self.edit(collection.span, end..end, entry, meaning),
                false => {
                    self.edit(collection.span, collection.span.range(), format!("{{ {written}{entry} }}"), meaning)
                }
            };
        }
        let column = self.column(anchor.span.start);
        self.line_after(
            collection.span,
            anchor.span.end,
            column,
            &format!("{key}:{}", self.block_value(value, column)),
            meaning,
        )
    }

    /// Adds an entry at the start of a mapping, with a blank line after it in block style.
    pub fn prepend(&self, mapping: Node<'a>, key: &str, value: &New) -> Option<Edit> {
        let Node::Mapping(collection) = mapping else { return None };
        let first = collection.items.first()?.span.start;
        let meaning = DocumentChange::add(collection.span, key, value);
        if collection.flow {
            return self.edit(
                collection.span,
                first as usize..first as usize,
                format!("{key}: {}, ", value.inline(true)),
                meaning,
            );
        }
        let (column, newline) = (self.column(first), self.newline());
        let start = self.start_with_comments(first as usize)?;
        let text = format!("{}{key}:{}{newline}{newline}", " ".repeat(column), self.block_value(value, column));
        self.edit(collection.span, start..start, text, meaning)
    }

    /// The start of the line of `offset`, or of the comments right above it at the same depth.
    fn start_with_comments(&self, offset: usize) -> Option<usize> {
        let mut start = self.line_start(offset);
        let lead = &self.text[start..offset];
        let indent = &lead[..lead.len() - lead.trim_start().len()];
        if !matches!(lead.trim(), "" | "-") {
            return None;
        }
        while start > 0 {
            let above = self.line_start(start - 1);
            if !self.text[above..].strip_prefix(indent).is_some_and(|rest| rest.starts_with('#')) {
                break;
            }
            start = above;
        }
        Some(start)
    }

    /// Gives `key` this value, adding the entry if the mapping lacks it.
    pub fn set(&self, mapping: Node<'a>, after: &[&str], key: &str, value: &New) -> Option<Edit> {
        match mapping.entry(key) {
            Some(entry) => self.replace_value(mapping, entry, value),
            None => self.insert(mapping, after, key, value),
        }
    }

    pub fn replace_value(&self, mapping: Node<'a>, entry: &Entry<'a>, value: &New) -> Option<Edit> {
        let in_flow = matches!(mapping, Node::Mapping(collection) if collection.flow);
        if let (Some(scalar), New::Text(text)) = (entry.value.scalar(), value)
            && matches!(scalar.style, Style::SingleQuoted | Style::DoubleQuoted)
        {
            return self.replace_scalar(scalar, text);
        }
        let key_end = entry.key.span.end as usize;
        let after_colon = key_end + self.text.get(key_end..entry.span.end as usize)?.find(':')? + 1;
        let text = if in_flow {
            format!(" {}", value.inline(true))
        } else {
            self.block_value(value, self.column(entry.span.start))
        };
        let meaning = DocumentChange::Replace { key: entry.key.span, value: value.clone() };
        self.edit(entry.span, after_colon..entry.span.end as usize, text, meaning)
    }

    /// Replaces a one-line scalar with a string, keeping its kind of quotes.
    pub fn replace_scalar(&self, scalar: &Scalar<'a>, text: &str) -> Option<Edit> {
        let written = match scalar.style {
            Style::SingleQuoted if !text.contains('\'') => format!("'{text}'"),
            Style::SingleQuoted | Style::DoubleQuoted => format!("\"{}\"", escape_double(text)),
            Style::Plain if !scalar.raw().is_empty() => New::text(text).inline(self.is_in_flow(scalar.span)),
            _ => return None,
        };
        let range = (0..scalar.text.len()).into();
        self.edit(
            scalar.span,
            scalar.span.range(),
            written,
            DocumentChange::Text { scalar: scalar.span, range, text: text.to_owned() },
        )
    }

    /// The nodes that hold `span`, from the root inwards.
    fn nodes_around(&self, span: Span) -> impl Iterator<Item = Node<'a>> + use<'a> {
        std::iter::successors(self.document.root, move |outer| {
            let entries = outer.entries();
            let entry = entries.get(entries.partition_point(|entry| entry.span.end < span.end));
            entry
                .map(|entry| entry.value)
                .into_iter()
                .chain(outer.items().iter().copied())
                .find(|it| it.span().contains(span))
        })
    }

    fn is_in_flow(&self, span: Span) -> bool {
        self.nodes_around(span)
            .any(|node| matches!(node, Node::Mapping(it) if it.flow) || matches!(node, Node::Sequence(it) if it.flow))
    }

    /// Replaces part of a scalar's text, escaped as that scalar needs.
    pub fn replace_part(&self, place: Place<'a>, text: &str) -> Option<Edit> {
        let (scalar, span) = (place.scalar, place.span());
        let (before, after) =
            (scalar.text.get(..place.range.start as usize)?, scalar.text.get(place.range.end as usize..)?);
        let written = match scalar.style {
            Style::Plain | Style::SingleQuoted | Style::DoubleQuoted if before.is_empty() && after.is_empty() => {
                return self.replace_scalar(scalar, text);
            }
            Style::Plain => {
                let whole = format!("{before}{text}{after}");
                if scalar.typed() != Typed::String || !is_plain_safe(&whole, self.is_in_flow(span)) {
                    return self.replace_scalar(scalar, &whole);
                }
                text.to_owned()
            }
            Style::SingleQuoted => text.replace('\'', "''"),
            Style::DoubleQuoted => escape_double(text),
            Style::Literal => {
                let indent = scalar.span.start as usize - self.line_start(scalar.span.start as usize);
                text.replace('\n', &format!("{}{}", self.newline(), " ".repeat(indent)))
            }
            Style::Folded if text.contains('\n') => return None,
            Style::Folded => text.to_owned(),
        };
        // An empty range before white space or at the end has no byte of its own to stand at.
        let is_exact = !place.text().is_empty() || after.starts_with(|c: char| !c.is_whitespace());
        let at_end = after.is_empty() && !matches!(scalar.style, Style::Literal | Style::Folded);
        let end = scalar.span.end as usize - usize::from(scalar.style != Style::Plain && at_end);
        let range = if is_exact { span.range() } else { at_end.then_some(end..end)? };
        self.edit(scalar.span, range, written, DocumentChange::text(place, text))
    }

    /// Removes an entry of a mapping that has others. Comments on its lines go with it; those above stay.
    pub fn remove(&self, mapping: Node<'a>, entry: &Entry<'a>) -> Option<Edit> {
        let Node::Mapping(collection) = mapping else { return None };
        let index = collection.items.iter().position(|other| other.span == entry.span)?;
        let spans: Vec<Span> = collection.items.iter().map(|entry| entry.span).collect();
        let meaning = DocumentChange::Remove(vec![entry.key.span]);
        if collection.flow || !self.before(entry.span.start as usize).trim().is_empty() {
            return self.remove_between(collection.span, &spans, index, meaning);
        }
        let range = self.line_start(entry.span.start as usize)..self.next_line(entry.span.end as usize);
        self.edit(collection.span, range, String::new(), meaning).filter(|_| spans.len() > 1)
    }

    fn remove_between(&self, owner: Span, spans: &[Span], index: usize, meaning: DocumentChange) -> Option<Edit> {
        let this = spans.get(index)?;
        let range = match (index.checked_sub(1).and_then(|before| spans.get(before)), spans.get(index + 1)) {
            (Some(before), _) => before.end..this.end,
            (None, Some(after)) => this.start..after.start,
            (None, None) => return None,
        };
        let range = range.start as usize..range.end as usize;
        let gap_has_comment = self.text.get(range.clone())?.replace(&self.text[this.range()], "").contains('#');
        self.edit(owner, range, String::new(), meaning).filter(|_| !gap_has_comment)
    }

    /// The offset of the dash in front of a block sequence's item.
    fn dash(&self, item: Node<'a>) -> Option<usize> {
        let before = self.text[..item.span().start as usize].trim_end();
        before.ends_with('-').then(|| before.len() - 1).filter(|dash| self.before(*dash).trim().is_empty())
    }

    /// Removes an item of a sequence that has others.
    pub fn remove_item(&self, sequence: Node<'a>, index: usize) -> Option<Edit> {
        let Node::Sequence(collection) = sequence else { return None };
        let item = *collection.items.get(index).filter(|item| collection.span.contains(item.span()))?;
        let meaning = DocumentChange::RemoveItem(item.span());
        if collection.flow {
            let spans: Vec<Span> = collection.items.iter().map(|item| item.span()).collect();
            return self.remove_between(collection.span, &spans, index, meaning);
        }
        let (dash, item_end) = (self.dash(item)?, item.span().end as usize);
        let (mut start, mut end) = (self.line_start(dash), self.next_line(item_end));
        // A comment beside one name in a list may well be about the whole list.
        if let Some(hash) = self.text[item_end..end].find('#').filter(|_| item.scalar().is_some()) {
            (start, end) = (dash, item_end + hash);
        } else if index + 1 < collection.items.len() && self.text[end..self.line_end(end)].trim().is_empty() {
            end = self.next_line(end);
        }
        self.edit(item.span(), start..end, String::new(), meaning).filter(|_| collection.items.len() > 1)
    }

    /// Adds an item before the one at `index` and the comments above that.
    pub fn insert_item(&self, sequence: Node<'a>, index: usize, value: &New) -> Option<Edit> {
        let Node::Sequence(collection) = sequence else { return None };
        let item = *collection.items.get(index)?;
        let start = item.span().start as usize;
        let meaning = DocumentChange::InsertItem { before: item.span(), value: value.clone() };
        if collection.flow {
            return self.edit(item.span(), start..start, format!("{}, ", value.inline(true)), meaning);
        }
        let dash = self.dash(item)?;
        let (line, column, newline) = (self.start_with_comments(dash)?, self.column(dash as u32), self.newline());
        let spaced = self.text[..line].trim_end_matches(' ').ends_with(&newline.repeat(2));
        let breaks = newline.repeat(1 + usize::from(spaced));
        let text = format!("{}- {}{breaks}", " ".repeat(column), self.block_item(value, column + 2));
        self.edit(item.span(), line..line, text, meaning)
    }

    /// Adds a name to an entry that holds one name or a list of them, such as `needs`.
    pub fn append_name(&self, mapping: Node<'a>, entry: &Entry<'a>, name: &str) -> Option<Edit> {
        let new = New::text(name);
        let last = entry.value.items().last().copied();
        let names = entry.value.scalars().map(|it| New::text(it.text)).chain([new.clone()]).collect();
        let meaning = DocumentChange::Replace { key: entry.key.span, value: New::List(names) };
        match (entry.value, last) {
            (Node::Sequence(list), Some(last)) if list.flow => {
                let end = last.span().end as usize;
                self.edit(last.span(), end..end, format!(", {}", new.inline(true)), meaning)
            }
            (Node::Sequence(_), Some(last)) => {
                let column = self.column(self.dash(last)? as u32);
                self.line_after(last.span(), last.span().end, column, &format!("- {}", new.inline(false)), meaning)
            }
            (Node::Scalar(only), _) if !entry.value.is_null() => {
                self.edit(only.span, only.span.range(), format!("[{}, {}]", only.raw(), new.inline(true)), meaning)
            }
            _ => self.replace_value(mapping, entry, &new),
        }
    }

    /// Removes a comment such as `# v4.2.2` that follows `span` on its line, and leaves any other.
    pub fn remove_version_after(&self, span: Span) -> Option<Edit> {
        let (start, end) = (span.end as usize, self.line_end(span.end as usize));
        let rest = &self.text[start..end];
        let comment = rest.trim_start().strip_prefix('#').unwrap_or_default();
        let (first, others) = comment.find('#').map_or((comment, ""), |at| comment.split_at(at));
        let number = first.trim().trim_start_matches("tag=").trim_start_matches('v');
        let is_version = !number.is_empty() && number.chars().all(|it| it.is_ascii_digit() || it == '.');
        let removed = match (is_version, others.is_empty()) {
            (false, _) => start..start,
            (true, true) => start..end,
            (true, false) => end - rest.trim_start().len()..end - others.len(),
        };
        self.edit(span, removed, String::new(), DocumentChange::Comment)
    }

    /// Removes several entries of a mapping that keeps at least one.
    pub fn remove_all(&self, mapping: Node<'a>, entries: &[&Entry<'a>]) -> Vec<Option<Edit>> {
        let (all, is_removed) = (mapping.entries(), |entry: &Entry<'a>| entries.iter().any(|it| it.span == entry.span));
        let leading = all.iter().take_while(|entry| is_removed(entry)).count();
        let one_by_one =
            |from: usize| all[from..].iter().filter(|entry| is_removed(entry)).map(|entry| self.remove(mapping, entry));
        match (mapping, all.first(), all.get(leading)) {
            // Between brackets an entry takes the comma before it along, so those at the start go as one.
            (Node::Mapping(collection), Some(first), Some(kept)) if collection.flow && leading > 1 => {
                let meaning = DocumentChange::Remove(all[..leading].iter().map(|entry| entry.key.span).collect());
                let range = first.span.start as usize..kept.span.start as usize;
                let start = self.edit(collection.span, range, String::new(), meaning);
                std::iter::once(start).chain(one_by_one(leading)).collect()
            }
            _ => one_by_one(0).collect(),
        }
    }

    /// Removes a comment, and its line if nothing else is on it.
    pub fn remove_comment(&self, comment: Span) -> Option<Edit> {
        let (start, end) = (comment.start as usize, comment.end as usize);
        let code = self.before(start).trim_end();
        let range =
            self.line_start(start) + code.len()..if code.is_empty() { self.next_line(end) } else { self.line_end(end) };
        let meaning = match self.nodes_around(comment).last().and_then(Node::scalar) {
            Some(script) => DocumentChange::text(self.comment_in(script, comment)?, ""),
            None => DocumentChange::Comment,
        };
        self.edit(comment, range, String::new(), meaning)
    }

    /// Puts a comment on a line of its own above that of `offset`, at the same depth.
    pub fn comment_above(&self, offset: u32, comment: &str) -> Option<Edit> {
        let start = self.line_start(offset as usize);
        let indent = self.text[start..].len() - self.text[start..].trim_start_matches(' ').len();
        let first = Span::new(self.file, start + indent..start + indent);
        let is_in_text = self.nodes_around(first).last().and_then(Node::scalar).is_some_and(|scalar| {
            scalar.span.start < first.start || matches!(scalar.style, Style::Literal | Style::Folded)
        });
        let text = format!("{}{comment}{}", " ".repeat(indent), self.newline());
        (!is_in_text).then(|| Edit { span: Span::new(self.file, start..start), text, meaning: DocumentChange::Comment })
    }

    /// Puts another comment in the place of one.
    pub fn replace_comment(&self, comment: Span, text: &str) -> Option<Edit> {
        let old = self.text.get(comment.range())?.trim_end();
        let meaning = match self.nodes_around(comment).last().and_then(Node::scalar) {
            Some(script) => {
                let around = self.comment_in(script, comment)?;
                let start = around.range.start as usize + around.text().rfind(old)?;
                DocumentChange::text(script.at((start..start + old.len()).into()), text)
            }
            None => DocumentChange::Comment,
        };
        self.edit(comment, comment.start as usize..comment.start as usize + old.len(), text.to_owned(), meaning)
    }

    /// What goes from a block scalar's text along with a comment in it.
    fn comment_in(&self, script: &'a Scalar<'a>, comment: Span) -> Option<Place<'a>> {
        let above = self.text.get(script.span.start as usize..comment.start as usize)?.matches('\n').count();
        let first = script.text.len() - script.text.trim_start_matches('\n').len();
        let mut lines = script.text[first..].split_inclusive('\n');
        let start = first + lines.by_ref().take(above).map(str::len).sum::<usize>();
        let line = lines.next()?;
        let code = line.trim_end().strip_suffix(self.text.get(comment.range())?.trim_end())?.trim_end();
        // A command that is continued onto this line would go on into the next.
        let ends_a_continued_line = code.is_empty() && script.text[..start].ends_with("\\\n");
        if ends_a_continued_line {
            return None;
        }
        let end = if code.is_empty() { line.len() } else { line.trim_end_matches('\n').len() };
        Some(script.at((start + code.len()..start + end).into()))
    }
}
