//! Commands that may fail once, and that the script needs all the same.
//!
//! ```sh
//! docker pull base || docker pull base
//! docker run tests || code=$?
//! exit "${code:-0}"
//! ```
//!
//! Where it stands, the first `pull` is allowed to fail and the second may not be reached. So is the `run` allowed to
//! fail. But a command that lacks something fails each time. Under that assumption the second `pull` is surely reached,
//! and the `run` surely leads to a failing `exit`. So once a script is lowered, those two are marked as having to
//! succeed. It is always the last attempt, since the script may have mended something after an earlier one.

use rustc_hash::FxHashSet;

use super::Lowering;
use crate::{GuardId, InvocationId, Verb};

/// How many commands after an attempt are searched for the next ones.
const MAX_COMPARED: usize = 64;

#[derive(Default)]
pub(super) struct Attempts {
    /// The commands whose status the script has asked for, each with where it succeeds.
    asked: Vec<(InvocationId, GuardId)>,
    /// Where the script fails, or stays in a loop.
    pub dead_ends: Vec<GuardId>,
}

impl Lowering<'_> {
    /// The status at hand, which was presumed somewhere, is `doubt` from now on.
    pub(super) fn note_attempt(&mut self, doubt: GuardId, is_presumed: GuardId) {
        let Some(last) = self.next_invocation().0.checked_sub(1).map(InvocationId) else { return };
        let (reach, guards) = (self.summary.invocation(last).reach, &mut self.summary.guards);
        let asked_where = guards.both(is_presumed, self.state.reach);
        if guards.implies(asked_where, reach) {
            self.attempts.asked.push((last, doubt));
        }
    }

    /// The runs at hand stay in their loop, unless its body, which starts at this effect, may mend what its test lacks.
    pub(super) fn note_endless(&mut self, first_effect: usize) {
        if self.summary.effects[first_effect..].iter().all(|effect| effect.verb == Verb::Needs) {
            self.attempts.dead_ends.push(self.state.reach);
        }
    }

    pub(super) fn settle_attempts(&mut self) {
        let Attempts { asked, mut dead_ends } = std::mem::take(&mut self.attempts);
        if asked.is_empty() {
            return;
        }
        let (status, guards) = (self.state.status, &mut self.summary.guards);
        dead_ends.push(guards.select(status.is_success, GuardId::NEVER, self.state.reach));
        let atoms = guards.atoms_of(&dead_ends);
        let is_asked = |doubt: &GuardId| guards.node(*doubt).is_some_and(|it| atoms.contains(&it.rank));
        let deciding: FxHashSet<GuardId> = asked.iter().map(|(_, doubt)| *doubt).filter(is_asked).collect();
        let decides = |doubt: &GuardId| deciding.contains(doubt);
        let mut settled = FxHashSet::default();
        for (index, (first, doubt)) in asked.iter().enumerate() {
            if self.is_handled(*first, *doubt) {
                self.summary.invocations[first.0 as usize].is_tolerated = true;
            } else if decides(doubt) && !self.summary.invocation(*first).is_tolerated {
                // Under `set +e`, a status that is only kept for `exit` is as fatal as ever.
                self.summary.invocations[first.0 as usize].is_fatal = GuardId::ALWAYS;
            }
            if settled.contains(first) || !self.summary.invocation(*first).is_tolerated {
                continue;
            }
            let all = self.attempts_like(*first);
            let nearby = asked[index..].iter().take_while(|(id, _)| Some(id) <= all.last());
            let doubts: Vec<GuardId> = nearby.filter(|(id, _)| all.contains(id)).map(|(_, doubt)| *doubt).collect();
            // Most commands decide no failure, and the guards of those can be large.
            let own_ends = if doubts.iter().any(decides) { dead_ends.as_slice() } else { &[] };
            let has_firm_attempt = all.iter().any(|id| !self.summary.invocation(*id).is_tolerated);
            if (has_firm_attempt || !own_ends.is_empty()) && self.spend(own_ends.len() / 8) {
                self.settle(&all, &doubts, own_ends);
            }
            settled.extend(all);
        }
    }

    /// Whether the script goes on after a failure of the command, as under `set +e`, and then does something else.
    fn is_handled(&self, id: InvocationId, doubt: GuardId) -> bool {
        let (summary, own) = (&self.summary, self.summary.invocation(id));
        if own.is_tolerated || own.is_last_attempt || own.is_fatal != GuardId::NEVER {
            return false;
        }
        let later = summary.invocations.iter().skip(id.0 as usize + 1).take(MAX_COMPARED);
        let guards: Vec<GuardId> = later.map(|it| it.reach).collect();
        summary.guards.node(doubt).is_some_and(|it| summary.guards.atoms_of(&guards).contains(&it.rank))
    }

    /// `all` are the attempts of one command, and `doubts` say where they succeed.
    fn settle(&mut self, all: &[InvocationId], doubts: &[GuardId], dead_ends: &[GuardId]) {
        let (invocations, guards) = (&self.summary.invocations, &mut self.summary.guards);
        let each_fails = doubts.iter().fold(GuardId::ALWAYS, |rest, doubt| guards.select(*doubt, GuardId::NEVER, rest));
        let mut reached = all.iter().map(|id| (*id, guards.simplify(invocations[id.0 as usize].reach, each_fails)));
        let Some((last, reach)) = reached.rfind(|(_, reach)| *reach != GuardId::NEVER) else { return };
        if invocations[last.0 as usize].is_tolerated {
            let mut ends_if = |assumed: GuardId| {
                let ends = dead_ends.iter().fold(GuardId::NEVER, |ends, end| match guards.simplify(*end, assumed) {
                    same if same == *end => ends,
                    end => guards.either(end, ends),
                });
                guards.implies(reach, ends)
            };
            // A script that fails either way does not fail for this.
            if !ends_if(each_fails) || ends_if(doubts[0]) {
                return;
            }
        }
        let invocation = &mut self.summary.invocations[last.0 as usize];
        // Then the script itself fails for it.
        if invocation.is_tolerated {
            invocation.is_fatal = GuardId::ALWAYS;
        }
        (invocation.reach, invocation.is_tolerated, invocation.is_last_attempt) = (reach, false, true);
        for effect in self.summary.effects.iter_mut().filter(|it| it.invocation == Some(last) && it.verb == Verb::Needs)
        {
            effect.guard = self.summary.guards.simplify(effect.guard, each_fails);
        }
    }

    /// The command, and the later ones that would fail for the same reason.
    fn attempts_like(&self, first: InvocationId) -> Vec<InvocationId> {
        let (summary, own) = (&self.summary, self.summary.invocation(first));
        let later = summary.invocations().skip(first.0 as usize + 1).take(MAX_COMPARED);
        let later = later.filter(|id| summary.invocation(*id).program == own.program);
        [first].into_iter().chain(later.filter(|id| summary.are_alike(first, *id))).collect()
    }
}
