//! `# osdc-lint: ignore[rule] reason`.

use std::collections::{BTreeMap, BTreeSet};

use osdc_analysis::Context;
use osdc_flow::StepShell;
use osdc_graph::{File, IGNORE_MARKER, MAX_FINDINGS, Role};
use osdc_report::Finding;
use osdc_syntax::shell::Script;
use osdc_syntax::yaml::{Node, Style};
use osdc_syntax::{FileId, Span};

use crate::Selection;
use crate::registry::Findings;
use crate::rules::graph::unused_ignore;

pub(crate) struct Ignore<'a> {
    pub comment: Span,
    /// Empty if the comment is malformed.
    pub rules: Vec<NamedRule<'a>>,
    /// What it silences: findings that start in here.
    covers: Span,
}

pub(crate) struct NamedRule<'a> {
    pub id: &'a str,
    pub span: Span,
    pub used: bool,
}

/// Drops the findings that a comment silences, and adds those about comments that silence nothing.
pub(crate) fn apply(cx: &Context<'_>, selection: &Selection, mut findings: Findings) -> Findings {
    let mut files: Vec<&File<'_>> = cx.focus.iter().copied().filter(|file| file.document.has_marker).collect();
    let scripts: BTreeSet<FileId> = findings.iter().map(|finding| finding.primary.span.file).collect();
    files.extend(
        scripts
            .iter()
            .map(|id| cx.project.file(*id))
            .filter(|it| it.role == Role::Script && it.text.contains(IGNORE_MARKER)),
    );
    let mut by_file: Vec<_> = files.into_iter().map(|file| (file, Ignore::all_in(file))).collect();
    if by_file.is_empty() {
        return findings;
    }
    let places: BTreeSet<(&str, _, _)> = findings.iter().flat_map(|finding| places_of(cx, finding)).collect();
    let mut kept = places.clone();
    for Ignore { rules, covers, .. } in by_file.iter_mut().flat_map(|(_, ignores)| ignores) {
        for named in rules {
            let range = (named.id, covers.file, covers.start)..=(named.id, covers.file, covers.end);
            named.used = places.range(range.clone()).next().is_some();
            kept.extract_if(range, |_| true).for_each(drop);
        }
    }
    findings.retain(|finding| places_of(cx, finding).all(|place| kept.contains(&place)));
    let cut_short = cut_short(cx, places.iter().map(|(_, file, _)| *file));
    // A script may also be run by jobs that we cannot see, so its comments are never called unused.
    for (file, ignores) in by_file.iter_mut().filter(|(file, _)| file.role != Role::Script) {
        let texts = other_texts(cx, file);
        ignores.retain(|it| {
            !texts
                .range(..Span { end: u32::MAX, ..it.comment })
                .next_back()
                .is_some_and(|text| text.contains(it.comment))
        });
        findings.extend(unused_ignore::check(file, selection, ignores, cut_short.contains(&file.id)));
    }
    findings
}

/// Where a comment can silence a finding: at its place, and for one in a script, on the way there too.
fn places_of<'f>(
    cx: &Context<'_>,
    finding: &'f Finding,
) -> impl Iterator<Item = (&'static str, FileId, u32)> + use<'f> {
    let way = (cx.file_at(finding.primary.span).role == Role::Script).then_some(&finding.trail).into_iter().flatten();
    [&finding.primary].into_iter().chain(way).map(|label| (finding.rule, label.span.file, label.span.start))
}

/// The files in which rules have stopped looking.
fn cut_short(cx: &Context<'_>, places: impl Iterator<Item = FileId>) -> BTreeSet<FileId> {
    let mut counts = BTreeMap::new();
    let flooded =
        places.filter(|file| *counts.entry(*file).and_modify(|count| *count += 1).or_insert(1) > MAX_FINDINGS);
    let flooded: BTreeSet<FileId> = flooded.collect();
    for file in &flooded {
        cx.leave_unchecked(Span::start_of(*file), "the file has so many findings that some rules have stopped looking");
    }
    flooded
        .into_iter()
        .chain(cx.checked_plans().iter().filter(|plan| plan.is_exhausted).map(|plan| plan.file))
        .collect()
}

/// The block scalars that hold neither shell nor YAML. What looks like a comment there may be a part of the text.
fn other_texts(cx: &Context<'_>, file: &File<'_>) -> BTreeSet<Span> {
    let mut texts = BTreeSet::new();
    file.root()
        .inspect(|root| root.each_scalar(&mut |it| texts.extend((it.style == Style::Literal).then_some(it.span))));
    let jobs = file.workflow().into_iter().flat_map(|workflow| workflow.jobs.iter());
    let steps = jobs.clone().flat_map(|job| job.steps.iter().map(|step| (step, step.shell.or(job.default_shell))));
    let inner = file.action().into_iter().flat_map(|action| action.steps.iter().map(|step| (step, step.shell)));
    let scripts =
        steps.chain(inner).filter(|(_, shell)| shell.is_none_or(|it| StepShell::named(it.text).may_be_posix()));
    let inputs =
        jobs.flat_map(|job| [&cx.names().script, &cx.names().matrix].map(|name| job.input(name)?.value.scalar()));
    for code in scripts.map(|(step, _)| step.run).chain(inputs).flatten() {
        texts.remove(&code.span);
    }
    texts
}

/// YAML comments, and those that the shell's parser finds in a script file or in a block scalar.
fn comments(file: &File<'_>) -> Vec<Span> {
    let mut comments = file.document.comments.clone();
    if file.role == Role::Script {
        comments.extend(file.script().comments.iter().map(|range| Span::new(file.id, range.range())));
    }
    file.root().inspect(|root| {
        root.each_scalar(&mut |scalar| {
            if scalar.style == Style::Literal && scalar.text.contains(IGNORE_MARKER) {
                comments.extend(Script::parse(scalar).comments.iter().map(|range| scalar.at(*range).span()));
            }
        });
    });
    comments.sort();
    comments.dedup();
    comments
}

impl<'a> Ignore<'a> {
    fn all_in(file: &File<'a>) -> Vec<Self> {
        let entries = entries_of(file);
        let mut ignores: Vec<Self> = Vec::new();
        for comment in comments(file) {
            // Comments that stand one above the other cover the same.
            let shared = ignores.last().map(|above| above.covers).filter(|covers| comment.start < covers.start);
            ignores.extend(Self::parse(file, comment, || shared.unwrap_or_else(|| covered(file, &entries, comment))));
        }
        ignores
    }

    fn parse(file: &File<'a>, comment: Span, covers: impl FnOnce() -> Span) -> Option<Self> {
        let text = file.text.get(comment.range())?;
        let (before, rest) = text.split_once(IGNORE_MARKER)?;
        // Prose may mention the tool, while a directive stands right after a `#`.
        if !before.trim_end().ends_with('#') {
            return None;
        }
        let rest = rest.trim_start().strip_prefix("ignore")?;
        let list = rest.strip_prefix('[').and_then(|rest| rest.split_once(']')).map_or("", |(list, _)| list);
        let mut offset = comment.end as usize - rest.len() + 1;
        let mut rules = Vec::new();
        for item in list.split(',') {
            let (start, id) = (offset + item.len() - item.trim_start().len(), item.trim());
            rules.extend((!id.is_empty()).then(|| NamedRule {
                id,
                span: Span::new(file.id, start..start + id.len()),
                used: false,
            }));
            offset += item.len() + 1;
        }
        Some(Self { comment, rules, covers: covers() })
    }
}

/// The comment's own line, or the next line of code if it stands alone, and all of the entry that starts there.
pub(crate) fn covered(file: &File<'_>, entries: &[Span], comment: Span) -> Span {
    let mut start = file.text[..comment.start as usize].rfind('\n').map_or(0, |newline| newline + 1);
    let is_code = |line: &str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
    start += file.text[start..].split_inclusive('\n').take_while(|line| !is_code(line)).map(str::len).sum::<usize>();
    let line = Span::new(file.id, start..start + file.text[start..].lines().next().map_or(0, str::len));
    let next = entries.get(entries.partition_point(|entry| entry.start < line.start));
    next.filter(|entry| entry.start <= line.end).map_or(line, |entry| line.to(*entry))
}

/// In the order of their starts.
pub(crate) fn entries_of(file: &File<'_>) -> Vec<Span> {
    let mut entries = Vec::new();
    file.root().inspect(|root| collect_entries(*root, &mut entries));
    entries.sort_by_key(|entry| entry.start);
    entries
}

/// The span of each entry and item, before those inside it.
fn collect_entries(node: Node<'_>, spans: &mut Vec<Span>) {
    let entries = node.entries().iter().map(|entry| (entry.span, entry.value));
    for (span, child) in entries.chain(node.items().iter().map(|item| (item.span(), *item))) {
        spans.push(span);
        collect_entries(child, spans);
    }
}
