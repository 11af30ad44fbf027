//! The JSON format. Within a version, fields are only ever added.

use osdc_syntax::Span;
use serde_json::{Value, json};

use super::Report;
use crate::{Finding, Label, Severity, Unchecked, UncheckedKind};

const VERSION: u32 = 1;

pub(super) fn render(report: &Report<'_>) -> Value {
    let summary = report.summary;
    let findings = report.findings.iter().zip(report.fingerprints());
    json!({
        "version": VERSION,
        "findings": findings.map(|(it, fingerprint)| finding(report, it, fingerprint)).collect::<Value>(),
        "unchecked": summary.unchecked.iter().map(|it| unchecked(report, it)).collect::<Value>(),
        "summary": {
            "errors": report.count(Severity::Error),
            "warnings": report.count(Severity::Warning),
            "notes": report.count(Severity::Note),
            "files": summary.files,
            "jobs": summary.jobs,
            "unresolved_jobs": summary.count(UncheckedKind::Runner),
            "unchecked_scripts": summary.count(UncheckedKind::Script),
            "unchecked_actions": summary.count(UncheckedKind::Action),
            "unchecked": summary.unchecked.len(),
            "unresolved_repositories": summary.unresolved_repositories,
        },
    })
}

fn unchecked(report: &Report<'_>, unchecked: &Unchecked) -> Value {
    let location = located(report, unchecked.span, "label", "");
    json!({ "kind": unchecked.kind.as_str(), "reason": unchecked.reason, "location": location })
}

fn finding(report: &Report<'_>, finding: &Finding, fingerprint: String) -> Value {
    let labels =
        |labels: &[Label]| labels.iter().map(|it| located(report, it.span, "label", &it.text)).collect::<Value>();
    let fix = finding.fix.as_ref().map(|fix| {
        let edits = fix.edits.iter().map(|edit| located(report, edit.span, "text", &edit.text));
        json!({ "title": fix.title, "safety": fix.safety.as_str(), "edits": edits.collect::<Value>() })
    });
    json!({
        "rule": finding.rule,
        "severity": finding.severity.as_str(),
        "message": finding.message,
        "location": located(report, finding.primary.span, "label", &finding.primary.text),
        "job": finding.job,
        "scenario": finding.scenario,
        "consequence": finding.consequence,
        "help": finding.help,
        "related": labels(&finding.related),
        "trail": labels(&finding.trail),
        "fix": fix,
        "fingerprint": fingerprint,
    })
}

fn located(report: &Report<'_>, span: Span, key: &str, text: &str) -> Value {
    let (start, end) = report.files.points(span);
    json!({
        "file": report.files.get(span.file).name(),
        "line": start.line,
        "column": start.column,
        "end_line": end.line,
        "end_column": end.column,
        key: text,
    })
}
