//! Shell as a tree. A `${{ }}` is a part of a word.

mod bashism;
mod command;
mod cursor;
mod expansions;
mod statements;
mod word;
mod words;

use std::sync::Arc;

pub use bashism::Bashism;
use compact_str::CompactString;

use crate::TextRange;
use crate::expr::Part;
use crate::yaml::Scalar;
pub use command::{Assignment, Redirect, SimpleCommand, Update};
pub use word::{Absence, Expansion, Matches, Operation, Recase, Subscript, Word, WordPart};

/// Levels of branches, groups and substitutions.
pub const MAX_DEPTH: usize = 100;

#[derive(Debug, Default)]
pub struct Script {
    /// The statements before the first that could not be read.
    pub body: Vec<Statement>,
    /// Where the first statement starts that has a syntax error, or nests too deeply.
    pub unread: Option<TextRange>,
    /// The line of a syntax error that any shell would find too.
    pub error: Option<TextRange>,
    /// By [`Redirect::HereDocument`].
    pub here_documents: Vec<Word>,
    /// In the order written.
    pub bashisms: Vec<(TextRange, Bashism)>,
    pub comments: Vec<TextRange>,
}

#[derive(Debug)]
pub enum Statement {
    /// A test in `[[ ]]` is one too, with its operators as words.
    Command(SimpleCommand),
    /// Assignments on their own, or after `export`, `local` and the like.
    Assign(Visibility, Vec<Assignment>),
    Pipeline(Vec<Statement>),
    Not(Box<Statement>),
    List(Box<Statement>, Vec<(Connector, Statement)>),
    Group(Vec<Statement>),
    Subshell(Vec<Statement>),
    /// Each condition with its branch, then what `else` holds.
    If(Vec<(Vec<Statement>, Vec<Statement>)>, Vec<Statement>),
    Case(Box<Word>, Vec<CaseArm>),
    For(Box<For>),
    While(Box<While>),
    Function(CompactString, Arc<Statement>),
    /// It is followed by `&`.
    Background(Box<Statement>),
    Redirected(Box<Statement>, Vec<Redirect>),
    /// `(( ))`, with the text between the parentheses.
    Arithmetic(Box<Word>),
}

#[derive(Debug)]
pub struct For {
    pub name: CompactString,
    /// The words after `in`. Without them, the loop takes the arguments.
    pub items: Option<Vec<Word>>,
    pub body: Vec<Statement>,
}

/// `while`, `until`, or what follows the first part of `for (( ; ; ))`.
#[derive(Debug)]
pub struct While {
    pub condition: Vec<Statement>,
    pub is_until: bool,
    pub body: Vec<Statement>,
    /// What ends each round, even after `continue`.
    pub step: Vec<Statement>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    /// With no word in front.
    Plain,
    /// `readonly` or `declare -g`.
    Shell,
    Exported,
    /// `local`, or `declare`, which is the same inside a function.
    Local,
    /// The same with `-x`.
    LocalExported,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Connector {
    And,
    Or,
}

#[derive(Debug)]
pub struct CaseArm {
    pub patterns: Vec<Word>,
    pub body: Vec<Statement>,
    pub end: ArmEnd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArmEnd {
    /// `;;`.
    Leave,
    /// `;&`.
    RunNext,
    /// `;;&`.
    TestNext,
}

impl Visibility {
    /// What a builtin with these flags gives its variables. Absent for any other command, and where it sets none.
    pub fn of(builtin: &str, flags: &str) -> Option<Self> {
        match builtin {
            "export" if !flags.contains(['f', 'n', 'p']) => Some(Self::Exported),
            "readonly" if !flags.contains(['f', 'p']) => Some(Self::Shell),
            "local" | "declare" | "typeset" if !flags.contains(['f', 'F', 'p']) => {
                Some(match (flags.contains('g'), flags.contains('x')) {
                    (true, true) => Self::Exported,
                    (true, false) => Self::Shell,
                    (false, true) => Self::LocalExported,
                    (false, false) => Self::Local,
                })
            }
            _ => None,
        }
    }
}

impl Script {
    /// Parses a scalar as bash, in time that is linear in its length.
    pub fn parse(scalar: &Scalar<'_>) -> Self {
        let parts = scalar.template().map(|template| template.parts).unwrap_or_default();
        let expressions = parts.iter().filter_map(|part| match part {
            Part::Expr(range, _) | Part::Invalid(range, _) => Some(*range),
            Part::Text(_) => None,
        });
        cursor::Parser::new(scalar.text, &expressions.collect::<Vec<_>>()).script()
    }

    /// The same for text in which `${{` means nothing, such as a file.
    pub fn parse_text(text: &str) -> Self {
        cursor::Parser::new(text, &[]).script()
    }

    /// The pieces of `text`, which it was parsed from, that lie between its comments.
    pub fn code<'t>(&self, text: &'t str) -> impl Iterator<Item = &'t str> {
        let starts = [0].into_iter().chain(self.comments.iter().map(|comment| comment.end as usize));
        let ends = self.comments.iter().map(|comment| comment.start as usize).chain([text.len()]);
        starts.zip(ends).filter_map(|(start, end)| text.get(start..end))
    }

    pub fn is_whole(&self) -> bool {
        self.unread.is_none()
    }

    /// Visits every statement, whether it is reached or not.
    pub fn each_statement<'s>(&'s self, visit: &mut impl FnMut(&'s Statement)) {
        self.body.iter().for_each(|statement| statement.walk(visit));
    }

    /// Every command in the order written, whether it is reached or not.
    pub fn commands(&self) -> Vec<&SimpleCommand> {
        let mut commands = Vec::new();
        self.each_statement(&mut |it| commands.extend(if let Statement::Command(it) = it { Some(it) } else { None }));
        commands.sort_by_key(|command| command.range.start);
        commands
    }

    /// Whether it asks for `pipefail` in a subshell of its own, to learn if the shell has that.
    pub fn tries_pipefail(&self) -> bool {
        let mut tries = false;
        self.each_statement(&mut |statement| {
            if let Statement::Subshell(body) = statement
                && let [Statement::Command(only)] = body.as_slice()
            {
                tries |= Bashism::of(only) == Some(Bashism::Pipefail);
            }
        });
        tries
    }

    /// Every assignment, those in front of a command too.
    pub fn assignments(&self) -> Vec<&Assignment> {
        let mut all = Vec::new();
        self.each_statement(&mut |statement| all.extend(statement.assignments()));
        all
    }

    /// The word's parts, with the value in place of each variable that the script assigns exactly once.
    pub fn expand<'s>(&'s self, word: &'s Word) -> Vec<&'s WordPart> {
        let assignments = self.assignments();
        let value_of = |part: &'s WordPart| {
            let mut own = assignments.iter().filter(|it| matches!(part, WordPart::Variable(name) if *name == it.name));
            own.next().filter(|_| own.next().is_none()).map_or(std::slice::from_ref(part), |it| &it.value.parts[..])
        };
        word.parts.iter().flat_map(value_of).collect()
    }

    /// Every word that the shell expands.
    pub fn words(&self) -> Vec<&Word> {
        let mut all: Vec<&Word> = self.here_documents.iter().collect();
        self.each_statement(&mut |statement| all.extend(statement.words()));
        all
    }
}

impl Statement {
    pub fn assignments(&self) -> &[Assignment] {
        match self {
            Statement::Command(command) => &command.assignments,
            Statement::Assign(_, assignments) => assignments,
            _ => &[],
        }
    }

    /// Its own words, without those of the statements inside it.
    fn words(&self) -> impl Iterator<Item = &Word> {
        let (words, redirects): (&[Word], &[Redirect]) = match self {
            Statement::Command(command) => (&command.words, &command.redirects),
            Statement::Case(word, _) | Statement::Arithmetic(word) => (std::slice::from_ref(word), &[]),
            Statement::For(each) => (each.items.as_deref().unwrap_or_default(), &[]),
            Statement::Redirected(_, redirects) => (&[], redirects),
            _ => (&[], &[]),
        };
        let values = self.assignments().iter().map(|assignment| &assignment.value);
        values.chain(words).chain(redirects.iter().filter_map(Redirect::word))
    }

    /// Visits this statement and all those inside it, in substitutions too.
    pub fn walk<'s>(&'s self, visit: &mut impl FnMut(&'s Statement)) {
        visit(self);
        self.words().for_each(|word| word.walk(visit));
        let mut all = |statements: &'s [Statement]| statements.iter().for_each(|inner| inner.walk(visit));
        match self {
            Statement::Pipeline(body) | Statement::Group(body) | Statement::Subshell(body) => all(body),
            Statement::For(each) => all(&each.body),
            Statement::Not(inner) | Statement::Background(inner) | Statement::Redirected(inner, _) => inner.walk(visit),
            Statement::Function(_, body) => body.walk(visit),
            Statement::List(first, rest) => {
                first.walk(visit);
                rest.iter().for_each(|(_, next)| next.walk(visit));
            }
            Statement::If(arms, otherwise) => {
                arms.iter().flat_map(|(condition, body)| [condition, body]).chain([otherwise]).for_each(|it| all(it));
            }
            Statement::Case(_, arms) => arms.iter().for_each(|arm| all(&arm.body)),
            Statement::While(it) => [&it.condition, &it.body, &it.step].into_iter().for_each(|it| all(it)),
            Statement::Command(_) | Statement::Assign(..) | Statement::Arithmetic(_) => {}
        }
    }
}
