//! Steps: which there are, whether each runs, and its inputs and outputs.

use osdc_graph::{Job, Step, Target};

use super::{Engine, StepFact};
use crate::site::Site;
use crate::{Data, Hole, Leg, StepPath, Text, Truth, Value};

/// GitHub's runner stops at nine levels of composite actions.
const MAX_ACTION_DEPTH: usize = 10;
const MAX_STEPS: usize = 10_000;

impl<'a> Engine<'a> {
    /// A job's steps in order, each followed by those of the composite action that it uses.
    pub(crate) fn steps(&mut self, job: &'a Job<'a>) -> &'a [&'a StepPath<'a>] {
        if let Some(paths) = self.step_lists.get(&job.id.span) {
            return paths;
        }
        let mut paths = Vec::with_capacity(64);
        self.flatten(&job.steps, None, &mut paths);
        self.spend(paths.len());
        let paths = self.arena.slice(&paths);
        self.step_lists.insert(job.id.span, paths);
        paths
    }

    fn flatten(&mut self, steps: &'a [Step<'a>], parent: Option<&'a StepPath<'a>>, paths: &mut Vec<&'a StepPath<'a>>) {
        let is_inside_known = parent.is_some_and(|parent| parent.is_inside_known || parent.known.is_some());
        for step in steps {
            let facts = step.uses.as_ref().map(|uses| self.world.contract.actions.of(uses.name)).unwrap_or_default();
            let action = self.world.project.action(step).filter(|action| action.is_composite);
            let path = self.arena.alloc(StepPath {
                step,
                position: paths.len(),
                parent,
                facts,
                known: facts.whole(),
                topics: crate::job::topics_of(self.world, step, facts, action.is_some()),
                is_inside_known,
                is_checkout: step.is("checkout") && action.is_none(),
            });
            paths.push(path);
            let Some(action) = action else { continue };
            if paths.len() < MAX_STEPS && path.upward().count() < MAX_ACTION_DEPTH {
                self.flatten(&action.steps, Some(path), paths);
            } else if let Some(outermost) = path.upward().last() {
                self.unchecked.insert((outermost.step.head(), "its composite actions have too many levels or steps"));
            }
        }
    }

    /// Whether the step's own `if`, and those of the steps above it, let it run: after success or after a failure.
    pub fn step_runs(&mut self, leg: Leg<'a>, path: &'a StepPath<'a>) -> Truth {
        self.runs_at(Site::leg(leg).at(path))
    }

    pub(crate) fn runs_at(&mut self, site: Site<'a>) -> Truth {
        match site.step.filter(|path| path.upward().any(|it| it.step.condition.is_some())) {
            Some(path) => {
                self.step_memo(site, StepFact::Runs, |engine| engine.conditions_hold(site, path).into()).truth()
            }
            None => Truth::Yes,
        }
    }

    fn conditions_hold(&mut self, site: Site<'a>, path: &'a StepPath<'a>) -> Truth {
        let mut result = Truth::Yes;
        for path in path.upward() {
            let (site, condition) = (Site { after_failure: false, ..site.at(path) }, path.step.condition);
            let mut runs = self.holds(site, condition);
            if runs != Truth::Yes && condition.is_some_and(|condition| condition.checks_status) {
                runs = runs.max(self.holds(Site { after_failure: true, ..site }, condition));
            }
            result = result.min(runs);
            if result == Truth::No {
                break;
            }
        }
        result
    }

    /// Whether the step is passed over as long as all goes well.
    pub fn follows_failure(&mut self, leg: Leg<'a>, path: &'a StepPath<'a>) -> bool {
        path.upward().any(|path| self.holds(Site::leg(leg).at(path), path.step.condition) == Truth::No)
    }

    /// Whether the job goes on after the step has failed.
    pub fn tolerates(&mut self, leg: Leg<'a>, path: &'a StepPath<'a>) -> Truth {
        let settings = path.upward().filter_map(|path| Some((path, path.step.node.get("continue-on-error")?)));
        settings.map(|(path, node)| flag(self.value(leg, Some(path), node))).max().unwrap_or(Truth::No)
    }

    /// Whether the run goes on after the job has failed.
    pub fn tolerates_job(&mut self, leg: Leg<'a>) -> Truth {
        leg.job.node.get("continue-on-error").map_or(Truth::No, |node| flag(self.value(leg, None, node)))
    }

    /// What a step passes to its action as `name`, or else that action's default.
    pub fn step_input(&mut self, leg: Leg<'a>, path: &'a StepPath<'a>, name: &str) -> Value<'a> {
        self.action_input(Site::leg(leg), path, name)
    }

    pub fn step_text(&mut self, leg: Leg<'a>, path: &'a StepPath<'a>, name: &str) -> Text<'a> {
        self.step_input(leg, path, name).text(&self.arena)
    }

    /// The same for an input that is on or off.
    pub fn step_flag(&mut self, leg: Leg<'a>, path: &'a StepPath<'a>, name: &str) -> Truth {
        flag(self.step_input(leg, path, name))
    }

    fn earlier_step(&mut self, site: Site<'a>, id: &str) -> Option<&'a StepPath<'a>> {
        let steps = site.job.map(|job| self.steps(job)).unwrap_or_default();
        let earlier = &steps[..site.position.min(steps.len())];
        self.spend(earlier.len() / 8);
        let level = |parent: Option<&StepPath<'a>>| parent.map(|it| it.position);
        let is_meant = |path: &&&StepPath<'a>| {
            level(path.parent) == level(site.parent) && path.step.id.is_some_and(|own| own.is(id))
        };
        earlier.iter().rfind(is_meant).copied()
    }

    /// A step that always runs and may fail has succeeded, whatever its outcome.
    pub(super) fn step_conclusion(&mut self, site: Site<'a>, id: &str) -> Option<Value<'a>> {
        let step = self.earlier_step(site, id).filter(|it| !site.after_failure && it.step.condition.is_none())?.step;
        step.node.get("continue-on-error")?.bool()?.then(|| Value::computed(&self.arena, "success"))
    }

    pub(super) fn step_output(&mut self, site: Site<'a>, id: &str, name: &'a str) -> Value<'a> {
        let Some(path) = self.earlier_step(site, id).filter(|_| self.spend(1)) else {
            return Value::some_text(&self.arena, Hole::Other);
        };
        let site = Site { after_failure: false, ..site.at(path) };
        self.step_memo(site, StepFact::Output(name), |engine| match engine.holds(site, path.step.condition) {
            Truth::No => Value::empty(),
            _ => engine.modelled_output(site, path, name).unwrap_or_else(|| engine.action_output(site, path, name)),
        })
    }

    fn action_output(&mut self, site: Site<'a>, path: &'a StepPath<'a>, name: &str) -> Value<'a> {
        let action = self.world.project.action(path.step).filter(|action| action.is_composite);
        let Some(value) = action.and_then(|action| action.interface.output(name)?.value.get("value")) else {
            let is_remote =
                path.step.uses.as_ref().is_some_and(|uses| matches!(uses.target(), Target::Unavailable { .. }));
            return Value::some_text(&self.arena, if is_remote { Hole::Unresolved } else { Hole::Script });
        };
        let later = site.job.map(|job| self.steps(job)).unwrap_or_default().iter().skip(path.position);
        let length = later.take_while(|inner| inner.upward().any(|it| it.position == path.position)).count();
        let inside = Site { step: None, position: path.position + length, parent: Some(path), ..site };
        self.evaluate(inside, value).into_string(&self.arena)
    }
}

/// A setting that is on or off, whether it is a boolean or the text of one.
fn flag(value: Value<'_>) -> Truth {
    match value.data {
        Data::Text(text) => text.known().map_or(Truth::Maybe, |text| text.trim().eq_ignore_ascii_case("true").into()),
        _ => value.truth(),
    }
}
