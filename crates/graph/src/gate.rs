//! The filters of a trigger, each held against one event.
//!
//! For `paths: [docs/**, "!docs/*.png"]` and a change to `docs/a.png` alone, the gate is shut, and the witness is
//! that file with the second pattern.

use osdc_syntax::yaml::{Entry, Scalar};

use crate::{GitRef, RefKind, Trigger, filter};

#[derive(Clone, Debug)]
pub struct Gate<'a> {
    /// Such as `paths`, with its list.
    pub filter: &'a Entry<'a>,
    pub state: GateState,
    /// The name that settles it, with the last pattern that matches that name.
    pub witness: Option<(String, &'a Scalar<'a>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GateState {
    Open,
    Shut,
    /// What it filters has not been said.
    Unasked,
}

impl<'a> Gate<'a> {
    fn unasked(filter: &'a Entry<'a>) -> Self {
        Self { filter, state: GateState::Unasked, witness: None }
    }

    /// It is open if any of the names gets through.
    fn of<'n>(filter: &'a Entry<'a>, names: impl Iterator<Item = &'n str>, matches: fn(&str, &str) -> bool) -> Self {
        let (is_ignore_list, mut witness) = (filter.key.text.ends_with("-ignore"), None);
        for name in names {
            let is_match = |pattern: &&Scalar<'a>| matches(pattern.text.trim_start_matches('!'), name);
            let last = filter.value.scalars().filter(is_match).last();
            let is_listed = last.is_some_and(|pattern| !pattern.text.starts_with('!'));
            let own = last.map(|pattern| (name.to_owned(), pattern));
            if is_listed != is_ignore_list {
                return Self { filter, state: GateState::Open, witness: own };
            }
            witness = witness.or(own);
        }
        Self { filter, state: GateState::Shut, witness }
    }
}

impl<'a> Trigger<'a> {
    fn filters_named(&self, keys: [&str; 2]) -> Vec<&'a Entry<'a>> {
        keys.into_iter().filter_map(|key| self.settings?.entry(key)).collect()
    }

    /// For a pull request, `git_ref` is the base branch.
    pub fn ref_gates(&self, git_ref: Option<&GitRef>) -> Vec<Gate<'a>> {
        let all =
            || [RefKind::Branch, RefKind::Tag].into_iter().flat_map(|kind| self.filters_named(kind.filter_keys()));
        let Some(git_ref) = git_ref else { return all().map(Gate::unasked).collect() };
        if self.event.is("push") && !self.listens_to(git_ref.kind) {
            return all().map(|filter| Gate { filter, state: GateState::Shut, witness: None }).collect();
        }
        let own = self.filters_named(git_ref.kind.filter_keys()).into_iter();
        own.map(|list| Gate::of(list, [git_ref.name.as_str()].into_iter(), filter::matches)).collect()
    }

    pub fn path_gates(&self, paths: Option<&[&str]>) -> Vec<Gate<'a>> {
        let gate = |list| match paths {
            Some(paths) => Gate::of(list, paths.iter().copied(), filter::path_matches),
            None => Gate::unasked(list),
        };
        self.filters_named(["paths", "paths-ignore"]).into_iter().map(gate).collect()
    }

    /// `activity` is one of those that need no `types`.
    pub fn activity_gate(&self, activity: &str) -> Option<Gate<'a>> {
        Some(Gate::of(self.settings?.entry("types")?, [activity].into_iter(), |listed, asked| listed == asked))
    }
}
