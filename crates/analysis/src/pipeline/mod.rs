//! What ties jobs to one another: a build to its tests, an upload to its downloads, and concurrency groups.

pub mod artifacts;
pub mod concurrency;
pub mod images;
pub mod kernels;
mod pattern;
pub mod rivals;
pub mod test_matrix;

use std::cmp::Reverse;

use osdc_flow::{Leg, Piece, StepPath, Text};
use osdc_graph::Job;
use osdc_syntax::{Span, lower_case};
pub use pattern::NamePattern;

use crate::Context;

/// The first jobs, from the top, in which the ways to two legs part. Absent if one leads to the other.
fn parting<'a>(a: Leg<'a>, b: Leg<'a>) -> Option<(Leg<'a>, Leg<'a>)> {
    let beside = |own: Leg<'a>| b.upward().find(|other| std::ptr::eq(other.frame, own.frame));
    a.upward().find_map(|own| Some((own, beside(own)?))).filter(|(a, b)| a != b)
}

/// Whether `later` starts only once `earlier` has ended.
fn waits_for<'a>(later: Leg<'a>, earlier: Leg<'a>) -> bool {
    parting(later, earlier).is_some_and(|(later, earlier)| later.frame.workflow.depends_on(later.job, earlier.job))
}

/// The job that stands for a leg in a message about it and `other`: the one in which they part.
pub fn job_beside<'a>(leg: Leg<'a>, other: Leg<'a>) -> &'a Job<'a> {
    parting(leg, other).map_or(leg, |(own, _)| own).job
}

/// The ids of the jobs that stand for two legs.
pub fn names_of<'a>(a: Leg<'a>, b: Leg<'a>) -> (&'a str, &'a str) {
    (job_beside(a, b).id.text, job_beside(b, a).id.text)
}

/// An order of legs that the order of the jobs in their files does not change. Those deep in callees come first.
fn rank(leg: Leg<'_>) -> impl Ord + use<'_> {
    let mut chain: Vec<_> = leg.upward().map(|leg| (lower_case(leg.job.id.text), leg.row)).collect();
    chain.reverse();
    (Reverse(chain.len()), chain)
}

/// Whether two legs are rows of one job, or are called by such rows.
pub fn are_rows<'a>(a: Leg<'a>, b: Leg<'a>) -> bool {
    parting(a, b).is_some_and(|(a, b)| a.is_same_job(b))
}

impl<'a> Context<'a> {
    /// Where to change a name that a step has as this input: in the outermost job that has a part in it, since a callee
    /// or an action may be right for its other users.
    fn name_span(&self, leg: Leg<'a>, step: &'a StepPath<'a>, input: Option<Span>, name: Text<'a>) -> Span {
        let mut pieces: Vec<&Piece<'a>> = name
            .pieces
            .iter()
            .filter(|piece| !piece.text.is_empty() && (!piece.is_hole() || name.identity().is_some()))
            .collect();
        pieces.sort_by_key(|piece| (piece.is_hole(), Reverse(piece.text.len())));
        let spans = |piece: &&Piece<'a>| {
            piece.at.map(|at| at.scalar.span).into_iter().chain(piece.trail.hops().into_iter().map(|hop| hop.span))
        };
        let spans: Vec<Span> = pieces.iter().flat_map(spans).chain(input).collect();
        let jobs: Vec<Span> = leg.upward().map(|leg| leg.job.span()).filter(|span| self.is_local(*span)).collect();
        let own = jobs.iter().rev().find_map(|job| spans.iter().copied().find(|span| job.contains(*span)));
        let head = || step.upward().last().map(|path| path.step.head()).filter(|span| self.is_local(*span));
        own.or_else(head).unwrap_or_else(|| self.blame(leg, None))
    }
}
