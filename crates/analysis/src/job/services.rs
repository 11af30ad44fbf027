//! Where a job names one of its services as a host.

use osdc_contract::HostPlace;
use osdc_flow::{Act, Engine, Run, Text};
use osdc_steps::{Kind, Subject, Verb};
use osdc_syntax::Span;
use osdc_syntax::yaml::{Entry, Node};

use super::{Fault, JobRuns};

/// The last is a key of a connection string.
const HOST_OPTIONS: [&str; 3] = ["-h", "--host", "host"];

impl<'p, 'a> JobRuns<'p, 'a> {
    /// Each variable, input and command that reaches for `service` by that name, with its place unless it is a command.
    pub fn uses_of_host(&self, service: &str) -> Vec<Fault<'p, 'a, Option<Span>>> {
        // The job may make the name resolve.
        if self.steps().iter().any(|path| {
            path.step.script().is_some_and(|it| it.tree.words().iter().any(|word| word.contains("/etc/hosts")))
        }) {
            return Vec::new();
        }
        self.uses_of_address(&|text, is_host_expected| names_host(text, is_host_expected, service))
    }

    /// The same for a port of `localhost`.
    pub fn uses_of_local_port(&self, port: &str) -> Vec<Fault<'p, 'a, Option<Span>>> {
        self.uses_of_address(&|text, _| {
            let mut rests = ["localhost:", "127.0.0.1:"].into_iter().flat_map(|host| text.split(host).skip(1));
            rests.any(|rest| rest.split(|it: char| !it.is_ascii_digit()).next() == Some(port))
        })
    }

    /// `is_meant` is told whether a host is expected where the text stands.
    fn uses_of_address(&self, is_meant: &dyn Fn(&str, bool) -> bool) -> Vec<Fault<'p, 'a, Option<Span>>> {
        let leg = self.leg();
        let shared = [leg.job.env(), leg.frame.workflow.env(), leg.job.container.and_then(|it| it.get("env"))];
        let in_settings = |engine: &mut Engine<'a>, run: &Run<'a>, act: Act<'a>| {
            let own = [act.step.step.env, act.step.step.with].into_iter().flatten().flat_map(Node::entries);
            let shared = shared.into_iter().flatten().flat_map(Node::entries).filter(|_| act.step.position == 0);
            let mut names_it = |entry: &&Entry<'a>| {
                let value = engine.value(run.leg, Some(act.step), entry.value);
                let text = engine.text(value);
                is_written_in(text, entry.span) && is_meant(&text.shown(), is_host_name(entry.key.text))
            };
            let entry = own.chain(shared).find(|entry| names_it(entry));
            entry.map(|entry| Some(entry.value.span()))
        };
        let in_variable = |engine: &mut Engine<'a>, run: &Run<'a>, act: Act<'a>| {
            let Some(Subject::Variable(name, value, _)) = act.subject() else { return None };
            let [name, value] = [name, value].map(|term| engine.text_of(run.leg, act, term).shown());
            is_meant(&value, is_host_name(&name)).then_some(None)
        };
        let in_arguments = |engine: &mut Engine<'a>, run: &Run<'a>, act: Act<'a>| {
            // What comes from a variable is reported where that is set.
            let arguments = engine.arguments(run.leg, act);
            let own = arguments
                .iter()
                .map(|it| if it.pieces.iter().any(|it| !it.trail.hops().is_empty()) { "".into() } else { it.shown() });
            let words: Vec<String> = own
                .flat_map(|word| word.split(' ').flat_map(|it| it.splitn(2, '=')).map(String::from).collect::<Vec<_>>())
                .collect();
            let place = act.command?.usages(self.cx.contract).find_map(|usage| usage.record.host);
            let first = words.iter().position(|word| word.starts_with(char::is_alphabetic));
            let follows_option = |index: usize| {
                let is_after_option = index > 0 && HOST_OPTIONS.contains(&words[index - 1].as_str());
                is_after_option && place != Some(HostPlace::None)
                    || first == Some(index) && place == Some(HostPlace::FirstOperand)
            };
            words.iter().enumerate().any(|(index, word)| is_meant(word, follows_option(index))).then_some(None)
        };
        let connects =
            |it: osdc_flow::Command<'a>| it.must_succeed() && !it.has_fact(self.cx.contract, |it| it.only_prints);
        let mut faults = self.faults(self.steps_where(|_| true), in_settings);
        faults.extend(
            self.faults(self.effects(Verb::Provides, Kind::Variable, |_| true), in_variable)
                .into_iter()
                .filter(|it| it.is_sure),
        );
        faults.extend(self.faults(self.commands(connects), in_arguments));
        faults
    }
}

fn is_host_name(name: &str) -> bool {
    name.to_ascii_uppercase().contains("HOST")
}

fn is_written_in(text: Text<'_>, entry: Span) -> bool {
    text.pieces.iter().filter_map(|piece| piece.at).any(|at| entry.contains(at.scalar.span)) || text.known().is_some()
}

/// The name alone is a host only where one is expected, as `redis` may as well be a driver or a package.
fn names_host(text: &str, is_host_expected: bool, service: &str) -> bool {
    let address = text.split_once("://").map(|(_, rest)| rest.split(['/', '?', ' ']).next().unwrap_or(rest));
    let authority = address.unwrap_or(text).rsplit('@').next().unwrap_or_default();
    let (host, port) = authority.split_once(':').unwrap_or((authority, ""));
    // A short number after the colon is more likely the tag of an image.
    let has_port = port.len() >= 4 && port.bytes().all(|byte| byte.is_ascii_digit());
    host == service && (address.is_some() && !text.starts_with("docker://") || is_host_expected || has_port)
}
