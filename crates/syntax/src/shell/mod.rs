//! What a shell script runs. The parser crate is named only in `read`.

mod read;

use crate::TextRange;
use crate::expr::Part;
use crate::yaml::Scalar;

/// A script as a flat list. Comments, strings and here-documents hold no commands, except through `$( )`.
#[derive(Debug, Default)]
pub struct Script {
    /// In the order written.
    pub commands: Vec<Command>,
    pub assignments: Vec<Assignment>,
    /// Syntax that bash has and POSIX `sh` lacks.
    pub bashisms: Vec<(TextRange, &'static str)>,
    pub comments: Vec<TextRange>,
    /// Variables that a test or a `case` looks at.
    pub tested_variables: Vec<String>,
}

#[derive(Debug)]
pub struct Command {
    /// The program and its arguments, without wrappers such as `sudo`, `env` and `time`. Never empty.
    pub words: Vec<Word>,
    /// From the program to the last argument.
    pub range: TextRange,
    /// The same, with the wrappers and assignments in front.
    pub full_range: TextRange,
    pub sudo: bool,
    /// Where `>` or `>>` sends its output.
    pub output: Option<Word>,
    pub guard: Guard,
    /// Its failure is expected: it is a condition, or is followed by a `||` that carries on.
    pub may_fail: bool,
    /// A statement of the script itself, not part of a pipeline, list, branch, function or substitution.
    pub top_level: bool,
}

/// What decides whether a command is reached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Guard {
    #[default]
    None,
    /// A branch on how other commands went, or a function.
    Branch,
    /// A branch on a variable or an expression, which may well tell one runner from another.
    Setting,
    /// A branch on what the machine has, such as `command -v docker`.
    Probe,
}

#[derive(Debug)]
pub struct Assignment {
    pub name: String,
    pub value: Word,
    pub range: TextRange,
}

#[derive(Clone, Debug, Default)]
pub struct Word {
    /// With quotes removed.
    pub parts: Vec<WordPart>,
    pub range: TextRange,
}

#[derive(Clone, Debug)]
pub enum WordPart {
    Literal(String, TextRange),
    Variable(String),
    /// `${NAME:-fallback}` and the other forms that do more than read the variable.
    Expansion(String),
    /// A `${{ }}`, braces included.
    Expression(TextRange),
    /// A command substitution, arithmetic and the like.
    Computed,
}

impl Script {
    /// Parses a scalar as bash. A script with errors gives whatever could be read.
    pub fn parse(scalar: &Scalar<'_>) -> Self {
        let parts = scalar.template().map(|template| template.parts).unwrap_or_default();
        let expressions = parts.iter().filter_map(|part| match part {
            Part::Expr(range, _) | Part::Invalid(range, _) => Some(*range),
            Part::Text(_) => None,
        });
        read::script(scalar.text, &expressions.collect::<Vec<_>>())
    }

    /// The word with each variable replaced, where the script assigns that variable exactly once.
    pub fn expand(&self, word: &Word) -> Word {
        const MAX_PARTS: usize = 64;
        let mut parts = word.parts.clone();
        let is_assigned = |part: &WordPart| matches!(part, WordPart::Variable(name) if self.assignments.iter().any(|it| it.name == *name));
        for _ in 0..3 {
            if !parts.iter().any(is_assigned) {
                break;
            }
            let replace = |part: &WordPart| match part {
                WordPart::Variable(name) if parts.len() < MAX_PARTS => {
                    let mut assigned = self.assignments.iter().filter(|assignment| assignment.name == *name);
                    match (assigned.next(), assigned.next()) {
                        (Some(only), None) if only.value.parts.len() < MAX_PARTS => only.value.parts.clone(),
                        _ => vec![part.clone()],
                    }
                }
                _ => vec![part.clone()],
            };
            parts = parts.iter().flat_map(replace).collect();
        }
        Word { parts, range: word.range }
    }
}

/// The arms of a script's `case` statements: their patterns, and the variables that each sets to plain text.
pub fn case_arms(text: &str) -> Vec<CaseArm> {
    read::case_arms(text)
}

#[derive(Debug)]
pub struct CaseArm {
    pub patterns: Vec<String>,
    pub assignments: Vec<Assignment>,
}

impl Command {
    /// The program's name without its folder; empty if it is computed.
    pub fn program(&self) -> &str {
        self.word(0).rsplit('/').next().unwrap_or_default()
    }

    /// The nth word if it is plain text, else the empty string.
    pub fn word(&self, index: usize) -> &str {
        self.words.get(index).and_then(Word::literal).unwrap_or_default()
    }

    /// It is neither tried only where the machine has it, nor expected to fail at times.
    pub fn must_succeed(&self) -> bool {
        self.guard != Guard::Probe && !self.may_fail
    }

    pub fn arguments(&self) -> &[Word] {
        self.words.get(1..).unwrap_or_default()
    }

    pub fn has_argument(&self, argument: &str) -> bool {
        self.arguments().iter().any(|word| word.literal() == Some(argument))
    }

    /// The arguments that are not options, nor the values of the common options that take one.
    pub fn operands(&self) -> impl Iterator<Item = &Word> {
        let takes_value = |option: &Word| match option.literal() {
            Some("--region" | "--profile" | "--endpoint-url" | "--config") => true,
            option => self.program() == "git" && matches!(option, Some("-m" | "-am")),
        };
        self.words
            .array_windows()
            .filter(move |[before, word]| !word.prefix().starts_with('-') && !takes_value(before))
            .map(|[_, word]| word)
    }

    /// Whether the program and the arguments that are not options start with `phrase`, such as `docker run`.
    pub fn is(&self, phrase: &str) -> bool {
        let mut wanted = phrase.split(' ');
        let mut operands = self.operands();
        wanted.next() == Some(self.program())
            && wanted.all(|word| operands.next().and_then(Word::literal) == Some(word))
    }

    /// Whether its output goes to the file that `variable` names.
    pub fn writes_to(&self, variable: &str) -> bool {
        self.output.as_ref().is_some_and(|file| file.variables().any(|name| name == variable))
    }
}

impl Word {
    pub fn literal(&self) -> Option<&str> {
        match self.parts.as_slice() {
            [] => Some(""),
            [WordPart::Literal(text, _)] => Some(text),
            _ => None,
        }
    }

    /// The plain text that it starts with.
    pub fn prefix(&self) -> &str {
        match self.parts.first() {
            Some(WordPart::Literal(text, _)) => text,
            _ => "",
        }
    }

    pub fn contains(&self, needle: &str) -> bool {
        self.parts.iter().any(|part| matches!(part, WordPart::Literal(text, _) if text.contains(needle)))
    }

    pub fn variables(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| match part {
            WordPart::Variable(name) | WordPart::Expansion(name) => Some(name.as_str()),
            _ => None,
        })
    }
}
