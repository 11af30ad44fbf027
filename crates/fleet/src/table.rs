//! The dated catalogue that is built into the binary. `examples/catalogue.rs` writes it.

use std::collections::BTreeMap;

use crate::{Catalogue, Ec2Runner, Hardware, Instances, OsdcName, Provenance, Runner, RunnerConfig, RunnerNode};

const TABLE: &str = include_str!("../data/catalogue.tsv");

const RESERVED: &str = "reserved";

pub(crate) fn read(instances: Instances, config: RunnerConfig, prefixes: osdc_contract::Prefixes) -> Catalogue {
    let (mut osdc, mut ec2, mut retired, mut date) =
        (BTreeMap::<String, Runner>::new(), BTreeMap::new(), BTreeMap::new(), "");
    let list = |cell: &str| cell.split(',').filter(|item| *item != "-").map(String::from).collect();
    for line in TABLE.lines() {
        match line.split('\t').collect::<Vec<_>>()[..] {
            ["date", day] => date = day,
            ["retired", name, day] => drop(retired.insert(name.to_owned(), day.to_owned())),
            ["ec2", label, instance_type, variants] => {
                ec2.insert(
                    label.to_owned(),
                    Ec2Runner { instance_type: instance_type.to_owned(), variants: list(variants) },
                );
            }
            ["osdc", name, vcpu, memory, ref deployments @ ..] => {
                let sized = |named: Hardware| {
                    Some(Hardware { vcpu: vcpu.parse().ok()?, memory_gib: memory.parse().ok()?, ..named })
                };
                let clusters = deployments.iter().filter_map(|cell| cell.split_once('='));
                let runner = Runner {
                    hardware: OsdcName::parse(name).ok().and_then(|name| sized(name.hardware)),
                    clusters: clusters.map(|(prefix, ids)| (prefix.to_owned(), list(ids))).collect(),
                    node: None,
                };
                osdc.insert(name.to_owned(), runner);
            }
            ["node", name, pool, instance_type, jobs, capacity] => {
                let Some(runner) = osdc.get_mut(name) else { continue };
                runner.node = Some(RunnerNode {
                    pool: pool.to_owned(),
                    instance_type: instance_type.to_owned(),
                    jobs: jobs.parse().unwrap_or_default(),
                    is_reserved: capacity == RESERVED,
                });
            }
            _ => {}
        }
    }
    let source = Provenance::BuiltIn(date.to_owned());
    Catalogue {
        osdc,
        osdc_source: source.clone(),
        ec2,
        ec2_source: source,
        retired,
        instances,
        config,
        prefixes,
        memos: Default::default(),
    }
}

impl Catalogue {
    /// The text of the built-in table.
    pub fn to_table(&self, date: &str) -> String {
        let cell = |list: &[String]| if list.is_empty() { "-".to_owned() } else { list.join(",") };
        let mut text = format!("# Generated from the definitions of the runners; see docs/runners.md.\ndate\t{date}\n");
        for (name, runner) in &self.osdc {
            let (vcpu, memory) = runner.hardware.as_ref().map_or((0, 0), |it| (it.vcpu, it.memory_gib));
            let clusters: String =
                runner.clusters.iter().map(|(prefix, ids)| format!("\t{prefix}={}", cell(ids))).collect();
            text += &format!("osdc\t{name}\t{vcpu}\t{memory}{clusters}\n");
        }
        for (name, runner) in &self.osdc {
            let Some(RunnerNode { pool, instance_type, jobs, is_reserved }) = &runner.node else { continue };
            let capacity = if *is_reserved { RESERVED } else { "on-demand" };
            text += &format!("node\t{name}\t{pool}\t{instance_type}\t{jobs}\t{capacity}\n");
        }
        for (label, runner) in &self.ec2 {
            text += &format!("ec2\t{label}\t{}\t{}\n", runner.instance_type, cell(&runner.variants));
        }
        text + &self.retired.iter().map(|(name, day)| format!("retired\t{name}\t{day}\n")).collect::<String>()
    }
}
