//! The `inputs` context: what a caller passed, a default, or a choice at dispatch.

use osdc_graph::{Input, InputType};
use osdc_syntax::yaml::{Node, Scalar};

use super::{DimensionKey, Engine, FrameFact};
use crate::scenario::{DimensionKind, MAX_OPTIONS};
use crate::site::Site;
use crate::{Data, Frame, Hole, Hop, HopKind, Leg, StepPath, Truth, Value};

impl<'a> Engine<'a> {
    /// What the callee of `call` sees as its input `name`.
    pub fn input(&mut self, call: Leg<'a>, name: &str) -> Value<'a> {
        let frame = self.world.project.callee(call.job).and_then(|(callee, _)| self.frame_of(call, callee));
        frame.map_or(Value::unknown(Hole::Unresolved), |frame| self.workflow_input(frame, name))
    }

    pub(crate) fn workflow_input(&mut self, frame: &'a Frame<'a>, name: &str) -> Value<'a> {
        let called = frame.workflow.interface.as_ref().and_then(|interface| interface.input(name));
        let dispatched = || frame.workflow.dispatch.as_ref().and_then(|interface| interface.input(name));
        let Some(declared) = called.or_else(dispatched) else { return Value::NULL };
        self.memo(frame, FrameFact::Input(declared.name.span), |engine| match frame.caller {
            Some(caller) => called.map_or(Value::NULL, |input| engine.passed(frame, caller, input)),
            None => match (engine.event().map(|event| event.name), called, dispatched()) {
                (Some("workflow_call"), Some(input), _) => engine.unseen_callers_input(input),
                (Some("workflow_dispatch"), _, Some(input)) => engine.dispatched(input),
                _ => Value::NULL,
            },
        })
    }

    /// `github.event.inputs`, where every value is a string.
    pub(super) fn event_input(&mut self, name: &str) -> Value<'a> {
        let workflow = self.root.workflow;
        match workflow.dispatch.as_ref().and_then(|interface| interface.input(name)) {
            _ if workflow.interface.is_some() => Value::unknown(Hole::Input),
            Some(_) => match self.workflow_input(self.root, name) {
                Value { data: Data::Null, .. } => Value::NULL,
                value => value.into_string(&self.arena),
            },
            None => Value::NULL,
        }
    }

    fn passed(&mut self, frame: &'a Frame<'a>, caller: Leg<'a>, input: &Input<'a>) -> Value<'a> {
        let value = match caller.job.input(input.name.text) {
            Some(entry) => {
                let hop = Hop { kind: HopKind::Input, name: input.name.text, span: entry.key.span };
                self.evaluate(Site::leg(caller), entry.value).via(&self.arena, hop)
            }
            None if input.required => Value::unknown(Hole::Other),
            None => self.default(Site::workflow(frame), input),
        };
        self.coerce(value, input.kind)
    }

    fn default(&mut self, site: Site<'a>, input: &Input<'a>) -> Value<'a> {
        let hop = Hop { kind: HopKind::Default, name: input.name.text, span: input.name.span };
        input.default.map_or(Value::NULL, |default| self.evaluate(site, default)).via(&self.arena, hop)
    }

    /// A string where a boolean belongs stops the run. It is read as meant, and a rule reports it.
    fn coerce(&self, value: Value<'a>, kind: InputType) -> Value<'a> {
        let data = match (kind, value.data) {
            (InputType::String | InputType::Choice, _) => return value.into_string(&self.arena),
            (InputType::Boolean, Data::Null) => Data::Bool(false),
            (InputType::Number, Data::Null) => Data::Number(0.0),
            (InputType::Boolean, Data::Text(text)) => {
                text.known().map_or(Data::Unknown(Hole::Other), |text| Data::Bool(text.eq_ignore_ascii_case("true")))
            }
            _ => value.data,
        };
        Value { data, ..value }
    }

    /// A caller that we cannot see passes anything, or leaves the defaults. An empty default is there to be replaced.
    fn unseen_callers_input(&mut self, input: &Input<'a>) -> Value<'a> {
        let default = self.default(Site::workflow(self.root), input);
        let declare = || {
            let options = ["leaves the defaults", "passes its own inputs"];
            (DimensionKind::Choice, "the caller".to_owned(), options.map(String::from).into())
        };
        match input.kind {
            InputType::String if default.truth() == Truth::Yes && self.pick(DimensionKey::Defaults, declare) == 0 => {
                default.into_string(&self.arena)
            }
            InputType::String => Value::some_text(&self.arena, Hole::Input),
            _ => Value::unknown(Hole::Input),
        }
    }

    fn dispatched(&mut self, input: &Input<'a>) -> Value<'a> {
        let choices: Vec<&Scalar<'a>> = input.node.get("options").into_iter().flat_map(Node::scalars).collect();
        if choices.len() > MAX_OPTIONS {
            self.unchecked.insert((choices[MAX_OPTIONS].span, "the options from here on are too many to try"));
        }
        let mut pick = |options: &dyn Fn() -> Vec<String>| {
            let is_text = !matches!(input.kind, InputType::Boolean | InputType::Choice);
            let is_blank = is_text && input.default.and_then(Node::text).is_none_or(str::is_empty);
            let kind = if is_blank { DimensionKind::Blank } else { DimensionKind::Choice };
            let declare = || (kind, format!("the input `{}` is", input.name.text), options());
            self.pick(DimensionKey::At(0, input.name.span), declare)
        };
        match input.kind {
            InputType::Boolean => Data::Bool(pick(&|| vec!["true".to_owned(), "false".to_owned()]) == 0).into(),
            InputType::Choice if !choices.is_empty() => {
                let option = pick(&|| choices.iter().map(|choice| format!("`{}`", choice.text)).collect());
                Value::literal(&self.arena, choices[option]).into_string(&self.arena)
            }
            _ if (input.default.is_some() || !input.required)
                && pick(&|| vec!["left at its default".to_owned(), "typed in".to_owned()]) == 0 =>
            {
                self.default(Site::workflow(self.root), input).into_string(&self.arena)
            }
            _ => Value::some_text(&self.arena, Hole::Input),
        }
    }

    /// The input `name` of the action that the step `user` uses.
    pub(crate) fn action_input(&mut self, site: Site<'a>, user: &'a StepPath<'a>, name: &str) -> Value<'a> {
        let declared = self.world.project.action(user.step).and_then(|action| action.interface.input(name));
        let value = match (user.step.input(name), declared) {
            (Some(entry), _) => {
                let hop = Hop { kind: HopKind::Input, name: entry.key.text, span: entry.key.span };
                self.evaluate(site.at(user), entry.value).via(&self.arena, hop)
            }
            (None, Some(input)) => self.default(site.at(user), input),
            (None, None) => Value::NULL,
        };
        value.into_string(&self.arena)
    }
}
