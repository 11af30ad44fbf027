//! Steps, in jobs and in composite actions.

use std::sync::{Arc, OnceLock};

use osdc_syntax::Span;
use osdc_syntax::shell::Script;
use osdc_syntax::yaml::{Entry, Node, Scalar};

use crate::expressions::Collector;
use crate::{Condition, Uses};

#[derive(Debug)]
pub struct Step<'a> {
    pub node: Node<'a>,
    pub id: Option<&'a Scalar<'a>>,
    pub condition: Option<Condition<'a>>,
    pub uses: Option<Uses<'a>>,
    pub run: Option<&'a Scalar<'a>>,
    tree: OnceLock<Arc<Script>>,
    pub shell: Option<&'a Scalar<'a>>,
    /// `working-directory`.
    pub folder: Option<Node<'a>>,
    pub with: Option<Node<'a>>,
    pub env: Option<Node<'a>>,
}

/// Shell that is written in YAML.
#[derive(Clone, Copy, Debug)]
pub struct ScriptText<'a> {
    pub scalar: &'a Scalar<'a>,
    pub tree: &'a Arc<Script>,
}

impl<'a> ScriptText<'a> {
    /// The pieces of its text that lie between its comments.
    pub fn code(self) -> impl Iterator<Item = &'a str> {
        self.tree.code(self.scalar.text)
    }
}

impl<'a> Step<'a> {
    /// Reads a list of steps. Those under `parallel` join the same flat list.
    pub(crate) fn read_all(list: Node<'a>, collector: &mut Collector<'a, '_>) -> Vec<Self> {
        let mut steps = Vec::with_capacity(list.items().len());
        for node in list.items().iter().filter(|node| node.is_mapping()) {
            match node.get("parallel") {
                Some(group) => steps.extend(Self::read_all(group, collector)),
                None => steps.push(Self::read(*node, collector)),
            }
        }
        steps
    }

    fn read(node: Node<'a>, collector: &mut Collector<'a, '_>) -> Self {
        let mut step = Self {
            node,
            id: None,
            condition: None,
            uses: None,
            run: None,
            tree: OnceLock::new(),
            shell: None,
            folder: None,
            with: None,
            env: None,
        };
        for Entry { key, value, .. } in node.entries() {
            match key.text {
                "id" => step.id = value.scalar(),
                "if" => step.condition = collector.condition(*value),
                "uses" => step.uses = value.scalar().map(Uses::new),
                "run" => step.run = value.scalar(),
                "shell" => step.shell = value.scalar(),
                "working-directory" => step.folder = Some(*value),
                "with" => step.with = Some(*value),
                "env" => step.env = Some(*value),
                _ => {}
            }
        }
        let named = step.uses.as_ref().filter(|uses| uses.scalar.literal().is_some_and(|text| !text.is_empty()));
        if let Some(uses) = named.filter(|uses| step.run.is_none() && uses.is_malformed()) {
            collector.problem(uses.scalar.span, "`uses` must be `owner/repository[/path]@ref` or `./path`");
        }
        step
    }

    /// Its `run`, parsed as shell when first asked for.
    pub fn script(&self) -> Option<ScriptText<'_>> {
        self.run.map(|scalar| ScriptText { scalar, tree: self.tree.get_or_init(|| Arc::new(Script::parse(scalar))) })
    }

    /// Whether its script holds `text` outside a comment. That is a hint at what the engine cannot follow, such as
    /// a line of another language.
    pub fn mentions(&self, text: &str) -> bool {
        self.count_in_code(|code| usize::from(code.contains(text))) > 0
    }

    /// Adds up what `count` finds in its script, apart from the comments.
    pub fn count_in_code(&self, count: impl Fn(&str) -> usize) -> usize {
        // The script is parsed only if there is something to find.
        if self.run.is_none_or(|run| count(run.text) == 0) {
            return 0;
        }
        self.script().into_iter().flat_map(ScriptText::code).map(count).sum()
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
