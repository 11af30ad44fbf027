//! Workflows and their jobs.

use std::sync::OnceLock;

use std::borrow::Cow;

use osdc_syntax::yaml::{Entry, Node, Scalar};
use osdc_syntax::{FileId, Span, lower_case};
use rustc_hash::FxHashMap;

use crate::expressions::Collector;
use crate::schema::WORKFLOW;
use crate::uses::Address;
use crate::validate::{Validated, validate};
use crate::{Condition, Expression, Flaw, FlawKind, Interface, Permissions, Position, Reference, Step, Trigger, Uses};

#[derive(Debug)]
pub struct Workflow<'a> {
    pub file: FileId,
    pub root: Node<'a>,
    pub triggers: Vec<Trigger<'a>>,
    /// Present if it has a `workflow_call` trigger.
    pub interface: Option<Interface<'a>>,
    pub dispatch: Option<Interface<'a>>,
    pub jobs: Vec<Job<'a>>,
    env: Option<Node<'a>>,
    /// Those outside its jobs.
    pub expressions: &'a [Expression<'a>],
    pub references: &'a [Reference<'a>],
    pub(crate) flaws: Vec<(FlawKind, Flaw<'a>)>,
    /// By id, in lower case.
    job_indices: FxHashMap<Cow<'a, str>, usize>,
}

#[derive(Debug)]
pub struct Job<'a> {
    pub index: usize,
    pub id: &'a Scalar<'a>,
    pub node: Node<'a>,
    pub needs: Vec<Dependency<'a>>,
    pub condition: Option<Condition<'a>>,
    pub matrix: Option<Node<'a>>,
    pub runs_on: Option<Node<'a>>,
    pub container: Option<Node<'a>>,
    /// The name of its deployment environment.
    pub environment: Option<Node<'a>>,
    /// The reusable workflow that it calls.
    pub uses: Option<Uses<'a>>,
    pub with: Option<Node<'a>>,
    env: Option<Node<'a>>,
    pub steps: Vec<Step<'a>>,
    /// From its own `defaults`, or else the workflow's.
    pub default_shell: Option<&'a Scalar<'a>>,
    pub default_folder: Option<Node<'a>>,
    pub expressions: &'a [Expression<'a>],
    pub references: &'a [Reference<'a>],
    ancestors: OnceLock<Box<[u64]>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Dependency<'a> {
    pub name: &'a Scalar<'a>,
    /// The index of the job, if there is one of that name.
    pub job: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub struct Concurrency<'a> {
    pub group: Node<'a>,
    /// `cancel-in-progress`.
    pub cancels: Option<Node<'a>>,
}

impl<'a> Concurrency<'a> {
    fn of(owner: Node<'a>) -> Option<Self> {
        let node = owner.get("concurrency")?;
        Some(Self { group: node.get("group").unwrap_or(node), cancels: node.get("cancel-in-progress") })
    }
}

impl<'a> Workflow<'a> {
    pub(crate) fn read(root: Node<'a>, collector: &mut Collector<'a, '_>) -> Self {
        let Validated { root, flaws } = validate(root, &WORKFLOW, collector);
        let (file, entries) = (root.span().file, root.get("jobs").map(Node::entries).unwrap_or_default());
        let triggers = root.get("on").map(Trigger::read_all).unwrap_or_default();
        let interface_of = |event| {
            let trigger = triggers.iter().find(|trigger| trigger.event.is(event))?;
            Some(trigger.settings.map(Interface::read).unwrap_or_default())
        };
        let (interface, dispatch) = (interface_of("workflow_call"), interface_of("workflow_dispatch"));
        let (expressions, references) = collector.take();
        let jobs: Vec<Job<'a>> =
            entries.iter().enumerate().map(|(index, entry)| Job::read(index, entry, root, collector)).collect();
        let job_indices = jobs.iter().rev().map(|job| (lower_case(job.id.text), job.index)).collect();
        let mut workflow = Self {
            file,
            root,
            triggers,
            interface,
            dispatch,
            jobs,
            expressions,
            references,
            flaws,
            job_indices,
            env: root.get("env"),
        };
        for index in 0..workflow.jobs.len() {
            let names = workflow.jobs[index].node.get("needs").into_iter().flat_map(Node::scalars);
            let needs =
                names.map(|name| Dependency { name, job: workflow.job(name.text).map(|job| job.index) }).collect();
            workflow.jobs[index].needs = needs;
        }
        workflow
    }

    pub fn job(&self, id: &str) -> Option<&Job<'a>> {
        self.job_indices.get(id).or_else(|| self.job_indices.get(&*lower_case(id))).map(|index| &self.jobs[*index])
    }

    pub fn name(&self) -> Option<&'a str> {
        self.root.get("name")?.text().filter(|name| !name.is_empty())
    }

    pub fn job_ids(&self) -> impl Iterator<Item = &'a str> {
        self.jobs.iter().map(|job| job.id.text)
    }

    /// The job whose text holds `span`.
    pub fn job_at(&self, span: Span) -> Option<&Job<'a>> {
        let after = self.jobs.partition_point(|job| job.id.span.start <= span.start);
        self.jobs.get(after.checked_sub(1)?).filter(|job| job.span().contains(span))
    }

    pub fn trigger(&self, event: &str) -> Option<&Trigger<'a>> {
        self.triggers.iter().find(|trigger| trigger.event.is(event))
    }

    /// The key `on`.
    pub fn triggers_head(&self) -> Option<Span> {
        self.root.entry("on").map(|on| on.key.span)
    }

    /// Whether anything but a call can start it.
    pub fn is_top_level(&self) -> bool {
        self.triggers.iter().any(|trigger| !trigger.event.is("workflow_call"))
    }

    pub fn permissions(&self) -> Option<Permissions<'a>> {
        self.root.entry("permissions").map(Permissions)
    }

    pub fn concurrency(&self) -> Option<Concurrency<'a>> {
        Concurrency::of(self.root)
    }

    pub fn env(&self) -> Option<Node<'a>> {
        self.env
    }

    /// The block that applies to `job` in this file: its own, or else the workflow's.
    pub fn permissions_of(&self, job: &Job<'a>) -> Option<Permissions<'a>> {
        job.permissions().or(self.permissions())
    }

    /// Whether `job` waits for `other`, directly or not.
    pub fn depends_on(&self, job: &Job<'a>, other: &Job<'a>) -> bool {
        let is_direct = job.needs.iter().any(|need| need.job == Some(other.index));
        is_direct || job.ancestors.get_or_init(|| self.ancestors(job))[other.index / 64] >> (other.index % 64) & 1 == 1
    }

    /// One bit for each job, which is set if `job` waits for it.
    fn ancestors(&self, job: &Job<'a>) -> Box<[u64]> {
        let (mut seen, mut pending) = (vec![0_u64; self.jobs.len().div_ceil(64)], vec![job.index]);
        while let Some(index) = pending.pop() {
            for need in self.jobs[index].needs.iter().filter_map(|need| need.job) {
                let (word, bit) = (&mut seen[need / 64], 1 << (need % 64));
                pending.extend((*word & bit == 0).then_some(need));
                *word |= bit;
            }
        }
        seen.into()
    }

    /// GitHub documents `needs` as the direct ones, but a job's `if` sees all (actions/runner#2356).
    pub fn is_seen_through(&self, job: &Job<'a>, read: &Reference<'a>, other: &Job<'a>) -> bool {
        read.position == Position::JobCondition
            && read.member_of("needs").is_some_and(|name| name.is(other.id.text))
            && self.depends_on(job, other)
    }
}

impl<'a> Job<'a> {
    fn read(index: usize, entry: &Entry<'a>, root: Node<'a>, collector: &mut Collector<'a, '_>) -> Self {
        let node = entry.value;
        let condition = node.get("if").and_then(|condition| collector.condition(condition));
        let steps = node.get("steps").map(|steps| Step::read_all(steps, collector)).unwrap_or_default();
        let (expressions, references) = collector.of_job(entry.key.span);
        let with = node.get("with");
        let default = |key| [node, root].into_iter().find_map(|owner| owner.get("defaults")?.get("run")?.get(key));
        let job = Self {
            ancestors: OnceLock::new(),
            index,
            id: entry.key,
            node,
            needs: Vec::new(),
            condition,
            matrix: node
                .get("strategy")
                .and_then(|strategy| strategy.get("matrix").or(strategy.scalar().map(Node::Scalar))),
            runs_on: node.get("runs-on"),
            container: node.get("container"),
            environment: node.get("environment").map(|it| it.get("name").unwrap_or(it)),
            uses: node.get("uses").and_then(Node::scalar).map(Uses::new),
            with,
            env: node.get("env"),
            steps,
            default_shell: default("shell").and_then(Node::scalar),
            default_folder: default("working-directory"),
            expressions,
            references,
        };
        let named = job.uses.as_ref().filter(|uses| uses.scalar.literal().is_some_and(|text| !text.is_empty()));
        if let Some(uses) = named.filter(|uses| matches!(uses.address(), Address::Malformed | Address::Opaque)) {
            collector.problem(uses.scalar.span, "`uses` must be `owner/repository/path@ref` or `./path`");
        }
        job
    }

    pub fn span(&self) -> Span {
        self.id.span.to(self.node.span())
    }

    pub fn input(&self, name: &str) -> Option<&'a Entry<'a>> {
        self.with?.entry(name)
    }

    /// Where to point at an input that is left out.
    pub fn inputs_head(&self) -> Span {
        self.node.entry("with").map_or(self.id.span, |with| with.key.span)
    }

    /// The keys that its matrix spells out, as axes or under `include`.
    pub fn matrix_keys(&self) -> impl Iterator<Item = &'a Scalar<'a>> + use<'a> {
        let included = self.matrix.and_then(|matrix| matrix.get("include")).map(Node::items).unwrap_or_default();
        let keys =
            self.matrix.into_iter().chain(included.iter().copied()).flat_map(Node::entries).map(|entry| entry.key);
        keys.filter(|key| !key.is("include") && !key.is("exclude"))
    }

    pub fn needs_directly(&self, other: &Job<'a>) -> bool {
        self.needs.iter().any(|need| need.job == Some(other.index))
    }

    pub fn permissions(&self) -> Option<Permissions<'a>> {
        self.node.entry("permissions").map(Permissions)
    }

    pub fn concurrency(&self) -> Option<Concurrency<'a>> {
        Concurrency::of(self.node)
    }

    pub fn env(&self) -> Option<Node<'a>> {
        self.env
    }

    /// Whether a call has a `secrets` key at all.
    pub fn passes_secrets(&self) -> bool {
        self.node.get("secrets").is_some()
    }

    pub fn passes_secret(&self, name: &str) -> bool {
        self.node.get("secrets").is_some_and(|secrets| secrets.get(name).is_some())
    }

    pub fn inherits_secrets(&self) -> bool {
        self.node.get("secrets").and_then(Node::text) == Some("inherit")
    }

    /// The references inside `node`, which is a part of this job.
    pub fn references_in(&self, node: Node<'a>) -> impl Iterator<Item = &'a Reference<'a>> + use<'a> {
        let span = node.span();
        self.references.iter().filter(move |reference| span.contains(reference.scalar.span))
    }
}
