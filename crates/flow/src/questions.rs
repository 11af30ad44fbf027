//! Questions about what a job does, asked once for all the rows that cannot differ.

use std::collections::BTreeSet;

use osdc_steps::{Reason, Topic};
use osdc_syntax::{FileId, Span};

use crate::site::Site;
use crate::{Act, Case, Command, Engine, Leg, Plan, Process, Reads, Run, Scenario, Truth};

pub struct Surest<'a, T> {
    /// The surest answer, with the widest scenario that gives it.
    pub case: Option<Case<'a, (Truth, T)>>,
    /// The answer holds for the runs that differ from this one in nothing else.
    pub reads: Reads,
}

impl<'a> Plan<'a> {
    /// All that a job's shell does on a topic, in order, in any of these legs. They are of one job on one route.
    pub fn effects(&self, legs: &[Leg<'a>], topic: Topic, is_wanted: impl Fn(Act<'a>) -> bool) -> Vec<Act<'a>> {
        self.engine().effects(legs, topic, |_| true, is_wanted)
    }

    /// The same for the shell that is written in workflows and actions, without the files that it runs.
    pub fn own_effects(&self, legs: &[Leg<'a>], topic: Topic, is_wanted: impl Fn(Act<'a>) -> bool) -> Vec<Act<'a>> {
        let is_own = |act: Act<'a>| is_wanted(act) && !act.command.is_some_and(Command::is_in_file);
        self.engine().effects(legs, topic, |process| process.starter().is_none(), is_own)
    }

    /// The same for all its commands.
    pub fn commands(&self, legs: &[Leg<'a>], is_wanted: impl Fn(Command<'a>) -> bool) -> Vec<Act<'a>> {
        self.engine().commands(legs, is_wanted)
    }

    /// The same for the shells that it starts.
    pub fn processes(&self, legs: &[Leg<'a>]) -> Vec<&'a Process<'a>> {
        self.engine().started(legs).iter().map(|(process, _)| *process).collect()
    }

    /// The script files of the jobs that have been asked about, and the shell that they leave unread.
    pub fn scripts_so_far(&self) -> (BTreeSet<FileId>, BTreeSet<(Span, Reason)>) {
        let folds = &self.engine().folds;
        (folds.files.clone(), folds.omissions.clone())
    }

    /// The ids of the top-level jobs whose scripts were not checked to the end, as the work on them ran out.
    pub fn unchecked_jobs(&self) -> Vec<Span> {
        self.engine().unchecked_jobs.iter().copied().collect()
    }

    /// Asks in the runs that are in both the run's scenario and `within`. Speculative scenarios are passed over.
    pub fn find_surest<T: Copy>(
        &self,
        run: &Run<'a>,
        within: Scenario<'a>,
        question: impl FnMut(&mut Engine<'a>) -> Option<(Truth, T)>,
    ) -> Surest<'a, T> {
        let mut engine = self.engine();
        let (within, truth) = (run.scenario.and(&engine.arena, within), |it: &Option<(Truth, T)>| it.map(|it| it.0));
        engine.reads = Reads::default();
        let split = |engine: &mut Engine<'a>| {
            engine.spend(1).then(|| engine.split(within, question, |a, b| truth(a) == truth(b)))
        };
        let cases = engine.look_into(Site::leg(run.leg), split).flatten().flatten();
        let real = cases.into_iter().flatten().rev().filter(|case| !case.scenario.is_speculative());
        let case =
            real.filter_map(|it| Some(Case { scenario: it.scenario, value: it.value? })).max_by_key(|it| it.value.0);
        Surest { case, reads: engine.reads }
    }
}
