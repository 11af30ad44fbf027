//! What a read of a context gives, as far as its own file tells.

mod constants;
mod contexts;
mod reads;
mod types;

use osdc_syntax::expr::Name;
use osdc_syntax::yaml::{Node, Scalar};

use crate::{Expression, File, InputType, Interface, Job, Position, Step};
pub use contexts::members_of;
pub use reads::UndefinedRead;

/// The owner of a name that does not exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// An object whose properties GitHub fixes.
    GitHub,
    Inputs,
    /// `github.event.inputs`.
    Dispatch,
    Matrix,
    Secrets,
    Services,
    Steps,
    /// The step exists, but has not run yet.
    LaterStep,
}

pub(crate) enum Meaning<'a> {
    Unknown,
    Bool,
    Text,
    /// Text that is one of these, or empty.
    Word(&'static [&'static str]),
    EventName,
    /// `runner.arch`, of which there are more than GitHub lists.
    Architecture,
    /// A ref with its `refs/` in front.
    FullRef,
    ShortRef,
    /// One of these scalars, or empty.
    Written(Vec<&'a Scalar<'a>>),
    /// A scalar of which no more is known.
    Scalar,
    Object,
    Array,
    /// The name at this index of the path does not exist. The names that do.
    Undefined(usize, Owner, Vec<&'a str>),
    /// The name at this index of the path is looked up in a scalar.
    InsideScalar(usize),
}

impl<'a> Meaning<'a> {
    /// `self` is the meaning of the scalar that the first `length` names of `path` give.
    fn ending_at(self, length: usize, path: &[Name<'a>]) -> Self {
        if path.len() > length { Meaning::InsideScalar(length) } else { self }
    }
}

/// An expression, with all that its reads can see.
#[derive(Clone, Copy)]
pub(crate) struct Sight<'a> {
    file: &'a File<'a>,
    job: Option<&'a Job<'a>>,
    expression: &'a Expression<'a>,
}

impl<'a> File<'a> {
    fn scopes(&'a self) -> impl Iterator<Item = Sight<'a>> {
        let own = self.workflow().map(|it| it.expressions).or(self.action().map(|it| it.expressions));
        let of_jobs = self.jobs().iter().flat_map(|job| job.expressions.iter().map(move |it| (Some(job), it)));
        let all = own.unwrap_or_default().iter().map(|it| (None, it)).chain(of_jobs);
        all.map(move |(job, expression)| Sight { file: self, job, expression })
    }
}

impl<'a> Sight<'a> {
    fn meaning(self, path: &[Name<'a>]) -> Meaning<'a> {
        let context = self.expression.position.contexts().iter().find(|context| path[0].is(context));
        match (context.copied(), path.len()) {
            (None, _) => Meaning::Unknown,
            (Some("matrix"), _) => self.matrix(path),
            (Some(_), 1) => Meaning::Object,
            (Some("env" | "vars"), _) => Meaning::Text.ending_at(2, path),
            (Some("inputs"), _) => self.input(path),
            (Some("secrets"), _) => self.secret(path),
            (Some("steps"), _) => self.step(path).unwrap_or_else(|| contexts::of_finished(path)),
            (Some("needs" | "jobs"), _) => contexts::of_finished(path),
            (Some("github"), 4..) if path[1].is("event") && path[2].is("inputs") => self.dispatched(path),
            (Some("job"), 3..) if path[1].is("services") => {
                self.service(path).unwrap_or_else(|| contexts::of_fixed("job", path))
            }
            (Some(context), _) => contexts::of_fixed(context, path),
        }
    }

    fn interfaces(self) -> impl Iterator<Item = &'a Interface<'a>> + Clone {
        self.file.interface().into_iter().chain(self.file.workflow().and_then(|workflow| workflow.dispatch.as_ref()))
    }

    fn input(self, path: &[Name<'a>]) -> Meaning<'a> {
        let mut declared = self.interfaces().filter_map(|interface| interface.input(path[1].text));
        let meaning = match (declared.next(), declared.next()) {
            // The missing `on` is the one cause.
            (None, _) if self.file.workflow().is_some_and(|workflow| workflow.triggers.is_empty()) => {
                return Meaning::Unknown;
            }
            (None, _) => {
                let names = self.interfaces().flat_map(|interface| &interface.inputs).map(|input| input.name.text);
                return Meaning::Undefined(1, Owner::Inputs, names.collect());
            }
            _ if self.file.action().is_some() => Meaning::Text,
            (Some(first), Some(second)) if first.kind != second.kind => Meaning::Scalar,
            (Some(input), _) => match input.kind {
                InputType::Boolean => Meaning::Bool,
                InputType::Number => Meaning::Scalar,
                InputType::Choice if self.file.interface().is_none() => {
                    Meaning::Written(input.node.get("options").into_iter().flat_map(Node::scalars).collect())
                }
                InputType::String | InputType::Choice => Meaning::Text,
            },
        };
        meaning.ending_at(2, path)
    }

    /// In a called workflow or an action, the event is that of whoever started the run.
    fn dispatched(self, path: &[Name<'a>]) -> Meaning<'a> {
        let names = || self.interfaces().flat_map(|interface| &interface.inputs).map(|input| input.name);
        if self.file.interface().is_none()
            && self.file.workflow().is_some_and(|it| !it.triggers.is_empty())
            && !names().any(|name| name.is(path[3].text))
        {
            return Meaning::Undefined(3, Owner::Dispatch, names().map(|name| name.text).collect());
        }
        Meaning::Text.ending_at(4, path)
    }

    fn secret(self, path: &[Name<'a>]) -> Meaning<'a> {
        let closed = self.file.workflow().zip(self.job).and_then(|(workflow, job)| workflow.listed_secrets(job));
        match closed.filter(|secrets| secrets.get(path[1].text).is_none() && !contexts::is_given_secret(&path[1])) {
            Some(secrets) => Meaning::Undefined(1, Owner::Secrets, secrets.iter().map(|it| it.name.text).collect()),
            None => Meaning::Text.ending_at(2, path),
        }
    }

    /// Gives nothing if the job may have the service.
    fn service(self, path: &[Name<'a>]) -> Option<Meaning<'a>> {
        let services = self.job?.node.get("services");
        let names = || services.map(Node::entries).unwrap_or_default().iter().map(|entry| entry.key);
        let is_lacking =
            services.is_none_or(Node::is_mapping) && names().all(|it| it.template().is_none() && !it.is(path[2].text));
        is_lacking.then(|| Meaning::Undefined(2, Owner::Services, names().map(|name| name.text).collect()))
    }

    fn steps(self) -> &'a [Step<'a>] {
        self.job.map(|job| &job.steps).or(self.file.action().map(|it| &it.steps)).map_or(&[], Vec::as_slice)
    }

    /// Gives nothing if the step is there to be read.
    fn step(self, path: &[Name<'a>]) -> Option<Meaning<'a>> {
        let (steps, at) = (self.steps(), self.expression.scalar.span);
        let Some(index) = steps.iter().position(|step| step.id.is_some_and(|id| id.is(path[1].text))) else {
            return Some(Meaning::Undefined(
                1,
                Owner::Steps,
                steps.iter().filter_map(|it| Some(it.id?.text)).collect(),
            ));
        };
        let is_early = self.expression.position.is_in_step()
            && !self.is_repeated()
            && at.start < steps[index].node.span().end
            && steps[..=index].iter().any(|step| step.node.span().contains(at));
        is_early.then(|| Meaning::Undefined(1, Owner::LaterStep, Vec::new()))
    }

    /// Whether an alias puts the expression in several places.
    fn is_repeated(self) -> bool {
        self.file.document.shared.iter().any(|shared| shared.contains(self.expression.scalar.span))
    }

    fn matrix(self, path: &[Name<'a>]) -> Meaning<'a> {
        let is_written = |node: Node<'a>| {
            node.scalar().is_none_or(|it| it.template().is_none())
                && node.entries().iter().all(|it| it.key.template().is_none())
        };
        let Some(job) = self.job.filter(|job| job.node.get("strategy").is_none_or(is_written)) else {
            return Meaning::Unknown;
        };
        let Some(key) = path.get(1) else {
            return if job.matrix.is_some() { Meaning::Object } else { Meaning::Unknown };
        };
        let include = job.matrix.and_then(|matrix| matrix.get("include"));
        let (axis, rows) =
            (job.matrix.and_then(|matrix| matrix.get(key.text)), include.map(Node::items).unwrap_or_default());
        let is_list = |node: Node<'a>| matches!(node, Node::Sequence(_));
        let is_closed = job.matrix.iter().chain(rows).all(|node| node.is_mapping() && is_written(*node));
        if !is_closed || !include.into_iter().chain(axis).all(is_list) {
            return Meaning::Unknown;
        }
        let mut values: Vec<Node<'a>> = axis.map(Node::items).unwrap_or_default().to_vec();
        values.extend(rows.iter().filter_map(|row| row.get(key.text)));
        if values.is_empty() && axis.is_none() {
            return Meaning::Undefined(1, Owner::Matrix, job.matrix_keys().map(|key| key.text).collect());
        }
        for (index, name) in path.iter().enumerate().skip(2) {
            let inner: Vec<_> = values.iter().filter_map(|value| value.get(name.text)).collect();
            if values.is_empty() || values.iter().any(|value| is_list(*value) || !is_written(*value)) {
                return Meaning::Unknown;
            } else if !values.iter().any(|value| value.is_mapping()) {
                return Meaning::InsideScalar(index);
            } else if inner.is_empty() {
                let names = values.iter().flat_map(|value| value.entries()).map(|entry| entry.key.text);
                return Meaning::Undefined(index, Owner::Matrix, names.collect());
            }
            values = inner;
        }
        match values.iter().map(|value| value.scalar().filter(|_| is_written(*value))).collect() {
            _ if values.is_empty() => Meaning::Unknown,
            Some(scalars) => Meaning::Written(scalars),
            None if values.iter().all(|value| value.is_mapping()) => Meaning::Object,
            None if values.iter().all(|value| is_list(*value)) => Meaning::Array,
            None => Meaning::Unknown,
        }
    }

    /// The key whose value is the expression's scalar.
    fn key(self) -> &'a str {
        let (at, mut key) = (self.expression.scalar.span, "");
        let mut node = self.job.map(|job| job.node).filter(|job| job.span().contains(at)).or(self.file.root());
        while let Some(outer) = node {
            let entry = outer.entries().iter().find(|entry| entry.value.span().contains(at));
            key = entry.map_or(key, |entry| entry.key.text);
            node =
                entry.map(|entry| entry.value).or(outer.items().iter().copied().find(|item| item.span().contains(at)));
        }
        key
    }

    fn is_job_name(self) -> bool {
        self.job
            .and_then(|job| job.node.get("name"))
            .is_some_and(|name| name.span().contains(self.expression.scalar.span))
    }

    /// GitHub evaluates an expression in a script's comment too, but nothing comes of it.
    fn is_commented_out(self) -> bool {
        let before = self.expression.scalar.text.get(..self.expression.expr.range.start as usize).unwrap_or_default();
        matches!(self.key(), "run" | "script")
            && before.rsplit('\n').next().is_some_and(|line| line.trim_start().starts_with('#'))
    }

    /// Whether the text only labels or remarks on something, so that a gap in it does no harm.
    fn is_in_name(self) -> bool {
        let is_part = self.expression.scalar.template().is_some_and(|template| template.sole().is_none());
        match self.key() {
            "run-name" => true,
            "name" => is_part || self.expression.position != Position::Job || self.is_job_name(),
            "group" | "concurrency" | "key" | "restore-keys" => is_part,
            _ => self.is_commented_out(),
        }
    }
}
