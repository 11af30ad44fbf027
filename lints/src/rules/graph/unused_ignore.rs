use osdc_graph::{File, Target};
use osdc_report::{Finding, Safety};

use crate::ignore::{Ignore, Named};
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
    let report = |ignore: &Ignore<'_>, named: &Named<'_>| match find_rule(named.id) {
        Err(message) => Some(Finding::warning(named.span, message)),
        Ok(rule) if is_fully_checked && !named.used && selection.is_on(rule.id, &file.path) => {
            let removal = (ignore.rules.len() == 1).then(|| file.editor().remove_comment(ignore.comment)).flatten();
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
