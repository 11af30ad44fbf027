//! Whether a job runs, and what it hands on.

use osdc_graph::{Job, Position, Target};
use osdc_syntax::yaml::Entry;

use super::{DimensionKey, Engine, FrameFact, Mode};
use crate::models::determinator::is_determinator;
use crate::scenario::DimensionKind;
use crate::site::Site;
use crate::{Case, Frame, Hole, Hop, HopKind, Leg, Truth, Value};

impl<'a> Engine<'a> {
    /// Whether `job` runs, given that its workflow does.
    pub(crate) fn reach(&mut self, frame: &'a Frame<'a>, job: &'a Job<'a>) -> Truth {
        if job.condition.is_none() && job.needs.is_empty() {
            return Truth::Yes;
        }
        self.memo(frame, FrameFact::Reach(job.index), |engine| engine.compute_reach(frame, job)).truth()
    }

    /// Any chance of running counts as running, which keeps the scenarios of a long chain of `needs` few.
    fn compute_reach(&mut self, frame: &'a Frame<'a>, job: &'a Job<'a>) -> Value<'a> {
        let waits = job.condition.is_none_or(|condition| !condition.checks_status);
        Truth::from((!waits || self.needs_run(frame, job) != Truth::No) && self.may_hold(frame, job)).into()
    }

    /// Whether the job's `if` can hold. It splits on real choices only: what a script outputs may be anything.
    fn may_hold(&mut self, frame: &'a Frame<'a>, job: &'a Job<'a>) -> bool {
        let holds = |engine: &mut Self| engine.holds(Site::job(frame, job), job.condition) != Truth::No;
        let reads_outputs =
            job.references.iter().any(|it| it.position == Position::JobCondition && it.path[0].is("needs"));
        if !reads_outputs {
            return holds(self);
        }
        let Some(cases) = self.split(self.scenario, holds, |a, b| a == b) else { return true };
        loop {
            let scenario = self.scenario;
            let open = || cases.iter().filter(|case| case.value && case.scenario.meets(scenario));
            let undecided =
                |case: &Case<'a, bool>| case.scenario.choices().find(|it| scenario.open_options(it).count() > 1);
            match open().map(undecided).min_by_key(Option::is_some) {
                Some(Some(variable)) => drop(self.settle(variable)),
                decided => return decided.is_some(),
            }
        }
    }

    pub(super) fn needs_run(&mut self, frame: &'a Frame<'a>, job: &'a Job<'a>) -> Truth {
        let mut needs = job.needs.iter().filter_map(|need| frame.workflow.jobs.get(need.job?));
        if needs.all(|need| self.reach(frame, need) != Truth::No && self.ancestors_run(frame, need)) {
            Truth::Maybe
        } else {
            Truth::No
        }
    }

    /// A skip passes on to all later jobs, even through one that runs by a status function.
    fn ancestors_run(&mut self, frame: &'a Frame<'a>, job: &'a Job<'a>) -> bool {
        let is_implied = job.needs.is_empty() || job.condition.is_none_or(|condition| !condition.checks_status);
        let fact = FrameFact::Ancestors(job.index);
        is_implied
            || self.memo(frame, fact, |engine| Truth::from(engine.needs_run(frame, job) != Truth::No).into()).truth()
                != Truth::No
    }

    /// Whether the job's own `if` holds.
    pub fn condition(&mut self, frame: &'a Frame<'a>, job: &'a Job<'a>) -> Truth {
        self.holds(Site::job(frame, job), job.condition)
    }

    /// Whether a top-level job runs in no scenario at all.
    pub(crate) fn is_dormant(&mut self, frame: &'a Frame<'a>, job: &'a Job<'a>) -> bool {
        if frame.caller.is_some() || self.world.filter.is_set() {
            return false;
        }
        let cases = self.cases(frame, FrameFact::Reach(job.index), |engine| engine.compute_reach(frame, job));
        !cases.is_empty() && cases.iter().all(|case| case.value.truth() == Truth::No)
    }

    /// The job that `needs.<name>` reads, or else the value of all that is read from it.
    fn need(&mut self, site: Site<'a>, name: &str) -> Result<&'a Job<'a>, Value<'a>> {
        let (Some(reader), Some(need)) = (site.job, site.frame.workflow.job(name)) else {
            return Err(Value::unknown(Hole::Other));
        };
        let is_seen = reader.needs_directly(need)
            || self.world.mode == Mode::Intended
            || site.row.is_none()
                && reader.references.iter().any(|read| site.frame.workflow.is_seen_through(reader, read, need));
        if is_seen { Ok(need) } else { Err(Value::NULL) }
    }

    /// A job that never runs is judged as if it did, along with the others that wait for it.
    fn is_skipped(&mut self, site: Site<'a>, need: &'a Job<'a>) -> bool {
        let frame = site.frame;
        self.reach(frame, need) == Truth::No
            && !(self.is_dormant(frame, need) && site.job.is_some_and(|reader| self.is_dormant(frame, reader)))
    }

    pub(super) fn needed_output(&mut self, site: Site<'a>, job: &str, name: &str) -> Value<'a> {
        // A job that waits for success reads a need only if that has run, so there is nothing to split on.
        let waits = site.job.is_some_and(|reader| reader.condition.is_none_or(|it| !it.checks_status));
        match self.need(site, job) {
            Ok(need) if !waits && self.is_skipped(site, need) => Value::empty(),
            Ok(need) if site.all_goes_well && !waits && self.starts(site.frame, need) != Truth::Yes => {
                Value::some_text(&self.arena, Hole::Other)
            }
            Ok(need) => self.job_output(site.frame, need, name),
            Err(value) => value,
        }
    }

    pub(super) fn needed_result(&mut self, site: Site<'a>, job: &str) -> Value<'a> {
        match self.need(site, job) {
            Ok(need) if self.is_skipped(site, need) => Value::computed(&self.arena, "skipped"),
            Ok(need) if site.all_goes_well && self.starts(site.frame, need) == Truth::Yes => {
                Value::computed(&self.arena, "success")
            }
            Ok(_) => Value::some_text(&self.arena, Hole::Filled),
            Err(value) => value,
        }
    }

    /// `jobs.<job>.outputs.<name>`, which is often one of two lanes joined by `||`.
    pub(super) fn sibling_output(&mut self, frame: &'a Frame<'a>, job: &str, name: &str) -> Value<'a> {
        let Some(job) = frame.workflow.job(job) else { return Value::unknown(Hole::Other) };
        if self.reach(frame, job) == Truth::No {
            return Value::empty();
        }
        let has_rival = frame.workflow.jobs.iter().any(|other| {
            other.index != job.index && other.node.get("outputs").is_some_and(|outputs| outputs.get(name).is_some())
        });
        let declare =
            || (DimensionKind::Guess, format!("`{}`", job.id.text), vec!["runs".to_owned(), "is skipped".to_owned()]);
        if has_rival
            && self.holds(Site::job(frame, job), job.condition) == Truth::Maybe
            && self.pick(DimensionKey::At(frame.route, job.id.span), declare) == 1
        {
            return Value::empty();
        }
        self.job_output(frame, job, name)
    }

    /// An output of `job`, given that it runs. The last row to finish sets it, so rows that differ make it unknown.
    pub(crate) fn job_output(&mut self, frame: &'a Frame<'a>, job: &'a Job<'a>, name: &str) -> Value<'a> {
        let declared = match self.world.project.callee(job) {
            Some((_, interface)) => interface.output(name),
            None => job.node.get("outputs").and_then(|outputs| outputs.entry(name)),
        };
        let Some(output) = declared else {
            let is_remote = job.uses.as_ref().is_some_and(|uses| matches!(uses.target(), Target::Unavailable { .. }));
            return Value::some_text(&self.arena, if is_remote { Hole::Unresolved } else { Hole::Other });
        };
        self.memo(frame, FrameFact::Output(job.index, output.key.span), |engine| {
            let rows = engine.rows(frame, job).len() as u32;
            let first = engine.leg_output(Leg { frame, job, row: 0 }, output);
            let agree = (1..rows).all(|row| engine.leg_output(Leg { frame, job, row }, output).is_same(first));
            if agree { first } else { Value::some_text(&engine.arena, Hole::Other) }
        })
    }

    fn leg_output(&mut self, leg: Leg<'a>, output: &'a Entry<'a>) -> Value<'a> {
        let value = match self.world.project.callee(leg.job) {
            Some((_, interface)) if is_determinator(interface, &self.world.contract.names) => {
                return self.determinator_output(leg, interface, output.key.text);
            }
            Some(_) if let Some(matrix) = self.wheel_matrix(leg, output.key.text) => return matrix,
            Some(_) if let Some(paths) = self.changed_paths(leg, output.key.text) => paths,
            Some((callee, _)) => match (self.frame_of(leg, callee), output.value.get("value")) {
                (Some(frame), Some(value)) => self.evaluate(Site::workflow(frame), value),
                _ => Value::unknown(Hole::Other),
            },
            None => self.evaluate(Site::leg(leg).after_steps(), output.value),
        };
        let hop = Hop { kind: HopKind::Output, name: output.key.text, span: output.key.span };
        value.into_string(&self.arena).via(&self.arena, hop)
    }
}
