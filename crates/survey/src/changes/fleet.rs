//! The runners that a change to the fleet's definitions adds, removes or changes.

use std::collections::{BTreeMap, BTreeSet};

use osdc_analysis::Context;
use osdc_fleet::Price;
use osdc_fleet::definitions::RunnerDef;
use osdc_graph::Origin;
use osdc_report::{escape, plural};
use serde::Serialize;

use super::{ChangeKind, Show, some_of};
use crate::usage::{User, Users};
use crate::{columns, label};

pub(super) const HEADING: [&str; 10] =
    ["", "Runner", "Size", "Pool", "First node", "Jobs on a node", "Idle", "An hour", "Clusters", "Used by"];

/// By name.
pub(super) type Sheets = BTreeMap<String, Sheet>;

/// What the definitions say of one runner.
#[derive(Clone, Default, PartialEq, Serialize)]
pub(super) struct Sheet {
    /// In words. For a scale set that is all which is known.
    size: String,
    vcpu: Option<u32>,
    memory_gib: Option<u32>,
    gpus: Option<u32>,
    pool: Option<String>,
    node: Option<String>,
    jobs_on_node: Option<u32>,
    idle: Option<Idle>,
    price: Option<Price>,
    /// Those that deploy it and can give it a node, each with its prefix.
    clusters: BTreeSet<String>,
}

#[derive(Clone, PartialEq, Serialize)]
struct Idle {
    cpu_percent: i64,
    memory_percent: i64,
    gpus: i64,
    #[serde(skip)]
    words: String,
}

#[derive(Serialize)]
struct Side {
    #[serde(flatten)]
    sheet: Sheet,
    users: Vec<User>,
    /// Their runner is not known, and a file that they read names this one.
    possible_users: Vec<User>,
}

#[derive(Serialize)]
pub(super) struct RunnerChange {
    runner: String,
    change: ChangeKind,
    before: Option<Side>,
    after: Option<Side>,
}

/// Empty unless the repository defines runners itself.
pub(super) fn of(cx: &Context<'_>) -> Sheets {
    let deployed = cx.definitions.deployments().filter(|_| cx.defines_fleet());
    let runners: BTreeMap<&str, &RunnerDef<'_>> = deployed.map(|(_, runner)| (runner.name.text, runner)).collect();
    let mut sheets: Sheets = runners.into_iter().map(|(name, runner)| (name.to_owned(), sheet(cx, runner))).collect();
    for set in cx.scale_sets.all.iter().filter(|set| cx.file_at(set.span).origin == Origin::Local) {
        let Some(name) = &set.name else { continue };
        let parts = [set.describe()].into_iter().chain(set.image.clone()).filter(|part| !part.is_empty());
        sheets.insert(name.clone(), Sheet { size: parts.collect::<Vec<_>>().join(", "), ..Sheet::default() });
    }
    sheets
}

fn sheet<'a>(cx: &Context<'a>, runner: &RunnerDef<'a>) -> Sheet {
    let name = runner.name.text;
    let vcpu = runner.request.map(|it| (it.millicores / 1000) as u32);
    let memory_gib = runner.request.map(|it| (it.memory_mib / 1024) as u32);
    let sizes = [
        vcpu.map(|count| format!("{count} vCPU")),
        memory_gib.map(|count| format!("{count} GiB")),
        (runner.gpus > 0).then(|| plural(runner.gpus as usize, "GPU")),
        Some(format!("{} GiB disk", runner.disk_gib)),
    ];
    let (node, fit) = cx.first_node(name).unzip();
    let idle = fit.flatten().map(|fit| {
        let (cpu_percent, memory_percent) = fit.idle_percent();
        Idle { cpu_percent, memory_percent, gpus: fit.idle_gpus().0, words: label::idle(&fit) }
    });
    let offers = cx.definitions.deployments().filter(|(cluster, other)| {
        let obstacle = || cx.definitions.obstacle(cluster, other, &cx.catalogue.instances, &cx.config.overheads);
        other.name.text == name && obstacle().is_none()
    });
    Sheet {
        size: sizes.into_iter().flatten().collect::<Vec<_>>().join(", "),
        vcpu,
        memory_gib,
        gpus: Some(runner.gpus),
        pool: Some(runner.fleet.to_owned()),
        jobs_on_node: node.as_ref().map(|node| node.jobs),
        price: node.as_ref().and_then(|node| node.price(cx.prices())),
        node: node.map(|node| node.instance_type),
        idle,
        clusters: offers.map(|(cluster, _)| format!("{} ({})", cluster.id.text, cluster.prefix)).collect(),
    }
}

/// Those that are removed come first, and then those that shrink.
pub(super) fn between(before: &Sheets, after: &Sheets) -> Vec<RunnerChange> {
    let names: BTreeSet<&String> = before.keys().chain(after.keys()).collect();
    let side = |sheet: &Sheet| Side { sheet: sheet.clone(), users: Vec::new(), possible_users: Vec::new() };
    let changed = names.into_iter().filter(|name| before.get(*name) != after.get(*name));
    let change = |name: &String| {
        let (before, after) = (before.get(name), after.get(name));
        let change = ChangeKind::of(before, after);
        RunnerChange { runner: name.clone(), change, before: before.map(side), after: after.map(side) }
    };
    let mut changes: Vec<RunnerChange> = changed.map(change).collect();
    changes.sort_by_key(|it| (it.change != ChangeKind::Removed, !it.shrinks()));
    changes
}

impl RunnerChange {
    /// Of a runner that is removed, the users that count are those which still ask for it.
    pub fn add_users(&mut self, before: &[&Users], after: &[&Users]) {
        let before = if self.after.is_none() { after } else { before };
        for (side, all) in [(&mut self.before, before), (&mut self.after, after)] {
            let Some(side) = side else { continue };
            side.users = all.iter().flat_map(|it| it.of_name(&self.runner)).cloned().collect();
            side.possible_users = all.iter().flat_map(|it| it.possibly_of_name(&self.runner)).cloned().collect();
        }
    }

    fn sheets(&self) -> Option<(&Sheet, &Sheet)> {
        Some((&self.before.as_ref()?.sheet, &self.after.as_ref()?.sheet))
    }

    fn shrinks(&self) -> bool {
        let sizes = |it: &Sheet| [it.vcpu, it.memory_gib, it.gpus];
        self.sheets().is_some_and(|(before, after)| sizes(after).into_iter().zip(sizes(before)).any(|(a, b)| a < b))
    }

    fn moves(&self) -> bool {
        self.sheets().is_some_and(|(before, after)| before.pool != after.pool)
    }

    /// In the order of [`HEADING`].
    pub fn cells(&self, show: Show) -> Vec<String> {
        let step = |of: &dyn Fn(&Side) -> Option<String>| {
            let text = match [&self.before, &self.after].map(|side| side.as_ref().map(of)) {
                [Some(before), Some(after)] if before != after => {
                    [before, after].map(|it| it.unwrap_or("none".to_owned())).join(" → ")
                }
                [before, after] => after.or(before).flatten().unwrap_or_default(),
            };
            show.prose(&text)
        };
        vec![
            self.change.sign().to_owned(),
            show.code(&self.runner),
            step(&|it| Some(it.sheet.size.clone())),
            step(&|it| it.sheet.pool.clone()),
            step(&|it| it.sheet.node.clone()),
            step(&|it| it.sheet.jobs_on_node.map(|count| count.to_string())),
            step(&|it| it.sheet.idle.as_ref().map(|idle| idle.words.clone())),
            step(&|it| it.sheet.price.map(|price| price.to_string())),
            self.clusters(show),
            step(&|it| Some(it.describe_users(show))),
        ]
    }

    /// Only what has changed, since the list is long.
    fn clusters(&self, show: Show) -> String {
        let Some((before, after)) = self.sheets() else { return String::new() };
        let only = |lead: &str, a: &Sheet, b: &Sheet| {
            let names = some_of(a.clusters.difference(&b.clusters).map(|name| show.prose(name)), show);
            (!names.is_empty()).then(|| format!("{lead} {names}"))
        };
        let parts = [only("no longer", before, after), only("also", after, before)];
        parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
    }
}

impl Side {
    fn describe_users(&self, show: Show) -> String {
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        for user in &self.users {
            *counts.entry(user.repository.as_deref().unwrap_or("this repository")).or_default() += 1;
        }
        let each = counts.into_iter().map(|(repository, count)| format!("{} of {repository}", plural(count, "job")));
        match (some_of(each, show), self.possible_users.len()) {
            (sure, 0) if sure.is_empty() => "no known job".to_owned(),
            (sure, 0) => sure,
            (sure, count) if sure.is_empty() => format!("perhaps {}", plural(count, "job")),
            (sure, count) => format!("{sure}, and perhaps {count} more"),
        }
    }
}

pub(super) fn headline(changes: &[RunnerChange]) -> String {
    let count = |test: &dyn Fn(&RunnerChange) -> bool| changes.iter().filter(|it| test(it)).count();
    let [added, changed, removed] =
        [ChangeKind::Added, ChangeKind::Changed, ChangeKind::Removed].map(|kind| count(&|it| it.change == kind));
    let detail = match (count(&RunnerChange::moves), count(&RunnerChange::shrinks)) {
        (0, 0) => String::new(),
        (moved, shrunk) => format!(" ({moved} to another pool, {shrunk} to a smaller size)"),
    };
    format!("Runners: {added} to add, {changed} to change{detail}, {removed} to remove.")
}

/// One block a runner, since its row would be too wide for a terminal.
pub(super) fn blocks(changes: &[RunnerChange]) -> String {
    let block = |change: &RunnerChange| {
        let cells = HEADING.into_iter().zip(change.cells(Show::Plain)).skip(2).filter(|(_, cell)| !cell.is_empty());
        let rows: Vec<_> = cells.map(|(heading, cell)| vec![heading.to_lowercase(), cell]).collect();
        format!("{} {}\n{}", change.change.sign(), escape::line(&change.runner), columns::lines(4, &rows))
    };
    changes.iter().map(block).collect::<String>() + &headline(changes) + "\n"
}
