//! Acts that fail whenever they are tried, also in steps that only the run can switch on.

use osdc_flow::{Act, Command, Engine, Run, Truth};

use super::{Cleared, Fault, JobRuns, branches_taken};

impl<'p, 'a> JobRuns<'p, 'a> {
    /// Like [`Self::faults`], but the step need not surely run, and the runner makes no difference.
    ///
    /// `test` is also told how surely the act is reached.
    pub fn attempts<T: Copy>(
        &self,
        acts: impl IntoIterator<Item = Act<'a>>,
        test: impl Fn(&mut Engine<'a>, &Run<'a>, Act<'a>, Truth) -> Option<T>,
    ) -> Vec<Fault<'p, 'a, T>> {
        let acts = acts.into_iter().take_while(|_| !self.plan.is_exhausted());
        acts.filter_map(|act| self.attempt(act, &test)).collect()
    }

    fn attempt<T: Copy>(
        &self,
        act: Act<'a>,
        test: &impl Fn(&mut Engine<'a>, &Run<'a>, Act<'a>, Truth) -> Option<T>,
    ) -> Option<Fault<'p, 'a, T>> {
        let mut cleared = Cleared::default();
        for run in self.runs.iter().filter(|run| act.is_of(run)) {
            if cleared.covers(run) {
                continue;
            }
            let found = self.plan.find_surest(run, act.scenario(), |engine| {
                let runs = Some(engine.step_runs(run.leg, act.step)).filter(|runs| *runs != Truth::No)?;
                let reach = runs.min(branches_taken(engine, run, act)?);
                Some((reach, test(engine, run, act, reach)?))
            });
            if let Some(case) = found.case {
                let (fault, is_passed_over) =
                    (Fault::new(self.plan, run, act, case)?, act.command.is_some_and(Command::is_passed_over));
                return Some(Fault { is_tolerated: fault.is_tolerated || is_passed_over, ..fault });
            }
            cleared.add(run, found.reads);
        }
        None
    }
}
