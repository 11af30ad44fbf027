//! The code action that moves one job to OSDC.

use anyhow::{Context as _, Error, Result, bail};
use gen_lsp_types::{CodeAction, CodeActionKind, CodeActionParams, Uri};
use osdc_analysis::Context;
use osdc_graph::{File, Origin, Sources};
use osdc_migrate::{JobOutcome, Playbook, Request};
use osdc_report::Rewrite;
use osdc_syntax::Span;
use serde::{Deserialize, Serialize};
use serde_json::{Value, from_value, json};

use super::convert;
use super::session::{Buffer, Session};
use crate::commands::migrate::usual_labels;
use crate::repository::Repository;

/// Has the server show its one argument. An editor runs it once it has applied an action's edit.
pub const TELL: &str = "osdc-lint.tell";

/// What an action holds until its edit is asked for.
#[derive(Deserialize, Serialize)]
struct PendingMigration {
    uri: Uri,
    job: String,
    is_dial_up: bool,
}

pub fn offer(session: &Session<'_>, buffer: &Buffer, params: &CodeActionParams) -> Option<CodeAction> {
    let pending = session.with_repository(buffer, |repository, sources| {
        Context::with(sources, &repository.setup, |cx| {
            let file = cx.project.find(&Origin::Local, &buffer.path)?;
            let (workflow, line) = (file.workflow()?, params.range.start.line as usize + 1);
            let offset = convert::offset(cx.files().get(file.id), params.range.start) as usize;
            let around = || workflow.job_at(Span::new(file.id, offset..offset));
            let job = workflow.jobs.iter().rfind(|job| job.id.span.start as usize <= line_end(file, offset));
            let job = job.filter(|job| cx.line_of(job.id.span) == line).or_else(around)?;
            // An offer on every line would keep the editor's light bulb on.
            let heads = ["runs-on", "uses"].into_iter().filter_map(|key| job.node.entry(key)).map(|it| it.key.span);
            let is_on_head = heads.chain([job.id.span]).any(|span| cx.line_of(span) == line);
            let is_automatic = json!(params.context.trigger_kind) == 2;
            if is_automatic && !is_on_head {
                return None;
            }
            let playbook = cx
                .with_plan(workflow, |cx, plan| osdc_migrate::playbook_for(cx, plan, &plan.workflow.jobs[job.index]))?;
            Some(PendingMigration {
                uri: buffer.uri.clone(),
                job: job.id.text.to_owned(),
                is_dial_up: playbook == Playbook::DialUp,
            })
        })
    })?;
    let action = CodeAction {
        title: format!("osdc-lint: migrate `{}` to OSDC", pending.job),
        kind: Some(CodeActionKind::RefactorRewrite),
        data: Some(json!(pending)),
        ..CodeAction::default()
    };
    if session.abilities.resolves_edits { Some(action) } else { resolve(session, action).ok() }
}

fn line_end(file: &File<'_>, offset: usize) -> usize {
    file.text.get(offset..).and_then(|rest| rest.find('\n')).map_or(file.text.len(), |length| offset + length)
}

/// Gives an action of [`offer`] its edit. The error says why the job cannot move whole.
pub fn resolve(session: &Session<'_>, action: CodeAction) -> Result<CodeAction> {
    let Some(data) = action.data.clone().filter(|_| action.edit.is_none()) else { return Ok(action) };
    let pending: PendingMigration = from_value(data)?;
    let buffer = session.buffer(&pending.uri).context("the file is no longer open")?;
    let outcome = session.with_repository(buffer, |repository, sources| {
        let edit = |(rewrites, remarks): (Vec<Rewrite>, _)| (workspace_edit(session, repository, &rewrites), remarks);
        Some(migrate(repository, sources, buffer, &pending).map(edit))
    });
    let (edit, remarks) = outcome.context("the repository cannot be read")??;
    let command = (!remarks.is_empty()).then(|| json!({ "title": "", "command": TELL, "arguments": [remarks] }));
    Ok(CodeAction { edit: Some(from_value(edit)?), command: command.map(from_value).transpose()?, ..action })
}

/// The changed files, and what the user should look at.
fn migrate(
    repository: &Repository,
    sources: &dyn Sources,
    buffer: &Buffer,
    pending: &PendingMigration,
) -> Result<(Vec<Rewrite>, String)> {
    let playbook = if pending.is_dial_up { Playbook::DialUp } else { Playbook::Container };
    let request = Request {
        playbook,
        wanted: &|file| file.path == buffer.path,
        jobs: std::slice::from_ref(&pending.job),
        labels: usual_labels(repository),
        comment: false,
    };
    let (draft, report) = osdc_migrate::migrate(sources, &repository.setup, &request).map_err(Error::msg)?;
    if !report.is_complete() || report.jobs().all(|job| job.outcome != JobOutcome::Moved) {
        let reasons: Vec<&str> = report.jobs().flat_map(|job| &job.reasons).map(String::as_str).collect();
        let (job, playbook) = (&pending.job, playbook.name());
        bail!("`{job}` cannot move whole: {}. `osdc-lint migrate --to {playbook}` tells more", reasons.join("; "));
    }
    let remarks = report.jobs().flat_map(|job| &job.remarks).map(String::as_str);
    Ok((draft.rewrites(), remarks.collect::<Vec<_>>().join("; ")))
}

/// Only the longer form can make a file, and not every editor knows it.
fn workspace_edit(session: &Session<'_>, repository: &Repository, rewrites: &[Rewrite]) -> Value {
    let placed = rewrites.iter().filter_map(|it| Some((session.uri_of(repository, &Origin::Local, &it.path)?, it)));
    if rewrites.iter().all(|rewrite| !rewrite.before.is_empty()) {
        return json!({ "changes": placed.map(|(uri, it)| (uri.0, json!([convert::text_edit(it)]))).collect::<Value>() });
    }
    let mut changes = Vec::new();
    for (uri, rewrite) in placed {
        changes.extend(rewrite.before.is_empty().then(|| json!({ "kind": "create", "uri": uri })));
        changes
            .push(json!({ "textDocument": { "uri": uri, "version": null }, "edits": [convert::text_edit(rewrite)] }));
    }
    json!({ "documentChanges": changes })
}
