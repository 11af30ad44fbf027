//! The concurrency groups of one run, and how they get in each other's way.

use std::collections::BTreeMap;

use osdc_flow::{Case, Doubts, Engine, Holder, Leg, Plan, Scenario, Text, Truth};
use osdc_syntax::Span;

use super::{parting, rank, waits_for};
use crate::Context;

/// How many of the earlier holders of its group each is held against.
const MAX_PARTNERS: usize = 16;

/// Two holders of one group.
pub struct Clash<'a> {
    pub first: Holder<'a>,
    pub second: Holder<'a>,
    /// As the second has it.
    pub group: Text<'a>,
    pub scenario: Scenario<'a>,
}

/// All that has a group, outermost first.
pub(super) fn holders<'a>(plan: &Plan<'a>) -> Vec<Holder<'a>> {
    let callers = plan.calls.iter().filter(|call| call.callee.is_some_and(|(it, _)| it.concurrency().is_some()));
    let top = plan.workflow.concurrency().map(|_| None);
    let workflow = |call| plan.find(Scenario::default(), |engine| engine.workflow_holder(call)).map(|case| case.value);
    let workflows = top.into_iter().chain(callers.map(|call| Some(call.leg))).filter_map(workflow);
    let legs = plan.calls.iter().map(|call| call.leg).chain(plan.runs.iter().map(|run| run.leg));
    let mut holders: Vec<_> =
        workflows.chain(legs.filter(|leg| leg.job.concurrency().is_some()).map(Holder::Job)).collect();
    holders.dedup();
    holders
}

pub(super) fn doubts<'a>(engine: &mut Engine<'a>, holder: Holder<'a>) -> Option<Doubts> {
    holder.leg().map_or(Some(Doubts::default()), |leg| engine.doubts(leg, None))
}

/// GitHub compares groups without regard to case.
fn key(group: Text<'_>) -> Option<String> {
    Some(group.identity()?.trim().to_lowercase())
}

impl<'a> Context<'a> {
    /// Where this repository can change a holder's group, or else the call that leads to it.
    pub fn group_span(&self, holder: Holder<'a>) -> Option<Span> {
        let written = holder.concurrency().map(|it| it.group.span()).filter(|span| self.is_local(*span));
        written.or_else(|| Some(self.blame(holder.leg()?, None)))
    }
}

/// The holders that wait for a group which something around them holds.
pub fn deadlocks<'a>(plan: &Plan<'a>) -> Vec<Clash<'a>> {
    let deadlock = |inner: Holder<'a>| {
        inner.enclosing().filter(|outer| outer.concurrency().is_some()).find_map(|outer| {
            let shared = |engine: &mut Engine<'a>| {
                let group = engine.group(inner)?;
                if key(group)? != key(engine.group(outer)?)? {
                    return None;
                }
                Some((group, doubts(engine, inner)?.is_empty()))
            };
            let Case { scenario, value: (group, surely_runs) } = plan.find(Scenario::default(), shared)?;
            let is_real = !scenario.is_speculative() && (surely_runs || !scenario.is_guessed());
            is_real.then_some(Clash { first: outer, second: inner, group, scenario })
        })
    };
    holders(plan).into_iter().filter_map(deadlock).collect()
}

/// The holders that run side by side in one group, where the later one cancels the earlier.
pub fn collisions<'a>(plan: &Plan<'a>) -> Vec<Clash<'a>> {
    let mut holders: Vec<_> = holders(plan).into_iter().filter(|holder| holder.leg().is_some()).collect();
    holders.sort_by_cached_key(|holder| holder.leg().map(rank));
    if holders.len() < 2 {
        return Vec::new();
    }
    let mut by_group = BTreeMap::<String, Vec<(Holder<'a>, Text<'a>, Scenario<'a>)>>::new();
    for holder in holders {
        for Case { scenario, value } in plan.ask(Scenario::default(), |engine| engine.group(holder)) {
            let Some((group, key)) = value.and_then(|group| Some((group, key(group)?))) else { continue };
            by_group.entry(key).or_default().push((holder, group, scenario));
        }
    }
    let mut found = Vec::new();
    for holders in by_group.values() {
        for (index, &(second, group, own)) in holders.iter().enumerate() {
            let collision = |&(first, _, other): &(Holder<'a>, Text<'a>, Scenario<'a>)| {
                if !are_side_by_side(first.leg()?, second.leg()?) {
                    return None;
                }
                let collides = |engine: &mut Engine<'a>| {
                    if engine.cancels(first).max(engine.cancels(second)) != Truth::Yes {
                        return None;
                    }
                    Some(doubts(engine, first)?.go_with(&doubts(engine, second)?)).filter(|it| *it != Truth::No)
                };
                let Case { scenario, value } = plan.find(plan.common(own, other)?, collides)?;
                let is_real = !scenario.is_speculative() && (value == Truth::Yes || !scenario.is_guessed());
                is_real.then_some(Clash { first, second, group, scenario })
            };
            let mut earlier = holders[..index].iter().rev().filter(|other| other.2.meets(own));
            let clash = earlier.by_ref().take(MAX_PARTNERS).find_map(collision);
            if let Some(concurrency) = second.concurrency().filter(|_| clash.is_none() && earlier.next().is_some()) {
                plan.leave_unchecked(concurrency.group.span(), "too many jobs have this group to compare them all");
            }
            found.extend(clash);
        }
    }
    found
}

/// The jobs with three or more rows in one group that cancels nothing. A group keeps only one of them waiting.
pub fn crowds<'a>(plan: &Plan<'a>) -> Vec<Clash<'a>> {
    let crowd = |runs: &[osdc_flow::Run<'a>]| {
        let first = runs[0];
        let has_queue = first.leg.job.node.get("concurrency")?.get("queue").is_some();
        let strategy = first.leg.job.node.get("strategy")?;
        let rows: Vec<_> = runs.iter().filter(|run| run.scenario.is_same(first.scenario)).take(MAX_PARTNERS).collect();
        if has_queue || strategy.get("max-parallel").is_some() || first.scenario.is_guessed() {
            return None;
        }
        let shared = |engine: &mut Engine<'a>| {
            let group = engine.group(Holder::Job(first.leg))?;
            let own = key(group)?;
            let count = rows
                .iter()
                .filter(|run| engine.group(Holder::Job(run.leg)).and_then(key).as_ref() == Some(&own))
                .count();
            (count >= 3 && engine.cancels(Holder::Job(first.leg)) == Truth::No).then_some(group)
        };
        let Case { scenario, value: group } = plan.find(first.scenario, shared)?;
        Some(Clash { first: Holder::Job(first.leg), second: Holder::Job(first.leg), group, scenario })
    };
    plan.runs.chunk_by(|a, b| a.leg.is_same_job(b.leg)).filter_map(crowd).collect()
}

fn are_side_by_side<'a>(a: Leg<'a>, b: Leg<'a>) -> bool {
    let takes_turns = |(a, b): (Leg<'a>, Leg<'a>)| {
        let limit = a.job.node.get("strategy").and_then(|strategy| strategy.get("max-parallel"));
        a.is_same_job(b) && limit.is_some_and(|limit| limit.number().is_none_or(|limit| limit < 2.0))
    };
    parting(a, b).is_some_and(|parted| !takes_turns(parted)) && !waits_for(a, b) && !waits_for(b, a)
}
