//! lintrunner's protocol: one JSON object a line.

use std::path::Path;

use serde_json::json;

use super::Report;
use crate::{Finding, Rewrite, Severity, escape};

const CODE: &str = "OSDC";

impl Report<'_> {
    /// lintrunner takes one replacement a file, so each of `rewrites` goes with the first finding that has a fix.
    pub fn for_lintrunner(&self, root: &Path, rewrites: &[Rewrite]) -> String {
        let mut unsent: Vec<&Rewrite> = rewrites.iter().collect();
        let line = |finding: &Finding| {
            let (path, (at, _)) =
                (self.files.get(finding.primary.span.file).path, self.files.points(finding.primary.span));
            let rewrite = unsent.extract_if(.., |it| it.path == path && finding.fix.is_some()).next();
            let notes: String =
                finding.notes().map(|(heading, text)| format!("\n{heading}: {}", escape::line(text))).collect();
            let message = json!({
                "path": root.join(path).to_string_lossy(),
                "line": at.line,
                "char": at.column,
                "code": CODE,
                "severity": if finding.severity == Severity::Note { "advice" } else { finding.severity.as_str() },
                "name": finding.rule,
                "description": format!("{}{notes}", escape::line(&finding.message)),
                "original": rewrite.map(|it| &it.before),
                "replacement": rewrite.map(|it| &it.after),
            });
            escape::json(format!("{message}\n"))
        };
        self.findings.iter().map(line).collect()
    }
}
