//! Expands words into terms, and splits them as the shell does.

use osdc_syntax::shell::{Statement, Word, WordPart};

use super::expansions::Expanded;
use super::state::SlotId;
use super::streams::Sink;
use super::{Circumstances, Lowering};
use crate::terms::TermIds;
use crate::text::{self, Operator, Relation};
use crate::{GuardId, Home, Term, TermId, Written};

/// The words that one pair of braces may stand for.
const MAX_BRACE_WORDS: usize = 1024;

/// What becomes of an unquoted `*`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Globs {
    /// It stays as it is written, which is all that a record needs.
    Kept,
    /// It stands for words that are not known, where their number or their text decides something.
    Unknown,
}

/// The words that one written word comes to.
struct Fields<'f> {
    done: &'f mut TermIds,
    parts: TermIds,
    /// There is a word even if it has no text.
    is_started: bool,
    has_glob: bool,
    globs: Globs,
}

fn is_glob(text: &str) -> bool {
    text.contains(['*', '?']) || text.find('[').is_some_and(|at| text[at..].contains(']'))
}

impl Lowering<'_> {
    /// A word that is not split, as in an assignment.
    pub(super) fn word(&mut self, word: &Word, context: Circumstances) -> TermId {
        let parts: TermIds = word.parts.iter().map(|part| self.text_of_part(part, context)).collect();
        match parts.as_slice() {
            [only] => *only,
            parts => self.summary.terms.join(parts),
        }
    }

    fn text_of_part(&mut self, part: &WordPart, context: Circumstances) -> TermId {
        match self.part(part, context) {
            Expanded::Text(text) => text,
            Expanded::Words(list) => self.joined_words(list),
        }
    }

    /// A word as a pattern or a regular expression, in which what is quoted stands for itself.
    pub(super) fn pattern(&mut self, word: &Word, context: Circumstances) -> TermId {
        let mut parts = TermIds::new();
        for (part, is_quoted) in word.quoted_parts() {
            let text = self.text_of_part(part, context);
            parts.push(if is_quoted {
                self.apply(Operator::Escape, [text, TermId::EMPTY, TermId::EMPTY])
            } else {
                text
            });
        }
        if let [only] = parts.as_slice() { *only } else { self.summary.terms.join(&parts) }
    }

    pub(super) fn matches(&mut self, subject: TermId, pattern: &Word, context: Circumstances) -> GuardId {
        let is_plain = |(part, is_quoted): (&WordPart, bool)| {
            is_quoted || part.literal().is_some_and(|text| !text.contains(['*', '?', '[', '\\']))
        };
        if pattern.quoted_parts().all(is_plain) {
            let text = self.word(pattern, context);
            return self.relation(Relation::Equals, subject, text);
        }
        let pattern = self.pattern(pattern, context);
        self.relation(Relation::Matches, subject, pattern)
    }

    /// The words as a command gets them. One that only a run can split is left as a [`Term::Split`] or a [`Term::Spread`].
    pub(super) fn words(&mut self, words: &[Word], globs: Globs, context: Circumstances) -> TermIds {
        let mut terms = TermIds::with_capacity(words.len());
        words.iter().for_each(|word| self.push_word(word, globs, context, &mut terms));
        terms
    }

    pub(super) fn push_word(&mut self, word: &Word, globs: Globs, context: Circumstances, done: &mut TermIds) {
        if let Some(text) = word.bare().filter(|text| text.contains('{') && text.contains('}')) {
            return self.push_braces(text, globs, done);
        }
        // In text that is run as shell, what is not known may be any number of words.
        if let ([part], Home::Value(_)) = (word.parts.as_slice(), self.body.home)
            && word.bare().is_some_and(|text| text.chars().all(|it| it == osdc_contract::UNKNOWN))
        {
            let text = self.text_of_part(part, context);
            return done.push(self.summary.terms.add(Term::Split(text)));
        }
        if let [part @ WordPart::Literal(..)] = word.parts.as_slice()
            && globs == Globs::Kept
        {
            return done.push(self.text_of_part(part, context));
        }
        let mut fields = Fields { done, parts: TermIds::new(), is_started: false, has_glob: false, globs };
        let mut has_quoted_list = false;
        for (part, is_quoted) in word.quoted_parts() {
            let is_alone = word.parts.len() == 1 && (is_quoted || !word.is_quoted);
            match self.part(part, context) {
                Expanded::Text(text) if is_quoted => fields.parts.push(text),
                Expanded::Text(text) if let Some(written) = part.literal() => {
                    fields.has_glob |= globs == Globs::Unknown && (is_glob(written) || written.contains('{'));
                    fields.parts.push(text);
                }
                Expanded::Text(text) => self.push_unquoted(text, is_alone, &mut fields),
                Expanded::Words(list) => {
                    has_quoted_list |= is_quoted;
                    self.push_list(list, is_quoted, is_alone, &mut fields);
                }
            }
        }
        fields.is_started |= word.is_quoted && !has_quoted_list;
        self.end_field(&mut fields);
    }

    fn push_braces(&mut self, text: &str, globs: Globs, done: &mut TermIds) {
        let words = text::expand_braces(text, MAX_BRACE_WORDS);
        if words.is_none() && globs == Globs::Unknown {
            self.omit(crate::Reason::TooLong, self.at);
        }
        let terms = &mut self.summary.terms;
        match words {
            Some(words) if globs == Globs::Kept || !is_glob(text) => {
                done.extend(words.into_iter().filter(|word| !word.is_empty()).map(|word| terms.add_text(word)));
            }
            _ => done.push(terms.add(Term::Spread(TermId::UNKNOWN))),
        }
    }

    fn push_list(&mut self, list: TermId, is_quoted: bool, is_alone: bool, fields: &mut Fields<'_>) {
        let items = self.items_of(list);
        self.spend(items.len() / 8);
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.end_field(fields);
            }
            match self.summary.terms.is_one_word(item) {
                true if is_quoted => {
                    fields.parts.push(item);
                    fields.is_started = true;
                }
                true => self.push_unquoted(item, is_alone, fields),
                false if is_alone && is_quoted => fields.done.push(item),
                false if is_alone => {
                    let list = self.list(&[item]);
                    let text = self.joined_words(list);
                    fields.done.push(self.summary.terms.add(Term::Split(text)));
                }
                false => {
                    let list = self.list(&[item]);
                    fields.parts.push(self.joined_words(list));
                }
            }
        }
    }

    /// `is_alone` says that nothing else stands in the word. Otherwise a value that is not known is taken to have no blank.
    fn push_unquoted(&mut self, value: TermId, is_alone: bool, fields: &mut Fields<'_>) {
        let own_separators = self.own_variable("IFS").filter(|term| *term != TermId::UNSET);
        let separators = own_separators.map(|term| self.text_in_run(term));
        let text = match (&separators, self.summary.terms.text(value)) {
            (_, Some(text)) => Some(text.as_ref().into()),
            (Some(_), None) => self.known_in_run(value),
            (None, None) => None,
        };
        let Some(text) = text else {
            if separators.is_none() && is_alone && self.push_parts(value, fields) {
                return;
            }
            match is_alone {
                true => fields.done.push(self.summary.terms.add(Term::Split(value))),
                false => fields.parts.push(value),
            }
            return;
        };
        let (ranges, mut end) = (text::fields(&text, separators.as_deref().unwrap_or(text::DEFAULT_SEPARATORS)), 0);
        for range in ranges {
            if range.start > 0 {
                self.end_field(fields);
            }
            let word = &text[range.clone()];
            fields.has_glob |= fields.globs == Globs::Unknown && is_glob(word);
            fields.parts.push(if word.len() == text.len() { value } else { self.summary.terms.add_text(word) });
            (fields.is_started, end) = (true, range.end);
        }
        if end < text.len() {
            self.end_field(fields);
        }
    }

    /// Splits a line such as `"$TOOL --model=$NAME"` at the blanks that are written in it, so that no run is asked for
    /// all of its text. Says whether it has any.
    fn push_parts(&mut self, value: TermId, fields: &mut Fields<'_>) -> bool {
        let terms = &self.summary.terms;
        let parts = TermIds::from_slice(terms.parts(&value));
        let is_blank = |character: char| text::DEFAULT_SEPARATORS.contains(character);
        let constant = |index: usize| parts.get(index).map_or(Some(" "), |part| terms.constant(*part));
        if !(0..parts.len()).any(|index| constant(index).is_some_and(|text| text.contains(is_blank))) {
            return false;
        }
        let is_alone = |index: usize| {
            constant(index.wrapping_sub(1)).is_some_and(|before| before.ends_with(is_blank))
                && constant(index + 1).is_some_and(|after| after.starts_with(is_blank))
        };
        let alone: Vec<bool> = (0..parts.len()).map(is_alone).collect();
        parts.iter().zip(alone).for_each(|(part, is_alone)| self.push_unquoted(*part, is_alone, fields));
        true
    }

    fn end_field(&mut self, fields: &mut Fields<'_>) {
        let (parts, terms) = (std::mem::take(&mut fields.parts), &mut self.summary.terms);
        let is_started = std::mem::take(&mut fields.is_started);
        fields.done.push(match parts.as_slice() {
            _ if std::mem::take(&mut fields.has_glob) => terms.add(Term::Spread(TermId::UNKNOWN)),
            [] if !is_started => return,
            [only] if *only != TermId::UNSET => *only,
            parts => terms.join(parts),
        });
    }

    fn part(&mut self, part: &WordPart, context: Circumstances) -> Expanded {
        let terms = &mut self.summary.terms;
        Expanded::Text(match (part, self.body.home) {
            (WordPart::Literal(text, range), Home::Value(whole)) if text.contains(osdc_contract::UNKNOWN) => {
                terms.add(Term::Part(whole, *range))
            }
            (WordPart::Literal(text, range), Home::Own) if self.keeps_places => {
                terms.add(Term::Constant(text.clone(), Written::at(Some(range.start))))
            }
            // What `read` has left of an input goes by its term, so each text of whole lines gets its own.
            (WordPart::Literal(text, _), _) if text.ends_with('\n') => terms.add_text(text.clone()),
            (WordPart::Literal(text, _), _) => self.plain_word(text),
            (WordPart::Decoded(text), _) => terms.add_text(text.clone()),
            (WordPart::Expression(range), _) => terms.add(Term::Expression(*range)),
            (WordPart::Variable(name), _) => return self.read(name, context),
            (WordPart::Expansion(expansion), _) => return self.expansion(expansion, context),
            (WordPart::Substitution(body), _) => self.substitution(body, context),
            (WordPart::Pipe(body), _) => {
                let (status, aside) = (
                    self.state.status,
                    Circumstances { sink: Sink::Terminal, is_shown: false, ..inside_substitution(context) },
                );
                self.subshell(aside, |this, context| this.block(body, context));
                self.state.status = status;
                self.summary.terms.unknown()
            }
            (WordPart::Array(items), _) => self.array(items, context),
            (WordPart::Arithmetic(text), _) => {
                let value = self.arithmetic(text, context);
                self.number(value)
            }
            (WordPart::Computed, _) => terms.unknown(),
        })
    }

    fn substitution(&mut self, body: &[Statement], context: Circumstances) -> TermId {
        let printed = self.capture(inside_substitution(context), |this, context| this.block(body, context));
        self.map_choices(printed, &mut |this, printed| this.without_last_newlines(printed))
    }

    /// What `task` prints in a subshell.
    pub(super) fn capture(&mut self, context: Circumstances, task: impl FnOnce(&mut Self, Circumstances)) -> TermId {
        let (outer, at) = (self.get(SlotId::CAPTURED), self.at);
        self.state.set(SlotId::CAPTURED, TermId::INITIAL);
        self.subshell(Circumstances { sink: Sink::Captured, is_shown: false, ..context }, task);
        let printed = self.get(SlotId::CAPTURED);
        self.state.set(SlotId::CAPTURED, if outer == TermId::EMPTY { TermId::INITIAL } else { outer });
        self.at = at;
        printed
    }

    fn without_last_newlines(&mut self, printed: TermId) -> TermId {
        let terms = &mut self.summary.terms;
        let mut parts = TermIds::from_slice(terms.parts(&printed));
        while let Some(text) = parts.last().and_then(|last| terms.constant(*last)) {
            let (length, last) = (text.trim_end_matches('\n').len(), parts.len() - 1);
            if length > 0 {
                parts[last] = terms.slice(parts[last], 0..length);
                break;
            }
            parts.pop();
        }
        if let [only] = parts.as_slice() { *only } else { terms.join(&parts) }
    }
}

/// Bash turns `set -e` off in `$( )`.
fn inside_substitution(context: Circumstances) -> Circumstances {
    Circumstances { obeys_errexit: false, is_fatal: false, ..context }
}
