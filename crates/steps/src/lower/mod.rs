//! Runs a script on terms in place of values, and writes down its [`Summary`].
//!
//! ```sh
//! engine=none
//! if command -v docker; then engine=docker; fi
//! [ "$engine" = docker ] || exit 0
//! docker pull "$IMAGE"
//! ```
//!
//! There is one [`State`], which holds the guard under which the script gets this far, and all that the shell remembers.
//! The `if` splits it in two by the guard `p`, "the machine has docker". Each arm goes on with its own half, and at `fi`
//! they are joined: the guard is "always" again, and `engine` is `Choice(p, "docker", "none")`. The next test is made on
//! both sides of that choice, and so comes to `p` as well. `exit 0` sets its half aside until the end of the script. That
//! leaves `p` as the guard of `docker pull`, which therefore runs only where Docker is there.
//!
//! A half that fails the step, as with `exit 1`, is treated otherwise. It gives no values to a join, but it does give its
//! guard, since the job is red either way. So a command after `[ -f x ] || exit 1` counts as surely reached.

mod assignments;
mod branches;
mod builtins;
mod commands;
mod computed;
mod conditions;
mod contents;
mod effects;
mod expansions;
mod files;
mod jumps;
mod loops;
mod options;
mod printing;
mod reading;
mod retries;
mod scripts;
mod state;
mod streams;
mod traps;
mod values;
mod words;

use std::sync::Arc;

pub(crate) use options::read_options;
use osdc_contract::Contract;
use osdc_syntax::TextRange;
use osdc_syntax::shell::{Script, Statement};
use rustc_hash::FxHashMap;

use self::jumps::Waiting;
use self::retries::Attempts;
use self::state::{ExitStatus, Slot, Slots, State};
use self::streams::Sink;
use crate::{
    Answer, GuardId, Home, InvocationId, Omission, Options, Question, Reason, Shell, Summary, Surroundings, TermId,
};

/// Levels of statements, with those of the scripts and functions that run one another.
const MAX_DEPTH: usize = 1000;
/// The statements that any script may come to, and those that each byte of its text adds.
const BASE_WORK: usize = 50_000;
const WORK_PER_BYTE: usize = 8;

/// The text that the statements at hand stand in.
#[derive(Clone)]
struct Body {
    home: Home,
    tree: Arc<Script>,
    /// `BASH_SOURCE`.
    path: TermId,
}

/// What surrounds a statement.
#[derive(Clone, Copy)]
struct Circumstances {
    /// The script expects that it may fail.
    is_tolerated: bool,
    /// `set -e` acts here, which it does not in a condition.
    obeys_errexit: bool,
    /// Its failure fails the step whatever the options are, as that of a script's last command does.
    is_fatal: bool,
    /// The same holds for a `return` with a failure, and for such an `exit`.
    is_return_fatal: bool,
    is_exit_fatal: bool,
    sink: Sink,
    /// Standard output goes to the log or to the job's summary, where only people read it.
    is_shown: bool,
    /// It only supplies a word of an `echo` for people.
    is_in_banner: bool,
    /// The script has its status already, and only `set -e` can change that.
    is_in_trap: bool,
    /// What standard input holds.
    input: TermId,
    /// The name of the file that it is read from, if any.
    input_file: TermId,
}

struct Lowering<'l> {
    contract: &'l Contract,
    run: &'l mut dyn Surroundings,
    summary: Summary,
    slots: Slots,
    state: State,
    waiting: Waiting,
    attempts: Attempts,
    /// The text of each `trap` for `EXIT`, with the command that has set it.
    traps: Vec<(TermId, InvocationId)>,
    body: Body,
    /// `$0`.
    script_path: TermId,
    caller: Option<InvocationId>,
    functions: Vec<(Body, Arc<Statement>)>,
    /// The functions that are running, each with the guard under which it was called.
    calls: Vec<(u32, GuardId)>,
    values: values::Known,
    /// The first answers, which the library has had to get already.
    given: std::vec::IntoIter<Answer>,
    asked: FxHashMap<Question, usize>,
    /// Only text in YAML has places that a finding can follow a value back to.
    keeps_places: bool,
    /// What its files hold matters only to a script that hands values on to later steps.
    follows_contents: bool,
    /// The command at hand, and its last word.
    at: TextRange,
    last_word: TextRange,
    depth: usize,
    work_left: usize,
}

impl Circumstances {
    const TOP: Self = Self {
        is_tolerated: false,
        obeys_errexit: true,
        is_fatal: true,
        is_return_fatal: false,
        is_exit_fatal: true,
        sink: Sink::Terminal,
        is_shown: true,
        is_in_banner: false,
        is_in_trap: false,
        input: TermId::UNKNOWN,
        input_file: TermId::UNSET,
    };
}

/// `tree` spares the parse of a script that has another summary already.
pub(crate) fn lower(
    contract: &Contract,
    shell: Shell<'_>,
    tree: Option<&Arc<Script>>,
    options: Options,
    given: Vec<Answer>,
    run: &mut dyn Surroundings,
) -> Summary {
    let (tree, bytes) = match shell {
        Shell::Written(scalar) => (tree.cloned().unwrap_or_else(|| Arc::new(Script::parse(scalar))), scalar.text.len()),
        Shell::File(file) => (run.tree(file), run.file(file).text.len()),
        Shell::Input | Shell::Unread => (Arc::default(), 0),
    };
    let is_file = matches!(shell, Shell::File(_));
    let path = if is_file { TermId::OWN_PATH } else { TermId::UNKNOWN };
    let mut lowering = Lowering {
        contract,
        run,
        summary: Summary { tree: tree.clone(), ..Summary::default() },
        slots: Slots::new(if is_file { TermId::ARGUMENTS } else { TermId::NO_WORDS }),
        state: State::start(),
        waiting: Waiting::default(),
        attempts: Attempts::default(),
        traps: Vec::new(),
        body: Body { home: Home::Own, tree, path },
        script_path: path,
        caller: None,
        functions: Vec::new(),
        calls: Vec::new(),
        values: values::Known::default(),
        given: given.into_iter(),
        asked: FxHashMap::default(),
        keeps_places: !is_file,
        follows_contents: matches!(shell, Shell::Written(scalar) if scalar.text.contains("GITHUB_OUTPUT")),
        at: TextRange::default(),
        last_word: TextRange::default(),
        depth: 0,
        work_left: BASE_WORK + WORK_PER_BYTE * bytes,
    };
    if let Shell::File(file) = shell {
        lowering.values.files.insert(TermId::OWN_PATH, file);
    }
    lowering.start_with(options);
    match shell {
        Shell::Written(_) | Shell::File(_) => lowering.whole_body(Circumstances::TOP),
        Shell::Input => _ = lowering.run_value(TermId::SCRIPT_INPUT, None, Circumstances::TOP),
        Shell::Unread => lowering.may_do_anything(None),
    }
    lowering.finish()
}

impl Lowering<'_> {
    fn finish(mut self) -> Summary {
        let exits = std::mem::take(&mut self.waiting.exits);
        self.rejoin(exits);
        self.settle_attempts();
        self.run_trap();
        for (slot, term) in self.changed_slots() {
            match slot {
                Slot::Export(name) => self.summary.exports.named.push((name, term)),
                Slot::Output(name) => self.summary.outputs.named.push((name, term)),
                _ => {}
            }
        }
        let summary = &mut self.summary;
        summary.variables = self.slots.into_variables();
        summary.index_effects();
        summary.guards.shrink();
        summary.terms.shrink();
        summary.invocations.shrink_to_fit();
        self.summary
    }

    fn ask(&mut self, question: Question) -> Answer {
        let index = *self.asked.entry(question).or_insert_with(|| {
            let answer = self.given.next().unwrap_or_else(|| self.run.answer(&self.summary, question));
            self.summary.answers.push((question, answer));
            self.summary.answers.len() - 1
        });
        self.summary.answers[index].1.clone()
    }

    /// Accounts for work, and says whether it is allowed.
    fn spend(&mut self, work: usize) -> bool {
        let had_work_left = self.work_left > 0;
        self.work_left = if self.summary.guards.is_full() { 0 } else { self.work_left.saturating_sub(work) };
        if had_work_left && self.work_left == 0 {
            self.omit(Reason::TooLong, self.at);
        }
        self.work_left > 0
    }

    /// Notes that shell at this place is not lowered.
    fn omit(&mut self, reason: Reason, range: TextRange) {
        self.note_omission(reason, range);
        if reason != Reason::NoFile {
            self.write_hidden("", Sink::Exports);
        }
        self.may_do_anything(None);
    }

    fn note_omission(&mut self, reason: Reason, range: TextRange) {
        let omission = Omission { home: self.body.home, range, caller: self.caller, reason };
        let is_known = |it: &Omission| (it.home, it.range) == (omission.home, range);
        if !self.summary.omissions.iter().rev().take(8).any(is_known) {
            self.summary.omissions.push(omission);
        }
    }

    fn whole_body(&mut self, context: Circumstances) {
        let tree = self.body.tree.clone();
        self.block(&tree.body, context);
        if let Some(range) = tree.unread {
            self.omit(Reason::Syntax, range);
        }
    }

    fn block(&mut self, statements: &[Statement], context: Circumstances) {
        let Some((last, others)) = statements.split_last() else { return self.state.status = ExitStatus::SUCCESS };
        others.iter().for_each(|statement| self.statement(statement, Circumstances { is_fatal: false, ..context }));
        self.statement(last, context);
    }

    fn statement(&mut self, statement: &Statement, context: Circumstances) {
        if !self.state.is_live() || !self.spend(1) {
            return;
        }
        if self.depth == MAX_DEPTH {
            return self.omit(Reason::TooDeep, self.at);
        }
        self.depth += 1;
        crate::with_stack(|| self.statement_of_its_kind(statement, context));
        self.depth -= 1;
        if std::mem::take(&mut self.summary.terms.has_overflowed) {
            self.note_omission(Reason::TooLarge, self.at);
        }
    }

    fn statement_of_its_kind(&mut self, statement: &Statement, context: Circumstances) {
        match statement {
            Statement::Command(command) => self.command(command, context),
            Statement::Assign(scope, assignments) => self.declare(*scope, assignments, context),
            Statement::Pipeline(stages) => self.pipeline(stages, context),
            Statement::Subshell(body) => self.subshell(context, |this, context| this.block(body, context)),
            Statement::Arithmetic(text) => self.state.status = self.arithmetic_test(text, context),
            compound => return self.compound(compound, context),
        }
        self.obey_errexit(context);
    }

    /// `set -e` looks at the commands inside these, and not at their own status.
    fn compound(&mut self, statement: &Statement, context: Circumstances) {
        match statement {
            Statement::List(first, rest) => self.chain(first, rest, context),
            Statement::Group(body) => self.block(body, context),
            Statement::Not(inner) => self.negation(inner, context),
            Statement::If(arms, otherwise) => self.conditional(arms, otherwise, context),
            Statement::Case(subject, arms) => self.case(subject, arms, context),
            Statement::For(each) => self.each(each, context),
            Statement::While(repeat) => self.repeat(repeat, context),
            Statement::Function(name, body) => self.define(name, body),
            Statement::Redirected(inner, redirects) => {
                let own = self.redirected(redirects, context);
                self.statement(inner, own);
                self.close_input(own, context);
            }
            Statement::Background(inner) => {
                let context = Circumstances { is_fatal: false, obeys_errexit: false, ..context };
                self.subshell(context, |this, context| this.statement(inner, context));
                self.state.status = ExitStatus::SUCCESS;
            }
            _ => {}
        }
    }
}
