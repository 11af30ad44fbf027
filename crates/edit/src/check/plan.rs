//! The plan after the edits must be the plan before, apart from what they intend.

use std::collections::{BTreeMap, BTreeSet};

use osdc_analysis::{Context, Targets};
use osdc_flow::{EventFilter, Leg, Mode, Plan};
use osdc_graph::{File, Job, Origin, Workflow};
use osdc_report::Intent;
use osdc_syntax::{Arenas, Span, TextRange};

use super::artifacts::{Artifact, ArtifactNames};
use super::document::Unchanged;
use super::facts::{Aspect, Fact, FactFinder, Spot, UNKNOWN};
use super::renames::RenamedTexts;
use super::scripts::{self, Entries};
use super::{JobKey, Objection, Proposal, effects};

pub(super) struct PlanComparison<'c> {
    /// By the path of each edited file.
    kept: &'c BTreeMap<String, Unchanged>,
    renames: &'c RenamedTexts,
    with_conditions: bool,
    with_values: bool,
}

impl<'c> PlanComparison<'c> {
    /// Proposals that are tried together are held to the widest of their intents.
    pub fn new(proposals: &[&Proposal], kept: &'c BTreeMap<String, Unchanged>, renames: &'c RenamedTexts) -> Self {
        let with_conditions = proposals.iter().all(|it| it.intent != Intent::Runs);
        let with_values = proposals.iter().all(|it| matches!(it.intent, Intent::Renames(_)));
        Self { kept, renames, with_conditions, with_values }
    }

    pub fn faults(&self, before: &Context<'_>, after: &Context<'_>) -> Vec<Objection> {
        let edited = self.kept.iter().filter(|(_, kept)| !kept.edited.is_empty());
        let targets = before.affected_by(&Targets(edited.map(|(path, _)| path.clone()).collect()));
        let (old_world, new_world) =
            (before.world(Mode::Intended, EventFilter::default()), after.world(Mode::Intended, EventFilter::default()));
        let files = before.focus_of(&targets).into_iter().filter(|file| targets.includes(file));
        let faults = Context::map_workflows(files.filter_map(File::workflow).collect(), |old| {
            let new = after.project.find(&Origin::Local, &before.project.file(old.file).path)?.workflow()?;
            let arenas = Arenas::default();
            let (old, new) = (Plan::new(&arenas, &old_world, old), Plan::new(&arenas, &new_world, new));
            Some(self.workflow((before, &old), (after, &new)))
        });
        faults.into_iter().flatten().flatten().collect()
    }

    fn workflow<'a, 'b>(
        &self,
        (before, old): (&Context<'a>, &Plan<'a>),
        (after, new): (&Context<'b>, &Plan<'b>),
    ) -> Vec<Objection> {
        let (mut faults, mut artifacts) = (Vec::new(), ArtifactNames::default());
        for job in self.reached(before, old.workflow) {
            let Some(twin) = new.workflow.job(job.id.text) else { continue };
            let edited = self.kept.get(&before.file_at(job.id.span).path).filter(|_| self.with_conditions);
            let loss = edited.and_then(|kept| effects::first_loss((old, job), (new, twin), kept.edits_in(job.span())));
            faults.extend(loss.map(|reason| Objection::new(vec![JobKey::at(before, job.id.span)], reason)));
            let old_facts =
                FactFinder { with_edited: true, ..self.survey(before, old, &|cx, span| self.moved(cx, span)) }.of(job);
            let mut new_facts = self.survey(after, new, &|cx, span| self.arrived(cx, span)).of(twin);
            // By job, one of its legs and the expressions whose values change.
            let mut changes: BTreeMap<Span, (Leg<'a>, Vec<(Span, TextRange)>)> = BTreeMap::new();
            let suspects = |leg: Leg<'a>| {
                let needs = job.needs.iter().filter_map(|need| old.workflow.jobs.get(need.job?));
                leg.upward().map(|leg| leg.job).chain(needs).map(|job| JobKey::at(before, job.id.span)).collect()
            };
            for (key, fact) in &old_facts {
                let values = new_facts.remove(key).map(|it| it.values);
                let reason = self.difference(key.0, fact, values.as_ref());
                faults.extend(reason.map(|reason| Objection::new(suspects(fact.leg), reason)));
                let is_changed = || match &values {
                    Some(new) => *new != fact.values,
                    None => fact.values.iter().any(|value| self.renames.mentions_old(value)),
                };
                let (_, changed) = changes.entry(fact.leg.job.id.span).or_insert((fact.leg, Vec::new()));
                let place = (fact.scalar.span, fact.range);
                if matches!(key.0, Aspect::Value(_)) && is_changed() && !changed.contains(&place) {
                    changed.push(place);
                }
                let artifact =
                    || values.map(|new| Artifact { old: fact.values.clone(), new, jobs: suspects(fact.leg) });
                match key.0 {
                    Aspect::Upload => artifacts.uploads.extend(artifact()),
                    Aspect::Download => artifacts.downloads.extend(artifact()),
                    Aspect::Group => artifacts.groups.extend(artifact()),
                    _ => {}
                }
            }
            for (leg, expressions) in changes.into_values().filter(|_| self.with_values) {
                let kept = self.kept.get(&before.file_at(leg.job.id.span).path);
                let none = BTreeSet::new();
                let entries = Entries { expressions: &expressions, literals: kept.map_or(&none, |it| &it.renamed) };
                let reason = |code| format!("`{code}` may depend on how the name is spelt");
                let code = scripts::dependence(before, old, leg, &entries);
                faults.extend(code.map(|code| Objection::new(suspects(leg), reason(code))));
            }
            let added = new_facts.iter().find(|(key, _)| key.0 == Aspect::Row).map(|(_, fact)| fact.leg.job.id.text);
            let reason = added.map(|id| format!("`{id}` would run in a row that it does not run in now"));
            faults.extend(reason.map(|reason| Objection::new(vec![JobKey::at(before, job.id.span)], reason)));
        }
        if old.is_exhausted() || new.is_exhausted() {
            let jobs = old.workflow.jobs.iter().map(|job| vec![JobKey::at(before, job.id.span)]);
            return jobs.map(|jobs| Objection::new(jobs, "the workflow is too large to check the edit")).collect();
        }
        faults.extend(artifacts.faults(after.project.file(new.workflow.file).text));
        faults
    }

    /// The jobs that hold an edit or may use one, and those that wait for these.
    fn reached<'a>(&self, cx: &Context<'a>, workflow: &'a Workflow<'a>) -> Vec<&'a Job<'a>> {
        let own_path = &cx.project.file(workflow.file).path;
        let cannot_be_used = |path: &String| {
            cx.project.find(&Origin::Local, path).and_then(File::workflow).is_some_and(|it| it.interface.is_none())
        };
        let uses_no_edit = self.kept.keys().all(|path| path == own_path || cannot_be_used(path));
        let edited = self.kept.get(own_path).map(|kept| &kept.edited[..]);
        let owners =
            edited.and_then(|spans| spans.iter().map(|span| workflow.job_at(*span)).collect::<Option<Vec<_>>>());
        let Some(mut pending) = owners.filter(|_| uses_no_edit) else { return workflow.jobs.iter().collect() };
        let mut waiting = vec![Vec::new(); workflow.jobs.len()];
        for job in &workflow.jobs {
            job.needs.iter().filter_map(|need| need.job).for_each(|need| waiting[need].push(job));
        }
        let mut reached = BTreeMap::new();
        while let Some(job) = pending.pop() {
            reached.insert(job.index, job);
            pending.append(&mut waiting[job.index]);
        }
        reached.into_values().collect()
    }

    fn survey<'s, 'a>(
        &self,
        cx: &'s Context<'a>,
        plan: &'s Plan<'a>,
        locate: &'s dyn Fn(&Context<'a>, Span) -> Option<Spot>,
    ) -> FactFinder<'s, 'a> {
        let Self { with_conditions, with_values, .. } = *self;
        FactFinder { cx, plan, locate, with_edited: false, with_conditions, with_values, facts: BTreeMap::new() }
    }

    fn moved(&self, cx: &Context<'_>, span: Span) -> Option<Spot> {
        let path = &cx.file_at(span).path;
        let start =
            self.kept.get(path).map_or(Some(span.start), |kept| Some(kept.moves.get(&(span.start, span.end))?.0));
        Some((path.clone(), start?))
    }

    fn arrived(&self, cx: &Context<'_>, span: Span) -> Option<Spot> {
        let path = &cx.file_at(span).path;
        self.kept
            .get(path)
            .is_none_or(|kept| kept.arrivals.contains(&(span.start, span.end)))
            .then(|| (path.clone(), span.start))
    }

    fn difference(&self, aspect: Aspect, fact: &Fact<'_>, new: Option<&BTreeSet<String>>) -> Option<String> {
        let (old, id) = (&fact.values, fact.leg.job.id.text);
        let Some(new) = new else {
            return (aspect == Aspect::Row).then(|| format!("`{id}` would no longer run in one of its rows"));
        };
        if old == new {
            return None;
        }
        let is_alike = |old: &String, new: &String| old.contains(UNKNOWN) || self.renames.relate(old, new);
        let is_renamed = old.iter().all(|old| new.iter().any(|new| is_alike(old, new)))
            && new.iter().all(|new| old.iter().any(|old| is_alike(old, new)));
        let text = fact.range.of(fact.scalar.text).split_whitespace().collect::<Vec<_>>().join(" ");
        match aspect {
            Aspect::Row => (!is_renamed).then(|| format!("`{id}` would run in other rows")),
            Aspect::Condition => Some(format!("`{text}` would decide otherwise")),
            Aspect::ShellFlags => {
                let flags = old.symmetric_difference(new).cloned().collect::<Vec<_>>().join("` and `");
                Some(format!("a script of `{id}` would gain or lose the shell's `{flags}`"))
            }
            Aspect::Value(_) if !is_renamed => Some(format!("`{text}` would have another value")),
            Aspect::Value(_) | Aspect::Upload | Aspect::Download | Aspect::Group => None,
        }
    }
}
