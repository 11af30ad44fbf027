//! Workflows, actions, jobs and steps, joined by `needs` and by calls across repositories.
//!
//! Nothing here touches the disk: files come in through [`Sources`].

mod action;
mod arguments;
mod calls;
mod checkout;
mod container;
mod cycles;
mod expressions;
mod filter;
mod flaw;
mod gate;
mod interface;
mod load;
mod meaning;
mod paths;
mod permissions;
mod problem;
mod project;
mod published;
mod remembered;
mod resolve;
pub mod schema;
mod sources;
mod step;
mod trigger;
mod uses;
mod validate;
mod workflow;
mod workflow_commands;

pub use action::Action;
pub use arguments::Arguments;
pub use calls::MAX_CALLEES;
pub use container::{Service, StepContainer};
pub use cycles::Cycle;
pub use expressions::{Condition, Expression, Reference, Test};
pub use filter::path_matches;
pub use flaw::{Flaw, FlawKind, Harm};
pub use gate::{Gate, GateState};
pub use interface::{Input, InputType, Inputs, Interface};
pub use load::{FileRequest, IGNORE_MARKER, Loader, MAX_FILE_BYTES, Role, WORKFLOW_FOLDER};
pub use meaning::{Owner, UndefinedRead, members_of};
pub use paths::{is_yaml, normalize, path_under};
pub use permissions::{Level, Permissions};
pub use problem::{MAX_FINDINGS, Problem, ProblemKind};
pub use project::{Content, File, Project};
pub use published::{Published, Runtime};
pub use remembered::Listing;
pub use schema::Position;
pub use sources::{MemorySources, Origin, Overlay, Presence, Remote, RepoName, Sources};
pub use step::{ScriptText, Step};
pub use trigger::{GitRef, RefKind, Trigger};
pub use uses::{Target, Uses};
pub use workflow::{Concurrency, Dependency, Job, Workflow};
