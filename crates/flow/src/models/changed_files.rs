//! The reusable workflow that asks GitHub which files have changed.

use crate::{Engine, FileStatus, Leg, Truth, Value};

impl<'a> Engine<'a> {
    /// The output `name` of a call, if it is that workflow's and the event has been described well enough.
    pub(crate) fn changed_paths(&mut self, call: Leg<'a>, name: &str) -> Option<Value<'a>> {
        let (names, filter) = (&self.world.contract.changed_files, &self.world.filter);
        let is_modelled = name == names.output && call.job.uses.as_ref()?.is(&names.workflow);
        if !is_modelled || !filter.is_set() {
            return None;
        }
        let is_listed = match filter.event_name()? {
            _ if filter.is_for_pull_request() => Truth::Yes,
            // A new tag has no commit before it to compare with.
            "push" if !filter.is_for_tag() => self.input(call, &names.on_push).truth(),
            _ => Truth::No,
        };
        let paths: Vec<&str> = match is_listed.min(!self.input(call, &names.never).truth()) {
            Truth::Maybe => return None,
            Truth::No => Vec::new(),
            Truth::Yes => {
                let kept = filter.changes()?.iter().filter(|file| file.status != Some(FileStatus::Deleted));
                kept.map(|file| file.path.as_str()).collect()
            }
        };
        let text = if paths.is_empty() { &names.everything } else { self.arena.str(&paths.join(" ")) };
        Some(Value::computed(&self.arena, text))
    }
}
