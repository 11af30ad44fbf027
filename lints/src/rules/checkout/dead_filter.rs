use std::cell::LazyCell;

use osdc_analysis::Context;
use osdc_analysis::tree::Dead;
use osdc_graph::{File, Origin, Topic, normalize};
use osdc_report::{Finding, Severity};
use osdc_syntax::yaml::Scalar;

pub(crate) fn check_file<'a>(cx: &Context<'a>, file: &'a File<'a>, findings: &mut Vec<Finding>) {
    let tree = LazyCell::new(|| cx.tree(&Origin::Local));
    let patterns = file.workflow().into_iter().flat_map(|it| &it.triggers).filter_map(|it| it.paths()).flatten();
    // One that could match in no repository is an invalid trigger.
    let is_sound =
        |text: &str| !text.is_empty() && !text.starts_with('!') && normalize(text).is_some_and(|it| it == text);
    let mut seen = std::collections::BTreeMap::<&str, Option<usize>>::new();
    let is_refused = |it: &Scalar<'a>| file.flaws(Topic::Trigger).any(|flaw| flaw.span == it.span);
    for pattern in patterns.filter(|it| it.literal().is_some_and(is_sound) && !is_refused(it)) {
        match seen.get(pattern.text) {
            Some(Some(first)) => findings[*first] = findings[*first].clone().related(pattern.span, "and here"),
            Some(None) => {}
            None => {
                let dead = tree.as_ref().and_then(|tree| tree.dead(pattern.text));
                if matches!(dead, Some(Dead::Undecided)) {
                    cx.leave_unchecked(pattern.span, "there are too many folders to tell whether this matches a file");
                }
                let finding = dead.and_then(|dead| report(pattern, dead));
                seen.insert(pattern.text, finding.as_ref().map(|_| findings.len()));
                findings.extend(finding);
            }
        }
    }
}

fn report(pattern: &Scalar<'_>, dead: Dead) -> Option<Finding> {
    let text = pattern.text;
    let finding = Finding::warning(pattern.span, format!("`{text}` matches no file"))
        .consequence("a change to the files that were meant does not start the workflow");
    Some(match dead {
        Dead::Undecided => return None,
        Dead::Folder => finding.help(format!("it is a folder; write `{text}/**`")),
        Dead::Missing(gap) => finding.help(match gap.near {
            Some(near) => format!("did you mean `{near}{}`?", &text[gap.start.len()..]),
            None => format!("there is no `{}`; correct the pattern, or remove it", gap.start),
        }),
        Dead::NoMatch => finding
            .at_most(if text.starts_with('*') { Severity::Note } else { Severity::Warning })
            .help("correct the pattern, or remove it"),
    })
}
