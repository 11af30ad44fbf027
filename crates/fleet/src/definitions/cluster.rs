//! `clusters.yaml`.

use osdc_syntax::yaml::{Node, Scalar};

use super::ModuleKind;
use super::fields::{Reader, field};
use crate::scale_sets::Audience;

const RUNNER_SETTINGS: [&str; 7] = [
    "github_config_url",
    "additional_orgs",
    "github_secret_name",
    "runner_name_prefix",
    "runner_group",
    "scheduler_name",
    "capacity_aware_fresh_multiplier",
];
/// A cluster also holds the settings of modules that we know nothing of, so only near misses of these are reported.
const CLUSTER_KEYS: [&str; 5] = ["region", "modules", "arc-runners", "pause_runners", "proactive_capacity_max"];

#[derive(Debug)]
pub struct Cluster<'a> {
    pub id: &'a Scalar<'a>,
    pub node: Node<'a>,
    defaults: Option<Node<'a>>,
    pub region: &'a str,
    /// In the order of deployment.
    pub modules: Vec<&'a Scalar<'a>>,
    /// Its `arc-runners` block, or else that of the defaults. The two are not merged.
    settings: Option<Node<'a>>,
    pub prefix: &'a str,
    pub paused: bool,
}

pub(super) fn read_all<'a>(root: Node<'a>, reader: &mut Reader) -> Vec<Cluster<'a>> {
    reader.require(root, "file", &["clusters"]);
    let clusters =
        reader.parsed(root, "clusters", "a mapping", |it| it.is_mapping().then(|| it.entries())).unwrap_or_default();
    let defaults = field(root, "defaults");
    clusters.iter().map(|entry| read(entry.key, entry.value, defaults, reader)).collect()
}

fn read<'a>(id: &'a Scalar<'a>, node: Node<'a>, defaults: Option<Node<'a>>, reader: &mut Reader) -> Cluster<'a> {
    let holder = |key| if field(node, key).is_some() { node } else { defaults.unwrap_or(node) };
    let settings = field(holder("arc-runners"), "arc-runners");
    reader.require(holder("region"), "cluster", &["region"]);
    reader.count(node, "proactive_capacity_max");
    let before = reader.defects.len();
    reader.only_keys(node, &[&CLUSTER_KEYS], (&RUNNER_SETTINGS, "under `arc-runners`"));
    let is_doubtful = |defect: &super::Defect| {
        let key = node.entries().iter().find(|entry| entry.key.span == defect.span).map_or("", |entry| entry.key.text);
        let is_near_miss =
            matches!(defect.kind, super::DefectKind::UnknownKey { nearest: Some(_) }) && ModuleKind::of(key).is_none();
        !is_near_miss && !RUNNER_SETTINGS.contains(&key)
    };
    reader.defects.extract_if(before.., |defect| is_doubtful(defect)).for_each(drop);
    let cluster = Cluster {
        id,
        node,
        defaults,
        region: reader.text(holder("region"), "region").map_or("", |region| region.text),
        modules: reader.list(holder("modules"), "modules").iter().filter_map(|module| module.scalar()).collect(),
        settings,
        prefix: settings.and_then(|it| field(it, "runner_name_prefix")?.text()).unwrap_or_default(),
        paused: reader.flag(holder("pause_runners"), "pause_runners"),
    };
    settings
        .inspect(|settings| reader.only_keys(*settings, &[&RUNNER_SETTINGS], (&CLUSTER_KEYS, "in the cluster itself")));
    if cluster.modules_of(ModuleKind::Runners).next().is_some() && cluster.setting("github_config_url").is_none() {
        reader.malformed(id.span, format!("`{}` has runners but no `arc-runners.github_config_url`", id.text));
    }
    cluster
}

impl<'a> Cluster<'a> {
    pub fn lists(&self, module: &str) -> bool {
        self.modules.iter().any(|listed| listed.text == module)
    }

    /// Where a module is in the order of deployment.
    pub fn position(&self, module: &str) -> Option<usize> {
        self.modules.iter().position(|listed| listed.text == module)
    }

    pub fn modules_of(&self, kind: ModuleKind) -> impl Iterator<Item = &'a Scalar<'a>> {
        self.modules.iter().copied().filter(move |module| ModuleKind::of(module.text) == Some(kind))
    }

    /// A key of its `arc-runners` block.
    pub fn setting(&self, key: &str) -> Option<&'a Scalar<'a>> {
        field(self.settings?, key)?.scalar()
    }

    /// Whose jobs its runners take. Without an address that can be read, that may be anyone's.
    pub fn scopes(&self) -> Vec<Audience> {
        let others = self.settings.and_then(|it| field(it, "additional_orgs")).map(Node::items).unwrap_or_default();
        let holders = [self.settings].into_iter().chain(others.iter().copied().map(Some));
        let address = |holder: Option<Node<'a>>| field(holder?, "github_config_url")?.text();
        holders.map(|holder| address(holder).map_or(Audience::Any, Audience::of)).collect()
    }

    /// The reservations that it gives to a pool module, which replace those in the module's own files.
    pub fn reservations(&self, module: &str) -> Option<Node<'a>> {
        [Some(self.node), self.defaults]
            .into_iter()
            .find_map(|owner| field(field(owner?, module)?, "capacity_reservation_ids"))
    }
}
