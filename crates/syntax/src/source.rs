//! Bytes to text, and back without changing how the file was saved.

const BOM: char = '\u{feff}';

/// What [`decode`] took out of a file, so that a fix can put it back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Encoding {
    bom: bool,
    carriage_returns_only: bool,
}

impl Encoding {
    pub fn restore(self, text: &str) -> String {
        let mut saved = String::from_iter(self.bom.then_some(BOM));
        saved.push_str(text);
        if self.carriage_returns_only { saved.replace('\n', "\r") } else { saved }
    }
}

/// The text of a UTF-8 file without its byte order mark, or why it is not one.
pub fn decode(bytes: Vec<u8>) -> Result<(String, Encoding), String> {
    if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
        return Err("it is saved as UTF-16; save it as UTF-8".to_owned());
    }
    if memchr::memchr(0, &bytes).is_some() {
        return Err("it is binary, not text".to_owned());
    }
    let mut text = String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        format!("line {} is not UTF-8; save the file as UTF-8", memchr::memchr_iter(b'\n', valid).count() + 1)
    })?;
    let encoding =
        Encoding { bom: text.starts_with(BOM), carriage_returns_only: !text.contains('\n') && text.contains('\r') };
    if encoding.bom {
        text.remove(0);
    }
    if encoding.carriage_returns_only {
        text = text.replace('\r', "\n");
    }
    Ok((text, encoding))
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn restores_what_it_took_out() {
        for saved in ["a: 1\n", "\u{feff}a: 1\r\n", "a: 1\rb: 2\r"] {
            let (text, encoding) = decode(saved.into()).unwrap();
            assert!(text.starts_with("a: 1") && text.ends_with('\n'));
            assert_eq!(encoding.restore(&text), saved);
        }
    }

    #[test]
    fn names_the_line_that_is_not_utf8() {
        assert!(decode(b"a: 1\nb: caf\xe9\n".to_vec()).unwrap_err().starts_with("line 2 "));
    }
}
