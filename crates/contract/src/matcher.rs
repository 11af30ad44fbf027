//! The one reader of command lines. It tells which records hold for a command, and which command a wrapper runs.
//!
//! Take `sudo -u ci aws --output json s3 cp a s3://b`. The record of `sudo` says that it runs another program and that
//! `-u` takes a value, so [`Contract::wrapped`] finds `aws` at the fourth word. The record of `aws` says that
//! `--output` takes a value, so its operands are `s3`, `cp` and the paths. [`Contract::read`] then gives the usages
//! `aws` and `aws s3`, of which the second needs credentials.
//!
//! A word is given as text in which each part that is not known is [`UNKNOWN`].

use compact_str::{CompactString, format_compact};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use smallvec::SmallVec;

use crate::{Contract, Program, Runs};

/// Stands in a word for a part that is not known.
pub const UNKNOWN: char = '\u{1}';

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UsageId(u32);

/// A program and a subcommand, with one record that holds for them.
#[derive(Clone, Debug)]
struct PhraseRecord {
    phrase: CompactString,
    record: usize,
}

/// The records of all programs, by name.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Vec<Program>")]
pub struct Programs {
    records: Vec<Program>,
    entries: Vec<PhraseRecord>,
    by_name: FxHashMap<CompactString, Vec<UsageId>>,
}

/// A record that holds for a command.
#[derive(Clone, Copy, Debug)]
pub struct Usage<'c> {
    pub id: UsageId,
    /// The program and the subcommand, such as `docker run`.
    pub phrase: &'c str,
    pub record: &'c Program,
}

/// What the matcher makes of a command's arguments.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// Those whose subcommand it has, and whose conditions it may meet.
    pub usages: SmallVec<[UsageId; 4]>,
    /// The index of an argument that is not known, and would tell a subcommand.
    pub undecided: Option<usize>,
}

/// The command that a wrapper runs.
#[derive(Clone, Copy, Debug)]
pub struct Wrapped<'c> {
    pub by: &'c Program,
    pub how: Runs,
    /// The index of its first word among the wrapper's arguments.
    pub start: usize,
}

impl From<Vec<Program>> for Programs {
    fn from(records: Vec<Program>) -> Self {
        let mut programs = Self::default();
        records.into_iter().for_each(|record| programs.add(&[], record));
        programs
    }
}

impl Programs {
    /// `outer` has the phrases of the record that holds this one.
    fn add(&mut self, outer: &[CompactString], mut record: Program) {
        let phrases: Vec<CompactString> = match (outer, record.is.as_slice()) {
            ([], own) => own.iter().map(CompactString::from).collect(),
            (_, []) => outer.to_vec(),
            (_, own) => {
                outer.iter().flat_map(|start| own.iter().map(move |it| format_compact!("{start} {it}"))).collect()
            }
        };
        for phrase in &phrases {
            let name = phrase.split(' ').next().unwrap_or_default();
            self.by_name.entry(name.into()).or_default().push(UsageId(self.entries.len() as u32));
            self.entries.push(PhraseRecord { phrase: phrase.clone(), record: self.records.len() });
        }
        let inner = std::mem::take(&mut record.commands);
        self.records.push(record);
        inner.into_iter().for_each(|record| self.add(&phrases, record));
    }

    /// What is learnt later comes first, and so beats what is built in.
    pub(crate) fn prepend(&mut self, records: Vec<Program>) {
        let first_new = self.entries.len() as u32;
        records.into_iter().for_each(|record| self.add(&[], record));
        self.by_name.values_mut().for_each(|ids| ids.sort_by_key(|id| id.0 < first_new));
    }

    pub fn usage(&self, id: UsageId) -> Usage<'_> {
        let entry = &self.entries[id.0 as usize];
        Usage { id, phrase: &entry.phrase, record: &self.records[entry.record] }
    }

    /// All usages of a program. A version, as in `python3.12`, does not count.
    pub fn named(&self, program: &str) -> impl Iterator<Item = Usage<'_>> + Clone + use<'_> {
        let ids = self.by_name.get(program).or_else(|| self.by_name.get(without_version(program)?));
        ids.into_iter().flatten().map(|id| self.usage(*id))
    }

    /// Whether some record of the program states a fact.
    pub fn has(&self, program: &str, fact: impl Fn(&Program) -> bool) -> bool {
        self.named(program).any(|usage| fact(usage.record))
    }

    pub fn records(&self) -> &[Program] {
        &self.records
    }
}

fn without_version(program: &str) -> Option<&str> {
    let name = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    (!name.is_empty() && name.len() < program.len()).then_some(name)
}

fn is_option(word: &str) -> bool {
    word.len() > 1 && word.starts_with('-')
}

impl Contract {
    /// The indices of the arguments that are neither options nor their values.
    pub fn operands<'w, W: AsRef<str>>(
        &'w self,
        program: &str,
        arguments: &'w [W],
    ) -> impl Iterator<Item = usize> + use<'w, W> {
        let own = self.programs.named(program).map(|usage| &usage.record.options_with_values).find(|it| !it.is_empty());
        let (with_values, mut is_value) = (own.unwrap_or(&self.tools.options_with_values), false);
        (0..arguments.len()).filter(move |index| {
            let word = arguments[*index].as_ref();
            if std::mem::take(&mut is_value) {
                return false;
            }
            is_value = is_option(word) && with_values.iter().any(|option| option == word);
            !is_option(word)
        })
    }

    pub fn read<W: AsRef<str>>(&self, program: &str, arguments: &[W]) -> Reading {
        const LONGEST_SUBCOMMAND: usize = 4;
        let mut reading = Reading::default();
        let operands: SmallVec<[usize; LONGEST_SUBCOMMAND]> =
            self.operands(program, arguments).take(LONGEST_SUBCOMMAND).collect();
        for usage in self.programs.named(program) {
            let mut own = operands.iter();
            let mut has_word = |wanted: &str| {
                let Some(index) = own.next() else { return false };
                let word = arguments[*index].as_ref();
                if word.starts_with(UNKNOWN) {
                    reading.undecided.get_or_insert(*index);
                }
                word == wanted
            };
            if usage.subcommand().all(&mut has_word) && usage.record.may_admit(arguments) {
                reading.usages.push(usage.id);
            }
        }
        reading
    }

    /// Whether a command is `phrase`: a program and its first operands.
    pub fn is_phrase<W: AsRef<str>>(&self, program: &str, arguments: &[W], phrase: &str) -> bool {
        let (mut wanted, mut operands) = (phrase.split(' '), self.operands(program, arguments));
        wanted.next().is_some_and(|name| name == program || Some(name) == without_version(program))
            && wanted.all(|word| operands.next().is_some_and(|index| arguments[index].as_ref() == word))
    }

    /// The command that this one only runs, if it is a wrapper.
    pub fn wrapped<W: AsRef<str>>(&self, program: &str, arguments: &[W], reading: &Reading) -> Option<Wrapped<'_>> {
        let mut usages = reading.usages.iter().map(|id| self.programs.usage(*id));
        let (usage, how) = usages.find_map(|usage| Some((usage, usage.record.runs?)))?;
        let mut operands = self.operands(program, arguments);
        let start = if how == Runs::Module {
            let option = arguments.iter().position(|word| word.as_ref().starts_with("-m"))?;
            let is_own_option = operands.next().is_none_or(|first| option < first);
            let is_joined = arguments[option].as_ref() != "-m";
            Some(option + usize::from(!is_joined)).filter(|start| is_own_option && *start < arguments.len())?
        } else {
            // `sudo` and `env` take variables before the command, and `retry` may take a count.
            let is_setting = |word: &str| word.contains('=') || word.starts_with(|c: char| c.is_ascii_digit());
            let mut rest = operands.skip(usage.subcommand().count() + usage.record.skips);
            rest.find(|index| !is_setting(arguments[*index].as_ref()))?
        };
        let own_words = &arguments[..start];
        usage.record.admits(own_words, own_words).then_some(Wrapped { by: usage.record, how, start })
    }
}

impl<'c> Usage<'c> {
    pub fn subcommand(self) -> impl Iterator<Item = &'c str> {
        self.phrase.split(' ').skip(1)
    }
}

impl Program {
    /// Whether the conditions hold, or may once the unknown arguments are known.
    fn may_admit<W: AsRef<str>>(&self, arguments: &[W]) -> bool {
        let is_mentioned = |text: &String| arguments.iter().any(|word| word.as_ref().contains(text.as_str()));
        if !self.mentions.is_empty() && !self.mentions.iter().any(is_mentioned) {
            return false;
        }
        if self.unless_mentions.iter().any(is_mentioned) {
            return false;
        }
        // The conditions of a need are held against the arguments of each run, and those of a wrapper against its own.
        if self.runs.is_some() {
            return true;
        }
        if self.needs.is_none() {
            return self.admits(arguments, arguments);
        }
        self.with.is_empty()
            || self.option_in(arguments).is_some()
            || arguments.iter().any(|word| word.as_ref().contains(UNKNOWN))
    }

    /// Whether one of `with` is among `arguments`, and none of `without` is among those that are the program's `own`.
    pub fn admits<W: AsRef<str>>(&self, arguments: &[W], own: &[W]) -> bool {
        let is_excluded = |option: &String| match option.as_str() {
            "-*" => own.iter().map(W::as_ref).any(|word| is_option(word) && !self.with.iter().any(|it| it == word)),
            option => has_option(own, option),
        };
        (self.with.is_empty() || self.option_in(arguments).is_some()) && !self.without.iter().any(is_excluded)
    }

    /// The first of `with` that is among the arguments.
    pub fn option_in<W: AsRef<str>>(&self, arguments: &[W]) -> Option<&str> {
        let is_joined = |option: &str| {
            let flags = arguments.iter().filter_map(|word| word.as_ref().strip_prefix('-'));
            let mut flags = flags.filter(|flags| !flags.starts_with('-'));
            self.joins_flags && option.len() == 2 && flags.any(|flags| flags.contains(&option[1..]))
        };
        self.with.iter().map(String::as_str).find(|option| has_option(arguments, option) || is_joined(option))
    }
}

/// An option such as `-n auto` may also be written `-n=auto` or `-nauto`.
fn has_option<W: AsRef<str>>(words: &[W], option: &str) -> bool {
    let words = || words.iter().map(W::as_ref);
    let Some((name, value)) = option.split_once(' ') else {
        return words().any(|word| word.split('=').next() == Some(option));
    };
    let is_joined = |word: &str| word.strip_prefix(name).is_some_and(|rest| rest.trim_start_matches('=') == value);
    words().any(is_joined) || words().zip(words().skip(1)).any(|pair| pair == (name, value))
}

#[cfg(test)]
mod tests {
    use crate::Contract;

    fn phrases(line: &str) -> Vec<&'static str> {
        let (contract, words) = (Contract::built_in(), line.split(' ').collect::<Vec<_>>());
        let usages = contract.read(words[0], &words[1..]).usages.into_iter().map(|id| contract.programs.usage(id));
        usages.filter(|usage| usage.record.needs.is_some() || usage.record.removes).map(|usage| usage.phrase).collect()
    }

    fn inner(line: &str) -> Option<&str> {
        let (contract, words) = (Contract::built_in(), line.split(' ').collect::<Vec<_>>());
        let wrapped = contract.wrapped(words[0], &words[1..], &contract.read(words[0], &words[1..]))?;
        Some(words[1 + wrapped.start])
    }

    #[test]
    fn the_value_of_an_option_is_no_subcommand() {
        assert_eq!(phrases("docker --log-level run version"), [""; 0]);
        assert_eq!(phrases("docker --log-level warn run x"), ["docker run"]);
    }

    #[test]
    fn flags_may_be_joined_only_where_the_record_says_so() {
        assert_eq!(phrases("rm -fr a"), ["rm"]);
        assert_eq!(phrases("rm --force a"), [""; 0]);
        assert_eq!(phrases("find a -name b -delete"), [""; 0]);
    }

    #[test]
    fn a_wrapper_is_read_up_to_its_command() {
        assert_eq!(inner("sudo -u ci A=1 make -v"), Some("make"));
        assert_eq!(inner("timeout -k 5 \u{1} make"), Some("make"));
        assert_eq!(inner("conda run -n build python3.12 a.py"), Some("python3.12"));
        assert_eq!(inner("python3.12 -W ignore -m pytest"), Some("pytest"));
        assert_eq!(inner("python a.py -m fast"), None);
        assert_eq!(inner("sudo -l docker"), None);
    }
}
