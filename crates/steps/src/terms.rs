//! The values that a script computes, written over what it inherits.
//!
//! After `A="$HOME/bin"; [ -n "$CI" ] && A=/opt`, the variable `A` holds
//! `Choice(CI is filled, "/opt", Join(Inherited(HOME), "/bin"))`. What is constant is worked out at once, so a term is
//! left only for what a run has to tell.

use std::borrow::Cow;

use compact_str::CompactString;
use osdc_contract::UNKNOWN;
use osdc_syntax::TextRange;
use smallvec::SmallVec;

use crate::GuardId;
use crate::text::Operator;

/// Past either of these a text is unknown. Both stop a script that doubles a value again and again.
const MAX_PARTS: usize = 1024;
const MAX_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TermId(u32);

pub(crate) type TermIds = SmallVec<[TermId; 6]>;
/// The same inside a term, where it takes no more room than a constant.
pub(crate) type InnerIds = SmallVec<[TermId; 4]>;

/// Where a constant starts, if it is written in the script's own YAML.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Written(u32);

impl Written {
    const ELSEWHERE: Self = Self(u32::MAX);

    pub(crate) fn at(start: Option<u32>) -> Self {
        start.map_or(Self::ELSEWHERE, Self)
    }

    pub fn range_of(self, text: &str) -> Option<TextRange> {
        (self != Self::ELSEWHERE).then(|| TextRange { start: self.0, end: self.0 + text.len() as u32 })
    }
}

#[derive(Clone, Debug)]
pub enum Term {
    Unset,
    /// Text that no run can tell either. Two of these are two values.
    Unknown,
    Constant(CompactString, Written),
    /// A `${{ }}` of the script's own text.
    Expression(TextRange),
    /// A variable as the script gets it.
    Inherited(CompactString),
    StartFolder,
    /// The file that holds the script.
    OwnPath,
    /// The text of the script that the workflow's caller passes.
    ScriptInput,
    /// Some bytes of a text that was run as shell.
    Part(TermId, TextRange),
    Join(InnerIds),
    Choice(GuardId, TermId, TermId),
    Apply(Operator, [TermId; 3]),
    /// The second, seen from the first as the working folder.
    Path(TermId, TermId),
    Parent(TermId),
    /// The root of the checkout that a folder is in.
    Top(TermId),
    /// The arguments that the script gets, as a list.
    Arguments,
    /// An array, or the arguments of a function.
    List(InnerIds),
    /// As an item of a list: an unquoted value, which may be several words or none.
    Split(TermId),
    /// As an item of a list: all the words of another.
    Spread(TermId),
    /// The word of a list at an index.
    Item(TermId, u32),
    Count(TermId),
    /// The words of a list, with blanks between them.
    Joined(TermId),
    /// The definition of a function, by its index.
    Function(u32),
}

#[derive(Clone, Copy, Debug, Default)]
struct Traits {
    /// A run may tell more of it than lowering can.
    is_open: bool,
    /// It depends on what the machine has.
    is_probed: bool,
    /// How many values its choices lead to, up to 255.
    leaves: u8,
}

#[derive(Debug)]
pub struct Terms {
    terms: Vec<Term>,
    traits: Vec<Traits>,
    /// A text has grown too large, and lowering has yet to note that.
    pub(crate) has_overflowed: bool,
}

impl TermId {
    pub const UNSET: Self = Self(0);
    /// For a value that is never compared with itself.
    pub const UNKNOWN: Self = Self(1);
    pub const START_FOLDER: Self = Self(2);
    pub const OWN_PATH: Self = Self(3);
    pub const SCRIPT_INPUT: Self = Self(4);
    pub const ARGUMENTS: Self = Self(5);
    pub(crate) const EMPTY: Self = Self(6);
    pub(crate) const ZERO: Self = Self(7);
    pub(crate) const ONE: Self = Self(8);
    pub(crate) const NO_WORDS: Self = Self(9);
    /// What a program has printed of the machine.
    pub(crate) const PROBED: Self = Self(10);
    /// Some status other than zero.
    pub(crate) const FAILED: Self = Self(11);
    /// What a slot of the state holds before anything is put there.
    pub(crate) const INITIAL: Self = Self(12);
    pub(crate) const NEWLINE: Self = Self(13);
    pub(crate) const BLANK: Self = Self(14);
}

impl Default for Terms {
    fn default() -> Self {
        let constant = |text| Term::Constant(CompactString::const_new(text), Written::ELSEWHERE);
        let mut terms = Self { terms: Vec::with_capacity(48), traits: Vec::with_capacity(48), has_overflowed: false };
        let inherited = [Term::StartFolder, Term::OwnPath, Term::ScriptInput, Term::Arguments];
        let constants = [constant(""), constant("0"), constant("1"), Term::List(InnerIds::new())];
        let markers = std::iter::repeat_n(Term::Unknown, 3);
        let all = [Term::Unset, Term::Unknown].into_iter().chain(inherited).chain(constants).chain(markers);
        all.chain([constant("\n"), constant(" ")]).for_each(|term| _ = terms.add(term));
        terms.traits[TermId::PROBED.0 as usize].is_probed = true;
        terms
    }
}

impl Term {
    /// The terms that it is made of.
    pub fn operands(&self) -> TermIds {
        match self {
            Term::Join(parts) | Term::List(parts) => TermIds::from_slice(parts),
            Term::Apply(_, operands) => TermIds::from_slice(operands),
            Term::Choice(_, first, second) | Term::Path(first, second) => TermIds::from_slice(&[*first, *second]),
            Term::Part(inner, _)
            | Term::Parent(inner)
            | Term::Top(inner)
            | Term::Split(inner)
            | Term::Spread(inner)
            | Term::Item(inner, _)
            | Term::Count(inner)
            | Term::Joined(inner) => TermIds::from_slice(&[*inner]),
            _ => TermIds::new(),
        }
    }
}

impl Terms {
    pub fn get(&self, id: TermId) -> &Term {
        &self.terms[id.0 as usize]
    }

    fn traits(&self, id: TermId) -> Traits {
        self.traits[id.0 as usize]
    }

    /// Whether a run may tell more of the term than lowering can.
    pub fn is_open(&self, id: TermId) -> bool {
        self.traits(id).is_open
    }

    pub(crate) fn is_probed(&self, id: TermId) -> bool {
        self.traits(id).is_probed
    }

    pub(crate) fn leaves(&self, id: TermId) -> u8 {
        self.traits(id).leaves
    }

    /// Its text, if that is the same in every run.
    pub fn text(&self, id: TermId) -> Option<Cow<'_, str>> {
        match self.get(id) {
            Term::Join(parts) => parts.iter().map(|part| self.constant(*part)).collect(),
            _ => self.constant(id).map(Cow::Borrowed),
        }
    }

    /// The same for a term of one part.
    pub fn constant(&self, id: TermId) -> Option<&str> {
        match self.get(id) {
            Term::Constant(text, _) => Some(text),
            Term::Unset => Some(""),
            _ => None,
        }
    }

    /// Its text, with [`UNKNOWN`] for each part that is not constant.
    pub fn masked(&self, id: TermId) -> Cow<'_, str> {
        const MASK: &str = "\u{1}";
        debug_assert!(MASK.starts_with(UNKNOWN));
        match self.get(id) {
            Term::Join(parts) => {
                let texts = parts.iter().map(|part| self.constant(*part).unwrap_or(MASK));
                let mut masked = String::with_capacity(texts.clone().map(str::len).sum());
                masked.extend(texts);
                masked.into()
            }
            _ => Cow::Borrowed(self.constant(id).unwrap_or(MASK)),
        }
    }

    /// What it is joined of, or else itself.
    pub fn parts<'t>(&'t self, id: &'t TermId) -> &'t [TermId] {
        match self.get(*id) {
            Term::Join(parts) => parts,
            Term::Split(inner) => self.parts(inner),
            _ => std::slice::from_ref(id),
        }
    }

    /// The variables among its parts that the script has not set itself, and that have no fallback.
    pub fn inherited_in<'t>(&'t self, id: &'t TermId) -> impl Iterator<Item = &'t str> {
        self.parts(id).iter().filter_map(|part| match self.get(*part) {
            Term::Inherited(name) => Some(name.as_str()),
            _ => None,
        })
    }

    pub(crate) fn items(&self, id: TermId) -> Option<&[TermId]> {
        if let Term::List(items) = self.get(id) { Some(items) } else { None }
    }

    /// Whether an item of a list is surely one word.
    pub(crate) fn is_one_word(&self, id: TermId) -> bool {
        !matches!(self.get(id), Term::Split(_) | Term::Spread(_))
    }

    pub(crate) fn add(&mut self, term: Term) -> TermId {
        let mut traits = Traits { leaves: 1, ..Traits::default() };
        match &term {
            Term::Unset | Term::Unknown | Term::Constant(..) | Term::Function(_) => {}
            Term::Expression(_) | Term::Inherited(_) | Term::ScriptInput | Term::Arguments => traits.is_open = true,
            Term::StartFolder | Term::OwnPath => traits.is_open = true,
            composite => {
                for operand in composite.operands() {
                    traits.is_open |= self.is_open(operand);
                    traits.is_probed |= self.is_probed(operand);
                }
            }
        }
        self.terms.push(term);
        self.traits.push(traits);
        TermId(self.terms.len() as u32 - 1)
    }

    pub(crate) fn add_choice(
        &mut self,
        guard: GuardId,
        then: TermId,
        otherwise: TermId,
        of: crate::Decision,
    ) -> TermId {
        let id = self.add(Term::Choice(guard, then, otherwise));
        let leaves = self.leaves(then).saturating_add(self.leaves(otherwise));
        let own = &mut self.traits[id.0 as usize];
        *own = Traits { is_open: own.is_open || of.is_open, is_probed: own.is_probed || of.is_probed, leaves };
        id
    }

    pub(crate) fn add_text(&mut self, text: impl Into<CompactString>) -> TermId {
        self.add(Term::Constant(text.into(), Written::ELSEWHERE))
    }

    pub(crate) fn unknown(&mut self) -> TermId {
        self.add(Term::Unknown)
    }

    /// Whether two terms surely have one value.
    pub(crate) fn are_same(&self, a: TermId, b: TermId) -> bool {
        match (self.get(a), self.get(b)) {
            (Term::Constant(first, _), Term::Constant(second, _)) => first == second,
            _ => a == b,
        }
    }

    /// The terms one after the other. The result is set, even if none of them is.
    pub(crate) fn join(&mut self, terms: &[TermId]) -> TermId {
        let mut parts = TermIds::new();
        for part in terms.iter().flat_map(|term| self.parts(term)) {
            if self.constant(*part) != Some("") {
                parts.push(*part);
            }
        }
        let bytes: usize = parts.iter().filter_map(|part| self.constant(*part)).map(str::len).sum();
        let is_placeless = |part: &TermId| matches!(self.get(*part), Term::Constant(_, Written::ELSEWHERE));
        match parts.as_slice() {
            [] => TermId::EMPTY,
            [only] if matches!(self.get(*only), Term::Constant(..) | Term::Unknown | Term::Expression(_)) => *only,
            _ if bytes > MAX_BYTES || parts.len() > MAX_PARTS => {
                self.has_overflowed = true;
                self.unknown()
            }
            _ if parts.iter().all(is_placeless) => {
                let text: CompactString = parts.iter().filter_map(|part| self.constant(*part)).collect();
                self.add_text(text)
            }
            _ => self.add(Term::Join(InnerIds::from_slice(&parts))),
        }
    }

    /// The words with blanks between them.
    pub(crate) fn spaced(&mut self, words: &[TermId]) -> TermId {
        let parts: TermIds = words.iter().flat_map(|word| [TermId::BLANK, *word]).skip(1).collect();
        self.join(&parts)
    }

    /// Some bytes of a constant, which keep their place.
    pub(crate) fn slice(&mut self, constant: TermId, range: std::ops::Range<usize>) -> TermId {
        let Term::Constant(text, place) = self.get(constant) else { return constant };
        if range.len() == text.len() {
            return constant;
        }
        let place = Written::at(place.range_of(text).map(|whole| whole.start + range.start as u32));
        self.add(Term::Constant(text.get(range).unwrap_or_default().into(), place))
    }

    /// What follows the first `length` bytes, which must be constant.
    pub(crate) fn after(&mut self, term: TermId, mut length: usize) -> TermId {
        let mut rest = TermIds::new();
        for part in TermIds::from_slice(self.parts(&term)) {
            match self.constant(part).map(str::len) {
                Some(own) if own <= length => length -= own,
                Some(own) => rest.push(self.slice(part, std::mem::take(&mut length)..own)),
                None => rest.push(part),
            }
        }
        self.join(&rest)
    }

    pub(crate) fn shrink(&mut self) {
        self.terms.shrink_to_fit();
        self.traits.shrink_to_fit();
    }
}
