//! The steps of a run that upload and download artifacts.

mod duplicates;
mod unknown;

pub use duplicates::{Duplicate, FindsFiles, duplicates};
use osdc_contract::{ActionRecord, ArtifactStore, Transfer};
use osdc_flow::{Case, Engine, Leg, Plan, Run, Scenario, StepPath, Text, Truth};
use osdc_graph::Uses;
use osdc_syntax::{Span, lower_case};
pub use unknown::{Unavailable, Unknown, unknown};

use super::NamePattern;
use crate::Context;

/// A step that uploads or downloads, in one row of its job.
#[derive(Clone, Copy)]
pub struct Mover<'p, 'a> {
    /// The runs of that row. Never empty.
    runs: &'p [Run<'a>],
    pub step: &'a StepPath<'a>,
    pub action: &'a Transfer,
}

/// What a step uploads or asks for.
#[derive(Clone, Copy)]
pub enum ArtifactName<'a> {
    Given(Text<'a>),
    Default(&'a str),
    Glob(Text<'a>),
    Unknown,
}

impl<'a> ArtifactName<'a> {
    fn pattern(self) -> NamePattern {
        match self {
            ArtifactName::Given(text) => NamePattern::of(text),
            ArtifactName::Default(name) => NamePattern::joining(&[name]),
            ArtifactName::Glob(text) => NamePattern::of_glob(text),
            ArtifactName::Unknown => NamePattern::anything(),
        }
    }

    pub fn text(self) -> Text<'a> {
        if let ArtifactName::Given(text) | ArtifactName::Glob(text) = self { text } else { Text::default() }
    }

    pub fn shown(self) -> String {
        if let ArtifactName::Default(name) = self { name.to_owned() } else { self.text().shown().trim().to_owned() }
    }
}

impl<'a> Mover<'_, 'a> {
    pub fn leg(&self) -> Leg<'a> {
        self.runs[0].leg
    }

    /// Where this repository can change the name.
    pub fn span(&self, cx: &Context<'a>, name: ArtifactName<'a>) -> Span {
        let input = if matches!(name, ArtifactName::Glob(_)) { &self.action.pattern } else { &self.action.name };
        let input = input.as_ref().and_then(|input| self.step.step.input(input)).map(|entry| entry.value.span());
        cx.name_span(self.leg(), self.step, input, name.text())
    }

    /// An input that would lead to another run, and that the action ignores for want of a token.
    pub fn ignored_input(&self) -> Option<(&'a str, &'a str)> {
        let token = self.action.token.as_deref().filter(|input| self.step.step.input(input).is_none())?;
        Some((self.action.with_token.iter().find(|input| self.step.step.input(input).is_some())?, token))
    }

    fn input(&self, engine: &mut Engine<'a>, input: Option<&String>) -> Text<'a> {
        input.map(|input| engine.symbolic_input(self.leg(), self.step, input)).unwrap_or_default()
    }

    /// Absent if the step has to do with no artifact of this run in particular.
    fn name(&self, engine: &mut Engine<'a>) -> Option<ArtifactName<'a>> {
        let action = self.action;
        let has_token = action.token.iter().any(|input| self.step.step.input(input).is_some());
        let elsewhere = action.unless.iter().chain(action.with_token.iter().filter(|_| has_token));
        for input in elsewhere.filter(|input| self.step.step.input(input).is_some()) {
            let text = self.input(engine, Some(input));
            if text.shown() != "<github.run_id>" {
                return None;
            }
        }
        if self.flag(engine, action.archive.as_ref()).is_some_and(|archives| archives != Truth::Yes) {
            return Some(ArtifactName::Unknown);
        }
        let name = self.input(engine, action.name.as_ref());
        if !name.is_empty() {
            return Some(ArtifactName::Given(name));
        }
        let glob = Some(self.input(engine, action.pattern.as_ref())).filter(|glob| !glob.is_empty());
        glob.map(ArtifactName::Glob).or(action.default.as_deref().map(ArtifactName::Default))
    }

    /// Absent if the step leaves the input out.
    fn flag(&self, engine: &mut Engine<'a>, input: Option<&String>) -> Option<Truth> {
        let input = input.filter(|input| self.step.step.input(input).is_some())?;
        Some(engine.step_flag(self.leg(), self.step, input))
    }

    /// The job may go on after the step has failed.
    fn is_tolerated(&self, engine: &mut Engine<'a>) -> bool {
        engine.tolerates(self.leg(), self.step) != Truth::No
    }
}

fn is_transfer(path: &StepPath<'_>) -> bool {
    path.facts.has(|it| it.upload.is_some() || it.download.is_some())
}

fn is_inside_transfer<'a>(path: &'a StepPath<'a>) -> bool {
    path.upward().skip(1).any(is_transfer)
}

impl<'a> Context<'a> {
    /// Whether the step runs code, given to an action, that speaks of artifacts.
    fn scripts_artifacts(&self, path: &StepPath<'a>) -> bool {
        let mut inputs = path.step.inputs().entries().iter().filter_map(|entry| entry.value.text());
        path.facts.has(|it| it.scripted)
            && inputs.any(|code| lower_case(code).contains("artifact") || code.contains("require("))
    }

    /// Whether the step uses an action of which we cannot tell what it uploads.
    fn may_upload_unseen(&self, path: &'a StepPath<'a>) -> bool {
        let artifacts = &self.contract.artifacts;
        let is_inert = |uses: &Uses<'a>| {
            let name = lower_case(uses.name);
            // A folder or a repository may be called anything, so only an action's own name counts.
            let own = lower_case(uses.short_name());
            artifacts.inert_owners.iter().any(|owner| name.split('/').next() == Some(owner))
                || artifacts.inert_words.iter().any(|word| own.contains(word))
        };
        let is_seen = || {
            self.project.action(path.step).is_some_and(|action| action.is_composite)
                || path.known.is_some()
                || is_transfer(path)
                || is_inside_transfer(path)
        };
        path.step.uses.as_ref().is_some_and(|uses| self.scripts_artifacts(path) || !is_inert(uses) && !is_seen())
    }
}

/// The uploads to GitHub whose name holds a character that it refuses, each with that name and character.
pub fn refused_names<'p, 'a>(plan: &'p Plan<'a>) -> Vec<(Mover<'p, 'a>, Case<'a, (ArtifactName<'a>, char)>)> {
    const REFUSED: &str = "\":<>|*?\\/\r\n";
    let refused = |upload: Mover<'p, 'a>| {
        let mark = |engine: &mut Engine<'a>| {
            if engine.step_runs(upload.leg(), upload.step) != Truth::Yes {
                return None;
            }
            let name = upload.name(engine)?;
            Some((name, name.text().stretches().join("x").trim().chars().find(|it| REFUSED.contains(*it))?))
        };
        plan.find(Scenario::default(), mark)?;
        let case = upload.runs.iter().find_map(|run| plan.find(run.scenario, mark))?;
        (!case.scenario.is_guessed()).then_some((upload, case))
    };
    uploads(plan)
        .into_iter()
        .filter(|it| matches!(it.action.store, ArtifactStore::Github))
        .filter_map(refused)
        .collect()
}

fn uploads<'p, 'a>(plan: &'p Plan<'a>) -> Vec<Mover<'p, 'a>> {
    movers(plan, |action| action.upload.as_deref())
}

fn downloads<'p, 'a>(plan: &'p Plan<'a>) -> Vec<Mover<'p, 'a>> {
    movers(plan, |action| action.download.as_deref())
}

/// The steps of a plan whose action has such a transfer, in the order of the jobs and their rows.
fn movers<'p, 'a>(plan: &'p Plan<'a>, transfer: fn(&ActionRecord) -> Option<&Transfer>) -> Vec<Mover<'p, 'a>> {
    let mut movers = Vec::new();
    for job in plan.runs.chunk_by(|a, b| a.leg.is_same_job(b.leg)) {
        let with_action = |step: &&'a StepPath<'a>| {
            let action = step.facts.get(transfer)?;
            (!is_inside_transfer(step)).then_some((*step, action))
        };
        let steps: Vec<_> = plan.steps(job[0].leg.job).iter().filter_map(with_action).collect();
        for runs in job.chunk_by(|a, b| a.leg == b.leg) {
            movers.extend(steps.iter().map(|&(step, action)| Mover { runs, step, action }));
        }
    }
    movers
}
