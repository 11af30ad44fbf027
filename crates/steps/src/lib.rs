//! Lowers shell to effects, once for each script. Nothing here knows a workflow, a run or a rule.
//!
//! ```sh
//! [ "$GPU" = 1 ] && apt-get install -y awscli
//! aws s3 cp a "s3://$BUCKET"
//! ```
//!
//! The script does not know `GPU` or `BUCKET`, so each becomes a [`Term`] that says "inherited", and the test becomes a
//! guard over that term. Its [`Summary`] then holds these [`Effect`]s, among others:
//!
//! | Guard | Effect |
//! | --- | --- |
//! | `GPU` equals `1` | needs the program `apt-get` |
//! | `GPU` equals `1` | provides the programs of its packages |
//! | always | needs the program `aws` |
//! | always | needs AWS credentials |
//!
//! Every step with this text shares that summary, whatever its variables are. Only where lowering cannot go on without a
//! value, as for the name of a program, does it ask a [`Question`]. The [`Library`] keeps one summary for each set of
//! answers.

mod detached;
pub mod dockerfile;
mod effect;
mod guards;
mod library;
mod lower;
pub mod python;
mod summary;
mod terms;
pub mod text;
mod written;

pub use effect::{Effect, Kind, PathRole, Subject, Topic, Topics, Verb};
pub use guards::{Atom, Decision, GuardId, Guards};
pub use library::{Answer, Library, Options, Question, ScriptId, Shell, ShellFile, Surroundings};
pub use summary::{Child, Home, Invocation, InvocationId, Lines, Omission, Reason, Summary};
pub use terms::{Term, TermId, Terms, Written};
pub use written::Unwrapped;

/// Runs a step of a recursion whose depth the input decides.
pub fn with_stack<T>(task: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 4 << 20, task)
}
