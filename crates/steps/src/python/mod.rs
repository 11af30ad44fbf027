//! What a Python module does, found by reading it.
//!
//! `from boto3 import client; s3 = client("s3"); s3.upload_file(a, b, c)` imports `boto3.client`, and calls
//! `boto3.client` and `boto3.client.upload_file`. What stands in a branch, a loop or a `try` with a handler is not sure.
//! A module is read on its own, and whoever runs it follows its calls and imports.

mod commands;
mod exits;
mod prose;
mod walk;

use std::sync::Arc;

use osdc_syntax::comments::whole_matches;
use rustc_hash::FxHashMap;

use self::prose::Prose;

const MAX_BYTES: usize = 256 << 10;
/// A tree is walked and dropped by recursion, and a level of it can take as little as two bytes of text.
const STACK_PER_BYTE: usize = 1024;
/// Stands in front of the name of a module's own function.
pub const OWN: &str = "__name__.";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DeedKind {
    /// A module, or a name in one. A relative one starts with its dots.
    Imports(String),
    /// By its full name, with any parentheses left out, and with its keywords.
    Calls(String, Vec<String>),
    /// It fails without this variable.
    Reads(String),
    /// It may set a variable of the environment.
    Exports,
    /// As shell.
    Runs(Arc<str>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Deed {
    pub action: DeedKind,
    pub is_sure: bool,
    /// It is under `if __name__ == "__main__"`.
    pub is_of_main: bool,
}

#[derive(Debug, Default)]
pub struct Module {
    pub top: Vec<Deed>,
    /// A method is `Class.name`, and `Class` alone is its `__init__`.
    pub functions: FxHashMap<String, Vec<Deed>>,
    /// Then it has not been read.
    pub is_too_long: bool,
    prose: Prose,
}

impl Module {
    /// It does nothing if the source is too long, or is not Python.
    pub fn read(source: &str) -> Self {
        if source.len() > MAX_BYTES {
            return Self { is_too_long: true, ..Self::default() };
        }
        let needed = (1 << 18) + source.len() * STACK_PER_BYTE;
        stacker::maybe_grow(needed, needed, || match ruff_python_parser::parse_module(source) {
            Ok(module) => Self { prose: Prose::of(&module, source), ..walk::module(&module.syntax().body) },
            Err(_) => Self::default(),
        })
    }

    /// Whether `source`, which it was read from, holds `text` outside its comments and docstrings.
    pub fn mentions(&self, source: &str, text: &str) -> bool {
        whole_matches(source, text).any(|at| !self.prose.covers(at))
    }

    /// All that it does, at its top or in any function.
    pub fn deeds(&self) -> impl Iterator<Item = &Deed> {
        self.top.iter().chain(self.functions.values().flatten())
    }
}

#[cfg(test)]
mod tests {
    use super::{DeedKind, Module};

    fn sure(source: &str) -> Vec<DeedKind> {
        let deeds = Module::read(source).top.into_iter().filter(|deed| deed.is_sure);
        deeds.map(|deed| deed.action).filter(|action| !matches!(action, DeedKind::Imports(_))).collect()
    }

    fn call(name: &str) -> DeedKind {
        DeedKind::Calls(name.to_owned(), Vec::new())
    }

    #[test]
    fn comments_and_docstrings_mention_nothing() {
        let mentions = |source: &str| Module::read(source).mentions(source, "KEY");
        assert!(!mentions("\"\"\"Sets\nKEY.\"\"\"\n# KEY\n# KEY\ndef f():\n  'KEY'\n  g()  # KEY"));
        assert!(mentions("# KEY\nf('# KEY')\n# KEY"));
    }

    #[test]
    fn a_call_has_its_full_name() {
        assert_eq!(sure("from a import b as c\nx = c()\nx.go()"), [call("a.b"), call("a.b.go")]);
        assert_eq!(sure("import os.path\nos.environ['A']"), [DeedKind::Reads("A".to_owned())]);
    }

    #[test]
    fn a_command_is_sure_only_if_its_failure_is_raised() {
        let runs = |source| sure(source).into_iter().find(|it| matches!(it, DeedKind::Runs(_)));
        assert_eq!(
            runs("import subprocess\nsubprocess.run(['docker', 'run', x], check=True)"),
            Some(DeedKind::Runs("'docker' 'run' \"$unknown\"".into()))
        );
        assert_eq!(runs("import subprocess\nsubprocess.run(['docker', 'ps'])"), None);
    }

    #[test]
    fn a_command_is_followed_through_a_variable_and_a_wrapper() {
        let runs =
            |source: &str| sure(&format!("import subprocess\n{source}")).contains(&DeedKind::Runs("'a' 'b'".into()));
        let wrapper = "def run(line):\n  print(line)\n  return subprocess.run(line, check=True)\n";
        assert!(runs("line = ['a', 'b']\nsubprocess.check_call(line)"));
        assert!(runs(&format!("{wrapper}run(['a', 'b'])")));
        assert!(!runs(&format!("{}run(['a', 'b'])", wrapper.replace("print(line)", "if dry: return"))));
        assert!(!runs(&format!("{}run(['a', 'b'])", wrapper.replace("print(line)", "line.append(x)"))));
        for change in [
            "line += more",
            "line.insert(0, 'echo')",
            "line[0] = 'c'",
            "if x: line = other",
            "for line in all: pass",
            "def add(it): pass\nadd(line)",
            "line = [*line, *more]",
        ] {
            assert!(!runs(&format!("line = ['a', 'b']\n{change}\nsubprocess.check_call(line)")), "{change}");
        }
    }

    #[test]
    fn nothing_is_sure_behind_a_branch_or_after_a_way_out() {
        assert_eq!(sure("import a\nif x:\n  a.b()\ny = x and a.c()\nf = lambda: a.d()"), []);
        assert_eq!(
            sure("import a\ndef quit_early():\n  if x:\n    exit(0)\nquit_early()\na.b()"),
            [call("__name__.quit_early")]
        );
    }
}
