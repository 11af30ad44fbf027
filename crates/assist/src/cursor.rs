//! What stands at an offset of a file.

use std::ops::Range;

use osdc_analysis::Context;
use osdc_graph::{File, Interface, Job, Reference, Step};
use osdc_syntax::Span;
use osdc_syntax::yaml::{Node, Scalar};

pub(crate) struct Cursor<'a> {
    pub file: &'a File<'a>,
    pub at: Span,
    pub scalar: &'a Scalar<'a>,
    /// The scalar is a key, and so is not the last of `keys`.
    pub is_key: bool,
    /// The keys above it, from the top.
    pub keys: Vec<&'a str>,
    pub job: Option<&'a Job<'a>>,
    pub step: Option<&'a Step<'a>>,
}

impl<'a> Cursor<'a> {
    /// Gives nothing between scalars, or in a file that could not be read.
    pub fn new(file: &'a File<'a>, offset: u32) -> Option<Self> {
        let (at, mut node, mut keys) = (Span { file: file.id, start: offset, end: offset }, file.root()?, Vec::new());
        let (scalar, is_key) = loop {
            node = match (node, node.entries().iter().find(|entry| entry.span.contains(at))) {
                (Node::Scalar(scalar), _) => break (scalar, false),
                (_, Some(entry)) if entry.key.span.contains(at) => break (entry.key, true),
                (_, Some(entry)) => {
                    keys.push(entry.key.text);
                    entry.value
                }
                (_, None) => *node.items().iter().find(|item| item.span().contains(at))?,
            };
        };
        let job = file.workflow().and_then(|workflow| workflow.job_at(at));
        let step = file.steps().find(|step| step.node.span().contains(at));
        scalar.span.contains(at).then_some(Self { file, at, scalar, is_key, keys, job, step })
    }

    pub fn is_under(&self, key: &str) -> bool {
        self.keys.last() == Some(&key)
    }

    pub fn reference(&self) -> Option<&'a Reference<'a>> {
        self.file.references().find(|it| it.scalar.span == self.scalar.span && it.span().contains(self.at))
    }

    /// The steps that `steps.` can name here.
    pub fn steps(&self) -> &'a [Step<'a>] {
        self.job.map(|job| &job.steps).or(self.file.action().map(|it| &it.steps)).map_or(&[], Vec::as_slice)
    }

    /// The interfaces that `inputs.` reads here.
    pub fn own_interfaces(&self) -> impl Iterator<Item = &'a Interface<'a>> + use<'a> {
        self.file.interface().into_iter().chain(self.file.workflow().and_then(|it| it.dispatch.as_ref()))
    }

    /// The interface of what the step, or else the job, uses.
    pub fn callee(&self, cx: &Context<'a>) -> Option<&'a Interface<'a>> {
        let uses = self.step.map_or(self.job.map(|job| &job.uses), |step| Some(&step.uses))?;
        cx.project.file(uses.as_ref()?.file()?).interface()
    }
}

/// The label or dotted name around an offset.
pub(crate) fn word_at(text: &str, offset: usize) -> Range<usize> {
    run_at(text, offset, "-_.")
}

/// The letters, digits and `marks` around an offset.
pub(crate) fn run_at(text: &str, offset: usize, marks: &str) -> Range<usize> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || marks.contains(c);
    let (before, after) = text.split_at(text.floor_char_boundary(offset));
    before.trim_end_matches(is_word).len()..text.len() - after.trim_start_matches(is_word).len()
}
