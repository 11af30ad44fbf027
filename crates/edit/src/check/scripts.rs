//! A script may take a name apart, or hand it to a program that does. So a name that changes is followed from the
//! expressions and variables that carry it, and a script may only pass it on or print it.

use std::collections::BTreeSet;

use osdc_analysis::Context;
use osdc_flow::{Leg, Plan, StepShell};
use osdc_syntax::shell::{Operation, Redirect, Script, SimpleCommand, Statement, Word, WordPart};
use osdc_syntax::yaml::{Node, Scalar};
use osdc_syntax::{Span, TextRange};

/// Where the changed names enter a job.
pub(super) struct Entries<'e> {
    /// The expressions whose values change, each by its scalar.
    pub expressions: &'e [(Span, TextRange)],
    /// The names that are rewritten where they stand.
    pub literals: &'e BTreeSet<Span>,
}

impl Entries<'_> {
    fn has_literal_in(&self, span: Span) -> bool {
        self.literals.range(Span { end: span.start, ..span }..).next().is_some_and(|it| span.contains(*it))
    }

    fn expressions_in(&self, span: Span) -> Vec<TextRange> {
        self.expressions.iter().filter(|(scalar, _)| *scalar == span).map(|(_, range)| *range).collect()
    }

    fn touch(&self, span: Span) -> bool {
        self.has_literal_in(span) || !self.expressions_in(span).is_empty()
    }
}

/// A line of the job's scripts that does more with a changed name.
pub(super) fn dependence<'a>(cx: &Context<'a>, plan: &Plan<'a>, leg: Leg<'a>, entries: &Entries<'_>) -> Option<String> {
    let (job, input) = (leg.job, &cx.names().script);
    let steps = || plan.steps(job).iter().filter(|path| cx.is_local(path.step.head()));
    let blocks = steps().map(|path| path.step.env).chain([job.env(), leg.frame.workflow.env()]).flatten();
    let carrying = blocks.flat_map(Node::entries).filter(|entry| entries.touch(entry.value.span()));
    let mut variables: BTreeSet<String> = carrying.map(|entry| entry.key.text.to_owned()).collect();

    // Each with whether it is shell.
    let mut texts: Vec<(&Scalar<'a>, bool)> = Vec::new();
    texts.extend(job.input(input).and_then(|it| Some((it.value.scalar()?, true))));
    for path in steps() {
        texts.extend(path.step.run.map(|run| (run, StepShell::as_written(job, path).may_be_posix())));
        texts.extend(path.step.input(input).and_then(|it| Some((it.value.scalar()?, false))));
    }
    if variables.is_empty() && !texts.iter().any(|(scalar, _)| entries.touch(scalar.span)) {
        return None;
    }
    let trees: Vec<_> = texts.iter().map(|(scalar, is_shell)| is_shell.then(|| Script::parse(scalar))).collect();
    let mut sources = Vec::new();
    for ((scalar, _), tree) in texts.iter().zip(&trees) {
        let assignments = tree.iter().flat_map(Script::assignments);
        let rewritten = assignments.filter(|it| entries.has_literal_in(scalar.at(it.range).span()));
        variables.extend(rewritten.map(|it| it.name.to_string()));
        sources.push(ChangedScript {
            text: scalar.text,
            tree: tree.as_ref(),
            changed: entries.expressions_in(scalar.span),
        });
    }
    follow(&sources, &mut variables).or_else(|| {
        let runs = plan.runs_of_job(leg.top().job).iter().filter(|_| !variables.is_empty());
        let own = runs.filter(|run| run.leg.upward().any(|it| it.job.id.span == job.id.span));
        let ids: BTreeSet<_> =
            own.flat_map(|run| plan.processes(&[run.leg])).flat_map(|it| it.files(plan.world)).collect();
        let files = ids.into_iter().map(|id| cx.project.file(id)).filter(|file| file.is_local());
        sources.extend(files.map(|file| ChangedScript {
            text: file.text,
            tree: Some(file.script()),
            changed: Vec::new(),
        }));
        follow(&sources, &mut variables)
    })
}

fn follow(sources: &[ChangedScript<'_>], variables: &mut BTreeSet<String>) -> Option<String> {
    /// A longer chain of assignments counts as a use.
    const MAX_HOPS: usize = 16;
    for _ in 0..MAX_HOPS {
        let count = variables.len();
        let found = sources.iter().find_map(|source| source.use_of(variables).map(|at| source.line_at(at)));
        if found.is_some() || variables.len() == count {
            return found;
        }
    }
    variables.first().map(|name| format!("${name}"))
}

struct ChangedScript<'s> {
    text: &'s str,
    /// Absent for another language.
    tree: Option<&'s Script>,
    changed: Vec<TextRange>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Dependence {
    None,
    Whole,
    Parts,
}

impl ChangedScript<'_> {
    fn line_at(&self, offset: usize) -> String {
        let start = self.text.get(..offset).and_then(|before| before.rfind('\n')).map_or(0, |at| at + 1);
        self.text[start..].lines().next().unwrap_or_default().trim().to_owned()
    }

    /// The offset of a use. Adds the variables that the name is passed on to.
    fn use_of(&self, variables: &mut BTreeSet<String>) -> Option<usize> {
        let Some(tree) = self.tree.filter(|tree| tree.is_whole()) else {
            let is_word = |c: char| c.is_alphanumeric() || c == '_';
            let mut named = variables.iter().flat_map(|name| self.text.match_indices(name.as_str()));
            let whole = named.find(|(at, name)| {
                !self.text[..*at].ends_with(is_word) && !self.text[at + name.len()..].starts_with(is_word)
            });
            return self.changed.first().map(|range| range.start as usize).or(whole.map(|(at, _)| at));
        };
        let (mut found, mut receivers) = (None, Vec::new());
        tree.each_statement(&mut |statement| {
            let reading = |word: &Word| self.reading(tree, word, variables);
            let is_read = |word: &&Word| reading(word) > Dependence::None;
            let mut words: Vec<&Word> = statement.assignments().iter().map(|it| &it.value).collect();
            let assigned = statement.assignments().iter().filter(|it| is_read(&&it.value));
            receivers.extend(assigned.map(|it| it.name.to_string()));
            let used = match statement {
                Statement::Command(command) if prints(command) => {
                    let printed: Vec<&Word> = inputs_of(tree, command).filter(is_read).collect();
                    receivers.extend(printed.iter().flat_map(|word| settings_in(word)));
                    words.extend(printed);
                    None
                }
                Statement::Command(command) => inputs_of(tree, command).find(is_read),
                Statement::Pipeline(stages) if !stages.iter().skip(1).all(hands_on) => {
                    commands_in(stages).into_iter().flat_map(|it| inputs_of(tree, it)).find(is_read)
                }
                Statement::Case(subject, arms) => {
                    arms.iter().flat_map(|it| &it.patterns).chain([&**subject]).find(is_read)
                }
                Statement::For(each) => each.items.iter().flatten().find(is_read),
                Statement::Arithmetic(text) => Some(&**text).filter(is_read),
                _ => None,
            };
            found = found.or(used).or(words.into_iter().find(|word| reading(word) == Dependence::Parts));
        });
        variables.extend(receivers);
        found.map(|word| word.range.start as usize)
    }

    fn reading(&self, tree: &Script, word: &Word, variables: &BTreeSet<String>) -> Dependence {
        let of_part = |part: &WordPart| match part {
            WordPart::Variable(name) if variables.contains(name.as_str()) => Dependence::Whole,
            WordPart::Expression(range) if self.changed.iter().any(|it| it.contains(*range)) => Dependence::Whole,
            WordPart::Expansion(it) => match (&it.operation, variables.contains(it.name.as_str())) {
                (Operation::Fallback(..) | Operation::Assign(..) | Operation::Require(_), true) => Dependence::Whole,
                (_, true) => Dependence::Parts,
                (operation, false) => {
                    operation.words().map(|it| self.reading(tree, it, variables)).max().unwrap_or(Dependence::None)
                }
            },
            WordPart::Array(items) => {
                items.iter().map(|it| self.reading(tree, it, variables)).max().unwrap_or(Dependence::None)
            }
            // Each command in it is judged on its own too.
            WordPart::Substitution(body) => {
                let words = body.iter().flat_map(|statement| match statement {
                    Statement::Pipeline(stages) => &stages[..],
                    other => std::slice::from_ref(other),
                });
                let commands = words.filter_map(|it| if let Statement::Command(it) = it { Some(it) } else { None });
                let readings = commands.flat_map(|it| inputs_of(tree, it)).map(|it| self.reading(tree, it, variables));
                readings.max().unwrap_or(Dependence::None)
            }
            _ => Dependence::None,
        };
        word.parts.iter().map(of_part).max().unwrap_or(Dependence::None)
    }
}

fn commands_in(statements: &[Statement]) -> Vec<&SimpleCommand> {
    let mut commands = Vec::new();
    for statement in statements {
        statement.walk(&mut |it| commands.extend(if let Statement::Command(it) = it { Some(it) } else { None }));
    }
    commands
}

/// Its words, and what it gets on standard input.
fn inputs_of<'s>(tree: &'s Script, command: &'s SimpleCommand) -> impl Iterator<Item = &'s Word> {
    command.words.iter().chain(command.redirects.iter().filter_map(|redirect| match redirect {
        Redirect::HereDocument(index) => tree.here_documents.get(*index),
        Redirect::HereString(word) | Redirect::Input(word) | Redirect::Other(word) => Some(word),
        Redirect::Output(_) | Redirect::Append(_) | Redirect::Diverted(_) => None,
    }))
}

fn prints(command: &SimpleCommand) -> bool {
    matches!(command.program(), "echo" | "printf") || command.program() == "cat" && command.arguments().is_empty()
}

/// Whether a stage of a pipeline leaves the names in its input as they are.
fn hands_on(stage: &Statement) -> bool {
    let Statement::Command(command) = stage else { return false };
    let only_reformats =
        || command.arguments().iter().all(|it| it.literal().is_some_and(|it| matches!(it, "." | "-c")));
    command.program() == "tee" || command.program() == "jq" && only_reformats()
}

/// Printed text may go to `GITHUB_ENV`, so each `NAME=` in it may set a variable.
fn settings_in(word: &Word) -> impl Iterator<Item = String> {
    let lines = word.parts.iter().filter_map(WordPart::literal).flat_map(str::lines);
    let names = lines.filter_map(|line| Some(line.split_once('=')?.0));
    names.filter(|it| !it.is_empty() && it.chars().all(|c| c.is_alphanumeric() || c == '_')).map(String::from)
}
