//! Which act needs what the job does not have.

use osdc_contract::{Need, Program};
use osdc_steps::{Kind, Subject, Verb};

use super::python::{Certainty, python_records};
use super::{Act, Variable};
use crate::site::Site;
use crate::{Engine, Hole, Leg, StepPath, Truth, Value};

/// The AWS credentials that a job has got for itself.
#[derive(Clone, Copy, Debug)]
pub enum Credentials<'a> {
    Held,
    /// A step that may not run, or that cannot be looked into, may have got some.
    Perhaps,
    /// Only this role step gives them, and it is allowed to fail.
    Optional(&'a StepPath<'a>),
    None,
}

impl StepPath<'_> {
    /// Whether its action may have this need in some run. What is inside an action that is judged whole has none.
    pub fn may_need(&self, need: Need) -> bool {
        !self.is_inside_known && self.topics.has(Verb::Needs.of(Kind::Facility(need)))
    }

    pub fn gives(&self, need: Need) -> bool {
        self.topics.has(Verb::Provides.of(Kind::Facility(need)))
    }
}

impl<'a> Engine<'a> {
    /// What the act does that has this need, such as `docker run`, unless the job has met the need for it.
    ///
    /// It does not ask whether the act is reached, nor what the runner has of its own.
    pub fn unmet(&mut self, leg: Leg<'a>, act: Act<'a>, need: Need) -> Option<&'a str> {
        // Python is read only where it could make a difference.
        if self.is_code_provided_for(leg, act, need) {
            return None;
        }
        let (what, variables) = self.need_of(leg, act, need)?;
        (!self.is_met(leg, act, need, variables)).then(|| self.arena.str(&what))
    }

    /// The same for what its Python does behind a branch or a call that cannot be decided.
    pub fn may_be_unmet(&mut self, leg: Leg<'a>, act: Act<'a>, need: Need) -> Option<&'a str> {
        if self.is_code_provided_for(leg, act, need) {
            return None;
        }
        let found = self.python_need(leg, act, need, Certainty::Any).filter(|found| !found.is_sure)?;
        let variables = &act.usage(self.world.contract)?.record.unless_set;
        (!self.is_met(leg, act, need, variables)).then(|| self.arena.str(&found.what))
    }

    fn is_code_provided_for(&mut self, leg: Leg<'a>, act: Act<'a>, need: Need) -> bool {
        let usage = act.usage(self.world.contract).filter(|usage| usage.record.code_needs.contains(&need));
        usage.is_some_and(|usage| self.is_met_in_sight(leg, act, need, &usage.record.unless_set))
    }

    fn is_met(&mut self, leg: Leg<'a>, act: Act<'a>, need: Need, variables: &[String]) -> bool {
        match need {
            Need::Aws | Need::AnyAws => !matches!(self.credentials(leg, act), Credentials::None),
            _ => {
                self.is_met_in_sight(leg, act, need, variables)
                    || !variables.is_empty() && self.may_export_unseen(leg, act)
                    || self.may_be_set_up_unseen(leg, act, need)
            }
        }
    }

    /// Whether code in another language names the setting that meets a need.
    fn may_be_set_up_unseen(&mut self, leg: Leg<'a>, act: Act<'a>, need: Need) -> bool {
        let mut settings = self.world.contract.tools.settings.iter().filter(|it| it.gives == need);
        settings.any(|it| self.other_language_names(leg, act, &it.name))
    }

    /// [`Self::is_met`] by the job's YAML and shell alone, which costs less than reading its Python.
    fn is_met_in_sight(&mut self, leg: Leg<'a>, act: Act<'a>, need: Need, variables: &[String]) -> bool {
        match need {
            Need::Aws | Need::AnyAws => !matches!(self.credentials_in_sight(leg, act), Credentials::None),
            _ => {
                variables.iter().any(|name| self.may_set_in_sight(leg, act, name)) || self.may_be_given(leg, act, need)
            }
        }
    }

    /// What the act does that has this need, and the variables that would lift it.
    pub fn need_of(&mut self, leg: Leg<'a>, act: Act<'a>, need: Need) -> Option<(String, &'a [String])> {
        let (contract, Some(subject)) = (self.world.contract, act.subject()) else {
            let record = python_records(self.world.contract, act.step.step).find(|it| it.code_needs.contains(&need));
            let of_python = record.and_then(|record| self.need_of_python(leg, act, need, record));
            return of_python.or_else(|| self.need_of_action(leg, act.step, need));
        };
        let usage = match subject {
            Subject::Facility(own, Some(usage)) if own == need => contract.programs.usage(usage),
            _ => return None,
        };
        if usage.record.code_needs.contains(&need) {
            return self.need_of_python(leg, act, need, usage.record);
        }
        let record = usage.record;
        let has_conditions = [&record.with, &record.without, &record.mentions].iter().any(|words| !words.is_empty());
        let arguments = if has_conditions { self.arguments(leg, act) } else { Vec::new() };
        let words: Vec<_> = arguments.iter().map(|word| word.shown()).collect();
        // The options of the command that `docker run` starts are not Docker's own.
        let own = match act.command?.has_fact(contract, |it| it.hands_on) {
            true => contract.operands(act.command?.program(), &words).next().unwrap_or(words.len()),
            false => words.len(),
        };
        if !record.admits(&words, &words[..own]) {
            return None;
        }
        let mention = record.mentions.iter().find(|it| words.iter().any(|word| word.contains(it.as_str())));
        let what = match (mention, record.option_in(&words)) {
            (Some(mention), _) => mention.clone(),
            (None, Some(option)) => format!("{} {option}", usage.phrase),
            (None, None) => usage.phrase.to_owned(),
        };
        Some((what, &record.unless_set))
    }

    fn need_of_python(
        &mut self,
        leg: Leg<'a>,
        act: Act<'a>,
        need: Need,
        record: &'a Program,
    ) -> Option<(String, &'a [String])> {
        let found = self.python_need(leg, act, need, Certainty::Sure).filter(|found| found.is_sure)?;
        Some((found.what, &record.unless_set))
    }

    fn need_of_action(&mut self, leg: Leg<'a>, path: &'a StepPath<'a>, need: Need) -> Option<(String, &'a [String])> {
        let record = path.facts.get(|record| (record.needs == Some(need)).then_some(record))?;
        if record.unless_passed.iter().any(|input| path.step.input(input).is_some()) {
            return None;
        }
        if !record.if_holds.is_empty() {
            let (input, _) = record.if_holds.iter().find(|(input, texts)| {
                let passed = self.passed_text(leg, path, input).shown();
                texts.iter().any(|text| passed.contains(text.as_str()))
            })?;
            return Some((input.clone(), &record.unless_set));
        }
        // An action's own default for the input is not the workflow's doing.
        let is_asked_for =
            |input: &String| path.step.input(input).is_some() && self.step_flag(leg, path, input) == Truth::Yes;
        if !record.if_input.iter().all(is_asked_for) {
            return None;
        }
        let is_off =
            |input: &String| match path.step.input(input).is_some() || self.world.project.action(path.step).is_some() {
                true => self.step_flag(leg, path, input) == Truth::No,
                false => !record.on_by_default.contains(input),
            };
        if !record.unless_input.iter().all(is_off) {
            return None;
        }
        for (input, values) in &record.unless_values {
            let passed = path.step.input(input).map(|_| self.passed_text(leg, path, input)).unwrap_or_default();
            if passed.known().is_none_or(|text| values.iter().any(|it| *it == text)) {
                return None;
            }
        }
        let name = path.step.uses.as_ref()?.short_name().to_owned();
        Some((record.if_input.as_ref().map_or(name, |input| format!("{input}: true")), &record.unless_set))
    }

    /// A variable as the act has it, if a record names that variable for it.
    pub fn variable_of(&mut self, leg: Leg<'a>, act: Act<'a>, name: &str) -> Variable<'a> {
        let site = Site::leg(leg).at(act.step);
        let Some(command) = act.command else { return self.variable_at(site, name) };
        let mut resolver = self.resolver_for(site, true);
        match command.invocation().settings.iter().find(|(own, _)| own == name) {
            Some((_, term)) => resolver.value(command.process.into(), *term),
            None => resolver.inherited(command.process.into(), name),
        }
    }

    /// The path that an act names, with the variables that a pod sets.
    pub fn path_in_pod(&mut self, leg: Leg<'a>, act: Act<'a>) -> Option<crate::Text<'a>> {
        let (Subject::Path(_, path), process) = (act.subject()?, act.process()?) else { return None };
        Some(self.resolver_for(Site::leg(leg).at(act.step), true).value(process.into(), path).text)
    }

    /// Whether the job may have given the variable a value of its own.
    pub fn may_set(&mut self, leg: Leg<'a>, act: Act<'a>, name: &str) -> bool {
        self.may_set_in_sight(leg, act, name) || self.may_export_unseen(leg, act)
    }

    fn may_set_in_sight(&mut self, leg: Leg<'a>, act: Act<'a>, name: &str) -> bool {
        let (site, Variable { text, is_set }) = (Site::leg(leg).at(act.step), self.variable_of(leg, act, name));
        if self.startup_file_may_give(site, name) {
            return true;
        }
        let Some(own) = self.world.contract.pod.variables.get(name) else {
            // A switch that is off is as good as unset.
            return is_set != Truth::No && !matches!(&*text.shown(), "" | "0" | "false");
        };
        // Where the pod has a value of its own, it is enough that one path leaves that in place.
        let is_removed = is_set == Truth::No && text.is_empty();
        let is_changed = is_removed || is_set == Truth::Yes && !text.shown().starts_with(own);
        is_changed || self.may_be_hidden(site, name)
    }

    pub fn may_be_given(&mut self, leg: Leg<'a>, act: Act<'a>, need: Need) -> bool {
        self.may_follow(leg, act, Verb::Provides.of(Kind::Facility(need)))
    }

    pub fn credentials(&mut self, leg: Leg<'a>, act: Act<'a>) -> Credentials<'a> {
        let found = self.credentials_in_sight(leg, act);
        let is_open = matches!(found, Credentials::None | Credentials::Optional(_));
        let folder = &self.world.contract.tools.aws_folder;
        if is_open && (self.may_export_unseen(leg, act) || self.other_language_names(leg, act, folder)) {
            return Credentials::Perhaps;
        }
        found
    }

    fn credentials_in_sight(&mut self, leg: Leg<'a>, act: Act<'a>) -> Credentials<'a> {
        let (aws, steps) = (Kind::Facility(Need::Aws), self.steps(leg.job));
        // An action may assume a role for itself.
        let is_inside = |path: &&&'a StepPath<'a>| path.upward().any(|it| it.position == act.step.position);
        let own = steps[act.step.position..].iter().take_while(is_inside);
        let mut found = Credentials::None;
        for path in steps[..act.step.position].iter().chain(own) {
            let (gives, may_give) = (path.gives(Need::Aws), path.topics.has(Verb::MayProvide.of(aws)));
            // An action that is skipped at times is not there to assume a role.
            match (gives, if gives || may_give { self.step_runs(leg, path) } else { Truth::No }) {
                (true, Truth::Yes) if self.tolerates(leg, path) == Truth::No => return Credentials::Held,
                (true, Truth::Yes) if self.assumes_role(leg, path) => {
                    found = if matches!(found, Credentials::None) { Credentials::Optional(path) } else { found }
                }
                (true, Truth::Maybe) | (_, Truth::Yes) => return Credentials::Perhaps,
                _ => {}
            }
        }
        let has_keys = self.world.contract.tools.aws_variables.iter().any(|name| self.may_set_in_sight(leg, act, name));
        let by_shell = [Verb::Provides, Verb::MayProvide].map(|verb| self.before(leg, act, verb.of(aws)));
        // What `eval` sets is gone with its step.
        let lasts =
            |it: &Act<'a>| it.step.position == act.step.position || it.command.is_none_or(|it| it.program() != "eval");
        let mut by_shell = by_shell.into_iter().flatten().filter(|it| it.process().is_some() && lasts(it));
        let signs_in = by_shell.any(|it| self.reaches(leg, it) != Truth::No);
        if has_keys || signs_in || self.image_sets(leg, &self.world.contract.tools.aws_variables) {
            return Credentials::Perhaps;
        }
        found
    }

    /// Whether the recipe of the job's image sets one of these variables.
    pub(super) fn image_sets(&mut self, leg: Leg<'a>, names: &[impl AsRef<str>]) -> bool {
        let image = self.image(leg).map(|image| self.world.image(image.shown));
        image.is_some_and(|image| names.iter().any(|name| image.variables.iter().any(|own| own == name.as_ref())))
    }

    /// Whether the step gets an AWS role by an OIDC token, rather than from keys or from a role that it has already.
    pub fn assumes_role(&mut self, leg: Leg<'a>, path: &'a StepPath<'a>) -> bool {
        let tools = &self.world.contract.tools;
        let mut passed = |name: &str| path.step.input(name).map_or(Value::NULL, |_| self.step_input(leg, path, name));
        let role = passed("role-to-assume");
        let names_role = role.truth() == Truth::Yes || matches!(role.hole(), Some(Hole::Other | Hole::Secret));
        let is_off = |value: Value<'a>| value.truth() == Truth::No || value.is_false_text();
        names_role
            && tools.role_without_token.iter().all(|name| is_off(passed(name)))
            && tools.aws_variables.iter().take(1).all(|name| self.variable(leg, path, name).is_set == Truth::No)
    }
}
