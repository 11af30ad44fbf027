//! One line a finding, for problem matchers.

use super::Report;
use crate::{Finding, escape};

pub(super) fn render(report: &Report<'_>) -> String {
    let line = |finding: &Finding| {
        let Finding { rule, severity, message, primary, .. } = finding;
        let (path, (at, _)) = (report.files.get(primary.span.file).path, report.files.points(primary.span));
        let line = format!("{path}:{}:{}: {}[{rule}]: {message}", at.line, at.column, severity.as_str());
        format!("{}\n", escape::line(&line))
    };
    report.findings.iter().map(line).collect()
}
