//! `echo "name=value" >> "$GITHUB_OUTPUT"`.

use osdc_graph::Run;
use osdc_syntax::shell::{Command, Guard, Script, Word, WordPart};

use crate::engine::VariableKey;
use crate::scenario::{MAX_OPTIONS, VariableKind};
use crate::site::Site;
use crate::text::Pieces;
use crate::{Engine, Hole, Leg, Piece, Source, StepPath, Text, Value};

impl<'a> Engine<'a> {
    /// Where several commands write the output, each is an alternative.
    pub(super) fn echoed_output(&mut self, site: Site<'a>, run: &'a Run<'a>, name: &str) -> Value<'a> {
        let assignment = format!("{name}=");
        let script = run.script_mentioning([&assignment]);
        let writes = script.map(|script| alternatives(script, &assignment)).unwrap_or_default();
        if writes.is_empty() || writes.len() > MAX_OPTIONS {
            return Value::some_text(&self.arena, Hole::Script);
        }
        let key = VariableKey::Named(site.frame.id, run.scalar.span.start as usize, self.arena.str(&assignment));
        let option = self.pick(key, || {
            let show =
                |part: &WordPart| if let WordPart::Literal(text, _) = part { text.clone() } else { "…".to_owned() };
            let options = writes.iter().map(|parts| format!("`{}`", parts.iter().map(show).collect::<String>()));
            (VariableKind::Guess, "a script sets".to_owned(), options.collect())
        });
        let mut pieces = self.shell_text(site, run, writes.get(option).map(Vec::as_slice).unwrap_or_default());
        if let Some(first) = pieces.first_mut() {
            *first = first.slice(assignment.len()..first.text.len());
        }
        Value::pieces(&self.arena, &pieces)
    }

    /// What a word of a step's script expands to.
    pub fn word(&mut self, leg: Leg<'a>, path: &StepPath<'a>, run: &'a Run<'a>, word: &Word) -> Text<'a> {
        let pieces = self.shell_text(Site::leg(leg).at(*path), run, &run.script().expand(word).parts);
        Text::new(&self.arena, &pieces)
    }

    fn shell_text(&mut self, site: Site<'a>, run: &'a Run<'a>, parts: &[WordPart]) -> Pieces<'a> {
        let mut pieces = Pieces::new();
        for part in parts {
            match part {
                WordPart::Literal(text, range) if !text.contains('\\') => {
                    pieces.push(Piece::new(self.arena.str(text), Source::Echoed, Some(run.scalar.at(*range))));
                }
                WordPart::Expression(range) => {
                    let found = run.scalar.template().and_then(|it| it.expressions().find(|found| found.0 == *range));
                    let value = found.map(|(_, expr)| self.evaluate_expr(site, run.scalar, expr));
                    value.unwrap_or(Value::unknown(Hole::Other)).print(&self.arena, &mut pieces);
                }
                WordPart::Variable(name) if run.script().assignments.iter().all(|it| it.name != *name) => {
                    let value = self.env_at(site, name);
                    let value = if value.trail.is_empty() { Value::unknown(Hole::Script) } else { value };
                    value.print(&self.arena, &mut pieces);
                }
                _ => pieces.push(Piece::hole(Hole::Script)),
            }
        }
        pieces
    }
}

/// What each write of the output may put there, starting with `name=`.
fn alternatives(script: &Script, assignment: &str) -> Vec<Vec<WordPart>> {
    let sets = |command: &&Command| {
        command.writes_to("GITHUB_OUTPUT")
            && command.program() == "echo"
            && matches!(command.arguments(), [word] if word.prefix().starts_with(assignment))
    };
    let writes: Vec<&Command> = script.commands.iter().filter(sets).collect();
    // A write that always happens hides those before it.
    let first = writes.iter().rposition(|command| command.guard == Guard::None).unwrap_or(0);
    let mut alternatives = Vec::new();
    for word in writes[first..].iter().flat_map(|command| command.arguments()) {
        let values: Vec<_> = match word.parts.as_slice() {
            [_, WordPart::Variable(name)] => script.assignments.iter().filter(|it| it.name == *name).collect(),
            _ => Vec::new(),
        };
        if values.is_empty() || values.iter().any(|it| it.value.variables().any(|name| name == it.name)) {
            alternatives.push(word.parts.clone());
        } else {
            let filled = values.iter().filter(|it| !it.value.parts.is_empty());
            alternatives.extend(filled.map(|it| [&word.parts[..1], &it.value.parts].concat()));
        }
    }
    alternatives
}
