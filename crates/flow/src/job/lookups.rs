//! Looks acts up in what the fold of a job has left.

use osdc_steps::{Effect, Topic};

use super::fold::Started;
use super::process::{Earlier, Moment, OwnText};
use super::{Act, Command, Process};
use crate::site::Site;
use crate::{Engine, Leg};

pub(super) fn act_of<'a>((process, legs): Started<'a>, effect: &'a Effect) -> Act<'a> {
    let command = effect.invocation.map(|id| Command { process, id }).or(process.starter());
    Act { step: process.step, command, effect: Some((process, effect)), legs }
}

impl<'a> Engine<'a> {
    /// All that the processes which pass `counts` do on a topic, in any of these legs.
    pub(crate) fn effects(
        &mut self,
        legs: &[Leg<'a>],
        topic: Topic,
        counts: impl Fn(&'a Process<'a>) -> bool,
        is_wanted: impl Fn(Act<'a>) -> bool,
    ) -> Vec<Act<'a>> {
        let mut acts = Vec::new();
        for started @ (process, _) in self.started(legs).iter().filter(|(process, _)| counts(process)) {
            let all = process.summary.effects(topic).iter().map(|effect| act_of(*started, effect));
            acts.extend(all.filter(|act| is_wanted(*act)));
        }
        in_order(acts)
    }

    pub(crate) fn commands(&mut self, legs: &[Leg<'a>], is_wanted: impl Fn(Command<'a>) -> bool) -> Vec<Act<'a>> {
        let mut acts = Vec::new();
        for &(process, legs) in self.started(legs) {
            let wanted = process.summary.invocations().map(|id| Command { process, id }).filter(|it| is_wanted(*it));
            acts.extend(wanted.map(|command| Act { command: Some(command), legs, ..Act::of(process.step) }));
        }
        in_order(acts)
    }

    /// The steps and the effects of shell on a topic that may come before the act. A run need not reach them.
    pub fn before(
        &mut self,
        leg: Leg<'a>,
        act: Act<'a>,
        topic: Topic,
    ) -> impl DoubleEndedIterator<Item = Act<'a>> + use<'a> {
        let (position, fold) = (act.step.position, self.fold(leg));
        let steps = self.steps(leg.job).iter().take(position).filter(move |path| path.topics.has(topic));
        let count =
            if fold.topics.has(topic) { fold.processes.partition_point(|it| it.step.position <= position) } else { 0 };
        let (now, scenario) = (moment_of(act), self.scenario);
        self.reads.scenario = true;
        self.spend(count / 4);
        let effects = move |process: &&'a Process<'a>| {
            let (process, effects) = (*process, process.summary.effects(topic));
            let earlier = match &now {
                _ if process.step.position < position => Earlier::All,
                Some(now) => process.earlier_than(now),
                None => Earlier::None,
            };
            effects.iter().filter(move |effect| earlier.has(effect)).map(move |effect| act_of((process, None), effect))
        };
        let processes = fold.processes[..count]
            .iter()
            .filter(move |it| it.summary.topics.has(topic) && it.scenario.meets(scenario));
        steps.map(|path| Act::of(path)).chain(processes.flat_map(effects))
    }

    /// Whether some run may reach one of these before the act.
    pub fn may_follow(&mut self, leg: Leg<'a>, act: Act<'a>, topic: Topic) -> bool {
        self.before(leg, act, topic).any(|earlier| self.reaches(leg, earlier) != crate::Truth::No)
    }

    /// Whether the act only hands its arguments to a function or a script, whose own commands follow it.
    pub fn is_followed(&mut self, leg: Leg<'a>, act: Act<'a>) -> bool {
        let Some(command) = act.command else { return false };
        let is_its_script = |process: &&Process<'a>| {
            matches!(process.binding.text, OwnText::File(_))
                && process.starter().is_some_and(|it| std::ptr::eq(it.process, command.process) && it.id == command.id)
        };
        let starts_child =
            command.process.summary.children.binary_search_by_key(&command.id, |it| it.invocation).is_ok();
        if command.invocation().is_followed || !starts_child {
            return command.invocation().is_followed;
        }
        let site = Site::leg(leg).at(act.step);
        self.shell_step_at(site).is_some_and(|step| self.processes(site, step).iter().any(is_its_script))
    }
}

fn moment_of(act: Act<'_>) -> Option<Moment> {
    let of_effect = act.effect.map(|(process, effect)| process.moment(effect.position));
    of_effect.or(act.command.map(|command| command.process.moment(command.id)))
}

/// Each process lists its own in order, and those of a script belong where it is started.
pub(super) fn in_order(mut acts: Vec<Act<'_>>) -> Vec<Act<'_>> {
    if acts.iter().any(|act| act.legs.is_some() || act.process().is_some_and(|it| it.starter().is_some())) {
        acts.sort_by_cached_key(|act| (act.step.position, act.legs.map(|legs| legs[0]), moment_of(*act)));
    }
    acts
}
