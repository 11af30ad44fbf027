//! Flattens tree-sitter's tree into a [`Script`].

use std::ops::Range;

use tree_sitter::{Node, Parser, Tree};

use super::{Assignment, CaseArm, Command, Guard, Script, Word, WordPart};
use crate::TextRange;

const MAX_DEPTH: usize = 100;
/// GitHub refuses a `run` of over 21,000 characters; the parser is slow on long broken input.
const MAX_LENGTH: usize = 128 << 10;
const WRAPPERS: [&str; 9] = ["sudo", "env", "time", "exec", "nohup", "timeout", "xargs", "retry", "command"];
const PROBES: [&str; 9] =
    ["command -v", "which ", "type ", "hash ", "/etc/", "uname", "docker.sock", ".dockerenv", "/usr/bin/"];

fn tree(text: &[u8]) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    (text.len() <= MAX_LENGTH).then(|| parser.parse(text, None)).flatten()
}

pub(super) fn script(text: &str, expressions: &[TextRange]) -> Script {
    // Filler of equal length keeps every offset.
    let mut masked = text.as_bytes().to_vec();
    for expression in expressions {
        masked[expression.range()].fill(b'x');
    }
    let mut reader = Reader { text, expressions, script: Script::default() };
    if let Some(tree) = tree(&masked) {
        reader.block(tree.root_node(), Setting { top_level: true, ..Setting::default() });
    }
    reader.script.commands.sort_by_key(|command| command.range.start);
    reader.script
}

pub(super) fn case_arms(text: &str) -> Vec<CaseArm> {
    let Some(tree) = tree(text.as_bytes()) else { return Vec::new() };
    let reader = Reader { text, expressions: &[], script: Script::default() };
    let arm = |item: Node<'_>| CaseArm {
        patterns: fields(item, "value").iter().map(|pattern| reader.source(*pattern).replace('"', "")).collect(),
        assignments: children(item).into_iter().filter_map(|statement| reader.assignment(statement)).collect(),
    };
    let statements = children(tree.root_node()).into_iter().filter(|node| node.kind() == "case_statement");
    statements.flat_map(children).filter(|node| node.kind() == "case_item").map(arm).collect()
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    // A cursor costs an allocation, and most nodes have one child or none.
    match node.named_child_count() {
        0 | 1 => node.named_child(0).into_iter().collect(),
        _ => node.named_children(&mut node.walk()).collect(),
    }
}

fn fields<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk()).filter(Node::is_named).collect()
}

/// What surrounds a node.
#[derive(Clone, Copy, Default)]
struct Setting<'t> {
    guard: Guard,
    may_fail: bool,
    top_level: bool,
    testing: bool,
    output: Option<Node<'t>>,
    depth: usize,
}

struct Reader<'s> {
    text: &'s str,
    expressions: &'s [TextRange],
    script: Script,
}

impl Reader<'_> {
    fn source(&self, node: Node<'_>) -> &str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    fn guard_of(&self, condition: Node<'_>) -> Guard {
        let source = self.source(condition);
        match source {
            _ if PROBES.iter().any(|probe| source.contains(probe)) => Guard::Probe,
            _ if source.contains('$') => Guard::Setting,
            _ => Guard::Branch,
        }
    }

    /// Reads statements in order. One that may leave the script guards those after it.
    fn block<'t>(&mut self, node: Node<'t>, mut setting: Setting<'t>) {
        for statement in children(node) {
            let before = self.script.commands.len();
            self.visit(statement, setting);
            let leaves = |command: &&Command| matches!(command.program(), "exit" | "return") && command.word(1) != "1";
            let exits = self.script.commands[before..].iter().filter(leaves).map(|command| command.guard).max();
            if statement.kind() != "function_definition" {
                setting.guard = setting.guard.max(exits.unwrap_or_default());
            }
        }
    }

    fn visit<'t>(&mut self, node: Node<'t>, outer: Setting<'t>) {
        if outer.depth > MAX_DEPTH {
            return;
        }
        let mut setting = Setting { depth: outer.depth + 1, top_level: false, ..outer };
        let kind = node.kind();
        self.note_bashism(node, kind);
        match kind {
            "word" | "number" | "raw_string" | "string_content" | "heredoc_content" => return,
            // What the parser could not read is not evidence of anything.
            "ERROR" => return,
            "comment" => self.script.comments.push(node.byte_range().into()),
            "command" => self.command(node, outer),
            "variable_assignment" => self.script.assignments.extend(self.assignment(node)),
            "variable_name" if outer.testing => self.script.tested_variables.push(self.source(node).to_owned()),
            "test_command" => setting.testing = true,
            "command_substitution" => setting.output = None,
            "redirected_statement" => setting.output = self.redirection(node).or(outer.output),
            "pipeline" => setting.output = self.tee_target(node).or(outer.output),
            "list" => return self.list(node, setting),
            "if_statement" | "elif_clause" | "while_statement" | "case_statement" => {
                return self.branch(node, setting);
            }
            "function_definition" => setting.guard = setting.guard.max(Guard::Branch),
            "compound_statement" | "subshell" | "do_group" => return self.block(node, setting),
            _ => {}
        }
        for child in children(node) {
            self.visit(child, setting);
        }
    }

    fn list<'t>(&mut self, node: Node<'t>, setting: Setting<'t>) {
        let [left, rest @ ..] = &children(node)[..] else { return };
        let or = node.children(&mut node.walk()).any(|child| child.kind() == "||");
        // A redirection after `a && b` belongs to `b` alone.
        let gives_up = rest.iter().any(|right| self.source(*right).contains("exit 1"));
        self.visit(*left, Setting { may_fail: setting.may_fail || or && !gives_up, output: None, ..setting });
        let is_test = matches!(left.kind(), "test_command" | "negated_command");
        let guard = match self.guard_of(*left) {
            Guard::Branch | Guard::Setting if !is_test => {
                if or {
                    Guard::Branch
                } else {
                    Guard::None
                }
            }
            guard => guard,
        };
        for right in rest {
            self.visit(*right, Setting { guard: setting.guard.max(guard), ..setting });
        }
    }

    fn branch<'t>(&mut self, node: Node<'t>, mut setting: Setting<'t>) {
        let conditions = match node.kind() {
            "case_statement" => fields(node, "value"),
            "elif_clause" => children(node).into_iter().take(1).collect(),
            _ => fields(node, "condition"),
        };
        for child in children(node) {
            if conditions.contains(&child) {
                self.visit(child, Setting { may_fail: true, testing: true, output: None, ..setting });
                setting.guard = setting.guard.max(self.guard_of(child));
            } else {
                self.visit(child, setting);
            }
        }
    }

    fn redirection<'t>(&self, statement: Node<'t>) -> Option<Node<'t>> {
        let mut redirects = fields(statement, "redirect").into_iter();
        redirects.find(|redirect| self.source(*redirect).starts_with('>'))?.child_by_field_name("destination")
    }

    fn tee_target<'t>(&self, pipeline: Node<'t>) -> Option<Node<'t>> {
        let [_, last] = children(pipeline)[..] else { return None };
        self.source(last).starts_with("tee ").then(|| fields(last, "argument").pop()).flatten()
    }

    fn note_bashism(&mut self, node: Node<'_>, kind: &str) {
        let start = node.start_byte();
        let opening = |length: usize| start..start + length;
        let found = match kind {
            "test_command" if self.source(node).starts_with("[[") => (opening(2), "[[ ]]"),
            "array" => (node.byte_range(), "an array"),
            "process_substitution" => (opening(2), "process substitution"),
            "herestring_redirect" => (node.byte_range(), "<<<"),
            "function_definition" if self.source(node).starts_with("function ") => (opening(8), "function"),
            "declaration_command" if self.source(node).starts_with("declare ") => (opening(7), "declare"),
            _ => return,
        };
        self.script.bashisms.push((found.0.into(), found.1));
    }

    fn command(&mut self, node: Node<'_>, setting: Setting<'_>) {
        let name = node.child_by_field_name("name").and_then(|name| name.named_child(0));
        let mut words: Vec<Word> = name.into_iter().chain(fields(node, "argument")).map(|n| self.word(n)).collect();
        let mut sudo = false;
        while let Some(wrapper) = words.first().and_then(Word::literal).filter(|word| WRAPPERS.contains(word)) {
            let is_setting = |word: &&Word| {
                word.prefix().starts_with(|c: char| c == '-' || c.is_ascii_digit()) || word.prefix().contains('=')
            };
            let skipped = 1 + words[1..].iter().take_while(is_setting).count();
            if skipped == words.len() || wrapper == "command" && skipped > 1 {
                break;
            }
            sudo |= wrapper == "sudo";
            words.drain(..skipped);
        }
        let (Some(first), Some(last)) = (words.first(), words.last()) else { return };
        let command = Command {
            range: first.range.to(last.range),
            full_range: node.byte_range().into(),
            words,
            sudo,
            output: setting.output.map(|file| self.word(file)),
            guard: setting.guard,
            may_fail: setting.may_fail,
            top_level: setting.top_level,
        };
        let bashism = match command.word(0) {
            "set" if command.has_argument("pipefail") => Some("pipefail"),
            name => ["source", "pushd", "popd", "shopt", "mapfile"].into_iter().find(|builtin| *builtin == name),
        };
        self.script.bashisms.extend(bashism.map(|name| (command.range, name)));
        self.script.commands.push(command);
    }

    fn assignment(&self, node: Node<'_>) -> Option<Assignment> {
        let name = node.child_by_field_name("name").filter(|_| node.kind() == "variable_assignment")?;
        let value = node.child_by_field_name("value").map(|value| self.word(value)).unwrap_or_default();
        Some(Assignment { name: self.source(name).to_owned(), value, range: node.byte_range().into() })
    }

    fn word(&self, node: Node<'_>) -> Word {
        let mut parts = Vec::new();
        let pieces = if node.kind() == "concatenation" { children(node) } else { vec![node] };
        for piece in pieces {
            let inner = piece.start_byte() + 1..piece.end_byte().saturating_sub(1);
            match piece.kind() {
                "word" | "number" => self.literal(piece.byte_range(), &mut parts),
                "raw_string" => self.literal(inner, &mut parts),
                "string" => {
                    let mut offset = inner.start;
                    for child in children(piece).into_iter().filter(|child| child.kind() != "string_content") {
                        // The parser counts the blanks in front of an expansion as part of it.
                        let blanks = self.source(child).len() - self.source(child).trim_start().len();
                        self.literal(offset..child.start_byte() + blanks, &mut parts);
                        parts.push(self.expansion(child));
                        offset = child.end_byte();
                    }
                    self.literal(offset..inner.end, &mut parts);
                }
                _ => parts.push(self.expansion(piece)),
            }
        }
        Word { parts, range: node.byte_range().into() }
    }

    fn expansion(&self, node: Node<'_>) -> WordPart {
        let name = node.named_child(0).filter(|_| matches!(node.kind(), "simple_expansion" | "expansion"));
        match name.map(|name| self.source(name)) {
            Some(name) if self.source(node).trim_matches([' ', '$', '{', '}']) == name => {
                WordPart::Variable(name.to_owned())
            }
            Some(name) => WordPart::Expansion(name.to_owned()),
            None => WordPart::Computed,
        }
    }

    /// Adds plain text, split around the expressions in it.
    fn literal(&self, range: Range<usize>, parts: &mut Vec<WordPart>) {
        let push = |range: Range<usize>, parts: &mut Vec<WordPart>| {
            let Some(text) = self.text.get(range.clone()).filter(|text| !text.is_empty()) else { return };
            match parts.last_mut() {
                Some(WordPart::Literal(before, at)) => {
                    before.push_str(text);
                    *at = at.to(range.into());
                }
                _ => parts.push(WordPart::Literal(text.to_owned(), range.into())),
            }
        };
        let mut offset = range.start;
        let first = self.expressions.partition_point(|expression| (expression.start as usize) < range.start);
        for expression in self.expressions[first..].iter().take_while(|it| it.end as usize <= range.end) {
            push(offset..expression.start as usize, parts);
            parts.push(WordPart::Expression(*expression));
            offset = expression.end as usize;
        }
        push(offset..range.end, parts);
    }
}
