//! Reads typed fields, and notes what is missing, malformed or unknown.

use osdc_syntax::yaml::{Entry, Node, Scalar};
use osdc_syntax::{Span, nearest};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DefectKind {
    Malformed,
    /// The generator ignores it.
    UnknownKey {
        nearest: Option<&'static str>,
    },
}

#[derive(Clone, Debug)]
pub struct Defect {
    pub kind: DefectKind,
    pub span: Span,
    pub message: String,
}

#[derive(Default)]
pub(super) struct Reader {
    pub defects: Vec<Defect>,
    /// Something in the current file had to be left out.
    pub is_incomplete: bool,
}

/// A short span that stands for a mapping.
pub(super) fn head(node: Node<'_>) -> Span {
    node.entries().first().map_or(node.span(), |entry| entry.key.span)
}

/// The generators are Python: keys have case, and the last of two wins.
pub(super) fn field<'a>(node: Node<'a>, key: &str) -> Option<Node<'a>> {
    node.entries().iter().rfind(|entry| entry.key.text == key).map(|entry| entry.value).filter(|value| !value.is_null())
}

pub(super) fn whole_number(node: Node<'_>) -> Option<u32> {
    node.number().filter(|number| number.fract() == 0.0 && (0.0..1e9).contains(number)).map(|number| number as u32)
}

impl Reader {
    /// How many values so far were missing or malformed.
    pub fn flaws(&self) -> usize {
        self.defects.iter().filter(|defect| defect.kind == DefectKind::Malformed).count()
    }

    pub fn malformed(&mut self, span: Span, message: String) {
        self.defects.push(Defect { kind: DefectKind::Malformed, span, message });
    }

    /// Notes the keys that are not `known`. Those in `elsewhere` belong at the place that it names.
    pub fn only_keys(&mut self, node: Node<'_>, known: &[&[&'static str]], elsewhere: (&[&str], &str)) {
        let names = || known.iter().flat_map(|keys| keys.iter().copied());
        for Entry { key, .. } in node.entries().iter().filter(|entry| !names().any(|name| name == entry.key.text)) {
            let (nearest, message) = match elsewhere.0.contains(&key.text) {
                true => (None, format!("`{}` does nothing here; it belongs {}", key.text, elsewhere.1)),
                false => (nearest(key.text, names()), format!("unknown key `{}`", key.text)),
            };
            self.defects.push(Defect { kind: DefectKind::UnknownKey { nearest }, span: key.span, message });
        }
    }

    /// Notes the keys that `node` must have and does not.
    pub fn require(&mut self, node: Node<'_>, what: &str, keys: &[&str]) {
        let missing: Vec<String> =
            keys.iter().filter(|key| field(node, key).is_none()).map(|key| format!("`{key}`")).collect();
        if !missing.is_empty() {
            self.malformed(head(node), format!("this {what} has no {}", missing.join(" or ")));
        }
    }

    /// A field that is absent gives nothing, and so does one that `parse` refuses.
    pub fn parsed<'a, T>(
        &mut self,
        node: Node<'a>,
        key: &str,
        expected: &str,
        parse: impl FnOnce(Node<'a>) -> Option<T>,
    ) -> Option<T> {
        let value = field(node, key)?;
        let parsed = parse(value);
        if parsed.is_none() {
            self.malformed(value.span(), format!("`{key}` must be {expected}"));
        }
        parsed
    }

    pub fn text<'a>(&mut self, node: Node<'a>, key: &str) -> Option<&'a Scalar<'a>> {
        self.parsed(node, key, "text", Node::scalar)
    }

    pub fn count(&mut self, node: Node<'_>, key: &str) -> Option<u32> {
        self.parsed(node, key, "a whole number", whole_number)
    }

    pub fn flag(&mut self, node: Node<'_>, key: &str) -> bool {
        // Their YAML is 1.1, where these words are booleans too.
        let parse = |value: Node<'_>| {
            value.bool().or(value.text().and_then(|text| match text {
                "yes" | "on" => Some(true),
                "no" | "off" => Some(false),
                _ => None,
            }))
        };
        self.parsed(node, key, "`true` or `false`", parse).unwrap_or(false)
    }

    pub fn list<'a>(&mut self, node: Node<'a>, key: &str) -> &'a [Node<'a>] {
        self.parsed(node, key, "a list", |value| matches!(value, Node::Sequence(_)).then(|| value.items()))
            .unwrap_or_default()
    }

    /// Marks the file as incomplete if the value that a definition cannot do without is absent.
    pub fn essential<T>(&mut self, value: Option<T>) -> Option<T> {
        self.is_incomplete |= value.is_none();
        value
    }
}
