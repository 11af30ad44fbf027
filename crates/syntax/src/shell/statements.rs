//! Reads statements. Each method gives nothing at a syntax error.

use std::sync::Arc;

use super::cursor::{Parser, Pending};
use super::{
    ArmEnd, Assignment, Bashism, CaseArm, Connector, For, Redirect, SimpleCommand, Statement, Update, Visibility,
    While, Word,
};

/// Words that end a block, and so cannot start a command.
pub(super) const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];

/// Words that start a block.
const OPENERS: [&str; 7] = ["{", "if", "for", "while", "until", "case", "[["];

impl Parser<'_> {
    /// Statements up to one of `closers`, a `)`, a `;;` or the end, none of which it takes.
    pub(super) fn block(&mut self, closers: &[&str]) -> Option<Vec<Statement>> {
        let mut statements = Vec::new();
        while self.skip_separators()
            && !matches!(self.peek(), Some(b')' | b';'))
            && !closers.iter().any(|closer| self.is_at_keyword(closer))
        {
            statements.push(self.terminated()?);
        }
        // Most blocks are short, and the trees of all scripts are kept.
        statements.shrink_to_fit();
        Some(statements)
    }

    fn block_before(&mut self, closer: &str) -> Option<Vec<Statement>> {
        self.block(&[closer]).filter(|_| self.eat_keyword(closer))
    }

    /// A list, with the `&` that may end it.
    pub(super) fn terminated(&mut self) -> Option<Statement> {
        let list = self.list()?;
        Some(if self.eat("&") { Statement::Background(Box::new(list)) } else { list })
    }

    fn list(&mut self) -> Option<Statement> {
        let (first, mut rest) = (self.pipeline()?, Vec::new());
        while let Some((_, connector)) =
            [("&&", Connector::And), ("||", Connector::Or)].into_iter().find(|it| self.eat(it.0))
        {
            self.skip_lines();
            rest.push((connector, self.pipeline()?));
        }
        Some(if rest.is_empty() { first } else { Statement::List(Box::new(first), rest) })
    }

    fn pipeline(&mut self) -> Option<Statement> {
        let mut is_negated = false;
        while self.eat_keyword("!") {
            is_negated = !is_negated;
            self.skip_blanks();
        }
        let (mut statement, mut earlier) = (self.nested(Self::statement)?, Vec::new());
        while !self.rest().starts_with(b"||") && self.eat("|") {
            if self.eat("&") {
                self.note(self.at - 2, Bashism::PipeOfBoth);
            }
            self.skip_lines();
            earlier.push(std::mem::replace(&mut statement, self.nested(Self::statement)?));
        }
        if !earlier.is_empty() {
            earlier.push(statement);
            statement = Statement::Pipeline(earlier);
        }
        Some(if is_negated { Statement::Not(Box::new(statement)) } else { statement })
    }

    /// Ends after the blanks that follow it.
    fn statement(&mut self) -> Option<Statement> {
        self.skip_blanks();
        let start = self.at;
        let compound = match self.peek()? {
            b'(' if let Some(closing) = self.end_of_arithmetic() => {
                let text = self.arithmetic(closing)?;
                self.note(start, Bashism::Arithmetic);
                Statement::Arithmetic(text)
            }
            b'(' if self.eat("(") => Statement::Subshell(self.block(&[]).filter(|_| self.eat(")"))?),
            b'{' if self.eat_keyword("{") => Statement::Group(self.block_before("}")?),
            b'[' if self.eat_keyword("[[") => self.double_brackets(start)?,
            b'i' if self.eat_keyword("if") => self.branches()?,
            b'c' if self.eat_keyword("case") => self.case()?,
            b'f' if self.eat_keyword("for") => self.each()?,
            b's' if self.eat_keyword("select") => self.each()?,
            b'w' if self.eat_keyword("while") => self.repeat(false)?,
            b'u' if self.eat_keyword("until") => self.repeat(true)?,
            b'f' if self.eat_keyword("function") => {
                self.note(start, Bashism::FunctionKeyword);
                let name = self.spaced_word()?;
                return self.function(&name);
            }
            b't' | b'e' | b'f' | b'd' | b'}' if CLOSERS.iter().any(|closer| self.is_at_keyword(closer)) => return None,
            _ => return self.simple(),
        };
        let mut redirects = Vec::new();
        self.skip_blanks();
        while self.redirect(&mut redirects)? {}
        Some(if redirects.is_empty() { compound } else { Statement::Redirected(Box::new(compound), redirects) })
    }

    /// A word, with the blanks around it.
    fn spaced_word(&mut self) -> Option<Word> {
        self.skip_blanks();
        self.word().inspect(|_| self.skip_blanks())
    }

    fn simple(&mut self) -> Option<Statement> {
        let (mut words, mut assignments, mut redirects) = (Vec::<Word>::new(), Vec::new(), Vec::new());
        loop {
            match self.peek() {
                _ if self.redirect(&mut redirects)? => {}
                Some(b'(') => match words.as_slice() {
                    [only] if only.literal() == Some("time") => return self.nested(Self::statement),
                    [name] => return self.function(name),
                    _ => return None,
                },
                None | Some(b'\n' | b';' | b'&' | b'|' | b')') => break,
                _ if words.is_empty() => match Assignment::of(self.spaced_word()?) {
                    Ok(assignment) => {
                        if assignment.update == Update::Append {
                            self.script.bashisms.push((assignment.range, Bashism::Append));
                        }
                        assignments.push(assignment);
                    }
                    Err(word) if word.bare() == Some("time") && OPENERS.iter().any(|it| self.is_at_keyword(it)) => {
                        return self.nested(Self::statement);
                    }
                    Err(word) => words.push(word),
                },
                _ => words.push(self.spaced_word()?),
            }
        }
        if words.is_empty() {
            return match (assignments.is_empty(), redirects.is_empty()) {
                (true, true) => None,
                (_, true) => Some(Statement::Assign(Visibility::Plain, assignments)),
                (_, false) => {
                    Some(Statement::Redirected(Box::new(Statement::Assign(Visibility::Plain, assignments)), redirects))
                }
            };
        }
        let command = SimpleCommand::new(words, assignments, redirects)?;
        let range = if command.word(0) == "declare" { command.words[0].range } else { command.range };
        self.script.bashisms.extend(Bashism::of(&command).map(|bashism| (range, bashism)));
        Some(declaration(command))
    }

    /// Reads one if it is there, and says whether it was.
    fn redirect(&mut self, redirects: &mut Vec<Redirect>) -> Option<bool> {
        let digits = self.rest().iter().take(3).take_while(|byte| byte.is_ascii_digit()).count();
        match &self.rest()[digits..] {
            [b'<' | b'>', b'(', ..] => return Some(false),
            [b'<' | b'>', ..] => {}
            [b'&', b'>', ..] if digits == 0 => {}
            _ => return Some(false),
        }
        let (start, is_standard) = (self.at + digits, matches!(&self.rest()[..digits], b"" | b"1"));
        self.at = start;
        let operators = ["<<<", "<<-", "<<", "&>>", "&>", ">>", ">|", ">&", ">", "<&", "<>", "<"];
        let operator = operators.into_iter().find(|operator| self.eat(operator))?;
        self.skip_blanks();
        let word = self.word()?;
        match operator {
            "<<<" => self.note(start, Bashism::HereString),
            "&>" | "&>>" => self.note(start, Bashism::RedirectOfBoth),
            _ => {}
        }
        redirects.push(match operator {
            "<<" | "<<-" => {
                let index = self.script.here_documents.len();
                self.script.here_documents.push(Word::default());
                self.pending.push(Pending { index, delimiter: word, strips_tabs: operator == "<<-" });
                Redirect::HereDocument(index)
            }
            "<<<" => Redirect::HereString(word),
            "<" if digits == 0 => Redirect::Input(word),
            ">&" if is_standard => Redirect::Diverted(word),
            "&>" | ">|" | ">" if is_standard => Redirect::Output(word),
            "&>>" | ">>" if is_standard => Redirect::Append(word),
            _ => Redirect::Other(word),
        });
        self.skip_blanks();
        Some(true)
    }

    fn function(&mut self, name: &Word) -> Option<Statement> {
        if self.eat("(") {
            self.skip_blanks();
            self.expect(")")?;
        }
        self.skip_lines();
        Some(Statement::Function(name.literal()?.into(), Arc::new(self.nested(Self::statement)?)))
    }

    fn double_brackets(&mut self, start: usize) -> Option<Statement> {
        self.note(start, Bashism::DoubleBrackets);
        let mut words = vec![self.operator(start)];
        loop {
            self.skip_lines();
            let start = self.at;
            if self.eat_keyword("]]") {
                words.push(self.operator(start));
                return SimpleCommand::new(words, Vec::new(), Vec::new()).map(Statement::Command);
            }
            if words.last().is_some_and(|last| last.bare() == Some("=~")) {
                words.push(self.regular_expression()?);
                continue;
            }
            let is_operator = ["&&", "||", "(", ")", "<", ">", "|", ";", "&"].iter().any(|it| self.eat(it));
            words.push(if is_operator { self.operator(start) } else { self.word()? });
        }
    }

    /// The text since `start`, as a word.
    fn operator(&self, start: usize) -> Word {
        Word::plain(&self.text[start..self.at], (start..self.at).into())
    }

    fn branches(&mut self) -> Option<Statement> {
        let mut arms = Vec::new();
        while arms.is_empty() || self.eat_keyword("elif") {
            arms.push((self.block_before("then")?, self.block(&["elif", "else", "fi"])?));
        }
        self.eat_keyword("else");
        Some(Statement::If(arms, self.block_before("fi")?))
    }

    fn case(&mut self) -> Option<Statement> {
        let (subject, mut arms) = (self.spaced_word()?, Vec::new());
        self.skip_lines();
        if !self.eat_keyword("in") {
            return None;
        }
        loop {
            self.skip_lines();
            if self.eat_keyword("esac") {
                return Some(Statement::Case(Box::new(subject), arms));
            }
            self.eat("(");
            let mut patterns = vec![self.spaced_word()?];
            while self.eat("|") {
                patterns.push(self.spaced_word()?);
            }
            self.expect(")")?;
            let body = self.block(&["esac"])?;
            let ends = [(";;&", ArmEnd::TestNext), (";;", ArmEnd::Leave), (";&", ArmEnd::RunNext)];
            let end = ends.into_iter().find(|(token, _)| self.eat(token)).map_or(ArmEnd::Leave, |(_, end)| end);
            arms.push(CaseArm { patterns, body, end });
        }
    }

    /// What follows `for` or `select`.
    fn each(&mut self) -> Option<Statement> {
        self.skip_blanks();
        if self.rest().starts_with(b"((") {
            return self.counting_loop();
        }
        let name = self.spaced_word()?.literal()?.into();
        self.skip_lines();
        let mut items = self.eat_keyword("in").then(Vec::new);
        self.skip_blanks();
        while let Some(items) = items.as_mut().filter(|_| !matches!(self.peek(), Some(b';' | b'\n'))) {
            items.push(self.spaced_word()?);
        }
        Some(Statement::For(Box::new(For { name, items, body: self.loop_body()? })))
    }

    fn loop_body(&mut self) -> Option<Vec<Statement>> {
        self.skip_separators();
        match () {
            () if self.eat_keyword("do") => self.block_before("done"),
            () if self.eat_keyword("{") => self.block_before("}"),
            () => None,
        }
    }

    /// `for (( start; test; step ))`, as the start and a `while`.
    fn counting_loop(&mut self) -> Option<Statement> {
        let (opening, closing) = (self.at, self.end_of_arithmetic()?);
        self.at += 2;
        let mut clauses = Vec::with_capacity(3);
        for _ in 0..3 {
            let length = self.rest().iter().take(closing.checked_sub(self.at)?).take_while(|it| **it != b';').count();
            let is_blank = self.rest()[..length].trim_ascii().is_empty();
            let clause = self.text_up_to(self.at + length)?;
            clauses.push(if is_blank { Vec::new() } else { vec![Statement::Arithmetic(Box::new(clause))] });
            self.at += 1;
        }
        self.at = closing + 2;
        self.note(opening, Bashism::Arithmetic);
        let [mut start, condition, step] = <[Vec<Statement>; 3]>::try_from(clauses).ok()?;
        start.push(Statement::While(Box::new(While { condition, is_until: false, body: self.loop_body()?, step })));
        Some(Statement::Group(start))
    }

    fn repeat(&mut self, is_until: bool) -> Option<Statement> {
        let (condition, body) = (self.block_before("do")?, self.block_before("done")?);
        Some(Statement::While(Box::new(While { condition, is_until, body, step: Vec::new() })))
    }
}

/// `export A=b` and its like are assignments, unless a name is computed or they deal with functions.
fn declaration(command: SimpleCommand) -> Statement {
    if Visibility::of(command.word(0), "").is_none() {
        return Statement::Command(command);
    }
    let is_option = |word: &Word| word.prefix().starts_with('-');
    let flags: String = command.arguments().iter().take_while(|word| is_option(word)).map(Word::prefix).collect();
    let Some(scope) = Visibility::of(command.word(0), &flags) else { return Statement::Command(command) };
    let has_plain_name = |word: &Word| word.literal().is_some() || word.prefix().contains(['=', '[']);
    if !command.arguments().iter().all(has_plain_name) {
        return Statement::Command(command);
    }
    let typed_update = match flags.contains('n') {
        true => Some(Update::Refer),
        false => flags.contains(['A', 'i', 'l', 'u']).then_some(Update::Obscure),
    };
    let name_alone = |word: Word| {
        let value = Word::default().finish(word.range);
        Assignment { name: word.prefix().into(), value, update: Update::Keep, range: word.range }
    };
    let operands = command.words.into_iter().skip(1).filter(|word| !is_option(word));
    let assignments = operands.map(|word| Assignment::of(word).unwrap_or_else(name_alone));
    let typed = |it: Assignment| Assignment { update: typed_update.unwrap_or(it.update), ..it };
    Statement::Assign(scope, assignments.map(typed).collect())
}
