//! The list of changes at the top of a file.

use std::collections::BTreeMap;

use osdc_graph::File;
use osdc_report::{escape, plural};
use osdc_syntax::Span;
use osdc_syntax::edit::{DocumentChange, Edit};

use crate::{JobOutcome, MigrationReport};

const HEADING: &str = "# Migrated to OSDC by osdc-lint:";
/// Words of a comment that must stay above all others.
const HEADER_MARKS: [&str; 9] =
    ["copyright", "license", "licence", "spdx-", "(c)", "©", "rights reserved", "warrant", "yaml-language-server"];
const MAX_NAMED_JOBS: usize = 3;

/// A later migration adds to the list of an earlier one.
pub(crate) fn list_changes(file: &File<'_>, report: &MigrationReport) -> Option<Edit> {
    let (newline, mut order, mut jobs_by_line) =
        (file.editor().newline(), Vec::new(), BTreeMap::<String, Vec<&str>>::new());
    for job in report.jobs().filter(|job| job.key.path == file.path && job.key.job.is_some() && !job.changes.is_empty())
    {
        let to_do =
            job.reasons.iter().filter(|_| job.outcome == JobOutcome::Unfinished).map(|it| format!("TO DO: {it}"));
        for line in job.changes.iter().cloned().chain(to_do) {
            order.extend((!jobs_by_line.contains_key(&line)).then(|| line.clone()));
            jobs_by_line.entry(line).or_default().push(job.name());
        }
    }
    let item = |line: &String| {
        let jobs = &jobs_by_line[line];
        let who = if jobs.len() > MAX_NAMED_JOBS && !line.starts_with("TO DO") {
            plural(jobs.len(), "job")
        } else {
            jobs.join(", ")
        };
        format!("# - {}{newline}", escape::line(&format!("{who}: {line}")))
    };
    let lines = Some(order.iter().map(item).collect::<String>()).filter(|lines| !lines.is_empty())?;
    let (offset, text) = match place(file.text) {
        CommentPlace::UnderHeading(offset) => (offset, lines),
        CommentPlace::Top => (0, format!("{HEADING}{newline}{lines}{newline}")),
        CommentPlace::UnderHeader(offset) => {
            let gap = if file.text[offset..].starts_with(['\r', '\n']) { "" } else { newline };
            (offset, format!("{newline}{HEADING}{newline}{lines}{gap}"))
        }
    };
    Some(Edit { span: Span::new(file.id, offset..offset), text, meaning: DocumentChange::Comment })
}

enum CommentPlace {
    Top,
    UnderHeader(usize),
    UnderHeading(usize),
}

fn place(text: &str) -> CommentPlace {
    let (mut place, mut end, mut is_header) = (CommentPlace::Top, 0, false);
    let is_before_content = |line: &&str| line.starts_with('#') || matches!(line.trim(), "" | "---");
    for line in text.split_inclusive('\n').take_while(is_before_content) {
        end += line.len();
        let lower = line.to_lowercase();
        is_header = line.starts_with('#') && (is_header || HEADER_MARKS.iter().any(|mark| lower.contains(mark)));
        if line.trim_end() == HEADING {
            return CommentPlace::UnderHeading(end);
        } else if is_header {
            place = CommentPlace::UnderHeader(end);
        }
    }
    place
}
