//! SARIF 2.1.0, as GitHub code scanning reads it.

use osdc_syntax::{FileId, Span};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Report, RuleInfo};
use crate::{Finding, Fix, Label, Severity};

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub(super) fn render(report: &Report<'_>) -> Value {
    let rules = (report.rules)();
    let results = report.findings.iter().zip(report.fingerprints());
    json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "osdc-lint",
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": rules.iter().map(rule).collect::<Value>(),
            }},
            "columnKind": "unicodeCodePoints",
            "results": results.map(|(it, fingerprint)| result(report, &rules, it, fingerprint)).collect::<Value>(),
        }],
    })
}

fn rule(rule: &RuleInfo) -> Value {
    let first_paragraph = rule.page.split("\n\n").find(|part| !part.starts_with('#')).unwrap_or(rule.summary);
    let severity = if rule.severity == Severity::Note { "recommendation" } else { rule.severity.as_str() };
    json!({
        "id": rule.id,
        "name": rule.id,
        "shortDescription": { "text": rule.summary },
        "fullDescription": { "text": first_paragraph.replace('\n', " ").chars().take(1024).collect::<String>() },
        "help": { "text": rule.page, "markdown": rule.page },
        "defaultConfiguration": { "level": rule.severity.as_str() },
        "properties": { "tags": ["github-actions", "correctness"], "precision": "high", "problem.severity": severity },
    })
}

fn result(report: &Report<'_>, rules: &[RuleInfo], finding: &Finding, fingerprint: String) -> Value {
    // A related location is shown only if the message links to it.
    let links = finding.related.iter().zip(1..).map(|(label, id)| format!("\n[{}]({id})", plain(&label.text)));
    let text = format!("{}.{}{}", plain(&finding.message), plain(&finding.details()), links.collect::<String>());
    let mut result = json!({
        "ruleId": finding.rule,
        "ruleIndex": rules.iter().position(|rule| rule.id == finding.rule).map_or(-1, |index| index as i64),
        "level": finding.severity.as_str(),
        "message": { "text": text },
        "locations": [location(report, &finding.primary)],
        // Code scanning warns about a `primaryLocationLineHash` that is not its own, so ours has another key.
        "partialFingerprints": { "osdcLint/v1": fingerprint },
    });
    if let Some(job) = &finding.job {
        result["locations"][0]["logicalLocations"] = json!([{ "name": job, "kind": "job" }]);
    }
    if !finding.related.is_empty() {
        let related = finding.related.iter().zip(1..).map(|(label, id)| {
            let mut location = location(report, label);
            location["id"] = json!(id);
            location
        });
        result["relatedLocations"] = related.collect();
    }
    if !finding.trail.is_empty() {
        let steps = finding.trail.iter().map(|label| json!({ "location": location(report, label) }));
        result["codeFlows"] = json!([{ "threadFlows": [{ "locations": steps.collect::<Value>() }] }]);
    }
    if let Some(offered) = &finding.fix {
        result["fixes"] = json!([fix(report, finding.primary.span.file, offered)]);
    }
    result
}

fn fix(report: &Report<'_>, file: FileId, fix: &Fix) -> Value {
    let replacements = fix
        .edits
        .iter()
        .map(|it| json!({ "deletedRegion": region(report, it.span), "insertedContent": { "text": it.text } }));
    json!({
        "description": { "text": plain(&fix.title) },
        "artifactChanges": [{ "artifactLocation": artifact(report, file), "replacements": replacements.collect::<Value>() }],
        "properties": { "safety": fix.safety.as_str() },
    })
}

fn location(report: &Report<'_>, label: &Label) -> Value {
    let physical =
        json!({ "artifactLocation": artifact(report, label.span.file), "region": region(report, label.span) });
    let mut location = json!({ "physicalLocation": physical });
    if !label.text.is_empty() {
        location["message"] = json!({ "text": plain(&label.text) });
    }
    location
}

fn artifact(report: &Report<'_>, file: FileId) -> Value {
    let file = report.files.get(file);
    let encode = |path| utf8_percent_encode(path, ESCAPED_IN_PATHS);
    let base = file.remote.map(|(repo, git_ref)| format!("https://github.com/{repo}/blob/{}/", encode(git_ref)));
    json!({ "uri": format!("{}{}", base.unwrap_or_default(), encode(file.path)) })
}

fn region(report: &Report<'_>, span: Span) -> Value {
    let (start, end) = report.files.points(span);
    json!({ "startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column })
}

/// In a SARIF message braces start a placeholder, and brackets a link.
fn plain(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}").replace('[', "\\[").replace(']', "\\]")
}
