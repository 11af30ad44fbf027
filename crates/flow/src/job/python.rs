//! What the Python that a command runs needs. It is read only when a rule asks for such a need.

use osdc_contract::Need;
use osdc_steps::{Kind, Subject, Verb, python};

use super::Act;
use crate::{Engine, Leg};

impl<'a> Engine<'a> {
    /// The name of a call that the program surely makes, and that has this need.
    pub(super) fn python_call(&mut self, leg: Leg<'a>, act: Act<'a>, need: Need) -> Option<String> {
        let source = self.python_source(leg, act)?;
        let mut records = self.world.contract.tools.python_calls.iter().filter(|it| it.needs == Some(need));
        records.find_map(|record| {
            let names_module = record.is.iter().filter_map(|it| it.split('.').next()).any(|it| source.contains(it));
            if !names_module || record.unless_mentions.iter().any(|it| source.contains(it.as_str())) {
                return None;
            }
            python::sure_calls(source).into_iter().find(|call| record.is.contains(call))
        })
    }

    /// From a file of the checkout, from `-c`, or from standard input.
    fn python_source(&mut self, leg: Leg<'a>, act: Act<'a>) -> Option<&'a str> {
        let (command, (process, own)) = (act.command?, act.effect?);
        let names_script = |effect: &&osdc_steps::Effect| {
            effect.invocation == own.invocation && matches!(effect.subject, Subject::Path(role, _) if role.is_run())
        };
        let text = if command.has_argument("-c") && self.argument(leg, act, 0)?.shown() == "-c" {
            self.argument(leg, act, 1)?
        } else if let Some(effect) = process.summary.effects(Verb::Needs.of(Kind::Path)).iter().find(names_script) {
            let file = self.own_file(leg, Act { effect: Some((process, effect)), ..act })?;
            return file.path.ends_with(".py").then_some(file.text);
        } else if self.argument(leg, act, 0).is_none_or(|word| word.shown() == "-") {
            self.text_of(leg, act, command.invocation().input)
        } else {
            return None;
        };
        // What is not known mostly stands for a name, or inside a string.
        Some(self.arena.str(&text.stretches().join("unknown")))
    }
}
