//! The rules, and the registry that runs them over a repository.

mod config;
mod context;
pub mod edits;
mod evidence;
mod ignore;
mod lint;
pub mod playbook;
mod registry;
mod rules;

pub use config::{Config, Selection};
pub use context::{Context, Setup};
pub use lint::Outcome;
pub use registry::{Rule, find_rule, rule_infos, rules};
