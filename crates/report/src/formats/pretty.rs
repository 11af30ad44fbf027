//! The terminal report. miette draws the snippets.

use std::fmt::{self, Write};

use miette::{
    Diagnostic, GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents, SourceCode,
    SourceSpan, SpanContents,
};
use osdc_syntax::edit::{self, Edit};
use osdc_syntax::{FileId, Memo, Span};
use rayon::prelude::*;
use similar::ChangeTag;

use super::{Look, Report};
use crate::rewrite::changed_lines;
use crate::{Finding, Fix, Label, Safety, Severity, SourceFile, escape};

const BOLD: &str = "1";
const DIM: &str = "2";
const RED: &str = "31";
const GREEN: &str = "32";
/// Lines may be this long and still be drawn.
const MAX_LINE_BYTES: usize = 1000;

pub(super) fn render(report: &Report<'_>, look: Look) -> String {
    let snippets = Memo::default();
    let print = |finding: &Finding| {
        let mut printer = Printer { report, look, snippets: &snippets, output: String::with_capacity(2048) };
        printer.finding(finding);
        printer.output
    };
    report.findings.par_iter().map(print).collect::<Vec<_>>().concat()
}

struct Printer<'p> {
    report: &'p Report<'p>,
    look: Look,
    /// Many findings show the same lines of a shared workflow.
    snippets: &'p Memo<String>,
    output: String,
}

impl Printer<'_> {
    fn paint(&mut self, style: &str, parts: &[&str]) {
        let (on, off) = (["\x1b[", style, "m"], ["\x1b[0m"]);
        let (on, off) = if self.look.color { (&on[..], &off[..]) } else { Default::default() };
        self.output.extend(on.iter().chain(parts).chain(off).copied());
    }

    fn finding(&mut self, finding: &Finding) {
        let style = match finding.severity {
            Severity::Error => "1;31",
            Severity::Warning => "1;33",
            Severity::Note => "1;36",
        };
        self.paint(style, &[finding.severity.as_str(), "[", finding.rule, "]"]);
        self.output += ": ";
        self.paint(BOLD, &[&escape::line(&finding.message)]);
        let mut labels: Vec<&Label> = std::iter::once(&finding.primary).chain(&finding.related).collect();
        while let Some(file) = labels.first().map(|label| label.span.file) {
            let here: Vec<&Label> = labels.extract_if(.., |label| label.span.file == file).collect();
            let mut key = String::with_capacity(256);
            for Label { span, text } in &here {
                let _ = write!(key, "{} {} {} {text}\0", file.0, span.start, span.end);
            }
            self.output += &self.snippets.get(&key, || self.snippet(file, &here));
        }
        self.output.push('\n');
        for (heading, text) in finding.notes() {
            self.note(heading, text);
        }
        if let Some(fix) = &finding.fix {
            self.fix(finding.primary.span.file, fix);
        }
        self.output.push('\n');
    }

    /// Starts with the break that ends the line before it, and leaves its own last line open.
    fn snippet(&self, file: FileId, labels: &[&Label]) -> String {
        let source = self.report.files.get(file);
        let snippet = Snippet::new(source, labels);
        let mut theme = if self.look.color { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
        // A snippet has no message of its own, so it needs no mark in front of one.
        (theme.characters.error, theme.styles.error) = Default::default();
        let handler =
            GraphicalReportHandler::new_themed(theme).with_context_lines(1).with_links(false).with_wrap_lines(false);
        let mut drawn = String::with_capacity(2048);
        if snippet.is_drawable() && handler.render_report(&mut drawn, &snippet).is_ok() {
            return drawn.lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
        }
        let place = |label: &&Label| {
            let at = source.point(label.span.start);
            let line = format!("  ─▶ {}:{}:{} {}", source.name(), at.line, at.column, label.text);
            format!("\n{}", escape::line(line.trim_end()))
        };
        labels.iter().map(place).collect()
    }

    fn note(&mut self, heading: &str, text: &str) {
        const MARGIN: &str = "      ";
        const INDENT: usize = MARGIN.len() + 2;
        self.paint("1;94", &[&MARGIN[heading.len().min(MARGIN.len())..], heading, ":"]);
        let mut column = INDENT - 1;
        for word in escape::line(text).split_ascii_whitespace() {
            let width = 1 + if word.is_ascii() { word.len() } else { word.chars().count() };
            if column + width > self.look.width && column > INDENT && !word.starts_with("::") {
                self.output.extend(["\n", MARGIN, " "]);
                column = INDENT - 1;
            }
            self.output.extend([" ", word]);
            column += width;
        }
        self.output.push('\n');
    }

    fn fix(&mut self, file: FileId, fix: &Fix) {
        let flag = if fix.safety == Safety::Safe { "--fix" } else { "--fix --unsafe-fixes" };
        self.note("fix", &format!("{} ({flag})", fix.title));
        let source = self.report.files.get(file);
        let first = fix.edits.iter().map(|edit| edit.span.start).min().unwrap_or_default();
        let last = fix.edits.iter().map(|edit| edit.span.end).max().unwrap_or_default();
        let window = source.lines(source.point(first).line, source.point(last).line);
        let shift = |edit: &Edit| {
            let range = edit.span.start as usize - window.start..edit.span.end as usize - window.start;
            Edit { span: Span::new(file, range), ..edit.clone() }
        };
        let before = &source.text[window.clone()];
        if has_long_line(before) {
            return;
        }
        let after = edit::apply(before, &fix.edits.iter().map(shift).collect::<Vec<_>>()).unwrap_or_default();
        for (sign, text) in changed_lines(before, &after) {
            let style = if sign == ChangeTag::Delete { RED } else { GREEN };
            self.output += "      ";
            self.paint(DIM, &["│"]);
            self.output.push(' ');
            self.paint(style, &[&escape::line(&format!("{sign} {}", text.trim_end()))]);
            self.output.push('\n');
        }
    }
}

/// The labels of one file. It serves miette the lines around them, with columns in characters.
struct Snippet<'s> {
    source: &'s SourceFile<'s>,
    labels: Vec<LabeledSpan>,
    /// The offset of the lines that may be drawn, and those lines made harmless. Empty if one is too long.
    window: (usize, String),
}

impl<'s> Snippet<'s> {
    fn new(source: &'s SourceFile<'s>, labels: &[&Label]) -> Self {
        let lines = labels.iter().map(|label| source.point(label.span.start).line);
        let range = source.lines(lines.clone().min().unwrap_or(1).saturating_sub(1), lines.max().unwrap_or(1) + 1);
        let label = |(index, label): (usize, &&Label)| {
            let text = Some(escape::line(&label.text).into_owned()).filter(|text| !text.is_empty());
            let first_line = source.text.get(label.span.range()).and_then(|text| text.lines().next());
            let span = (label.span.start as usize, first_line.map_or(0, str::len));
            if index == 0 {
                LabeledSpan::new_primary_with_span(text, span)
            } else {
                LabeledSpan::new_with_span(text, span)
            }
        };
        let lines = Some(&source.text[range.clone()]).filter(|lines| !has_long_line(lines));
        let window = (range.start, lines.map(harmless).unwrap_or_default());
        Self { source, labels: labels.iter().enumerate().map(label).collect(), window }
    }

    fn is_drawable(&self) -> bool {
        let is_inside = |label: &LabeledSpan| label.offset() < self.source.text.len();
        self.labels.iter().all(is_inside) && !self.window.1.is_empty()
    }
}

fn has_long_line(text: &str) -> bool {
    text.as_bytes().chunks(MAX_LINE_BYTES).any(|chunk| chunk.len() == MAX_LINE_BYTES && !chunk.contains(&b'\n'))
}

/// Overwrites what a terminal or the Actions runner would obey, keeping every offset.
fn harmless(text: &str) -> String {
    if text.bytes().fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~' | b'\n' | b'\t'))
        && !text.contains("##[")
    {
        return text.to_owned();
    }
    let mut result = String::with_capacity(text.len());
    for (offset, character) in text.char_indices() {
        let is_layout = matches!(character, '\n' | '\t') || text[offset..].starts_with("\r\n");
        if escape::is_active(character) && !is_layout || character == '[' && result.ends_with("##") {
            result.extend(std::iter::repeat_n('?', character.len_utf8()));
        } else {
            result.push(character);
        }
    }
    result
}

impl SourceCode for Snippet<'_> {
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        before: usize,
        after: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let start = self.source.point(span.offset() as u32);
        let end = self.source.point((span.offset() + span.len().saturating_sub(1)) as u32);
        let first = start.line.saturating_sub(before as u32).max(1);
        let (offset, window) = &self.window;
        let range = self.source.lines(first, end.line + after as u32);
        let range = range.start.max(*offset)..range.end.min(offset + window.len());
        let data = window.as_bytes().get(range.start - offset..range.end - offset).ok_or(MietteError::OutOfBounds)?;
        // miette asks without context only for the position in the header.
        let column = if before == 0 { start.column as usize - 1 } else { 0 };
        let (name, lines) = (escape::line(&self.source.name()).into_owned(), (end.line - first) as usize + after);
        Ok(Box::new(MietteSpanContents::new_named(name, data, range.into(), first as usize - 1, column, lines)))
    }
}

impl Diagnostic for Snippet<'_> {
    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(self.labels.iter().cloned()))
    }
}

impl std::error::Error for Snippet<'_> {}

impl fmt::Debug for Snippet<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.labels.fmt(f)
    }
}

impl fmt::Display for Snippet<'_> {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ok(())
    }
}
