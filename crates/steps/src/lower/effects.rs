//! Turns an invocation into effects, by the records of its program.

use compact_str::CompactString;
use osdc_contract::{Installs, Need, Program, UNKNOWN, Usage, Writes};
use osdc_syntax::comments::code_holds;

use super::commands::Texts;
use super::state::{ExitStatus, Slot, SlotId};
use super::streams::Sink;
use super::{Circumstances, Lowering};
use crate::text::Relation;
use crate::{Effect, GuardId, InvocationId, PathRole, Subject, Term, TermId, Verb};

impl<'l> Lowering<'l> {
    pub(super) fn effect(&mut self, verb: Verb, subject: Subject, invocation: Option<InvocationId>) {
        self.effect_where(GuardId::ALWAYS, verb, subject, invocation);
    }

    fn effect_where(&mut self, guard: GuardId, verb: Verb, subject: Subject, invocation: Option<InvocationId>) {
        let reach = invocation.map_or(self.state.reach, |id| self.summary.invocation(id).reach);
        let (guard, position) = (self.summary.guards.both(guard, reach), invocation.unwrap_or(self.next_invocation()));
        if guard != GuardId::NEVER {
            let effect = Effect { verb, subject, guard, invocation, position };
            self.summary.topics = self.summary.topics.with(effect.topic());
            self.summary.effects.push(effect);
        }
    }

    /// The effects of shell that cannot be read, or of a program whose name is not known.
    pub(super) fn may_do_anything(&mut self, invocation: Option<InvocationId>) {
        let remote = Subject::Facility(Need::OwnRemote, None);
        for subject in [Subject::Programs(Installs::Anything), Subject::Paths(None), Subject::Variables, remote] {
            self.effect(Verb::MayProvide, subject, invocation);
        }
    }

    fn usages(&self, id: InvocationId) -> impl Iterator<Item = Usage<'l>> + use<'l> {
        let programs = &self.contract.programs;
        self.summary.invocation(id).usages.clone().into_iter().map(|usage| programs.usage(usage))
    }

    /// The fact from the first of its records that states it.
    pub(super) fn fact<T>(&self, id: InvocationId, fact: impl Fn(&'l Program) -> Option<T>) -> Option<T> {
        self.summary.invocation(id).records(self.contract).find_map(fact)
    }

    pub(super) fn has_fact(&self, id: InvocationId, fact: impl Fn(&'l Program) -> bool) -> bool {
        self.summary.invocation(id).records(self.contract).any(fact)
    }

    /// Output is sent to this path.
    pub(super) fn writes_file(&mut self, file: TermId) {
        let text = self.summary.terms.masked(file);
        if text.starts_with("/dev/") {
            return;
        }
        let (is_program, is_credentials) = (text.contains("bin/"), self.is_in_aws_folder(&text));
        let setting = self.contract.tools.settings.iter().find(|it| text.ends_with(&it.file));
        let path = self.summary.terms.add(Term::Path(self.get(SlotId::FOLDER), file));
        if let Some(setting) = setting {
            self.effect(Verb::Provides, Subject::Facility(setting.gives, None), None);
        }
        self.effect(Verb::Provides, Subject::Path(PathRole::File, path), None);
        if is_program {
            self.effect(Verb::MayProvide, Subject::Programs(Installs::Anything), None);
        }
        if is_credentials {
            self.effect(Verb::MayProvide, Subject::Facility(Need::Aws, None), None);
        }
    }

    fn is_in_aws_folder(&self, path: &str) -> bool {
        let folder = self.contract.tools.aws_folder.as_str();
        path.contains(folder) || path.ends_with(folder.trim_end_matches('/'))
    }

    /// A program that is handed one of GitHub's files may write anything there.
    pub(super) fn hand_over(&mut self, arguments: &[TermId]) {
        for word in arguments {
            let sink = self.sink_of(*word);
            self.write_hidden("", sink);
        }
    }

    /// All that follows from an invocation that is not followed any further.
    pub(super) fn apply_records(
        &mut self,
        id: InvocationId,
        arguments: &[TermId],
        texts: &Texts,
        context: Circumstances,
    ) {
        self.facilities(id, texts);
        self.programs(id, texts);
        self.needed_paths(id, arguments, texts);
        self.written_paths(id, arguments, texts);
        if self.has_fact(id, |it| it.reads_script) {
            let input = self.summary.terms.masked(context.input);
            let names_exports = |text: &str| code_holds(text, "GITHUB_ENV");
            self.summary.names_exports |= names_exports(&input) || texts.iter().any(|text| names_exports(text));
        }
        match self.summary.invocation(id).program.clone().as_str() {
            name @ ("cd" | "pushd") => {
                let target =
                    texts.iter().position(|text| text == "-" || !text.starts_with('-')).map(|at| arguments[at]);
                if let Some(folder) = target.filter(|_| !texts.contains(&"-".into())) {
                    self.effect(Verb::Needs, Subject::Path(PathRole::Folder, folder), Some(id));
                }
                self.change_folder(target, name == "pushd");
                return self.state.status = ExitStatus::PRESUMED;
            }
            "tee" => {
                for word in arguments {
                    let sink = self.sink_of(*word);
                    self.print(context.input, Circumstances { sink, ..context });
                }
            }
            "export" | "declare" | "local" => self.effect(Verb::MayProvide, Subject::Variables, Some(id)),
            _ if self.fact(id, |it| it.writes) == Some(Writes::Nothing) => {}
            _ => self.hand_over(arguments),
        }
        let status = self.search_status(id, texts, context.input).unwrap_or_else(|| self.status(id, texts));
        self.print_output(
            id,
            arguments,
            self.fact(id, |it| it.status) == Some(osdc_contract::StatusMeaning::Probe),
            context,
        );
        self.state.status = status;
    }

    /// That of a `grep` for a plain text in an input that a run may know.
    fn search_status(&mut self, id: InvocationId, texts: &Texts, input: TermId) -> Option<ExitStatus> {
        if input == TermId::UNKNOWN || self.summary.invocation(id).program != "grep" {
            return None;
        }
        let (wanted, options) = texts.split_last()?;
        let is_plain =
            wanted.chars().all(|it| it.is_ascii_alphanumeric() || "-_/=: ".contains(it)) && !wanted.starts_with('-');
        let changes_nothing = |option: &CompactString| {
            option.strip_prefix('-').is_some_and(|flags| flags.chars().all(|it| "qsFE".contains(it)))
        };
        if !is_plain || !options.iter().all(changes_nothing) {
            return None;
        }
        let pattern = self.summary.terms.add_text(format!("*{wanted}*"));
        let is_found = self.relation(Relation::Matches, input, pattern);
        // A pattern of files stands for names that are not known.
        let (wildcard, unknown) = (self.summary.terms.add_text("*[*?]*"), self.summary.guards.unknown(false));
        let has_wildcard = self.relation(Relation::Matches, input, wildcard);
        Some(ExitStatus::of(self.summary.guards.select(has_wildcard, unknown, is_found)))
    }

    fn status(&mut self, id: InvocationId, texts: &Texts) -> ExitStatus {
        use osdc_contract::StatusMeaning::{Answer, Probe, Service};
        let (meaning, reads_system) =
            (self.fact(id, |it| it.status), texts.iter().any(|text| text.starts_with("/etc/")));
        // Trying what needs a service is a way to ask whether that works here.
        let is_probe = self.summary.invocation(id).is_elevated
            || reads_system
            || matches!(meaning, Some(Probe | Service))
            || self.has_fact(id, |it| it.needs.is_some());
        match meaning {
            Some(Answer | Probe) => {
                ExitStatus { is_probe, code: TermId::FAILED, ..ExitStatus::of(self.summary.guards.unknown(is_probe)) }
            }
            _ => ExitStatus { is_probe, ..ExitStatus::PRESUMED },
        }
    }

    fn facilities(&mut self, id: InvocationId, texts: &Texts) {
        // The failure of a chore does no harm unless it stops the script.
        let matters =
            if self.has_fact(id, |it| it.chore) { self.summary.invocation(id).is_fatal } else { GuardId::ALWAYS };
        self.summary.invocations[id.0 as usize].is_tolerated |= matters == GuardId::NEVER;
        let matters = if matters == GuardId::NEVER { GuardId::ALWAYS } else { matters };
        let mut watched: Vec<&String> = Vec::new();
        for Usage { id: usage, record, .. } in self.usages(id) {
            for need in record.needs.into_iter().chain(record.code_needs.iter().copied()) {
                if need == Need::Exports && !self.note_unexported(id) {
                    continue;
                }
                self.effect_where(matters, Verb::Needs, Subject::Facility(need, Some(usage)), Some(id));
                let tools = &self.contract.tools;
                watched.extend(record.unless_set.iter().chain(&tools.aws_variables).chain([&tools.thread_count]));
            }
            if let Some(need) = record.gives {
                self.effect(Verb::Provides, Subject::Facility(need, Some(usage)), Some(id));
            }
            if !record.scopes.is_empty() || record.pushes || record.calls_api {
                self.effect(Verb::Needs, Subject::Scope(usage), Some(id));
                watched.extend(&self.contract.token.variables);
            }
        }
        let settings =
            watched.into_iter().filter_map(|name| Some((CompactString::new(name), self.exported_value(name)?)));
        self.summary.invocations[id.0 as usize].settings = settings.collect();
        if texts.iter().any(|text| self.is_in_aws_folder(text)) {
            self.effect(Verb::MayProvide, Subject::Facility(Need::Aws, None), Some(id));
        }
    }

    /// Says whether the invocation lacks any variable of the script. Those in small letters are taken for its own.
    fn note_unexported(&mut self, id: InvocationId) -> bool {
        let is_kept_back = |name: &CompactString, value: TermId| {
            let flag = self.slots.find(&Slot::IsExported(name.clone())).map(|slot| self.get(slot));
            let is_set = matches!(
                self.summary.terms.get(value),
                Term::Constant(..) | Term::Join(_) | Term::Unknown | Term::Expression(_)
            );
            is_set && flag.is_none_or(|flag| flag == TermId::INITIAL) && !name.contains(char::is_lowercase)
        };
        let names = self.slots.ids().filter_map(|slot| match self.slots.slot(slot) {
            Slot::Variable(name) if is_kept_back(name, self.get(slot)) => Some(name.clone()),
            _ => None,
        });
        let names: Box<[CompactString]> = names.collect();
        let has_any = !names.is_empty();
        self.summary.invocations[id.0 as usize].unexported = names;
        has_any
    }

    fn programs(&mut self, id: InvocationId, texts: &Texts) {
        let tools = &self.contract.tools;
        let hints = |text: &CompactString| {
            tools.install_words.iter().any(|word| word == text)
                || tools.install_marks.iter().any(|it| text.contains(it.as_str()))
        };
        match self.fact(id, |it| it.installs) {
            Some(Installs::Nothing) => {}
            Some(installs) => self.effect(Verb::MayProvide, Subject::Programs(installs), Some(id)),
            None if texts.iter().any(hints) => {
                self.effect(Verb::MayProvide, Subject::Programs(Installs::Anything), Some(id))
            }
            None => {}
        }
    }

    fn needed_paths(&mut self, id: InvocationId, arguments: &[TermId], texts: &Texts) {
        let facts = &self.contract.checkout;
        if self.has_fact(id, |it| it.reads_script) {
            let first = texts.iter().position(|text| !facts.interpreter_flags.iter().any(|flag| flag == text));
            if let Some(at) = first.filter(|at| !texts[*at].starts_with('-')) {
                self.effect(Verb::Needs, Subject::Path(PathRole::Interpreted, arguments[at]), Some(id));
            }
        }
        if self.has_fact(id, |it| it.reads_operands) && self.summary.invocation(id).is_fatal == GuardId::ALWAYS {
            let is_file = |text: &str| {
                !text.starts_with(['-', '/']) && text.rsplit('/').next().is_some_and(|name| name.contains('.'))
            };
            for (word, _) in arguments.iter().zip(texts).filter(|(_, text)| is_file(text)) {
                self.effect(Verb::Needs, Subject::Path(PathRole::Data, *word), Some(id));
            }
        }
        if texts.iter().any(|text| facts.folder_options.iter().any(|option| option == text)) {
            return;
        }
        for usage in self.usages(id).filter(|it| !it.record.reads.is_empty() || !it.record.reads_endings.is_empty()) {
            let is_reading = |option: &str| usage.record.reads.iter().any(|own| own == option);
            let may_be_file =
                |text: &str| text.ends_with(UNKNOWN) || usage.record.reads_endings.iter().any(|it| text.ends_with(it));
            for (index, text) in texts.iter().enumerate() {
                let before = index.checked_sub(1).map_or("", |before| &texts[before]);
                let is_value = before.starts_with("--") && !before.contains('=');
                let path = match text.split_once('=').filter(|(option, _)| is_reading(option)) {
                    Some((option, _)) => {
                        Subject::Path(PathRole::File, self.summary.terms.after(arguments[index], option.len() + 1))
                    }
                    None if text.starts_with('-') => continue,
                    None if is_reading(before) => Subject::Path(PathRole::File, arguments[index]),
                    None if is_value || usage.record.reads_endings.is_empty() || !may_be_file(text) => continue,
                    None => Subject::Path(PathRole::Operand(usage.id), arguments[index]),
                };
                self.effect(Verb::Needs, path, Some(id));
            }
        }
    }

    fn written_paths(&mut self, id: InvocationId, arguments: &[TermId], texts: &Texts) {
        let operands = || arguments.iter().zip(texts).filter(|(_, text)| !text.starts_with('-')).map(|(word, _)| *word);
        let role = if self.has_fact(id, |it| it.makes_folder) { PathRole::Folder } else { PathRole::File };
        if self.has_fact(id, |it| it.removes) {
            operands().for_each(|path| self.effect(Verb::Removes, Subject::Path(PathRole::Folder, path), Some(id)));
        }
        match self.fact(id, |it| it.writes) {
            Some(Writes::Nothing) => {}
            Some(Writes::Operands) => {
                for path in operands() {
                    if self.sink_of(path) == Sink::Terminal {
                        self.effect(Verb::Provides, Subject::Path(role, path), Some(id));
                    }
                }
            }
            writes => self.effect(Verb::MayProvide, Subject::Paths(writes), Some(id)),
        }
    }
}
