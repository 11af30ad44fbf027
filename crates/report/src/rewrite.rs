//! A whole file before and after its fixes.

use similar::TextDiff;

use crate::escape;

/// Both texts are as saved, with their byte order mark and line endings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rewrite {
    pub path: String,
    pub before: String,
    pub after: String,
}

impl Rewrite {
    /// A unified diff that `git apply` takes, unless a line in it had to be made harmless.
    pub fn diff(&self, color: bool) -> String {
        let (diff, path) = (TextDiff::from_lines(&self.before, &self.after), escape::line(&self.path));
        let patch = diff.unified_diff().header(&format!("a/{path}"), &format!("b/{path}")).to_string();
        let line = |line: &str| {
            let body = line.trim_end_matches(['\r', '\n']);
            let text = body.split('\t').map(escape::line).collect::<Vec<_>>().join("\t");
            let style =
                [('+', 32), ('-', 31), ('@', 36)].into_iter().find(|(sign, _)| color && line.starts_with(*sign));
            style.map_or(text.clone(), |(_, style)| format!("\x1b[{style}m{text}\x1b[0m")) + &line[body.len()..]
        };
        patch.split_inclusive(['\n', '\r']).map(line).collect()
    }
}
