//! What varies between runs, and sets of runs described by it.

use std::fmt;

use osdc_syntax::Arena;
use smallvec::SmallVec;

/// The most options that a variable can have: one bit each.
pub(crate) const MAX_OPTIONS: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum VariableKind {
    Event,
    Choice,
    /// Whether a dispatch leaves an input empty, which is the first option.
    Blank,
    /// The option of this index is one that the workflow means to allow but does not.
    ChoiceWithAssumed(u8),
    /// Something that only the run can tell. Two guesses may depend on each other in ways that we cannot see.
    Guess,
    /// A guess about one input, which whoever starts the run chooses freely. The number tells inputs apart.
    InputGuess(u32),
}

impl VariableKind {
    fn is_guess(self) -> bool {
        matches!(self, VariableKind::Guess | VariableKind::InputGuess(_))
    }

    fn is_independent_of(self, other: Self) -> bool {
        matches!((self, other), (VariableKind::InputGuess(a), VariableKind::InputGuess(b)) if a != b)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Variable<'a> {
    pub id: u32,
    pub kind: VariableKind,
    /// The start of a sentence that each option ends.
    pub subject: &'a str,
    pub options: &'a [&'a str],
}

impl Variable<'_> {
    fn all(&self) -> u128 {
        u128::MAX >> (MAX_OPTIONS - self.options.len().clamp(1, MAX_OPTIONS))
    }
}

#[derive(Clone, Copy, Debug)]
struct Constraint<'a> {
    variable: &'a Variable<'a>,
    options: u128,
}

/// The runs in which each of some variables has one of some options. It says nothing of the other variables.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scenario<'a>(&'a [Constraint<'a>]);

/// What something is in a scenario.
#[derive(Clone, Copy, Debug)]
pub struct Case<'a, T> {
    pub scenario: Scenario<'a>,
    pub value: T,
}

/// Most questions have one or two answers.
pub type Cases<'a, T> = SmallVec<[Case<'a, T>; 2]>;

impl<'a> Scenario<'a> {
    fn options_of(self, variable: &Variable<'a>) -> u128 {
        self.0.iter().find(|it| it.variable.id == variable.id).map_or_else(|| variable.all(), |it| it.options)
    }

    /// The indices of the options of `variable` that are still open.
    pub(crate) fn open_options(self, variable: &Variable<'a>) -> impl Iterator<Item = usize> + Clone + use<> {
        let options = self.options_of(variable);
        (0..variable.options.len()).filter(move |index| options >> index & 1 == 1)
    }

    fn with(self, arena: &Arena<'a>, variable: &'a Variable<'a>, options: u128) -> Self {
        if self.options_of(variable) == options {
            return self;
        }
        let mut constraints: SmallVec<[_; 8]> =
            self.0.iter().copied().filter(|it| it.variable.id != variable.id).collect();
        if options != variable.all() {
            let position = constraints.partition_point(|it| it.variable.id < variable.id);
            constraints.insert(position, Constraint { variable, options });
        }
        Self(arena.slice(&constraints))
    }

    pub(crate) fn fix(self, arena: &Arena<'a>, variable: &'a Variable<'a>, option: usize) -> Self {
        self.with(arena, variable, 1 << option)
    }

    /// Whether some run is in both.
    pub fn meets(self, other: Self) -> bool {
        other.0.iter().all(|it| self.options_of(it.variable) & it.options != 0)
    }

    pub(crate) fn and(self, arena: &Arena<'a>, other: Self) -> Self {
        if self.0.is_empty() {
            return other;
        }
        other.0.iter().fold(self, |both, it| both.with(arena, it.variable, both.options_of(it.variable) & it.options))
    }

    /// Its runs inside and outside the first constraint of `other` that it does not yet meet in all.
    pub(crate) fn halves(self, arena: &Arena<'a>, other: Self) -> Option<[Self; 2]> {
        let Constraint { variable, options } =
            *other.0.iter().find(|it| self.options_of(it.variable) & !it.options != 0)?;
        Some([options, !options].map(|options| self.with(arena, variable, self.options_of(variable) & options)))
    }

    /// The runs of either, if one scenario can describe them.
    fn or(self, arena: &Arena<'a>, other: Self) -> Option<Self> {
        let variables = self.0.iter().chain(other.0).map(|it| it.variable);
        let mut differing = variables.filter(|variable| self.options_of(variable) != other.options_of(variable));
        let Some(variable) = differing.next() else { return Some(self) };
        let alone = differing.all(|another| another.id == variable.id);
        alone.then(|| self.with(arena, variable, self.options_of(variable) | other.options_of(variable)))
    }

    pub fn is_same(self, other: Self) -> bool {
        let key = |it: &Constraint<'a>| (it.variable.id, it.options);
        self.0.iter().map(key).eq(other.0.iter().map(key))
    }

    pub fn is_every_run(self) -> bool {
        self.0.is_empty()
    }

    fn guesses(self) -> impl Iterator<Item = VariableKind> + use<'a> {
        self.0.iter().map(|it| it.variable.kind).filter(|kind| kind.is_guess())
    }

    /// Whether it rests on two guesses that may contradict each other, and so may describe no real run.
    pub fn is_speculative(self) -> bool {
        self.guesses().enumerate().any(|(index, a)| self.guesses().take(index).any(|b| !a.is_independent_of(b)))
    }

    pub fn is_guessed(self) -> bool {
        self.guesses().next().is_some()
    }

    /// The variables that it narrows and that are not guesses.
    pub(crate) fn choices(self) -> impl Iterator<Item = &'a Variable<'a>> + use<'a> {
        self.0.iter().map(|it| it.variable).filter(|variable| !variable.kind.is_guess())
    }

    /// Whether it happens only if whoever starts the run leaves a field empty.
    pub fn needs_blank_input(self) -> bool {
        self.0.iter().any(|it| it.variable.kind == VariableKind::Blank && it.options == 1)
    }

    /// Whether it happens only once another mistake is mended.
    pub fn is_assumed(self) -> bool {
        self.0.iter().any(|it| matches!(it.variable.kind, VariableKind::ChoiceWithAssumed(i) if it.options == 1 << i))
    }
}

impl fmt::Display for Scenario<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, Constraint { variable, options }) in self.0.iter().enumerate() {
            let is_open = |option: &usize| options >> option & 1 == 1;
            let all = 0..variable.options.len();
            let is_negated =
                variable.kind == VariableKind::Event && 2 * all.clone().filter(is_open).count() > all.len();
            let lead =
                [if index == 0 { "" } else { ", and " }, variable.subject, if is_negated { " not " } else { " " }];
            lead.into_iter().try_for_each(|part| f.write_str(part))?;
            for (index, option) in all.filter(|option| is_open(option) != is_negated).enumerate() {
                f.write_str(if index == 0 { "" } else { " or " })?;
                f.write_str(variable.options[option])?;
            }
        }
        Ok(())
    }
}

/// Joins cases with the same value, so that a scenario names only what made a difference.
pub(crate) fn merge<'a, T: Copy>(arena: &Arena<'a>, cases: &mut Cases<'a, T>, same: impl Fn(&T, &T) -> bool) {
    let mut merged = Cases::new();
    for mut case in cases.drain(..) {
        let mut position = merged.len();
        while let Some((index, scenario)) = merged.iter().enumerate().rev().find_map(|(index, earlier)| {
            same(&earlier.value, &case.value).then(|| Some((index, earlier.scenario.or(arena, case.scenario)?)))?
        }) {
            case = Case { scenario, value: merged.remove(index).value };
            position = position.min(index);
        }
        merged.insert(position.min(merged.len()), case);
    }
    *cases = merged;
}
