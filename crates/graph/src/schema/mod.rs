//! What GitHub takes in a workflow and in an action, and where expressions may stand.

mod action;
mod contexts;
mod events;
mod workflow;

pub use action::ACTION;
pub use contexts::Position;
pub(crate) use events::EVENTS;
pub use workflow::WORKFLOW;

/// When the tables were last held against GitHub's own.
pub const DATE: &str = "2026-09-10";

pub type Key = (&'static str, Shape);

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Any,
    Null,
    Bool,
    Number,
    /// Any scalar, since GitHub prints the others as text.
    Text,
    /// Text that is not empty.
    Filled,
    /// An expression, with or without its braces.
    Condition,
    Choice(&'static [&'static str]),
    /// Words that GitHub adds to from time to time, and what one of them is called.
    Growing(&'static str, &'static [&'static str]),
    /// The name of an event.
    Event,
    List(&'static Shape),
    /// A mapping whose keys the author chooses.
    Named(&'static Shape),
    /// What the mapping is called, and all the keys that it takes.
    Keys(&'static str, &'static [Key]),
    /// The same, with the shape of any further keys.
    Loose(&'static str, &'static [Key], &'static Shape),
    /// Its members are none of the shapes from here on. Mappings are told apart by their last required key.
    OneOf(&'static [Shape]),
    Required(&'static Shape),
    /// Expressions may stand here and below.
    At(Position, &'static Shape),
    Under(Constraint, &'static Shape),
}

/// What GitHub asks of a value beyond its shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constraint {
    Triggers,
    Filters,
    WorkflowRun,
    RefPatterns,
    PathPatterns,
    Cron,
    Call,
    CallInput,
    CallSecrets,
    DispatchInput,
    DispatchInputs,
    Jobs,
    Job,
    Steps,
    Matrix,
    Shell,
    RunsOn,
    RunnerGroup,
    Container,
    Concurrency,
    SnapshotVersion,
    Positive,
}

/// The shells that need no `{0}`.
pub(crate) const SHELLS: [&str; 6] = ["bash", "cmd", "powershell", "pwsh", "python", "sh"];

impl Shape {
    /// The alternatives, without what is wrapped around them.
    pub fn forms(&'static self) -> &'static [Shape] {
        match self {
            Shape::Required(inner) | Shape::At(_, inner) | Shape::Under(_, inner) => inner.forms(),
            Shape::OneOf(forms) => forms,
            _ => std::slice::from_ref(self),
        }
    }

    /// The keys of this one form.
    pub fn keys(&self) -> &'static [Key] {
        match self {
            Shape::Keys(_, keys) | Shape::Loose(_, keys, _) => keys,
            _ => &[],
        }
    }

    pub(crate) fn key(&self, name: &str) -> Option<&'static Key> {
        self.keys().iter().find(|key| key.0 == name)
    }

    pub(crate) fn required_keys(&self) -> impl Iterator<Item = &'static Key> + use<> {
        self.keys().iter().filter(|key| matches!(key.1, Shape::Required(_)))
    }

    /// The key that tells this form of a mapping from the others.
    pub fn selector(&self) -> Option<&'static str> {
        self.required_keys().last().map(|key| key.0)
    }

    /// The shape under any key that this form does not list.
    pub fn others(&self) -> Option<&'static Shape> {
        match self {
            Shape::Named(value) | Shape::Loose(_, _, value) => Some(value),
            _ => None,
        }
    }

    /// The words that a scalar of this shape is usually one of.
    pub fn words(&'static self) -> Vec<&'static str> {
        match self {
            Shape::Under(Constraint::Shell, _) => SHELLS.to_vec(),
            Shape::Required(inner) | Shape::At(_, inner) | Shape::Under(_, inner) => inner.words(),
            Shape::OneOf(forms) => forms.iter().flat_map(Shape::words).collect(),
            Shape::Choice(words) | Shape::Growing(_, words) => words.to_vec(),
            Shape::Event => EVENTS.iter().map(|event| event.0).collect(),
            Shape::Bool => vec!["false", "true"],
            _ => Vec::new(),
        }
    }

    /// The shapes under `key`, or those of a list's items.
    pub fn below(&'static self, key: Option<&str>) -> impl Iterator<Item = &'static Shape> {
        self.forms().iter().filter_map(move |form| match (form, key) {
            (Shape::List(item), None) => Some(*item),
            (_, Some(key)) => form.key(key).map(|key| &key.1).or(form.others()),
            _ => None,
        })
    }

    /// Every form at or under this shape, each once.
    pub(crate) fn all_forms(&'static self) -> Vec<&'static Shape> {
        let (mut found, mut next): (Vec<_>, _) = (self.forms().iter().collect(), 0);
        while let Some(&form) = found.get(next) {
            let inner = form.keys().iter().map(|key| &key.1).chain(form.others()).chain(form.below(None));
            for inner in inner.flat_map(Shape::forms) {
                if !found.iter().any(|seen| std::ptr::eq(*seen, inner)) {
                    found.push(inner);
                }
            }
            next += 1;
        }
        found
    }
}
