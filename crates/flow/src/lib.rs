//! Works out what GitHub would run: for each job and scenario, the runner, the image and the chain of calls.
//!
//! Nothing here reports anything. Rules ask the [`Plan`].

mod caches;
mod engine;
pub mod eval;
mod event;
mod holder;
mod hosts;
mod images;
mod job;
mod launch;
mod models;
mod occasion;
mod plan;
mod questions;
mod scenario;
mod shared;
mod site;
mod text;
mod trail;
mod value;

pub use caches::Caches;
pub use engine::doubts::Doubts;
pub use engine::symbols::REF_SYMBOL;
pub use engine::{Engine, MAX_CALL_DEPTH, MAX_MATRIX_ROWS, MAX_SCENARIOS, Mode, Reads, World};
pub use event::{Event, EventFilter};
pub use holder::Holder;
pub use hosts::Host;
pub use job::{
    Act, Blank, Cause, Checkout, Command, Credentials, GitUse, Ground, Kept, Location, Locus, Process, StepShell,
    Variable,
};
pub use launch::{ContainerOption, Launch};
pub use models::determinator::{Experiments, is_determinator};
pub use models::test_matrix::MatrixLoader;
pub use occasion::{ACTIVITY, ChangedFile, FileStatus, Occasion};
pub use plan::{Call, GENERIC_LABELS, Image, Limit, Plan, Run};
pub use questions::Surest;
pub use scenario::{Case, Cases, Scenario};
pub use shared::{Era, SharedWorkflows};
pub use site::{Frame, Leg, StepPath};
pub use text::{Hole, Piece, Root, Source, Text};
pub use trail::{Hop, HopKind, Trail};
pub use value::{Data, Member, Truth, Value};
