//! Downloads that no earlier upload serves.

use std::cell::LazyCell;
use std::ops::Deref;

use osdc_flow::{Call, Case, Doubts, Engine, Leg, Piece, Plan, Run, Scenario, Text, Truth};
use osdc_graph::Reference;
use osdc_syntax::yaml::Node;

use super::{ArtifactName, Mover, downloads, uploads};
use crate::Context;
use crate::pipeline::{NamePattern, waits_for};

pub struct Unknown<'p, 'a> {
    pub download: Mover<'p, 'a>,
    pub name: ArtifactName<'a>,
    pub scenario: Scenario<'a>,
    /// The download surely runs in that scenario, or the scenario makes no difference.
    pub is_sure: bool,
    pub cause: Unavailable<'p, 'a>,
    /// What is uploaded before it.
    pub offered: Vec<String>,
}

#[derive(Clone, Copy)]
pub enum Unavailable<'p, 'a> {
    NeverUploaded,
    /// It waits for this upload, whose step is skipped.
    Skipped(Mover<'p, 'a>),
    /// This uploads it, but to another store.
    Elsewhere(Mover<'p, 'a>),
    /// It does not wait for this upload.
    Unordered(Mover<'p, 'a>),
    /// This has merged it into another, and deleted it.
    Deleted(Mover<'p, 'a>),
}

/// The downloads that wait for a step which surely deletes what they ask for, and for no upload after that.
fn deleted<'p, 'a>(plan: &'p Plan<'a>, downloads: &[Mover<'p, 'a>], uploads: &[Mover<'p, 'a>]) -> Vec<Unknown<'p, 'a>> {
    let mut found = Vec::new();
    for merge in downloads.iter().filter(|it| it.action.deletes.is_some()) {
        for download in downloads.iter().filter(|it| waits_for(it.leg(), merge.leg())) {
            let is_gone = |engine: &mut Engine<'a>| {
                let (name, merged) = (download.name(engine)?, merge.name(engine)?);
                let is_merged = osdc_graph::path_matches(&merged.text().known()?, &name.text().known()?);
                let mut later = uploads.iter().filter(|it| !waits_for(merge.leg(), it.leg()));
                let is_gone = is_merged
                    && matches!(name, ArtifactName::Given(_))
                    && merge.flag(engine, merge.action.deletes.as_ref()) == Some(Truth::Yes)
                    && [merge, download]
                        .iter()
                        .all(|it| engine.doubts(it.leg(), Some(it.step)).is_some_and(|it| it.is_empty()))
                    && !later.any(|upload| offers(engine, upload, &name.pattern()));
                is_gone.then_some(name)
            };
            let case = download.runs.iter().find_map(|run| plan.find(run.scenario, is_gone));
            found.extend(case.map(|Case { scenario, value: name }| Unknown {
                download: *download,
                name,
                scenario,
                is_sure: true,
                cause: Unavailable::Deleted(*merge),
                offered: Vec::new(),
            }));
        }
    }
    found
}

pub fn unknown<'p, 'a>(cx: &Context<'a>, plan: &'p Plan<'a>) -> Vec<Unknown<'p, 'a>> {
    let downloads = downloads(plan);
    if downloads.is_empty() {
        return Vec::new();
    }
    let uploads = uploads(plan);
    let mut found = deleted(plan, &downloads, &uploads);
    for job in downloads.chunk_by(|a, b| a.leg().is_same_job(b.leg())) {
        let leg = job[0].leg();
        // Most downloads of a shared workflow are skipped, and looking for the uploads takes a pass over all jobs.
        let earlier = LazyCell::new(|| Vec::from_iter(uploads.iter().copied().filter(|it| waits_for(leg, it.leg()))));
        let top = |it: &Mover<'p, 'a>| it.leg().top().job.index;
        let of_job = |index: usize| {
            let rest = &uploads[uploads.partition_point(|it| top(it) < index)..];
            rest.iter().copied().take_while(move |it| top(it) == index)
        };
        let own: Vec<_> = of_job(top(&job[0])).filter(|upload| upload.leg().is_same_job(leg)).collect();
        let direct = || leg.top().job.needs.iter().filter_map(|need| need.job).flat_map(of_job);
        let (mut served, mut has_unseen) = (Vec::<(usize, Scenario<'a>)>::new(), None);
        for download in job {
            let position = download.step.position;
            let before = own.iter().filter(|it| it.leg() == download.leg() && it.step.position < position);
            let sources = LazyCell::new(|| Vec::from_iter(earlier.iter().chain(before).copied()));
            for run in download.runs {
                if served.iter().any(|it| it.0 == position && it.1.is_same(run.scenario)) {
                    continue;
                }
                let answer =
                    plan.find_surest(run, Scenario::default(), |engine| unserved(engine, download, direct(), &sources));
                let Some(case) = answer.case else {
                    served.extend(
                        (!answer.reads.has_row_of(run.leg) && own.is_empty()).then_some((position, run.scenario)),
                    );
                    continue;
                };
                let steps = plan.steps(leg.job).iter().take(position);
                if *has_unseen.get_or_insert_with(|| waits_for_unseen(cx, plan, leg))
                    || steps.into_iter().any(|path| cx.may_upload_unseen(path))
                {
                    break;
                }

                if is_made_on_the_side(plan, leg, case.value.1) {
                    break;
                }
                // A guess may be one that this job's runner or steps never bear out.
                if !case.scenario.is_guessed() {
                    found.extend(explain(plan, *download, case, &sources, &uploads));
                }
                break;
            }
        }
    }
    found
}

/// What the download asks for in vain, and whether it surely runs. Most are served by a job that they need `direct`ly.
fn unserved<'p, 'a: 'p>(
    engine: &mut Engine<'a>,
    download: &Mover<'_, 'a>,
    direct: impl Iterator<Item = Mover<'p, 'a>>,
    sources: &impl Deref<Target = Vec<Mover<'p, 'a>>>,
) -> Option<(Truth, ArtifactName<'a>)> {
    let leg = download.leg();
    if engine.step_runs(leg, download.step) == Truth::No {
        return None;
    }
    // An empty name asks for all artifacts.
    let name =
        download.name(engine).filter(|name| !matches!(name, ArtifactName::Given(text) if !text.is_surely_filled()))?;
    let (wanted, mut is_skipped) = (name.pattern(), false);
    let candidates = direct.chain(std::iter::once(()).flat_map(|()| sources.iter().copied()));
    for upload in candidates.filter(|upload| upload.action.store.may_be(download.action.store)) {
        if offers(engine, &upload, &wanted) {
            if engine.step_runs(upload.leg(), upload.step) != Truth::No {
                return None;
            }
            is_skipped = true;
        }
    }
    // A callee may gather whichever rows its caller has asked for, and that may be none.
    let gathers = matches!(name, ArtifactName::Glob(_)) && leg.frame.caller.is_some();
    if gathers && sources.iter().any(|upload| offers_in_some_row(engine, upload, &wanted)) {
        return None;
    }
    // A caller that we cannot see may have uploaded it.
    if download.is_tolerated(engine) || engine.event()?.is_call() {
        return None;
    }
    // A job that is run again can still get what an earlier attempt has uploaded.
    let asks_for_attempt = |read: &Reference<'a>| read.member_of("github").is_some_and(|it| it.is("run_attempt"));
    let mut conditions = [download.step.step.condition, leg.job.condition].into_iter().flatten();
    if conditions.any(|it| leg.job.references_in(Node::Scalar(it.scalar)).any(asks_for_attempt)) {
        return None;
    }
    let doubts = engine.doubts(leg, Some(download.step))?;
    if doubts.is_empty() {
        return Some((Truth::Yes, name));
    }
    (!is_skipped && !may_be_guarded(engine, download, name, &doubts)).then_some((Truth::Maybe, name))
}

/// Whether a condition that cannot be decided may be there to keep the download from the rows, or the users of a callee
/// or an action, that have no such artifact.
fn may_be_guarded<'a>(
    engine: &mut Engine<'a>,
    download: &Mover<'_, 'a>,
    name: ArtifactName<'a>,
    doubts: &Doubts,
) -> bool {
    let leg = download.leg();
    let user = match leg.frame.caller {
        Some(_) => engine.doubts(leg.top(), None),
        None => engine.doubts(leg, download.step.upward().last()),
    };
    user.is_none_or(|user| doubts.go_with(&user) == Truth::No)
        || doubts.may_differ_by_row() && name.text().pieces.iter().any(|piece| may_vary(leg, piece))
}

/// Whether a part of a name is not known, or is a value of a matrix.
fn may_vary<'a>(leg: Leg<'a>, piece: &Piece<'a>) -> bool {
    let mut matrices = leg.upward().filter_map(|leg| leg.job.matrix);
    piece.is_hole() || piece.at.is_some_and(|at| matrices.any(|matrix| matrix.span().contains(at.scalar.span)))
}

/// Whether the upload would offer it, with other values in its matrix.
fn offers_in_some_row<'a>(engine: &mut Engine<'a>, upload: &Mover<'_, 'a>, wanted: &NamePattern) -> bool {
    let Some(ArtifactName::Given(name)) = upload.name(engine) else { return false };
    let stretches = name.pieces.split(|piece| may_vary(upload.leg(), piece)).map(|pieces| Text { pieces }.shown());
    NamePattern::joining(&stretches.collect::<Vec<_>>()).meets(wanted)
}

fn offers<'a>(engine: &mut Engine<'a>, upload: &Mover<'_, 'a>, wanted: &NamePattern) -> bool {
    upload.name(engine).is_some_and(|name| name.pattern().meets(wanted))
}

/// Whether the leg waits for a call or an action of which we cannot tell what it uploads.
fn waits_for_unseen<'a>(cx: &Context<'a>, plan: &Plan<'a>, leg: Leg<'a>) -> bool {
    let is_inexact = |call: &Call<'a>| call.callee.is_some_and(|(it, _)| !cx.project.file(it.file).is_exact);
    // A call in which no job runs is skipped, and so may this leg be.
    let is_unseen = |call: &Call<'a>| call.callee.is_none() || is_inexact(call) || plan.runs_of(call).next().is_none();
    let may_upload = |runs: &[Run<'a>]| {
        waits_for(leg, runs[0].leg) && plan.steps(runs[0].leg.job).iter().any(|path| cx.may_upload_unseen(path))
    };
    plan.calls.iter().any(|call| waits_for(leg, call.leg) && is_unseen(call))
        || plan.runs.chunk_by(|a, b| a.leg.is_same_job(b.leg)).any(may_upload)
}

fn explain<'p, 'a>(
    plan: &Plan<'a>,
    download: Mover<'p, 'a>,
    Case { scenario, value: (runs, name) }: Case<'a, (Truth, ArtifactName<'a>)>,
    sources: &[Mover<'p, 'a>],
    uploads: &[Mover<'p, 'a>],
) -> Option<Unknown<'p, 'a>> {
    let wanted = name.pattern();
    let has_it = |upload: &&Mover<'p, 'a>| {
        let is_offered = |engine: &mut Engine<'a>| {
            let own = upload.name(engine).filter(|own| !own.shown().is_empty())?;
            if matches!(own, ArtifactName::Given(text) if text.pieces.iter().all(|piece| piece.is_hole())) {
                return None;
            }
            own.pattern().meets(&wanted).then_some(())
        };
        plan.find(scenario, is_offered).is_some()
    };
    let is_other_step = |upload: &&Mover<'p, 'a>| !std::ptr::eq(upload.step, download.step);
    let cause = match (sources.iter().find(has_it), uploads.iter().filter(is_other_step).find(has_it)) {
        (Some(upload), _) if upload.action.store.may_be(download.action.store) => Unavailable::Skipped(*upload),
        (Some(upload), _) => Unavailable::Elsewhere(*upload),
        (None, Some(_)) if waits_by_script(plan, download) => return None,
        (None, Some(upload)) => Unavailable::Unordered(*upload),
        (None, None) => Unavailable::NeverUploaded,
    };
    let names = |upload: &Mover<'p, 'a>| {
        plan.ask(scenario, |engine| {
            (engine.step_runs(upload.leg(), upload.step) != Truth::No).then(|| upload.name(engine)).flatten()
        })
    };
    let mut offered: Vec<String> = sources.iter().flat_map(names).filter_map(|it| Some(it.value?.shown())).collect();
    offered.sort();
    offered.dedup();
    let is_sure = runs == Truth::Yes || scenario.is_every_run();
    Some(Unknown { download, name, scenario, is_sure, cause, offered })
}

/// A job can start early and poll for an artifact, to save the time that its setup takes.
fn waits_by_script<'a>(plan: &Plan<'a>, download: Mover<'_, 'a>) -> bool {
    let (leg, position) = (download.leg(), download.step.position);
    plan.steps(leg.job).iter().take(position).any(|path| path.step.mentions("sleep"))
        || plan.commands(&[leg], |it| it.program() == "sleep").iter().any(|act| act.step.position < position)
}

/// Whether an earlier action uploads such an artifact besides its real work, as an image build does its record.
fn is_made_on_the_side<'a>(plan: &Plan<'a>, leg: Leg<'a>, name: ArtifactName<'a>) -> bool {
    let (wanted, earlier) = (name.shown(), plan.runs.iter().filter(|run| run.leg == leg || waits_for(leg, run.leg)));
    let mut examples = earlier
        .flat_map(|run| plan.steps(run.leg.job))
        .filter_map(|path| path.facts.get(|it| it.also_uploads.as_ref()));
    examples.any(|example| {
        let ending = example.rfind('.').map_or(example.as_str(), |dot| &example[dot..]);
        wanted.ends_with(ending) || osdc_graph::path_matches(&wanted, example)
    })
}
