//! The `github` context, which is the top-level workflow's at any depth.

use compact_str::CompactString;
use osdc_graph::RefKind;
use osdc_syntax::expr::Name;

use super::{DimensionKey, Engine, FrameFact};
use crate::scenario::DimensionKind;
use crate::{Data, Event, Hole, Piece, Source, Value};

/// A part of the context that depends on the event.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Field {
    EventName,
    Ref,
    RefName,
    RefType,
    PushedRef,
    Schedule,
    /// Set on a pull request and empty otherwise.
    PullRequestBranch,
    PullRequest,
    PullRequestDetail,
    HeadIsFork,
    HeadRepository,
    HeadOwner,
    /// Anything under the member of `github.event` that the contract lists at this index.
    Payload(usize),
}

/// Values that are never empty, each with its placeholder.
const NAMED_HOLES: [(&str, &str); 4] =
    [("sha", "<sha>"), ("run_id", "<run_id>"), ("workflow", "<workflow>"), ("actor", "<actor>")];

impl Field {
    fn named(dotted: &str) -> Option<Self> {
        Some(match dotted {
            "event_name" => Field::EventName,
            "ref" => Field::Ref,
            "ref_name" => Field::RefName,
            "ref_type" => Field::RefType,
            "head_ref" | "base_ref" => Field::PullRequestBranch,
            "event.ref" => Field::PushedRef,
            "event.schedule" => Field::Schedule,
            "event.pull_request" | "event.pull_request.number" | "event.pull_request.head.sha" => Field::PullRequest,
            "event.pull_request.head.repo.fork" => Field::HeadIsFork,
            "event.pull_request.head.repo.full_name" => Field::HeadRepository,
            "event.pull_request.head.repo.owner.login" => Field::HeadOwner,
            _ => return None,
        })
    }
}

/// The names in lower case, with dots between them.
pub(super) fn dotted(path: &[Name<'_>]) -> CompactString {
    let mut dotted = CompactString::with_capacity(path.iter().map(|name| name.text.len() + 1).sum());
    for name in path {
        if !dotted.is_empty() {
            dotted.push('.');
        }
        dotted.push_str(name.text);
    }
    dotted.make_ascii_lowercase();
    dotted
}

impl<'a> Engine<'a> {
    /// How the run was started in this scenario. Absent if the workflow has no trigger.
    pub fn event(&mut self) -> Option<Event<'a>> {
        let events = self.events;
        let describe =
            || (DimensionKind::Event, "the event is".to_owned(), events.iter().map(Event::describe).collect());
        events.get(if events.len() > 1 { self.pick(DimensionKey::Event, describe) } else { 0 }).copied()
    }

    pub(crate) fn github(&mut self, path: &'a [Name<'a>]) -> Value<'a> {
        let dotted = dotted(path);
        if let Some(value) = self.of_pull_request(&dotted) {
            return value;
        }
        let is_any = |names: &[&str]| names.contains(&dotted.as_str());
        let field = match (Field::named(&dotted), path) {
            (Some(field), _) => field,
            (_, [event, inputs, name]) if event.is("event") && inputs.is("inputs") => {
                return self.event_input(name.text);
            }
            _ if is_any(&["repository", "event.repository.full_name", "event.pull_request.base.repo.full_name"]) => {
                return self.repository(false);
            }
            _ if is_any(&["token"]) => return self.default_token(),
            _ if is_any(&["repository_owner"]) => return self.repository(true),
            _ if is_any(&["event.repository.name"])
                && let Some(name) = &self.world.project.name =>
            {
                return Value::pieces(&self.arena, &[Piece::new(name.name(), Source::Repository, None)]);
            }
            _ if is_any(&["event.repository.fork"]) => return Data::Bool(false).into(),
            (_, [event, pull_request, ..]) if event.is("event") && pull_request.is("pull_request") => {
                Field::PullRequestDetail
            }
            (_, [event, member, ..])
                if event.is("event")
                    && let Some(index) = self.world.contract.payloads.index_of(member.text) =>
            {
                Field::Payload(index)
            }
            (_, [name]) if let Some((_, text)) = NAMED_HOLES.iter().find(|(own, _)| name.is(own)) => {
                return Value::pieces(&self.arena, &[Piece { text, ..Piece::hole(Hole::Filled) }]);
            }
            _ => return Value::unknown(Hole::Other),
        };
        self.memo(self.root, FrameFact::Github(field), |engine| match engine.event().filter(|event| !event.is_call()) {
            Some(event) => engine.field(field, event),
            None => Value::unknown(Hole::Other),
        })
    }

    pub(super) fn default_token(&self) -> Value<'a> {
        Value::some_text(&self.arena, Hole::Token)
    }

    fn repository(&self, owner_only: bool) -> Value<'a> {
        let piece = self.world.project.name.as_ref().map_or(Piece::hole(Hole::Repository), |name| {
            Piece::new(if owner_only { name.owner() } else { name.as_str() }, Source::Repository, None)
        });
        Value::pieces(&self.arena, &[piece])
    }

    fn starts_on_closing(&self) -> bool {
        let types = self.root.workflow.trigger("pull_request").and_then(|trigger| trigger.settings?.get("types"));
        types.is_some_and(|types| types.scalars().any(|it| it.is("closed")))
    }

    fn field(&self, field: Field, event: Event<'a>) -> Value<'a> {
        let arena = &self.arena;
        let has_pull_request = event.name.starts_with("pull_request");
        let (filled, other) = (Piece::hole(Hole::Filled), Value::some_text(arena, Hole::Other));
        let (namespace, name) = match event.git_ref {
            Some((kind, name)) => (kind.namespace(), name.pieces),
            // Once a merge has closed it, the ref is that of the base branch.
            None if event.is_pull_request() && self.starts_on_closing() => ("refs/", arena.slice(&[filled])),
            None if event.is_pull_request() => ("refs/pull/", arena.slice(&[filled, Piece::computed("/merge")])),
            None if event.name == "schedule" => (RefKind::Branch.namespace(), arena.slice(&[filled])),
            None => ("refs/", arena.slice(&[filled])),
        };
        let full_ref = || Value::pieces(arena, &[&[Piece::computed(namespace)], name].concat());
        match field {
            Field::EventName => Value::computed(arena, event.name),
            Field::Payload(index) if self.world.contract.payloads.lacks(event.name, index) => Value::NULL,
            Field::Payload(_) => Value::unknown(Hole::Other),
            Field::Ref => full_ref(),
            Field::RefName => Value::pieces(arena, name),
            Field::RefType if namespace == "refs/" => other,
            Field::RefType => Value::computed(arena, event.git_ref.map_or(RefKind::Branch, |it| it.0).as_str()),
            Field::PushedRef if event.name == "push" => full_ref(),
            Field::PushedRef if has_pull_request || event.name == "schedule" => Value::NULL,
            Field::PushedRef => other,
            Field::Schedule if event.name != "schedule" => Value::NULL,
            Field::Schedule => match &self.world.filter.cron {
                Some(cron) => Value::computed(arena, arena.str(cron)),
                None => Value::unknown(Hole::Other),
            },
            Field::PullRequestBranch if !has_pull_request => Value::empty(),
            _ if !has_pull_request => Value::NULL,
            Field::PullRequestBranch | Field::PullRequest => Value::pieces(arena, &[filled]),
            Field::PullRequestDetail => Value::unknown(Hole::Other),
            Field::HeadIsFork => Data::Bool(event.from_fork).into(),
            Field::HeadRepository | Field::HeadOwner if event.from_fork => Value::some_text(arena, Hole::Fork),
            Field::HeadRepository | Field::HeadOwner => self.repository(field == Field::HeadOwner),
        }
    }
}
