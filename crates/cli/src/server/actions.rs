//! Code actions on findings. Each passes the check on edits, which takes far longer than a keystroke may, and so waits
//! until actions are asked for.

use gen_lsp_types::{Code, CodeAction, CodeActionKind, CodeActionParams, Diagnostic, TextEdit, WorkspaceEdit};
use osdc_analysis::{Context, Setup, Targets};
use osdc_edit::{Checker, Draft, Fixer};
use osdc_lints::Selection;
use osdc_report::{Finding, Safety};
use osdc_syntax::edit::Edit;

use super::session::{Buffer, Session};
use super::{convert, migration};
use crate::repository::Repository;

pub fn code_actions(session: &Session<'_>, params: &CodeActionParams) -> Option<Vec<CodeAction>> {
    let (buffer, asked) = (session.buffer(&params.text_document.uri)?, params.range);
    let is_asked =
        |kinds: &[CodeActionKind]| params.context.only.as_ref().map(|only| only.iter().any(|it| kinds.contains(it)));
    let is_on_lines = |it: &&Diagnostic| it.range.start.line <= asked.end.line && asked.start.line <= it.range.end.line;
    let on_lines: Vec<&Diagnostic> = buffer.findings.iter().filter(is_on_lines).collect();

    let mut actions = Vec::new();
    if !on_lines.is_empty() && is_asked(&[CodeActionKind::QuickFix]) != Some(false) {
        actions.extend(quick_fixes(session, buffer, &on_lines).unwrap_or_default());
    }
    if is_asked(&[CodeActionKind::Refactor, CodeActionKind::RefactorRewrite]) != Some(false) {
        actions.extend(migration::offer(session, buffer, params));
    }
    // This takes several rounds of linting, and editors ask for actions whenever the cursor moves.
    if is_asked(&[CodeActionKind::Source, CodeActionKind::SourceFixAll]) == Some(true) {
        actions.extend(fix_all(session, buffer));
    }
    Some(actions)
}

fn action(buffer: &Buffer, title: String, kind: CodeActionKind, edits: Vec<TextEdit>) -> CodeAction {
    let edit = WorkspaceEdit { changes: Some([(buffer.uri.clone(), edits)].into()), ..WorkspaceEdit::default() };
    CodeAction { title: format!("osdc-lint: {title}"), kind: Some(kind), edit: Some(edit), ..CodeAction::default() }
}

/// The fixes, and then the comments that would silence the findings.
fn quick_fixes(session: &Session<'_>, buffer: &Buffer, diagnostics: &[&Diagnostic]) -> Option<Vec<CodeAction>> {
    session.with_repository(buffer, |Repository { setup, .. }, sources| {
        let (selection, targets) = (Selection::new(&setup.config).ok()?, Targets(vec![buffer.path.clone()]));
        Context::with(sources, setup, |cx| {
            let (findings, files) = (osdc_lints::lint(cx, &selection, &targets).findings, cx.files());
            let (mut fixes, mut ignores) = (Vec::new(), Vec::new());
            for finding in findings.iter().filter(|it| cx.file_at(it.primary.span).path == buffer.path) {
                let (range, code) =
                    (convert::range_of(&files, finding.primary.span), Code::String(finding.rule.to_owned()));
                let Some(shown) = diagnostics.iter().find(|it| it.range == range && it.code.as_ref() == Some(&code))
                else {
                    continue;
                };
                let offer = |title, edits: &[Edit], is_preferred| {
                    let edits =
                        edits.iter().map(|it| TextEdit::new(convert::range_of(&files, it.span), it.text.clone()));
                    let action = action(buffer, title, CodeActionKind::QuickFix, edits.collect());
                    CodeAction { diagnostics: Some(vec![(*shown).clone()]), is_preferred: Some(is_preferred), ..action }
                };
                if let Some(fix) = finding.fix.as_ref().filter(|_| passes_check(cx, setup, finding)) {
                    let is_safe = fix.safety == Safety::Safe;
                    fixes.push(offer(
                        format!("{}{}", fix.title, if is_safe { "" } else { " (unsafe)" }),
                        &fix.edits,
                        is_safe,
                    ));
                }
                let comment = Checker { setup }.ignore_comment(cx, finding);
                ignores.extend(comment.map(|edit| offer(format!("ignore `{}` here", finding.rule), &[edit], false)));
            }
            ignores.dedup_by(|a, b| a.edit == b.edit);
            Some(fixes.into_iter().chain(ignores).collect())
        })
    })
}

fn passes_check(cx: &Context<'_>, setup: &Setup, finding: &Finding) -> bool {
    Checker { setup }.objection(cx, finding).is_none()
}

fn fix_all(session: &Session<'_>, buffer: &Buffer) -> Option<CodeAction> {
    let rewrite = session.with_repository(buffer, |Repository { setup, .. }, sources| {
        let (selection, mut draft) = (Selection::new(&setup.config).ok()?, Draft::new(sources));
        let targets = &Targets(vec![buffer.path.clone()]);
        Fixer { setup, selection: &selection, targets, baseline: None, up_to: Safety::Safe }.fix(&mut draft);
        draft.rewrites().pop()
    })?;
    let edits = vec![convert::text_edit(&rewrite)];
    Some(action(buffer, "apply all safe fixes".to_owned(), CodeActionKind::SourceFixAll, edits))
}
