//! The rules, and the registry that runs them over a repository.

mod baseline;
mod config;
mod context;
mod digest;
mod draft;
pub mod edits;
mod evidence;
mod fix;
mod fleet_users;
mod ignore;
pub mod knowledge;
mod labels;
mod lint;
mod nodes;
pub mod playbook;
mod registry;
mod rules;
mod runners;
mod steps;

pub use baseline::Baseline;
pub use config::{Config, Selection};
pub use context::{Context, Setup};
pub use draft::Draft;
pub use fix::{Applied, Fixer};
pub use lint::Outcome;
pub use registry::{Rule, find_rule, rule_infos, rules};
pub use runners::{CI_INFRA, TEST_INFRA, fleet_repositories};
