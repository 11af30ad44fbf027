//! The ways in which a workflow can be started.

use osdc_graph::{Gate, GateState, GitRef, RefKind, Trigger, Workflow};
use osdc_syntax::Arena;

use crate::scenario::MAX_OPTIONS;
use crate::{ACTIVITY, ChangedFile, Hole, Occasion, Piece, Text, Truth};

const QUEUE_BRANCHES: &str = "gh-readonly-queue/";

/// One kind of start: an event, with what its filter tells of the ref.
#[derive(Clone, Copy, Debug)]
pub struct Event<'a> {
    pub name: &'a str,
    /// For a push, or where the user has named the ref. A wildcard is a hole.
    pub git_ref: Option<(RefKind, Text<'a>)>,
    pub from_fork: bool,
}

/// Narrows a plan to one trigger.
#[derive(Clone, Debug, Default)]
pub struct EventFilter {
    pub name: Option<String>,
    pub git_ref: Option<GitRef>,
    /// Which of its schedules starts the workflow.
    pub cron: Option<String>,
    /// Without it, a pull request is any, and filters on paths are taken to match.
    pub occasion: Option<Occasion>,
}

impl EventFilter {
    pub fn is_set(&self) -> bool {
        self.name.is_some() || self.git_ref.is_some()
    }

    /// A ref alone means a push of it.
    pub fn event_name(&self) -> Option<&str> {
        self.name.as_deref().or(self.git_ref.as_ref().map(|_| "push"))
    }

    pub fn is_for_pull_request(&self) -> bool {
        matches!(self.event_name(), Some("pull_request" | "pull_request_target"))
    }

    pub fn is_for_tag(&self) -> bool {
        self.git_ref.as_ref().is_some_and(|git_ref| git_ref.kind == RefKind::Tag)
    }

    pub fn changes(&self) -> Option<&[ChangedFile]> {
        self.occasion.as_ref()?.changes.as_deref()
    }

    /// The trigger's filters that bear on this event.
    pub fn gates<'a>(&self, trigger: &Trigger<'a>) -> Vec<Gate<'a>> {
        let git_ref = self.git_ref.as_ref().filter(|git_ref| !git_ref.name.starts_with("refs/pull/"));
        let mut gates = trigger.ref_gates(git_ref);
        if self.occasion.is_some() && self.is_for_pull_request() {
            gates.extend(trigger.activity_gate(ACTIVITY));
        }
        // GitHub does not hold a tag against filters on paths.
        if !self.is_for_tag() {
            let paths: Option<Vec<&str>> = self.changes().map(|all| all.iter().map(|it| it.path.as_str()).collect());
            gates.extend(trigger.path_gates(paths.as_deref()));
        }
        gates
    }

    /// Whether the workflow starts, where `Maybe` is for a filter on something that has not been said.
    pub fn starts(&self, workflow: &Workflow<'_>) -> Truth {
        workflow.triggers.iter().map(|trigger| self.passes(trigger)).max().unwrap_or(Truth::No)
    }

    fn passes(&self, trigger: &Trigger<'_>) -> Truth {
        let Some(name) = self.event_name() else { return Truth::Maybe };
        if !trigger.event.is(name) {
            return Truth::No;
        }
        let truth = |gate: &Gate<'_>| match gate.state {
            GateState::Open => Truth::Yes,
            GateState::Shut => Truth::No,
            GateState::Unasked => Truth::Maybe,
        };
        self.gates(trigger).iter().map(truth).min().unwrap_or(Truth::Yes)
    }
}

impl<'a> Event<'a> {
    pub(crate) fn all(arena: &Arena<'a>, workflow: &Workflow<'a>, filter: &EventFilter) -> Vec<Self> {
        let mut events = Vec::new();
        for trigger in workflow.triggers.iter().filter(|trigger| filter.passes(trigger) != Truth::No) {
            let plain = Self { name: trigger.event.text, git_ref: None, from_fork: false };
            match (plain.name, &filter.git_ref) {
                ("pull_request" | "pull_request_target", _) if let Some(occasion) = &filter.occasion => {
                    events.push(Self { from_fork: occasion.from_fork, ..plain })
                }
                ("pull_request" | "pull_request_target", _) => {
                    events.extend([plain, Self { from_fork: true, ..plain }])
                }
                (_, Some(git_ref)) => events.push(Self { git_ref: ref_of_run(arena, plain.name, git_ref), ..plain }),
                ("push", None) => {
                    for kind in [RefKind::Branch, RefKind::Tag].into_iter().filter(|kind| trigger.listens_to(*kind)) {
                        let mut patterns: Vec<&str> = trigger.patterns(kind).map(|pattern| pattern.text).collect();
                        patterns.retain(|pattern| !pattern.starts_with('!'));
                        if patterns.is_empty() || patterns.len() > MAX_OPTIONS / 4 {
                            patterns = vec!["*"];
                        }
                        let push = |pattern| Self { git_ref: Some((kind, ref_name(arena, pattern))), ..plain };
                        events.extend(patterns.into_iter().map(push));
                    }
                }
                _ => events.push(plain),
            }
        }
        events.truncate(MAX_OPTIONS);
        events
    }

    /// Called by a workflow that we cannot see, so the real event is unknown.
    pub fn is_call(&self) -> bool {
        self.name == "workflow_call"
    }

    pub fn is_pull_request(&self) -> bool {
        self.name == "pull_request"
    }

    /// The tag, if this is a push of one that starts with `prefix`.
    pub fn tag_under(&self, prefix: &str) -> Option<Text<'a>> {
        let (kind, name) = self.git_ref?;
        (kind == RefKind::Tag && name.shown().starts_with(prefix)).then_some(name)
    }

    pub(crate) fn describe(&self) -> String {
        match self.git_ref {
            Some((RefKind::Tag, name)) => format!("a {} of the tag `{name}`", self.name),
            Some((RefKind::Branch, name)) => format!("a {} to `{name}`", self.name),
            None if self.from_fork => format!("`{}` from a fork", self.name),
            None => format!("`{}`", self.name),
        }
    }
}

/// The `github.ref` of an event that concerns the ref which the user has named.
fn ref_of_run<'a>(arena: &Arena<'a>, event: &str, named: &GitRef) -> Option<(RefKind, Text<'a>)> {
    let name = Piece::computed(arena.str(&named.name));
    match event {
        // It runs on the default branch, whichever branch the other run was on.
        "workflow_run" => None,
        "release" => Some((RefKind::Tag, Text::new(arena, &[name]))),
        "merge_group" if !named.name.starts_with(QUEUE_BRANCHES) => {
            let pieces = [Piece::computed(QUEUE_BRANCHES), name, Piece::computed("/"), Piece::hole(Hole::Filled)];
            Some((RefKind::Branch, Text::new(arena, &pieces)))
        }
        _ => Some((named.kind, Text::new(arena, &[name]))),
    }
}

/// What a filter pattern says of the names that it matches: their start.
fn ref_name<'a>(arena: &Arena<'a>, pattern: &'a str) -> Text<'a> {
    let Some(wild) = pattern.find(['*', '[', '?', '+', '\\']) else {
        return Text::new(arena, &[Piece::computed(pattern)]);
    };
    let mut start = pattern[..wild].chars();
    if pattern[wild..].starts_with('?') {
        start.next_back();
    }
    Text::new(arena, &[Piece::computed(start.as_str()), Piece::hole(Hole::Filled)])
}
