//! `permissions` blocks.

use osdc_syntax::Span;
use osdc_syntax::yaml::{Entry, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    None,
    Read,
    Write,
}

impl Level {
    pub fn as_str(self) -> &'static str {
        match self {
            Level::None => "none",
            Level::Read => "read",
            Level::Write => "write",
        }
    }

    fn of(node: Node<'_>) -> Self {
        match node.text() {
            Some("write" | "write-all") => Level::Write,
            Some("read" | "read-all") => Level::Read,
            _ => Level::None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Permissions<'a>(pub &'a Entry<'a>);

/// The scopes that `read-all` and `write-all` are sure to cover.
const COMMON_SCOPES: [&str; 8] =
    ["actions", "checks", "contents", "deployments", "issues", "packages", "pull-requests", "statuses"];

impl<'a> Permissions<'a> {
    /// A block sets every scope that it leaves out to none.
    pub fn level(self, scope: &str) -> Level {
        match self.0.value {
            Node::Scalar(_) => Level::of(self.0.value),
            block => {
                let written = block.entries().iter().filter(|entry| entry.key.is(scope));
                written.map(|entry| Level::of(entry.value)).max().unwrap_or(Level::None)
            }
        }
    }

    /// Each scope that the block asks for, with the place that asks.
    pub fn requests(self) -> Vec<(&'a str, Level, Span)> {
        let all = match self.0.value {
            Node::Scalar(_) => COMMON_SCOPES.map(|scope| (scope, Level::of(self.0.value), self.0.span)).to_vec(),
            block => block.entries().iter().map(|entry| (entry.key.text, Level::of(entry.value), entry.span)).collect(),
        };
        all.into_iter().filter(|request| request.1 > Level::None).collect()
    }
}
