//! The runs in which an act has been found to be no fault, so that those like them need not be asked.

use osdc_flow::{Reads, Run};
use smallvec::SmallVec;

#[derive(Default)]
pub(super) struct Cleared<'p, 'a> {
    /// No row has made a difference to these.
    in_every_call: SmallVec<[&'p Run<'a>; 4]>,
    /// The row of a caller has. They are all of one call, since the runs of a call are asked one after the other.
    in_one_call: SmallVec<[&'p Run<'a>; 4]>,
}

fn are_alike<'a>(a: &Run<'a>, b: &Run<'a>) -> bool {
    let place = |run: &Run<'a>| (run.facts, run.probable_facts, run.known_label, run.image.map(|image| image.shown));
    a.scenario.is_same(b.scenario) && place(a) == place(b)
}

impl<'p, 'a> Cleared<'p, 'a> {
    pub fn add(&mut self, run: &'p Run<'a>, reads: Reads) {
        if !reads.has_any_row() {
            self.in_every_call.push(run);
        } else if !reads.has_row_of(run.leg) {
            self.in_one_call.retain(|other| other.leg.is_same_job(run.leg));
            self.in_one_call.push(run);
        }
    }

    pub fn covers(&self, run: &Run<'a>) -> bool {
        let of_own_call = self.in_one_call.iter().filter(|other| other.leg.is_same_job(run.leg));
        self.in_every_call.iter().chain(of_own_call).any(|other| are_alike(other, run))
    }
}
