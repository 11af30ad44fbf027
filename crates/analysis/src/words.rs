//! Counts where a name is written, for hints that a variable is meant for some program.

use osdc_graph::{File, Step};

/// How often the values of a file have a word, apart from the comments of its scripts.
pub fn count_in_file<'a>(file: &'a File<'a>, word: &str) -> usize {
    let mut count = 0;
    file.root().inspect(|root| root.each_scalar(&mut |scalar| count += count_word(scalar.text, word)));
    let in_comments = |step: &Step<'_>| {
        let in_script = step.run.map_or(0, |run| count_word(run.text, word));
        in_script.saturating_sub(step.count_in_code(|code| count_word(code, word)))
    };
    count.saturating_sub(file.steps().map(in_comments).sum())
}

pub fn count_word(text: &str, word: &str) -> usize {
    text.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|it| *it == word).count()
}
