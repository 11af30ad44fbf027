//! `test`, `[ ]` and `[[ ]]`.

use std::cmp::Ordering;

use osdc_syntax::shell::Word;

use super::{Circumstances, Lowering};
use crate::text::Relation;
use crate::{GuardId, Term, TermId, with_stack};

/// A word between the brackets.
#[derive(Clone, Copy)]
pub(super) enum Operand<'w> {
    /// Of `[[ ]]`, which expands a word only when it gets there, and never splits it.
    Written(&'w Word),
    Expanded(TermId),
}

struct TestCommand<'c, 'w> {
    words: &'c [Operand<'w>],
    /// For each word, its text if that could be an operator.
    operators: Vec<String>,
    at: usize,
    context: Circumstances,
}

const NUMERIC: [(&str, Ordering, bool); 6] = [
    ("-eq", Ordering::Equal, true),
    ("-ne", Ordering::Equal, false),
    ("-lt", Ordering::Less, true),
    ("-ge", Ordering::Less, false),
    ("-gt", Ordering::Greater, true),
    ("-le", Ordering::Greater, false),
];

fn is_binary(operator: &str) -> bool {
    matches!(operator, "=" | "==" | "!=" | "=~" | "<" | ">" | "-nt" | "-ot" | "-ef")
        || NUMERIC.iter().any(|it| it.0 == operator)
}

fn is_unary(operator: &str) -> bool {
    matches!(operator.as_bytes(), [b'-', letter] if letter.is_ascii_alphabetic())
}

impl TestCommand<'_, '_> {
    fn ahead(&self, distance: usize) -> Option<&str> {
        self.operators.get(self.at + distance).map(String::as_str)
    }

    fn eat(&mut self, operators: &[&str]) -> bool {
        let is_there = self.ahead(0).is_some_and(|it| operators.contains(&it)) && self.ahead(1).is_some();
        self.at += usize::from(is_there);
        is_there
    }

    /// Whether the next three words are a comparison, whatever the first looks like.
    fn is_at_comparison(&self) -> bool {
        self.ahead(1).is_some_and(is_binary) && self.ahead(2).is_some()
    }
}

impl Lowering<'_> {
    /// Where the words between the brackets make a test that holds.
    pub(super) fn brackets(&mut self, words: &[Operand<'_>], context: Circumstances) -> GuardId {
        let operator = |word: &Operand<'_>| match word {
            Operand::Written(word) => word.bare().unwrap_or_default().to_owned(),
            Operand::Expanded(term) => self.summary.terms.constant(*term).unwrap_or_default().to_owned(),
        };
        let mut condition = TestCommand { words, operators: words.iter().map(operator).collect(), at: 0, context };
        let holds = if words.is_empty() { Some(GuardId::NEVER) } else { self.any_of(&mut condition) };
        let is_constant =
            |word: &Operand<'_>| matches!(word, Operand::Expanded(it) if self.summary.terms.text(*it).is_some());
        match holds.filter(|_| condition.at == words.len()) {
            Some(holds) => holds,
            // The shell cannot read it either, and that counts as false.
            None if words.iter().all(is_constant) => GuardId::NEVER,
            None => self.summary.guards.unknown(false),
        }
    }

    fn any_of(&mut self, condition: &mut TestCommand<'_, '_>) -> Option<GuardId> {
        let mut holds = self.all_of(condition)?;
        while condition.eat(&["||", "-o"]) {
            let is_needed = self.summary.guards.not(holds);
            let next = self.only_where(is_needed, |this| this.all_of(condition))?;
            holds = self.summary.guards.either(next, holds);
        }
        Some(holds)
    }

    fn all_of(&mut self, condition: &mut TestCommand<'_, '_>) -> Option<GuardId> {
        let mut holds = self.one_test(condition)?;
        while condition.eat(&["&&", "-a"]) {
            let next = self.only_where(holds, |this| this.one_test(condition))?;
            holds = self.summary.guards.both(next, holds);
        }
        Some(holds)
    }

    /// What the right side of `&&` runs or assigns, it does only if the left side holds.
    fn only_where<T>(&mut self, guard: GuardId, task: impl FnOnce(&mut Self) -> T) -> T {
        let rest = self.split(guard);
        let result = task(self);
        self.rejoin(rest);
        result
    }

    fn one_test(&mut self, condition: &mut TestCommand<'_, '_>) -> Option<GuardId> {
        let (first, operator) = (*condition.words.get(condition.at)?, condition.ahead(0)?.to_owned());
        if condition.is_at_comparison() {
            let (operator, right) = (condition.ahead(1)?.to_owned(), condition.words[condition.at + 2]);
            condition.at += 3;
            return self.comparison(first, &operator, right, condition.context);
        }
        if condition.eat(&["!"]) {
            let inner = with_stack(|| self.one_test(condition))?;
            return Some(self.summary.guards.not(inner));
        }
        if condition.eat(&["("]) {
            let inner = with_stack(|| self.any_of(condition))?;
            condition.at += 1;
            return Some(inner);
        }
        condition.at += 1;
        match condition.words.get(condition.at).filter(|_| is_unary(&operator)) {
            Some(operand) => {
                condition.at += 1;
                self.property(&operator, *operand, condition.context)
            }
            None => self.property("", first, condition.context),
        }
    }

    /// Its text, and whether it is an unquoted value, which leaves no word at all if it is empty.
    fn operand(&mut self, operand: Operand<'_>, context: Circumstances) -> Option<(TermId, bool)> {
        match operand {
            Operand::Written(word) => Some((self.word(word, context), false)),
            Operand::Expanded(term) => match self.summary.terms.get(term) {
                Term::Split(value) => Some((*value, true)),
                Term::Spread(_) => None,
                _ => Some((term, false)),
            },
        }
    }

    fn property(&mut self, operator: &str, operand: Operand<'_>, context: Circumstances) -> Option<GuardId> {
        let (text, may_vanish) = self.operand(operand, context)?;
        Some(match operator {
            "-n" if may_vanish => GuardId::ALWAYS,
            "" | "-n" => self.is(Relation::IsFilled, text),
            "-z" => self.relation(Relation::Equals, text, TermId::EMPTY),
            "-v" if let Some(name) = self.summary.terms.text(text).filter(|it| !it.contains('[')).map(String::from) => {
                let value = self.variable(&name);
                self.is(Relation::IsSet, value)
            }
            _ => {
                let terms = &self.summary.terms;
                self.summary.guards.unknown(terms.masked(text).starts_with('/') || terms.is_probed(text))
            }
        })
    }

    fn comparison(
        &mut self,
        left: Operand<'_>,
        operator: &str,
        right: Operand<'_>,
        context: Circumstances,
    ) -> Option<GuardId> {
        let (left, may_vanish) = self.operand(left, context)?;
        let mut holds = match (operator, right) {
            ("=" | "==" | "!=", Operand::Written(pattern)) => self.matches(left, pattern, context),
            ("=~", Operand::Written(expression)) => {
                let expression = self.pattern(expression, context);
                self.relation(Relation::Finds, left, expression)
            }
            _ => {
                let (text, is_double) = (self.operand(right, context)?.0, matches!(right, Operand::Written(_)));
                match NUMERIC.into_iter().find(|it| it.0 == operator) {
                    Some((_, order, is_wanted)) => {
                        self.compare_numbers([left, text], Relation::Compares(order, is_wanted), is_double)
                    }
                    None if matches!(operator, "=" | "==" | "!=") => self.relation(Relation::Equals, left, text),
                    None => self.summary.guards.unknown(false),
                }
            }
        };
        if operator == "!=" {
            holds = self.summary.guards.not(holds);
        }
        let is_there = if may_vanish { self.is(Relation::IsFilled, left) } else { GuardId::ALWAYS };
        Some(self.summary.guards.both(holds, is_there))
    }

    /// `[[ ]]` takes each side for arithmetic, and `[ ]` refuses all but a number.
    fn compare_numbers(&mut self, mut sides: [TermId; 2], relation: Relation, is_double: bool) -> GuardId {
        for side in &mut sides {
            let Some(text) = self.summary.terms.text(*side) else { continue };
            if is_double {
                let value = self.calculate(*side);
                *side = self.number(value);
            } else if text.trim().parse::<i64>().is_err() {
                return GuardId::NEVER;
            }
        }
        self.relation(relation, sides[0], sides[1])
    }
}
