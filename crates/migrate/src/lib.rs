//! The migration playbooks, as edits. Nothing here writes a file.

mod comment;
mod companions;
mod container;
mod dial_up;
mod driver;
mod labels;
mod machine_labels;
mod osdc_only;
mod report;
mod verdict;
mod work;

pub use driver::{Playbook, Request, migrate};
pub use labels::LabelSource;
pub use report::{JobOutcome, JobReport, MigrationReport};
pub use verdict::{MoveVerdict, Verdicts, forecasts, playbook_for, verdicts};
