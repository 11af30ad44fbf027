//! Which labels exist.

use std::collections::BTreeMap;

use osdc_contract::Prefixes;
use osdc_syntax::yaml::Node;
use osdc_syntax::{Memo, lower_case};
use serde::Deserialize;

use crate::definitions::Definitions;
use crate::scale_sets::ListedPod;
use crate::{Fleet, Gpu, Hardware, Instances, OsdcName, Price, Prices, Verdict, is_osdc_name, table};

/// Labels that no catalogue lists, from the config.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct RunnerConfig {
    /// Whole labels that exist. A final `*` matches any ending.
    pub labels: Vec<String>,
    /// Prefixes under which every OSDC name exists.
    pub prefixes: Vec<String>,
    /// Labels of another fleet that runs jobs in pods.
    pub pods: Vec<ListedPod>,
    /// Files with the values of scale sets, as `PATH` or `OWNER/NAME:PATH`.
    pub scale_sets: Vec<String>,
    /// The repository's runners have the `a.` labels of the first generation.
    pub first_generation: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Provenance {
    /// The table in the binary, of this date. It lacks whatever was added since.
    BuiltIn(String),
    Definitions,
}

/// An OSDC runner.
#[derive(Clone, Debug)]
pub struct Runner {
    /// What a job gets, which may be less than the name says.
    pub hardware: Option<Hardware>,
    /// The clusters that deploy it, by prefix. It names none for a runner that is known only from its use.
    pub clusters: BTreeMap<String, Vec<String>>,
    /// Only the built-in table states it. From definitions it is worked out when asked for.
    pub node: Option<RunnerNode>,
}

impl Runner {
    /// The usual prefix if it is deployed under that, and otherwise the first that it has.
    pub fn main_prefix(&self, prefixes: &Prefixes) -> &str {
        self.clusters.keys().min_by_key(|prefix| **prefix != prefixes.usual).map_or("", String::as_str)
    }
}

/// The kind of node that a runner's job gets, and how many such jobs share one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunnerNode {
    pub pool: String,
    pub instance_type: String,
    pub jobs: u32,
    pub is_reserved: bool,
}

impl RunnerNode {
    /// For an hour of one job on a full node. A reserved node has none, unless the config gives one.
    pub fn price(&self, prices: Prices<'_>) -> Option<Price> {
        let name = &self.instance_type;
        let whole = if self.is_reserved { prices.configured(name) } else { prices.on_demand(name) };
        whole?.shared_by(self.jobs)
    }
}

#[derive(Clone, Debug)]
pub struct Ec2Runner {
    pub instance_type: String,
    /// Other machine images, which are chosen by a prefix such as `wincanary.`.
    pub variants: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Catalogue {
    /// By name, which is the label without its prefix.
    pub osdc: BTreeMap<String, Runner>,
    pub osdc_source: Provenance,
    pub ec2: BTreeMap<String, Ec2Runner>,
    pub ec2_source: Provenance,
    /// Names and EC2 labels that once existed, each with the day that it went.
    pub retired: BTreeMap<String, String>,
    pub instances: Instances,
    pub config: RunnerConfig,
    pub prefixes: Prefixes,
    pub(crate) memos: Memos,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Memos {
    fleet: Memo<Fleet>,
    hardware: Memo<Option<Hardware>>,
    verdict: Memo<Verdict>,
}

fn is_listed(patterns: &[String], label: &str) -> bool {
    patterns.iter().any(|pattern| match pattern.strip_suffix('*') {
        Some(start) => label.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start)),
        None => pattern.eq_ignore_ascii_case(label),
    })
}

impl Catalogue {
    pub fn built_in(instances: Instances, config: RunnerConfig, prefixes: Prefixes) -> Self {
        table::read(instances, config, prefixes)
    }

    /// Replaces the OSDC labels with those that the definitions deploy, if they deploy any.
    pub fn use_definitions(&mut self, definitions: &Definitions<'_>) {
        let mut runners = BTreeMap::new();
        for (cluster, runner) in definitions.deployments() {
            let hardware = self.instances.get(runner.instance_type.text).map(|instance| &instance.hardware);
            let named = OsdcName::parse(runner.name.text).ok().map(|name| name.hardware);
            let hardware = named.as_ref().or(hardware).map(|nominal| Hardware {
                cpu: nominal.cpu,
                vcpu: runner.request.map_or(nominal.vcpu, |it| (it.millicores / 1000) as u32),
                memory_gib: runner.request.map_or(nominal.memory_gib, |it| (it.memory_mib / 1024) as u32),
                gpu: nominal.gpu.clone().filter(|_| runner.gpus > 0).map(|gpu| Gpu { count: runner.gpus, ..gpu }),
            });
            let entry = runners.entry(runner.name.text.to_owned()).or_insert(Runner {
                hardware,
                clusters: BTreeMap::new(),
                node: None,
            });
            entry.clusters.entry(cluster.prefix.to_owned()).or_default().push(cluster.id.text.to_owned());
        }
        if !runners.is_empty() {
            (self.osdc, self.osdc_source, self.memos) = (runners, Provenance::Definitions, Memos::default());
        }
    }

    /// Replaces the EC2 labels with those of `scale-config.yml` and its siblings, if they have any.
    pub fn use_scale_configs<'a>(&mut self, roots: impl Iterator<Item = Node<'a>>) {
        let entries = roots.filter_map(|root| root.get("runner_types")).flat_map(Node::entries);
        let runners = entries.map(|entry| {
            let variants = entry.value.get("variants").map(Node::entries).unwrap_or_default();
            let runner = Ec2Runner {
                instance_type: entry.value.get("instance_type").and_then(Node::text).unwrap_or("-").to_owned(),
                variants: variants.iter().map(|variant| variant.key.text.to_owned()).collect(),
            };
            (self.prefixes.strip_ec2(entry.key.text).to_owned(), runner)
        });
        let runners: BTreeMap<_, _> = runners.collect();
        if !runners.is_empty() {
            (self.ec2, self.ec2_source, self.memos) = (runners, Provenance::Definitions, Memos::default());
        }
    }

    /// Splits an OSDC prefix, if there is one, off a label.
    pub fn split_prefix<'l>(&self, label: &'l str) -> (&'l str, &'l str) {
        let known = self.prefixes.osdc.iter().chain(&self.config.prefixes);
        let length = known.filter(|prefix| label.starts_with(*prefix)).map(String::len).max();
        let deployed = || {
            let is_deployed = |start: &usize| {
                self.osdc.get(&label[*start..]).is_some_and(|it| it.clusters.contains_key(&label[..*start]))
            };
            label.match_indices('-').map(|(dash, _)| dash + 1).find(is_deployed)
        };
        label.split_at(length.or_else(deployed).unwrap_or(0))
    }

    /// An OSDC name under the prefix that most workflows write.
    pub fn usual_label(&self, name: &str) -> String {
        format!("{}{name}", self.prefixes.usual)
    }

    /// Whether the config says that the label exists.
    pub fn is_declared(&self, label: &str) -> bool {
        is_listed(&self.config.labels, label) || self.listed_pod(label).is_some()
    }

    /// Present if the config says that jobs on this label run in pods.
    pub fn listed_pod(&self, label: &str) -> Option<&ListedPod> {
        self.config.pods.iter().find(|pod| is_listed(std::slice::from_ref(&pod.name), label))
    }

    /// Whether no fleet that we know accounts for the label. Only then is it worth a search for scale sets.
    pub fn may_be_scale_set(&self, label: &str) -> bool {
        match self.fleet(label) {
            Fleet::Other => !label.is_empty(),
            Fleet::Osdc => false,
            _ => self.listed_pod(label).is_some() || matches!(self.judge(label), Verdict::Unknown { .. }),
        }
    }

    pub fn judge(&self, label: &str) -> Verdict {
        self.memos.verdict.get(label, || self.find_verdict(label))
    }

    pub fn fleet(&self, label: &str) -> Fleet {
        self.memos.fleet.get(label, || self.find_fleet(label))
    }

    fn find_fleet(&self, label: &str) -> Fleet {
        let label = lower_case(label);
        match Fleet::of(&label, &self.prefixes) {
            Fleet::Other if is_osdc_name(self.split_prefix(&label).1) => Fleet::Osdc,
            _ if self.config.first_generation && crate::first_generation::name_of(&label).is_some() => Fleet::Osdc,
            fleet => fleet,
        }
    }

    /// What a job on this label gets. For an OSDC label that is not listed, what its name says.
    pub fn hardware(&self, label: &str) -> Option<Hardware> {
        self.memos.hardware.get(label, || self.find_hardware(label))
    }

    fn find_hardware(&self, label: &str) -> Option<Hardware> {
        let label = lower_case(label);
        let name = self.split_prefix(&label).1;
        if is_osdc_name(name) {
            return self
                .osdc
                .get(name)
                .and_then(|it| it.hardware.clone())
                .or_else(|| Some(OsdcName::parse(name).ok()?.hardware));
        }
        let former = crate::first_generation::name_of(&label)
            .filter(|_| self.config.first_generation)
            .map(crate::first_generation::to_ec2);
        let runner = self.ec2.get(former.as_deref().unwrap_or(self.prefixes.strip_ec2(&label)))?;
        Some(self.instances.get(&runner.instance_type)?.hardware.clone())
    }
}
