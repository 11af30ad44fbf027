//! The rules, and the registry that runs them over a repository.

mod baseline;
mod coverage;
mod ignore;
mod lint;
mod merge;
mod registry;
mod rules;
mod selection;
mod silence;

pub use baseline::Baseline;
pub use lint::{Outcome, add_files, lint};
pub use registry::{Rule, find_rule, rule_infos, rules};
pub use selection::Selection;
pub use silence::ignore_comments;
