//! A job's variables: from `env` blocks, from `GITHUB_ENV`, from the container and from the runner.

use osdc_graph::Origin;
use osdc_steps::{Kind, Verb};
use osdc_syntax::TextRange;
use osdc_syntax::expr::Name;
use osdc_syntax::yaml::{Entry, Node};

use super::{Act, Location, Process};
use crate::engine::StepFact;
use crate::site::Site;
use crate::{Data, Engine, Hole, Hop, HopKind, Leg, Piece, Root, Source, StepPath, Text, Truth, Value};

#[derive(Clone, Copy, Debug)]
pub struct Variable<'a> {
    pub text: Text<'a>,
    /// Whether the job sets it on every path, on some, or on none. The image may still set one that the job does not.
    pub is_set: Truth,
}

impl<'a> Variable<'a> {
    /// A script has taken it away, so not even the image sets it.
    pub(super) const UNSET: Self = Self { text: Text { pieces: &[] }, is_set: Truth::No };

    pub(super) fn set(text: Text<'a>) -> Self {
        Self { text, is_set: Truth::Yes }
    }

    pub(super) fn unknown(is_set: Truth) -> Self {
        Self { text: Text { pieces: const { &[Piece::hole(Hole::Script)] } }, is_set }
    }

    /// What is known of a variable that is one of the two.
    pub(super) fn or(self, other: Self) -> Self {
        let is_set = if self.is_set == other.is_set { self.is_set } else { Truth::Maybe };
        if self.text.len() == other.text.len() && self.text.shown() == other.text.shown() {
            Self { is_set, ..self }
        } else {
            Self::unknown(is_set)
        }
    }
}

/// The `env` blocks that a step sees, the nearest first, each with where its values are evaluated.
pub(super) fn env_blocks<'a>(site: Site<'a>) -> impl Iterator<Item = (Node<'a>, Site<'a>)> {
    let steps = site.step.into_iter().chain(site.parent.into_iter().flat_map(StepPath::upward));
    let of_steps = steps.map(move |path| (path.step.env, Site { step: None, ..site.at(path) }));
    let of_job = site.job.map(|job| (job.env(), Site { step: None, parent: None, position: 0, ..site }));
    let all = of_steps.chain(of_job).chain([(site.frame.workflow.env(), Site::workflow(site.frame))]);
    all.filter_map(|(block, there)| Some((block?, there)))
}

pub(super) fn entry_in<'a>(env: Option<Node<'a>>, name: &str) -> Option<&'a Entry<'a>> {
    env?.entries().iter().find(|entry| entry.key.text == name)
}

impl<'a> Engine<'a> {
    /// A variable as the shell of a step gets it.
    pub fn variable(&mut self, leg: Leg<'a>, path: &'a StepPath<'a>, name: &str) -> Variable<'a> {
        self.variable_at(Site::leg(leg).at(path), name)
    }

    pub(super) fn variable_at(&mut self, site: Site<'a>, name: &str) -> Variable<'a> {
        if let Some(value) = self.runners_variable(site, name).or_else(|| self.passed_secret(site, name)) {
            return Variable { text: self.text(value), is_set: Truth::Yes };
        }
        let Variable { text, is_set } = self.declared(site, name);
        // The pod's template overrides the container's own.
        let in_container = site.job.and_then(|job| entry_in(job.container?.get("env"), name));
        if let Some(entry) =
            in_container.filter(|_| is_set == Truth::No && !self.world.contract.pod.variables.contains_key(name))
        {
            return self.entry_value(Site { step: None, parent: None, position: 0, ..site }, entry);
        }
        // The runner rewrites a host path at the start of a value.
        let text = match text.pieces {
            [first @ Piece { source: Source::Hole(Hole::HostPath(root)), .. }, rest @ ..] => {
                Text::new(&self.arena, &[&[Piece { source: Source::Hole(Hole::Path(*root)), ..*first }], rest].concat())
            }
            _ => text,
        };
        Variable { text, is_set }
    }

    fn runners_variable(&mut self, site: Site<'a>, name: &str) -> Option<Value<'a>> {
        let root = Root::ALL.into_iter().find(|root| root.variable() == name);
        let field = match name {
            _ if root.is_some() => return root.map(|root| Value::some_text(&self.arena, Hole::Path(root))),
            "RUNNER_OS" => return self.runners_system(site),
            "CI" | "GITHUB_ACTIONS" => return Some(Value::computed(&self.arena, "true")),
            "GITHUB_EVENT_NAME" | "GITHUB_REF" | "GITHUB_REF_NAME" | "GITHUB_REF_TYPE" | "GITHUB_REPOSITORY" => {
                &name[7..]
            }
            _ => return None,
        };
        let field = Name { text: self.arena.str(field), range: TextRange::default() };
        site.job.map(|_| self.github(self.arena.slice(&[field])))
    }

    /// Whether bash reads a file of the job's choice before each script, which may set or define this name.
    pub(super) fn startup_file_may_give(&mut self, site: Site<'a>, name: &str) -> bool {
        let setting =
            self.step_memo(site, StepFact::StartupFile, |engine| match engine.variable_at(site, "BASH_ENV") {
                Variable { text, is_set: Truth::Yes } => Data::Text(text).into(),
                _ => Value::NULL,
            });
        let Data::Text(text) = setting.data else { return false };
        let path = self.path_in(self.workspace(), text);
        let Location::Repository { origin, path, .. } = self.locate_at(site, path) else { return true };
        let file = self.world.project.open(origin, &path, osdc_graph::Role::Script);
        let may_give =
            |file: &osdc_graph::File<'_>| [name, "PATH", "source", ". ", "eval"].iter().any(|it| file.mentions(it));
        file.is_none_or(may_give)
    }

    /// A secret that the caller has named for its script.
    fn passed_secret(&mut self, site: Site<'a>, variable: &str) -> Option<Value<'a>> {
        let contract = self.world.contract;
        let name =
            variable.strip_prefix(&contract.script_workflows.secret_prefix).filter(|name| *name != "GITHUB_TOKEN")?;
        let call = site.frame.caller.filter(|call| call.job.passes_secrets())?;
        let list = call.job.input(&contract.names.script_secrets)?.value.scalar()?;
        let start = list.text.find(name).filter(|_| list.text.split_whitespace().any(|listed| listed == name))?;
        let at = Some(list.at((start..start + name.len()).into()));
        Some(Value::pieces(&self.arena, &[Piece { at, ..Piece::hole(Hole::Secret) }]))
    }

    /// The `env` context.
    pub(crate) fn env_at(&mut self, site: Site<'a>, name: &str) -> Value<'a> {
        match self.declared(site, name) {
            Variable { is_set: Truth::No, .. } => Value::some_text(&self.arena, Hole::Other),
            variable => Data::Text(variable.text).into(),
        }
    }

    fn declared(&mut self, site: Site<'a>, name: &str) -> Variable<'a> {
        if !self.enter(site) {
            return Variable::unknown(Truth::Maybe);
        }
        // Each `env` block is evaluated without itself in sight.
        let mut steps = site.step.into_iter().chain(site.parent.into_iter().flat_map(StepPath::upward));
        let variable = match steps.find_map(|path| Some((path, entry_in(path.step.env, name)?))) {
            Some((path, entry)) => self.entry_value(Site { step: None, ..site.at(path) }, entry),
            None => self.exported(site, name),
        };
        self.leave();
        variable
    }

    fn entry_value(&mut self, site: Site<'a>, entry: &'a Entry<'a>) -> Variable<'a> {
        let hop = Hop { kind: HopKind::Env, name: entry.key.text, span: entry.key.span };
        Variable { text: self.evaluate(site, entry.value).via(&self.arena, hop).text(&self.arena), is_set: Truth::Yes }
    }

    /// The processes of earlier steps that write to `GITHUB_ENV`, the latest first.
    pub(super) fn exporters(&mut self, site: Site<'a>) -> Vec<&'a Process<'a>> {
        let steps = site.job.filter(|_| site.position > 0).map(|job| self.shell_steps(site.frame.workflow, job));
        let earlier = steps.unwrap_or_default().iter().rev().filter(|step| step.blind.step.position < site.position);
        earlier
            .flat_map(|step| self.processes(site, step))
            .copied()
            .filter(|it| !it.summary.exports.is_empty())
            .collect()
    }

    /// Whether the step and the scripts that lead to a process run.
    fn runs_process(&mut self, site: Site<'a>, process: &'a Process<'a>) -> Truth {
        let there = site.at(process.step);
        match if self.is_in(process.scenario) { self.runs_at(there) } else { Truth::No } {
            Truth::No => Truth::No,
            runs => runs.min(self.resolver(there).starts(process)),
        }
    }

    /// What earlier steps have written to `GITHUB_ENV`, over the `env` of the job and of the workflow.
    fn exported(&mut self, site: Site<'a>, name: &str) -> Variable<'a> {
        let mut doubtful = None::<Variable<'a>>;
        for process in self.exporters(site) {
            let Some(term) = process.summary.exports.get(name) else { continue };
            let runs = self.runs_process(site, process);
            if runs == Truth::No {
                continue;
            }
            let written = self.resolver(site.at(process.step)).value(process.into(), term);
            let so_far = doubtful.map_or(written, |later| later.or(written));
            match runs.min(written.is_set) {
                Truth::Yes => return Variable { is_set: Truth::Yes, ..so_far },
                Truth::Maybe => doubtful = Some(so_far),
                Truth::No => {}
            }
        }
        let outside = Site { step: None, parent: None, ..site };
        let first = match env_blocks(outside).find_map(|(block, there)| Some((entry_in(Some(block), name)?, there))) {
            Some((entry, there)) => self.entry_value(there, entry),
            None => Variable::unknown(if self.may_be_hidden(site, name) { Truth::Maybe } else { Truth::No }),
        };
        match doubtful {
            Some(later) => Variable { is_set: first.is_set.max(Truth::Maybe), ..later.or(first) },
            None if first.is_set == Truth::Yes && self.is_named_by_unread_step(site, name) => {
                Variable::unknown(Truth::Yes)
            }
            None => first,
        }
    }

    /// Whether an earlier step may have written the variable to `GITHUB_ENV` in a line that cannot be seen.
    pub(super) fn may_be_hidden(&mut self, site: Site<'a>, name: &str) -> bool {
        let exporters = self.exporters(site);
        let hides_it = |process: &'a Process<'a>| {
            let mut lines = process.summary.exports.hidden.iter().filter(|(start, _)| name.starts_with(start.as_str()));
            lines.any(|(_, guard)| {
                self.runs_process(site, process) != Truth::No
                    && self.resolver(site.at(process.step)).holds(process.into(), *guard) != Truth::No
            })
        };
        exporters.into_iter().any(hides_it) || self.is_named_by_unread_step(site, name)
    }

    /// Whether the act gets a variable of this name, or may get it from something earlier that cannot be seen into.
    pub fn may_get_variable(&mut self, leg: Leg<'a>, act: Act<'a>, name: &str) -> bool {
        let anything = Verb::MayProvide.of(Kind::Variable);
        self.variable_of(leg, act, name).is_set != Truth::No
            || self.steps(leg.job).iter().take(act.step.position).any(|path| path.topics.has(anything))
            || self.may_follow(leg, act, anything)
            || self.image_sets(leg, &[name])
            || self.startup_file_may_give(Site::leg(leg).at(act.step), name)
            || self.may_export_unseen(leg, act)
    }

    /// The file that an act names, if it is this repository's or a part of the action that runs it.
    pub(super) fn own_file(&mut self, leg: Leg<'a>, act: Act<'a>) -> Option<&'a osdc_graph::File<'a>> {
        let path = self.path_of(leg, act)?;
        let (origin, path) = self.own_path(leg, act, path)?;
        self.world.project.open(origin, &path, osdc_graph::Role::Script)
    }

    /// The same for any absolute path, which need not be there.
    pub(super) fn own_path(&mut self, leg: Leg<'a>, act: Act<'a>, path: Text<'a>) -> Option<(&'a Origin, String)> {
        let Location::Repository { origin, path, .. } = self.locate(leg, act.step, path) else { return None };
        (*origin == Origin::Local || act.step.parent.is_some()).then_some((origin, path))
    }

    /// Whether a variable of this name can only be there if the job sets it in plain sight.
    pub(super) fn has_only_own_variables(&mut self, site: Site<'a>, name: &str) -> bool {
        let (world, Some((job, row))) = (self.world, site.job.filter(|job| job.container.is_some()).zip(site.row))
        else {
            return false;
        };
        let is_ambient = world.contract.tools.ambient_variables.iter().any(|start| name.starts_with(start));
        let mut earlier = self.steps(job).iter().take(site.position);
        // Even an action that adds no file may export where it has put a tool.
        let may_export = |path: &&StepPath<'a>| {
            path.step.uses.is_some()
                && [Kind::Variable, Kind::Program].iter().any(|kind| path.topics.has(Verb::MayProvide.of(*kind)))
        };
        if is_ambient
            || self.startup_file_may_give(site, name)
            || earlier.any(may_export)
            || job.container.is_some_and(|it| it.get("options").is_some_and(sets_variables))
        {
            return false;
        }
        let image = self.image(Leg { frame: site.frame, job, row });
        image
            .map(|image| world.image(image.shown))
            .is_some_and(|it| it.is_stock && it.variables.iter().all(|own| own != name))
    }
}

fn sets_variables(options: Node<'_>) -> bool {
    options.text().is_none_or(|text| text.contains("-e"))
}
