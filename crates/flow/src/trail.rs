//! The way that a value came.

use osdc_syntax::{Arena, Span};
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HopKind {
    Input,
    Default,
    Output,
    Env,
    Mapped,
    Determinator,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hop<'a> {
    pub kind: HopKind,
    pub name: &'a str,
    pub span: Span,
}

impl Hop<'_> {
    pub fn describe(&self) -> String {
        let name = self.name;
        match self.kind {
            HopKind::Input => format!("passed as `{name}`"),
            HopKind::Default => format!("the default of `{name}`"),
            HopKind::Output => format!("returned as the output `{name}`"),
            HopKind::Env => format!("set as `{name}`"),
            HopKind::Mapped => format!("mapped from `{name}`"),
            HopKind::Determinator => format!("the determinator's `{name}`"),
        }
    }
}

/// A shared, immutable list of hops, so that adding one copies nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Trail<'a>(Option<&'a Link<'a>>);

#[derive(Clone, Copy, Debug)]
enum Link<'a> {
    Hop(Trail<'a>, Hop<'a>),
    Join(Trail<'a>, Trail<'a>),
}

impl<'a> Trail<'a> {
    pub(crate) const EMPTY: Self = Self(None);

    pub(crate) fn is_empty(self) -> bool {
        self.0.is_none()
    }

    pub(crate) fn then(self, arena: &Arena<'a>, hop: Hop<'a>) -> Self {
        Self(Some(arena.alloc(Link::Hop(self, hop))))
    }

    pub(crate) fn join(self, arena: &Arena<'a>, later: Trail<'a>) -> Self {
        match (self.0, later.0) {
            (_, None) => self,
            (None, _) => later,
            _ => Self(Some(arena.alloc(Link::Join(self, later)))),
        }
    }

    /// From where the value was written to where it is used. A very long trail loses its start.
    pub fn hops(self) -> Vec<Hop<'a>> {
        const MAX_HOPS: usize = 64;
        let (mut hops, mut pending) = (Vec::with_capacity(8), SmallVec::<[Self; 8]>::from_slice(&[self]));
        while let Some(trail) = pending.pop().filter(|_| hops.len() < MAX_HOPS) {
            match trail.0 {
                Some(Link::Hop(before, hop)) => {
                    hops.push(*hop);
                    pending.push(*before);
                }
                Some(Link::Join(first, second)) => pending.extend([*first, *second]),
                None => {}
            }
        }
        hops.reverse();
        hops
    }
}
