//! All that lowering has found in one script.

use std::ops::Range;
use std::sync::Arc;

use compact_str::CompactString;
use osdc_contract::{Contract, Program, UsageId};
use osdc_syntax::TextRange;
use osdc_syntax::shell::Script;
use smallvec::SmallVec;

use crate::{Answer, Effect, GuardId, Guards, Options, Question, ScriptId, TermId, Terms, Topic, Topics};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InvocationId(pub(crate) u32);

/// Which text a command stands in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// The one that the summary is of.
    Own,
    /// A file that it has sourced, or whose output it needs.
    File(ScriptId),
    /// A value that is run as shell, such as the argument of `eval`.
    Value(TermId),
}

/// A command that the script may reach, without the programs that only wrap it.
#[derive(Debug)]
pub struct Invocation {
    pub home: Home,
    pub range: TextRange,
    /// The same, with `sudo` and the like in front.
    pub full_range: TextRange,
    /// The invocation that has called its function, or sourced its file.
    pub caller: Option<InvocationId>,
    /// Without its folder. Empty if it is not known.
    pub program: CompactString,
    pub(crate) words: Range<u32>,
    pub usages: SmallVec<[UsageId; 4]>,
    pub folder: TermId,
    /// What its standard input holds.
    pub input: TermId,
    /// The name of the file after `<`, if any.
    pub input_file: TermId,
    pub reach: GuardId,
    /// Where its failure would end the script.
    pub is_fatal: GuardId,
    /// The script expects that it may fail, as with `|| true`.
    pub is_tolerated: bool,
    /// It must succeed only in the end, so the script gets over a failure that passes.
    pub is_last_attempt: bool,
    pub is_elevated: bool,
    /// What it prints goes to the log or to the job's summary.
    pub is_shown: bool,
    /// It only supplies a word of an `echo` for people.
    pub is_in_banner: bool,
    /// It only hands its arguments to a function or to shell, whose own invocations follow it.
    pub is_followed: bool,
    /// The variables that records look at, where the script has changed them.
    pub settings: Box<[(CompactString, TermId)]>,
    /// For a program whose code is read: the variables that the script has set, and not exported.
    pub unexported: Box<[CompactString]>,
}

/// A file that the script runs in a process of its own, and whose output it does not need. It has its own summary.
#[derive(Debug)]
pub struct Child {
    pub invocation: InvocationId,
    /// Its name as the command has it, and its absolute path.
    pub word: TermId,
    pub path: TermId,
    /// Present if the path leads there in every run.
    pub file: Option<ScriptId>,
    /// Absent if the file is run by whichever program its first line names.
    pub options: Option<Options>,
    pub arguments: TermId,
    /// The variables that it gets otherwise than this script did.
    pub environment: Box<[(CompactString, TermId)]>,
}

/// What a script writes to `GITHUB_ENV` or to `GITHUB_OUTPUT`.
#[derive(Debug, Default)]
pub struct Lines {
    pub named: Vec<(CompactString, TermId)>,
    /// Lines of whose name only the start is known, each with when it is written.
    pub hidden: Vec<(CompactString, GuardId)>,
}

/// Shell that was not lowered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Omission {
    pub home: Home,
    pub range: TextRange,
    pub caller: Option<InvocationId>,
    pub reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    Syntax,
    /// The file is not at hand, or its path is not known.
    NoFile,
    TooDeep,
    TooLong,
    /// The shell is lowered, and only a value is not known.
    TooLarge,
}

#[derive(Debug, Default)]
pub struct Summary {
    pub tree: Arc<Script>,
    pub terms: Terms,
    pub guards: Guards,
    pub(crate) invocations: Vec<Invocation>,
    pub(crate) words: Vec<TermId>,
    /// By topic, and then in the order of the script.
    pub(crate) effects: Vec<Effect>,
    /// Where the effects of each of its topics start.
    pub(crate) topic_starts: Vec<u32>,
    pub topics: Topics,
    pub children: Vec<Child>,
    /// All that it names.
    pub variables: Vec<CompactString>,
    pub exports: Lines,
    pub outputs: Lines,
    /// It hands an interpreter a program that names `GITHUB_ENV`, and so may write any line there.
    pub names_exports: bool,
    /// Where the script gives up for a reason that a run may know. Later guards leave these out.
    pub failures: Vec<(InvocationId, GuardId)>,
    /// If its own text has bash's syntax: where each of its commands is, and how it is reached.
    pub branches: Vec<(TextRange, GuardId)>,
    /// The files that are a part of it.
    pub files: Vec<ScriptId>,
    pub omissions: Vec<Omission>,
    pub(crate) answers: Vec<(Question, Answer)>,
}

impl Invocation {
    /// The records that hold for it.
    pub fn records<'c>(&self, contract: &'c Contract) -> impl Iterator<Item = &'c Program> {
        self.usages.iter().map(|id| contract.programs.usage(*id).record)
    }
}

impl Summary {
    pub fn invocation(&self, id: InvocationId) -> &Invocation {
        &self.invocations[id.0 as usize]
    }

    pub fn invocations(&self) -> impl Iterator<Item = InvocationId> + use<> {
        (0..self.invocations.len() as u32).map(InvocationId)
    }

    /// The program, then its arguments.
    pub fn words(&self, invocation: &Invocation) -> &[TermId] {
        &self.words[invocation.words.start as usize..invocation.words.end as usize]
    }

    /// The same as text, with [`osdc_contract::UNKNOWN`] for what is not constant.
    pub fn texts(&self, invocation: &Invocation) -> Vec<String> {
        self.words(invocation).iter().map(|word| self.terms.masked(*word).into_owned()).collect()
    }

    /// Whether two commands surely have the same words, wrappers, folder and variables.
    pub(crate) fn are_alike(&self, first: InvocationId, second: InvocationId) -> bool {
        let are_same = |a: &TermId, b: &TermId| {
            let (a, b) = (self.terms.parts(a), self.terms.parts(b));
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| self.terms.are_same(*a, *b))
        };
        let variables = |id: InvocationId| {
            let child = self.children.binary_search_by_key(&id, |it| it.invocation).ok();
            child.map_or(&self.invocation(id).settings, |at| &self.children[at].environment)
        };
        let (a, b) = (self.invocation(first), self.invocation(second));
        let (own, others) = (self.words(a), self.words(b));
        own.len() == others.len()
            && own.iter().zip(others).all(|(a, b)| are_same(a, b))
            && a.range.start - a.full_range.start == b.range.start - b.full_range.start
            && (a.folder, a.is_elevated) == (b.folder, b.is_elevated)
            && variables(first) == variables(second)
    }

    pub fn effects(&self, topic: Topic) -> &[Effect] {
        if !self.topics.has(topic) {
            return &[];
        }
        let rank = self.topics.count_below(topic);
        let end = self.topic_starts.get(rank + 1).map_or(self.effects.len(), |start| *start as usize);
        self.topic_starts.get(rank).map_or(&[], |start| &self.effects[*start as usize..end])
    }

    /// Makes the effects ready to be looked up.
    pub(crate) fn index_effects(&mut self) {
        self.effects.sort_by_cached_key(Effect::topic);
        self.effects.shrink_to_fit();
        let mut start = 0;
        for effects in self.effects.chunk_by(|a, b| a.topic() == b.topic()) {
            self.topic_starts.push(start);
            start += effects.len() as u32;
        }
    }

    /// It has asked nothing, so it serves every run.
    pub fn is_fixed(&self) -> bool {
        self.answers.is_empty()
    }
}

impl Lines {
    pub fn is_empty(&self) -> bool {
        self.named.is_empty() && self.hidden.is_empty()
    }

    pub fn get(&self, name: &str) -> Option<TermId> {
        self.named.iter().find(|(own, _)| own == name).map(|(_, term)| *term)
    }
}

impl Reason {
    pub fn describe(self) -> &'static str {
        match self {
            Reason::Syntax => "the shell from here on cannot be parsed",
            Reason::NoFile => "the script that this runs is not at hand",
            Reason::TooDeep => "scripts and functions run one another too deeply",
            Reason::TooLong => "the script takes too many steps to follow to its end",
            Reason::TooLarge => "a value here is too large to work out",
        }
    }
}
