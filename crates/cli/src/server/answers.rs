//! The answers to an editor's requests. Where there is nothing to say, the answer is null.

use gen_lsp_types::{
    CompletionItem, CompletionItemKind, CompletionItemTextEdit, Contents, Documentation, Hover, InlayHintParams,
    Location, MarkupContent, MarkupKind, TextDocumentPositionParams, TextEdit,
};
use osdc_analysis::Context;
use osdc_assist::{Hint, Suggestion, SuggestionKind};
use osdc_graph::{File, Origin};
use serde_json::{Value, json};

use super::convert;
use super::session::Session;
use crate::repository::Repository;

pub fn inlay_hints(session: &Session<'_>, params: &InlayHintParams) -> Option<Vec<Value>> {
    let buffer = session.buffer(&params.text_document.uri)?;
    session.with_repository(buffer, |repository, sources| {
        Context::with(sources, &repository.setup, |cx| {
            let file = cx.project.find(&Origin::Local, &buffer.path)?;
            let (hints, files) = (osdc_assist::hints(cx, file), cx.files());
            let place = |Hint { span, text }| {
                let after_colon = span.end as usize + usize::from(file.text[span.end as usize..].starts_with(':'));
                let position = convert::range(files.get(file.id), after_colon..after_colon).end;
                let is_asked = (params.range.start.line..=params.range.end.line).contains(&position.line);
                is_asked.then(|| json!({ "position": position, "label": text, "paddingLeft": true }))
            };
            Some(hints.into_iter().filter_map(place).collect())
        })
    })
}

fn at_position<T>(
    session: &Session<'_>,
    params: &TextDocumentPositionParams,
    task: impl for<'a> FnOnce(&Repository, &Context<'a>, &'a File<'a>, u32) -> Option<T>,
) -> Option<T> {
    let buffer = session.buffer(&params.text_document.uri)?;
    session.with_repository(buffer, |repository, sources| {
        Context::with(sources, &repository.setup, |cx| {
            let file = cx.project.find(&Origin::Local, &buffer.path)?;
            task(repository, cx, file, convert::offset(cx.files().get(file.id), params.position))
        })
    })
}

pub fn hover(session: &Session<'_>, params: &TextDocumentPositionParams) -> Option<Hover> {
    at_position(session, params, |_, cx, file, offset| {
        let hover = osdc_assist::hover(cx, file, offset)?;
        let contents = Contents::MarkupContent(MarkupContent { kind: MarkupKind::Markdown, value: hover.markdown });
        Some(Hover { contents, range: Some(convert::range(cx.files().get(file.id), hover.span.range())) })
    })
}

pub fn definition(session: &Session<'_>, params: &TextDocumentPositionParams) -> Option<Location> {
    at_position(session, params, |repository, cx, file, offset| {
        // Finding it may read a file, which is not among the files before then.
        let span = osdc_assist::definition(cx, file, offset)?;
        cx.file_at(span);
        session.location(repository, cx, &cx.files(), span)
    })
}

pub fn completion(session: &Session<'_>, params: &TextDocumentPositionParams) -> Option<Vec<CompletionItem>> {
    let buffer = session.buffer(&params.text_document.uri)?;
    let offset = convert::offset(&buffer.source(), params.position) as usize;
    let found = session.with_repository(buffer, |repository, sources| {
        osdc_assist::completions(sources, &repository.setup, &buffer.path, &buffer.text, offset)
    })?;
    let range = convert::range(&buffer.source(), found.range);
    let item = |Suggestion { text, kind, detail, description }| {
        let inserted = if kind == SuggestionKind::NewKey { format!("{text}: ") } else { text.clone() };
        CompletionItem {
            label: text,
            kind: Some(if kind == SuggestionKind::Label {
                CompletionItemKind::Value
            } else {
                CompletionItemKind::Field
            }),
            detail,
            documentation: description.map(Documentation::String),
            text_edit: Some(CompletionItemTextEdit::TextEdit(TextEdit::new(range, inserted))),
            ..CompletionItem::default()
        }
    };
    Some(found.suggestions.into_iter().map(item).collect())
}
