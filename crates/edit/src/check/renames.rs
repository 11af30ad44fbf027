//! Tells whether two texts differ only in names that were meant to change.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use osdc_analysis::Context;
use osdc_flow::Hole;
use osdc_report::Intent;

use super::facts::UNKNOWN;

pub(super) struct RenamedTexts {
    /// Without their prefixes.
    pairs: BTreeSet<(String, String)>,
    /// The old and the new names, the longest first.
    names: Vec<String>,
    /// A label may gain, lose or change one of these along with its name.
    prefixes: Vec<String>,
}

impl RenamedTexts {
    pub fn new<'i>(cx: &Context<'_>, intents: impl Iterator<Item = &'i Intent>) -> Self {
        let bare = |name: &str| cx.contract.prefixes.strip_ec2(cx.catalogue.split_prefix(name).1).to_owned();
        let stated = intents.flat_map(|intent| if let Intent::Renames(pairs) = intent { &pairs[..] } else { &[] });
        let mut pairs: BTreeSet<_> = stated.map(|(old, new)| (bare(old), bare(new))).collect();
        // A name may give way to one that only a script can tell.
        let untold = pairs.iter().filter(|(_, new)| new == Hole::Script.placeholder());
        pairs.extend(untold.map(|(old, _)| (old.clone(), UNKNOWN.to_owned())).collect::<Vec<_>>());
        let mut names: Vec<String> =
            pairs.iter().flat_map(|(old, new)| [old, new]).filter(|it| !it.is_empty()).cloned().collect();
        let mut prefixes =
            [&cx.contract.prefixes.osdc[..], &cx.contract.prefixes.ec2, &cx.config.runners.prefixes].concat();
        names.sort_by_key(|name| Reverse(name.len()));
        prefixes.sort_by_key(|prefix| Reverse(prefix.len()));
        Self { pairs, names, prefixes }
    }

    pub fn relate(&self, old: &str, new: &str) -> bool {
        let is_meant =
            |(old, new): (&&str, &&str)| old == new || self.pairs.contains(&((*old).to_owned(), (*new).to_owned()));
        // A prefix may end like the text before it, as `c.` does in `gcc.linux.large`.
        let is_alike = |(old, new): (&&str, &&str)| self.stems(old).any(|old| self.stems(new).any(|new| old == new));
        old == new || {
            let ((old_rest, old_names), (new_rest, new_names)) = (self.split(old), self.split(new));
            old_names.len() == new_names.len()
                && old_rest.last() == new_rest.last()
                && old_rest.iter().zip(&new_rest).all(is_alike)
                && old_names.iter().zip(&new_names).all(is_meant)
        }
    }

    pub fn mentions_old(&self, text: &str) -> bool {
        self.pairs.iter().any(|(old, _)| text.contains(old))
    }

    fn stems<'t>(&self, text: &'t str) -> impl Iterator<Item = &'t str> {
        self.prefixes.iter().filter_map(move |prefix| text.strip_suffix(prefix)).chain([text])
    }

    /// What stands around the names in a text, and those names.
    fn split<'t>(&self, mut text: &'t str) -> (Vec<&'t str>, Vec<&'t str>) {
        let (mut rest, mut names) = (Vec::new(), Vec::new());
        let name_at =
            |text: &str, at: usize| Some((at, self.names.iter().find(|name| text[at..].starts_with(*name))?.len()));
        while let Some((at, length)) = text.char_indices().find_map(|(at, _)| name_at(text, at)) {
            rest.push(&text[..at]);
            names.push(&text[at..at + length]);
            text = &text[at + length..];
        }
        rest.push(text);
        (rest, names)
    }
}
