//! A scripted editor, which talks to the real language server over its pipes.

use std::collections::BTreeMap;
use std::io::BufReader;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

pub struct Editor {
    server: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    root: String,
    next_id: i32,
    /// The latest of each file, by URI.
    diagnostics: BTreeMap<String, Vec<Value>>,
    pub messages: Vec<String>,
}

/// The position of an offset, in UTF-16 units.
pub fn position(text: &str, offset: usize) -> Value {
    let line = text[..offset].rsplit('\n').next().unwrap_or_default();
    json!({ "line": text[..offset].matches('\n').count(), "character": line.encode_utf16().count() })
}

pub fn offset(text: &str, wanted: &Value) -> usize {
    let mut offsets = (0..=text.len()).filter(|offset| text.is_char_boundary(*offset));
    offsets.find(|offset| position(text, *offset) == *wanted).expect("a position in the text")
}

pub fn under<'t>(text: &'t str, range: &Value) -> &'t str {
    &text[offset(text, &range["start"])..offset(text, &range["end"])]
}

pub fn apply(text: &str, edits: &[Value]) -> String {
    let range = |edit: &Value| offset(text, &edit["range"]["start"])..offset(text, &edit["range"]["end"]);
    let (mut result, mut edits) = (text.to_owned(), edits.to_vec());
    edits.sort_by_key(|edit| range(edit).start);
    edits.iter().rev().for_each(|edit| result.replace_range(range(edit), edit["newText"].as_str().expect("text")));
    result
}

impl Editor {
    /// `command` runs the server in the repository.
    pub fn start(mut command: Command) -> Self {
        let root = command.get_current_dir().expect("a folder").display().to_string();
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("the server starts");
        let (input, output) =
            (server.stdin.take().expect("a pipe"), BufReader::new(server.stdout.take().expect("a pipe")));
        let mut editor =
            Self { server, input, output, root, next_id: 0, diagnostics: BTreeMap::new(), messages: Vec::new() };
        editor.request("initialize", json!({ "capabilities": {} }));
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn uri(&self, path: &str) -> String {
        format!("file://{}/{}", self.root, path.replace(' ', "%20"))
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        Message::from(Notification::new(method.to_owned(), params)).write(&mut self.input).expect("a sent message");
    }

    /// The whole response, with its `result` or its `error`.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.next_id += 1;
        let request = Request::new(self.next_id.into(), method.to_owned(), params);
        Message::from(request).write(&mut self.input).expect("a sent message");
        loop {
            match Message::read(&mut self.output).expect("a valid message").expect("a running server") {
                Message::Response(response) => return json!(response),
                Message::Notification(Notification { params, .. }) => match params["diagnostics"].as_array() {
                    Some(list) => {
                        drop(self.diagnostics.insert(params["uri"].as_str().expect("a URI").to_owned(), list.clone()))
                    }
                    None => self.messages.extend(params["message"].as_str().map(String::from)),
                },
                Message::Request(request) => panic!("unexpected {request:?}"),
            }
        }
    }

    pub fn open(&mut self, path: &str, text: &str) {
        let document = json!({ "uri": self.uri(path), "languageId": "yaml", "version": 0, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    pub fn change(&mut self, path: &str, text: &str) {
        let document = json!({ "uri": self.uri(path), "version": self.next_id });
        self.notify(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [{ "text": text }] }),
        );
    }

    /// The server publishes what is due before it answers a request, even one that it does not know.
    pub fn diagnostics(&mut self, path: &str) -> Vec<Value> {
        self.request("test/wait", Value::Null);
        self.diagnostics.get(&self.uri(path)).cloned().unwrap_or_default()
    }

    /// Sets the buffer to `marked` without its `‸`, and asks about that place.
    pub fn ask(&mut self, method: &str, path: &str, marked: &str) -> Value {
        self.open(path, &marked.replace('‸', ""));
        let at = position(marked, marked.find('‸').expect("a cursor"));
        let params = json!({ "textDocument": { "uri": self.uri(path) }, "position": at });
        let response = self.request(&format!("textDocument/{method}"), params);
        assert!(response["error"].is_null(), "{method} failed on {marked}: {response}");
        response["result"].clone()
    }

    /// The exit status.
    pub fn quit(mut self) -> Option<i32> {
        self.request("shutdown", Value::Null);
        self.notify("exit", Value::Null);
        self.server.wait().expect("a status").code()
    }
}
