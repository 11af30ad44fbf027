//! What a workflow's trigger and its filters make of the event.

use osdc_flow::EventFilter;
use osdc_graph::{Gate, GateState, RefKind};
use osdc_report::plural;
use osdc_syntax::Span;

use super::{Account, quote};

/// Such as "a push to a pull request into `main` that changes `README.md`".
pub fn describe_event(filter: &EventFilter) -> String {
    let (name, occasion) = (filter.event_name().unwrap_or_default(), filter.occasion.clone().unwrap_or_default());
    let mut text = match &filter.git_ref {
        base if filter.is_for_pull_request() => {
            let draft = if occasion.is_draft { "draft " } else { "" };
            let fork = if occasion.from_fork { " from a fork" } else { "" };
            let base = base.as_ref().map(|it| format!(" into `{}`", it.name)).unwrap_or_default();
            format!("a push to a {draft}pull request{fork}{base}")
        }
        Some(tag) if name == "push" && tag.kind == RefKind::Tag => format!("a push of the tag `{}`", tag.name),
        Some(branch) if name == "push" => format!("a push to the branch `{}`", branch.name),
        Some(git_ref) => format!("`{name}` on `{}`", git_ref.name),
        None => format!("`{name}`"),
    };
    if !occasion.labels.is_empty() {
        text += &format!(", labelled `{}`,", occasion.labels.join("` and `"));
    }
    match filter.changes() {
        Some([only]) => text + &format!(" that changes `{}`", only.path),
        Some(files) => text + &format!(" that changes {}", plural(files.len(), "file")),
        None => text.trim_end_matches(',').to_owned(),
    }
}

impl Account<'_, '_> {
    pub(super) fn tell_trigger(&mut self, filter: &EventFilter) {
        let (workflow, name) = (self.plan.workflow, filter.event_name().unwrap_or_default());
        let Some(trigger) = workflow.trigger(name) else {
            let events: Vec<&str> = workflow.triggers.iter().map(|it| it.event.text).collect();
            let text = format!("the workflow listens for `{}`, and not for `{name}`", events.join("`, `"));
            self.line(0, workflow.triggers_head().unwrap_or(Span::start_of(workflow.file)), &text);
            for (_, job) in self.cx.project.callers_of(self.cx.project.file(workflow.file)) {
                self.line(1, job.id.span, &format!("`{}` calls it; ask about that job", job.id.text));
            }
            return;
        };
        self.line(0, trigger.event.span, &format!("the workflow listens for `{name}`"));
        let gates = filter.gates(trigger);
        let is_shut = gates.iter().any(|gate| gate.state == GateState::Shut);
        for gate in gates.iter().filter(|gate| !is_shut || gate.state == GateState::Shut) {
            let span = gate.witness.as_ref().map_or(gate.filter.key.span, |(_, pattern)| pattern.span);
            self.line(1, span, &describe_gate(gate, filter));
        }
    }
}

fn describe_gate(gate: &Gate<'_>, filter: &EventFilter) -> String {
    let key = gate.filter.key.text;
    let patterns: Vec<&str> = gate.filter.value.scalars().map(|pattern| pattern.text).collect();
    let whole = quote(&format!("{key}: [{}]", patterns.join(", ")));
    let (is_on_paths, is_on_tags) = (key.starts_with("paths"), key.starts_with("tags"));
    let subject = match &filter.git_ref {
        _ if is_on_paths => "any changed file".to_owned(),
        _ if key == "types" => format!("`{}`", osdc_flow::ACTIVITY),
        git_ref => git_ref.as_ref().map(|it| format!("`{}`", it.name)).unwrap_or_default(),
    };
    match (gate.state, &gate.witness) {
        (GateState::Unasked, _) if is_on_paths => format!("{whole} decides; name the files with `--changed`"),
        (GateState::Unasked, _) => format!("{whole} decides; name the branch or tag with `--ref`"),
        (GateState::Open, Some((name, pattern))) => format!("`{}` under `{key}` lets `{name}` through", pattern.text),
        (GateState::Open, None) if is_on_paths => format!("{whole} does not cover all the changed files"),
        (GateState::Open, None) => format!("{whole} does not match {subject}"),
        (GateState::Shut, Some((name, pattern))) => {
            let has_others = is_on_paths && filter.changes().is_some_and(|files| files.len() > 1);
            let rest = if has_others { ", and no other file gets through" } else { "" };
            format!("`{}` under `{key}` keeps `{name}` out{rest}", pattern.text)
        }
        (GateState::Shut, None) if !is_on_paths && key != "types" && is_on_tags != filter.is_for_tag() => {
            format!("with {whole}, only a {} starts it", if is_on_tags { "tag" } else { "branch" })
        }
        (GateState::Shut, None) => format!("{whole} does not match {subject}"),
    }
}
