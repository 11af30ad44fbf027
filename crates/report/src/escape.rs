//! Keeps text from a workflow as text, whatever reads the output.

use std::borrow::Cow;

/// Characters that a terminal would obey, or that reorder the text around them.
pub(crate) fn is_active(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Printable ASCII. Without an early exit, the compiler can check many bytes at once.
fn is_plain(text: &str) -> bool {
    text.bytes().fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~'))
}

/// One line that neither a terminal nor the Actions runner will act on.
pub fn line(text: &str) -> Cow<'_, str> {
    if (is_plain(text) || !text.contains(is_active)) && !text.contains("##[") && !text.trim_start().starts_with("::") {
        return Cow::Borrowed(text);
    }
    let escape = |c: char| if is_active(c) { c.escape_default().to_string() } else { c.to_string() };
    // The runner takes `::` at the start of a line, and the older `##[` anywhere in it, as a command.
    let escaped = text.chars().map(escape).collect::<String>().replace("##[", "#\\#[");
    Cow::Owned(if escaped.trim_start().starts_with("::") { escaped.replacen("::", "\\::", 1) } else { escaped })
}

/// A JSON text with the same meaning, which is safe to print in a terminal or a job's log.
pub fn json(text: String) -> String {
    let is_hidden = |c: char| c != '\n' && is_active(c);
    if !text.contains(is_hidden) && !text.contains("##[") {
        return text;
    }
    let escape = |c: char| if is_hidden(c) { format!("\\u{:04x}", c as u32) } else { c.to_string() };
    text.chars().map(escape).collect::<String>().replace("##[", "##\\u005b")
}

/// The message of a workflow command.
pub fn annotation(text: &str) -> String {
    line(text).replace('%', "%25")
}

/// Inline code that is safe in a cell of a Markdown table.
pub fn markdown_code(text: &str) -> String {
    let text = line(text).replace('|', "\\|");
    let fence = "`".repeat(1 + text.split(|c| c != '`').map(str::len).max().unwrap_or_default());
    let pad = if text.contains('`') || text.is_empty() { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// Prose for Markdown, with no markup of its own.
pub fn markdown(text: &str) -> String {
    let escape = |c: char| if "\\`*_[]<>|&~#!@$".contains(c) { format!("\\{c}") } else { c.to_string() };
    line(text).chars().map(escape).collect()
}

/// Text between the tags of a page, or in a quoted attribute.
pub fn html(text: &str) -> String {
    let escape = |c: char| if "&<>\"'".contains(c) { format!("&#{};", c as u32) } else { c.to_string() };
    line(text).chars().map(escape).collect()
}

/// Text for a quoted Mermaid label.
pub fn mermaid(text: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || " .,-_/()".contains(c);
    line(text).chars().map(|c| if is_plain(c) { c.to_string() } else { format!("#{};", c as u32) }).collect()
}

#[cfg(test)]
mod tests {
    use super::{line, markdown_code, mermaid};

    #[test]
    fn nothing_active_survives() {
        assert_eq!(line("a\u{1b}[31m\n::error::b"), "a\\u{1b}[31m\\n::error::b");
        assert_eq!(line(" ::stop-commands::x ##[error]"), " \\::stop-commands::x #\\#[error]");
        assert_eq!(markdown_code("a`|b"), "`` a`\\|b ``");
        assert_eq!(mermaid("a\"]<b>"), "a#34;#93;#60;b#62;");
    }
}
