//! What a `uses` can name.

use std::collections::BTreeMap;
use std::ops::Range;

use osdc_analysis::Context;
use osdc_graph::{Origin, Presence, Published, Remote, Role, WORKFLOW_FOLDER, is_yaml};

use crate::cursor::run_at;
use crate::{Suggestion, SuggestionKind};

const ACTION_FOLDER: &str = ".github/actions";

/// The half-typed value around an offset, if it is that of a `uses`.
pub(crate) fn value_at(text: &str, offset: usize) -> Option<Range<usize>> {
    let value = run_at(text, offset, "-_./@");
    let key = text[..value.start]
        .trim_end_matches(['"', '\''])
        .strip_suffix(' ')?
        .trim_end_matches(' ')
        .strip_suffix("uses:")?;
    key.ends_with([' ', '{']).then_some(value)
}

/// Actions for a step, and reusable workflows for a job.
pub(crate) fn suggestions(cx: &Context<'_>, is_for_step: bool) -> Vec<Suggestion> {
    let mut all: BTreeMap<String, &str> = BTreeMap::new();
    let popular = Published::newest().into_iter().filter(|_| is_for_step);
    all.extend(popular.map(|(name, version)| (format!("{name}@{version}"), "a popular action")));
    if let Ok(shared) = cx.contract.repositories.shared.parse().map(Remote::main_of) {
        let paths = offered(cx, &Origin::Remote(shared.clone()), is_for_step).into_iter();
        all.extend(paths.map(|path| (format!("{}/{path}@{}", shared.repo, shared.git_ref), "shared")));
    }
    let written = cx.project.local_files().flat_map(|file| file.uses()).filter(|uses| uses.git_ref().is_some());
    let alike = written.filter(|uses| uses.name.contains(WORKFLOW_FOLDER) != is_for_step);
    all.extend(alike.filter_map(|uses| uses.scalar.literal()).map(|text| (text.to_owned(), "used in this repository")));
    all.extend(
        offered(cx, &Origin::Local, is_for_step).into_iter().map(|path| (format!("./{path}"), "of this repository")),
    );
    let suggestion = |(text, detail): (String, &str)| Suggestion {
        text,
        kind: SuggestionKind::Label,
        detail: Some(detail.to_owned()),
        description: None,
    };
    all.into_iter().map(suggestion).collect()
}

/// The paths of a repository's actions, or of its reusable workflows.
fn offered(cx: &Context<'_>, origin: &Origin, is_for_step: bool) -> Vec<String> {
    let sources = cx.project.sources();
    let paths = |folder| sources.list(origin, folder).into_iter().map(move |(name, _)| format!("{folder}/{name}"));
    if is_for_step {
        let has = |folder: &str, name| sources.presence(origin, &format!("{folder}/{name}")) == Presence::File;
        return paths(ACTION_FOLDER).filter(|folder| has(folder, "action.yml") || has(folder, "action.yaml")).collect();
    }
    let is_callable =
        |path: &String| cx.project.open(origin, path, Role::Workflow).is_some_and(|it| it.interface().is_some());
    paths(WORKFLOW_FOLDER).filter(|path| is_yaml(path)).filter(is_callable).collect()
}
