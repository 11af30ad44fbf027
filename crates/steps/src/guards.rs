//! The conditions under which a part of a script runs, in one form: a reduced, ordered decision diagram.
//!
//! A guard is a [`Decision`] that asks one [`Atom`], and leads to another guard for each answer. Equal guards have equal ids.
//! So after `if a; then x; else y; fi` the guards of both arms, `a` and `not a`, add up to [`GuardId::ALWAYS`] again, and
//! nothing that follows depends on `a`.
//!
//! A run gives each atom one of three values. Where it cannot tell, a guard still has a value if both ways agree.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::text::Relation;
use crate::{TermId, with_stack};

/// Past this many nodes, conditions are no longer combined, and each result is a new unknown.
const MAX_NODES: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GuardId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atom {
    /// No run can tell it either.
    Unknown,
    /// The same, where it asks what the machine has, as `command -v docker` does.
    Probe,
    Holds(Relation, TermId, TermId),
}

#[derive(Clone, Copy, Debug)]
pub struct Decision {
    /// The index of its atom. A later atom is asked first, so adding a test to a guard takes one step.
    pub rank: u32,
    pub if_true: GuardId,
    pub if_false: GuardId,
    /// Some atom under it asks what the machine has.
    pub is_probed: bool,
    /// A run may be able to decide some atom under it.
    pub is_open: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
enum GuardOperation {
    Select(GuardId, GuardId, GuardId),
    Simplify(GuardId, GuardId),
}

#[derive(Debug, Default)]
pub struct Guards {
    /// Each with whether it is probed, and whether it is open.
    atoms: Vec<(Atom, bool, bool)>,
    nodes: Vec<Decision>,
    known_atoms: FxHashMap<Atom, GuardId>,
    known_nodes: FxHashMap<(u32, GuardId, GuardId), GuardId>,
    results: FxHashMap<GuardOperation, GuardId>,
}

impl GuardId {
    pub const NEVER: Self = Self(0);
    pub const ALWAYS: Self = Self(1);

    pub(crate) fn of(holds: bool) -> Self {
        if holds { Self::ALWAYS } else { Self::NEVER }
    }

    /// Its value, if that is the same in every run.
    pub fn constant(self) -> Option<bool> {
        (self.0 < 2).then_some(self == Self::ALWAYS)
    }
}

impl Guards {
    /// Absent for [`GuardId::ALWAYS`] and [`GuardId::NEVER`].
    pub fn node(&self, id: GuardId) -> Option<Decision> {
        self.nodes.get((id.0 as usize).checked_sub(2)?).copied()
    }

    pub fn atom(&self, node: Decision) -> Atom {
        self.atoms[node.rank as usize].0
    }

    pub fn is_probed(&self, id: GuardId) -> bool {
        self.node(id).is_some_and(|node| node.is_probed)
    }

    /// Whether a run may be able to decide it.
    pub fn is_open(&self, id: GuardId) -> bool {
        self.node(id).is_some_and(|node| node.is_open)
    }

    pub(crate) fn is_full(&self) -> bool {
        self.results.len() > MAX_NODES
    }

    /// A condition that is like no other.
    pub(crate) fn unknown(&mut self, is_probed: bool) -> GuardId {
        self.add_atom(if is_probed { Atom::Probe } else { Atom::Unknown }, is_probed, false)
    }

    pub(crate) fn test(&mut self, atom: Atom, is_probed: bool, is_open: bool) -> GuardId {
        if let Some(known) = self.known_atoms.get(&atom) {
            return *known;
        }
        let id = self.add_atom(atom, is_probed, is_open);
        self.known_atoms.insert(atom, id);
        id
    }

    fn add_atom(&mut self, atom: Atom, is_probed: bool, is_open: bool) -> GuardId {
        self.atoms.push((atom, is_probed, is_open));
        self.make(self.atoms.len() as u32 - 1, GuardId::ALWAYS, GuardId::NEVER)
    }

    fn make(&mut self, rank: u32, if_true: GuardId, if_false: GuardId) -> GuardId {
        if if_true == if_false {
            return if_true;
        }
        let (_, is_probed, is_open) = self.atoms[rank as usize];
        let is_probed = is_probed || self.is_probed(if_true) || self.is_probed(if_false);
        let is_open = is_open || self.is_open(if_true) || self.is_open(if_false);
        *self.known_nodes.entry((rank, if_true, if_false)).or_insert_with(|| {
            self.nodes.push(Decision { rank, if_true, if_false, is_probed, is_open });
            GuardId(self.nodes.len() as u32 + 1)
        })
    }

    fn rank(&self, id: GuardId) -> Option<u32> {
        self.node(id).map(|node| node.rank)
    }

    /// What is left of a guard if the atom of this rank is true, and if it is false.
    fn given(&self, id: GuardId, rank: u32) -> (GuardId, GuardId) {
        self.node(id).filter(|node| node.rank == rank).map_or((id, id), |node| (node.if_true, node.if_false))
    }

    /// `then` where `test` holds, and `otherwise` elsewhere.
    pub(crate) fn select(&mut self, test: GuardId, then: GuardId, otherwise: GuardId) -> GuardId {
        let Some(node) = self.node(test) else { return if test == GuardId::ALWAYS { then } else { otherwise } };
        if then == otherwise {
            return then;
        }
        if (then, otherwise) == (GuardId::ALWAYS, GuardId::NEVER) {
            return test;
        }
        let operation = GuardOperation::Select(test, then, otherwise);
        if let Some(known) = self.results.get(&operation) {
            return *known;
        }
        if self.is_full() {
            return self.unknown(false);
        }
        let rank = self.rank(then).max(self.rank(otherwise)).map_or(node.rank, |other| other.max(node.rank));
        let [test, then, otherwise] = [test, then, otherwise].map(|guard| self.given(guard, rank));
        let (if_true, if_false) =
            with_stack(|| (self.select(test.0, then.0, otherwise.0), self.select(test.1, then.1, otherwise.1)));
        let result = if self.is_full() { self.unknown(false) } else { self.make(rank, if_true, if_false) };
        self.results.insert(operation, result);
        result
    }

    pub(crate) fn not(&mut self, guard: GuardId) -> GuardId {
        self.select(guard, GuardId::NEVER, GuardId::ALWAYS)
    }

    pub(crate) fn both(&mut self, a: GuardId, b: GuardId) -> GuardId {
        self.select(a, b, GuardId::NEVER)
    }

    pub(crate) fn either(&mut self, a: GuardId, b: GuardId) -> GuardId {
        self.select(a, GuardId::ALWAYS, b)
    }

    pub(crate) fn implies(&mut self, premise: GuardId, conclusion: GuardId) -> bool {
        premise == conclusion || self.select(conclusion, GuardId::NEVER, premise) == GuardId::NEVER
    }

    /// The ranks of the atoms that any of these guards asks.
    pub(crate) fn atoms_of(&self, guards: &[GuardId]) -> FxHashSet<u32> {
        let (mut pending, mut seen, mut ranks) = (guards.to_vec(), FxHashSet::default(), FxHashSet::default());
        while let Some(guard) = pending.pop() {
            if let Some(node) = self.node(guard).filter(|_| seen.insert(guard)) {
                ranks.insert(node.rank);
                pending.extend([node.if_true, node.if_false]);
            }
        }
        ranks
    }

    /// A guard that asks less, and agrees with `guard` wherever `context` holds.
    pub(crate) fn simplify(&mut self, guard: GuardId, context: GuardId) -> GuardId {
        let (Some(own), Some(outer)) = (self.node(guard), self.node(context)) else { return guard };
        if guard == context {
            return GuardId::ALWAYS;
        }
        let operation = GuardOperation::Simplify(guard, context);
        if let Some(known) = self.results.get(&operation) {
            return *known;
        }
        if self.is_full() {
            return guard;
        }
        let result = with_stack(|| {
            if outer.rank > own.rank {
                let either_way = self.either(outer.if_true, outer.if_false);
                return self.simplify(guard, either_way);
            }
            match self.given(context, own.rank) {
                (GuardId::NEVER, if_false) => self.simplify(own.if_false, if_false),
                (if_true, GuardId::NEVER) => self.simplify(own.if_true, if_true),
                (if_true, if_false) => {
                    let (if_true, if_false) =
                        (self.simplify(own.if_true, if_true), self.simplify(own.if_false, if_false));
                    self.make(own.rank, if_true, if_false)
                }
            }
        });
        self.results.insert(operation, result);
        result
    }

    /// Drops what only the making of new guards needs.
    pub(crate) fn shrink(&mut self) {
        *self =
            Self { atoms: std::mem::take(&mut self.atoms), nodes: std::mem::take(&mut self.nodes), ..Self::default() };
    }
}

#[cfg(test)]
mod tests {
    use super::{GuardId, Guards};

    #[test]
    fn equal_guards_have_equal_ids() {
        let mut guards = Guards::default();
        let (a, b) = (guards.unknown(false), guards.unknown(true));
        let (not_a, not_b) = (guards.not(a), guards.not(b));
        let neither = guards.both(not_b, not_a);
        assert_eq!(guards.not(neither), guards.either(a, b));
        assert_eq!(guards.either(a, not_a), GuardId::ALWAYS);
        assert!(guards.is_probed(neither) && !guards.is_probed(not_a));
    }

    #[test]
    fn what_the_context_says_is_not_asked_again() {
        let mut guards = Guards::default();
        let (outer, inner) = (guards.unknown(false), guards.unknown(false));
        let both = guards.both(outer, inner);
        assert_eq!(guards.simplify(both, outer), inner);
        assert_eq!(guards.simplify(both, inner), outer);
    }
}
