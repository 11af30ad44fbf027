//! Numbers as GitHub reads and prints them, in YAML and in expressions alike.

/// Reads a decimal, `0x` or `0o` number. The names of infinity and NaN differ by language, so callers add those.
pub fn parse(text: &str) -> Option<f64> {
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        if let Some(digits) = text.strip_prefix(prefix) {
            let unsigned = !digits.starts_with('+');
            return u64::from_str_radix(digits, radix).ok().filter(|_| unsigned).map(|number| number as f64);
        }
    }
    let numeric = text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'+' | b'-' | b'e' | b'E'));
    numeric.then(|| text.parse().ok()).flatten()
}

/// Reads a number in an expression, or in a string that an expression coerces.
pub fn parse_in_expression(text: &str) -> Option<f64> {
    match text {
        "Infinity" | "+Infinity" => Some(f64::INFINITY),
        "-Infinity" => Some(f64::NEG_INFINITY),
        "NaN" => Some(f64::NAN),
        _ => parse(text),
    }
}

/// Prints with 15 significant digits and no trailing zeros, which is how `3.10` becomes `3.1`.
pub fn print(number: f64) -> String {
    if number.is_infinite() {
        return if number > 0.0 { "Infinity" } else { "-Infinity" }.to_owned();
    }
    if number.fract() == 0.0 && number.abs() < 1e15 {
        return (number as i64).to_string();
    }
    format!("{number:.14e}").parse().unwrap_or(number).to_string()
}
