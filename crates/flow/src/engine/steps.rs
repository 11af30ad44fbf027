//! Steps: which there are, whether each runs, its environment and its outputs.

use osdc_graph::{Job, Step, Target};
use osdc_syntax::yaml::Node;

use super::Engine;
use crate::site::Site;
use crate::{Hole, Hop, HopKind, Leg, StepPath, Truth, Value};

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

    fn flatten(&self, steps: &'a [Step<'a>], parent: Option<&'a StepPath<'a>>, paths: &mut Vec<&'a StepPath<'a>>) {
        for (index, step) in steps.iter().enumerate() {
            let path = self.arena.alloc(StepPath { step, earlier: &steps[..index], parent });
            paths.push(path);
            let action = self.world.project.action(step);
            if let Some(action) = action.filter(|_| paths.len() < MAX_STEPS && path.upward().count() < MAX_ACTION_DEPTH)
            {
                self.flatten(&action.steps, Some(path), paths);
            }
        }
    }

    /// Whether the step's own `if`, and those of the steps above it, let it run: after success or after a failure.
    pub fn step_runs(&mut self, leg: Leg<'a>, path: &'a StepPath<'a>) -> Truth {
        let mut result = Truth::Yes;
        for path in path.upward() {
            let (site, condition) = (Site::leg(leg).at(*path), path.step.condition);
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

    /// What a step passes to its action as `name`, or else that action's default.
    pub fn step_input(&mut self, leg: Leg<'a>, path: &StepPath<'a>, name: &str) -> Value<'a> {
        self.action_input(Site::leg(leg), *path, name)
    }

    /// A variable as a step, or else the job, has it. One that no `env` sets is unknown.
    pub fn env(&mut self, leg: Leg<'a>, path: Option<&StepPath<'a>>, name: &str) -> Value<'a> {
        self.env_at(path.map_or(Site::leg(leg), |path| Site::leg(leg).at(*path)), name)
    }

    /// Whether an `env` block or an earlier script sets the variable for this step.
    pub fn sets_env(&mut self, leg: Leg<'a>, path: &StepPath<'a>, name: &str) -> bool {
        let value = self.env(leg, Some(path), name);
        let of_container = leg.job.container.and_then(|container| container.get("env")?.get(name));
        !value.trail.is_empty() || value.hole() == Some(Hole::Script) || of_container.is_some()
    }

    pub(crate) fn env_at(&mut self, site: Site<'a>, name: &str) -> Value<'a> {
        let find = |env: Option<Node<'a>>| env?.entries().iter().find(|entry| entry.key.text == name);
        self.spend(site.earlier.len());
        // Each `env` block is evaluated without itself in sight.
        let (entry, outer) = if let Some(entry) = find(site.step.and_then(|step| step.env)) {
            (entry, Site { step: None, ..site })
        } else if site.earlier.iter().any(|step| may_export(step, name)) {
            return Value::some_text(&self.arena, Hole::Script);
        } else if let Some(parent) = site.parent {
            return self.env_at(site.at(*parent), name);
        } else if let Some(entry) = find(site.job.and_then(|job| job.node.get("env"))) {
            (entry, Site { step: None, earlier: &[], ..site })
        } else if let Some(entry) = find(site.frame.workflow.root.get("env")) {
            (entry, Site::workflow(site.frame))
        } else {
            return Value::some_text(&self.arena, Hole::Other);
        };
        if self.pending >= super::MAX_PENDING {
            return Value::some_text(&self.arena, Hole::Other);
        }
        self.pending += 1;
        let value = self.evaluate(outer, entry.value).into_string(&self.arena);
        self.pending -= 1;
        value.via(&self.arena, Hop { kind: HopKind::Env, name: entry.key.text, span: entry.key.span })
    }

    pub(super) fn step_output(&mut self, site: Site<'a>, id: &str, name: &'a str) -> Value<'a> {
        self.spend(site.earlier.len() / 8);
        let index = site.earlier.iter().rposition(|step| step.id.is_some_and(|own| own.is(id)));
        let Some(index) = index.filter(|_| self.pending < super::MAX_PENDING) else {
            return Value::some_text(&self.arena, Hole::Other);
        };
        let path = StepPath { step: &site.earlier[index], earlier: &site.earlier[..index], parent: site.parent };
        let site = Site { after_failure: false, ..site.at(path) };
        self.pending += 1;
        let value = match self.holds(site, path.step.condition) {
            Truth::No => Value::empty(),
            _ => self.modelled_output(site, path, name).unwrap_or_else(|| self.action_output(site, path, name)),
        };
        self.pending -= 1;
        value
    }

    fn action_output(&mut self, site: Site<'a>, path: StepPath<'a>, name: &str) -> Value<'a> {
        let action = self.world.project.action(path.step).filter(|action| action.is_composite);
        let Some((action, value)) = action.and_then(|it| Some((it, it.interface.output(name)?.value.get("value")?)))
        else {
            let is_remote =
                path.step.uses.as_ref().is_some_and(|uses| matches!(uses.target(), Target::Unavailable { .. }));
            return Value::some_text(&self.arena, if is_remote { Hole::Unresolved } else { Hole::Script });
        };
        let inside = Site { step: None, earlier: &action.steps, parent: Some(self.arena.alloc(path)), ..site };
        self.evaluate(inside, value).into_string(&self.arena)
    }
}

/// Errs on the side of yes, which only makes the variable unknown.
fn may_export(step: &Step<'_>, name: &str) -> bool {
    let exports = |text: &str| {
        text.contains("GITHUB_ENV")
            && text.match_indices(name).any(|(at, _)| text[at + name.len()..].starts_with(['=', '<']))
    };
    step.run.as_ref().is_some_and(|run| exports(run.scalar.text))
}
