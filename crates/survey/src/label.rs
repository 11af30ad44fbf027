//! What a label is, and which labels meet a need.

use osdc_analysis::Context;
use osdc_fleet::{Catalogue, Fleet, LabelFlaw, OsdcName, Provenance, Verdict, Wanted};
use osdc_report::escape;

use crate::columns;

pub struct Answer {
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

pub fn explain(cx: &Context<'_>, label: &str) -> Answer {
    let (catalogue, label) = (cx.catalogue, &label.to_ascii_lowercase());
    let (prefix, name) = catalogue.split_prefix(label);
    let (verdict, fleet) = (catalogue.judge(label), catalogue.fleet(label));
    let mut rows = vec![("fleet", fleet.as_str().to_owned())];
    rows.extend(trouble(cx, &verdict).map(|text| ("status", text)));
    rows.extend(catalogue.hardware(label).map(|hardware| ("hardware", hardware.to_string())));
    if fleet == Fleet::Osdc {
        rows.extend(osdc_rows(cx, prefix, name));
    } else {
        let bare = cx.contract.prefixes.strip_ec2(label);
        rows.extend(catalogue.ec2.get(bare).map(|runner| ("instance", runner.instance_type.clone())));
        let mapped = cx.shared.mapping.and_then(|mapping| mapping.entries().find(|(key, _)| key.text == bare));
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
    Answer {
        text,
        found: is_bare_name || verdict == Verdict::Exists || verdict == Verdict::Unchecked && fleet != Fleet::Other,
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
        cx.shared.mapping.iter().flat_map(|mapping| mapping.entries()).filter(|(_, target)| target.text == name);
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
                let (jobs, detail) = match candidate.fit(runner, instances, overheads, cluster.node_costs()) {
                    None => ("unchecked".to_owned(), "unknown instance type".to_owned()),
                    Some(_) if candidate.is_blocked_by_numa(runner, instances) => {
                        ("0 jobs".to_owned(), "single-numa-node".to_owned())
                    }
                    Some(fit) if fit.jobs() == 0 => ("0 jobs".to_owned(), fit.to_string()),
                    Some(fit) => {
                        let (cpu, memory) = fit.idle_percent();
                        (
                            osdc_report::plural(fit.jobs() as usize, "job"),
                            format!("{cpu}% of CPU and {memory}% of memory idle"),
                        )
                    }
                };
                let weight = candidate.entry.weight.map(|weight| format!("weight {weight}")).unwrap_or_default();
                vec![candidate.entry.instance_type.text.to_owned(), weight, jobs, detail]
            });
        text += &columns::lines(4, &rows.collect::<Vec<_>>());
    }
    text
}

/// The smallest labels that meet a need, or all labels if there is none.
pub fn list(catalogue: &Catalogue, wanted: Option<&Wanted>) -> Answer {
    let names =
        wanted.map_or_else(|| catalogue.osdc.keys().map(String::as_str).collect(), |wanted| catalogue.smallest(wanted));
    let row = |name: &&str| {
        let prefixes = catalogue
            .osdc
            .get(*name)
            .map(|runner| runner.clusters.keys().cloned().collect::<Vec<_>>())
            .unwrap_or_default();
        let usual =
            prefixes.iter().min_by_key(|prefix| **prefix != catalogue.prefixes.usual).cloned().unwrap_or_default();
        let others: Vec<String> = prefixes.into_iter().filter(|prefix| *prefix != usual).collect();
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
    Answer { text, found: !names.is_empty() }
}
