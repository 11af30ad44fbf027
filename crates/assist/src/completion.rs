//! Keys, values, inputs, outputs, jobs and runner labels that can be written at a place.
//!
//! The file is half-typed, so the word under the cursor is replaced by a marker, with whatever ending makes it parse.

use std::ops::Range;

use osdc_analysis::{Context, Setup};
use osdc_flow::Era;
use osdc_graph::{Input, Job, Origin, Overlay, Sources, members_of};
use osdc_syntax::yaml::{self, Entry};
use osdc_syntax::{Arenas, FileId};

use crate::cursor::{Cursor, word_at};
use crate::{schema, uses};

const MARKER: &str = "cursor";
const ENDINGS: [&str; 7] = ["", "\"", "'", "]", "}", "\"]", " }}\""];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SuggestionKind {
    /// A key that has no colon yet.
    NewKey,
    Name,
    Label,
}

pub struct Suggestion {
    pub text: String,
    pub kind: SuggestionKind,
    pub detail: Option<String>,
    pub description: Option<String>,
}

#[derive(Default)]
pub struct Completions {
    /// The bytes that a suggestion replaces.
    pub range: Range<usize>,
    pub suggestions: Vec<Suggestion>,
}

/// `text` is the local file `path` as the editor has it.
pub fn completions(sources: &dyn Sources, setup: &Setup, path: &str, text: &str, offset: usize) -> Option<Completions> {
    let of_uses = uses::value_at(text, offset);
    let word = of_uses.clone().unwrap_or_else(|| word_at(text, offset));
    let (before, after) = (&text[..word.start], &text[word.end..]);
    let line = before.rsplit('\n').next().unwrap_or_default();
    let follows_runs_on = before.trim_end().ends_with("runs-on:");
    let is_in_list = line.rfind('[') > line.rfind('{');
    let starts_entry = line.trim().is_empty() || line.trim_end().ends_with(['{', ',']);
    let may_be_key = starts_entry && !follows_runs_on && !is_in_list && !after.starts_with(':');
    let endings = may_be_key.then_some(": x").into_iter().chain(ENDINGS);
    let parses = |text: &String| yaml::parse(&Arenas::default().get(), FileId::default(), text, "").is_ok();
    let mut overlay = Overlay::over(sources);
    overlay.local.insert(None, path, endings.map(|ending| format!("{before}{MARKER}{ending}{after}")).find(parses)?);

    Context::with(&overlay, setup, |cx| {
        let cursor = Cursor::new(cx.project.find(&Origin::Local, path)?, word.start as u32)?;
        let in_scalar = before.get(cursor.scalar.span.start as usize..).unwrap_or_default();
        let is_open = in_scalar.rsplit_once("${{").is_some_and(|(_, inside)| !inside.contains("}}"));
        if is_open || cursor.is_under("if") {
            let Some(start) = text[word.start..offset.max(word.start)].rfind('.').map(|dot| word.start + dot + 1)
            else {
                let suggestions = names(cursor.reference()?.position.contexts().iter().copied());
                return Some(Completions { range: word.clone(), suggestions });
            };
            let path = text[word.start..start - 1].to_ascii_lowercase();
            let end = text[start..word.end].find('.').map_or(word.end, |dot| start + dot);
            let suggestions = members(cx, &cursor, &path.split('.').collect::<Vec<_>>())?;
            return Some(Completions { range: start..end, suggestions });
        }
        let suggestions = match cursor.keys.last().copied().unwrap_or_default() {
            "uses" if of_uses.is_some() => uses::suggestions(cx, cursor.keys.contains(&"steps")),
            "with" | "secrets" if cursor.is_key => unpassed(cx, &cursor, may_be_key)?,
            "needs" => names(cursor.file.jobs().iter().filter(|job| may_need(&cursor, job)).map(|job| job.id.text)),
            key if takes_label(key, line) && !cursor.is_key && !line.ends_with(':') => {
                labels(cx, &cursor, line.ends_with("}}"))
            }
            _ if cursor.is_key => keys(&cursor, may_be_key),
            _ if line.trim() == "-" => keys(&cursor, true).into_iter().chain(names(schema::values(&cursor))).collect(),
            _ => names(schema::values(&cursor)),
        };
        (!suggestions.is_empty()).then(|| Completions { range: word.clone(), suggestions })
    })
}

fn names<'n>(names: impl IntoIterator<Item = &'n str>) -> Vec<Suggestion> {
    let mut names: Vec<&str> = names.into_iter().collect();
    names.sort_unstable();
    names.dedup();
    let name =
        |text: &str| Suggestion { text: text.to_owned(), kind: SuggestionKind::Name, detail: None, description: None };
    names.into_iter().map(name).collect()
}

fn keys(cursor: &Cursor<'_>, needs_colon: bool) -> Vec<Suggestion> {
    let kind = if needs_colon { SuggestionKind::NewKey } else { SuggestionKind::Name };
    names(schema::keys(cursor)).into_iter().map(|key| Suggestion { kind, ..key }).collect()
}

fn input(input: &Input<'_>, kind: SuggestionKind) -> Suggestion {
    Suggestion {
        text: input.name.text.to_owned(),
        kind,
        detail: Some(input.signature()),
        description: input.description(),
    }
}

fn outputs(declared: &[Entry<'_>]) -> Vec<Suggestion> {
    names(declared.iter().map(|output| output.key.text))
}

fn may_need<'a>(cursor: &Cursor<'a>, other: &Job<'a>) -> bool {
    cursor.job.zip(cursor.file.workflow()).is_some_and(|(job, workflow)| {
        job.index != other.index && !job.needs_directly(other) && !workflow.depends_on(other, job)
    })
}

/// What can follow `path` and a dot.
fn members<'a>(cx: &Context<'a>, cursor: &Cursor<'a>, path: &[&str]) -> Option<Vec<Suggestion>> {
    Some(match path {
        ["inputs"] | ["github", "event", "inputs"] => {
            cursor.own_interfaces().flat_map(|it| &it.inputs).map(|it| input(it, SuggestionKind::Name)).collect()
        }
        ["needs"] => names(cursor.job?.needs.iter().map(|need| need.name.text)),
        ["jobs"] => names(cursor.file.workflow()?.job_ids()),
        ["secrets"] => names(cursor.own_interfaces().flat_map(|it| &it.secrets).map(|secret| secret.name.text)),
        ["steps"] => {
            let earlier = cursor.steps().iter().take_while(|step| !step.node.span().contains(cursor.at));
            names(earlier.filter_map(|step| Some(step.id?.text)))
        }
        ["matrix"] => names(cursor.job?.matrix_keys().map(|key| key.text)),
        ["needs" | "jobs", _] => names(["outputs", "result"]),
        ["steps", _] => names(["outputs", "outcome", "conclusion"]),
        ["needs" | "jobs", job, "outputs"] => outputs(cx.project.job_outputs(cursor.file.workflow()?.job(job)?)?),
        ["steps", id, "outputs"] => {
            let step = cursor.steps().iter().find(|step| step.id.is_some_and(|own| own.is(id)))?;
            outputs(cx.project.action(step)?.interface.outputs)
        }
        [context] => names(members_of(context)?.iter().copied()),
        _ => return None,
    })
}

/// The callee's inputs or secrets that the call does not pass yet.
fn unpassed<'a>(cx: &Context<'a>, cursor: &Cursor<'a>, needs_colon: bool) -> Option<Vec<Suggestion>> {
    let (callee, section) = (cursor.callee(cx)?, *cursor.keys.last()?);
    let passed = cursor.step.map(|step| step.node).or(cursor.job.map(|job| job.node))?.get(section)?;
    let declared = if section == "with" { &callee.inputs } else { &callee.secrets };
    let kind = if needs_colon { SuggestionKind::NewKey } else { SuggestionKind::Name };
    Some(declared.iter().filter(|it| passed.get(it.name.text).is_none()).map(|it| input(it, kind)).collect())
}

/// The key may also be one inside a `test-matrix` string, which is the last on the line.
fn takes_label(key: &str, line: &str) -> bool {
    let inner = line.rsplit_once(':').and_then(|(before, _)| before.rsplit([' ', '{', ',']).next());
    let is_runner = |key: &str| matches!(key, "runs-on" | "runs_on" | "labels") || key.ends_with("runner");
    is_runner(key) || key.contains("matrix") && inner.is_some_and(|key| is_runner(key.trim_matches(['"', '\''])))
}

fn labels<'a>(cx: &Context<'a>, cursor: &Cursor<'a>, follows_expression: bool) -> Vec<Suggestion> {
    let (catalogue, callee) = (cx.catalogue, cursor.callee(cx).filter(|_| cursor.step.is_none()));
    let callee_adds_prefix = callee.is_some_and(|it| it.has_input(&cx.names().prefix));
    let is_bare = follows_expression || callee_adds_prefix && cursor.is_under(&cx.names().runner);
    // A callee either runs its jobs in containers, as OSDC needs, or drives the machine's Docker.
    let callee_jobs = cursor.job.and_then(|job| cx.project.callee(job)).map(|(workflow, _)| &workflow.jobs);
    let has_no_container = callee_jobs.is_some_and(|jobs| jobs.iter().all(|job| job.container.is_none()));
    let ec2 = catalogue.ec2.keys().cloned();
    let texts: Vec<String> = match cx.mapping().filter(|_| cx.shared().has_mapper && callee_adds_prefix) {
        Some(mapping) => mapping.entries().map(|(label, _)| label.text.to_owned()).collect(),
        None if has_no_container => ec2.collect(),
        None if is_bare && cx.shared().era == Some(Era::OsdcOnly) => catalogue.osdc.keys().cloned().collect(),
        None if is_bare => catalogue.osdc.keys().cloned().chain(ec2).collect(),
        None => {
            let offers =
                catalogue.osdc.iter().flat_map(|(name, it)| it.clusters.keys().map(move |prefix| (prefix, name)));
            let usable = offers.filter(|(prefix, _)| (**prefix == cx.contract.prefixes.canary) == cx.is_canary());
            usable.map(|(prefix, name)| format!("{prefix}{name}")).chain(ec2).collect()
        }
    };
    let own = cx.scale_sets.all.iter().flat_map(|set| set.labels()).map(String::from);
    let label = |text: String| {
        let detail = catalogue.hardware(&text).map(|it| it.to_string()).or_else(|| cx.machine_of(&text));
        Suggestion { text, kind: SuggestionKind::Label, detail, description: None }
    };
    own.chain(texts).map(label).collect()
}
