//! What the terms and guards of a summary come to in one run.

use std::borrow::Cow;

use osdc_contract::UNKNOWN;
use osdc_steps::text::Relation;
use osdc_steps::{Atom, Decision, GuardId, InvocationId, Kind, Reason, Summary, Term, TermId, Verb, with_stack};
use osdc_syntax::TextRange;
use osdc_syntax::expr::Expr;
use osdc_syntax::shell::Absence;
use osdc_syntax::yaml::Scalar;
use rustc_hash::FxHashMap;

use super::process::{Binding, OwnText, ProcessId};
use super::{Process, Variable};
use crate::engine::{Reads, Shared};
use crate::site::Site;
use crate::text::Pieces;
use crate::{Data, Engine, Hole, Piece, Source, Text, Truth, Value};

/// Past this a text is unknown. It stops a script that doubles a value in branch after branch.
pub(super) const MAX_PIECES: usize = 4096;

/// A summary, which may be unfinished, with where its inherited values come from.
#[derive(Clone, Copy)]
pub(super) struct Bound<'s, 'a> {
    pub summary: &'s Summary,
    pub binding: Binding<'a>,
    /// Absent while it is not yet known which summary the process has.
    pub process: Option<&'a Process<'a>>,
}

/// Works terms and guards out for one question, in the engine's present scenario.
pub(super) struct Resolver<'r, 'a> {
    pub engine: &'r mut Engine<'a>,
    site: Site<'a>,
    /// The variables of a pod's template are there, unless the job sets them.
    is_in_pod: bool,
    /// What holds only in this scenario, or for a summary that is unfinished, which has no process.
    passing: FxHashMap<(Option<ProcessId>, SummaryPart), (Variable<'a>, Reads)>,
}

/// Terms share their parts, and guards theirs, and many rules ask about one step. So what holds in every scenario is
/// worked out once for a plan. The flags say that a step has failed, and that the job is in a pod.
pub(crate) type Resolved<'a> = Shared<(ProcessId, SummaryPart, [bool; 2]), Variable<'a>>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum SummaryPart {
    Term(TermId),
    /// Its truth is kept as whether a variable is set.
    Guard(GuardId),
    /// The same, by its rank.
    Atom(u32),
}

impl<'a> From<&'a Process<'a>> for Bound<'a, 'a> {
    fn from(process: &'a Process<'a>) -> Self {
        Self { summary: process.summary, binding: process.binding, process: Some(process) }
    }
}

impl<'a> Bound<'_, 'a> {
    /// The expression at a range of its own text, with where that is evaluated.
    pub fn expression(self, site: Site<'a>, range: TextRange) -> Option<(Site<'a>, &'a Scalar<'a>, &'a Expr<'a>)> {
        let (site, scalar) = match self.binding.text {
            OwnText::Step(scalar) => (site, scalar),
            OwnText::Passed(scalar) => (Site::leg(site.frame.caller?), scalar),
            _ => return None,
        };
        Some((site, scalar, scalar.template()?.expressions().find(|found| found.0 == range)?.1))
    }

    /// The nearest process above that has changed a variable for this one, with the term that it gave.
    pub fn giver(self, name: &str) -> Option<(Bound<'a, 'a>, TermId)> {
        let mut parents = std::iter::successors(self.binding.parent, |(parent, _)| parent.binding.parent);
        parents.find_map(|(parent, child)| Some((parent.into(), child.environment.iter().find(|it| it.0 == name)?.1)))
    }
}

impl<'a> Bound<'a, 'a> {
    /// The item that is written at an index of a list, which is the word there unless an earlier one splits.
    pub fn written_item(self, list: TermId, index: u32) -> Option<(Self, TermId)> {
        match (self.summary.terms.get(list), self.binding.parent) {
            (Term::List(items), _) => Some((self, *items.get(index as usize)?)),
            (Term::Arguments, Some((parent, child))) => Self::from(parent).written_item(child.arguments, index),
            _ => None,
        }
    }
}

/// The text with [`UNKNOWN`] for each byte of a hole.
pub(super) fn masked(text: Text<'_>) -> Cow<'_, str> {
    if let Some(known) = text.known() {
        return known;
    }
    let mut masked = String::with_capacity(text.len());
    for piece in text.pieces {
        match piece.is_hole() {
            true => masked.extend(std::iter::repeat_n(UNKNOWN, piece.text.len())),
            false => masked.push_str(piece.text),
        }
    }
    masked.into()
}

impl<'a> Engine<'a> {
    pub(super) fn resolver<'r>(&'r mut self, site: Site<'a>) -> Resolver<'r, 'a> {
        self.resolver_for(site, false)
    }

    pub(super) fn resolver_for<'r>(&'r mut self, site: Site<'a>, is_in_pod: bool) -> Resolver<'r, 'a> {
        Resolver { engine: self, site, is_in_pod, passing: FxHashMap::default() }
    }
}

impl<'a> Resolver<'_, 'a> {
    pub(super) fn unknown(&self) -> Variable<'a> {
        Variable::unknown(Truth::Yes)
    }

    pub(super) fn computed(&self, text: &str) -> Variable<'a> {
        Variable::set(Text::new(&self.engine.arena, &[Piece::computed(self.engine.arena.str(text))]))
    }

    pub fn value(&mut self, bound: Bound<'_, 'a>, id: TermId) -> Variable<'a> {
        let term = bound.summary.terms.get(id);
        if !self.engine.spend(1) {
            return Variable::unknown(Truth::Maybe);
        }
        match term {
            Term::Unset | Term::Unknown | Term::Constant(..) => self.work_out(bound, id),
            Term::Choice(..)
            | Term::Apply(..)
            | Term::Item(..)
            | Term::Inherited(_)
            | Term::StartFolder
            | Term::OwnPath
            | Term::Path(..) => self.once(bound, SummaryPart::Term(id), |this| this.work_out(bound, id)),
            _ => with_stack(|| self.work_out(bound, id)),
        }
    }

    /// A constant as a piece. Its text is copied only from a summary that may not last.
    fn constant(&self, bound: Bound<'_, 'a>, id: TermId) -> Option<Piece<'a>> {
        let Term::Constant(text, start) = bound.summary.terms.get(id) else { return None };
        if let (OwnText::Step(scalar), Some(range)) = (bound.binding.text, start.range_of(text)) {
            return Some(Piece::new(range.of(scalar.text), Source::Echoed, Some(scalar.at(range))));
        }
        let lasting = bound.process.and_then(|process| process.summary.terms.constant(id));
        Some(Piece::new(lasting.unwrap_or_else(|| self.engine.arena.str(text)), Source::Echoed, None))
    }

    fn once(
        &mut self,
        bound: Bound<'_, 'a>,
        part: SummaryPart,
        work_out: impl FnOnce(&mut Self) -> Variable<'a>,
    ) -> Variable<'a> {
        let (process, flags) = (bound.process.map(|it| it.id), [self.site.after_failure, self.is_in_pod]);
        let lasting = process.and_then(|process| self.engine.resolved.get(self.site, (process, part, flags)));
        if let Some((value, reads)) = lasting.or_else(|| self.passing.get(&(process, part)).copied()) {
            self.engine.reads.add(reads);
            return value;
        }
        let outer = std::mem::take(&mut self.engine.reads);
        let (value, reads) = (with_stack(|| work_out(self)), self.engine.reads);
        match process.filter(|_| !reads.scenario) {
            Some(process) => self.engine.resolved.insert(self.site, (process, part, flags), value, reads),
            None => drop(self.passing.insert((process, part), (value, reads))),
        }
        self.engine.reads.add(outer);
        value
    }

    fn work_out(&mut self, bound: Bound<'_, 'a>, id: TermId) -> Variable<'a> {
        let (site, parent, term) = (self.site, bound.binding.parent, bound.summary.terms.get(id));
        Variable::set(match term {
            Term::Unset => return Variable::UNSET,
            Term::Unknown | Term::Function(_) => return self.unknown(),
            Term::Constant(..) => Text::new(&self.engine.arena, self.constant(bound, id).as_slice()),
            Term::Inherited(name) => return self.inherited(bound, name),
            Term::Choice(test, then, otherwise) => {
                return match self.holds(bound, *test) {
                    Truth::Yes => self.value(bound, *then),
                    Truth::No => self.value(bound, *otherwise),
                    Truth::Maybe => self.value(bound, *then).or(self.value(bound, *otherwise)),
                };
            }
            Term::Split(value) => return self.value(bound, *value),
            Term::Expression(range) => {
                let value = bound
                    .expression(site, *range)
                    .map(|(site, scalar, expr)| self.engine.evaluate_expr(site, scalar, expr));
                self.engine.text(value.unwrap_or(Value::unknown(Hole::Other)))
            }
            Term::StartFolder => match parent {
                Some((process, child)) => {
                    return self.value(process.into(), process.summary.invocation(child.invocation).folder);
                }
                None => self.engine.start_folder(site),
            },
            Term::OwnPath => {
                return parent.map_or(self.unknown(), |(process, child)| self.value(process.into(), child.path));
            }
            Term::ScriptInput => {
                let value = self.engine.workflow_input(site.frame, &self.engine.world.contract.names.script);
                self.engine.text(value)
            }
            Term::Part(whole, range) => {
                let pieces: Pieces<'a> = self.value(bound, *whole).text.pieces_in(range.range()).collect();
                Text::new(&self.engine.arena, &pieces)
            }
            Term::Join(parts) if let [only] = parts.as_slice() => self.value(bound, *only).text,
            Term::Join(parts) => {
                let mut pieces = Pieces::new();
                for part in parts {
                    match self.constant(bound, *part) {
                        Some(piece) => pieces.push(piece),
                        None => pieces.extend_from_slice(self.value(bound, *part).text.pieces),
                    }
                }
                if pieces.len() > MAX_PIECES {
                    self.engine.unchecked.extend(site.step.map(|path| (path.step.head(), Reason::TooLarge.describe())));
                    return self.unknown();
                }
                Text::new(&self.engine.arena, &pieces)
            }
            Term::Apply(operator, operands) => {
                let [Some(text), Some(first), Some(second)] = operands.map(|it| self.value(bound, it).text.known())
                else {
                    return self.unknown();
                };
                self.engine.spend(text.len() / 16);
                return operator.apply([&text, &first, &second]).map_or(self.unknown(), |text| self.computed(&text));
            }
            Term::Path(..) | Term::Parent(_) | Term::Top(_) => {
                return self.path(bound, term).map_or(self.unknown(), Variable::set);
            }
            Term::Arguments | Term::List(_) | Term::Spread(_) | Term::Item(..) | Term::Count(_) | Term::Joined(_) => {
                return self.of_list(bound, term).unwrap_or(Variable::unknown(Truth::Maybe));
            }
        })
    }

    pub fn inherited(&mut self, bound: Bound<'_, 'a>, name: &str) -> Variable<'a> {
        if let Some((giver, term)) = bound.giver(name) {
            return self.value(giver, term);
        }
        let variable = self.engine.variable_at(self.site, name);
        match self.engine.world.contract.pod.variables.get(name) {
            Some(own) if self.is_in_pod && variable.is_set == Truth::No => {
                Variable { is_set: Truth::No, ..self.computed(own) }
            }
            _ => variable,
        }
    }

    fn path(&mut self, bound: Bound<'_, 'a>, term: &Term) -> Option<Text<'a>> {
        let (Term::Path(_, path) | Term::Parent(path) | Term::Top(path)) = term else { return None };
        let path = self.value(bound, *path).text;
        match term {
            Term::Path(folder, _) if path.is_relative_path() => {
                Some(self.value(bound, *folder).text.joined_path(&self.engine.arena, path))
            }
            Term::Parent(_) => Some(self.engine.plain_path_in(path, "..")),
            Term::Top(_) => self.engine.top_of(self.site, path),
            _ => Some(path),
        }
    }

    /// Whether the process is started, given that its step runs.
    pub fn starts(&mut self, process: &'a Process<'a>) -> Truth {
        process.starter().map_or(Truth::Yes, |it| self.gets_to(it.process, it.invocation().reach, it.id))
    }

    /// Whether the processes on the way take the branches that lead to a place with this guard.
    pub fn gets_to(&mut self, process: &'a Process<'a>, guard: GuardId, position: InvocationId) -> Truth {
        let Some(starter) = process.starter() else { return self.holds(process.into(), guard) };
        let outer = self.starts(process);
        let truth = if outer == Truth::No { outer } else { outer.min(self.holds(process.into(), guard)) };
        // A guard counts in the runs that have failed on the way, which is right only if the job ends with them.
        let failures = process.summary.failures.iter().take_while(|(at, _)| *at <= position);
        let mut failures = failures.filter(|_| truth != Truth::No && starter.is_passed_over());
        if failures.any(|(_, guard)| self.holds(process.into(), *guard) == Truth::Yes) { Truth::No } else { truth }
    }

    pub fn holds(&mut self, bound: Bound<'_, 'a>, guard: GuardId) -> Truth {
        let Some(node) = bound.summary.guards.node(guard) else { return (guard == GuardId::ALWAYS).into() };
        if !node.is_open || !self.engine.spend(1) {
            return Truth::Maybe;
        }
        let work_out = |this: &mut Self| Variable::unknown(this.take_branch(bound, node));
        self.once(bound, SummaryPart::Guard(guard), work_out).is_set
    }

    fn take_branch(&mut self, bound: Bound<'_, 'a>, node: Decision) -> Truth {
        let atom = bound.summary.guards.atom(node);
        let test = |this: &mut Self| Variable::unknown(this.atom(bound, atom));
        match self.once(bound, SummaryPart::Atom(node.rank), test).is_set {
            Truth::Yes => self.holds(bound, node.if_true),
            Truth::No => self.holds(bound, node.if_false),
            Truth::Maybe => match self.holds(bound, node.if_true) {
                first if first != Truth::Maybe && first == self.holds(bound, node.if_false) => first,
                _ => Truth::Maybe,
            },
        }
    }

    fn atom(&mut self, bound: Bound<'_, 'a>, atom: Atom) -> Truth {
        let Atom::Holds(relation, left, right) = atom else { return Truth::Maybe };
        let variable = self.value(bound, left);
        let is_filled = Value::from(Data::Text(variable.text)).truth();
        match relation {
            Relation::IsPresent(_) if variable.is_set == Truth::No && self.is_surely_absent(bound, left) => Truth::No,
            Relation::IsFilled | Relation::IsPresent(Absence::UnsetOrEmpty) => is_filled,
            Relation::IsSet | Relation::IsPresent(Absence::Unset) => variable.is_set.max(is_filled),
            Relation::IsGiven if self.is_always_given(bound, left) => Truth::Yes,
            Relation::IsGiven => variable.is_set,
            _ => {
                let other = bound
                    .summary
                    .terms
                    .constant(right)
                    .map_or_else(|| masked(self.value(bound, right).text), Cow::Borrowed);
                relation.decide(&masked(variable.text), &other).map_or(Truth::Maybe, Truth::from)
            }
        }
    }

    fn is_always_given(&self, bound: Bound<'_, 'a>, term: TermId) -> bool {
        let (contract, Term::Inherited(name)) = (self.engine.world.contract, bound.summary.terms.get(term)) else {
            return false;
        };
        contract.pod.variables.contains_key(name.as_str())
            || contract.tools.system_variables.iter().any(|it| it == name)
    }

    /// Whether nothing but the job could have set a variable that the job does not set.
    fn is_surely_absent(&mut self, bound: Bound<'_, 'a>, term: TermId) -> bool {
        let Term::Inherited(name) = bound.summary.terms.get(term) else { return false };
        let mut parents = bound.binding.parent.into_iter().flat_map(|(parent, _)| parent.upward());
        let may_be_set_unseen = parents.any(|parent| parent.summary.topics.has(Verb::MayProvide.of(Kind::Variable)));
        !may_be_set_unseen && !self.is_always_given(bound, term) && self.engine.has_only_own_variables(self.site, name)
    }
}
