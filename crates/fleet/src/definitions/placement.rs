//! From a runner, in a cluster, to the nodes that its jobs can get.

use std::cmp::Reverse;

use super::{Cluster, Definitions, ModuleKind, Pool, PoolEntry, RunnerDef};
use crate::{Fit, Instances, NodeCosts, Overheads, RunnerNode};

/// Every job's small runner pod goes to this fleet.
pub const RUNNER_POD_FLEET: &str = "c7i-runner";

/// A kind of node that a runner's job tolerates.
#[derive(Clone, Copy)]
pub struct Candidate<'d, 'a> {
    pub pool: &'d Pool<'a>,
    pub entry: &'d PoolEntry<'a>,
}

impl Candidate<'_, '_> {
    /// Absent if the instance type, or what the runner asks for, is not known.
    pub fn fit(
        &self,
        runner: &RunnerDef<'_>,
        instances: &Instances,
        overheads: &Overheads,
        costs: NodeCosts,
    ) -> Option<Fit> {
        overheads.fit(runner, self.entry, instances.get(self.entry.instance_type.text)?, costs)
    }

    pub fn node(&self, fit: &Fit) -> RunnerNode {
        RunnerNode {
            pool: self.pool.fleet.to_owned(),
            instance_type: self.entry.instance_type.text.to_owned(),
            jobs: fit.jobs().try_into().unwrap_or(u32::MAX),
            is_reserved: self.entry.is_reserved(),
        }
    }

    /// Under `single-numa-node` a pod gets at most one socket's GPUs, which is half of them.
    pub fn is_blocked_by_numa(&self, runner: &RunnerDef<'_>, instances: &Instances) -> bool {
        let gpus = instances.get(self.entry.instance_type.text).map_or(0, |it| it.hardware.gpu_count());
        self.entry.field("topology_manager_policy").and_then(|it| it.text()) == Some("single-numa-node")
            && gpus >= 8
            && runner.gpus > gpus / 2
    }
}

impl<'a> Cluster<'a> {
    pub fn node_costs(&self) -> NodeCosts {
        NodeCosts::Daemons { hf_cache: self.lists("hf-cache") }
    }
}

impl<'a> Definitions<'a> {
    /// Each runner in each cluster that lists its module.
    pub fn deployments(&self) -> impl Iterator<Item = (&Cluster<'a>, &RunnerDef<'a>)> {
        self.clusters
            .iter()
            .flat_map(|cluster| self.runners.iter().filter(|it| cluster.lists(it.module)).map(move |it| (cluster, it)))
    }

    /// The deployments whose runner and fleet were read without a flaw, which would cause findings of its own.
    pub fn sound_deployments(&self) -> impl Iterator<Item = (&Cluster<'a>, &RunnerDef<'a>)> {
        self.deployments().filter(|(cluster, runner)| self.is_sound(cluster, runner))
    }

    fn is_sound(&self, cluster: &Cluster<'a>, runner: &RunnerDef<'a>) -> bool {
        let own = || self.pools_in(cluster).filter(|pool| pool.fleet == runner.fleet);
        // Pools of the old form share a fleet, so one that could not be read may be a part of it.
        runner.is_sound
            && own().all(|pool| pool.is_sound)
            && (own().any(|pool| !pool.is_old_form) || self.has_all_pools(cluster))
    }

    /// Each cluster that deploys a whole label, with the runner.
    pub fn offers_of(&self, label: &str) -> impl Iterator<Item = (&Cluster<'a>, &RunnerDef<'a>)> {
        let named = self.runners.iter().filter_map(|runner| Some((label.strip_suffix(runner.name.text)?, runner)));
        named.flat_map(|(prefix, runner)| {
            self.clusters
                .iter()
                .filter(move |it| it.prefix == prefix && it.lists(runner.module))
                .map(move |it| (it, runner))
        })
    }

    pub fn pools_in(&self, cluster: &Cluster<'a>) -> impl Iterator<Item = &Pool<'a>> {
        self.pools.iter().filter(|pool| cluster.lists(pool.module))
    }

    /// Whether all of the cluster's pools could be read, so that a fleet which is absent really is.
    pub fn has_all_pools(&self, cluster: &Cluster<'a>) -> bool {
        let is_read = |module: &str| {
            !self.incomplete_modules.contains(&module) && self.pools.iter().any(|it| it.module == module)
        };
        cluster.modules_of(ModuleKind::Pools).all(|module| is_read(module.text))
    }

    /// The entries of the runner's fleet and class, in the order that Karpenter tries them, whatever the region.
    pub fn candidates<'d>(&'d self, cluster: &Cluster<'a>, runner: &RunnerDef<'a>) -> Vec<Candidate<'d, 'a>> {
        let pools = self
            .pools
            .iter()
            .filter(|it| it.fleet == runner.fleet && cluster.lists(it.module) && (!it.gpu || runner.gpus > 0));
        let entries = pools.flat_map(|pool| pool.entries.iter().map(move |entry| Candidate { pool, entry }));
        let mut candidates: Vec<_> =
            entries.filter(|it| it.entry.release == runner.release || it.pool.is_old_form).collect();
        candidates.sort_by_key(|candidate| Reverse(candidate.entry.weight));
        candidates
    }

    /// The node that Karpenter tries first for the runner of this name, in the first cluster that can give it one.
    /// The clusters with `prefix` come before the others.
    pub fn first_node(
        &self,
        prefix: &str,
        name: &str,
        instances: &Instances,
        overheads: &Overheads,
    ) -> Option<(RunnerNode, Fit)> {
        let mut offers: Vec<_> = self.deployments().filter(|(_, runner)| runner.name.text == name).collect();
        offers.sort_by_key(|(cluster, _)| cluster.prefix != prefix);
        for (cluster, runner) in offers {
            if self.obstacle(cluster, runner, instances, overheads).is_some() {
                continue;
            }
            for candidate in self.candidates(cluster, runner) {
                let is_excluded = candidate.pool.excluded_regions.contains(&cluster.region);
                if is_excluded || candidate.is_blocked_by_numa(runner, instances) {
                    continue;
                }
                // A node of an unknown type may well be the one that is taken.
                let fit = candidate.fit(runner, instances, overheads, cluster.node_costs())?;
                if fit.jobs() > 0 {
                    return Some((candidate.node(&fit), fit));
                }
            }
        }
        None
    }

    /// The excluded fleet that caps the runner at 0 in this cluster. The generator goes by instance type, not fleet.
    pub fn capping_pool(&self, cluster: &Cluster<'a>, runner: &RunnerDef<'a>) -> Option<&Pool<'a>> {
        let has_type = |pool: &Pool<'a>| {
            pool.entries.iter().any(|it| !it.release && it.instance_type.text == runner.instance_type.text)
        };
        self.pools.iter().find(|it| {
            it.module == ModuleKind::Pools.base() && it.excluded_regions.contains(&cluster.region) && has_type(it)
        })
    }

    /// Why the runner's jobs surely get no node in this cluster.
    pub fn obstacle(
        &self,
        cluster: &Cluster<'a>,
        runner: &RunnerDef<'a>,
        instances: &Instances,
        overheads: &Overheads,
    ) -> Option<String> {
        let is_here = |pool: &Pool<'a>| !pool.excluded_regions.contains(&cluster.region);
        let fits = |candidate: &Candidate<'_, 'a>| {
            let fit = candidate.fit(runner, instances, overheads, NodeCosts::Kubelet);
            fit.is_none_or(|fit| fit.shortfall().is_none()) && !candidate.is_blocked_by_numa(runner, instances)
        };
        let mut candidates = self.candidates(cluster, runner);
        candidates.retain(|candidate| is_here(candidate.pool));
        Some(match () {
            _ if cluster.paused => "its runners are paused".to_owned(),
            _ if runner.capacity_over_burst().is_some() => "the generator skips the runner".to_owned(),
            _ if self.capping_pool(cluster, runner).is_some() => {
                format!("the runner is capped at 0 in {}", cluster.region)
            }
            _ if !self.has_all_pools(cluster) || !self.is_sound(cluster, runner) => return None,
            _ if !self.pools_in(cluster).any(|it| it.fleet == RUNNER_POD_FLEET && is_here(it))
                && self.uses_runner_pod_fleet() =>
            {
                format!("it has no `{RUNNER_POD_FLEET}` fleet")
            }
            _ if candidates.is_empty() => format!("the fleet `{}` has no node for it", runner.fleet),
            _ if !candidates.iter().any(fits) => format!("it fits no node of the fleet `{}`", runner.fleet),
            _ => return None,
        })
    }

    /// Before fleets had names of their own, runner pods had no fleet either.
    pub fn uses_runner_pod_fleet(&self) -> bool {
        self.pools.iter().any(|pool| !pool.is_old_form)
    }
}
