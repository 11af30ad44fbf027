use osdc_graph::{File, IGNORE_MARKER, Target};
use osdc_report::{Finding, Safety};
use osdc_syntax::Span;
use osdc_syntax::edit::Edit;

use crate::ignore::{Ignore, NamedRule};
use crate::{Selection, find_rule};

pub(crate) fn check(
    file: &File<'_>,
    selection: &Selection,
    ignores: &[Ignore<'_>],
    is_cut_short: bool,
) -> Vec<Finding> {
    // The finding may only be out of sight.
    let is_fully_checked = !is_cut_short
        && file.problems.is_empty()
        && !file.uses().any(|it| matches!(it.target(), Target::Unavailable { .. }));
    let report = |ignore: &Ignore<'_>, named: &NamedRule<'_>| match find_rule(named.id) {
        Err(message) => Some(Finding::warning(named.span, message)),
        Ok(rule) if is_fully_checked && !named.used && selection.is_on(rule.id, &file.path) => {
            let removal = (ignore.rules.len() == 1).then(|| removal(file, ignore.comment)).flatten();
            let finding = Finding::warning(named.span, format!("there is no `{}` finding here to ignore", rule.id));
            Some(finding.consequence("it would hide a new mistake").fix(Safety::Safe, "remove the comment", [removal]))
        }
        Ok(_) => None,
    };
    let wrong = ignores.iter().flat_map(|ignore| ignore.rules.iter().filter_map(|named| report(ignore, named)));
    let malformed = ignores.iter().filter(|ignore| ignore.rules.is_empty()).map(|ignore| {
        Finding::warning(ignore.comment, "this ignore comment names no rule")
            .help("write `# osdc-lint: ignore[rule] reason`")
    });
    wrong.chain(malformed).map(|finding| Finding { rule: "unused-ignore", ..finding }).collect()
}

/// Removes our part of a comment: from its `#` to the next that starts another, such as a version or another tool's.
fn removal(file: &File<'_>, comment: Span) -> Option<Edit> {
    let text = file.text.get(comment.range())?;
    let (before, ours) = text.split_at(text[..text.find(IGNORE_MARKER)?].rfind('#')?);
    // In a reason, `#123` is the number of an issue, and a `#` inside a word is a part of a link.
    let starts_another = |at: &usize| {
        ours[..*at].ends_with(char::is_whitespace) && !ours[at + 1..].starts_with(|it: char| it.is_ascii_digit())
    };
    let after = ours.match_indices('#').skip(1).map(|(at, _)| at).find(starts_another).map_or("", |at| &ours[at..]);
    match format!("{before}{after}").trim_end() {
        rest if rest.trim_matches(['#', ' ']).is_empty() => file.editor().remove_comment(comment),
        rest => file.editor().replace_comment(comment, rest),
    }
}
