//! A fleet of nodes, in the present form or the older `nodepool:` one.

use osdc_syntax::yaml::{Node, Scalar};

use super::fields::{Reader, field, head};
use super::runner::family;
use crate::Arch;

const FLEET_KEYS: [&str; 6] = ["name", "arch", "gpu", "exclude_regions", "instances", "release"];
const ENTRY_KEYS: [&str; 13] = [
    "type",
    "weight",
    "node_disk_size",
    "has_nvme",
    "baremetal",
    "capacity_type",
    "capacity_reservation_ids",
    "extra_labels",
    "topology_manager_policy",
    "topology_manager_scope",
    "node_compactor",
    "user_data_script",
    "ami_selector_tags",
];
const OLD_FORM_KEYS: [&str; 7] =
    ["name", "instance_type", "arch", "gpu", "exclude_regions", "max_pods_per_node", "disk_size"];

#[derive(Debug)]
pub struct Pool<'a> {
    pub module: &'a str,
    pub node: Node<'a>,
    pub name: &'a Scalar<'a>,
    /// What a runner's `node_fleet` names. In the old form that is the instance family, which pools may share.
    pub fleet: &'a str,
    pub is_old_form: bool,
    pub arch: Option<Arch>,
    pub gpu: bool,
    pub excluded_regions: Vec<&'a str>,
    pub entries: Vec<PoolEntry<'a>>,
    /// Nothing in it is missing or malformed.
    pub is_sound: bool,
}

#[derive(Debug)]
pub struct PoolEntry<'a> {
    pub node: Node<'a>,
    pub instance_type: &'a Scalar<'a>,
    pub release: bool,
    pub weight: Option<u32>,
    /// Absent on an instance store.
    pub disk_gib: Option<u32>,
}

pub(super) fn read_all<'a>(module: &'a str, root: Node<'a>, reader: &mut Reader) -> Vec<Pool<'a>> {
    let forms = ["fleet", "fleets", "nodepool"];
    let Some((form, node)) = reader.essential(forms.into_iter().find_map(|form| Some((form, field(root, form)?))))
    else {
        reader.malformed(head(root), "this file has no `fleet`, `fleets` or `nodepool`".to_owned());
        return Vec::new();
    };
    reader.only_keys(root, &[&[form]], (&forms, "in a file of its own"));
    let nodes = if form == "fleets" { reader.list(root, form) } else { std::slice::from_ref(&node) };
    nodes.iter().filter_map(|node| read(module, *node, form == "nodepool", reader)).collect()
}

fn read<'a>(module: &'a str, node: Node<'a>, is_old_form: bool, reader: &mut Reader) -> Option<Pool<'a>> {
    let (mut entries, flaws) = (Vec::new(), reader.flaws());
    if is_old_form {
        reader.only_keys(node, &[&OLD_FORM_KEYS, &ENTRY_KEYS[1..]], (&[], ""));
        reader.require(node, "node pool", &OLD_FORM_KEYS[..2]);
        let (pods, disk) =
            (reader.count(node, "max_pods_per_node").unwrap_or(10), reader.count(node, "disk_size").unwrap_or(100));
        entries.extend(PoolEntry::read(
            node,
            "instance_type",
            Some(pods.saturating_mul(disk).saturating_add(100)),
            reader,
        ));
    } else {
        reader.only_keys(node, &[&FLEET_KEYS], (&ENTRY_KEYS, "in each entry of `instances`"));
        reader.require(node, "fleet", &FLEET_KEYS[..2]);
        for list in ["instances", "release"] {
            for entry in reader.list(node, list) {
                reader.only_keys(*entry, &[&ENTRY_KEYS], (&FLEET_KEYS, "in the fleet itself"));
                reader.require(*entry, "entry", &ENTRY_KEYS[..3]);
                entries.extend(
                    PoolEntry::read(*entry, "type", None, reader)
                        .map(|it| PoolEntry { release: list == "release", ..it }),
                );
            }
        }
    }
    let name = reader.text(node, "name");
    let name = reader.essential(name)?;
    let is_arch = |arch: &&str| matches!(*arch, "amd64" | "arm64");
    Some(Pool {
        module,
        node,
        name,
        fleet: if is_old_form { family(entries.first()?.instance_type.text) } else { name.text },
        is_old_form,
        arch: reader.parsed(node, "arch", "`amd64` or `arm64`", |arch| Arch::parse(arch.text().filter(is_arch)?)),
        gpu: reader.flag(node, "gpu"),
        excluded_regions: reader.list(node, "exclude_regions").iter().filter_map(|region| region.text()).collect(),
        entries,
        is_sound: reader.flaws() == flaws,
    })
}

impl<'a> PoolEntry<'a> {
    pub fn is_reserved(&self) -> bool {
        self.field("capacity_type").and_then(Node::text) == Some("reserved")
    }

    fn read(node: Node<'a>, type_key: &str, default_disk: Option<u32>, reader: &mut Reader) -> Option<Self> {
        let (instance_type, disk) =
            (reader.text(node, type_key), reader.count(node, "node_disk_size").or(default_disk));
        Some(Self {
            node,
            instance_type: reader.essential(instance_type)?,
            release: false,
            weight: reader.count(node, "weight"),
            disk_gib: disk.filter(|_| !reader.flag(node, "has_nvme")),
        })
    }

    pub fn field(&self, key: &str) -> Option<Node<'a>> {
        field(self.node, key)
    }
}

impl<'a> Pool<'a> {
    pub fn field(&self, key: &str) -> Option<Node<'a>> {
        field(self.node, key)
    }

    /// Whether it is named after one size, as `c7a-12xl` is.
    pub fn is_sized_tier(&self) -> bool {
        let size = self.fleet.rsplit_once('-').and_then(|(_, size)| size.strip_suffix("xl"));
        size.is_some_and(|size| size.parse::<u32>().is_ok())
    }

    /// The name of the Karpenter NodePool that an entry becomes.
    pub fn node_pool_name(&self, entry: &PoolEntry<'a>) -> String {
        if self.is_old_form {
            return self.name.text.to_owned();
        }
        let split = |entry: &PoolEntry<'a>| entry.instance_type.text.split_once('.').unwrap_or_default();
        let (own_family, size) = split(entry);
        let mut siblings = self.entries.iter().filter(|other| other.release == entry.release).map(split);
        let is_ambiguous = own_family != self.fleet && siblings.any(|other| other.1 == size && other.0 != own_family);
        let family = if is_ambiguous { format!("{own_family}-") } else { String::new() };
        format!("{}-{family}{size}{}", self.fleet, if entry.release { "-release" } else { "" })
    }
}
