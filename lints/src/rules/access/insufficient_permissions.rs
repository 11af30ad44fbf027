use std::collections::{BTreeMap, BTreeSet};

use osdc_analysis::other_ref::at_other_ref;
use osdc_analysis::{Context, edits};
use osdc_graph::{File, Job, Level, Permissions, Uses, Workflow};
use osdc_report::{Finding, Safety, Severity};
use osdc_syntax::edit::New;
use osdc_syntax::{FileId, Span};

#[derive(Clone, Copy)]
struct AskedScope<'a> {
    level: Level,
    span: Span,
    block: Permissions<'a>,
}

/// The highest level that a callee asks of each scope.
type Requests<'a> = BTreeMap<&'a str, AskedScope<'a>>;

pub(crate) fn check_file<'a>(cx: &Context<'a>, file: &'a File<'a>, findings: &mut Vec<Finding>) {
    let Some(workflow) = file.workflow() else { return };

    let mut by_callee: BTreeMap<FileId, Requests<'a>> = BTreeMap::new();
    // Jobs that share the workflow's block share its finding, apart from those whose callee is in doubt.
    let mut by_place: BTreeMap<(Span, bool), (&Job<'a>, Requests<'a>)> = BTreeMap::new();
    for job in &workflow.jobs {
        let Some((uses, (callee, _))) = job.uses.as_ref().zip(cx.project.callee(job)) else { continue };
        findings.extend(narrowed_elsewhere(cx, uses, callee));
        let ceiling = workflow.permissions_of(job);
        let is_unmet = |scope: &str, level: Level| match ceiling {
            Some(ceiling) => ceiling.level(scope) < level,
            // The repository's default is not in any file, and the usual one lacks this scope.
            None => workflow.is_top_level() && scope == "id-token" && level == Level::Write,
        };
        let asked = by_callee.entry(callee.file).or_insert_with(|| requests(cx, callee));
        for (scope, request) in asked.iter().filter(|(scope, request)| is_unmet(scope, request.level)) {
            let place = ceiling.map_or(job.id.span, |ceiling| ceiling.0.key.span);
            let is_in_doubt = cx.project.is_read_at_other_ref(uses) || !cx.file_at(request.span).is_exact;
            raise(&mut by_place.entry((place, is_in_doubt)).or_insert((job, Requests::new())).1, scope, *request);
        }
    }
    for ((place, is_in_doubt), (job, unmet)) in by_place {
        let mut finding = report(file, workflow, place, job, &unmet);
        if workflow.permissions_of(job).is_none() && !has_restricted_default(cx) {
            let consequence = "GitHub refuses the whole workflow if this repository's default is the restricted one";
            finding = finding.at_most(Severity::Note).consequence(consequence);
        }
        findings.push(match job.uses.as_ref().filter(|_| is_in_doubt) {
            Some(uses) => at_other_ref(uses, finding),
            None => finding,
        });
    }
}

/// A call inside another repository that asks for too much. No finding can stand there, so it stands at our call.
fn narrowed_elsewhere<'a>(cx: &Context<'a>, uses: &Uses<'a>, callee: &'a Workflow<'a>) -> Option<Finding> {
    let (mut pending, mut seen) = (vec![callee], BTreeSet::new());
    while let Some(workflow) = pending.pop() {
        if cx.project.file(workflow.file).is_local() || !seen.insert(workflow.file) {
            continue;
        }
        for (job, (inner, _)) in workflow.jobs.iter().filter_map(|job| Some((job, cx.project.callee(job)?))) {
            pending.push(inner);
            let Some(ceiling) = workflow.permissions_of(job) else { continue };
            if let Some((scope, request)) =
                requests(cx, inner).into_iter().find(|(scope, it)| ceiling.level(scope) < it.level)
            {
                let message = format!(
                    "`{}` leads to a call that is not granted `{scope}: {}`",
                    uses.short_name(),
                    request.level.as_str()
                );
                let finding = Finding::error(uses.scalar.span, message)
                    .related(ceiling.0.key.span, "not granted here")
                    .related(request.span, "asked for here")
                    .consequence("GitHub refuses the whole workflow")
                    .help("it has to be granted in that repository; until then, call another ref");
                let is_sure = [ceiling.0.span, request.span].iter().all(|span| cx.file_at(*span).is_exact);
                return Some(if is_sure { finding } else { at_other_ref(uses, finding) });
            }
        }
    }
    None
}

fn has_restricted_default(cx: &Context<'_>) -> bool {
    cx.project.name.as_ref().is_some_and(|name| {
        cx.contract.repositories.restricted_owners.iter().any(|owner| owner.eq_ignore_ascii_case(name.owner()))
    })
}

fn raise<'a>(requests: &mut Requests<'a>, scope: &'a str, request: AskedScope<'a>) {
    let highest = requests.entry(scope).or_insert(request);
    *highest = if request.level > highest.level { request } else { *highest };
}

/// A job with no block inherits, so what it calls asks of our caller too. Jobs that never run count as well, and so
/// does a workflow's block that all its jobs replace.
fn requests<'a>(cx: &Context<'a>, callee: &'a Workflow<'a>) -> Requests<'a> {
    let (mut found, mut pending, mut seen) = (Requests::new(), vec![callee], vec![callee.file]);
    while let Some(workflow) = pending.pop() {
        for block in workflow.jobs.iter().filter_map(Job::permissions).chain(workflow.permissions()) {
            for (scope, level, span) in block.requests() {
                raise(&mut found, scope, AskedScope { level, span, block });
            }
        }
        let inheriting = workflow.jobs.iter().filter(|job| workflow.permissions_of(job).is_none());
        for (inner, _) in inheriting.filter_map(|job| cx.project.callee(job)) {
            if !seen.contains(&inner.file) {
                seen.push(inner.file);
                pending.push(inner);
            }
        }
    }
    found.remove("metadata");
    found
}

fn report<'a>(file: &File<'a>, workflow: &Workflow<'a>, place: Span, job: &Job<'a>, unmet: &Requests<'a>) -> Finding {
    let (callee, editor, ceiling) = (job.uses.as_ref(), file.editor(), workflow.permissions_of(job));
    let blanket = unmet.values().filter_map(|request| request.block.blanket()).max();
    let single = unmet.iter().filter(|(_, request)| Some(request.level) > blanket);
    let scopes: Vec<(&str, &str)> = single.map(|(scope, request)| (*scope, request.level.as_str())).collect();
    let all = blanket.map(|level| format!("{}-all", level.as_str()));
    let asked = all.iter().cloned().chain(scopes.iter().map(|(scope, level)| format!("{scope}: {level}")));
    let list = asked.map(|request| format!("`{request}`")).collect::<Vec<_>>().join(" and ");
    let is_shared = job.permissions().is_none();
    let edits = match (&all, ceiling) {
        // One word cannot also keep a scope that is granted, or asked for, at a higher level.
        (Some(all), _) => {
            let granted = ceiling.into_iter().flat_map(Permissions::requests).map(|request| request.1).max();
            let edit = editor.set(job.node, &["name", "uses", "needs", "if"], "permissions", &New::text(all));
            vec![edit.filter(|_| scopes.is_empty() && granted <= blanket)]
        }
        (None, Some(Permissions(block))) if is_shared && !block.value.entries().is_empty() => {
            scopes.iter().map(|(scope, level)| editor.set(block.value, &[], scope, &New::text(*level))).collect()
        }
        (None, _) => edits::grant(editor, workflow, job, &scopes),
    };
    let (severity, giver) = match ceiling {
        Some(Permissions(block)) if is_shared && !block.value.entries().is_empty() => {
            (Severity::Error, "this workflow")
        }
        Some(_) => (Severity::Error, "this block"),
        None => (Severity::Warning, "the restricted default"),
    };
    let name = callee.map_or("", |uses| uses.short_name());
    let call = callee.map(|uses| uses.scalar.span);
    let mut places: Vec<_> = unmet.iter().map(|(scope, it)| (it.span, format!("asks for `{scope}`"))).collect();
    places.dedup_by_key(|(span, _)| *span);
    let help = match all {
        Some(all) => format!("`{all}` asks for every scope; grant {list}, or have the callee name those that it needs"),
        None => format!("grant {list}; a block sets every scope that it leaves out to `none`"),
    };
    let finding = Finding::new(severity, place, format!("`{name}` asks for {list}, which {giver} does not grant"))
        .related(call, "the call")
        .trail(call.map(|call| (call, "the call".to_owned())).into_iter().chain(places))
        .consequence("GitHub refuses the whole workflow, even if the job that asks would be skipped")
        .help(help)
        .fix(Safety::Unsafe, format!("grant {list}"), edits);
    unmet.values().fold(finding, |finding, request| finding.related(request.span, "asked for here"))
}
