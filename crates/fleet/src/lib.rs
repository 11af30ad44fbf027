//! Runner labels and the machines behind them. Nothing here knows about workflows.

mod absence;
mod capacity;
mod catalogue;
mod choice;
pub mod definitions;
pub mod first_generation;
mod hardware;
mod hosted;
mod instances;
mod label;
mod mapping;
mod prices;
pub mod scale_sets;
mod table;
mod verdict;

pub use capacity::{Fit, NodeCosts, Overheads, Resources, Shortfall};
pub use catalogue::{Catalogue, Ec2Runner, Provenance, Runner, RunnerConfig, RunnerNode};
pub use choice::Wanted;
pub use hardware::{Arch, Cpu, Gpu, Hardware};
pub use instances::{Instance, InstanceConfig, Instances};
pub use label::{Fleet, OsdcName, is_osdc_name, is_replaceable};
pub use mapping::{Mapped, Mapping};
pub use prices::{Price, Prices};
pub use verdict::{LabelFlaw, Verdict};
