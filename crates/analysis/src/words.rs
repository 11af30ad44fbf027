//! Counts where names are written, for hints that a variable is meant for some program.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use osdc_graph::{File, Step};

use crate::Context;

/// How often each word stands in some texts.
#[derive(Default)]
pub(crate) struct WordCounts(BTreeMap<String, usize>);

impl WordCounts {
    pub fn add(&mut self, text: &str) {
        for word in text.split(|it: char| !it.is_alphanumeric() && it != '_') {
            *self.0.entry(word.to_owned()).or_default() += 1;
        }
    }

    pub fn of(&self, word: &str) -> usize {
        self.0.get(word).copied().unwrap_or_default()
    }
}

impl<'a> Context<'a> {
    /// How often the values of a file have a word, apart from the comments of its scripts.
    pub(crate) fn count_in_file(&self, file: &'a File<'a>, word: &str) -> usize {
        self.digests.words.get(&file.id, || Arc::new(words_of(file))).of(word)
    }
}

fn words_of<'a>(file: &'a File<'a>) -> WordCounts {
    let (mut words, mut scripts) = (WordCounts::default(), BTreeSet::new());
    for script in file.steps().filter_map(Step::script) {
        script.code().for_each(|code| words.add(code));
        scripts.insert(script.scalar.span);
    }
    if let Some(root) = file.root() {
        root.each_scalar(&mut |scalar| {
            if !scripts.contains(&scalar.span) {
                words.add(scalar.text);
            }
        });
    }
    words
}
