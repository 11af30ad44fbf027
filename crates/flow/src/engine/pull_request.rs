//! The parts of the `github` context that are known once the pull request has been described.

use super::Engine;
use crate::{ACTIVITY, Data, Member, Value};

impl<'a> Engine<'a> {
    pub(super) fn of_pull_request(&self, dotted: &str) -> Option<Value<'a>> {
        let (filter, arena) = (&self.world.filter, &self.arena);
        let occasion = filter.occasion.as_ref().filter(|_| filter.is_for_pull_request())?;
        let text = |text: &'a str| Value::computed(arena, text);
        let label = |name: &'a String| Value::object(arena, &[Member { name: "name", value: text(name) }]);
        Some(match dotted {
            "event.action" => text(ACTIVITY),
            "event.pull_request.state" => text("open"),
            "event.pull_request.draft" => Data::Bool(occasion.is_draft).into(),
            "event.pull_request.merged" => Data::Bool(false).into(),
            "event.pull_request.labels" => Value::array(arena, &occasion.labels.iter().map(label).collect::<Vec<_>>()),
            // Only the event of adding or removing a label has one.
            "event.label" | "event.label.name" => Value::NULL,
            "base_ref" | "event.pull_request.base.ref" => text(&filter.git_ref.as_ref()?.name),
            _ => return None,
        })
    }
}
