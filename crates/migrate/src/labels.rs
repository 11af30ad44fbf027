//! From an EC2 label to the OSDC runner that takes its place.

use std::collections::BTreeMap;

use osdc_analysis::Context;
use osdc_fleet::{Fleet, Mapped, Verdict, first_generation};
use osdc_syntax::{Arenas, FileId, lower_case, yaml};

/// Where the translations come from. What a table lacks comes from PyTorch's own, or else is chosen by size.
#[derive(Clone, Debug)]
pub enum LabelSource {
    /// Its `arc.yaml`, if it has one.
    Repository,
    Table(BTreeMap<String, String>),
    FirstGeneration,
}

pub(crate) enum Translation {
    Runner {
        prefix: String,
        name: String,
        /// It does not exist under every prefix that the determinator can pick.
        is_meta_only: bool,
        /// Others of the same size.
        equals: Vec<String>,
    },
    /// The label stays as it is.
    PassThrough,
    Unknown,
}

impl LabelSource {
    /// Reads a file like `arc.yaml`, or a bare mapping from label to label.
    pub fn from_yaml(text: &str, contract: &osdc_contract::Contract) -> Result<Self, String> {
        let arenas = Arenas::default();
        let document = yaml::parse(&arenas.get(), FileId::default(), text, "").map_err(|error| error.message)?;
        let entries =
            document.root.map(|root| root.get(&contract.mapping.table).unwrap_or(root).entries()).unwrap_or_default();
        let pairs = entries
            .iter()
            .map(|it| Some((it.key.text.to_owned(), it.value.text().filter(|name| !name.is_empty())?.to_owned())));
        let table = pairs.collect::<Option<BTreeMap<_, _>>>().filter(|table| !table.is_empty());
        table.map(Self::Table).ok_or_else(|| {
            format!("it must map EC2 labels to OSDC ones, at its top or under `{}`", contract.mapping.table)
        })
    }

    pub(crate) fn translate(&self, cx: &Context<'_>, label: &str) -> Translation {
        let label = &*lower_case(label);
        let (catalogue, usual) = (cx.catalogue, cx.usual_prefix());
        let runner = |target: &str, is_meta_only: bool, equals: Vec<String>| {
            let (prefix, name) = catalogue.split_prefix(target);
            let is_meta_only = is_meta_only
                || !prefix.is_empty()
                || catalogue
                    .osdc
                    .get(name)
                    .is_some_and(|it| !it.clusters.contains_key(&cx.contract.prefixes.foundation));
            // A table may name another fleet's labels, which take no prefix of ours.
            let prefix =
                if prefix.is_empty() && Fleet::of(name, &cx.contract.prefixes) == Fleet::Osdc { usual } else { prefix };
            Translation::Runner { prefix: prefix.to_owned(), name: name.to_owned(), is_meta_only, equals }
        };
        let listed = match self {
            LabelSource::FirstGeneration => {
                let prefix = first_generation::prefix(cx.is_canary()).to_owned();
                let runner = |name| Translation::Runner { prefix, name, is_meta_only: true, equals: Vec::new() };
                return first_generation::from_ec2(label).map_or(Translation::Unknown, runner);
            }
            LabelSource::Table(table) => table.get(label).map(|target| (target.as_str(), false)),
            LabelSource::Repository => match cx.mapping().and_then(|mapping| mapping.get(label)) {
                Some(Mapped::PassThrough) => Some((label, false)),
                Some(Mapped::Osdc { name, meta_only, barred }) => Some((name.text, meta_only || barred)),
                None => None,
            },
        };
        match listed {
            Some((target, _)) if target == label => Translation::PassThrough,
            Some((target, is_meta_only))
                if !matches!(catalogue.judge(&format!("{usual}{target}")), Verdict::Retired { .. }) =>
            {
                runner(target, is_meta_only, Vec::new())
            }
            _ if cx.contract.migration.labels.get(label).is_some_and(|target| target == label) => {
                Translation::PassThrough
            }
            _ => match cx.replacements(label).as_slice() {
                [] => Translation::Unknown,
                [first, equals @ ..] => runner(first, false, equals.iter().map(|name| (*name).to_owned()).collect()),
            },
        }
    }
}
