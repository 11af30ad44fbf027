//! What varies between runs, and sets of runs described by it.

use std::fmt;

use osdc_syntax::Arena;
use smallvec::SmallVec;

/// The most options that a dimension can have: one bit each.
pub(crate) const MAX_OPTIONS: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DimensionKind {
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

impl DimensionKind {
    fn is_guess(self) -> bool {
        matches!(self, DimensionKind::Guess | DimensionKind::InputGuess(_))
    }

    fn is_independent_of(self, other: Self) -> bool {
        matches!((self, other), (DimensionKind::InputGuess(a), DimensionKind::InputGuess(b)) if a != b)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Dimension<'a> {
    pub id: u32,
    pub kind: DimensionKind,
    /// The start of a sentence that each option ends.
    pub subject: &'a str,
    pub options: &'a [&'a str],
}

impl Dimension<'_> {
    fn all(&self) -> u128 {
        u128::MAX >> (MAX_OPTIONS - self.options.len().clamp(1, MAX_OPTIONS))
    }
}

#[derive(Clone, Copy, Debug)]
struct Narrowing<'a> {
    dimension: &'a Dimension<'a>,
    options: u128,
}

/// The runs in which each of some dimensions has one of some options. It says nothing of the other dimensions.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scenario<'a>(&'a [Narrowing<'a>]);

/// What something is in a scenario.
#[derive(Clone, Copy, Debug)]
pub struct Case<'a, T> {
    pub scenario: Scenario<'a>,
    pub value: T,
}

/// Most questions have one or two answers.
pub type Cases<'a, T> = SmallVec<[Case<'a, T>; 2]>;

impl<'a> Scenario<'a> {
    fn options_of(self, dimension: &Dimension<'a>) -> u128 {
        self.0.iter().find(|it| it.dimension.id == dimension.id).map_or_else(|| dimension.all(), |it| it.options)
    }

    /// The indices of the options of `dimension` that are still open.
    pub(crate) fn open_options(self, dimension: &Dimension<'a>) -> impl Iterator<Item = usize> + Clone + use<> {
        let options = self.options_of(dimension);
        (0..dimension.options.len()).filter(move |index| options >> index & 1 == 1)
    }

    fn with(self, arena: &Arena<'a>, dimension: &'a Dimension<'a>, options: u128) -> Self {
        if self.options_of(dimension) == options {
            return self;
        }
        let mut constraints: SmallVec<[_; 8]> =
            self.0.iter().copied().filter(|it| it.dimension.id != dimension.id).collect();
        if options != dimension.all() {
            let position = constraints.partition_point(|it| it.dimension.id < dimension.id);
            constraints.insert(position, Narrowing { dimension, options });
        }
        Self(arena.slice(&constraints))
    }

    pub(crate) fn fix(self, arena: &Arena<'a>, dimension: &'a Dimension<'a>, option: usize) -> Self {
        self.with(arena, dimension, 1 << option)
    }

    /// Whether some run is in both.
    pub fn meets(self, other: Self) -> bool {
        other.0.iter().all(|it| self.options_of(it.dimension) & it.options != 0)
    }

    pub(crate) fn and(self, arena: &Arena<'a>, other: Self) -> Self {
        if self.0.is_empty() {
            return other;
        }
        other.0.iter().fold(self, |both, it| both.with(arena, it.dimension, both.options_of(it.dimension) & it.options))
    }

    /// Its runs inside and outside the first constraint of `other` that it does not yet meet in all.
    pub(crate) fn halves(self, arena: &Arena<'a>, other: Self) -> Option<[Self; 2]> {
        let Narrowing { dimension, options } =
            *other.0.iter().find(|it| self.options_of(it.dimension) & !it.options != 0)?;
        Some([options, !options].map(|options| self.with(arena, dimension, self.options_of(dimension) & options)))
    }

    /// The runs of either, if one scenario can describe them.
    fn or(self, arena: &Arena<'a>, other: Self) -> Option<Self> {
        let dimensions = self.0.iter().chain(other.0).map(|it| it.dimension);
        let mut differing = dimensions.filter(|dimension| self.options_of(dimension) != other.options_of(dimension));
        let Some(dimension) = differing.next() else { return Some(self) };
        let alone = differing.all(|another| another.id == dimension.id);
        alone.then(|| self.with(arena, dimension, self.options_of(dimension) | other.options_of(dimension)))
    }

    pub fn is_same(self, other: Self) -> bool {
        let key = |it: &Narrowing<'a>| (it.dimension.id, it.options);
        self.0.iter().map(key).eq(other.0.iter().map(key))
    }

    pub fn is_every_run(self) -> bool {
        self.0.is_empty()
    }

    fn guesses(self) -> impl Iterator<Item = DimensionKind> + use<'a> {
        self.0.iter().map(|it| it.dimension.kind).filter(|kind| kind.is_guess())
    }

    /// Whether it rests on two guesses that may contradict each other, and so may describe no real run.
    pub fn is_speculative(self) -> bool {
        self.guesses().enumerate().any(|(index, a)| self.guesses().take(index).any(|b| !a.is_independent_of(b)))
    }

    pub fn is_guessed(self) -> bool {
        self.guesses().next().is_some()
    }

    /// The dimensions that it narrows and that are not guesses.
    pub(crate) fn choices(self) -> impl Iterator<Item = &'a Dimension<'a>> + use<'a> {
        self.0.iter().map(|it| it.dimension).filter(|dimension| !dimension.kind.is_guess())
    }

    /// Whether it happens only if whoever starts the run leaves a field empty.
    pub fn needs_blank_input(self) -> bool {
        self.0.iter().any(|it| it.dimension.kind == DimensionKind::Blank && it.options == 1)
    }

    /// Whether it happens only once another mistake is mended.
    pub fn is_assumed(self) -> bool {
        self.0.iter().any(|it| matches!(it.dimension.kind, DimensionKind::ChoiceWithAssumed(i) if it.options == 1 << i))
    }
}

impl fmt::Display for Scenario<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, Narrowing { dimension, options }) in self.0.iter().enumerate() {
            let is_open = |option: &usize| options >> option & 1 == 1;
            let all = 0..dimension.options.len();
            let is_negated =
                dimension.kind == DimensionKind::Event && 2 * all.clone().filter(is_open).count() > all.len();
            let lead =
                [if index == 0 { "" } else { ", and " }, dimension.subject, if is_negated { " not " } else { " " }];
            lead.into_iter().try_for_each(|part| f.write_str(part))?;
            for (index, option) in all.filter(|option| is_open(option) != is_negated).enumerate() {
                f.write_str(if index == 0 { "" } else { " or " })?;
                f.write_str(dimension.options[option])?;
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
