//! What a reusable workflow or an action takes and gives.

use osdc_syntax::yaml::{Entry, Node, Scalar};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputType {
    String,
    Boolean,
    Number,
    Choice,
}

#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    pub name: &'a Scalar<'a>,
    pub node: Node<'a>,
    pub kind: InputType,
    pub required: bool,
    pub default: Option<Node<'a>>,
}

#[derive(Clone, Debug, Default)]
pub struct Interface<'a> {
    pub inputs: Vec<Input<'a>>,
    /// The length of each input's name. Every call looks its inputs up, and this rules most of them out.
    lengths: Vec<usize>,
    pub secrets: Vec<Input<'a>>,
    pub outputs: &'a [Entry<'a>],
}

impl Input<'_> {
    /// Such as `boolean, default false`.
    pub fn signature(&self) -> String {
        let kind = self.node.get("type").and_then(Node::text).unwrap_or("string");
        match self.default.and_then(Node::text).filter(|text| !text.is_empty()) {
            _ if self.required => format!("{kind}, required"),
            Some(default) => format!("{kind}, default {}", default.trim()),
            None => kind.to_owned(),
        }
    }

    /// On one line.
    pub fn description(&self) -> Option<String> {
        Some(self.node.get("description")?.text()?.split_whitespace().collect::<Vec<_>>().join(" "))
    }
}

impl<'a> Interface<'a> {
    /// Reads the `inputs`, `secrets` and `outputs` under `node`.
    pub(crate) fn read(node: Node<'a>) -> Self {
        let section = |name| node.get(name).map(Node::entries).unwrap_or_default();
        let input = |entry: &Entry<'a>| Input {
            name: entry.key,
            node: entry.value,
            kind: match entry.value.get("type").and_then(Node::text) {
                Some("boolean") => InputType::Boolean,
                Some("number") => InputType::Number,
                Some("choice") => InputType::Choice,
                _ => InputType::String,
            },
            required: entry.value.get("required").and_then(Node::bool).unwrap_or(false),
            default: entry.value.get("default"),
        };
        Self {
            inputs: section("inputs").iter().map(input).collect(),
            lengths: section("inputs").iter().map(|entry| entry.key.text.len()).collect(),
            secrets: section("secrets").iter().map(input).collect(),
            outputs: section("outputs"),
        }
    }

    pub fn input(&self, name: &str) -> Option<&Input<'a>> {
        let alike = self.lengths.iter().zip(&self.inputs).filter(|(length, _)| **length == name.len());
        alike.map(|(_, input)| input).find(|input| input.name.is(name))
    }

    pub fn has_input(&self, name: &str) -> bool {
        self.input(name).is_some()
    }

    pub fn secret(&self, name: &str) -> Option<&Input<'a>> {
        self.secrets.iter().find(|secret| secret.name.is(name))
    }

    pub fn output(&self, name: &str) -> Option<&'a Entry<'a>> {
        self.outputs.iter().find(|output| output.key.is(name))
    }
}
