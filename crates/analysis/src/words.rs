//! What files say apart from their comments, for hints at what the engine cannot follow.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use osdc_graph::{File, Step};
use osdc_syntax::shell::Script;
use osdc_syntax::yaml::{Entry, Node};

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
    /// The keys and values under a node, a line to each entry, without the comments of YAML and of scripts.
    pub fn code_of(&self, node: Node<'_>) -> String {
        let of_entry = |entry: &Entry<'_>| {
            let is_script = entry.key.is("run") || entry.key.is(&self.names().script);
            let value = match entry.value.scalar().filter(|_| is_script) {
                Some(script) => Script::parse(script).code(script.text).collect(),
                None => self.code_of(entry.value),
            };
            format!("{}: {value}\n", entry.key.text)
        };
        let items = node.items().iter().map(|item| self.code_of(*item) + "\n");
        node.text().map(String::from).into_iter().chain(items).chain(node.entries().iter().map(of_entry)).collect()
    }

    /// How often the values of a file have a word, apart from the comments of its scripts.
    pub(crate) fn count_in_file(&self, file: &'a File<'a>, word: &str) -> usize {
        self.digests.words.get(&file.id, || Arc::new(words_of(file))).of(word)
    }
}

fn words_of<'a>(file: &'a File<'a>) -> WordCounts {
    let mut words = WordCounts::default();
    file.root().inspect(|root| each_value(*root, file.steps(), |text| words.add(text)));
    words
}

/// Visits the values under a node. Of the scripts of `steps`, which are among them, it visits only the code.
pub fn each_value<'a>(node: Node<'a>, steps: impl IntoIterator<Item = &'a Step<'a>>, mut visit: impl FnMut(&'a str)) {
    let mut scripts = BTreeSet::new();
    for script in steps.into_iter().filter_map(Step::script) {
        script.code().for_each(&mut visit);
        scripts.insert(script.scalar.span);
    }
    node.each_scalar(&mut |scalar| {
        if !scripts.contains(&scalar.span) {
            visit(scalar.text);
        }
    });
}
