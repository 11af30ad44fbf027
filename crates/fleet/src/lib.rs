//! Runner labels and the machines behind them. Nothing here knows about workflows.

mod hardware;
mod label;
mod mapping;

pub use hardware::{Arch, Cpu, Gpu, Hardware};
pub use label::{Fleet, OSDC_PREFIXES, OsdcName, is_osdc_name, strip_ec2_prefix};
pub use mapping::{Mapped, Mapping};
