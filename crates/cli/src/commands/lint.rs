//! `lint`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Error, Result, bail};
use osdc_analysis::base::BaseCallees;
use osdc_analysis::{Context, Targets};
use osdc_edit::{Attempt, Draft, Fixed, Fixer};
use osdc_lints::{Baseline, Outcome, Selection, rule_infos};
use osdc_report::{Format, Look, Report, Rewrite, Safety, Severity, UncheckedKind, escape, plural};

use crate::args::{Global, LintArgs, LintFormat};
use crate::repository::Repository;
use crate::{Exit, output, save, sources};

/// One run over one repository.
pub struct Linter<'l> {
    pub repository: &'l Repository,
    selection: Selection,
    threshold: Severity,
    baseline: Option<Baseline>,
    callees: Option<BaseCallees>,
}

/// What `--fix` or `--add-ignores` has made, before it is written.
#[derive(Default)]
struct Edited {
    rewrites: Vec<Rewrite>,
    dropped: BTreeMap<Attempt, String>,
    /// The verb for a preview, and for the real thing.
    tenses: [&'static str; 2],
    /// Such as `2 findings`.
    what: String,
}

pub fn run(arguments: &LintArgs, global: &Global) -> Result<Exit> {
    let is_lintrunner = arguments.format == Some(LintFormat::Lintrunner);
    if is_lintrunner && (arguments.fix || arguments.diff || arguments.add_ignores) {
        bail!(
            "--format lintrunner hands its fixes to `lintrunner -a`, so it takes none of --fix, --diff and --add-ignores"
        );
    }
    let is_hook = arguments.with_callers || is_lintrunner;
    let paths = expand_lists(&arguments.paths)?;
    let mut repository = if is_hook { open_for_edits(&paths, global)? } else { Repository::open(&paths, global)? };
    let config = &mut repository.setup.config;
    if !arguments.select.is_empty() {
        (config.select, config.extend_select, config.ignore) = (Some(arguments.select.clone()), Vec::new(), Vec::new());
    }
    config.ignore.extend(arguments.ignore.iter().cloned());
    config.fail_on = arguments.fail_on.map(Severity::from).or(config.fail_on);

    let linter = Linter::new(&repository, arguments.base.as_deref())?;
    let up_to = if arguments.unsafe_fixes { Safety::Unsafe } else { Safety::Safe };
    let file = arguments.output.as_deref();
    let Some(format) = arguments.format.unwrap_or(LintFormat::Pretty).report() else {
        return output::results(&linter.for_lintrunner(up_to), file).map(|()| Exit::Clean);
    };
    let (targets, look) = (&repository.targets, output::look(global.color, file));
    let Edited { rewrites, dropped, tenses: [would, done], what } = match arguments.add_ignores {
        true => linter.add_ignores(),
        false if arguments.fix || arguments.diff => linter.apply_fixes(up_to),
        false => Edited::default(),
    };
    let changed = format!("{what} in {}", plural(rewrites.len(), "file"));
    if arguments.diff {
        output::results(&rewrites.iter().map(|it| it.diff(look.color)).collect::<String>(), file)?;
        output::status(&format!("{would} {changed}."));
    } else if arguments.fix || arguments.add_ignores {
        save::save(&repository.disk.local, &rewrites)?;
        output::status(&format!("{done} {changed}."));
    }

    Context::with(&repository.disk, &repository.setup, |cx| {
        let mut outcome = linter.lint(cx, targets);
        for finding in &mut outcome.findings {
            if Attempt::of(cx, finding).is_some_and(|it| dropped.contains_key(&it)) {
                finding.fix = None;
            }
        }
        if !is_hook {
            check_not_empty(&outcome, arguments.paths.first().map_or(repository.root(), PathBuf::as_path))?;
        }
        if !arguments.diff {
            output::results(&linter.render(cx, &outcome, format, look), file)?;
        }
        output::status(&linter.summary(cx, &outcome));
        Ok(if arguments.exit_zero { Exit::Clean } else { linter.exit(&outcome) })
    })
}

/// Opens the repository for a hook, which passes whichever files were edited, and targets all that they affect.
fn open_for_edits(paths: &[PathBuf], global: &Global) -> Result<Repository> {
    let (present, deleted): (Vec<PathBuf>, Vec<_>) =
        paths.iter().cloned().partition(|it| it.symlink_metadata().is_ok());
    let mut repository = Repository::open(&present, global)?;
    // Nobody has asked for other YAML that happens to have `jobs`.
    repository.setup.extra_files.retain(|(_, role)| *role != osdc_graph::Role::Workflow);
    let affects_all =
        !deleted.is_empty() || repository.targets.0.iter().any(|target| target == osdc_analysis::Config::PATH);
    repository.targets = Context::with(&repository.disk, &repository.setup, |cx| {
        osdc_lints::add_files(cx);
        if affects_all { Targets::all() } else { cx.affected_by(&repository.targets) }
    });
    Ok(repository)
}

pub fn check_not_empty(outcome: &Outcome, path: &Path) -> Result<()> {
    if outcome.summary.files == 0 {
        bail!(
            "nothing to lint in `{}`; give a repository that has `.github/workflows`, or a workflow file",
            path.display()
        );
    }
    Ok(())
}

impl<'l> Linter<'l> {
    pub fn new(repository: &'l Repository, base: Option<&str>) -> Result<Self> {
        let selection = Selection::new(&repository.setup.config).map_err(Error::msg)?;
        let mut callees = None;
        let at_base = |revision: &str| {
            let sources = sources::at_revision(&repository.disk, revision)?;
            anyhow::Ok(Context::with(&sources, &repository.setup, |cx| {
                let findings = osdc_lints::lint(cx, &selection, &Targets::all()).findings;
                callees = Some(BaseCallees::of(cx));
                Baseline::of(cx, &findings)
            }))
        };
        let baseline = base.map(at_base).transpose()?;
        Ok(Self {
            repository,
            selection,
            baseline,
            callees,
            threshold: repository.setup.config.fail_on.unwrap_or(Severity::Warning),
        })
    }

    pub fn lint(&self, cx: &Context<'_>, targets: &Targets) -> Outcome {
        let mut outcome = osdc_lints::lint(&cx.against(self.callees.as_ref()), &self.selection, targets);
        self.baseline.as_ref().inspect(|baseline| baseline.remove_from(cx, &mut outcome.findings));
        outcome
    }

    pub fn render(&self, cx: &Context<'_>, outcome: &Outcome, format: Format, look: Look) -> String {
        let is_for_github = matches!(format, Format::Github | Format::Sarif);
        let files = if is_for_github { cx.files().placed(self.repository.paths_in_git()) } else { cx.files() };
        Report { files: &files, findings: &outcome.findings, summary: &outcome.summary, rules: rule_infos }
            .render(format, look)
    }

    pub fn summary(&self, cx: &Context<'_>, outcome: &Outcome) -> String {
        let text = with_report(cx, outcome, summary);
        match escape::line(&self.repository.disk.submodules.missed().join(", ")).as_ref() {
            "" => text,
            paths => format!("{text}\nNot checked out, so not checked: {paths}. Run `git submodule update --init`."),
        }
    }

    pub fn exit(&self, outcome: &Outcome) -> Exit {
        if outcome.findings.iter().any(|finding| finding.severity >= self.threshold) {
            Exit::Findings
        } else {
            Exit::Clean
        }
    }

    fn fixer(&self, up_to: Safety) -> Fixer<'_> {
        let Repository { setup, targets, .. } = self.repository;
        Fixer { setup, selection: &self.selection, targets, baseline: self.baseline.as_ref(), up_to }
    }

    fn fix(&self, up_to: Safety) -> (Vec<Rewrite>, Fixed) {
        let mut draft = Draft::new(&self.repository.disk);
        let fixed = self.fixer(up_to).fix(&mut draft);
        (draft.rewrites(), fixed)
    }

    fn apply_fixes(&self, up_to: Safety) -> Edited {
        let (rewrites, Fixed { applied, dropped }) = self.fix(up_to);
        for (Attempt { place, title, .. }, reason) in &dropped {
            let job = place.job.as_ref().map(|job| format!(", job `{job}`")).unwrap_or_default();
            output::status(&escape::line(&format!("Dropped the fix \"{title}\" in {}{job}: {reason}.", place.path)));
        }
        Edited { rewrites, dropped, tenses: ["Would fix", "Fixed"], what: plural(applied.len(), "finding") }
    }

    fn add_ignores(&self) -> Edited {
        let mut draft = Draft::new(&self.repository.disk);
        let ignored = self.fixer(Safety::Safe).add_ignores(&mut draft);
        for reason in &ignored.refusals {
            output::status(&escape::line(&format!("Left out an ignore comment: {reason}.")));
        }
        let what = plural(ignored.comments, "ignore comment");
        Edited { rewrites: draft.rewrites(), tenses: ["Would add", "Added"], what, ..Edited::default() }
    }

    /// lintrunner fails on any message at all, so it gets only what is at or above the threshold.
    fn for_lintrunner(&self, up_to: Safety) -> String {
        let repository = self.repository;
        Context::with(&repository.disk, &repository.setup, |cx| {
            let targets = &repository.targets;
            let mut outcome = self.lint(cx, targets);
            outcome.findings.retain(|finding| finding.severity >= self.threshold);
            let has_fix = outcome.findings.iter().any(|finding| finding.fix.is_some());
            let rewrites = if has_fix { self.fix(up_to).0 } else { Vec::new() };
            with_report(cx, &outcome, |report| report.for_lintrunner(repository.root(), &rewrites))
        })
    }
}

pub fn with_report<T>(cx: &Context<'_>, outcome: &Outcome, task: impl FnOnce(&Report<'_>) -> T) -> T {
    task(&Report { files: &cx.files(), findings: &outcome.findings, summary: &outcome.summary, rules: rule_infos })
}

/// Replaces each `@FILE` with the paths that it lists, one a line.
fn expand_lists(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut expanded = Vec::new();
    for path in paths {
        let Some(list) = path.to_str().and_then(|path| path.strip_prefix('@')) else {
            expanded.push(path.clone());
            continue;
        };
        let bytes = std::fs::read(list).map_err(|error| error.to_string());
        let (text, _) =
            bytes.and_then(osdc_syntax::decode).map_err(Error::msg).with_context(|| format!("cannot read `{list}`"))?;
        expanded.extend(text.lines().filter(|line| !line.trim().is_empty()).map(PathBuf::from));
    }
    if expanded.is_empty() && !paths.is_empty() {
        bail!("nothing to lint: the list of paths is empty");
    }
    Ok(expanded)
}

pub fn summary(report: &Report<'_>) -> String {
    let summary = report.summary;
    let found =
        if report.findings.is_empty() { "No findings".to_owned() } else { format!("Found {}", report.totals()) };
    let mut text = format!("{found} in {} and {}.", plural(summary.files, "file"), plural(summary.jobs, "job"));
    let counts = [UncheckedKind::Runner, UncheckedKind::Script, UncheckedKind::Action, UncheckedKind::Limit]
        .map(|kind| (kind, summary.count(kind)));
    for (kind, count) in counts.into_iter().filter(|(_, count)| *count > 0) {
        text += &match kind {
            UncheckedKind::Runner => format!(" The runner of {} could not be worked out.", plural(count, "job")),
            UncheckedKind::Script => format!(" {} could not be read.", plural(count, "script")),
            UncheckedKind::Action => format!(" The inputs of {} are not known.", plural(count, "action")),
            UncheckedKind::Limit => format!(" A limit left {} unchecked.", plural(count, "place")),
        };
    }
    let fixable =
        |safety| report.findings.iter().filter(|it| it.fix.as_ref().is_some_and(|fix| fix.safety == safety)).count();
    text += &match (fixable(Safety::Safe), fixable(Safety::Unsafe)) {
        (0, 0) => String::new(),
        (safe, 0) => format!("\n--fix mends {safe}."),
        (0, risky) => format!("\n--fix --unsafe-fixes mends {risky}."),
        (safe, risky) => format!("\n--fix mends {safe}, and {risky} more with --unsafe-fixes."),
    };
    text + &output::unresolved(&summary.unresolved_repositories).map(|line| format!("\n{line}")).unwrap_or_default()
}
