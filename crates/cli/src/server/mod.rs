//! The language server: its loop, and which function answers each message.

mod abilities;
mod actions;
mod answers;
mod convert;
mod diagnostic;
mod migration;
mod notices;
mod session;
mod wire;

use std::panic::{AssertUnwindSafe, catch_unwind};

use std::sync::mpsc::{self, Receiver};

use anyhow::{Result, anyhow};
use gen_lsp_types::{
    DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams, TextDocumentContentChangeEvent,
};
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, from_value, json};

use crate::args::Global;
use crate::{Exit, output};
use abilities::Abilities;
use notices::{NoticeLevel, notice};
use session::Session;
use wire::Incoming;

/// The files that findings can depend on.
const WATCHED: [&str; 4] = ["**/.github/**", "**/*.{yml,yaml}", "**/*.{sh,bash,py}", "**/*Dockerfile*"];
const CHANGE: &str = "textDocument/didChange";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Uninitialized,
    Running,
    ShutDown,
}

pub fn run(global: &Global) -> Result<Exit> {
    let (mut session, mut stage) = (Session::new(global), Phase::Uninitialized);
    let (sender, inbox) = mpsc::channel();
    wire::listen(sender.clone());
    while let Some(incoming) = next_message(&mut session, &inbox)? {
        let message = match incoming {
            Incoming::Message(message) => message,
            Incoming::Undecodable(undecodable) => {
                wire::refuse(undecodable)?;
                continue;
            }
            Incoming::Synced(outcome) => {
                after_sync(&mut session, outcome)?;
                continue;
            }
            Incoming::Closed => break,
        };
        match (message, stage) {
            (Message::Notification(it), Phase::ShutDown) if it.method == "exit" => return Ok(Exit::Clean),
            (Message::Notification(it), _) if it.method == "exit" => return Ok(Exit::Findings),
            (Message::Request(it), Phase::Uninitialized) if it.method == "initialize" => {
                session.abilities = Abilities::of(&it.params["capabilities"]);
                stage = Phase::Running;
                wire::send(Response::new_ok(it.id, description()))?;
            }
            (Message::Request(it), Phase::Uninitialized) => {
                wire::send(refusal(it, ErrorCode::ServerNotInitialized, "`initialize` must come first"))?;
            }
            (Message::Request(it), Phase::ShutDown) => {
                wire::send(refusal(it, ErrorCode::InvalidRequest, "the server has been shut down"))?;
            }
            (Message::Request(it), Phase::Running) if it.method == "shutdown" => {
                stage = Phase::ShutDown;
                wire::send(Response::new_ok(it.id, ()))?;
            }
            (Message::Request(it), Phase::Running) => wire::send(answer(&session, it))?,
            (Message::Notification(it), Phase::Running) if it.method == "initialized" => {
                std::mem::take(&mut session.abilities.watches_files).then(watch_request).map_or(Ok(()), wire::send)?;
            }
            (Message::Notification(it), Phase::Running) => note(&mut session, it).unwrap_or_else(complain),
            (Message::Response(it), Phase::Running) => session.offers.take(&it, global, &sender),
            (Message::Notification(_) | Message::Response(_), _) => {}
        }
    }
    Ok(Exit::Clean)
}

/// Lints what is due before the next message is read, unless that is a keystroke. So a burst is linted once, at its end.
fn next_message(session: &mut Session<'_>, inbox: &Receiver<Incoming>) -> Result<Option<Incoming>> {
    let mut waiting = None;
    while session.has_work() {
        waiting = waiting.or_else(|| inbox.try_recv().ok());
        let is_keystroke =
            matches!(&waiting, Some(Incoming::Message(Message::Notification(it))) if it.method == CHANGE);
        if is_keystroke {
            break;
        }
        let news = survive(|| Ok(session.refresh_one())).map_err(complain).unwrap_or_default();
        news.into_iter().try_for_each(wire::send)?;
    }
    Ok(waiting.or_else(|| inbox.recv().ok()))
}

/// Even one that failed may have fetched something.
fn after_sync(session: &mut Session<'_>, outcome: Result<(), String>) -> Result<()> {
    session.mark_stale();
    wire::send(match outcome {
        Ok(()) => notice(NoticeLevel::Info, "synced."),
        Err(cause) => notice(NoticeLevel::Error, &format!("{cause}. The server's log has the causes.")),
    })?;
    if session.abilities.refreshes_hints {
        wire::send(Request::new("hints".to_owned().into(), "workspace/inlayHint/refresh".to_owned(), ()))?;
    }
    Ok(())
}

/// An editor tells of files that change on disk only if it is asked to.
fn watch_request() -> Request {
    let registration = json!({
        "id": "files",
        "method": "workspace/didChangeWatchedFiles",
        "registerOptions": { "watchers": WATCHED.map(|pattern| json!({ "globPattern": pattern })) },
    });
    let params = json!({ "registrations": [registration] });
    Request::new("watch".to_owned().into(), "client/registerCapability".to_owned(), params)
}

fn refusal(request: Request, code: ErrorCode, cause: &str) -> Response {
    Response::new_err(request.id, code as i32, cause.to_owned())
}

fn description() -> Value {
    json!({
        "serverInfo": { "name": "osdc-lint", "version": env!("CARGO_PKG_VERSION") },
        "capabilities": {
            "textDocumentSync": { "openClose": true, "change": 1, "save": true },
            "codeActionProvider": {
                "codeActionKinds": ["quickfix", "refactor.rewrite", "source.fixAll"],
                "resolveProvider": true,
            },
            "executeCommandProvider": { "commands": [migration::TELL] },
            "inlayHintProvider": true,
            "hoverProvider": true,
            "definitionProvider": true,
            "completionProvider": { "triggerCharacters": [".", "/"] },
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
        CHANGE => {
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
        "textDocument/codeAction" => respond(request, |params| actions::code_actions(session, &params)),
        "codeAction/resolve" => try_to_respond(request, |action| migration::resolve(session, action)),
        "workspace/executeCommand" => try_to_respond(request, tell),
        "textDocument/inlayHint" => respond(request, |params| answers::inlay_hints(session, &params)),
        "textDocument/hover" => respond(request, |params| answers::hover(session, &params)),
        "textDocument/definition" => respond(request, |params| answers::definition(session, &params)),
        "textDocument/completion" => respond(request, |params| answers::completion(session, &params)),
        "initialize" => refusal(request, ErrorCode::InvalidRequest, "the server is initialized already"),
        other => Response::new_err(request.id, ErrorCode::MethodNotFound as i32, format!("`{other}` is not supported")),
    }
}

fn tell(params: Value) -> Result<()> {
    let text = params["arguments"][0].as_str().filter(|_| params["command"] == migration::TELL);
    Ok(wire::send(notice(NoticeLevel::Info, text.ok_or_else(|| anyhow!("there is no such command"))?))?)
}

fn respond<Params: DeserializeOwned, T: Serialize>(request: Request, task: impl FnOnce(Params) -> T) -> Response {
    try_to_respond(request, |params| Ok(task(params)))
}

fn try_to_respond<Params: DeserializeOwned, T: Serialize>(
    request: Request,
    task: impl FnOnce(Params) -> Result<T>,
) -> Response {
    let params = from_value(request.params).map_err(|error| (ErrorCode::InvalidParams, error.to_string()));
    let run = |params| survive(|| task(params)).map_err(|error| (ErrorCode::RequestFailed, error.to_string()));
    match params.and_then(run) {
        Ok(result) => Response::new_ok(request.id, result),
        Err((code, message)) => Response::new_err(request.id, code as i32, message),
    }
}
