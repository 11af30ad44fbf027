//! Questions about nodes, answered with this repository's instance table and overheads.

use osdc_fleet::definitions::{Candidate, Cluster, RunnerDef};
use osdc_fleet::{Fit, Fleet, Hardware, NodeCosts, Price, Prices, RunnerNode};

use crate::Context;

impl<'a> Context<'a> {
    pub fn hardware_of(&self, candidate: &Candidate<'_, 'a>) -> Option<&'a Hardware> {
        self.catalogue.instances.get(candidate.entry.instance_type.text).map(|instance| &instance.hardware)
    }

    pub fn fit(&self, candidate: &Candidate<'_, 'a>, runner: &RunnerDef<'a>, costs: NodeCosts) -> Option<Fit> {
        candidate.fit(runner, &self.catalogue.instances, &self.config.overheads, costs)
    }

    pub fn prices(&self) -> Prices<'a> {
        Prices(&self.config.prices)
    }

    /// The node that a job on an OSDC label or name gets first. How it fits there is known only from definitions.
    pub fn first_node(&self, label: &str) -> Option<(RunnerNode, Option<Fit>)> {
        let (prefix, name) = self.catalogue.split_prefix(label);
        if let Some(node) = &self.catalogue.osdc.get(name)?.node {
            return Some((node.clone(), None));
        }
        let prefix = if prefix.is_empty() { self.usual_prefix() } else { prefix };
        let (node, fit) =
            self.definitions.first_node(prefix, name, &self.catalogue.instances, &self.config.overheads)?;
        Some((node, Some(fit)))
    }

    /// For an hour of one job. `label` is in lower case.
    pub fn price_of(&self, label: &str) -> Option<Price> {
        match self.catalogue.fleet(label) {
            Fleet::Osdc => self.first_node(label)?.0.price(self.prices()),
            // The rates are those for Linux.
            Fleet::Ec2 if !label.contains("windows") => {
                let runner = self.catalogue.ec2.get(self.contract.prefixes.strip_ec2(label))?;
                self.prices().on_demand(&runner.instance_type)
            }
            _ => None,
        }
    }

    /// Whom these clusters serve, if there are some and this repository is not among those.
    pub fn served_instead(&self, clusters: impl Iterator<Item = &'a Cluster<'a>>) -> Option<Vec<String>> {
        let name = self.project.name.as_ref()?;
        let scopes: Vec<_> = clusters.flat_map(Cluster::scopes).collect();
        if scopes.is_empty() || scopes.iter().any(|scope| scope.serves(name.as_str())) {
            return None;
        }
        let names: std::collections::BTreeSet<&str> = scopes.iter().filter_map(|scope| scope.name()).collect();
        Some(names.into_iter().map(String::from).collect())
    }

    /// The candidates that are large enough for the runner, in the order that Karpenter tries them.
    pub fn hosts(&self, cluster: &Cluster<'a>, runner: &RunnerDef<'a>) -> Vec<(Candidate<'a, 'a>, Fit)> {
        let candidates = self.definitions.candidates(cluster, runner).into_iter();
        let fits =
            candidates.filter_map(|candidate| Some((candidate, self.fit(&candidate, runner, cluster.node_costs())?)));
        fits.filter(|(_, fit)| fit.shortfall().is_none()).collect()
    }
}
