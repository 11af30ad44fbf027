//! Statements that choose: `if`, `case`, `&&`, `||` and `!`.

use std::ops::Range;

use osdc_syntax::shell::{ArmEnd, CaseArm, Connector, Statement, Word};

use super::jumps::GivingUp;
use super::state::{ExitStatus, State};
use super::{Circumstances, Lowering};
use crate::{GuardId, Home};

/// A file's `case` of so many arms mostly picks what all the rest does. The run is asked for the arm, since a summary for
/// each is far smaller than one for all.
const DISPATCH_ARMS: Range<usize> = 5..100;

impl Lowering<'_> {
    /// The context of a command whose status is tested. `on_failure` says how the script then gives up, if it does.
    pub(super) fn tested(&self, on_failure: Option<GivingUp>, context: Circumstances) -> Circumstances {
        Circumstances {
            is_tolerated: context.is_tolerated || on_failure.is_none(),
            is_fatal: on_failure.is_some_and(|it| self.ends_step(it, context)),
            obeys_errexit: false,
            ..context
        }
    }

    /// Runs a condition, and gives where it succeeds.
    pub(super) fn condition(&mut self, statements: &[Statement], tested: Circumstances) -> GuardId {
        self.block(statements, tested);
        if tested.is_tolerated {
            self.doubt_status();
        }
        self.state.status.is_success
    }

    pub(super) fn negation(&mut self, inner: &Statement, context: Circumstances) {
        let is_success = self.condition(std::slice::from_ref(inner), self.tested(None, context));
        self.state.status = ExitStatus::of(self.summary.guards.not(is_success));
    }

    pub(super) fn conditional(
        &mut self,
        arms: &[(Vec<Statement>, Vec<Statement>)],
        otherwise: &[Statement],
        context: Circumstances,
    ) {
        let mut done = State::default();
        for (index, (condition, body)) in arms.iter().enumerate() {
            let test = match condition.as_slice() {
                // `if ! a; then exit 1; fi` is `a || exit 1`.
                [Statement::Not(inner)] => {
                    let tested = self.tested(self.block_gives_up(body), context);
                    let is_success = self.condition(std::slice::from_ref(inner), tested);
                    self.state.status = ExitStatus::of(self.summary.guards.not(is_success));
                    self.state.status.is_success
                }
                _ => {
                    let on_failure = self.block_gives_up(otherwise).filter(|_| index + 1 == arms.len());
                    self.condition(condition, self.tested(on_failure, context))
                }
            };
            let rest = self.split(test);
            self.block(body, context);
            let arm = std::mem::replace(&mut self.state, rest);
            done = self.joined(arm, done);
        }
        self.block(otherwise, context);
        self.rejoin(done);
    }

    pub(super) fn case(&mut self, subject: &Word, arms: &[CaseArm], context: Circumstances) {
        let subject = self.word(subject, context);
        let (mut done, mut falling) = (State::default(), State::default());
        let is_in_file = matches!(self.body.home, Home::File(_)) || !self.keeps_places;
        let is_dispatch = is_in_file && DISPATCH_ARMS.contains(&arms.len());
        for arm in arms {
            if !self.state.is_live() && !falling.is_live() || !self.spend(1) {
                break;
            }
            let mut test = GuardId::NEVER;
            for pattern in &arm.patterns {
                let matches = self.matches(subject, pattern, context);
                test = self.summary.guards.either(matches, test);
            }
            if is_dispatch {
                test = self.guard_in_run(test);
            }
            let rest = self.split(test);
            self.rejoin(std::mem::take(&mut falling));
            self.block(&arm.body, context);
            let after = std::mem::replace(&mut self.state, rest);
            match arm.end {
                ArmEnd::Leave => done = self.joined(after, done),
                ArmEnd::RunNext => falling = after,
                ArmEnd::TestNext => self.rejoin(after),
            }
        }
        if !arms.iter().any(|arm| arm.end == ArmEnd::TestNext) {
            self.state.status = ExitStatus::SUCCESS;
        }
        self.rejoin(falling);
        self.rejoin(done);
    }

    pub(super) fn chain(&mut self, first: &Statement, rest: &[(Connector, Statement)], context: Circumstances) {
        // A failure passes on to what follows the last `||`, and that decides whether it is put up with.
        let last_or = rest.iter().rposition(|(connector, _)| *connector == Connector::Or);
        let on_failure = last_or.and_then(|at| rest[at..].iter().find_map(|(_, next)| self.gives_up(next)));
        let before_or = self.tested(on_failure, context);
        // In `a || b || exit 1`, only `b` must succeed.
        let fallback =
            last_or.and_then(|last| rest[..last].iter().rposition(|(connector, _)| *connector == Connector::Or));
        let with_fallback = self.tested(None, context);
        let is_quiet_question = |index: usize| {
            !context.is_fatal && is_silenced(index.checked_sub(1).map_or(first, |before| &rest[before].1))
        };
        let context_of = |index: usize| match rest.get(index) {
            None => context,
            Some(_) if fallback.is_some_and(|at| index <= at) => with_fallback,
            Some(_) if last_or.is_some_and(|at| index <= at) => before_or,
            // `a && found=1` asks a question of `a`, and so does `a > /dev/null && b` unless that ends the script.
            Some((_, next)) => Circumstances {
                is_tolerated: context.is_tolerated || matches!(next, Statement::Assign(..)) || is_quiet_question(index),
                obeys_errexit: false,
                ..context
            },
        };
        self.statement(first, context_of(0));
        for (index, (connector, next)) in rest.iter().enumerate() {
            let is_asked = match connector {
                Connector::Or => context_of(index).is_tolerated,
                Connector::And => only_steers(next) || is_quiet_question(index),
            };
            if is_asked {
                self.doubt_status();
            }
            let (status, is_and) = (self.state.status, *connector == Connector::And);
            let goes_on = if is_and { status.is_success } else { self.summary.guards.not(status.is_success) };
            let mut passed = self.split(goes_on);
            passed.status.is_success = GuardId::of(!is_and);
            self.state.status.is_success = GuardId::of(is_and);
            self.statement(next, context_of(index + 1));
            // If the first of `a && b` was only taken to succeed, so is the whole.
            if is_and && status.is_presumed != GuardId::NEVER {
                let own = &mut self.state.status;
                own.is_presumed = self.summary.guards.select(status.is_presumed, own.is_success, own.is_presumed);
                own.is_probe |= status.is_probe;
                passed.status.is_presumed = GuardId::NEVER;
            }
            self.rejoin(passed);
        }
    }
}

/// Whether the statement ends in an assignment or a jump, which would be pointless after a command that cannot fail.
fn only_steers(statement: &Statement) -> bool {
    match statement {
        Statement::Assign(..) => true,
        Statement::Command(command) => matches!(command.word(0), "exit" | "return" | "break" | "continue"),
        Statement::Group(body) => body.last().is_some_and(only_steers),
        _ => false,
    }
}

fn is_silenced(statement: &Statement) -> bool {
    let Statement::Command(command) = statement else { return false };
    // These two print the folder, and are silenced for that alone.
    !matches!(command.word(0), "cd" | "pushd")
        && command.output().is_some_and(|file| file.literal() == Some("/dev/null"))
}
