//! Gives a job its OSDC labels, wherever it or its callers wrote the EC2 ones.

use std::collections::BTreeMap;

use osdc_analysis::Context;
use osdc_analysis::playbook::UNKNOWN_LABEL;
use osdc_fleet::Fleet;
use osdc_flow::Hole;
use osdc_graph::Job;
use osdc_syntax::Span;
use osdc_syntax::edit::New;
use osdc_syntax::yaml::{Entry, Node};

use super::scene::Scene;
use crate::labels::Translation;
use crate::machine_labels::{MachineLabel, ec2_name, no_runner_like, prefixes_in};
use crate::work::{Progress, Stop, Work, hold};

pub(super) fn has_ec2_label<'a>(cx: &Context<'a>, scene: &Scene<'_, 'a>, job: &Job<'a>) -> bool {
    scene.labels(job).iter().any(|label| ec2_name(cx, &label.shown()).is_some())
}

fn machines<'a>(work: &Work<'a>, scene: &Scene<'_, 'a>) -> Progress<Vec<MachineLabel<'a>>> {
    let (cx, mut machines, mut other, mut kept) = (&work.cx, Vec::new(), None, None);
    let mut is_computed = false;
    for label in scene.labels(work.job).iter().filter(|label| !label.is_empty()) {
        let shown = label.shown();
        let stays = |name| matches!(scene.request.labels.translate(cx, name), Translation::PassThrough);
        match label.holes().next() {
            // A caller that we cannot see, or a person at dispatch, has to change their own text.
            Some(Hole::Input) => {}
            Some(_) => is_computed |= cx.catalogue.split_prefix(&shown).0.is_empty(),
            None if ec2_name(cx, &shown).is_some_and(stays) => kept = Some(label),
            None => match MachineLabel::of(cx, *label).map_err(|stop| with_lines(work, stop))? {
                Some(machine) => machines.extend((!machines.contains(&machine)).then_some(machine)),
                None if cx.catalogue.fleet(&shown) == Fleet::Osdc => {}
                None => other = Some(label),
            },
        }
    }
    match (machines.is_empty(), kept, other) {
        (true, Some(label), _) => Err(Stop::Skip(Some(format!("the mapping keeps `{label}` as it is")))),
        // Whoever asked for this job wants to hear why it is left.
        (true, _, Some(label)) => {
            Err(Stop::Skip(scene.request.names(work.job).then(|| no_runner_like(&label.shown()))))
        }
        _ if is_computed => hold("its label is made at run time").map_err(|stop| with_lines(work, stop)),
        (true, ..) => Err(Stop::Skip(None)),
        (_, Some(label), _) | (_, _, Some(label)) => {
            hold(format!("some of its rows run on `{label}`, which is not a pod; split the job first"))
        }
        _ => Ok(machines),
    }
}

/// Adds to a reason where the labels stand that a script makes the job's from.
fn with_lines(work: &Work<'_>, stop: Stop) -> Stop {
    const MAX_NAMED: usize = 3;
    let (Stop::Hold(reason), cx) = (&stop, &work.cx) else { return stop };
    let labels = cx.mentioned_labels(work.workflow, work.job).into_iter();
    let own = labels.filter(|it| cx.is_local(it.span) && ec2_name(cx, &it.label).is_some());
    let mut places: Vec<String> = own.map(|it| format!("`{}` at {}", it.label, cx.place_of(it.span))).collect();
    if places.len() > MAX_NAMED {
        let rest = places.split_off(MAX_NAMED).len();
        places.push(format!("{rest} more"));
    }
    if places.is_empty() { stop } else { Stop::Hold(format!("{reason}; change {}", places.join(" and "))) }
}

/// Rewrites each label that reaches `entry`, a `runs-on` or a call's runner, and gives the new ones.
pub(super) fn relabel<'a>(work: &mut Work<'a>, scene: &Scene<'_, 'a>, entry: &'a Entry<'a>) -> Progress<Vec<String>> {
    let machines = machines(work, scene)?;
    if entry.value.get("group").is_some() {
        return hold("it names a runner group, which OSDC's runners are not in");
    }
    let mut renamed: BTreeMap<&str, String> = BTreeMap::new();
    for machine in &machines {
        work.companions.extend(scene.users(machine.place));
        if !renamed.contains_key(machine.name) {
            let (prefix, name) = work.runner_for(machine.name, &scene.request.labels.translate(&work.cx, machine.name));
            renamed.insert(machine.name, prefix + &name);
        }
    }
    single_label(work, entry, &machines, &renamed)?;
    machines.iter().try_for_each(|machine| drop_companions(work, scene, entry, machine))?;
    for machine in &machines {
        work.relabel(machine.name, machine.with_prefix(&work.cx), &renamed[machine.name])?;
    }
    if let Some(scalar) = entry.value.scalar().filter(|scalar| scalar.template().is_some_and(|it| it.parts.len() > 1)) {
        let mut prefixes = prefixes_in(&work.cx, scalar).map(|range| scalar.at(range));
        let prefix = prefixes.find(|it| it.range.start == 0 && !work.has_replaced(it.span()));
        work.change("drop the EC2 prefix", prefix.map(|prefix| work.editor().replace_part(prefix, "")))?;
    }
    for machine in &machines {
        for place in work.cx.other_mentions(work.job, machine.place, machine.name) {
            work.relabel(machine.name, place, &renamed[machine.name])?;
        }
    }
    Ok(renamed.into_values().filter(|label| label != UNKNOWN_LABEL).collect())
}

/// An OSDC runner has one label, so `[self-hosted, x]` becomes `x`.
fn single_label<'a>(
    work: &mut Work<'a>,
    entry: &'a Entry<'a>,
    machines: &[MachineLabel<'a>],
    renamed: &BTreeMap<&str, String>,
) -> Progress {
    let (list, editor) = (entry.value.get("labels").unwrap_or(entry.value), work.editor());
    let machine_in = |item: &Node<'a>| machines.iter().find(|machine| machine.place.scalar.span == item.span());
    let (kept, others): (Vec<_>, Vec<_>) =
        list.items().iter().enumerate().partition(|(_, item)| machine_in(item).is_some() || item.literal().is_none());
    let only = match kept[..] {
        _ if list.items().len() < 2 => return Ok(()),
        [(_, only)] if only.literal().is_some() || machine_in(only).is_none() => only,
        _ => return hold("`runs-on` has several labels, and an OSDC runner has one"),
    };
    // A list with comments in it stays a list, so that they stay too.
    let text = &work.cx.file_at(entry.span).text[entry.span.range()];
    if text.contains('#') {
        return work.change("ask for one label only", others.iter().map(|(index, _)| editor.remove_item(list, *index)));
    }
    let (description, text) = match machine_in(only).map(|machine| (machine.name, &renamed[machine.name])) {
        Some((old, new)) => (format!("run on `{new}` alone, instead of `{old}`"), new.as_str()),
        None => ("ask for one label only".to_owned(), only.text().unwrap_or_default()),
    };
    work.change(description, [editor.replace_value(work.job.node, entry, &New::text(text))])
}

/// The same for a list that a matrix holds.
fn drop_companions<'a>(
    work: &mut Work<'a>,
    scene: &Scene<'_, 'a>,
    entry: &Entry<'a>,
    machine: &MachineLabel<'a>,
) -> Progress {
    let span = machine.place.scalar.span;
    let is_in_list = |run: &osdc_flow::Run<'a>| {
        run.labels.len() > 1 && run.label().pieces.iter().any(|it| it.at == Some(machine.place))
    };
    let run = scene.runs(work.job).iter().find(|(_, run)| !entry.span.contains(span) && is_in_list(run));
    let Some(((_, run), list)) = run.zip(work.job.node.get("strategy").and_then(|it| list_with(it, span))) else {
        return Ok(());
    };
    if list.items().len() != run.labels.len() {
        return Ok(());
    }
    let others = list.items().iter().enumerate().filter(|(_, item)| item.span() != span);
    work.change(
        "ask for one label only",
        others.map(|(index, _)| work.editor().remove_item(list, index)).collect::<Vec<_>>(),
    )
}

fn list_with<'a>(node: Node<'a>, item: Span) -> Option<Node<'a>> {
    if node.items().iter().any(|it| it.span() == item) {
        return Some(node);
    }
    let mut children = node.items().iter().copied().chain(node.entries().iter().map(|entry| entry.value));
    children.find_map(|child| list_with(child, item))
}
