//! `exit`, `return`, `break`, `continue`, `set -e`, and the subshells that contain them.

use osdc_syntax::shell::{Connector, Statement};

use super::state::{ExitStatus, Slot, SlotId, State};
use super::{Circumstances, Lowering};
use crate::{GuardId, Term, TermId};

/// How many functions deep [`Lowering::gives_up`] looks.
const MAX_LOOK_AHEAD: usize = 4;

/// The runs that have jumped, each waiting for lowering to come to where they land.
#[derive(Default)]
pub(super) struct Waiting {
    pub exits: State,
    pub returns: State,
    /// The innermost is the last.
    pub loops: Vec<LoopEnds>,
}

#[derive(Default)]
pub(super) struct LoopEnds {
    pub breaks: State,
    pub continues: State,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Jump {
    Exit,
    Return,
}

impl Lowering<'_> {
    /// Leaves with the present status.
    pub(super) fn jump(&mut self, jump: Jump, context: Circumstances) {
        let is_fatal = if jump == Jump::Exit { context.is_exit_fatal } else { context.is_return_fatal };
        let mut failed = State::default();
        if is_fatal {
            failed = State { has_failed: true, ..self.split(self.state.status.is_success) };
            self.note_failure(failed.reach);
        }
        let leaving = std::mem::replace(&mut self.state, failed);
        let waiting = std::mem::take(self.landing(jump));
        *self.landing(jump) = self.joined(leaving, waiting);
    }

    fn landing(&mut self, jump: Jump) -> &mut State {
        if jump == Jump::Exit { &mut self.waiting.exits } else { &mut self.waiting.returns }
    }

    fn note_failure(&mut self, guard: GuardId) {
        if guard != GuardId::NEVER {
            self.attempts.dead_ends.push(guard);
        }
        if self.summary.guards.is_open(guard) {
            self.summary.failures.push((self.next_invocation(), guard));
        }
    }

    /// Fails the shell where `guard` holds.
    pub(super) fn exit_where(&mut self, guard: GuardId, context: Circumstances) {
        if guard == GuardId::NEVER || !self.state.is_live() {
            return;
        }
        let rest = self.split(guard);
        self.state.status = ExitStatus { is_success: GuardId::NEVER, is_presumed: GuardId::NEVER, ..self.state.status };
        self.jump(Jump::Exit, context);
        self.rejoin(rest);
    }

    pub(super) fn obey_errexit(&mut self, context: Circumstances) {
        if !context.obeys_errexit {
            return;
        }
        let is_on = self.is_on(self.get(SlotId::ERREXIT));
        let ends = self.summary.guards.select(self.state.status.is_success, GuardId::NEVER, is_on);
        self.exit_where(ends, context);
        if is_on == GuardId::ALWAYS && self.state.is_live() && context.is_exit_fatal {
            self.state.status = ExitStatus::SUCCESS;
        }
    }

    /// Whether a failure of the statement at hand surely fails the step.
    pub(super) fn is_fatal(&self, context: Circumstances) -> bool {
        context.is_fatal || context.obeys_errexit && context.is_exit_fatal && self.get(SlotId::ERREXIT) == TermId::ONE
    }

    /// `break` or `continue`, out of so many loops.
    pub(super) fn leave_round(&mut self, levels: usize, is_break: bool) {
        self.state.status = ExitStatus::SUCCESS;
        let Some(innermost) = self.waiting.loops.len().checked_sub(1) else { return };
        let index = innermost.saturating_sub(levels.saturating_sub(1));
        let mut ends = std::mem::take(&mut self.waiting.loops[index]);
        let (end, leaving) =
            (if is_break { &mut ends.breaks } else { &mut ends.continues }, std::mem::take(&mut self.state));
        *end = self.joined(leaving, std::mem::take(end));
        self.waiting.loops[index] = ends;
    }

    /// Runs `task` as a function or a sourced file, which `return` ends.
    pub(super) fn until_return(&mut self, context: Circumstances, task: impl FnOnce(&mut Self, Circumstances)) {
        let outer = (std::mem::take(&mut self.waiting.returns), std::mem::take(&mut self.waiting.loops));
        let is_fatal = self.is_fatal(context);
        task(self, Circumstances { is_fatal, is_return_fatal: is_fatal, ..context });
        let returns = std::mem::replace(&mut self.waiting.returns, outer.0);
        self.waiting.loops = outer.1;
        self.rejoin(returns);
    }

    /// Runs `task` in a process of its own, of which only its status and what it writes are left.
    pub(super) fn subshell(&mut self, context: Circumstances, task: impl FnOnce(&mut Self, Circumstances)) {
        if !self.state.is_live() {
            return;
        }
        let (before, outer) = (self.state.clone(), std::mem::take(&mut self.waiting));
        let is_fatal = self.is_fatal(context);
        task(self, Circumstances { is_fatal, is_return_fatal: is_fatal, is_exit_fatal: is_fatal, ..context });
        let Waiting { exits, returns, .. } = std::mem::replace(&mut self.waiting, outer);
        self.rejoin(exits);
        self.rejoin(returns);
        let inner = std::mem::replace(&mut self.state, before);
        for id in inner.differences(&self.state).into_iter().filter(|id| self.slots.is_written_out(*id)) {
            self.state.set(id, inner.get(&self.slots, id));
        }
        (self.state.status, self.state.has_failed) = (inner.status, inner.has_failed);
    }

    /// How the statement leaves with a failure, if it always does, as `{ echo oops; exit 1; }` does.
    pub(super) fn gives_up(&self, statement: &Statement) -> Option<GivingUp> {
        self.gives_up_within(statement, MAX_LOOK_AHEAD)
    }

    pub(super) fn block_gives_up(&self, statements: &[Statement]) -> Option<GivingUp> {
        self.block_gives_up_within(statements, MAX_LOOK_AHEAD)
    }

    fn block_gives_up_within(&self, statements: &[Statement], depth: usize) -> Option<GivingUp> {
        self.gives_up_within(statements.last()?, depth)
    }

    fn gives_up_within(&self, statement: &Statement, depth: usize) -> Option<GivingUp> {
        match statement {
            Statement::Command(command) => match command.word(0) {
                "exit" if command.word(1) != "0" => Some(GivingUp::Jump(Jump::Exit)),
                "return" if command.word(1) != "0" => Some(GivingUp::Jump(Jump::Return)),
                "false" => Some(GivingUp::ExitStatus),
                name => {
                    let slot = self.slots.find(&Slot::Function(name.into()))?;
                    let Term::Function(index) = self.summary.terms.get(self.get(slot)) else { return None };
                    let inner = self.gives_up_within(&self.functions[*index as usize].1, depth.checked_sub(1)?)?;
                    Some(if inner == GivingUp::Jump(Jump::Return) { GivingUp::ExitStatus } else { inner })
                }
            },
            Statement::Group(body) => self.block_gives_up_within(body, depth),
            Statement::Subshell(body) => self.block_gives_up_within(body, depth).map(|_| GivingUp::ExitStatus),
            Statement::Redirected(inner, _) => self.gives_up_within(inner, depth),
            Statement::List(_, rest) if rest.iter().all(|(connector, _)| *connector == Connector::And) => {
                self.gives_up_within(&rest.last()?.1, depth)
            }
            _ => None,
        }
    }

    /// Whether giving up in this way fails the step.
    pub(super) fn ends_step(&self, giving_up: GivingUp, context: Circumstances) -> bool {
        match giving_up {
            GivingUp::Jump(Jump::Exit) => context.is_exit_fatal,
            GivingUp::Jump(Jump::Return) => context.is_return_fatal,
            GivingUp::ExitStatus => self.is_fatal(context),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum GivingUp {
    Jump(Jump),
    /// It only fails in its turn.
    ExitStatus,
}
