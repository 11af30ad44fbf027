//! The runs in which an act has been found to be no fault, so that those like them need not be asked.

use osdc_flow::{Reads, Run};
use smallvec::SmallVec;

use crate::evidence::main_piece;

#[derive(Default)]
pub(super) struct Cleared<'p, 'a>(SmallVec<[(&'p Run<'a>, Reads); 4]>);

/// The prefix of a label only picks a fleet, and what that means for a job is in its facts.
fn have_like_runners<'a>(a: &Run<'a>, b: &Run<'a>) -> bool {
    let facts = |run: &Run<'a>| (run.facts, run.probable_facts, run.image.map(|image| image.shown));
    let name = |run: &Run<'a>| main_piece(run.label()).map(|piece| piece.text);
    facts(a) == facts(b) && (a.known_label == b.known_label || name(a) == name(b))
}

impl<'p, 'a> Cleared<'p, 'a> {
    /// The runs of a leg are asked one after the other, so what holds for earlier ones alone is dropped.
    pub fn add(&mut self, run: &'p Run<'a>, reads: Reads) {
        self.0.retain(|(other, reads)| !reads.tell_apart(other.leg, run.leg));
        self.0.push((run, reads));
    }

    pub fn covers(&self, run: &Run<'a>) -> bool {
        self.0.iter().any(|(other, reads)| {
            let has_like_scenario = !reads.scenario || other.scenario.is_same(run.scenario);
            has_like_scenario && !reads.tell_apart(other.leg, run.leg) && have_like_runners(other, run)
        })
    }
}
