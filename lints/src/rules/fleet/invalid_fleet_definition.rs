use osdc_fleet::definitions::DefectKind;
use osdc_report::Finding;

use crate::Context;

pub(crate) fn check(cx: &Context<'_>, findings: &mut Vec<Finding>) {
    let defects = &cx.definitions.defects;
    // A misspelt key is why the right one is missing.
    let is_explained = |message: &str, file| {
        defects.iter().any(|it| it.span.file == file && matches!(it.kind, DefectKind::UnknownKey { nearest: Some(key) } if message.ends_with(&format!("has no `{key}`"))))
    };
    for defect in defects.iter().filter(|it| it.kind == DefectKind::Malformed && !is_explained(&it.message, it.span.file)) {
        findings.push(Finding::error(defect.span, &defect.message).consequence("the deploy fails, or leaves this definition out"));
    }
}
