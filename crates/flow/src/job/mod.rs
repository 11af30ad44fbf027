//! What a job does, and what it has at hand when it does it.
//!
//! ```yaml
//! steps:
//!   - run: echo "GPU=${{ matrix.gpu }}" >> "$GITHUB_ENV"
//!   - run: bash ci/upload.sh   # [ "$GPU" = 1 ] && apt-get install -y awscli; aws s3 cp a s3://b
//! ```
//!
//! `osdc-steps` has summarised each of the three scripts on its own. The fold ties them to this job: each becomes a
//! [`Process`], which says where the summary's inherited values come from. That of `upload.sh` gets its variables from
//! the second step, and that step gets `GPU` from what the first has exported.
//!
//! A rule then looks effects up by topic. "Needs a program" gives `aws`, and "may provide a program" before it gives
//! the install, whose guard is worked out for one row at a time. In the row where `gpu` is 0, nothing provides `aws`.

mod act;
mod blanks;
mod checkouts;
mod edited;
mod fold;
mod kept;
mod lists;
mod locus;
mod lookups;
mod needs;
mod other_languages;
mod outputs;
mod process;
mod programs;
mod python;
mod reads;
mod resolve;
mod scripts;
mod shell;
mod variables;

pub use act::{Act, Command};
pub use blanks::{Blank, Cause};
pub use checkouts::{Checkout, GitUse, Ground, Location};
pub(crate) use fold::{Folds, topics_of};
pub use kept::Kept;
pub use locus::Locus;
pub use needs::Credentials;
pub use process::Process;
pub(crate) use python::KnownPython;
pub(crate) use resolve::Resolved;
pub(crate) use scripts::ShellStep;
pub use shell::StepShell;
pub(crate) use shell::needs_windows;
pub use variables::Variable;
