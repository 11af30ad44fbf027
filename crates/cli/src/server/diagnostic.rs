//! A finding as the editor shows it.

use gen_lsp_types::{
    Code, CodeDescription, Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location, Message, Uri,
};
use osdc_report::{Files, Finding, Label, Severity};
use osdc_syntax::Span;

use super::convert;
use crate::sources::Cache;

pub fn diagnostic(
    files: &Files<'_>,
    finding: &Finding,
    page: Option<Uri>,
    locate: impl Fn(Span) -> Option<Location>,
) -> Diagnostic {
    let related = |label: &Label| {
        Some(DiagnosticRelatedInformation { location: locate(label.span)?, message: label.text.clone() })
    };
    Diagnostic {
        range: convert::range_of(files, finding.primary.span),
        severity: Some(match finding.severity {
            Severity::Error => DiagnosticSeverity::Error,
            Severity::Warning => DiagnosticSeverity::Warning,
            Severity::Note => DiagnosticSeverity::Information,
        }),
        code: Some(Code::String(finding.rule.to_owned())),
        code_description: page.map(|href| CodeDescription { href }),
        source: Some("osdc-lint".to_owned()),
        message: Message::String(format!("{}{}", finding.message, finding.details())),
        tags: None,
        related_information: Some(finding.related.iter().filter_map(related).collect()),
        data: None,
    }
}

/// The page is in the binary and on no site, so a copy is put where the editor can open it.
pub fn page_of(rule: &str, cache: &Cache) -> Option<Uri> {
    let folder = cache.folder_of_pages()?;
    let (path, page) = (folder.join(format!("{rule}.md")), osdc_lints::find_rule(rule).ok()?.page());
    if std::fs::read_to_string(&path).ok().as_ref() != Some(&page) {
        std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(&path, page)).ok()?;
    }
    Some(convert::uri(&std::path::absolute(path).ok()?))
}
