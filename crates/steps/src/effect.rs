//! What a script does, apart from how it is spelt.

use osdc_contract::{Installs, Need, UsageId, Writes};
use osdc_syntax::TextRange;

use crate::{GuardId, InvocationId, TermId};

#[derive(Clone, Copy, Debug)]
pub struct Effect {
    pub verb: Verb,
    pub subject: Subject,
    pub guard: GuardId,
    /// Absent for an assignment or a redirect.
    pub invocation: Option<InvocationId>,
    /// Its own invocation, or else the next one.
    pub position: InvocationId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verb {
    Needs,
    Provides,
    Removes,
    /// It cannot be seen into, or names no one thing.
    MayProvide,
}

#[derive(Clone, Copy, Debug)]
pub enum Subject {
    /// With the record that says so, whose conditions a run has yet to check.
    Facility(Need, Option<UsageId>),
    /// One on the `PATH`, by its name.
    Program(TermId),
    Programs(Installs),
    /// A change of where programs are looked for.
    SearchPath,
    /// Seen from the folder of the invocation, if there is one.
    Path(PathRole, TermId),
    /// What a command may add to the workspace, as far as its record tells.
    Paths(Option<Writes>),
    /// A name and a constant value, set at this place of the script's own text.
    Variable(TermId, TermId, TextRange),
    /// Any variable of this shell.
    Variables,
    /// The right to write to GitHub that this record asks for.
    Scope(UsageId),
    /// The words of the invocation take in something that the script inherits.
    Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathRole {
    Script,
    /// A script that is also looked for in the `PATH`, if its name has no folder.
    SearchedScript,
    /// The first operand of an interpreter, which is a script if it has an ending.
    Interpreted,
    Folder,
    File,
    /// A file that is only printed or measured, which is mostly one that the job has made. It may be a pattern.
    Data,
    /// An operand, which is a file if it has one of the endings of this record.
    Operand(UsageId),
}

impl PathRole {
    /// Whether the file is run as a program.
    pub fn is_run(self) -> bool {
        matches!(self, PathRole::Script | PathRole::SearchedScript | PathRole::Interpreted)
    }
}

/// What sort of thing an effect is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Program,
    SearchPath,
    Path,
    Variable,
    Scope,
    Value,
    Facility(Need),
}

/// What a look-up asks for, such as all that provides a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Topic(u8);

#[derive(Clone, Copy, Debug, Default)]
pub struct Topics(u128);

impl Verb {
    pub fn of(self, kind: Kind) -> Topic {
        let index = match kind {
            Kind::Program => 0,
            Kind::SearchPath => 1,
            Kind::Path => 2,
            Kind::Variable => 3,
            Kind::Scope => 4,
            Kind::Value => 5,
            Kind::Facility(need) => 6 + need as u8,
        };
        Topic(4 * index + self as u8)
    }
}

impl Effect {
    pub fn topic(&self) -> Topic {
        self.verb.of(match self.subject {
            Subject::Facility(need, _) => Kind::Facility(need),
            Subject::Program(_) | Subject::Programs(_) => Kind::Program,
            Subject::SearchPath => Kind::SearchPath,
            Subject::Path(..) | Subject::Paths(_) => Kind::Path,
            Subject::Variable(..) | Subject::Variables => Kind::Variable,
            Subject::Scope(_) => Kind::Scope,
            Subject::Value => Kind::Value,
        })
    }
}

impl Topics {
    pub fn has(self, topic: Topic) -> bool {
        self.0 >> topic.0 & 1 == 1
    }

    pub(crate) fn count_below(self, topic: Topic) -> usize {
        (self.0 & ((1 << topic.0) - 1)).count_ones() as usize
    }

    pub fn with(self, topic: Topic) -> Self {
        Self(self.0 | 1 << topic.0)
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
