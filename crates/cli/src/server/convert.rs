//! Between the protocol's URIs and UTF-16 positions, and our paths and byte offsets.

use std::path::{Path, PathBuf};

use gen_lsp_types::{Position, Range, TextEdit, Uri};
use osdc_report::{Files, Point, Rewrite, SourceFile};
use osdc_syntax::Span;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b':').remove(b'.').remove(b'-').remove(b'_');

/// Gives nothing for a buffer that is not a file of this machine.
pub fn path(uri: &Uri) -> Option<PathBuf> {
    let (_, rest) = uri.0.split_once(':').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("file"))?;
    let (host, path) = rest.strip_prefix("//").map_or(Some(("", rest)), |it| Some(it.split_at(it.find('/')?)))?;
    let is_here = path.starts_with('/') && (host.is_empty() || host.eq_ignore_ascii_case("localhost"));
    let path = percent_decode_str(path).decode_utf8().ok().filter(|_| is_here)?;
    Some(path.strip_prefix('/').filter(|_| cfg!(windows)).unwrap_or(&path).into())
}

pub fn uri(path: &Path) -> Uri {
    let path = path.to_string_lossy().replace('\\', "/");
    Uri(format!("file:///{}", utf8_percent_encode(path.trim_start_matches(['/', '?']), ESCAPED)))
}

pub fn range(file: &SourceFile<'_>, bytes: std::ops::Range<usize>) -> Range {
    let position = |offset: usize| {
        let point = file.utf16_point(offset as u32);
        Position::new(point.line - 1, point.column - 1)
    };
    Range::new(position(bytes.start), position(bytes.end))
}

pub fn range_of(files: &Files<'_>, span: Span) -> Range {
    range(files.get(span.file), span.range())
}

/// Leaves alone the lines at the start and at the end that stay, and so the user's place among them.
pub fn text_edit(Rewrite { path, before, after }: &Rewrite) -> TextEdit {
    let lines = |text| str::split_inclusive(text, '\n');
    let alike = |(old, new): (&str, &str)| (old == new).then_some(old.len());
    let start: usize = lines(before).zip(lines(after)).map_while(alike).sum();
    let kept: usize = lines(&before[start..]).rev().zip(lines(&after[start..]).rev()).map_while(alike).sum();
    let replaced = range(&SourceFile::new(path, None, before), start..before.len() - kept);
    TextEdit::new(replaced, after[start..after.len() - kept].to_owned())
}

pub fn offset(file: &SourceFile<'_>, position: Position) -> u32 {
    file.offset_of_utf16(Point { line: position.line.saturating_add(1), column: position.character.saturating_add(1) })
}
