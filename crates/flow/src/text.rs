//! Strings that may have holes, and that know where each part was written.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use osdc_syntax::Arena;
use osdc_syntax::yaml::Place;

use crate::Trail;

/// Why something is not known before the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hole {
    /// The hash of `.ci/docker`, which is never empty.
    Hash,
    Script,
    /// Typed at dispatch, or passed by a caller in another repository.
    Input,
    /// It comes from a repository that is not at hand.
    Unresolved,
    /// A commit, a number or the like: anything but empty.
    Filled,
    /// This repository's name, where nothing has said it.
    Repository,
    /// The name of the fork that a pull request comes from.
    Fork,
    /// The token that every run gets.
    Token,
    /// A secret. Its piece stands at the secret's name.
    Secret,
    /// A folder as an expression gives it, which is its path on the runner's host. Its piece stands at the expression.
    HostPath(Root),
    /// A folder as the job's shell sees it.
    Path(Root),
    Other,
}

/// A folder that the runner makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Root {
    Workspace,
    Temp,
    Action,
}

impl Root {
    pub const ALL: [Root; 3] = [Root::Workspace, Root::Temp, Root::Action];

    /// The context and the property that give its path on the host.
    pub fn expression(self) -> [&'static str; 2] {
        match self {
            Root::Workspace => ["github", "workspace"],
            Root::Temp => ["runner", "temp"],
            Root::Action => ["github", "action_path"],
        }
    }

    pub fn variable(self) -> &'static str {
        match self {
            Root::Workspace => "GITHUB_WORKSPACE",
            Root::Temp => "RUNNER_TEMP",
            Root::Action => "GITHUB_ACTION_PATH",
        }
    }
}

impl Hole {
    pub const fn placeholder(self) -> &'static str {
        match self {
            Hole::Hash => "<hash>",
            Hole::Script => "<script>",
            Hole::Input => "<input>",
            Hole::Unresolved => "<unresolved>",
            Hole::Filled => "*",
            Hole::Repository => "<repository>",
            Hole::Fork => "<fork>",
            Hole::HostPath(root) | Hole::Path(root) => match root {
                Root::Workspace => "<workspace>",
                Root::Temp => "<temp>",
                Root::Action => "<action>",
            },
            Hole::Token => "<token>",
            Hole::Secret | Hole::Other => "<unknown>",
        }
    }

    fn may_be_empty(self) -> bool {
        matches!(self, Hole::Script | Hole::Input | Hole::Unresolved | Hole::Secret | Hole::Other)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Written,
    /// Written in a script that echoes it to `GITHUB_OUTPUT`.
    Echoed,
    /// A target in `arc.yaml`.
    Mapped,
    /// The determinator's `label-type`, or the mapper's own `mt-`.
    Prefix,
    /// `github.repository` or its owner.
    Repository,
    /// Made by GitHub or by the model of a script.
    Computed,
    Hole(Hole),
}

#[derive(Clone, Copy, Debug)]
pub struct Piece<'a> {
    /// For a hole, its placeholder.
    pub text: &'a str,
    pub source: Source,
    pub at: Option<Place<'a>>,
    pub trail: Trail<'a>,
}

impl<'a> Piece<'a> {
    pub const fn new(text: &'a str, source: Source, at: Option<Place<'a>>) -> Self {
        Self { text, source, at, trail: Trail::EMPTY }
    }

    pub fn computed(text: &'a str) -> Self {
        Self::new(text, Source::Computed, None)
    }

    pub const fn hole(hole: Hole) -> Self {
        Self::new(hole.placeholder(), Source::Hole(hole), None)
    }

    pub fn is_hole(&self) -> bool {
        matches!(self.source, Source::Hole(_))
    }

    /// A part of the piece. A hole cannot be cut.
    pub fn slice(self, range: Range<usize>) -> Self {
        let Some(text) = self.text.get(range.clone()).filter(|_| !self.is_hole()) else { return self };
        let narrow = |at: Place<'a>| match at.range.range() {
            whole if whole.len() == self.text.len() => {
                at.scalar.at((whole.start + range.start..whole.start + range.end).into())
            }
            _ => at,
        };
        Self { text, at: self.at.map(narrow), ..self }
    }
}

/// A text while it is put together.
pub(crate) type Pieces<'a> = smallvec::SmallVec<[Piece<'a>; 6]>;

#[derive(Clone, Copy, Debug, Default)]
pub struct Text<'a> {
    pub pieces: &'a [Piece<'a>],
}

impl<'a> Text<'a> {
    pub fn new(arena: &Arena<'a>, pieces: &[Piece<'a>]) -> Self {
        Self { pieces: arena.slice(pieces) }
    }

    /// The text, with a placeholder for each hole.
    pub fn shown(self) -> Cow<'a, str> {
        match self.pieces {
            [] => Cow::Borrowed(""),
            [only] => Cow::Borrowed(only.text),
            [first, second] if first.text.is_empty() => Cow::Borrowed(second.text),
            pieces => {
                Cow::Owned(pieces.iter().fold(String::with_capacity(self.len()), |text, piece| text + piece.text))
            }
        }
    }

    pub(crate) fn shown_in(self, arena: &Arena<'a>) -> &'a str {
        match self.shown() {
            Cow::Borrowed(text) => text,
            Cow::Owned(text) => arena.str(&text),
        }
    }

    pub fn known(self) -> Option<Cow<'a, str>> {
        self.holes().next().is_none().then(|| self.shown())
    }

    /// Where all of it was written, if that is one place.
    pub fn sole_place(self) -> Option<Place<'a>> {
        let mut filled = self.pieces.iter().filter(|piece| !piece.text.is_empty());
        filled.next().filter(|_| filled.next().is_none()).filter(|piece| !piece.is_hole()).and_then(|piece| piece.at)
    }

    /// Where a range of [`Self::shown`] is written, as far as it stays in the scalar that it starts in.
    pub fn place_of(self, range: osdc_syntax::TextRange) -> Option<Place<'a>> {
        let mut places = self.pieces_in(range.range()).filter(|piece| !piece.is_hole()).map(|piece| piece.at);
        let first = places.next()??;
        let last = places.flatten().filter(|at| at.scalar.span == first.scalar.span).last().unwrap_or(first);
        Some(first.scalar.at(first.range.to(last.range)))
    }

    pub fn holes(self) -> impl Iterator<Item = Hole> + use<'a> {
        self.pieces.iter().filter_map(|piece| match piece.source {
            Source::Hole(hole) => Some(hole),
            _ => None,
        })
    }

    /// The stretches of known text between the holes. The first and last may be empty.
    pub fn stretches(self) -> smallvec::SmallVec<[Cow<'a, str>; 2]> {
        self.pieces.split(Piece::is_hole).map(|pieces| Text { pieces }.shown()).collect()
    }

    pub fn is_surely_filled(self) -> bool {
        self.pieces.iter().any(|piece| match piece.source {
            Source::Hole(hole) => !hole.may_be_empty(),
            _ => !piece.text.is_empty(),
        })
    }

    pub fn len(self) -> usize {
        self.pieces.iter().map(|piece| piece.text.len()).sum()
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The pieces under a range of [`Self::shown`].
    pub fn pieces_in(self, range: Range<usize>) -> impl Iterator<Item = Piece<'a>> + use<'a> {
        let mut offset = 0;
        self.pieces.iter().filter_map(move |piece| {
            let start = offset;
            offset += piece.text.len();
            let (from, to) = (range.start.max(start), range.end.min(offset));
            (from < to).then(|| piece.slice(from - start..to - start))
        })
    }

    pub(crate) fn is_same(self, other: Self) -> bool {
        let same = |(a, b): (&Piece<'a>, &Piece<'a>)| a.source == b.source && a.text == b.text && a.at == b.at;
        std::ptr::eq(self.pieces, other.pieces)
            || self.pieces.len() == other.pieces.len() && self.pieces.iter().zip(other.pieces).all(same)
    }
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.pieces.iter().try_for_each(|piece| f.write_str(piece.text))
    }
}
