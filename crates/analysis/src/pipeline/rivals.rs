//! Workflows that one event starts in one concurrency group.

use std::collections::{BTreeMap, BTreeSet};

use osdc_flow::{Engine, Holder, Plan, REF_SYMBOL, Scenario, Source, Text, Truth};
use osdc_graph::{GitRef, RefKind, Role, Trigger, Workflow};
use osdc_syntax::yaml::Node;
use osdc_syntax::{FileId, Span};

use super::concurrency::{doubts, holders};
use crate::{Context, Targets};

/// What a pull request starts where no `types` are given.
const USUAL_TYPES: [&str; 3] = ["opened", "synchronize", "reopened"];
/// Stands for the part of a ref that a filter leaves open.
const SOME_NAME: &str = "0";

/// A group that a workflow takes on an event, and that another workflow could take too.
#[derive(Clone, Debug)]
pub struct Claim {
    pub workflow: FileId,
    pub span: Span,
    pub event: String,
    /// With a name for each part that is not known.
    pub group: String,
    git_ref: Option<(RefKind, String, RefIs)>,
    cancels: bool,
    /// It is the group only if a test holds that could not be decided.
    is_guessed: bool,
    clue: Clue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum RefIs {
    Whole,
    Start,
}

/// What the text of another workflow must hold to claim the same group, so that the rest need not be read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Clue {
    Name(String),
    /// In lower case. It may be in a callee.
    Word(String),
}

pub struct Rivalry {
    /// Of a workflow in focus.
    pub own: Claim,
    pub other: Claim,
    /// Each has a filter on paths, and the two have no pattern in common.
    pub needs_wide_change: bool,
}

impl Claim {
    pub(crate) fn all<'a>(cx: &Context<'a>, plan: &Plan<'a>) -> Vec<Self> {
        let mut claims = Vec::new();
        for holder in holders(plan) {
            let claim = |engine: &mut Engine<'a>| {
                let event =
                    engine.event().filter(|it| !it.is_call() && !it.from_fork && it.name != "workflow_dispatch")?;
                let group = engine.group(holder).filter(|group| group.identity_across_runs().is_some())?;
                doubts(engine, holder)?.is_empty().then(|| (event, group, engine.cancels(holder) == Truth::Yes))
            };
            for case in plan.ask(Scenario::default(), claim).into_iter().filter(|it| !it.scenario.is_speculative()) {
                let (Some((event, group, cancels)), Some(span)) = (case.value, cx.group_span(holder)) else { continue };
                let git_ref = event.git_ref.map(|(kind, name)| {
                    let is = if name.known().is_some() { RefIs::Whole } else { RefIs::Start };
                    (kind, name.stretches()[0].to_string(), is)
                });
                claims.extend(Clue::of(cx, plan.workflow, holder, group).map(|clue| Self {
                    workflow: plan.workflow.file,
                    span,
                    event: event.name.to_owned(),
                    group: group.shown().trim().to_owned(),
                    git_ref,
                    cancels,
                    is_guessed: case.scenario.is_guessed(),
                    clue,
                }));
            }
        }
        claims
    }

    /// A ref that it is started for.
    fn some_ref(&self) -> Option<GitRef> {
        let (kind, name, is) = self.git_ref.as_ref()?;
        Some(GitRef {
            kind: *kind,
            name: if *is == RefIs::Whole { name.clone() } else { format!("{name}{SOME_NAME}") },
        })
    }

    /// The group for a push of this ref, if the claim is about such a push.
    fn group_on(&self, pushed: &GitRef) -> Option<String> {
        let (_, name, is) = self.git_ref.as_ref().filter(|(kind, ..)| *kind == pushed.kind)?;
        let rest = pushed.name.strip_prefix(name).filter(|rest| rest.is_empty() == (*is == RefIs::Whole))?;
        // The guess may be that the ref is not this very one.
        let is_sure = !self.is_guessed || *is == RefIs::Whole || rest.ends_with(SOME_NAME);
        is_sure.then(|| self.group.replace(REF_SYMBOL, rest).to_lowercase())
    }

    /// The start of the group, up to where the ref could make a difference.
    fn bucket(&self) -> (&str, String) {
        let group = self.group.to_lowercase();
        let start = self.git_ref.as_ref().map_or(group.len(), |(_, name, _)| {
            let own = group.find(&name.to_lowercase()).filter(|_| !name.is_empty());
            own.into_iter().chain(group.find(REF_SYMBOL)).min().unwrap_or(group.len())
        });
        (&self.event, group[..start].to_owned())
    }
}

impl Clue {
    /// Absent where no other workflow can have the group, or where nothing would tell which has.
    fn of<'a>(cx: &Context<'a>, workflow: &Workflow<'a>, holder: Holder<'a>, group: Text<'a>) -> Option<Self> {
        let path = &cx.project.file(workflow.file).path;
        let has = |text: &str| group.pieces.iter().any(|it| it.source == Source::Computed && it.text == text);
        match workflow.name() {
            Some(name) if has(name) => return Some(Clue::Name(name.to_owned())),
            None if has(path) => return None,
            _ => {}
        }
        let written = Some(holder.concurrency()?.group.span()).filter(|span| cx.is_local(*span))?;
        let own = group.pieces.iter().filter(|piece| piece.at.is_some_and(|at| written.contains(at.scalar.span)));
        let words = own.map(|piece| piece.text.trim_matches(|c: char| !c.is_alphanumeric()));
        Some(Clue::Word(words.max_by_key(|word| word.len()).unwrap_or_default().to_ascii_lowercase()))
    }

    fn fits(&self, text: &str) -> bool {
        match self {
            Clue::Name(name) => {
                text.contains(name) && text.lines().any(|line| line.contains(name) && is_name_key(line))
            }
            Clue::Word(word) => text.contains("concurrency") && text.to_ascii_lowercase().contains(word),
        }
    }
}

/// The workflows that pass `test`, and their callers.
fn workflows_where<'a>(cx: &Context<'a>, test: impl Fn(FileId, &str) -> bool + Sync) -> Vec<&'a Workflow<'a>> {
    let targets = Targets::of(cx.project.sift_workflows(test));
    cx.with_users(&targets).into_iter().filter_map(|file| file.workflow()).collect()
}

/// Whether the line starts with the key `name`, in whatever quotes.
fn is_name_key(line: &str) -> bool {
    line.trim_start_matches(['\u{feff}', '"', '\'']).starts_with("name")
}

/// For each group of a workflow in focus, another workflow that takes it on the same event, where either cancels.
pub fn rivalries(cx: &Context<'_>) -> Vec<Rivalry> {
    let claims_of = |workflow| cx.digest(workflow).claims.clone();
    let own: Vec<Claim> = cx.focus.iter().filter_map(|file| file.workflow()).flat_map(claims_of).collect();
    let in_focus: BTreeSet<_> = cx.focus.iter().map(|file| file.id).collect();
    let clues: BTreeSet<&Clue> = own.iter().map(|claim| &claim.clue).collect();
    let may_be_rival = |id, text: &str| !in_focus.contains(&id) && clues.iter().any(|clue| clue.fits(text));
    let has_others = cx.focus.iter().filter(|file| file.role == Role::Workflow).count() < cx.project.workflow_count();
    let others = if has_others && !clues.is_empty() { workflows_where(cx, may_be_rival) } else { Vec::new() };
    // A callee with a group may be in focus, or not, without its other callers.
    let callees = own.iter().filter(|it| it.span.file != it.workflow).map(|it| cx.project.file(it.span.file));
    let sharers = cx.with_users(&Targets::of(callees)).into_iter().filter_map(|file| file.workflow());
    let others: BTreeMap<_, _> = others.into_iter().chain(sharers).map(|workflow| (workflow.file, workflow)).collect();
    let others: Vec<Claim> = others.into_values().flat_map(claims_of).collect();
    let mut buckets = BTreeMap::<_, Vec<&Claim>>::new();
    for claim in own.iter().chain(&others) {
        buckets.entry(claim.bucket()).or_default().push(claim);
    }
    buckets.values_mut().for_each(|claims| claims.sort_by_key(|claim| &cx.project.file(claim.workflow).path));
    let mut fitting = BTreeMap::<&Clue, BTreeSet<FileId>>::new();
    let mut found = Vec::new();
    for claim in &own {
        let mut rivals = buckets[&claim.bucket()].iter().filter_map(|other| rivalry(cx, claim, other));
        // Only what a run on this file alone would have found counts.
        found.extend(rivals.find(|rivalry| {
            let fit =
                || workflows_where(cx, |_, text| claim.clue.fits(text)).iter().map(|workflow| workflow.file).collect();
            fitting.entry(&claim.clue).or_insert_with(fit).contains(&rivalry.other.workflow)
        }));
    }
    found
}

fn rivalry(cx: &Context<'_>, own: &Claim, other: &Claim) -> Option<Rivalry> {
    if own.workflow == other.workflow || !own.cancels && !other.cancels {
        return None;
    }
    let trigger = |claim: &Claim| cx.project.file(claim.workflow).workflow()?.trigger(&claim.event);
    let (a, b) = (trigger(own)?, trigger(other)?);
    let is_shared = match own.git_ref {
        Some(_) => {
            own.some_ref().into_iter().chain(other.some_ref()).chain(a.examples()).chain(b.examples()).any(|pushed| {
                let group = own.group_on(&pushed);
                a.admits(&pushed) && b.admits(&pushed) && group.is_some() && group == other.group_on(&pushed)
            })
        }
        None => own.group.to_lowercase() == other.group.to_lowercase() && start_together(a, b),
    };
    let is_filtered = |trigger| ["paths", "paths-ignore"].into_iter().any(|key| list(trigger, key).is_some());
    let needs_wide_change = is_filtered(a)
        && is_filtered(b)
        && (a.paths().is_some() || b.paths().is_some())
        && !list(a, "paths").zip(list(b, "paths")).is_some_and(|(a, b)| overlap(&a, &b));
    is_shared.then(|| Rivalry { own: own.clone(), other: other.clone(), needs_wide_change })
}

fn list<'a>(trigger: &Trigger<'a>, key: &str) -> Option<Vec<&'a str>> {
    Some(trigger.settings?.get(key)?.scalars().map(|scalar| scalar.text).collect())
}

fn overlap(a: &[&str], b: &[&str]) -> bool {
    a.iter().any(|item| b.contains(item))
}

/// Whether one occurrence of an event other than a push passes both triggers.
fn start_together<'a>(a: &Trigger<'a>, b: &Trigger<'a>) -> bool {
    let crons = |trigger: &Trigger<'a>| -> Vec<&'a str> {
        trigger.settings.map(Node::items).unwrap_or_default().iter().filter_map(|it| it.get("cron")?.text()).collect()
    };
    let listed = |trigger: &Trigger<'a>, key: &str| {
        let is_usual =
            key == "types" && trigger.event.text.starts_with("pull_request") && !trigger.event.text.contains("review");
        list(trigger, key).or_else(|| is_usual.then(|| USUAL_TYPES.to_vec()))
    };
    let agree = |key: &str| listed(a, key).zip(listed(b, key)).is_none_or(|(a, b)| overlap(&a, &b));
    let patterns = a.patterns(RefKind::Branch).chain(b.patterns(RefKind::Branch));
    let mut branches = patterns.map(|it| it.text.replace('*', SOME_NAME)).chain([SOME_NAME.to_owned()]);
    (!a.event.is("schedule") || overlap(&crons(a), &crons(b)))
        && agree("types")
        && agree("workflows")
        && branches.any(|name| a.filter(RefKind::Branch)(&name) && b.filter(RefKind::Branch)(&name))
}
