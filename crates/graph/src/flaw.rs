//! What is wrong in a file that could be read.

use osdc_syntax::Span;
use osdc_syntax::yaml::Place;

use crate::File;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlawKind {
    Key,
    Value,
    Trigger,
    Matrix,
    /// An expression where none may stand.
    Expression,
}

/// What comes of a flaw. The text completes "then ...".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Harm {
    /// GitHub does not take the file.
    Refused,
    Sure(&'static str),
    Likely(&'static str),
    Slight(&'static str),
    /// It resembles nothing in the schema, and may be newer than that.
    Unheard,
}

#[derive(Clone, Debug)]
pub struct Flaw<'a> {
    pub harm: Harm,
    pub span: Span,
    pub message: String,
    pub help: Option<String>,
    /// The place that it clashes with.
    pub other: Option<Span>,
    /// The text that was probably meant at a place.
    pub meant: Option<(Place<'a>, String)>,
}

impl<'a> Flaw<'a> {
    pub(crate) fn new(harm: Harm, span: Span, message: impl Into<String>) -> Self {
        Self { harm, span, message: message.into(), help: None, other: None, meant: None }
    }

    pub(crate) fn refused(span: Span, message: impl Into<String>) -> Self {
        Self::new(Harm::Refused, span, message)
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub(crate) fn against(self, other: Span) -> Self {
        Self { other: Some(other), ..self }
    }

    pub(crate) fn meaning(self, place: Place<'a>, meant: &str) -> Self {
        Self { meant: Some((place, meant.to_owned())), ..self.help(format!("did you mean `{meant}`?")) }
    }
}

impl<'a> File<'a> {
    /// Where it departs from the schema.
    pub fn flaws(&self, kind: FlawKind) -> impl Iterator<Item = &Flaw<'a>> {
        let all = self.workflow().map(|it| &it.flaws).or(self.action().map(|it| &it.flaws));
        all.into_iter().flatten().filter(move |(own, _)| *own == kind).map(|(_, flaw)| flaw)
    }
}

/// Such as "`a`, `b` or `c`".
pub(crate) fn either<'w>(words: impl IntoIterator<Item = &'w str>) -> String {
    alternatives(words.into_iter().map(|word| format!("`{word}`")).collect())
}

pub(crate) fn alternatives(mut phrases: Vec<String>) -> String {
    let last = phrases.pop().unwrap_or_default();
    if phrases.is_empty() { last } else { format!("{} or {last}", phrases.join(", ")) }
}
