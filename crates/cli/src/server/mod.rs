//! The language server: its loop, and which function answers each message.

mod answers;
mod convert;
mod session;

use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Result, anyhow};
use gen_lsp_types::{
    DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams, TextDocumentContentChangeEvent,
};
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, from_value, json};

use crate::args::Global;
use crate::{Exit, output};
use session::Session;

pub fn run(global: &Global) -> Result<Exit> {
    let (connection, threads) = Connection::stdio();
    let (id, _) = connection.initialize_start()?;
    connection.initialize_finish(id, description())?;
    let mut session = Session::new(global);
    while let Ok(message) = connection.receiver.recv() {
        let mut request = None;
        match message {
            Message::Request(it) if connection.handle_shutdown(&it)? => break,
            Message::Request(it) => request = Some(it),
            Message::Notification(it) if it.method == "exit" => return Ok(Exit::Findings),
            Message::Notification(it) => note(&mut session, it).unwrap_or_else(complain),
            Message::Response(_) => {}
        }
        // A burst of keystrokes is linted once, at its end.
        if request.is_some() || connection.receiver.is_empty() {
            let news = survive(|| Ok(session.refresh())).map_err(complain).unwrap_or_default();
            let response = request.map(|request| answer(&session, request).into());
            for message in news.into_iter().map(Message::from).chain(response) {
                connection.sender.send(message)?;
            }
        }
    }
    drop(connection);
    threads.join()?;
    Ok(Exit::Clean)
}

fn description() -> Value {
    json!({
        "serverInfo": { "name": "osdc-lint", "version": env!("CARGO_PKG_VERSION") },
        "capabilities": {
            "textDocumentSync": { "openClose": true, "change": 1, "save": true },
            "codeActionProvider": { "codeActionKinds": ["quickfix", "source.fixAll"] },
            "hoverProvider": true,
            "definitionProvider": true,
            "completionProvider": { "triggerCharacters": ["."] },
        },
    })
}

fn complain(error: anyhow::Error) {
    output::status(&format!("error: {error:#}"));
}

/// A bug of ours must not take the editor's session with it.
fn survive<T>(task: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(task)).unwrap_or_else(|_| Err(anyhow!("osdc-lint failed on this file")))
}

fn note(session: &mut Session<'_>, Notification { method, params }: Notification) -> Result<()> {
    match method.as_str() {
        "textDocument/didOpen" => {
            let document = from_value::<DidOpenTextDocumentParams>(params)?.text_document;
            session.open(document.uri, document.version, document.text);
        }
        "textDocument/didChange" => {
            let DidChangeTextDocumentParams { text_document, content_changes } = from_value(params)?;
            for change in content_changes {
                let (range, text) = match change {
                    TextDocumentContentChangeEvent::TextDocumentContentChangePartial(it) => (Some(it.range), it.text),
                    TextDocumentContentChangeEvent::TextDocumentContentChangeWholeDocument(it) => (None, it.text),
                };
                session.change(&text_document.text_document_identifier.uri, text_document.version, range, &text);
            }
        }
        "textDocument/didClose" => session.close(&from_value::<DidCloseTextDocumentParams>(params)?.text_document.uri),
        "textDocument/didSave" | "workspace/didChangeWatchedFiles" => session.mark_stale(),
        _ => {}
    }
    Ok(())
}

fn answer(session: &Session<'_>, request: Request) -> Response {
    match request.method.as_str() {
        "textDocument/codeAction" => respond(request, |params| answers::code_actions(session, &params)),
        "textDocument/hover" => respond(request, |params| answers::hover(session, &params)),
        "textDocument/definition" => respond(request, |params| answers::definition(session, &params)),
        "textDocument/completion" => respond(request, |params| answers::completion(session, &params)),
        other => Response::new_err(request.id, ErrorCode::MethodNotFound as i32, format!("`{other}` is not supported")),
    }
}

fn respond<Params: DeserializeOwned, T: Serialize>(request: Request, task: impl FnOnce(Params) -> T) -> Response {
    let params = from_value(request.params).map_err(|error| (ErrorCode::InvalidParams, error.to_string()));
    let run = |params| survive(|| Ok(task(params))).map_err(|error| (ErrorCode::InternalError, error.to_string()));
    match params.and_then(run) {
        Ok(result) => Response::new_ok(request.id, result),
        Err((code, message)) => Response::new_err(request.id, code as i32, message),
    }
}
