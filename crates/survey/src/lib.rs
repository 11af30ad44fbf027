//! Views of the plan for people: where jobs run, what starts them, what a change moves, how far the migration is, and
//! who uses a runner.

mod changes;
mod columns;
mod demand;
pub mod label;
mod mermaid;
mod placement;
mod status;
mod table;
mod totals;
mod usage;
mod why;

pub use changes::{Changes, Snapshot};
pub use placement::{Query, Survey};
pub use status::{Move, Outlook, Skipped, Status};
pub use usage::{Inventory, Users};
pub use why::{describe_event, why};

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
