//! What a script writes to `GITHUB_OUTPUT`.

use osdc_steps::{Term, TermId, with_stack};

use super::resolve::{Bound, Resolver};
use crate::engine::DimensionKey;
use crate::scenario::{DimensionKind, MAX_OPTIONS};
use crate::site::Site;
use crate::{Data, Engine, Hole, StepPath, Text, Truth, Value};

impl<'a> Engine<'a> {
    /// Each text that the step's scripts may write as an output, and nothing for each way in which they write none.
    fn ways_of_output(&mut self, site: Site<'a>, name: &str) -> Option<Vec<Option<Text<'a>>>> {
        let (step, name) = (self.shell_step_at(site)?, name.to_ascii_lowercase());
        let mut ways = Vec::new();
        for process in self.processes(site, step) {
            let Some(term) = process.summary.outputs.get(&name).filter(|_| self.is_in(process.scenario)) else {
                continue;
            };
            let mut resolver = self.resolver(site);
            let starts = resolver.starts(process);
            if starts != Truth::No {
                ways.extend(resolver.alternatives((*process).into(), term)?);
                ways.extend((starts == Truth::Maybe).then_some(None));
            }
        }
        Some(ways).filter(|ways| !ways.is_empty())
    }

    /// Where the script chooses between texts by what only a run can tell, each is a guess.
    pub(crate) fn script_output(&mut self, site: Site<'a>, path: &'a StepPath<'a>, name: &str) -> Value<'a> {
        let unknown = Value::some_text(&self.arena, Hole::Script);
        let Some(ways) = self.ways_of_output(site, name) else { return unknown };
        let is_sure = ways.len() == 1;
        let mut texts: Vec<Text<'a>> = Vec::new();
        for text in ways.iter().flatten().filter(|text| is_sure || !text.is_empty()) {
            texts.extend(texts.iter().all(|other| !other.is_same(*text)).then_some(*text));
        }
        // One text that is written only at times is not a sure one.
        if texts.is_empty() || texts.len() == 1 && ways.iter().any(|way| way.is_none_or(|it| !it.is_same(texts[0]))) {
            texts.push(self.text(unknown));
        }
        if let [only] = texts.as_slice() {
            return Data::Text(*only).into();
        }
        let shown =
            |text: &Text<'a>| text.pieces.iter().map(|it| if it.is_hole() { "…" } else { it.text }).collect::<String>();
        let options: Vec<String> = texts.iter().map(|text| format!("`{name}={}`", shown(text))).collect();
        let key = DimensionKey::Named(
            site.frame.route,
            path.step.node.span().start as usize,
            self.arena.str(&options.concat()),
        );
        let option = self.pick(key, || (DimensionKind::Guess, "a script sets".to_owned(), options));
        texts.get(option).map_or(unknown, |text| Data::Text(*text).into())
    }
}

impl<'a> Resolver<'_, 'a> {
    /// Each text that a term may have, and nothing for each way in which it is not set. Gives none for too many.
    fn alternatives(&mut self, bound: Bound<'a, 'a>, id: TermId) -> Option<Vec<Option<Text<'a>>>> {
        if !self.engine.spend(1) {
            return None;
        }
        let all = with_stack(|| match bound.summary.terms.get(id) {
            Term::Unset => Some(vec![None]),
            Term::Choice(test, then, otherwise) => match self.holds(bound, *test) {
                Truth::Yes => self.alternatives(bound, *then),
                Truth::No => self.alternatives(bound, *otherwise),
                // What the machine has is no guess like any other: a step that asks first is not at fault.
                Truth::Maybe if bound.summary.guards.is_probed(*test) => None,
                Truth::Maybe => {
                    Some([self.alternatives(bound, *then)?, self.alternatives(bound, *otherwise)?].concat())
                }
            },
            Term::Join(parts) => self.joined_alternatives(bound, parts),
            _ => Some(vec![Some(self.value(bound, id).text)]),
        });
        all.filter(|all| all.len() < MAX_OPTIONS)
    }

    /// Two choices in one text may go together in ways that we cannot see, so only the first is told apart.
    fn joined_alternatives(&mut self, bound: Bound<'a, 'a>, parts: &[TermId]) -> Option<Vec<Option<Text<'a>>>> {
        let mut texts = vec![Vec::new()];
        for part in parts {
            let ends = if texts.len() == 1 {
                self.alternatives(bound, *part)?
            } else {
                vec![Some(self.value(bound, *part).text)]
            };
            if ends.len() > 1 {
                texts = vec![texts[0].clone(); ends.len()];
            }
            for (pieces, end) in texts.iter_mut().zip(ends.iter().cycle()) {
                pieces.extend_from_slice(end.unwrap_or_default().pieces);
            }
        }
        Some(texts.iter().map(|pieces| Some(Text::new(&self.engine.arena, pieces))).collect())
    }
}
