//! `# osdc-lint: ignore[rule] reason`.

use osdc_graph::{File, IGNORE_MARKER};
use osdc_syntax::Span;
use osdc_syntax::yaml::{Node, Style};

use crate::registry::Findings;
use crate::rules::graph::unused_ignore;
use crate::{Context, Selection};

pub(crate) struct Ignore<'a> {
    pub comment: Span,
    /// Empty if the comment is malformed.
    pub rules: Vec<Named<'a>>,
    /// What it silences: findings that start in here.
    covers: Span,
}

pub(crate) struct Named<'a> {
    pub id: &'a str,
    pub span: Span,
    pub used: bool,
}

/// Drops the findings that a comment silences, and adds those about comments that silence nothing.
pub(crate) fn apply(cx: &Context<'_>, selection: &Selection, mut findings: Findings) -> Findings {
    for file in cx.project.local_files() {
        let mut ignores: Vec<Ignore<'_>> =
            comments(file).into_iter().filter_map(|it| Ignore::parse(file, it)).collect();
        if ignores.is_empty() {
            continue;
        }
        let mut keep = |finding: &osdc_report::Finding| {
            let start = Span { end: finding.primary.span.start, ..finding.primary.span };
            let named = ignores.iter_mut().filter(|it| it.covers.contains(start)).flat_map(|it| &mut it.rules);
            named.filter(|named| named.id == finding.rule).map(|named| named.used = true).count() == 0
        };
        findings.retain(&mut keep);
        findings.extend(ignores.iter().flat_map(|ignore| unused_ignore::check(file, selection, ignore)));
    }
    findings
}

/// YAML comments, and the comments of a script or a `test-matrix` inside a block scalar.
fn comments(file: &File<'_>) -> Vec<Span> {
    let mut comments = file.document.comments.clone();
    let Some(root) = file.root().filter(|_| file.document.has_marker) else { return comments };
    root.each_scalar(&mut |scalar| {
        let markers = scalar.raw().match_indices(IGNORE_MARKER).filter(|_| scalar.style == Style::Literal);
        for (marker, _) in markers {
            let Some(before) = scalar.raw()[..marker].trim_end_matches(' ').strip_suffix('#') else { continue };
            let (start, line) =
                (scalar.span.start as usize + before.len(), scalar.raw()[before.len()..].lines().next());
            if before.is_empty() || before.ends_with(char::is_whitespace) {
                comments.push(Span::new(file.id, start..start + line.map_or(0, str::len)));
            }
        }
    });
    comments.sort();
    comments.dedup();
    comments
}

impl<'a> Ignore<'a> {
    fn parse(file: &File<'a>, comment: Span) -> Option<Self> {
        let text = file.text.get(comment.range())?;
        let (before, rest) = text.split_once(IGNORE_MARKER)?;
        // Prose may mention the tool, while a directive stands right after a `#`.
        let rest = before.trim_end().ends_with('#').then(|| rest.trim_start().strip_prefix("ignore"))??;
        let list = rest.strip_prefix('[').and_then(|rest| rest.split_once(']')).map_or("", |(list, _)| list);
        let mut offset = comment.end as usize - rest.len() + 1;
        let mut rules = Vec::new();
        for item in list.split(',') {
            let (start, id) = (offset + item.len() - item.trim_start().len(), item.trim());
            rules.extend((!id.is_empty()).then(|| Named {
                id,
                span: Span::new(file.id, start..start + id.len()),
                used: false,
            }));
            offset += item.len() + 1;
        }
        Some(Self { comment, rules, covers: covered(file, comment) })
    }
}

/// The comment's own line, or the next line of code if it stands alone, and all of the entry that starts there.
fn covered(file: &File<'_>, comment: Span) -> Span {
    let mut start = file.text[..comment.start as usize].rfind('\n').map_or(0, |newline| newline + 1);
    let is_code = |line: &str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
    start += file.text[start..].split_inclusive('\n').take_while(|line| !is_code(line)).map(str::len).sum::<usize>();
    let line = Span::new(file.id, start..start + file.text[start..].lines().next().map_or(0, str::len));
    file.root().and_then(|root| starting_in(root, line)).map_or(line, |entry| line.to(entry))
}

fn starting_in(node: Node<'_>, line: Span) -> Option<Span> {
    let entries = node.entries().iter().map(|entry| (entry.span, entry.value));
    let mut children = entries.chain(node.items().iter().map(|item| (item.span(), *item)));
    let (span, child) = children.find(|(span, _)| span.end >= line.start && span.start <= line.end)?;
    if span.start >= line.start { Some(span) } else { starting_in(child, line) }
}
