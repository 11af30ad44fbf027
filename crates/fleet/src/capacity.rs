//! What fits on a node, once the kubelet and the daemons have had their share.

use std::fmt;

use serde::Deserialize;

use crate::Instance;
use crate::definitions::{PoolEntry, RunnerDef};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Resources {
    pub millicores: i64,
    pub memory_mib: i64,
}

impl Resources {
    fn plus(self, other: Self) -> Self {
        Self {
            millicores: self.millicores.saturating_add(other.millicores),
            memory_mib: self.memory_mib.saturating_add(other.memory_mib),
        }
    }

    fn minus(self, other: Self) -> Self {
        Self {
            millicores: self.millicores.saturating_sub(other.millicores),
            memory_mib: self.memory_mib.saturating_sub(other.memory_mib),
        }
    }
}

/// What a node spends on itself.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Overheads {
    /// The share of an instance's memory that Karpenter counts on.
    pub usable_memory: f64,
    pub usable_disk: f64,
    pub daemons: Resources,
    pub gpu_daemons: Resources,
    /// With at most one GPU. It takes 512 MiB for each GPU of a node that has more.
    pub hf_cache: Resources,
    /// Charge a CPU node for every `hf-cache` tier at once, as Karpenter has been seen to.
    pub count_all_hf_cache_tiers: bool,
}

impl Default for Overheads {
    fn default() -> Self {
        Self {
            usable_memory: 0.94,
            usable_disk: 0.9,
            daemons: Resources { millicores: 740, memory_mib: 1606 },
            gpu_daemons: Resources { millicores: 100, memory_mib: 256 },
            hf_cache: Resources { millicores: 100, memory_mib: 640 },
            count_all_hf_cache_tiers: false,
        }
    }
}

const ALL_HF_CACHE_TIERS: Resources = Resources { millicores: 1355, memory_mib: 10078 };

/// Which of a node's costs to count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeCosts {
    /// The kubelet alone, which no estimate can change.
    Kubelet,
    Daemons {
        hf_cache: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortfall {
    Gpus,
    Memory,
    Cpu,
    Disk,
}

/// One runner's job against one kind of node.
#[derive(Clone, Debug)]
pub struct Fit {
    instance: Instance,
    node: Resources,
    kubelet: Resources,
    daemons: Resources,
    asked: Resources,
    gpus_asked: u32,
    /// What is usable and what is asked, in GiB. Absent on an instance store, whose size we do not know.
    disk: Option<(u32, u32)>,
}

impl Overheads {
    pub fn fit(
        &self,
        runner: &RunnerDef<'_>,
        entry: &PoolEntry<'_>,
        instance: &Instance,
        costs: NodeCosts,
    ) -> Option<Fit> {
        let (vcpu, gpus) = (i64::from(instance.hardware.vcpu), instance.hardware.gpu_count());
        let daemons = match costs {
            NodeCosts::Kubelet => Resources::default(),
            NodeCosts::Daemons { hf_cache: true } if self.count_all_hf_cache_tiers && gpus == 0 => ALL_HF_CACHE_TIERS,
            NodeCosts::Daemons { hf_cache } => {
                let cache =
                    Resources { memory_mib: self.hf_cache.memory_mib.max(512 * i64::from(gpus)), ..self.hf_cache };
                let extras = (gpus > 0).then_some(self.gpu_daemons).into_iter().chain(hf_cache.then_some(cache));
                extras.fold(self.daemons, Resources::plus)
            }
        };
        let memory_mib = (f64::from(instance.hardware.memory_gib) * 1024.0 * self.usable_memory) as i64;
        let usable_disk = if costs == NodeCosts::Kubelet { 1.0 } else { self.usable_disk };
        Some(Fit {
            instance: instance.clone(),
            node: Resources { millicores: 1000 * vcpu, memory_mib },
            kubelet: Resources {
                millicores: 80 + 5 * (vcpu - 4) / 2,
                memory_mib: 355 + 11 * i64::from(instance.max_pods),
            },
            daemons,
            asked: runner.request?,
            gpus_asked: runner.gpus,
            disk: entry.disk_gib.map(|size| ((f64::from(size) * usable_disk) as u32, runner.disk_gib)),
        })
    }
}

impl Fit {
    fn left(&self) -> Resources {
        self.node.minus(self.kubelet).minus(self.daemons)
    }

    /// For each resource that the job asks for: what is left, and what one job takes.
    fn shares(&self) -> impl Iterator<Item = (Shortfall, i64, i64)> {
        let (left, disk) = (self.left(), self.disk.unwrap_or_default());
        let all = [
            (Shortfall::Gpus, self.instance.hardware.gpu_count().into(), self.gpus_asked.into()),
            (Shortfall::Memory, left.memory_mib, self.asked.memory_mib),
            (Shortfall::Cpu, left.millicores, self.asked.millicores),
            (Shortfall::Disk, disk.0.into(), disk.1.into()),
        ];
        all.into_iter().filter(|(_, _, asked)| *asked > 0)
    }

    pub fn shortfall(&self) -> Option<Shortfall> {
        self.shares().find(|(_, left, asked)| asked > left).map(|(resource, ..)| resource)
    }

    /// How many such jobs one node holds.
    pub fn jobs(&self) -> i64 {
        self.shares().map(|(_, left, asked)| left.max(0) / asked).min().unwrap_or_default()
    }

    /// The GPUs that a full node leaves idle, and all that it has.
    pub fn idle_gpus(&self) -> (i64, i64) {
        let all = i64::from(self.instance.hardware.gpu_count());
        (all - self.jobs() * i64::from(self.gpus_asked), all)
    }

    /// The percentages of CPU and of memory that a full node leaves idle.
    pub fn idle_percent(&self) -> (i64, i64) {
        let idle = |left: i64, asked: i64| {
            (100.0 * (1.0 - self.jobs() as f64 * asked as f64 / left.max(1) as f64)).round() as i64
        };
        (idle(self.left().millicores, self.asked.millicores), idle(self.left().memory_mib, self.asked.memory_mib))
    }
}

/// The sum for the resource that runs out, or else for memory.
impl fmt::Display for Fit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut sum = |unit: &str, of: fn(Resources) -> i64| {
            let [node, kubelet, daemons, left, asked] =
                [self.node, self.kubelet, self.daemons, self.left(), self.asked].map(of);
            write!(
                f,
                "{node}{unit} usable - {kubelet}{unit} kubelet - {daemons}{unit} daemons = {left}{unit} left, {asked}{unit} asked"
            )
        };
        match (self.shortfall(), self.disk) {
            (Some(Shortfall::Cpu), _) => sum("m", |it| it.millicores),
            (Some(Shortfall::Gpus), _) => {
                write!(f, "{} GPU(s) on the node, {} asked", self.instance.hardware.gpu_count(), self.gpus_asked)
            }
            (Some(Shortfall::Disk), Some((left, asked))) => write!(f, "{left} GiB of disk usable, {asked} GiB asked"),
            _ => sum(" MiB", |it| it.memory_mib),
        }
    }
}
