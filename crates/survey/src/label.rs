//! What a label is, and which labels meet a need.

use std::collections::BTreeSet;

use osdc_analysis::Context;
use osdc_contract::{RunnerFact, RunnerKind};
use osdc_fleet::scale_sets::ScaleSet;
use osdc_fleet::{Fit, Fleet, LabelFlaw, OsdcName, Prices, Provenance, Verdict, Wanted};
use osdc_report::{escape, plural};
use osdc_syntax::nearest;

use crate::columns;

pub struct LabelAnswer {
    pub text: String,
    /// False if no runner has the label, or meets the need.
    pub found: bool,
}

fn source(provenance: &Provenance, definitions: String) -> String {
    match provenance {
        Provenance::BuiltIn(date) => format!("the built-in table of {date}"),
        Provenance::Definitions => definitions,
    }
}

pub fn explain(cx: &Context<'_>, label: &str) -> LabelAnswer {
    let (catalogue, label) = (cx.catalogue, &label.to_ascii_lowercase());
    if cx.fleet_of(label) == Fleet::Arc {
        return LabelAnswer { text: scale_sets(cx, label), found: true };
    }
    let (prefix, name) = catalogue.split_prefix(label);
    let (verdict, fleet) = (catalogue.judge(label), catalogue.fleet(label));
    let mut rows = vec![("fleet", fleet.as_str().to_owned())];
    let like = nearest(label, own_labels(cx, catalogue.may_be_scale_set(label)));
    let like = like.map(|like| format!("; the nearest is {like}")).unwrap_or_default();
    rows.extend(trouble(cx, &verdict).map(|text| ("status", text + &like)));
    rows.extend(catalogue.hardware(label).map(|hardware| ("hardware", hardware.to_string())));
    rows.extend(price(cx, label).map(|text| ("an hour", text)));
    if fleet == Fleet::Osdc {
        rows.extend(osdc_rows(cx, prefix, name));
    } else {
        let bare = cx.contract.prefixes.strip_ec2(label);
        rows.extend(catalogue.ec2.get(bare).map(|runner| ("instance", runner.instance_type.clone())));
        let mapped = cx.mapping().and_then(|mapping| mapping.entries().find(|(key, _)| key.text == bare));
        rows.extend(mapped.map(|(_, target)| {
            (cx.contract.files.mapping.rsplit('/').next().unwrap_or_default(), target.text.to_owned())
        }));
        let equivalents: Vec<String> = cx.replacements(bare).iter().map(|name| catalogue.usual_label(name)).collect();
        rows.extend((!equivalents.is_empty()).then(|| ("on OSDC", equivalents.join(" or "))));
        let file = cx.contract.files.ec2_catalogues.first().and_then(|path| path.rsplit('/').next());
        let definitions = format!("{}'s {}", cx.contract.repositories.shared_name(), file.unwrap_or("definitions"));
        rows.extend((fleet == Fleet::Ec2).then(|| ("source", source(&catalogue.ec2_source, definitions))));
    }
    let rows: Vec<Vec<String>> = rows.into_iter().map(|(key, value)| vec![key.to_owned(), value]).collect();
    let mut text = format!("{}\n{}", escape::line(label), columns::lines(2, &rows));
    text += &nodes(cx, prefix, name);
    let is_bare_name = verdict == Verdict::MissingPrefix && catalogue.osdc.contains_key(label);
    LabelAnswer {
        text,
        found: is_bare_name || verdict == Verdict::Exists || verdict == Verdict::Unchecked && fleet != Fleet::Other,
    }
}

fn own_labels<'a>(cx: &Context<'a>, is_wanted: bool) -> impl Iterator<Item = &'a str> {
    let sets = if is_wanted { cx.scale_sets.all.as_slice() } else { &[] };
    sets.iter().flat_map(ScaleSet::labels)
}

/// Each scale set that has the label, or else what the config says of it.
fn scale_sets(cx: &Context<'_>, label: &str) -> String {
    let describe = |set: &ScaleSet| {
        let container = if set.facts.has(RunnerFact::NeedsContainer) { "required" } else { "not required" };
        let docker = set.kind.map(|kind| match kind {
            RunnerKind::Dind => "yes",
            _ if set.facts.has(RunnerFact::NoDocker) => "none",
            _ => "may be at hand",
        });
        let rows = [
            ("fleet", Some(Fleet::Arc.as_str().to_owned())),
            ("mode", set.kind.map(|kind| kind.as_str().to_owned())),
            ("container", set.facts.has(RunnerFact::Hooks).then(|| container.to_owned())),
            ("docker", docker.map(String::from)),
            ("serves", set.scope.name().map(String::from)),
            ("group", set.group.clone()),
            ("image", set.image.clone()),
            ("arch", set.arch.map(|arch| arch.to_string())),
            ("size", Some(set.resources.join(", ")).filter(|text| !text.is_empty())),
            ("source", Some(cx.place_of(set.span))),
        ];
        let stated = rows.into_iter().filter_map(|(key, value)| Some(vec![key.to_owned(), value?]));
        columns::lines(2, &stated.collect::<Vec<_>>())
    };
    let mut blocks: Vec<String> = cx.scale_sets_with(label).into_iter().map(describe).collect();
    if blocks.is_empty() {
        let mode = cx.machine_of(label).unwrap_or("not stated".to_owned());
        let rows = [["fleet", Fleet::Arc.as_str()], ["mode", &mode], ["source", "`runners.pods` in the config"]];
        blocks.push(columns::lines(2, &rows.map(|row| row.map(String::from).to_vec())));
    }
    format!("{}\n{}", escape::line(label), blocks.join("\n"))
}

fn price(cx: &Context<'_>, label: &str) -> Option<String> {
    let basis = |instance_type: &str| match cx.prices().configured(instance_type) {
        Some(_) => "at the config's rate".to_owned(),
        None => format!("at the on-demand rate of {}", Prices::date()),
    };
    let Some((node, _)) = cx.first_node(label) else {
        let runner = cx.catalogue.ec2.get(cx.contract.prefixes.strip_ec2(label))?;
        return Some(format!("{}, {}", cx.price_of(label)?, basis(&runner.instance_type)));
    };
    let instance_type = &node.instance_type;
    let share = if node.jobs == 1 { "alone".to_owned() } else { format!("as one of {} jobs", node.jobs) };
    match node.price(cx.prices()) {
        Some(price) => Some(format!("{price}, {share} on one {instance_type} {}", basis(instance_type))),
        None => node.is_reserved.then(|| format!("no price, since its {instance_type} is reserved")),
    }
}

/// What a node that is full of one runner's jobs leaves idle.
pub(crate) fn idle(fit: &Fit) -> String {
    let (cpu, memory) = fit.idle_percent();
    match fit.idle_gpus() {
        (_, 0) => format!("{cpu}% of CPU and {memory}% of memory"),
        (idle, all) => format!("{cpu}% of CPU, {memory}% of memory and {idle} of {}", plural(all as usize, "GPU")),
    }
}

fn trouble(cx: &Context<'_>, verdict: &Verdict) -> Option<String> {
    let hint =
        |label: &Option<String>| label.as_ref().map(|label| format!("; the nearest is {label}")).unwrap_or_default();
    Some(match verdict {
        Verdict::Exists => return None,
        Verdict::Unchecked => "in no catalogue, so it cannot be checked".to_owned(),
        Verdict::MissingPrefix => format!("needs a prefix such as `{}` in `runs-on`", cx.contract.prefixes.usual),
        Verdict::Retired { since: Some(day), replacement } if cx.is_to_come(day) => {
            format!("to be retired on {day}{}", hint(replacement))
        }
        Verdict::Retired { since, replacement } => {
            format!(
                "retired{}{}",
                since.as_ref().map(|day| format!(" on {day}")).unwrap_or_default(),
                hint(replacement)
            )
        }
        Verdict::Unknown { flaw: LabelFlaw::Malformed(cause), nearest } => {
            format!("malformed: {cause}{}", hint(nearest))
        }
        Verdict::Unknown { nearest, .. } => format!("no listed runner has this label{}", hint(nearest)),
    })
}

fn osdc_rows(cx: &Context<'_>, prefix: &str, name: &str) -> Vec<(&'static str, String)> {
    let (catalogue, mut rows) = (cx.catalogue, Vec::new());
    if let Ok(parsed) = OsdcName::parse(name) {
        rows.extend(
            (catalogue.hardware(name).as_ref() != Some(&parsed.hardware))
                .then(|| ("name says", parsed.hardware.to_string())),
        );
        let traits = [
            (parsed.release, "for protected refs only"),
            (parsed.whole_node, "a node to itself"),
            (parsed.fabric, "GPU fabric"),
        ];
        rows.extend(traits.iter().filter(|(has, _)| *has).map(|(_, text)| ("kind", (*text).to_owned())));
    }
    let offers = catalogue.osdc.get(name).into_iter().flat_map(|runner| &runner.clusters);
    rows.extend(offers.map(|(own, clusters)| {
        let clusters = if clusters.is_empty() { "clusters that are not known".to_owned() } else { clusters.join(", ") };
        (if own == prefix { "clusters" } else { "also as" }, format!("{own}{name} on {clusters}"))
    }));
    let mapped =
        cx.mapping().into_iter().flat_map(|mapping| mapping.entries()).filter(|(_, target)| target.text == name);
    let mut replaced: Vec<&str> = mapped.map(|(key, _)| key.text).collect();
    if replaced.is_empty() {
        replaced
            .extend(catalogue.ec2.keys().map(String::as_str).filter(|label| cx.replacements(label).contains(&name)));
    }
    rows.extend((!replaced.is_empty()).then(|| ("for EC2's", replaced.join(", "))));
    let definitions = format!("{}'s definitions", cx.contract.repositories.fleet_name());
    rows.push(("source", source(&catalogue.osdc_source, definitions)));
    rows
}

/// The path from the label to each cluster, its fleet and its candidate nodes.
fn nodes(cx: &Context<'_>, prefix: &str, name: &str) -> String {
    let (definitions, instances, overheads) = (cx.definitions, &cx.catalogue.instances, &cx.config.overheads);
    let mut text = String::new();
    for (cluster, runner) in definitions
        .deployments()
        .filter(|(it, runner)| runner.name.text == name && (prefix.is_empty() || it.prefix == prefix))
    {
        let obstacle =
            definitions.obstacle(cluster, runner, instances, overheads).map(|cause| format!(": no node, as {cause}"));
        let heading = format!(
            "{} ({}) → fleet {}{}",
            cluster.id.text,
            cluster.region,
            runner.fleet,
            obstacle.as_deref().unwrap_or_default()
        );
        text += &format!("\n  {}\n", escape::line(&heading));
        let rows =
            definitions.candidates(cluster, runner).into_iter().filter(|_| obstacle.is_none()).map(|candidate| {
                let fit = candidate.fit(runner, instances, overheads, cluster.node_costs());
                let usable = fit.as_ref().filter(|_| !candidate.is_blocked_by_numa(runner, instances));
                let price = match usable.and_then(|fit| candidate.node(fit).price(cx.prices())) {
                    Some(price) => format!("{price} for an hour of a job"),
                    None if candidate.entry.is_reserved() => "reserved".to_owned(),
                    None => String::new(),
                };
                let (jobs, detail) = match fit {
                    None => ("unchecked".to_owned(), "unknown instance type".to_owned()),
                    Some(_) if candidate.is_blocked_by_numa(runner, instances) => {
                        ("0 jobs".to_owned(), "single-numa-node".to_owned())
                    }
                    Some(fit) if fit.jobs() == 0 => ("0 jobs".to_owned(), fit.to_string()),
                    Some(fit) => (plural(fit.jobs() as usize, "job"), format!("{} idle", idle(&fit))),
                };
                let weight = candidate.entry.weight.map(|weight| format!("weight {weight}")).unwrap_or_default();
                vec![candidate.entry.instance_type.text.to_owned(), weight, jobs, detail, price]
            });
        text += &columns::lines(4, &rows.collect::<Vec<_>>());
    }
    text
}

/// The smallest labels that meet a need, or all labels if there is none.
pub fn list(cx: &Context<'_>, wanted: Option<&Wanted>) -> LabelAnswer {
    let catalogue = cx.catalogue;
    let names =
        wanted.map_or_else(|| catalogue.osdc.keys().map(String::as_str).collect(), |wanted| catalogue.smallest(wanted));
    let row = |name: &&str| {
        let runner = catalogue.osdc.get(*name);
        let usual = runner.map_or("", |runner| runner.main_prefix(&catalogue.prefixes));
        let prefixes = runner.into_iter().flat_map(|runner| runner.clusters.keys().map(String::as_str));
        let others: Vec<&str> = prefixes.filter(|prefix| *prefix != usual).collect();
        let also = if others.is_empty() { String::new() } else { format!("also under {}", others.join(", ")) };
        vec![format!("{usual}{name}"), catalogue.hardware(name).map(|it| it.to_string()).unwrap_or_default(), also]
    };
    let mut text = columns::lines(0, &names.iter().map(row).collect::<Vec<_>>());
    match names.len() {
        0 => text += "No OSDC runner has all of that. `osdc-lint label` lists them all.\n",
        count if count > 1 && wanted.is_some() => {
            text += &format!("These {count} are equal in size, so the choice is yours.\n")
        }
        _ => {}
    }
    let own: BTreeSet<&str> = own_labels(cx, wanted.is_none()).collect();
    if !own.is_empty() {
        let row = |label: &str| {
            let served: BTreeSet<&str> = cx.scale_sets_with(label).iter().filter_map(|set| set.scope.name()).collect();
            let served = served.into_iter().map(|name| format!("for {name}")).collect::<Vec<_>>().join(", ");
            vec![label.to_owned(), served, cx.machine_of(label).unwrap_or_default()]
        };
        text += &format!("\nScale sets:\n{}", columns::lines(0, &own.into_iter().map(row).collect::<Vec<_>>()));
    }
    LabelAnswer { text, found: !names.is_empty() }
}
