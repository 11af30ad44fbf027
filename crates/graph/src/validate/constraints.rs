//! What GitHub asks of jobs and steps beyond their shape.

use osdc_syntax::yaml::{Node, Scalar};
use osdc_syntax::{lower_case, nearest};
use rustc_hash::FxHashMap;

use super::{Standing, cron, inputs, matrix, patterns};
use crate::flaw::either;
use crate::schema::{Constraint, SHELLS};
use crate::{Flaw, Harm};

const LONGEST_ID: usize = 99;
const LONGEST_CONCURRENCY_GROUP: usize = 400;

/// `node` has the right shape, and is not an expression.
pub(super) fn check<'a>(constraint: Constraint, node: Node<'a>, spot: Standing<'a>) -> Vec<Flaw<'a>> {
    let head = spot.head(node);
    let flaw = match constraint {
        Constraint::Jobs => return node.entries().iter().filter_map(|job| id(job.key)).collect(),
        Constraint::Steps => return steps(node),
        Constraint::Matrix => return matrix::check(node, head),
        Constraint::Filters => return patterns::exclusive_filters(node),
        Constraint::RefPatterns | Constraint::PathPatterns => return patterns::check(node, constraint, spot),
        Constraint::Triggers => return bare_triggers(node, spot),
        Constraint::WorkflowRun => {
            node.get("workflows").is_none().then(|| needs_settings("workflow_run", head)).flatten()
        }
        Constraint::Cron => node.scalar().and_then(cron::check),
        Constraint::CallInput => inputs::of_call(node),
        Constraint::CallSecrets => inputs::reserved_secret(node),
        Constraint::DispatchInput => inputs::of_dispatch(node, head),
        Constraint::DispatchInputs => inputs::too_many(node),
        Constraint::Shell => node.scalar().and_then(shell),
        Constraint::RunsOn => is_empty(node).then(|| Flaw::refused(head, "`runs-on` names no runner")),
        Constraint::RunnerGroup => node.scalar().and_then(runner_group),
        Constraint::Container => container(node, spot),
        Constraint::Concurrency => concurrency(node),
        Constraint::SnapshotVersion => node.scalar().and_then(snapshot_version),
        Constraint::Positive => node.number().filter(|number| *number <= 0.0).map(|_| {
            let harm = Harm::Likely("GitHub refuses the value, or sets no such limit");
            Flaw::new(harm, node.span(), format!("{} must be more than 0", spot.subject()))
        }),
        Constraint::Call | Constraint::Job => None,
    };
    flaw.into_iter().collect()
}

pub(super) fn is_empty(node: Node<'_>) -> bool {
    node.scalar().is_none() && node.items().is_empty() && node.entries().is_empty()
}

fn bare_triggers<'a>(on: Node<'a>, spot: Standing<'a>) -> Vec<Flaw<'a>> {
    let none = is_empty(on).then(|| Flaw::refused(spot.head(on), "`on` names no event"));
    let unset =
        on.entry("schedule").filter(|it| matches!(it.value, Node::Sequence(_)) && is_empty(it.value)).map(|it| it.key);
    on.scalars().chain(unset).filter_map(|event| needs_settings(event.text, event.span)).chain(none).collect()
}

fn needs_settings<'a>(event: &str, span: osdc_syntax::Span) -> Option<Flaw<'a>> {
    let (_, key) = [("schedule", "cron"), ("workflow_run", "workflows")].into_iter().find(|pair| pair.0 == event)?;
    Some(Flaw::refused(span, format!("`{event}` needs `{key}`")))
}

fn id<'a>(id: &'a Scalar<'a>) -> Option<Flaw<'a>> {
    let text = id.literal().filter(|text| !text.is_empty())?;
    let cause = if !text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
        "an id starts with a letter or `_`"
    } else if !text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')) {
        "an id holds only letters, digits, `-` and `_`"
    } else if text.starts_with("__") {
        "ids that start with `__` are GitHub's own"
    } else if text.len() > LONGEST_ID {
        "an id is shorter than 100 characters"
    } else {
        return None;
    };
    Some(Flaw::refused(id.span, format!("`{text}` is not a valid id")).help(cause))
}

fn steps(list: Node<'_>) -> Vec<Flaw<'_>> {
    let (mut flaws, mut ids) = (Vec::new(), FxHashMap::default());
    each_step(list, &mut |step| {
        for entry in step.entries() {
            match (entry.key.text, entry.value.scalar()) {
                ("id", Some(own)) if !own.text.is_empty() => {
                    let again =
                        |first| Flaw::refused(own.span, format!("two steps have the id `{}`", own.text)).against(first);
                    flaws.extend(ids.insert(lower_case(own.text), own.span).map(again).or_else(|| id(own)));
                }
                ("wait" | "cancel", _) => {
                    let unknown = entry
                        .value
                        .scalars()
                        .filter(|it| it.literal().is_some() && !ids.contains_key(&lower_case(it.text)));
                    flaws.extend(
                        unknown.map(|it| Flaw::refused(it.span, format!("no earlier step has the id `{}`", it.text))),
                    );
                }
                ("uses", Some(uses)) if uses.text.trim() == "docker://" => {
                    flaws.push(Flaw::refused(uses.span, "`docker://` names no image"));
                }
                ("uses", Some(uses)) if uses.text.contains('@') && uses.text.ends_with([',', ';', '"', '\'']) => {
                    let harm = Harm::Likely("the mark is a part of the ref, so the job fails as it is set up");
                    let flaw = Flaw::new(harm, uses.span, format!("`{}` ends in a stray mark", uses.text));
                    flaws.push(flaw.meaning(uses.place(), uses.text.trim_end_matches([',', ';', '"', '\''])));
                }
                _ => {}
            }
        }
    });
    flaws
}

fn each_step<'a>(list: Node<'a>, visit: &mut impl FnMut(Node<'a>)) {
    for step in list.items() {
        match step.get("parallel") {
            Some(group) => each_step(group, visit),
            None => visit(*step),
        }
    }
}

fn shell<'a>(shell: &'a Scalar<'a>) -> Option<Flaw<'a>> {
    let text = shell.text.trim();
    if text.is_empty() || text.contains("{0}") || SHELLS.iter().any(|known| known.eq_ignore_ascii_case(text)) {
        return None;
    }
    let flaw = Flaw::new(
        Harm::Sure("each step that uses it fails"),
        shell.span,
        format!("`{text}` is not a built-in shell, and has no `{{0}}`"),
    );
    Some(flaw.help(format!("write `{text} {{0}}`, where `{{0}}` is the script's file, or one of {}", either(SHELLS))))
}

fn runner_group<'a>(group: &'a Scalar<'a>) -> Option<Flaw<'a>> {
    const OWNERS: [&str; 4] = ["org", "organization", "ent", "enterprise"];
    let (owner, name) = group.text.split_once('/')?;
    if OWNERS.contains(&owner) && !name.is_empty() && !name.contains('/') {
        return None;
    }
    let flaw = Flaw::refused(group.span, format!("`{}` is not the name of a runner group", group.text));
    Some(match nearest(owner, OWNERS).filter(|near| *near != owner) {
        Some(near) => flaw.meaning(group.at((0..owner.len()).into()), near),
        None => flaw.help("write `NAME`, `organization/NAME` or `enterprise/NAME`"),
    })
}

fn container<'a>(node: Node<'a>, spot: Standing<'a>) -> Option<Flaw<'a>> {
    let is_imageless = match node.get("image").unwrap_or(node) {
        Node::Scalar(image) => image.text == "docker://",
        image => image.span() == node.span() && node.entries().iter().all(|entry| entry.key.template().is_none()),
    };
    is_imageless.then(|| Flaw::refused(spot.head(node), format!("{} names no image", spot.subject())))
}

fn concurrency(node: Node<'_>) -> Option<Flaw<'_>> {
    let group = node.get("group").unwrap_or(node);
    if group.literal().is_some_and(|text| text.chars().count() > LONGEST_CONCURRENCY_GROUP) {
        let message = format!("the group is longer than {LONGEST_CONCURRENCY_GROUP} characters");
        return Some(Flaw::refused(group.span(), message));
    }
    let queue = node.entry("queue").filter(|queue| queue.value.text() == Some("max"))?;
    let cancels = node.entry("cancel-in-progress").filter(|cancels| cancels.value.bool() == Some(true))?;
    Some(
        Flaw::refused(queue.span, "`queue: max` and `cancel-in-progress: true` exclude each other")
            .against(cancels.span),
    )
}

fn snapshot_version<'a>(version: &'a Scalar<'a>) -> Option<Flaw<'a>> {
    let is_valid = version.text.strip_suffix(".*").is_some_and(|major| major.parse::<u32>().is_ok());
    (!is_valid).then(|| Flaw::refused(version.span, "the version of a snapshot must be like `2.*`"))
}
