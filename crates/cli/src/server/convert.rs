//! Between the protocol's URIs and UTF-16 positions, and our paths and byte offsets.

use std::path::{Path, PathBuf};

use gen_lsp_types::{Position, Range, Uri};
use osdc_report::{Point, SourceFile};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b':').remove(b'.').remove(b'-').remove(b'_');

/// Gives nothing for a buffer that is not a file.
pub fn path(uri: &Uri) -> Option<PathBuf> {
    let path = percent_decode_str(uri.0.strip_prefix("file://")?).decode_utf8().ok()?;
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

pub fn offset(file: &SourceFile<'_>, position: Position) -> u32 {
    file.offset_of_utf16(Point { line: position.line.saturating_add(1), column: position.character.saturating_add(1) })
}
