//! The text of `$(( ))`. A value is absent where it is not known, and assignments are made all the same.

use osdc_contract::UNKNOWN;

const MAX_DEPTH: usize = 64;

/// Longer operators stand before those that they start with. A higher number binds more tightly.
const BINARY: [(&str, u8); 19] = [
    ("||", 1),
    ("&&", 2),
    ("==", 6),
    ("!=", 6),
    ("<=", 7),
    (">=", 7),
    ("<<", 8),
    (">>", 8),
    ("**", 11),
    ("|", 3),
    ("^", 4),
    ("&", 5),
    ("<", 7),
    (">", 7),
    ("+", 9),
    ("-", 9),
    ("*", 10),
    ("/", 10),
    ("%", 10),
];
const ASSIGNMENTS: [&str; 11] = ["=", "+=", "-=", "*=", "/=", "%=", "<<=", ">>=", "&=", "|=", "^="];

pub(crate) type Number = Option<i64>;

pub(crate) trait Variables {
    fn read(&mut self, name: &str) -> Number;
    fn write(&mut self, name: &str, value: Number);
}

struct Calculation<'c> {
    rest: &'c str,
    variables: &'c mut dyn Variables,
    /// Whether the operand at hand is evaluated, or lies on the side of `&&`, `||` or `?` that is skipped.
    is_evaluated: Option<bool>,
    depth: usize,
    is_broken: bool,
}

pub(crate) fn evaluate(text: &str, variables: &mut dyn Variables) -> Number {
    if text.trim().is_empty() {
        return Some(0);
    }
    let mut calculation = Calculation { rest: text, variables, is_evaluated: Some(true), depth: 0, is_broken: false };
    let value = calculation.sequence();
    value.filter(|_| !calculation.is_broken && calculation.rest.trim().is_empty())
}

/// A number as the shell writes it: decimal, octal, hexadecimal, or after its base and a `#`.
pub(crate) fn number(text: &str) -> Number {
    match (text.split_once('#'), text.strip_prefix("0x")) {
        (Some((base, digits)), _) => {
            i64::from_str_radix(digits, base.parse().ok().filter(|it| (2..=36).contains(it))?).ok()
        }
        (_, Some(digits)) => i64::from_str_radix(digits, 16).ok(),
        _ => i64::from_str_radix(text, if text.starts_with('0') { 8 } else { 10 }).ok(),
    }
}

fn apply(operator: &str, left: i64, right: i64) -> Number {
    match operator {
        "==" => Some((left == right).into()),
        "!=" => Some((left != right).into()),
        "<=" => Some((left <= right).into()),
        ">=" => Some((left >= right).into()),
        "<" => Some((left < right).into()),
        ">" => Some((left > right).into()),
        "<<" => left.checked_shl(right.try_into().ok()?),
        ">>" => left.checked_shr(right.try_into().ok()?),
        "**" => left.checked_pow(right.try_into().ok()?),
        "|" => Some(left | right),
        "^" => Some(left ^ right),
        "&" => Some(left & right),
        "+" => left.checked_add(right),
        "-" => left.checked_sub(right),
        "*" => left.checked_mul(right),
        "/" => left.checked_div(right),
        _ => left.checked_rem(right),
    }
}

impl<'c> Calculation<'c> {
    fn eat(&mut self, token: &str) -> bool {
        let rest = self.rest.trim_start().strip_prefix(token);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    /// A name or a number.
    fn word(&mut self) -> &'c str {
        let text = self.rest.trim_start();
        let length = text.find(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '#' | UNKNOWN));
        let (word, rest) = text.split_at(length.unwrap_or(text.len()));
        self.rest = rest;
        word
    }

    fn assign(&mut self, name: &str, value: Number) -> Number {
        if self.is_evaluated != Some(false) {
            self.variables.write(name, self.is_evaluated.and(value));
        }
        value
    }

    fn nested(&mut self, is_evaluated: Option<bool>, read: impl FnOnce(&mut Self) -> Number) -> Number {
        if self.depth == MAX_DEPTH {
            (self.is_broken, self.rest) = (true, "");
            return None;
        }
        let outer = self.is_evaluated;
        self.is_evaluated = if outer == Some(true) || is_evaluated == Some(false) { is_evaluated } else { outer };
        self.depth += 1;
        let value = read(self);
        (self.is_evaluated, self.depth) = (outer, self.depth - 1);
        value
    }

    fn sequence(&mut self) -> Number {
        let mut value = self.assignment();
        while self.eat(",") {
            value = self.assignment();
        }
        value
    }

    fn assignment(&mut self) -> Number {
        let (start, name) = (self.rest, self.word());
        let is_comparison = self.rest.trim_start().starts_with("==");
        let Some(operator) = ASSIGNMENTS.into_iter().find(|it| !is_comparison && !name.is_empty() && self.eat(it))
        else {
            self.rest = start;
            return self.choice();
        };
        let right = self.nested(Some(true), Self::assignment);
        let value = match operator.trim_end_matches('=') {
            "" => right,
            operator => self.variables.read(name).zip(right).and_then(|(left, right)| apply(operator, left, right)),
        };
        self.assign(name, value)
    }

    fn choice(&mut self) -> Number {
        let test = self.binary(1);
        if !self.eat("?") {
            return test;
        }
        let then = self.nested(test.map(|it| it != 0), Self::sequence);
        self.is_broken |= !self.eat(":");
        let otherwise = self.nested(test.map(|it| it == 0), Self::choice);
        if test? != 0 { then } else { otherwise }
    }

    fn binary(&mut self, weakest: u8) -> Number {
        let mut left = self.nested(Some(true), Self::unary);
        loop {
            let next = BINARY.into_iter().find(|(operator, _)| self.rest.trim_start().starts_with(operator));
            let Some((operator, strength)) = next.filter(|(_, strength)| *strength >= weakest) else { return left };
            self.eat(operator);
            // The value of the left side that makes the right one needless.
            let deciding = [("&&", false), ("||", true)].into_iter().find(|it| it.0 == operator).map(|it| it.1);
            let truth = left.map(|it| it != 0);
            let is_evaluated = deciding.map_or(Some(true), |deciding| truth.map(|it| it != deciding));
            let right = self.nested(is_evaluated, |it| it.binary(strength + u8::from(operator != "**")));
            left = match deciding {
                Some(deciding) if truth == Some(deciding) => Some(deciding.into()),
                Some(_) => truth.and(right).map(|right| (right != 0).into()),
                None => left.zip(right).and_then(|(left, right)| apply(operator, left, right)),
            };
        }
    }

    fn step(&mut self) -> Option<i64> {
        [("++", 1), ("--", -1)].into_iter().find(|(token, _)| self.eat(token)).map(|(_, step)| step)
    }

    fn unary(&mut self) -> Number {
        let start = self.rest;
        if let (Some(step), name) = (self.step(), self.word())
            && name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        {
            let value = self.variables.read(name).and_then(|value| value.checked_add(step));
            return self.assign(name, value);
        }
        self.rest = start;
        match ["!", "~", "-", "+", "("].into_iter().find(|token| self.eat(token)) {
            Some("(") => {
                let value = self.sequence();
                self.is_broken |= !self.eat(")");
                value
            }
            Some(operator) => self.nested(Some(true), Self::unary).and_then(|value| match operator {
                "!" => Some((value == 0).into()),
                "~" => Some(!value),
                "-" => value.checked_neg(),
                _ => Some(value),
            }),
            None => self.operand(),
        }
    }

    fn operand(&mut self) -> Number {
        let word = self.word();
        self.is_broken |= word.is_empty();
        if word.is_empty() || word.contains(UNKNOWN) || word.starts_with(|c: char| c.is_ascii_digit()) {
            return number(word);
        }
        let value = self.variables.read(word);
        if let Some(step) = self.step() {
            self.assign(word, value.and_then(|value| value.checked_add(step)));
        }
        value
    }
}
