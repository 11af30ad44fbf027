//! The ignore comments that would silence some findings.
//!
//! Each is a YAML comment on a line of its own. One inside a script could break a line that is continued, so a finding
//! there gets its comment above the `run`, and one in a script file above the step that runs that.

use std::collections::{BTreeMap, BTreeSet};

use osdc_analysis::Context;
use osdc_graph::{IGNORE_MARKER, Role};
use osdc_report::{Finding, Severity};
use osdc_syntax::Span;
use osdc_syntax::edit::Edit;

use crate::ignore::{covered, entries_of};
use crate::registry::{RuleKind, find_rule};

/// Its findings are about comments, and are made after those are applied.
const UNUSED_IGNORE: &str = "unused-ignore";
/// Their notes announce a last day.
const DATED: [&str; 2] = ["retired-runner-label", "unknown-callee"];

/// One for each line. A finding that no comment can silence gets none.
pub fn ignore_comments<'f>(cx: &Context<'_>, findings: impl IntoIterator<Item = &'f Finding>) -> Vec<Edit> {
    let (mut entries, mut rules_by_line) = (BTreeMap::new(), BTreeMap::<Span, BTreeSet<&str>>::new());
    for finding in findings.into_iter().filter(|finding| may_be_silenced(finding)) {
        let Some(place) = place_in_yaml(cx, finding) else { continue };
        let file = cx.file_at(place);
        let entries = &*entries.entry(file.id).or_insert_with(|| entries_of(file));
        let start = Span { end: place.start, ..place };
        let around = entries.iter().rev().filter(|entry| entry.contains(start));
        let mut lines = [&start].into_iter().chain(around).filter_map(|it| file.editor().comment_above(it.start, ""));
        if let Some(edit) = lines.find(|edit| covered(file, entries, edit.span).contains(start)) {
            rules_by_line.entry(edit.span).or_default().insert(finding.rule);
        }
    }
    let comment = |(line, rules): (Span, BTreeSet<&str>)| {
        let text = format!("# {IGNORE_MARKER} ignore[{}]", Vec::from_iter(rules).join(", "));
        cx.editor_at(line).comment_above(line.start, &text)
    };
    rules_by_line.into_iter().filter_map(comment).collect()
}

/// A comment must not hide what has yet to go wrong: the error that a dated note becomes, or the next thing that is
/// removed at the same place.
fn may_be_silenced(finding: &Finding) -> bool {
    let is_dated = finding.severity == Severity::Note && DATED.contains(&finding.rule);
    let is_absence = find_rule(finding.rule).is_ok_and(|rule| rule.kind == RuleKind::Absence);
    finding.rule != UNUSED_IGNORE && !is_dated && !is_absence
}

fn place_in_yaml(cx: &Context<'_>, finding: &Finding) -> Option<Span> {
    let is_in_script = cx.file_at(finding.primary.span).role == Role::Script;
    let way = finding.trail.iter().rev().filter(|_| is_in_script);
    let mut places = [&finding.primary].into_iter().chain(way).map(|label| label.span);
    places.find(|span| cx.is_local(*span) && cx.file_at(*span).root().is_some())
}
