//! The runners that exist, and which of them a label, a pool or a GPU stands for.

use std::collections::{BTreeMap, BTreeSet};

use osdc_analysis::Context;
use osdc_fleet::{Fleet, Verdict};

use super::{UsedRunner, Users};

const NAMES_OFFERED: usize = 3;

pub struct Inventory {
    /// By name.
    pub(super) runners: BTreeMap<String, ListedRunner>,
    /// Those that no runner is in count too.
    pools: BTreeSet<String>,
    subject: Option<Asked>,
}

pub(super) struct ListedRunner {
    pub runner: UsedRunner,
    pub machine: Option<String>,
    pub pool: Option<String>,
}

/// What was asked for, and what the catalogue makes of it as a label.
struct Asked {
    runner: UsedRunner,
    verdict: Verdict,
}

pub(super) enum Sought<'i> {
    /// With a prefix, which must match.
    Label(&'i str),
    /// Under any prefix.
    Name(&'i str),
    Pool(&'i str),
    Gpu(&'i str),
}

impl Inventory {
    pub fn of(cx: &Context<'_>, subject: Option<&str>) -> Self {
        let catalogue = cx.catalogue;
        let osdc =
            catalogue.osdc.iter().map(|(name, runner)| format!("{}{name}", runner.main_prefix(&catalogue.prefixes)));
        let scale_sets = cx.scale_sets.all.iter().flat_map(|set| set.labels()).map(String::from);
        let listed = |label: String| {
            let runner = UsedRunner::of(cx, &label);
            let defined = cx.definitions.runners.iter().find(|it| it.name.text == runner.name);
            let pool = defined.map(|it| it.fleet.to_owned()).or_else(|| Some(cx.first_node(&label)?.0.pool));
            (runner.name.clone(), ListedRunner { machine: cx.machine_of(&label), pool, runner })
        };
        // Those who keep scale sets of their own have no use for a list of PyTorch's idle runners.
        let is_other_fleet = subject.is_none() && !cx.scale_sets.all.is_empty() && cx.definitions.runners.is_empty();
        let of_pytorch = osdc.chain(catalogue.ec2.keys().cloned()).filter(|_| !is_other_fleet);
        let runners: BTreeMap<_, _> = of_pytorch.chain(scale_sets).map(listed).collect();
        let defined = cx.definitions.pools.iter().map(|pool| pool.fleet.to_owned());
        Self {
            pools: runners.values().filter_map(|it| it.pool.clone()).chain(defined).collect(),
            runners,
            subject: subject.map(|text| Asked { runner: UsedRunner::of(cx, text), verdict: catalogue.judge(text) }),
        }
    }

    /// Nothing if all runners were asked for. The error has the nearest names.
    pub(super) fn subject(&self, users: &Users) -> Result<Option<Sought<'_>>, String> {
        let Some(Asked { runner, verdict }) = &self.subject else { return Ok(None) };
        let text = runner.label.as_str();
        let used = || users.uses.iter().map(|it| &it.runner).chain(users.mentions.iter().map(|it| &it.runner));
        let all = || self.runners.values().map(|it| &it.runner).chain(used());
        let exists = matches!(verdict, Verdict::Exists | Verdict::Retired { .. }) || runner.fleet == Fleet::GitHub;
        Ok(Some(match () {
            _ if self.pools.contains(text) => Sought::Pool(text),
            _ if all().any(|it| it.gpu.as_deref() == Some(text)) => Sought::Gpu(text),
            _ if all().any(|it| it.name == text) => Sought::Name(text),
            _ if exists || all().any(|it| it.label == text) => Sought::Label(text),
            _ => {
                let names = all().flat_map(|it| [Some(&it.label), Some(&it.name), it.gpu.as_ref()]).flatten();
                let nearest = osdc_syntax::closest(text, names.chain(&self.pools).map(String::as_str), NAMES_OFFERED);
                return Err(format!(
                    "`{text}` is no label, pool or GPU; the nearest are `{}`, and `osdc-lint usage` lists them all",
                    nearest.join("`, `")
                ));
            }
        }))
    }

    pub(super) fn covers(&self, subject: &Sought<'_>, runner: &UsedRunner) -> bool {
        match *subject {
            Sought::Label(label) => runner.label == label,
            Sought::Name(name) => runner.name == name,
            Sought::Pool(pool) => self.runners.get(&runner.name).is_some_and(|it| it.pool.as_deref() == Some(pool)),
            Sought::Gpu(model) => runner.gpu.as_deref() == Some(model),
        }
    }
}

impl Sought<'_> {
    pub fn describe(&self) -> String {
        match self {
            Sought::Label(label) | Sought::Name(label) => format!("`{label}`"),
            Sought::Pool(pool) => format!("the pool `{pool}`"),
            Sought::Gpu(model) => format!("{} GPUs", model.to_uppercase()),
        }
    }
}
