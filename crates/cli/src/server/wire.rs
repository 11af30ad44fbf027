//! The protocol's frames. One that cannot be decoded gets an error, and the next is read.

use std::io::{self, BufRead, Read, Write};
use std::sync::mpsc::Sender;

use lsp_server::{ErrorCode, Message};
use serde_json::{Value, json};

const LENGTH_HEADER: &str = "content-length:";

pub struct Undecodable {
    /// Null unless it is known to be a request.
    id: Value,
    code: ErrorCode,
    cause: String,
}

pub enum Incoming {
    Message(Message),
    Undecodable(Undecodable),
    /// A `sync` that the user agreed to has ended, with its error if it failed.
    Synced(Result<(), String>),
    Closed,
}

/// Reads standard input on a thread of its own, so that an editor is never kept waiting to write.
pub fn listen(sender: Sender<Incoming>) {
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        let messages = std::iter::from_fn(|| next_body(&mut input)).filter_map(|body| decode(&body));
        let all = messages.map(|it| it.map_or_else(Incoming::Undecodable, Incoming::Message));
        all.chain([Incoming::Closed]).try_for_each(|incoming| sender.send(incoming).ok())
    });
}

/// Empty for a frame that gives no length. Absent at the end of the input.
fn next_body(input: &mut impl BufRead) -> Option<Vec<u8>> {
    let (mut length, mut has_header) = (None, false);
    loop {
        let mut line = Vec::new();
        input.read_until(b'\n', &mut line).ok().filter(|count| *count > 0)?;
        let line = String::from_utf8_lossy(&line).trim().to_ascii_lowercase();
        if line.is_empty() && has_header {
            break;
        }
        has_header |= !line.is_empty();
        // What is left of a frame with a wrong length stands in front of the next header.
        length = line.rsplit_once(LENGTH_HEADER).and_then(|(_, number)| number.trim().parse().ok()).or(length);
    }
    let (mut body, length) = (Vec::new(), length.unwrap_or(0));
    input.take(length).read_to_end(&mut body).ok().filter(|count| *count as u64 == length).map(|_| body)
}

/// Absent for a response that cannot be decoded, since a response gets no answer.
fn decode(body: &[u8]) -> Option<Result<Message, Undecodable>> {
    let value: Value = match serde_json::from_slice(body) {
        Ok(value) => value,
        Err(error) => {
            let cause = format!("the message is not JSON: {error}");
            return Some(Err(Undecodable { id: Value::Null, code: ErrorCode::ParseError, cause }));
        }
    };
    let has = |key| value.get(key).is_some();
    if !has("method") && (has("result") || has("error")) {
        return serde_json::from_value(value).ok().map(|response| Ok(Message::Response(response)));
    }
    let id = value.get("id").filter(|id| id.is_number() || id.is_string()).cloned().unwrap_or_default();
    let message = match has("id") {
        true => serde_json::from_value(value).map(Message::Request),
        false if value.is_object() => serde_json::from_value(value).map(Message::Notification),
        false => Err(serde::de::Error::custom("it is not an object")),
    };
    let cause = |error| format!("the message is neither a request nor a notification: {error}");
    Some(message.map_err(|error| Undecodable { id, code: ErrorCode::InvalidRequest, cause: cause(error) }))
}

pub fn send(message: impl Into<Message>) -> io::Result<()> {
    message.into().write(&mut io::stdout().lock())
}

/// [`Message`] cannot hold a null id.
pub fn refuse(Undecodable { id, code, cause }: Undecodable) -> io::Result<()> {
    let body = json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code as i32, "message": cause } }).to_string();
    let mut output = io::stdout().lock();
    write!(output, "Content-Length: {}\r\n\r\n{body}", body.len()).and_then(|()| output.flush())
}
