//! The parts of the `github` context that are known once the pull request has been described.

use osdc_syntax::expr::Name;

use super::Engine;
use super::github::is;
use crate::{ACTIVITY, Data, Member, Value};

impl<'a> Engine<'a> {
    pub(super) fn of_pull_request(&self, path: &[Name<'a>]) -> Option<Value<'a>> {
        let (filter, arena) = (&self.world.filter, &self.arena);
        let occasion = filter.occasion.as_ref().filter(|_| filter.is_for_pull_request())?;
        let text = |text: &'a str| Value::computed(arena, text);
        let label = |name: &'a String| Value::object(arena, &[Member { name: "name", value: text(name) }]);
        let is_any = |names: &[&str]| names.iter().any(|dotted| is(path, dotted));
        Some(match () {
            _ if is(path, "event.action") => text(ACTIVITY),
            _ if is(path, "event.pull_request.state") => text("open"),
            _ if is(path, "event.pull_request.draft") => Data::Bool(occasion.is_draft).into(),
            _ if is(path, "event.pull_request.merged") => Data::Bool(false).into(),
            _ if is(path, "event.pull_request.labels") => {
                Value::array(arena, &occasion.labels.iter().map(label).collect::<Vec<_>>())
            }
            // Only the event of adding or removing a label has one.
            _ if is_any(&["event.label", "event.label.name"]) => Value::NULL,
            _ if is_any(&["base_ref", "event.pull_request.base.ref"]) => text(&filter.git_ref.as_ref()?.name),
            _ => return None,
        })
    }
}
