//! What a job may get from code that is not shell. Such code is taken to do whatever it names outside its comments.

use osdc_contract::{Contract, Need};
use osdc_graph::{Job, Role, ScriptText, Workflow};
use osdc_steps::{Kind, Verb};
use osdc_syntax::comments::{code, code_holds};
use osdc_syntax::recipes;
use osdc_syntax::yaml::Node;

use super::{Act, StepShell};
use crate::site::Site;
use crate::{Engine, Leg, StepPath, Truth};

impl<'a> Engine<'a> {
    /// A step that is not shell, such as PowerShell or JavaScript, is taken to set the variables that it names.
    pub(super) fn is_named_by_unread_step(&mut self, site: Site<'a>, name: &str) -> bool {
        let Some(job) = site.job.filter(|_| site.position > 0) else { return false };
        let sets = |line: &str| line.match_indices(name).any(|(at, _)| line[at + name.len()..].starts_with(['=', '<']));
        let exports = |text: &str| code_holds(text, "exportVariable") && code_holds(text, name);
        let scripts = self.unread_exporters(site.frame.workflow, job).iter().take_while(|(at, _)| *at < site.position);
        scripts.into_iter().any(|(_, text)| text.contains(name) && (code(text).any(sets) || exports(text)))
    }

    /// The texts that may export variables and that are not understood, each with the position of its step.
    fn unread_exporters(&mut self, workflow: &'a Workflow<'a>, job: &'a Job<'a>) -> &'a [(usize, &'a str)] {
        if let Some(known) = self.folds.unread_exporters.get(&job.id.span) {
            return known;
        }
        let (lowered, mut found) = (self.shell_steps(workflow, job), Vec::new());
        for path in self.steps(job) {
            let own = lowered
                .binary_search_by_key(&path.position, |step| step.blind.step.position)
                .map(|at| lowered[at].blind);
            // A script that names the file and is seen to write nothing there may do so in a trap, or after `exec`.
            let is_understood = own.is_ok_and(|it| {
                let exports = &it.summary.exports;
                exports.hidden.is_empty() && !exports.named.is_empty() && !it.summary.names_exports
            });
            let is_unread = !is_understood && path.step.mentions("GITHUB_ENV");
            let script = is_unread.then(|| path.step.script()).flatten().into_iter().flat_map(ScriptText::code);
            let settings = [path.step.with, path.step.env].into_iter().flatten().flat_map(Node::entries);
            let code = settings
                .filter_map(|it| it.value.text())
                .filter(|it| path.step.run.is_none() && it.contains("exportVariable"));
            found.extend(script.chain(code).map(|text| (path.position, text)));
        }
        let found = self.arena.slice(&found);
        self.folds.unread_exporters.insert(job.id.span, found);
        found
    }

    /// Whether a program in another language that an earlier step runs names `GITHUB_ENV`. It may then set anything.
    pub fn may_export_unseen(&mut self, leg: Leg<'a>, act: Act<'a>) -> bool {
        let lowered = self.fold(leg).processes.iter().take_while(|it| it.step.position < act.step.position);
        lowered.into_iter().any(|it| it.summary.names_exports)
            || self.other_language_names(leg, Act::of(act.step), "GITHUB_ENV")
    }

    /// Whether the job has run a step, a file, a `Makefile` or a Python module that is not shell, and that holds
    /// `text`.
    pub(super) fn other_language_names(&mut self, leg: Leg<'a>, act: Act<'a>, text: &'a str) -> bool {
        let is_other_language = |path: &&&StepPath<'a>| !StepShell::as_written(leg.job, path).may_be_posix();
        let mut steps = self.steps(leg.job).iter().take(act.step.position).filter(is_other_language);
        if steps.any(|path| self.world.step_mentions(path.step, text)) {
            return true;
        }
        let contract = self.world.contract;
        let files = self.before(leg, act, Verb::Needs.of(Kind::Path)).filter(|earlier| earlier.runs_file());
        // Any Python may need AWS, so this topic lists each command that runs some.
        let python = self.before(leg, act, Verb::Needs.of(Kind::Facility(Need::Aws)));
        let python =
            python.filter(|earlier| earlier.usage(contract).is_some_and(|it| !it.record.code_needs.is_empty()));
        let builds = self
            .before(leg, act, Verb::MayProvide.of(Kind::Path))
            .filter(|earlier| !recipes_of(contract, *earlier).is_empty());
        files.chain(python).chain(builds).any(|earlier| {
            self.may_run_code_with(leg, earlier, text)
                && self.runs_code_with(leg, earlier, text)
                && self.reaches(leg, earlier) != Truth::No
        })
    }

    /// Whether the act runs code that holds `text`, and that is not followed as shell.
    fn runs_code_with(&mut self, leg: Leg<'a>, act: Act<'a>, text: &str) -> bool {
        if !recipes_of(self.world.contract, act).is_empty() {
            return self.recipe_holds(leg, act, text);
        }
        if !act.runs_file() {
            return self.python_mentions(leg, act, text);
        }
        if self.is_followed(leg, act) {
            return false;
        }
        match self.own_file(leg, act) {
            Some(file) if file.path.ends_with(".py") => self.world.python_file_mentions(file, text),
            Some(file) => code_holds(file.text, text),
            None => false,
        }
    }

    fn recipe_holds(&mut self, leg: Leg<'a>, act: Act<'a>, text: &str) -> bool {
        let (folder, operands) = (self.folder(leg, act), self.operands(leg, act));
        let shown: Vec<_> = operands.iter().map(|word| word.shown()).collect();
        let is_target = |word: &&str| !word.contains('=') && word.parse::<u32>().is_err();
        let targets: Vec<&str> = shown.iter().map(|word| &**word).filter(is_target).collect();
        recipes_of(self.world.contract, act).iter().any(|name| {
            let place = self.own_path(leg, act, self.plain_path_in(folder, name));
            let file = place.and_then(|(origin, path)| self.world.project.open(origin, &path, Role::Script));
            let file = file.filter(|file| file.text.contains(text));
            file.is_some_and(|file| recipes::lines_for(file.text, &targets).iter().any(|line| code_holds(line, text)))
        })
    }

    /// [`Self::runs_code_with`] in any scenario. Every later act asks, and the answer is mostly no, so it is kept.
    fn may_run_code_with(&mut self, leg: Leg<'a>, act: Act<'a>, text: &'a str) -> bool {
        let Some((process, effect)) = act.effect else { return false };
        let key = (process.id, std::ptr::from_ref(effect).addr(), text);
        self.shared(
            Site::leg(leg),
            |engine| &mut engine.folds.code_with_text,
            key,
            |engine| {
                let cases = engine.explore(process.scenario, |engine| engine.runs_code_with(leg, act, text));
                cases.is_none_or(|cases| cases.iter().any(|case| case.value))
            },
        )
    }
}

fn recipes_of<'a>(contract: &'a Contract, act: Act<'a>) -> &'a [String] {
    let mut records = act.command.into_iter().flat_map(|it| it.invocation().records(contract));
    records.find(|it| !it.recipes.is_empty()).map_or(&[], |it| &it.recipes)
}
