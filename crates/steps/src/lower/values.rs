//! Makes terms and guards, and works out at once whatever is constant.

use std::cmp::Ordering;

use compact_str::{CompactString, ToCompactString};
use osdc_contract::UNKNOWN;
use rustc_hash::FxHashMap;

use super::Lowering;
use crate::terms::{InnerIds, TermIds};
use crate::text::{self, Operator, Relation};
use crate::{Answer, Atom, GuardId, Question, ScriptId, Term, TermId};

/// A choice with no more values than this is taken apart at once. A larger one is left for each run to work out.
const MAX_LEAVES: u8 = 32;

/// Terms that must be made only once, so that equal tests on them are one atom.
#[derive(Default)]
pub(super) struct Known {
    texts: FxHashMap<CompactString, TermId>,
    words: FxHashMap<CompactString, TermId>,
    /// By list and index. The count has none.
    items: FxHashMap<(TermId, Option<u32>), TermId>,
    /// By folder and name.
    pub paths: FxHashMap<(TermId, CompactString), TermId>,
    /// What a child gets, by what the variable held at first, its value, and whether it is exported.
    pub exported: FxHashMap<[TermId; 3], TermId>,
    /// The paths that have led to a file.
    pub files: FxHashMap<TermId, ScriptId>,
}

impl Lowering<'_> {
    pub(super) fn choice(&mut self, test: GuardId, then: TermId, otherwise: TermId) -> TermId {
        match self.summary.guards.node(test) {
            None if test == GuardId::NEVER => otherwise,
            Some(node) if !self.summary.terms.are_same(then, otherwise) => {
                self.summary.terms.add_choice(test, then, otherwise, node)
            }
            _ => then,
        }
    }

    pub(super) fn as_choice(&self, term: TermId) -> Option<(GuardId, TermId, TermId)> {
        match self.summary.terms.get(term) {
            Term::Choice(test, then, otherwise) if self.summary.terms.leaves(term) <= MAX_LEAVES => {
                Some((*test, *then, *otherwise))
            }
            _ => None,
        }
    }

    /// Applies `change` to each value that the term may be.
    pub(super) fn map_choices(&mut self, term: TermId, change: &mut dyn FnMut(&mut Self, TermId) -> TermId) -> TermId {
        let Some((test, then, otherwise)) = self.as_choice(term) else { return change(self, term) };
        let changed = (self.map_choices(then, change), self.map_choices(otherwise, change));
        if changed == (then, otherwise) { term } else { self.choice(test, changed.0, changed.1) }
    }

    fn test_choices(&mut self, term: TermId, holds: &mut dyn FnMut(&mut Self, TermId) -> GuardId) -> GuardId {
        let Some((test, then, otherwise)) = self.as_choice(term) else { return holds(self, term) };
        let (then, otherwise) = (self.test_choices(then, holds), self.test_choices(otherwise, holds));
        self.summary.guards.select(test, then, otherwise)
    }

    /// Where a slot that is `1` or `0` is `1`.
    pub(super) fn is_on(&mut self, term: TermId) -> GuardId {
        match term {
            TermId::ZERO | TermId::ONE => GuardId::of(term == TermId::ONE),
            _ => self.relation(Relation::Equals, term, TermId::ONE),
        }
    }

    pub(super) fn is(&mut self, relation: Relation, term: TermId) -> GuardId {
        self.relation(relation, term, TermId::EMPTY)
    }

    pub(super) fn relation(&mut self, relation: Relation, left: TermId, right: TermId) -> GuardId {
        self.test_choices(left, &mut |this, left| {
            this.test_choices(right, &mut |this, right| this.atom(relation, left, right))
        })
    }

    fn atom(&mut self, relation: Relation, left: TermId, right: TermId) -> GuardId {
        if relation == Relation::Equals && self.summary.terms.constant(right) == Some("") {
            let is_filled = self.atom(Relation::IsFilled, left, TermId::EMPTY);
            return self.summary.guards.not(is_filled);
        }
        if let Some(holds) = self.decide(relation, left, right) {
            return GuardId::of(holds);
        }
        let terms = &self.summary.terms;
        let (is_probed, is_open) =
            (terms.is_probed(left) || terms.is_probed(right), terms.is_open(left) || terms.is_open(right));
        if [left, right].iter().any(|it| matches!(*it, TermId::UNKNOWN | TermId::PROBED | TermId::FAILED)) {
            return self.summary.guards.unknown(is_probed);
        }
        let atom = Atom::Holds(relation, self.canonical(left), self.canonical(right));
        self.summary.guards.test(atom, is_probed, is_open)
    }

    /// What can be told without a run.
    fn decide(&self, relation: Relation, left: TermId, right: TermId) -> Option<bool> {
        let terms = &self.summary.terms;
        let asks_if_set = matches!(relation, Relation::IsSet | Relation::IsPresent(osdc_syntax::shell::Absence::Unset));
        match (relation, terms.get(left)) {
            (_, Term::Unset) if asks_if_set => Some(false),
            (_, Term::Inherited(_) | Term::Item(..) | Term::Choice(..)) if asks_if_set => None,
            _ if asks_if_set => (left != TermId::UNKNOWN).then_some(true),
            (Relation::IsFilled | Relation::IsPresent(_), _) if left == TermId::FAILED => Some(true),
            (Relation::Equals, _) if left == right && terms.is_open(left) => Some(true),
            (Relation::Equals | Relation::Matches | Relation::Compares(..), _) if left == TermId::FAILED => {
                relation.decide("1", terms.constant(right).filter(|it| *it == "0")?)
            }
            _ => relation.decide(&terms.masked(left), &terms.masked(right)),
        }
    }

    /// One term for each word that has no place, since a script repeats its words, and a loop or a function all the
    /// more.
    pub(super) fn plain_word(&mut self, text: &CompactString) -> TermId {
        if let Some(known) = self.values.words.get(text) {
            return *known;
        }
        let term = self.summary.terms.add_text(text.clone());
        self.values.words.insert(text.clone(), term);
        term
    }

    fn canonical(&mut self, term: TermId) -> TermId {
        match self.summary.terms.get(term) {
            Term::Constant(text, _) => *self.values.texts.entry(text.clone()).or_insert(term),
            _ => term,
        }
    }

    pub(super) fn is_zero(&mut self, code: TermId) -> GuardId {
        self.relation(Relation::Compares(Ordering::Equal, true), code, TermId::ZERO)
    }

    pub(super) fn apply(&mut self, operator: Operator, [text, first, second]: [TermId; 3]) -> TermId {
        self.map_choices(text, &mut |this, text| {
            let terms = &mut this.summary.terms;
            match (terms.text(text), terms.text(first), terms.text(second)) {
                (Some(text), Some(first), Some(second)) => {
                    let (result, work) = (operator.apply([&text, &first, &second]), text.len() / 16);
                    this.work_left = this.work_left.saturating_sub(work).max(this.work_left.min(1));
                    result.map_or(TermId::UNKNOWN, |result| this.summary.terms.add_text(result))
                }
                _ => terms.add(Term::Apply(operator, [text, first, second])),
            }
        })
    }

    /// The term as the value of a variable, which is set even if what it was copied from is not.
    pub(super) fn as_value(&mut self, term: TermId) -> TermId {
        self.map_choices(term, &mut |this, term| match this.summary.terms.get(term) {
            _ if term == TermId::UNKNOWN => this.summary.terms.unknown(),
            Term::Unset | Term::Inherited(_) | Term::Item(..) => this.summary.terms.join(&[term]),
            _ => term,
        })
    }

    pub(super) fn number(&mut self, number: Option<i64>) -> TermId {
        match number {
            Some(number) => self.summary.terms.add_text(number.to_compact_string()),
            None => self.summary.terms.unknown(),
        }
    }

    /// Its text in this run, which the summary then depends on. Parts of it may be unknown.
    pub(super) fn text_in_run(&mut self, term: TermId) -> CompactString {
        match self.summary.terms.is_open(term).then(|| self.ask(Question::Text(term))) {
            Some(Answer::Text(text)) => text,
            _ => self.summary.terms.masked(term).into(),
        }
    }

    pub(super) fn known_in_run(&mut self, term: TermId) -> Option<CompactString> {
        Some(self.text_in_run(term)).filter(|text| !text.contains(UNKNOWN))
    }

    /// The guard as a constant, if this run can tell it. The summary then depends on that.
    pub(super) fn guard_in_run(&mut self, guard: GuardId) -> GuardId {
        match self.summary.guards.is_open(guard).then(|| self.ask(Question::Holds(guard))) {
            Some(Answer::Holds(holds)) => GuardId::of(holds),
            _ => guard,
        }
    }

    /// The items of an array, or of a variable that is taken for one.
    pub(super) fn items_of(&mut self, list: TermId) -> TermIds {
        match self.summary.terms.get(list) {
            Term::List(items) => TermIds::from_slice(items),
            Term::Unset => TermIds::new(),
            Term::Constant(..) | Term::Join(_) => TermIds::from_slice(&[list]),
            _ => TermIds::from_slice(&[self.summary.terms.add(Term::Spread(list))]),
        }
    }

    pub(super) fn list(&mut self, items: &[TermId]) -> TermId {
        match items {
            [only] if let Term::Spread(list) = self.summary.terms.get(*only) => *list,
            _ if !self.spend(items.len() / 8) => TermId::UNKNOWN,
            _ => self.summary.terms.add(Term::List(InnerIds::from_slice(items))),
        }
    }

    /// The word of a list at an index, or the number of its words.
    pub(super) fn item(&mut self, list: TermId, index: Option<u32>) -> TermId {
        self.map_choices(list, &mut |this, list| {
            let (items, terms) = (this.items_of(list), &mut this.summary.terms);
            let relevant = &items[..index.map_or(items.len(), |index| items.len().min(index as usize + 1))];
            match (relevant.iter().all(|item| terms.is_one_word(*item)), index) {
                (true, Some(index)) => items.get(index as usize).copied().unwrap_or(TermId::UNSET),
                (true, None) => terms.add_text(items.len().to_compact_string()),
                (false, _) => {
                    let term = index.map_or(Term::Count(list), |index| Term::Item(list, index));
                    *this.values.items.entry((list, index)).or_insert_with(|| terms.add(term))
                }
            }
        })
    }

    /// The words of a list as one text.
    pub(super) fn joined_words(&mut self, list: TermId) -> TermId {
        self.map_choices(list, &mut |this, list| {
            let (items, terms) = (this.items_of(list), &mut this.summary.terms);
            let may_be_several = |item: &TermId| matches!(terms.get(*item), Term::Spread(_) | Term::Split(_));
            if items.iter().any(may_be_several) { terms.add(Term::Joined(list)) } else { terms.spaced(&items) }
        })
    }

    /// The words that an item of a list comes to in this run, if their number can be told.
    pub(super) fn words_in_run(&mut self, item: TermId) -> Option<TermIds> {
        match *self.summary.terms.get(item) {
            Term::Spread(list) => {
                let count = self.item(list, None);
                let count: u32 = self.known_in_run(count)?.parse().ok()?;
                Some((0..count).map(|index| self.item(list, Some(index))).collect())
            }
            Term::Split(value) => {
                let text = self.text_in_run(value);
                if text.starts_with(UNKNOWN) && text.trim_matches(UNKNOWN).is_empty() {
                    return None;
                }
                let terms = &mut self.summary.terms;
                let word = |range: std::ops::Range<usize>| match &text[range.clone()] {
                    word if word.contains(UNKNOWN) => terms.add(Term::Part(value, range.into())),
                    word => terms.add_text(word),
                };
                Some(text::fields(&text, text::DEFAULT_SEPARATORS).into_iter().map(word).collect())
            }
            _ => Some(TermIds::from_slice(&[item])),
        }
    }

    /// The same for a whole list.
    pub(super) fn list_in_run(&mut self, list: TermId) -> Option<TermIds> {
        let mut words = TermIds::new();
        for item in self.items_of(list) {
            words.extend(self.words_in_run(item)?);
        }
        Some(words)
    }
}
