//! Loads a repository, and answers questions about it on demand. Nothing here knows any rule.

mod absent_labels;
pub mod base;
pub mod conditions;
mod config;
mod context;
pub mod digest;
pub mod edits;
pub mod evidence;
pub mod flaws;
mod fleet_users;
mod idle_values;
mod images;
pub mod job;
mod label_mentions;
pub mod labels;
mod lost_inputs;
mod nodes;
pub mod other_ref;
pub mod pipeline;
pub mod playbook;
pub mod possible_labels;
pub mod renames;
mod runners;
mod scale_set_search;
pub mod scale_sets;
mod stray_variables;
mod supply;
mod targets;
pub mod tree;
mod words;
mod written_actions;

pub use config::Config;
pub use context::{Context, KeptScripts, Setup};
pub use runners::fleet_repositories;
pub use scale_set_search::named_file;
pub use targets::Targets;
