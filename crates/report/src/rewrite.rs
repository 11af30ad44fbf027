//! A whole file before and after its fixes.

use similar::udiff::UnifiedHunkHeader;
use similar::{Algorithm, ChangeTag, DiffOp, capture_diff_slices, group_diff_ops};

use crate::escape;

const CONTEXT_LINES: usize = 3;

/// Both texts are as saved, with their byte order mark and line endings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rewrite {
    pub path: String,
    /// Empty for a new file.
    pub before: String,
    pub after: String,
}

impl Rewrite {
    /// A unified diff that `git apply` takes, unless a line in it had to be made harmless.
    pub fn diff(&self, color: bool) -> String {
        let path = escape::line(&self.path);
        let original = if self.before.is_empty() { "/dev/null".to_owned() } else { format!("a/{path}") };
        let patch = format!("--- {original}\n+++ b/{path}\n{}", hunks(&self.before, &self.after));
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

/// The lines of both texts, and the way from one to the other. As for git, a lone carriage return ends no line.
fn compare<'t>(before: &'t str, after: &'t str) -> ([Vec<&'t str>; 2], Vec<DiffOp>) {
    let [old, new] = [before, after].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let parts = capture_diff_slices(Algorithm::Myers, &old, &new);
    ([old, new], parts)
}

fn hunks(before: &str, after: &str) -> String {
    let ([old, new], parts) = compare(before, after);
    let mut text = String::new();
    for hunk in group_diff_ops(parts, CONTEXT_LINES) {
        text += &format!("{}\n", UnifiedHunkHeader::new(&hunk));
        for change in hunk.iter().flat_map(|part| part.iter_changes(&old, &new)) {
            text += &format!("{}{}", change.tag(), change.value());
            if !text.ends_with('\n') {
                text += "\n\\ No newline at end of file\n";
            }
        }
    }
    text
}

/// Each line that is added or removed, with the sign that a diff gives it.
pub(crate) fn changed_lines<'t>(before: &'t str, after: &'t str) -> Vec<(ChangeTag, &'t str)> {
    let ([old, new], parts) = compare(before, after);
    let changes = parts.iter().flat_map(|part| part.iter_changes(&old, &new));
    changes.map(|change| (change.tag(), change.value())).filter(|(tag, _)| *tag != ChangeTag::Equal).collect()
}
