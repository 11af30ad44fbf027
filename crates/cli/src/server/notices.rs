//! What the server says to the user outside any file, and the offer to fetch what is not at hand.

use std::path::PathBuf;
use std::sync::mpsc::Sender;
use std::time::Duration;

use lsp_server::{Message, Notification, Request, RequestId, Response};
use serde_json::json;

use super::wire::Incoming;
use crate::args::{DEFAULT_GIT_URL, DEFAULT_TIMEOUT_SECONDS, Global};
use crate::commands::sync;
use crate::repository::Repository;
use crate::threads;

const SYNC: &str = "Sync";
/// Of the repositories that one message names.
const MAX_NAMED: usize = 3;

/// As the protocol numbers them.
#[derive(Clone, Copy)]
pub enum NoticeLevel {
    Error = 1,
    Warning = 2,
    Info = 3,
}

/// An editor makes a link of `[text](address)`, which a name from a workflow must not become.
fn signed(text: &str) -> String {
    format!("osdc-lint: {}", text.replace("](", "] ("))
}

pub fn notice(level: NoticeLevel, text: &str) -> Message {
    let params = json!({ "type": level as u8, "message": signed(text) });
    Notification::new("window/showMessage".to_owned(), params).into()
}

/// The repositories about which the user has been told that they call others which are not at hand.
#[derive(Default)]
pub struct Offers(Vec<PathBuf>);

fn id_of(index: usize) -> RequestId {
    format!("sync-{index}").into()
}

impl Offers {
    pub fn has(&self, root: &PathBuf) -> bool {
        self.0.contains(root)
    }

    /// An editor that shows no buttons is told the command.
    pub fn make(&mut self, root: PathBuf, absent: &[String], has_buttons: bool) -> Message {
        let id = id_of(self.0.len());
        self.0.push(root);
        let (named, rest) = absent.split_at(absent.len().min(MAX_NAMED));
        let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        let names = named.join(", ");
        let text = format!("what jobs call in {names}{more} is not at hand, and so not checked.");
        if !has_buttons {
            return notice(NoticeLevel::Warning, &format!("{text} Run `osdc-lint sync` to fetch it."));
        }
        let message = signed(&format!("{text} Fetch it from GitHub with `osdc-lint sync`?"));
        let params = json!({ "type": NoticeLevel::Warning as u8, "message": message, "actions": [{ "title": SYNC }] });
        Request::new(id, "window/showMessageRequest".to_owned(), params).into()
    }

    /// If the response takes an offer, starts to fetch. The editor is served meanwhile.
    pub fn take(&self, response: &Response, global: &Global, inbox: &Sender<Incoming>) {
        let is_taken = json!(response)["result"]["title"] == SYNC;
        let offered = self.0.iter().enumerate().find(|(index, _)| is_taken && id_of(*index) == response.id);
        let Some((_, root)) = offered else { return };
        let (root, global, inbox) = (root.clone(), global.clone(), inbox.clone());
        std::thread::spawn(move || {
            let timeout = Duration::from_secs(DEFAULT_TIMEOUT_SECONDS.into());
            let fetch = || sync::fetch_all(&Repository::open(&[root], &global)?, DEFAULT_GIT_URL, timeout);
            inbox.send(Incoming::Synced(threads::run(fetch).map_err(|error| format!("{error:#}")))).ok()
        });
    }
}
