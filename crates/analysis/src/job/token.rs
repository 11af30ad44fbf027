//! What a job writes with the run's own token.

use osdc_contract::{Need, TokenUse, TokenUses, Usage};
use osdc_flow::{Act, Command, Engine, Hole, Leg, Location, Source, StepPath, Text, Truth};
use osdc_steps::{Kind, Subject, Verb};

use super::JobRuns;

#[derive(Clone, Copy)]
pub struct Write<'a> {
    /// The command, the action or the method.
    pub what: &'a str,
    /// Any one of these is enough.
    pub scopes: &'a [String],
    /// False inside a program, whose branches are not followed.
    pub is_sure: bool,
}

fn is_default(token: Text<'_>) -> bool {
    let mut pieces = token.pieces.iter().filter(|piece| !piece.text.trim().is_empty());
    pieces.next().is_some_and(|piece| piece.source == Source::Hole(Hole::Token)) && pieces.next().is_none()
}

fn sure<'a>(what: &'a str, entry: &'a TokenUse) -> Write<'a> {
    Write { what, scopes: &entry.scopes, is_sure: true }
}

impl<'a> JobRuns<'_, 'a> {
    fn token_uses(&self) -> &'a TokenUses {
        &self.cx.contract.token
    }

    /// The actions and the commands that may write to GitHub.
    pub fn writers(&self) -> Vec<Act<'a>> {
        let topic = Verb::Needs.of(Kind::Scope);
        // A test in front, such as `git diff --quiet ||`, does not ask what the token may do.
        let commands =
            self.any_effects(topic).into_iter().filter(|act| !act.command.is_some_and(Command::is_tolerated));
        self.steps_where(|path| path.topics.has(topic)).chain(commands).collect()
    }

    /// What one of them writes, unless it has another token, or one that cannot be told.
    pub fn writes(&self, engine: &mut Engine<'a>, leg: Leg<'a>, act: Act<'a>) -> Vec<Write<'a>> {
        let (Some(Subject::Scope(usage)), Some(command)) = (act.subject(), act.command) else {
            return self.action_writes(engine, leg, act.step);
        };
        let usage = self.cx.contract.programs.usage(usage);
        let write = if usage.record.pushes {
            self.push(engine, leg, act, command, usage)
        } else {
            self.gh(engine, leg, act, usage)
        };
        write.into_iter().collect()
    }

    fn gh(&self, engine: &mut Engine<'a>, leg: Leg<'a>, act: Act<'a>, usage: Usage<'a>) -> Option<Write<'a>> {
        let uses = self.token_uses();
        let mut tokens = uses.variables.iter().map(|name| engine.variable_of(leg, act, name));
        tokens.find(|token| token.is_set != Truth::No).filter(|token| is_default(token.text))?;
        let arguments = engine.arguments(leg, act);
        let words: Vec<_> = arguments.iter().map(|word| word.shown()).collect();
        let words: Vec<&str> = words.iter().map(|word| &**word).collect();
        let is_idle = words.iter().any(|word| matches!(*word, "--help" | "--dry-run"));
        if is_idle || words.iter().any(|word| word.to_lowercase().starts_with("authorization:")) {
            return None;
        }
        if !usage.record.calls_api {
            return Some(Write { what: usage.phrase, scopes: &usage.record.scopes, is_sure: true });
        }
        let path = written_endpoint(&words)?;
        let entry = uses.endpoints.iter().find(|entry| entry.is.iter().any(|start| path.starts_with(start)))?;
        Some(sure(usage.phrase, entry))
    }

    /// A push to `origin` uses the token that the checkout has left behind.
    fn push(
        &self,
        engine: &mut Engine<'a>,
        leg: Leg<'a>,
        act: Act<'a>,
        command: Command<'a>,
        usage: Usage<'a>,
    ) -> Option<Write<'a>> {
        let write = Write { what: usage.phrase, scopes: std::slice::from_ref(&self.token_uses().push), is_sure: true };
        let arguments = engine.arguments(leg, act);
        let may_set_token =
            |[option, value]: &[Text<'a>; 2]| option.shown() == "-c" && !value.shown().starts_with("user.");
        if command.has_argument("-C") || arguments.array_windows().any(may_set_token) {
            return None;
        }
        if let Some(remote) = engine.operands(leg, act).get(1).filter(|remote| remote.shown() != "origin") {
            return remote.pieces.iter().any(|piece| piece.source == Source::Hole(Hole::Token)).then_some(write);
        }
        let folder = engine.folder(leg, act);
        let checkout = match engine.locate(leg, act.step, folder) {
            Location::Repository { checkout, .. } => checkout?,
            // Another branch of this repository.
            Location::Workspace(path) => {
                engine.checkouts(leg, act.step).into_iter().rfind(|it| it.folder == Some(&path))?.step
            }
            Location::Elsewhere => return None,
        };
        let (remote, token) = (Kind::Facility(Need::OwnRemote), Kind::Facility(Need::OwnToken));
        let topics = [Verb::Provides.of(remote), Verb::MayProvide.of(remote), Verb::Provides.of(token)];
        let may_sign_in = |topic| engine.before(leg, act, topic).any(|it| it.step.position > checkout.position);
        (!topics.into_iter().any(may_sign_in) && engine.leaves_default_token(leg, checkout)).then_some(write)
    }

    fn action_writes(&self, engine: &mut Engine<'a>, leg: Leg<'a>, path: &'a StepPath<'a>) -> Vec<Write<'a>> {
        let (uses, step) = (self.token_uses(), path.step);
        let mut passed = uses.inputs.iter().filter(|name| step.input(name).is_some());
        let has_other_token = passed.any(|name| !is_default(engine.step_text(leg, path, name)))
            || uses.variables.iter().any(|name| {
                let token = engine.variable(leg, path, name);
                token.is_set == Truth::Yes && !is_default(token.text)
            });
        if has_other_token {
            return Vec::new();
        }
        if step.is(&uses.script_action) {
            let script = engine.step_text(leg, path, "script").shown();
            // It may expect the failure, or make a client of its own.
            let is_plain = !script.contains("catch") && !script.contains("Octokit");
            let code = || script.lines().filter(|line| is_plain && !line.trim_start().starts_with("//"));
            let calls: Vec<&str> = code()
                .flat_map(|line| line.split("github.rest.").skip(1))
                .filter_map(|rest| Some(rest.split_once('(')?.0))
                .collect();
            let is_called = |method: &&String| calls.contains(&method.as_str());
            let write =
                |entry: &'a TokenUse| Some(Write { is_sure: false, ..sure(entry.is.iter().find(is_called)?, entry) });
            return uses.methods.iter().filter_map(write).collect();
        }
        let has_key = engine.checkouts(leg, path).iter().any(|checkout| checkout.step.step.input("ssh-key").is_some());
        let is_off = |input: &String| step.input(input).is_none_or(|entry| entry.value.text() == Some("false"));
        let write = |name: &'a String, entry: &'a TokenUse| {
            let uses_key = has_key && entry.by_git_unless.as_ref().is_some_and(is_off);
            (!uses_key && entry.unless.iter().all(|input| step.input(input).is_none())).then(|| sure(name, entry))
        };
        let named = path.facts.iter().filter_map(|record| Some((record.is.iter().find(|name| step.is(name))?, record)));
        named.flat_map(|(name, record)| record.token.iter().filter_map(move |entry| write(name, entry))).collect()
    }
}

/// The path after `repos/OWNER/NAME/` that the arguments of `gh api` name, if their method writes.
fn written_endpoint<'w>(words: &[&'w str]) -> Option<&'w str> {
    let method = words.iter().enumerate().find_map(|(index, word)| {
        let joined = word.strip_prefix("--method").or(word.strip_prefix("-X"))?.trim_start_matches('=');
        if joined.is_empty() { words.get(index + 1).copied() } else { Some(joined) }
    });
    let has_body = words.iter().any(|word| matches!(*word, "-f" | "-F" | "--field" | "--raw-field" | "--input"));
    let writes = |method: &str| ["POST", "PUT", "PATCH", "DELETE"].iter().any(|it| it.eq_ignore_ascii_case(method));
    if !method.map_or(has_body, writes) {
        return None;
    }
    let (owner, rest) =
        words.iter().find_map(|word| word.trim_start_matches('/').strip_prefix("repos/"))?.split_once('/')?;
    if owner == Hole::Repository.placeholder() { Some(rest) } else { Some(rest.split_once('/')?.1) }
}
