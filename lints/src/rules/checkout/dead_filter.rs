use std::cell::LazyCell;
use std::collections::BTreeMap;

use osdc_analysis::Context;
use osdc_analysis::tree::{Dead, Tree};
use osdc_graph::{File, FlawKind, Origin, normalize, path_matches};
use osdc_report::{Finding, Severity};
use osdc_syntax::yaml::Scalar;

pub(crate) fn check_file<'a>(cx: &Context<'a>, file: &'a File<'a>, findings: &mut Vec<Finding>) {
    findings.extend(copied_from_sibling(cx, file));
    let tree = LazyCell::new(|| cx.tree(&Origin::Local));
    // One that could match in no repository is an invalid trigger.
    let is_sound = |text: &str| !text.is_empty() && normalize(text).is_some_and(|it| it == text);
    let is_refused = |it: &Scalar<'a>| file.flaws(FlawKind::Trigger).any(|flaw| flaw.span == it.span);
    let mut by_text = BTreeMap::<&str, Finding>::new();
    for filter in file.workflow().into_iter().flat_map(|it| &it.triggers).filter_map(|it| it.paths()) {
        let Some(tree) = tree.as_ref() else { return };
        let all: Vec<&Scalar<'a>> = filter.filter(|it| !it.text.starts_with('!')).collect();
        let judged = all.iter().filter(|it| it.literal().is_some_and(is_sound) && !is_refused(it));
        let (undecided, dead): (Vec<_>, Vec<_>) =
            judged.filter_map(|it| Some((*it, tree.dead(it.text)?))).partition(|it| matches!(it.1, Dead::Undecided));
        for (pattern, _) in undecided {
            cx.leave_unchecked(pattern.span, "there are too many folders to tell whether this matches a file");
        }
        for (pattern, cause) in &dead {
            let finding = report(tree, pattern, cause, &all, dead.len() == all.len());
            let finding = match by_text.remove(pattern.text) {
                Some(first) => Finding { severity: first.severity.max(finding.severity), ..first }
                    .related(pattern.span, "and here"),
                None => finding,
            };
            by_text.insert(pattern.text, finding);
        }
    }
    findings.extend(by_text.into_values());
}

/// It is a warning only if files are left that it was meant for, and that nothing else in the filter takes in.
fn report(tree: &Tree<'_>, pattern: &Scalar<'_>, cause: &Dead, all: &[&Scalar<'_>], is_all_dead: bool) -> Finding {
    let text = pattern.text;
    let (meant, help) = match cause {
        Dead::Folder => (Some(format!("{text}/**")), format!("it is a folder; write `{text}/**`")),
        Dead::Missing(gap) => match tree.successor(text, gap) {
            Some(meant) => (Some(meant.clone()), format!("did you mean `{meant}`?")),
            None => (None, format!("there is no `{}`; correct the pattern, or remove it", gap.start)),
        },
        Dead::NoMatch | Dead::Undecided => (None, "correct the pattern, or remove it".to_owned()),
    };
    let is_covered = |meant: &String| {
        all.iter().any(|other| path_matches(other.text, &meant.replace("**", "a/b").replace('*', "a")))
    };
    let (severity, consequence) = match meant.as_ref().map(is_covered) {
        Some(true) => (Severity::Note, "nothing, as another pattern takes in the files that were meant"),
        Some(false) => (Severity::Warning, "a change to the files that were meant does not start the workflow"),
        None if is_all_dead && !text.starts_with('*') => (Severity::Warning, "no change passes this filter"),
        None => (Severity::Note, "nothing, unless its files have moved"),
    };
    Finding::new(severity, pattern.span, format!("`{text}` matches no file")).consequence(consequence).help(help)
}

/// A filter that names another workflow and not its own, where that other one names itself and is not called.
fn copied_from_sibling<'a>(cx: &Context<'a>, file: &'a File<'a>) -> Option<Finding> {
    let patterns = |file: &'a File<'a>| {
        file.workflow().into_iter().flat_map(|it| &it.triggers).filter_map(|it| it.paths()).flatten()
    };
    let mut siblings = patterns(file).filter(|it| it.text.starts_with(osdc_graph::WORKFLOW_FOLDER));
    let pattern = siblings.next().filter(|it| siblings.all(|other| other.text == it.text) && !it.text.contains('*'))?;
    if patterns(file).any(|it| path_matches(it.text, &file.path)) {
        return None;
    }
    let sibling = cx.project.open(&Origin::Local, pattern.text, osdc_graph::Role::Workflow)?;
    let is_copy =
        sibling.workflow()?.trigger("workflow_call").is_none() && patterns(sibling).any(|it| it.text == pattern.text);
    is_copy.then(|| {
        Finding::note(pattern.span, format!("this filter names `{}`, and not its own file", sibling.name()))
            .consequence("a change to this workflow does not start it")
            .help(format!("write `{}`", file.path))
    })
}
