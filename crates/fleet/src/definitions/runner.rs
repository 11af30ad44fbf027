//! A runner's definition.

use osdc_syntax::Span;
use osdc_syntax::yaml::{Node, Scalar};

use super::RUNNER_POD_FLEET;
use super::fields::{Reader, field, whole_number};
use crate::Resources;

const KEYS: [&str; 16] = [
    "name",
    "instance_type",
    "vcpu",
    "memory",
    "gpu",
    "disk_size",
    "node_fleet",
    "runner_class",
    "runner_group",
    "max_runners",
    "proactive_capacity",
    "hud_failure_base_capacity",
    "max_burst_capacity",
    "imex_channels",
    "scheduler_name",
    "fresh_multiplier",
];

#[derive(Debug)]
pub struct RunnerDef<'a> {
    pub module: &'a str,
    pub file_name: &'a str,
    pub node: Node<'a>,
    pub name: &'a Scalar<'a>,
    pub instance_type: &'a Scalar<'a>,
    /// Absent if `vcpu` or `memory` is.
    pub request: Option<Resources>,
    pub gpus: u32,
    pub disk_gib: u32,
    /// `node_fleet`, or else the family of `instance_type`.
    pub fleet: &'a str,
    pub fleet_span: Span,
    pub release: bool,
    /// Its fleet and its GPUs could be read.
    pub is_sound: bool,
}

pub(super) fn family(instance_type: &str) -> &str {
    instance_type.split('.').next().unwrap_or_default()
}

impl<'a> RunnerDef<'a> {
    pub(super) fn read(module: &'a str, file_name: &'a str, root: Node<'a>, reader: &mut Reader) -> Option<Self> {
        reader.only_keys(root, &[&["runner"]], (&KEYS, "under `runner`"));
        reader.require(root, "file", &["runner"]);
        let node = reader.parsed(root, "runner", "a mapping", |node| node.is_mapping().then_some(node));
        let node = reader.essential(node)?;
        reader.only_keys(node, &[&KEYS], (&[], ""));
        reader.require(node, "runner", &KEYS[..4]);
        for key in ["proactive_capacity", "hud_failure_base_capacity", "max_burst_capacity"] {
            reader.count(node, key);
        }
        reader.parsed(node, "max_runners", "at least 1, or a mapping from cluster to that, with a `default`", |cap| {
            let is_cap = |cap: Node<'_>| whole_number(cap).is_some_and(|cap| cap >= 1);
            (is_cap(cap) || field(cap, "default").is_some() && cap.entries().iter().all(|it| is_cap(it.value)))
                .then_some(())
        });
        let expected = format!("a DNS label other than `{RUNNER_POD_FLEET}`");
        let flaws = reader.flaws();
        let fleet =
            reader.parsed(node, "node_fleet", &expected, |fleet| fleet.scalar().filter(|it| is_fleet_name(it.text)));
        let gpus = reader.count(node, "gpu").unwrap_or(0);
        let is_sound = reader.flaws() == flaws;
        let vcpu =
            reader.parsed(node, "vcpu", "a whole number of cores", |it| whole_number(it).filter(|cores| *cores > 0));
        let memory =
            reader.parsed(node, "memory", "a whole number with a unit, such as `64Gi`", |it| mebibytes(it.text()?));
        let disk_gib = reader.count(node, "disk_size").unwrap_or(100);
        let names = reader.text(node, "name").zip(reader.text(node, "instance_type"));
        let (name, instance_type) = reader.essential(names)?;
        Some(Self {
            module,
            file_name,
            node,
            name,
            instance_type,
            request: vcpu
                .zip(memory)
                .map(|(vcpu, memory_mib)| Resources { millicores: 1000 * i64::from(vcpu), memory_mib }),
            gpus,
            disk_gib,
            is_sound,
            fleet: fleet.map_or(family(instance_type.text), |fleet| fleet.text),
            fleet_span: fleet.unwrap_or(instance_type).span,
            release: field(node, "runner_class").and_then(Node::text) == Some("release"),
        })
    }

    pub fn field(&self, key: &str) -> Option<Node<'a>> {
        field(self.node, key)
    }

    pub fn count(&self, key: &str) -> u32 {
        self.field(key).and_then(whole_number).unwrap_or(0)
    }

    /// Where a field's value is, or else the name.
    pub fn span_of(&self, key: &str) -> Span {
        self.field(key).map_or(self.name.span, Node::span)
    }

    /// The warm capacity that exceeds `max_burst_capacity`, which makes the generator skip the runner.
    pub fn capacity_over_burst(&self) -> Option<&'static str> {
        let burst = self.count("max_burst_capacity");
        ["proactive_capacity", "hud_failure_base_capacity"]
            .into_iter()
            .find(|key| burst != 0 && self.count(key) > burst)
    }
}

fn is_fleet_name(name: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    (1..=63).contains(&name.len())
        && name.bytes().all(is_allowed)
        && name.trim_matches('-') == name
        && name != RUNNER_POD_FLEET
}

fn mebibytes(quantity: &str) -> Option<i64> {
    let (digits, unit) = quantity.split_at(quantity.find(|c: char| !c.is_ascii_digit()).unwrap_or(quantity.len()));
    let (base, letter) =
        unit.strip_suffix('i').filter(|it| !it.is_empty()).map_or((1000_i64, unit), |letter| (1024, letter));
    let power = ["", "K", "M", "G", "T"].iter().position(|it| *it == letter)?;
    Some(digits.parse::<i64>().ok()?.checked_mul(base.pow(power as u32))? >> 20)
}
