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
        acts.flat_map(|act| self.attempt(act, &test)).collect()
    }

    /// The first run of each call in which the act fails.
    fn attempt<T: Copy>(
        &self,
        act: Act<'a>,
        test: &impl Fn(&mut Engine<'a>, &Run<'a>, Act<'a>, Truth) -> Option<T>,
    ) -> Vec<Fault<'p, 'a, T>> {
        let (mut faults, mut cleared) = (Vec::new(), Cleared::default());
        let mut last_found = None::<&Run<'a>>;
        for run in self.runs.iter().filter(|run| act.is_of(run)) {
            if cleared.covers(run) || last_found.is_some_and(|last| last.leg.is_same_job(run.leg)) {
                continue;
            }
            let found = self.plan.find_surest(run, act.scenario(), |engine| {
                let runs = Some(engine.step_runs(run.leg, act.step)).filter(|runs| *runs != Truth::No)?;
                let reach = runs.min(branches_taken(engine, run, act)?);
                Some((reach, test(engine, run, act, reach)?))
            });
            let Some(case) = found.case else {
                cleared.add(run, found.reads);
                continue;
            };
            last_found = Some(run);
            let is_passed_over = act.command.is_some_and(Command::is_passed_over);
            let fault = Fault::new(self.plan, run, act, case);
            faults.extend(fault.map(|fault| Fault { is_tolerated: fault.is_tolerated || is_passed_over, ..fault }));
        }
        faults
    }
}
