//! EC2 instance types.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};

use crate::{Cpu, Gpu, Hardware};

const TABLE: &str = include_str!("../data/instances.tsv");

#[derive(Clone, Debug)]
pub struct Instance {
    pub hardware: Hardware,
    pub max_pods: u32,
}

/// An instance type as the config describes it.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct InstanceConfig {
    #[serde(deserialize_with = "cpu")]
    cpu: Cpu,
    vcpu: u32,
    memory_gib: u32,
    gpu: Option<String>,
    gpus: Option<u32>,
    max_pods: Option<u32>,
}

fn cpu<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Cpu, D::Error> {
    let token = String::deserialize(deserializer)?;
    Cpu::parse(&token)
        .ok_or_else(|| serde::de::Error::unknown_variant(&token, &["avx2", "avx512", "amx", "g2", "g3", "g4"]))
}

/// The built-in table, with the config's entries in front.
#[derive(Clone, Debug)]
pub struct Instances(BTreeMap<String, Instance>);

impl Instances {
    pub fn new(extra: &BTreeMap<String, InstanceConfig>) -> Self {
        let configured = extra.iter().map(|(name, it)| {
            let gpu = it.gpu.as_ref().map(|model| Gpu { model: model.to_lowercase(), count: it.gpus.unwrap_or(1) });
            let hardware = Hardware { cpu: it.cpu, vcpu: it.vcpu, memory_gib: it.memory_gib, gpu };
            (
                name.clone(),
                Instance { hardware, max_pods: it.max_pods.unwrap_or(if it.vcpu <= 48 { 234 } else { 737 }) },
            )
        });
        Self(TABLE.lines().filter_map(row).chain(configured).collect())
    }

    pub fn get(&self, name: &str) -> Option<&Instance> {
        self.0.get(name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}

fn row(line: &str) -> Option<(String, Instance)> {
    let mut cells = line.split('\t');
    let (name, cpu) = (cells.next()?, Cpu::parse(cells.next()?)?);
    let (vcpu, memory_gib) = (cells.next()?.parse().ok()?, cells.next()?.parse().ok()?);
    let (model, count) = (cells.next()?, cells.next()?.parse().ok()?);
    let gpu = (count > 0).then(|| Gpu { model: model.to_owned(), count });
    Some((
        name.to_owned(),
        Instance { hardware: Hardware { cpu, vcpu, memory_gib, gpu }, max_pods: cells.next()?.parse().ok()? },
    ))
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_row_of_the_table_is_read() {
        assert!(super::TABLE.lines().skip(1).all(|line| super::row(line).is_some()));
    }
}
