//! Two uploads of one name in a run.

use std::collections::BTreeMap;

use osdc_contract::ArtifactStore;
use osdc_flow::{Engine, Plan, Run, Scenario, StepPath, Truth};
use osdc_syntax::lower_case;
use osdc_syntax::shell::{Script, SimpleCommand, Statement};

use super::{ArtifactName, Mover, downloads, uploads};
use crate::Context;
use crate::pipeline::{parting, rank, waits_for};

/// How many of the earlier uploads of its name each is held against.
const MAX_PARTNERS: usize = 16;

pub struct Duplicate<'p, 'a> {
    pub first: (Mover<'p, 'a>, ArtifactName<'a>),
    pub second: (Mover<'p, 'a>, ArtifactName<'a>),
    pub scenario: Scenario<'a>,
    /// Both run whenever either does.
    pub is_sure: bool,
    /// The second upload fails, rather than replacing the first.
    pub is_refused: bool,
    /// The job may go on after that.
    pub is_tolerated: bool,
    pub files: FindsFiles,
    /// Two builds with one image and the same kernels, so either may serve a test.
    pub are_alike: bool,
}

/// Whether uploads find files. One that finds none takes no name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FindsFiles {
    Doubtful,
    Expected,
    /// The step fails without any.
    Demanded,
}

#[derive(Clone, Copy)]
struct Upload<'p, 'a> {
    mover: Mover<'p, 'a>,
    name: ArtifactName<'a>,
    scenario: Scenario<'a>,
}

pub fn duplicates<'p, 'a>(cx: &Context<'a>, plan: &'p Plan<'a>) -> Vec<Duplicate<'p, 'a>> {
    let uploads = uploads(plan);
    if uploads.len() < 2 {
        return Vec::new();
    }
    let (mut by_name, mut found) = (BTreeMap::<String, Vec<Upload<'p, 'a>>>::new(), Vec::new());
    for mover in uploads.into_iter().filter(|mover| !merges(cx, mover)) {
        for case in plan.ask(Scenario::default(), |engine| taken_name(engine, &mover)) {
            let Some(name) = case.value else { continue };
            by_name.entry(name.shown()).or_default().push(Upload { mover, name, scenario: case.scenario });
        }
    }
    for uploads in by_name.values_mut().filter(|uploads| uploads.len() > 1) {
        uploads.sort_by_cached_key(|upload| rank(upload.mover.leg()));
        let mut reported = Vec::new();
        for (index, second) in uploads.iter().enumerate().skip(1) {
            let span = second.mover.span(cx, second.name);
            if reported.contains(&span) || plan.is_exhausted() {
                continue;
            }
            let mut earlier = uploads[..index].iter().rev().filter(|first| first.scenario.meets(second.scenario));
            let duplicate = earlier.by_ref().take(MAX_PARTNERS).find_map(|first| clash(cx, plan, first, second));
            if duplicate.is_none() && second.mover.action.store == ArtifactStore::Github && earlier.next().is_some() {
                plan.leave_unchecked(span, "too many uploads have this name to compare them all");
            }
            reported.extend(duplicate.is_some().then_some(span));
            found.extend(duplicate);
        }
    }
    found
}

/// An action that is pinned to a commit has its version in the comment beside it, by custom.
fn merges<'a>(cx: &Context<'a>, upload: &Mover<'_, 'a>) -> bool {
    let Some(uses) = &upload.step.step.uses else { return false };
    let line = cx.file_at(uses.scalar.span).text.get(uses.scalar.span.end as usize..).and_then(|it| it.lines().next());
    let comment = line.and_then(|line| line.split_once('#')?.1.split_whitespace().next());
    let mut majors = uses.git_ref().into_iter().chain(comment).filter_map(|version| version.split('.').next());
    majors
        .find(|major| major.starts_with('v'))
        .is_some_and(|major| upload.action.merging_versions.iter().any(|it| it == major))
}

/// The name that the upload claims for itself, if it can be compared.
fn taken_name<'a>(engine: &mut Engine<'a>, upload: &Mover<'_, 'a>) -> Option<ArtifactName<'a>> {
    if engine.step_runs(upload.leg(), upload.step) == Truth::No || skips_all_files(engine, upload) {
        return None;
    }
    let overwrites = upload.flag(engine, upload.action.overwrite.as_ref()).is_some_and(|it| it != Truth::No);
    upload.name(engine).filter(|name| match name {
        ArtifactName::Given(text) => !overwrites && text.identity().is_some(),
        ArtifactName::Default(_) => !overwrites,
        ArtifactName::Glob(_) | ArtifactName::Unknown => false,
    })
}

/// Whether all of its paths are hidden ones, which it was not asked to include.
fn skips_all_files<'a>(engine: &mut Engine<'a>, upload: &Mover<'_, 'a>) -> bool {
    let Some(input) = &upload.action.hidden else { return false };
    let paths = upload.input(engine, upload.action.path.as_ref()).shown();
    let is_hidden = |path: &str| {
        let name = path.trim().trim_end_matches('/').rsplit('/').next();
        name.is_some_and(|name| name.starts_with('.') && !matches!(name, "." | ".."))
    };
    let mut lines = paths.lines().filter(|line| !line.trim().is_empty()).peekable();
    lines.peek().is_some() && lines.all(is_hidden) && upload.flag(engine, Some(input)).is_none_or(|it| it == Truth::No)
}

fn clash<'p, 'a>(
    cx: &Context<'a>,
    plan: &'p Plan<'a>,
    first: &Upload<'p, 'a>,
    second: &Upload<'p, 'a>,
) -> Option<Duplicate<'p, 'a>> {
    let (a, b) = (first.mover, second.mover);
    let is_one_step = a.leg() == b.leg() && a.step.position == b.step.position;
    if is_one_step || !a.action.store.may_be(b.action.store) {
        return None;
    }
    let is_refused = a.action.store == ArtifactStore::Github && b.action.store == ArtifactStore::Github;
    let named = plan.common(first.scenario, second.scenario)?;
    let together = |engine: &mut Engine<'a>| {
        // A build uploads unless it has no tests, which only a script can tell.
        let mut doubts = |it: Mover<'p, 'a>| engine.doubts(it.leg(), is_refused.then_some(it.step));
        let truth = doubts(a)?.go_with(&doubts(b)?);
        Some(truth).filter(|truth| *truth != Truth::No)
    };
    // A guess may be about the runner or a step, and so be right for one row and wrong for another.
    let case = plan.find(named, together).filter(|case| !case.scenario.is_guessed())?;
    let is_ordered = parting(a.leg(), b.leg()).is_none() || waits_for(a.leg(), b.leg()) || waits_for(b.leg(), a.leg());
    if is_ordered && may_delete(cx, plan) || !is_refused && !is_build_for_tests(plan, second) {
        return None;
    }
    if [a, b].iter().any(|upload| makes_no_files(cx, plan, upload, case.scenario)) {
        return None;
    }
    let steps = [a, b].map(|upload| plan.steps(upload.leg().job));
    let details = |engine: &mut Engine<'a>| {
        let have_files = has_files(cx, engine, steps[0], &a, &b).min(has_files(cx, engine, steps[1], &b, &a));
        Some((a.is_tolerated(engine) || b.is_tolerated(engine), have_files))
    };
    let (is_tolerated, files) = plan.find(case.scenario, details)?.value;
    Some(Duplicate {
        first: (a, first.name),
        second: (b, second.name),
        scenario: case.scenario,
        is_sure: case.value == Truth::Yes,
        is_refused,
        is_tolerated,
        files,
        are_alike: !is_refused && recipe(cx, plan, &a, case.scenario) == recipe(cx, plan, &b, case.scenario),
    })
}

/// It is doubtful if the upload says so, or if a step that names its files runs only in the row of `other`.
fn has_files<'a>(
    cx: &Context<'a>,
    engine: &mut Engine<'a>,
    steps: &[&'a StepPath<'a>],
    upload: &Mover<'_, 'a>,
    other: &Mover<'_, 'a>,
) -> FindsFiles {
    match &*lower_case(upload.input(engine, upload.action.if_empty.as_ref()).shown().trim()) {
        "error" => return FindsFiles::Demanded,
        "ignore" => return FindsFiles::Doubtful,
        _ => {}
    }
    let paths = upload.input(engine, upload.action.path.as_ref()).stretches().join(" ").to_ascii_lowercase();
    let words: Vec<&str> = paths.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 3).collect();
    let names_them = |path: &StepPath<'a>| {
        let text = cx.text_at(path.step.node.span()).to_ascii_lowercase();
        words.iter().any(|word| text.contains(word))
    };
    let mut earlier = steps.iter().take(upload.step.position).filter(|path| path.step.condition.is_some());
    let is_skipped = upload.leg().is_same_job(other.leg())
        && earlier
            .any(|path| names_them(path) && engine.step_runs(upload.leg(), path) < engine.step_runs(other.leg(), path));
    if is_skipped { FindsFiles::Doubtful } else { FindsFiles::Expected }
}

/// The image and the kernels that a build's caller asks for.
fn recipe<'a>(cx: &Context<'a>, plan: &Plan<'a>, build: &Mover<'_, 'a>, within: Scenario<'a>) -> Vec<String> {
    let inputs = [&cx.names().image_name, &cx.contract.builds.kernels];
    let texts = build.leg().frame.caller.into_iter().flat_map(|call| inputs.map(|it| plan.input(call, within, it)));
    texts.flatten().map(|case| case.value.to_string()).collect()
}

/// Whether the job uploads what its caller's script leaves, and that only prints. Without files, no name is taken.
fn makes_no_files<'a>(cx: &Context<'a>, plan: &Plan<'a>, upload: &Mover<'_, 'a>, within: Scenario<'a>) -> bool {
    let (leg, input) = (upload.leg(), &cx.names().script);
    let Some(call) = leg.frame.caller.filter(|call| call.job.input(input).is_some()) else { return false };
    let only_prints = |script: &str| {
        let script = Script::parse_text(script);
        let is_fileless = |it: &SimpleCommand| {
            it.redirects.is_empty() && cx.contract.programs.has(it.program(), |it| it.leaves_no_file)
        };
        script.is_whole()
            && script.body.iter().all(|it| matches!(it, Statement::Command(_)))
            && script.commands().into_iter().all(is_fileless)
    };
    plan.input(call, within, input).iter().any(|case| case.value.known().is_some_and(|script| only_prints(&script)))
}

fn may_delete<'a>(cx: &Context<'a>, plan: &Plan<'a>) -> bool {
    let deletes = |runs: &[Run<'a>]| {
        plan.steps(runs[0].leg.job).iter().any(|path| {
            let switch = path.facts.get(|it| it.download.as_ref()?.deletes.as_ref());
            path.facts.has(|it| it.deletes_artifacts)
                || switch.and_then(|it| path.step.input(it)).is_some_and(|it| it.value.bool() != Some(false))
                || cx.scripts_artifacts(path)
                || path.step.mentions("actions/artifacts")
        })
    };
    plan.runs.chunk_by(|a, b| a.leg.is_same_job(b.leg)).any(deletes)
}

/// S3 takes any number of files under one name. Only a build that a test then downloads is known to be a single one.
fn is_build_for_tests<'a>(plan: &Plan<'a>, upload: &Upload<'_, 'a>) -> bool {
    let name = upload.name.shown();
    let wants_it = |download: &Mover<'_, 'a>| {
        let is_wanted = |engine: &mut Engine<'a>| download.name(engine).filter(|it| it.shown() == name).map(drop);
        download.action.store != ArtifactStore::Github && plan.find(upload.scenario, is_wanted).is_some()
    };
    downloads(plan).iter().any(wants_it)
}
