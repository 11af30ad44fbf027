//! The words of an array, of a script's arguments, or of a command, in one run.

use osdc_steps::{Term, TermId, text, with_stack};

use super::Variable;
use super::resolve::{Bound, MAX_PIECES, Resolver, masked};
use crate::text::Pieces;
use crate::{Piece, Text, Truth};

/// To count words, or to take one of them, the others need not be worked out.
#[derive(Clone, Copy)]
enum ListWord<'s, 'a> {
    Known(Text<'a>),
    Pending(Bound<'s, 'a>, TermId),
}

/// The error is the index of a word that stands for an unknown number of them.
type Counted = Result<(), usize>;

impl<'a> Resolver<'_, 'a> {
    pub(super) fn of_list(&mut self, bound: Bound<'_, 'a>, term: &Term) -> Option<Variable<'a>> {
        let (Term::Spread(list) | Term::Item(list, _) | Term::Count(list) | Term::Joined(list)) = term else {
            return None;
        };
        let mut words = Vec::with_capacity(8);
        let counted = self.push_list(bound, *list, &mut words);
        match term {
            Term::Item(_, index) if counted.is_ok() && *index as usize >= words.len() => Some(Variable::UNSET),
            Term::Item(_, index) => {
                let word = *words[..counted.err().unwrap_or(words.len())].get(*index as usize)?;
                Some(Variable::set(self.text_of(word)))
            }
            Term::Count(_) => counted.ok().map(|()| self.computed(&words.len().to_string())),
            _ => {
                let (blank, texts) = ([Piece::computed(" ")], self.texts_of(words));
                let pieces: Pieces<'a> =
                    texts.iter().flat_map(|it| [&blank[..], it.pieces]).skip(1).flatten().copied().collect();
                (pieces.len() <= MAX_PIECES).then(|| Variable::set(Text::new(&self.engine.arena, &pieces)))
            }
        }
    }

    /// The words that the items of a command come to. An unknown value is taken for one word.
    pub(super) fn words(&mut self, bound: Bound<'_, 'a>, items: &[TermId]) -> Vec<Text<'a>> {
        let mut words = Vec::new();
        items.iter().for_each(|item| _ = self.push_item(bound, *item, &mut words));
        self.texts_of(words)
    }

    fn texts_of(&mut self, words: Vec<ListWord<'_, 'a>>) -> Vec<Text<'a>> {
        words.into_iter().map(|word| self.text_of(word)).collect()
    }

    fn text_of(&mut self, word: ListWord<'_, 'a>) -> Text<'a> {
        match word {
            ListWord::Known(text) => text,
            ListWord::Pending(bound, term) => self.value(bound, term).text,
        }
    }

    fn push_list<'s>(&mut self, bound: Bound<'s, 'a>, list: TermId, words: &mut Vec<ListWord<'s, 'a>>) -> Counted
    where
        'a: 's,
    {
        let decided = match bound.summary.terms.get(list) {
            _ if !self.engine.spend(1) || words.len() > MAX_PIECES => None,
            Term::Unset => return Ok(()),
            Term::List(items) => {
                return items.iter().map(|item| self.push_item(bound, *item, words)).fold(Ok(()), Result::and);
            }
            Term::Arguments if let Some((parent, child)) = bound.binding.parent => {
                return self.push_list(Bound::<'a, 'a>::from(parent), child.arguments, words);
            }
            Term::Choice(test, then, otherwise) => match self.holds(bound, *test) {
                Truth::Maybe => None,
                holds => Some(if holds == Truth::Yes { *then } else { *otherwise }),
            },
            Term::Constant(..) | Term::Join(_) => return self.push_item(bound, list, words),
            _ => None,
        };
        let Some(list) = decided else {
            words.push(ListWord::Known(self.unknown().text));
            return Err(words.len() - 1);
        };
        with_stack(|| self.push_list(bound, list, words))
    }

    fn push_item<'s>(&mut self, bound: Bound<'s, 'a>, item: TermId, words: &mut Vec<ListWord<'s, 'a>>) -> Counted
    where
        'a: 's,
    {
        match bound.summary.terms.get(item) {
            Term::Spread(list) => return with_stack(|| self.push_list(bound, *list, words)),
            Term::Split(value) => {
                let text = self.value(bound, *value).text;
                let word = |range| Text::new(&self.engine.arena, &text.pieces_in(range).collect::<Pieces<'a>>());
                words.extend(text::words(&masked(text)).into_iter().map(word).map(ListWord::Known));
            }
            _ => words.push(ListWord::Pending(bound, item)),
        }
        Ok(())
    }
}
