//! What a command prints, where that can be told.

use osdc_contract::Writes;
use osdc_syntax::shell::Matches;

use super::state::{Slot, SlotId};
use super::streams::Sink;
use super::{Circumstances, Lowering};
use crate::terms::TermIds;
use crate::text::{Operator, Relation};
use crate::{InvocationId, Term, TermId};

impl Lowering<'_> {
    pub(super) fn echo(&mut self, arguments: &[TermId], context: Circumstances) {
        if context.sink == Sink::Terminal {
            return;
        }
        let terms = &self.summary.terms;
        let flags_of = |word: &TermId| {
            let flags = terms.constant(*word)?.strip_prefix('-')?;
            (!flags.is_empty() && flags.chars().all(|flag| "neE".contains(flag))).then_some(flags)
        };
        let flags: Vec<&str> = arguments.iter().map_while(flags_of).collect();
        let (words, flags) = (&arguments[flags.len()..], flags.concat());
        let has_escapes = flags.contains('e') && words.iter().any(|word| terms.masked(*word).contains('\\'));
        let list = self.list(words);
        let text = match words {
            _ if has_escapes => self.summary.terms.unknown(),
            [only] if self.summary.terms.is_one_word(*only) => *only,
            _ => self.joined_words(list),
        };
        let end = if flags.contains('n') { TermId::EMPTY } else { TermId::NEWLINE };
        let line = self.map_choices(text, &mut |this, text| this.summary.terms.join(&[text, end]));
        self.print(line, context);
    }

    pub(super) fn printf(&mut self, arguments: &[TermId], context: Circumstances) {
        let is = |word: &TermId, text| self.summary.terms.constant(*word) == Some(text);
        let (variable, arguments) = match arguments {
            [option, name, rest @ ..] if is(option, "-v") => (Some(*name), rest),
            _ if context.sink == Sink::Terminal => return,
            _ => (None, arguments),
        };
        let arguments = &arguments[usize::from(arguments.first().is_some_and(|it| is(it, "--")))..];
        let text = self.format(arguments).unwrap_or_else(|| self.summary.terms.unknown());
        match variable.map(|name| self.text_in_run(name)) {
            Some(name) => self.set_variable(&name, text),
            None => self.print(text, context),
        }
    }

    /// Only `%s`, `%d`, `%%`, `\n` and `\t` are followed.
    fn format(&mut self, arguments: &[TermId]) -> Option<TermId> {
        let ((pattern, mut values), terms) = (arguments.split_first()?, &mut self.summary.terms);
        let pattern =
            terms.text(*pattern)?.replace("\\n", "\n").replace("\\t", "\t").replace("%%", "\0").replace("%d", "%s");
        let has_list = values.iter().any(|value| matches!(terms.get(*value), Term::Spread(_)));
        if has_list || pattern.split("%s").any(|text| text.contains(['%', '\\'])) {
            return None;
        }
        let texts: TermIds = pattern.split("%s").map(|text| terms.add_text(text.replace('\0', "%"))).collect();
        let mut parts = TermIds::new();
        // The pattern is used again for as long as there are values.
        loop {
            let (own, rest) = values.split_at(values.len().min(texts.len() - 1));
            for (index, text) in texts.iter().enumerate() {
                parts.push(*text);
                parts.extend(own.get(index).copied());
            }
            if rest.is_empty() || own.is_empty() {
                return Some(terms.join(&parts));
            }
            values = rest;
        }
    }

    /// What `uname` prints.
    fn system_name(&mut self) -> TermId {
        let (system, linux) = (self.slot(Slot::Variable("RUNNER_OS".into())), self.summary.terms.add_text("Linux"));
        let is_linux = self.relation(Relation::Equals, self.slots.initial(system), linux);
        self.choice(is_linux, linux, TermId::UNKNOWN)
    }

    /// The output of any program but the shell's own.
    pub(super) fn print_output(
        &mut self,
        id: InvocationId,
        arguments: &[TermId],
        is_probe: bool,
        context: Circumstances,
    ) {
        if context.sink == Sink::Terminal {
            return;
        }
        let (folder, invocation, terms) = (self.get(SlotId::FOLDER), self.summary.invocation(id), &self.summary.terms);
        let is_option =
            |word: &&TermId| terms.constant(**word).is_some_and(|text| text.starts_with('-') && text.len() > 1);
        let operands = &arguments[arguments.iter().take_while(is_option).count()..];
        let asks_for_top =
            operands.iter().map(|it| terms.constant(*it)).eq([Some("rev-parse"), Some("--show-toplevel")]);
        let is_silent = self.fact(id, |it| it.writes) == Some(Writes::Operands) || self.has_fact(id, |it| it.silent);
        let line = match (invocation.program.clone().as_str(), operands) {
            ("cat", []) | ("tee", _) => return self.print(context.input, context),
            ("cat", [file]) if self.follows_contents && arguments.len() == 1 => {
                let text = self.contents(*file);
                let text = if text == TermId::UNKNOWN { self.summary.terms.unknown() } else { text };
                return self.print(text, context);
            }
            ("jq", _) if self.follows_contents => {
                let text = self.jq(arguments, context.input);
                return self.print(text, context);
            }
            _ if is_silent => return,
            ("pwd", []) => folder,
            ("uname", []) if arguments.iter().all(|option| terms.constant(*option) == Some("-s")) => self.system_name(),
            ("git", _) if asks_for_top => self.summary.terms.add(Term::Top(folder)),
            ("dirname", [path]) => self.summary.terms.add(Term::Parent(*path)),
            ("realpath" | "readlink", [path]) => self.summary.terms.add(Term::Path(folder, *path)),
            ("basename", [path]) if !terms.masked(*path).ends_with('/') => {
                let folders = self.summary.terms.add_text("*/");
                self.apply(Operator::Replace(Matches::LongestAtStart), [*path, folders, TermId::EMPTY])
            }
            _ if is_probe => TermId::PROBED,
            _ => self.summary.terms.unknown(),
        };
        let line = self.summary.terms.join(&[line, TermId::NEWLINE]);
        self.print(line, context);
    }
}
