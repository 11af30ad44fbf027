//! Steps, in jobs and in composite actions.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, Ordering};

use osdc_syntax::shell::Script;
use osdc_syntax::yaml::{Entry, Node, Scalar};
use osdc_syntax::{Span, Trigrams};

use crate::expressions::Collector;
use crate::{Condition, Position, Uses};

#[derive(Debug)]
pub struct Step<'a> {
    pub node: Node<'a>,
    pub id: Option<&'a Scalar<'a>>,
    pub condition: Option<Condition<'a>>,
    pub uses: Option<Uses<'a>>,
    pub run: Option<Run<'a>>,
    pub shell: Option<&'a str>,
    pub with: Option<Node<'a>>,
    pub env: Option<Node<'a>>,
}

/// Text that a shell will run. It is parsed when first asked for.
#[derive(Debug)]
pub struct Run<'a> {
    pub scalar: &'a Scalar<'a>,
    script: OnceLock<Box<Script>>,
    trigrams: OnceLock<Box<Trigrams>>,
    /// Most scripts are searched too seldom to repay the trigrams.
    searches: AtomicU8,
}

const PLAIN_SEARCHES: u8 = 4;

impl<'a> Run<'a> {
    pub(crate) fn new(scalar: &'a Scalar<'a>) -> Self {
        Self { scalar, script: OnceLock::new(), trigrams: OnceLock::new(), searches: AtomicU8::new(0) }
    }

    pub fn script(&self) -> &Script {
        self.script.get_or_init(|| Box::new(Script::parse(self.scalar)))
    }

    pub fn mentions(&self, word: &str) -> bool {
        let text = self.scalar.text;
        let is_usual =
            || self.trigrams.get().is_some() || self.searches.fetch_add(1, Ordering::Relaxed) >= PLAIN_SEARCHES;
        let is_ruled_out =
            text.len() > 64 && is_usual() && !self.trigrams.get_or_init(|| Box::new(Trigrams::of(text))).may_hold(word);
        !is_ruled_out && text.contains(word)
    }

    /// The script, unless none of `words` is in its text. That spares most scripts the parser.
    pub fn script_mentioning<W: AsRef<str>>(&self, words: impl IntoIterator<Item = W>) -> Option<&Script> {
        words.into_iter().any(|word| self.mentions(word.as_ref())).then(|| self.script())
    }
}

/// The keys that a step with neither `run` nor `uses` cannot be made of alone.
const PLAIN_KEYS: [&str; 9] =
    ["name", "id", "if", "env", "with", "shell", "working-directory", "continue-on-error", "timeout-minutes"];

impl<'a> Step<'a> {
    /// Reads a list of steps. Those under `parallel` join the same flat list.
    pub(crate) fn read_all(list: Node<'a>, in_action: bool, collector: &mut Collector<'a, '_>) -> Vec<Self> {
        if list.is_mapping() || list.literal().is_some() {
            collector.problem(list.span(), "`steps` must be a list");
        }
        let mut steps = Vec::with_capacity(list.items().len());
        for node in list.items() {
            match node.get("parallel") {
                Some(group) => steps.extend(Self::read_all(group, in_action, collector)),
                None if node.is_mapping() => steps.push(Self::read(*node, in_action, collector)),
                None if node.literal().is_some() => collector.problem(node.span(), "a step must be a mapping"),
                None => {}
            }
        }
        steps
    }

    fn read(node: Node<'a>, in_action: bool, collector: &mut Collector<'a, '_>) -> Self {
        let (position, condition_position) = if in_action {
            (Position::ActionStep, Position::ActionCondition)
        } else {
            (Position::Step, Position::StepCondition)
        };
        let mut step =
            Self { node, id: None, condition: None, uses: None, run: None, shell: None, with: None, env: None };
        for Entry { key, value, .. } in node.entries() {
            match key.text {
                "id" => step.id = value.scalar(),
                "if" => step.condition = collector.condition(*value, condition_position),
                "uses" => step.uses = value.scalar().map(Uses::new),
                "run" => step.run = value.scalar().map(Run::new),
                "shell" => step.shell = value.text(),
                "with" => step.with = Some(*value),
                "env" => step.env = Some(*value),
                _ => {}
            }
            if !matches!(key.text, "id" | "if" | "uses") && (key.text == "run" || PLAIN_KEYS.contains(&key.text)) {
                collector.scan(*value, position);
            }
        }
        match (&step.uses, &step.run) {
            (Some(uses), Some(_)) => collector.problem(uses.scalar.span, "a step cannot have both `uses` and `run`"),
            (Some(uses), None) if uses.scalar.template().is_some() => {
                collector.problem(uses.scalar.span, "`uses` cannot hold an expression");
            }
            (Some(uses), None) if uses.is_malformed() => {
                collector.problem(uses.scalar.span, "`uses` must be `owner/repository[/path]@ref` or `./path`");
            }
            (None, None) if node.entries().iter().all(|entry| PLAIN_KEYS.contains(&entry.key.text)) => {
                collector.problem(step.head(), "this step has neither `run` nor `uses`");
            }
            _ => {}
        }
        step
    }

    pub fn is(&self, action: &str) -> bool {
        self.uses.as_ref().is_some_and(|uses| uses.is(action))
    }

    pub fn input(&self, name: &str) -> Option<&'a Entry<'a>> {
        self.with?.entry(name)
    }

    /// Its failure may be ignored.
    pub fn continues_on_error(&self) -> bool {
        self.node.get("continue-on-error").is_some_and(|value| value.bool() != Some(false))
    }

    /// A short span that stands for the step.
    pub fn head(&self) -> Span {
        let first_key = self.node.entries().first().map(|entry| entry.key.span);
        self.uses.as_ref().map(|uses| uses.scalar.span).or(first_key).unwrap_or(self.node.span())
    }
}
