//! Shares answers between the rows of a job, and between those of its callers, wherever the rows make no difference.
//!
//! Take a job that calls `linux_job.yml` for forty models, with a script that runs `setup.sh` and then `test.sh
//! ${{ matrix.model }}`. To find what `setup.sh` starts, the engine reads no matrix, so that answer is kept for the route
//! as a whole and serves all forty frames. For `test.sh` it reads the caller's row, and the answer is kept for one frame.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::Engine;
use crate::site::Site;
use crate::{Frame, Leg};

/// What an answer has read, of all that can differ between two runs of a job.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Reads {
    /// One bit for each depth of calls, which is set if the row of the job at that depth was read.
    rows: u16,
    pub scenario: bool,
}

impl Reads {
    pub(crate) fn row_in(frame: &Frame<'_>) -> Self {
        Self { rows: 1 << frame.depth, scenario: false }
    }

    pub(crate) fn add(&mut self, other: Self) {
        *self = Self { rows: self.rows | other.rows, scenario: self.scenario || other.scenario };
    }

    /// The row of a leg, and those of all its callers.
    pub(crate) fn add_rows_of(&mut self, leg: Leg<'_>) {
        leg.upward().for_each(|leg| self.add(Self::row_in(leg.frame)));
    }

    pub(crate) fn only_rows(self) -> Self {
        Self { scenario: false, ..self }
    }

    /// The rows of the calls that lead to a frame.
    pub(super) fn above(self, frame: &Frame<'_>) -> Self {
        Self { rows: self.rows & ((1 << frame.depth) - 1), scenario: false }
    }

    pub fn has_any_row(self) -> bool {
        self.rows != 0
    }

    /// Whether two legs of one job on one route differ in a row that was read.
    pub fn tell_apart(self, a: Leg<'_>, b: Leg<'_>) -> bool {
        a.upward().zip(b.upward()).any(|(a, b)| a.row != b.row && self.has_row_of(a))
    }

    pub fn has_row_of(self, leg: Leg<'_>) -> bool {
        self.rows & Self::row_in(leg.frame).rows != 0
    }
}

/// The frame and the row that an answer is for, where those make a difference.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Rows {
    route: u32,
    job: u32,
    frame: u32,
    row: u32,
}

impl Rows {
    const ANY: u32 = u32::MAX;
    /// A job's `if` and `strategy` are in no row.
    const NO_ROW: u32 = u32::MAX - 1;

    fn of(site: Site<'_>, reads: Reads) -> Self {
        let reads_own_row = reads.rows >> site.frame.depth != 0;
        Self {
            route: site.frame.route,
            job: site.job.map_or(Self::ANY, |job| job.index as u32),
            frame: if reads.above(site.frame).has_any_row() { site.frame.id } else { Self::ANY },
            row: if reads_own_row { site.row.unwrap_or(Self::NO_ROW) } else { Self::ANY },
        }
    }
}

/// Answers about a job, each kept for all the rows and frames that it holds for.
pub(crate) struct Shared<Key, Answer> {
    /// An entry for a whole route has no answer if rows make a difference, and then says which rows.
    entries: FxHashMap<(Rows, Key), (Option<Answer>, Reads)>,
}

impl<Key, Answer> Default for Shared<Key, Answer> {
    fn default() -> Self {
        Self { entries: FxHashMap::default() }
    }
}

impl<Key: Copy + Eq + Hash, Answer: Copy> Shared<Key, Answer> {
    pub fn get(&self, site: Site<'_>, key: Key) -> Option<(Answer, Reads)> {
        let (answer, reads) = match self.entries.get(&(Rows::of(site, Reads::default()), key))? {
            (None, reads) => self.entries.get(&(Rows::of(site, *reads), key))?,
            whole => whole,
        };
        Some(((*answer)?, *reads))
    }

    pub fn insert(&mut self, site: Site<'_>, key: Key, answer: Answer, reads: Reads) {
        let whole = self.entries.entry((Rows::of(site, Reads::default()), key)).or_default();
        whole.1.add(reads.only_rows());
        whole.0 = Some(answer).filter(|_| !whole.1.has_any_row());
        if whole.1.has_any_row() {
            let rows = Rows::of(site, whole.1);
            self.entries.insert((rows, key), (Some(answer), reads.only_rows()));
        }
    }
}

impl<'a> Engine<'a> {
    /// Gives what `task` has read, which is not yet counted for the question at hand.
    pub(crate) fn apart<T>(&mut self, task: impl FnOnce(&mut Self) -> T) -> (T, Reads) {
        let outer = std::mem::take(&mut self.reads);
        let answer = task(self);
        (answer, std::mem::replace(&mut self.reads, outer))
    }

    /// An answer that covers all scenarios, worked out once for all the rows that cannot differ.
    pub(crate) fn shared<Key: Copy + Eq + Hash, Answer: Copy>(
        &mut self,
        site: Site<'a>,
        table: impl Fn(&mut Self) -> &mut Shared<Key, Answer>,
        key: Key,
        compute: impl FnOnce(&mut Self) -> Answer,
    ) -> Answer {
        let (answer, reads) = table(self).get(site, key).unwrap_or_else(|| {
            let (answer, reads) = self.apart(compute);
            table(self).insert(site, key, answer, reads);
            (answer, reads)
        });
        self.reads.add(reads.only_rows());
        answer
    }
}
