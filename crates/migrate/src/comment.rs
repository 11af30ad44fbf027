//! The list of changes at the top of a file.

use osdc_graph::File;
use osdc_report::escape;
use osdc_syntax::Span;
use osdc_syntax::edit::Edit;

use crate::{Outcome, Report};

const HEADING: &str = "# Migrated to OSDC by osdc-lint:";

/// A later migration adds to the list of an earlier one.
pub(crate) fn list_changes(file: &File<'_>, report: &Report) -> Option<Edit> {
    let newline = file.editor().newline();
    let jobs = report.jobs.iter().filter(|job| job.path == file.path && !job.changes.is_empty());
    let lines = jobs.flat_map(|job| {
        let to_do =
            job.remarks.iter().filter(|_| job.outcome == Outcome::Unfinished).map(|remark| format!("TO DO: {remark}"));
        job.changes
            .iter()
            .cloned()
            .chain(to_do)
            .map(|line| format!("# - {}{newline}", escape::line(&format!("{}: {line}", job.job))))
    });
    let lines = Some(lines.collect::<String>()).filter(|lines| !lines.is_empty())?;
    let (offset, text) = match file.text.split_inclusive('\n').next().filter(|first| first.trim_end() == HEADING) {
        Some(heading) => (heading.len(), lines),
        None => (0, format!("{HEADING}{newline}{lines}{newline}")),
    };
    Some(Edit { span: Span::new(file.id, offset..offset), text })
}
