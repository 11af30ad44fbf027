//! The output formats.

mod github;
mod json;
mod lintrunner;
mod pretty;
mod sarif;
mod short;

use std::collections::HashMap;

use osdc_syntax::Span;

use crate::{Files, Finding, Severity};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Pretty,
    Short,
    Github,
    Sarif,
    Json,
}

/// How the terminal can show a report.
#[derive(Clone, Copy, Debug)]
pub struct Look {
    pub color: bool,
    pub width: usize,
}

pub struct RuleInfo {
    pub id: &'static str,
    pub summary: &'static str,
    /// Markdown.
    pub page: String,
    pub severity: Severity,
}

/// How much was checked, so that a clean run never hides a job that was not.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    pub files: usize,
    pub jobs: usize,
    /// By path, then position.
    pub unchecked: Vec<Unchecked>,
    /// Repositories that are used but not at hand, as `owner/name@ref`.
    pub unresolved_repositories: Vec<String>,
}

/// Something that was not checked, and so may hide a fault.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unchecked {
    pub span: Span,
    pub kind: UncheckedKind,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum UncheckedKind {
    /// A job whose runner is not known in any scenario.
    Runner,
    /// Shell that could not be followed.
    Script,
    /// An action whose inputs and outputs are not known, at its first use.
    Action,
    /// Whatever else a limit has left out.
    Limit,
}

impl UncheckedKind {
    pub fn as_str(self) -> &'static str {
        match self {
            UncheckedKind::Runner => "runner",
            UncheckedKind::Script => "script",
            UncheckedKind::Action => "action",
            UncheckedKind::Limit => "limit",
        }
    }
}

impl Coverage {
    pub fn count(&self, kind: UncheckedKind) -> usize {
        self.unchecked.iter().filter(|it| it.kind == kind).count()
    }
}

pub struct Report<'r> {
    pub files: &'r Files<'r>,
    pub findings: &'r [Finding],
    pub summary: &'r Coverage,
    /// Called only by the formats that describe the rules.
    pub rules: fn() -> Vec<RuleInfo>,
}

impl Report<'_> {
    pub fn render(&self, format: Format, look: Look) -> String {
        match format {
            Format::Pretty => pretty::render(self, look),
            Format::Short => short::render(self),
            Format::Github => github::render(self),
            Format::Sarif => crate::escape::json(format!("{:#}\n", sarif::render(self))),
            Format::Json => crate::escape::json(format!("{:#}\n", json::render(self))),
        }
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }

    /// Such as `2 errors, 1 note`. Empty without findings.
    pub fn totals(&self) -> String {
        let counts = [Severity::Error, Severity::Warning, Severity::Note].map(|it| (self.count(it), it.as_str()));
        counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, word)| plural(*count, word))
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// For each finding, an identity that survives moved lines and reworded messages.
    pub fn fingerprints(&self) -> Vec<String> {
        let mut seen = HashMap::new();
        let fingerprint = |finding: &Finding| {
            let span = finding.primary.span;
            let job = finding.job.as_deref().unwrap_or_default();
            let words = [finding.rule, self.files.get(span.file).path, job].into_iter();
            let hash = fnv1a(words.chain(self.files.text(span).split_whitespace()));
            format!("{hash:016x}:{}", seen.entry(hash).and_modify(|count| *count += 1).or_insert(1))
        };
        self.findings.iter().map(fingerprint).collect()
    }
}

/// Stored fingerprints must never change, which the standard hasher does not promise.
fn fnv1a<'w>(words: impl Iterator<Item = &'w str>) -> u64 {
    let bytes = words.flat_map(|word| word.bytes().chain([0]));
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
}

pub fn plural(count: usize, word: &str) -> String {
    format!("{count} {word}{}", if count == 1 { "" } else { "s" })
}
