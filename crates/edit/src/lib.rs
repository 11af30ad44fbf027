//! Changes to a repository that are not written yet, and the check that each of them passes. Nothing here writes a file.

mod check;
mod draft;
mod fix;
mod ignores;

pub use check::{Admission, Checker, JobKey, Objection, Proposal};
pub use draft::Draft;
pub use fix::{Attempt, Fixed, Fixer};
pub use ignores::Ignored;
