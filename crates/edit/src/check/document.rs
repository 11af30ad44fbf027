//! An edited file must read as it did, apart from what its edits say, and keep its comments.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use osdc_analysis::Context;
use osdc_graph::File;
use osdc_report::Rewrite;
use osdc_syntax::edit::{self, DocumentChange, Edit, New};
use osdc_syntax::expr::Part;
use osdc_syntax::yaml::{self, Document, Entry, Node, Scalar, Style, Typed};
use osdc_syntax::{Arenas, Span, TextRange};

use super::renames::RenamedTexts;
use super::{JobKey, Objection};

/// The scalars and mappings of a file in which nothing but names has changed, each by its start and end.
#[derive(Default)]
pub(super) struct Unchanged {
    /// From the old place to the new.
    pub moves: HashMap<(u32, u32), (u32, u32)>,
    pub arrivals: HashSet<(u32, u32)>,
    /// Where the edits are, in the old text.
    pub edited: Vec<Span>,
    /// The bytes that they replace, in order.
    replaced: Vec<Span>,
    /// Those of them that rewrite a name inside a scalar.
    pub renamed: BTreeSet<Span>,
}

impl Unchanged {
    /// The edits that start in a span.
    pub fn edits_in(&self, span: Span) -> &[Span] {
        let rest = &self.replaced[self.replaced.partition_point(|it| it.start < span.start)..];
        &rest[..rest.partition_point(|it| it.start <= span.end)]
    }
}

pub(super) fn rewrite(
    cx: &Context<'_>,
    file: &File<'_>,
    edits: &[&Edit],
    renames: &RenamedTexts,
) -> Result<(Rewrite, Unchanged), Vec<Objection>> {
    let fault = |span: Span, reason: &str| Objection::new(vec![JobKey::at(cx, span)], reason);
    let at_each_edit = |reason: &str| edits.iter().map(|edit| fault(edit.span, reason)).collect::<Vec<_>>();
    if !file.is_local() {
        return Err(at_each_edit(&format!("`{}` is in another repository", file.name())));
    }
    if file.is_generated() {
        let template = file.template().map_or("its template".to_owned(), |template| format!("`{template}`"));
        return Err(at_each_edit(&format!("`{}` is generated; make the change in {template}", file.name())));
    }
    let anywhere = |reason: &str| vec![Objection::new(Vec::new(), reason)];
    let text = edit::apply(file.text, edits.iter().copied()).ok_or_else(|| anywhere("two edits overlap"))?;
    let arenas = Arenas::default();
    let read =
        |text| yaml::parse(&arenas.get(), file.id, text, "#").map_err(|_| anywhere("the YAML would not stay valid"));
    let (old, new) = (read(file.text)?, read(&text)?);
    if flaws(&new) > flaws(&old) {
        return Err(anywhere("a key would be written twice, or an expression be broken"));
    }
    let mut walk = Walk::new(edits, renames);
    walk.kept.replaced = edits.iter().map(|edit| edit.span).collect();
    walk.kept.replaced.sort();
    match (old.root, new.root) {
        (Some(old), Some(new)) => drop(walk.node(old, new)),
        (old, _) => walk.mismatches.extend(old.map(Node::span)),
    }
    let misread =
        walk.mismatches.iter().map(|span| fault(*span, "as the YAML is written, the edit would mean something else"));
    let lost = lost_comments((&old, file.text), (&new, &text), edits)
        .into_iter()
        .map(|span| fault(span, &format!("the comment `{}` would be lost", file.text[span.range()].trim())));
    let faults: Vec<Objection> = misread.chain(lost).collect();
    if !faults.is_empty() {
        return Err(faults);
    }
    let (before, after) = (file.encoding.restore(file.text), file.encoding.restore(&text));
    Ok((Rewrite { path: file.path.clone(), before, after }, walk.kept))
}

/// Counts repeated keys and broken expressions.
fn flaws(document: &Document<'_>) -> usize {
    let mut count = document.duplicate_keys.len();
    document.root.inspect(|root| {
        root.each_scalar(&mut |scalar| {
            let parts = scalar.template().into_iter().flat_map(|it| it.parts);
            count += parts.filter(|part| matches!(part, Part::Invalid(..))).count();
        });
    });
    count
}

/// What is removed takes the comments on its own lines along. All others must stay.
fn lost_comments(old: (&Document<'_>, &str), new: (&Document<'_>, &str), edits: &[&Edit]) -> Vec<Span> {
    let removes = |edit: &&&Edit| {
        matches!(edit.meaning, DocumentChange::Comment | DocumentChange::Remove(_) | DocumentChange::RemoveItem(_))
    };
    let removals: BTreeMap<u32, Span> = edits.iter().filter(removes).map(|edit| (edit.span.start, edit.span)).collect();
    // An edit may take only a part of a comment, such as the version of an action that it replaces.
    let is_removed =
        |it: &Span| removals.range(..it.end).next_back().is_some_and(|(_, removal)| removal.end > it.start);
    let mut left: HashMap<&str, usize> = HashMap::new();
    new.0.comments.iter().for_each(|span| *left.entry(&new.1[span.range()]).or_default() += 1);
    let is_lost = |span: &Span| {
        let count = left.entry(&old.1[span.range()]).or_default();
        count.checked_sub(1).map(|fewer| *count = fewer).is_none()
    };
    old.0.comments.iter().copied().filter(|span| !is_removed(span)).filter(is_lost).collect()
}

/// Goes through the old and the new document side by side.
struct Walk<'w> {
    renames: &'w RenamedTexts,
    texts: HashMap<Span, Vec<(TextRange, &'w str)>>,
    added: HashMap<Span, Vec<(&'w str, &'w New)>>,
    replaced: HashMap<Span, &'w New>,
    inserted: HashMap<Span, Vec<&'w New>>,
    /// Keys and items.
    removed: HashSet<Span>,
    kept: Unchanged,
    mismatches: Vec<Span>,
}

impl<'w> Walk<'w> {
    fn new(edits: &[&'w Edit], renames: &'w RenamedTexts) -> Self {
        let (texts, added, replaced, inserted, removed, kept, mismatches) = Default::default();
        let mut walk = Self { renames, texts, added, replaced, inserted, removed, kept, mismatches };
        for edit in edits {
            let mut owner = edit.span;
            match &edit.meaning {
                DocumentChange::Comment => continue,
                DocumentChange::Text { scalar, range, text } => {
                    walk.texts.entry(*scalar).or_default().push((*range, text))
                }
                DocumentChange::Add { mapping, key, value } => {
                    owner = *mapping;
                    walk.added.entry(*mapping).or_default().push((key, value));
                }
                DocumentChange::Replace { key, value } => {
                    owner = *key;
                    walk.replaced.insert(*key, value);
                }
                DocumentChange::Remove(keys) => {
                    owner = keys.first().copied().unwrap_or(owner);
                    walk.removed.extend(keys);
                }
                DocumentChange::InsertItem { before, value } => walk.inserted.entry(*before).or_default().push(value),
                DocumentChange::RemoveItem(item) => {
                    owner = *item;
                    walk.removed.insert(*item);
                }
            }
            walk.kept.edited.push(owner);
        }
        walk
    }

    /// Whether nothing but names has changed in the node.
    fn node(&mut self, old: Node<'_>, new: Node<'_>) -> bool {
        let outcome = match (old, new) {
            (Node::Scalar(old), Node::Scalar(new)) => self.scalar(old, new),
            (Node::Mapping(old), Node::Mapping(new)) => self.mapping(old.span, old.items, new.items),
            (Node::Sequence(old), Node::Sequence(new)) => self.sequence(old.items, new.items),
            _ => None,
        };
        let (old, new) = (old.span(), new.span());
        match outcome {
            Some(true) => {
                self.kept.moves.insert((old.start, old.end), (new.start, new.end));
                self.kept.arrivals.insert((new.start, new.end));
            }
            Some(false) => {}
            None => self.mismatches.push(old),
        }
        outcome == Some(true)
    }

    fn scalar(&mut self, old: &Scalar<'_>, new: &Scalar<'_>) -> Option<bool> {
        // A block at the end of a file gains a line break when something is added below it.
        let is_block = matches!(old.style, Style::Literal | Style::Folded);
        let reads_as =
            |text: &str| text == new.text || is_block && text.trim_end_matches('\n') == new.text.trim_end_matches('\n');
        let Some(mut parts) = self.texts.get(&old.span).cloned() else {
            let is_string = |scalar: &Scalar<'_>| scalar.typed() == Typed::String;
            return (reads_as(old.text) && is_string(old) == is_string(new)).then_some(true);
        };
        parts.sort_by_key(|(range, _)| *range);
        let (mut meant, mut offset) = (String::new(), 0);
        for (range, text) in parts {
            meant += old.text.get(offset..range.start as usize)?;
            meant += text;
            let was = old.text.get(range.range())?;
            self.kept.renamed.extend((was != text && self.renames.relate(was, text)).then(|| old.at(range).span()));
            offset = range.end as usize;
        }
        meant += old.text.get(offset..)?;
        (reads_as(&meant) && new.typed() == Typed::String)
            .then(|| old.text != meant && self.renames.relate(old.text, &meant))
    }

    fn mapping(&mut self, span: Span, old: &[Entry<'_>], new: &[Entry<'_>]) -> Option<bool> {
        let added = self.added.get(&span).cloned().unwrap_or_default();
        let value_of =
            |entry: &Entry<'_>| added.iter().find(|(key, _)| *key == entry.key.text).map(|(_, value)| *value);
        let (fresh, rest): (Vec<_>, Vec<_>) = new.iter().partition(|entry| value_of(entry).is_some());
        let staying: Vec<_> = old.iter().filter(|entry| !self.removed.contains(&entry.key.span)).collect();
        let are_added = fresh.iter().all(|entry| value_of(entry).is_some_and(|value| is(entry.value, value)));
        if !are_added || fresh.len() != added.len() || staying.len() != rest.len() {
            return None;
        }
        let mut is_kept = added.is_empty() && staying.len() == old.len();
        for (old, new) in staying.into_iter().zip(rest) {
            is_kept &= self.node(Node::Scalar(old.key), Node::Scalar(new.key));
            is_kept &= match self.replaced.get(&old.key.span) {
                Some(value) => is(new.value, value).then_some(false)?,
                None => self.node(old.value, new.value),
            };
        }
        Some(is_kept)
    }

    fn sequence(&mut self, old: &[Node<'_>], new: &[Node<'_>]) -> Option<bool> {
        let (mut new, mut is_kept) = (new.iter().copied(), true);
        for item in old {
            for value in self.inserted.get(&item.span()).into_iter().flatten() {
                is_kept = is(new.next()?, value).then_some(false)?;
            }
            is_kept &= !self.removed.contains(&item.span()) && self.node(*item, new.next()?);
        }
        new.next().is_none().then_some(is_kept)
    }
}

fn is(node: Node<'_>, value: &New) -> bool {
    match (node, value) {
        (Node::Scalar(scalar), New::Text(text)) => scalar.typed() == Typed::String && scalar.text == text,
        (_, New::Bool(value)) => node.bool() == Some(*value),
        (_, New::Number(value)) => node.number() == Some(*value),
        (Node::Sequence(list), New::List(items)) => {
            list.items.len() == items.len() && list.items.iter().zip(items).all(|(node, item)| is(*node, item))
        }
        (Node::Mapping(map), New::Map(entries)) => {
            let agrees =
                |(entry, (key, value)): (&Entry<'_>, &(String, New))| entry.key.text == key && is(entry.value, value);
            map.items.len() == entries.len() && map.items.iter().zip(entries).all(agrees)
        }
        _ => false,
    }
}
