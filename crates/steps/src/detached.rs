//! Shell that belongs to no step, such as a `RUN` of a Dockerfile or a command that Python starts.

use std::sync::Arc;

use osdc_contract::Contract;
use osdc_syntax::shell::Script;

use crate::{Answer, Options, Question, ScriptId, Shell, ShellFile, Summary, Surroundings, lower};

/// Knows no value and no file.
struct Nowhere;

impl Surroundings for Nowhere {
    fn answer(&mut self, _: &Summary, _: Question) -> Answer {
        Answer::Unknown
    }

    fn file(&self, _: ScriptId) -> ShellFile<'_> {
        ShellFile { path: "", text: "" }
    }

    fn beside(&self, _: ScriptId, _: &str) -> Option<ScriptId> {
        None
    }

    fn tree(&self, _: ScriptId) -> Arc<Script> {
        Arc::default()
    }
}

impl Summary {
    pub fn of_text(contract: &Contract, text: &str) -> Self {
        lower::lower(contract, Shell::Input, None, Options::default(), vec![Answer::Text(text.into())], &mut Nowhere)
    }
}
