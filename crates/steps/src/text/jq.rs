//! Runs `jq` on a text that is known.
//!
//! A running filter cannot be stopped. So only filters without loops are run, and only if their work has a low bound.

use std::fmt::Write as _;

use jaq_core::load::{Arena, File, Loader};
use jaq_core::{Compiler, Ctx, Vars, data};
use jaq_json::{Val, read};

const MAX_FILTER_BYTES: usize = 500;
const MAX_WORK: u64 = 1 << 26;
/// jaq reads and prints by recursion.
const MAX_DEPTH: usize = 64;

/// Keywords and functions that end, give one result for each input, and mean to jaq what they mean to jq.
const PLAIN_WORDS: [&str; 24] = [
    "if",
    "then",
    "elif",
    "else",
    "end",
    "and",
    "or",
    "not",
    "null",
    "true",
    "false",
    "empty",
    "select",
    "map",
    "del",
    "has",
    "length",
    "keys",
    "contains",
    "startswith",
    "endswith",
    "unique",
    "sort",
    "add",
];

/// The words of a command, each by its index.
#[derive(Default)]
pub struct JqLine {
    filter: usize,
    pub file: Option<usize>,
    pub reads_nothing: bool,
    is_raw: bool,
    is_compact: bool,
    /// A name, its value, and whether that is JSON.
    variables: Vec<(String, usize, bool)>,
}

impl JqLine {
    /// Gives nothing for an option that is not followed.
    pub fn read(words: &[String]) -> Option<Self> {
        let (mut jq, mut operands, mut words) = (Self::default(), Vec::new(), words.iter().enumerate());
        while let Some((index, word)) = words.next() {
            let flags = match word.as_str() {
                "--arg" | "--argjson" => {
                    jq.variables.push((format!("${}", words.next()?.1), words.next()?.0, word == "--argjson"));
                    continue;
                }
                "--compact-output" => "c",
                "--raw-output" => "r",
                "--null-input" => "n",
                _ => word.strip_prefix('-').unwrap_or_else(|| {
                    operands.push(index);
                    ""
                }),
            };
            for flag in flags.chars() {
                match flag {
                    'c' => jq.is_compact = true,
                    'r' => jq.is_raw = true,
                    'n' => jq.reads_nothing = true,
                    _ => return None,
                }
            }
        }
        (jq.filter, jq.file) = (*operands.first()?, operands.get(1).copied());
        (operands.len() <= 2).then_some(jq)
    }

    /// What it prints, unless it fails. `word` gives the text of a word of the command.
    pub fn run(&self, mut word: impl FnMut(usize) -> Option<String>, input: &str) -> Option<String> {
        let (filter, input) = (word(self.filter)?, if self.reads_nothing { "null" } else { input });
        let texts: Vec<String> = self.variables.iter().map(|it| word(it.1)).collect::<Option<_>>()?;
        if !is_bounded(&filter, &[input, &texts.concat()].concat()) {
            return None;
        }
        let value = |(text, (.., is_json)): (String, &(String, usize, bool))| match is_json {
            true => read::parse_single(text.as_bytes()).ok(),
            false => Some(Val::from(text)),
        };
        let values: Vec<Val> = texts.into_iter().zip(&self.variables).map(value).collect::<Option<_>>()?;
        let (arena, definitions) = (Arena::default(), jaq_core::defs().chain(jaq_std::defs().filter(is_plain)));
        let modules = Loader::new(definitions).load(&arena, File { code: filter.as_str(), path: () }).ok()?;
        let compiler =
            Compiler::default().with_funs(jaq_core::funs().chain(jaq_std::base_funs()).chain(jaq_json::funs()));
        let program = compiler.with_global_vars(self.variables.iter().map(|it| it.0.as_str())).compile(modules).ok()?;
        let context = Ctx::<data::JustLut<Val>>::new(&program.lut, Vars::new(values));
        let mut printed = String::new();
        for result in program.id.run((context, read::parse_single(input.as_bytes()).ok()?)) {
            let result = result.ok()?.to_string();
            match serde_json::from_str(&result).ok()? {
                serde_json::Value::String(text) if self.is_raw => writeln!(printed, "{text}"),
                value if self.is_compact => writeln!(printed, "{value}"),
                value => writeln!(printed, "{value:#}"),
            }
            .ok()?;
        }
        Some(printed)
    }
}

fn is_plain(definition: &jaq_core::load::parse::Def<&'static str>) -> bool {
    PLAIN_WORDS.contains(&definition.name) || definition.name == "unique_by"
}

/// Each `[]` or `map` can multiply the work by the number of items, and each `,` or `+` can double it.
fn is_bounded(filter: &str, data: &str) -> bool {
    let code: String = filter.split('"').step_by(2).collect::<Vec<_>>().join(" ").replace([' ', '\n', '\t'], " ");
    let is_name = |it: char| it.is_ascii_alphanumeric() || "_.$:".contains(it);
    let is_function = |word: &&str| word.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_');
    // What follows the key of an object is code again.
    let words = code.split(|it| !is_name(it)).filter_map(|word| word.rsplit(':').next()).filter(is_function);
    let names: Vec<&str> = words.map(|word| word.split(['.', '$']).next().unwrap_or(word)).collect();
    let operators = ["==", "!=", "<=", ">="].iter().fold(code.replace(' ', ""), |code, it| code.replace(it, " "));
    let is_plain = filter.len() <= MAX_FILTER_BYTES
        && !filter.contains(['\\', '#'])
        && !operators.contains(['*', '=', '@'])
        && !operators.contains("..")
        && names.iter().all(|name| PLAIN_WORDS.contains(name));
    let loops = operators.matches("[]").count() + names.iter().filter(|it| matches!(**it, "map" | "contains")).count();
    let doubling = 2_u64.saturating_pow((operators.matches([',', '+']).count()) as u32);
    let items = data.matches(',').count() as u64 + 1;
    let work = items
        .saturating_mul(doubling)
        .saturating_pow(loops as u32)
        .saturating_mul(data.len() as u64)
        .saturating_mul(doubling);
    is_plain && depth(data) <= MAX_DEPTH && depth(filter) <= MAX_DEPTH && work / items <= MAX_WORK
}

/// At least the depth of the brackets in a text: one that closes inside a string does not count.
fn depth(text: &str) -> usize {
    let (mut depth, mut deepest, mut is_quoted, mut characters) = (0_usize, 0, false, text.chars());
    while let Some(character) = characters.next() {
        match character {
            '\\' => _ = characters.next(),
            '"' => is_quoted = !is_quoted,
            '[' | '{' | '(' => depth += usize::from(!is_quoted),
            ']' | '}' | ')' if !is_quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

#[cfg(test)]
mod tests {
    use super::JqLine;

    fn jq(words: &[&str], input: &str) -> Option<String> {
        let words: Vec<String> = words.iter().map(|it| (*it).to_owned()).collect();
        JqLine::read(&words)?.run(|index| Some(words[index].clone()), input)
    }

    #[test]
    fn rows_are_picked_and_printed_as_jq_does() {
        let rows = r#"{"include": [{"os": "a", "n": 1}, {"os": "b", "n": 2}]}"#;
        let picked = jq(&["-c", "--arg", "os", "b", "{include: [.include[] | select(.os == $os)]}"], rows);
        assert_eq!(picked.as_deref(), Some("{\"include\":[{\"os\":\"b\",\"n\":2}]}\n"));
        assert_eq!(jq(&["-r", ".include[].os"], rows).as_deref(), Some("a\nb\n"));
        assert_eq!(jq(&[".include | map(.n) | unique"], rows).as_deref(), Some("[\n  1,\n  2\n]\n"));
        assert_eq!(jq(&["-nc", "--argjson", "n", "[1]", "{n: $n}"], "").as_deref(), Some("{\"n\":[1]}\n"));
    }

    #[test]
    fn what_may_not_end_or_is_not_followed_is_not_run() {
        let doubled = "[.,.]|".repeat(40) + ".";
        for filter in [
            "def f: f; f",
            "repeat(1)",
            "{a:repeat(1)}",
            "range(1e18)",
            "\"a\" * 1e12",
            "..",
            "\"\\(range(9))\"",
            &doubled,
        ] {
            assert_eq!(jq(&[filter], "[1]"), None, "{filter}");
        }
        assert_eq!(jq(&["."], &"[".repeat(100_000)), None);
        assert_eq!(jq(&["--slurp", "."], "1"), None);
    }
}
