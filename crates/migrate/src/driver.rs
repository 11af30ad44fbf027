//! Runs a playbook, checks what it made, and runs it again without the jobs that it would have harmed.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use osdc_analysis::{Config, Context, Setup, Targets};
use osdc_edit::{Checker, Draft, Fixer, JobKey, Objection, Proposal};
use osdc_flow::Plan;
use osdc_graph::{File, Job, Sources, Workflow};
use osdc_lints::{Baseline, Selection};
use osdc_report::{Intent, Rewrite, Safety, Severity};

use crate::work::{Stop, Work};
use crate::{JobOutcome, JobReport, LabelSource, MigrationReport, comment, companions, container, dial_up, osdc_only};

/// Rules whose fixes finish a migration.
pub(crate) const FOLLOW_UPS: [&str; 8] = [
    "workspace-owner",
    "relative-action",
    "host-path",
    "node-cpu-count",
    "insufficient-permissions",
    "missing-id-token",
    "missing-ci-docker-hash",
    "unused-ignore",
];
pub(crate) const MISSING_TOOL: &str = "missing-tool";
/// Rules that point at what an unfinished job is known to lack.
const OPEN_ENDS: [&str; 2] = ["unresolved-placeholder", MISSING_TOOL];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Playbook {
    DialUp,
    OptIn,
    OsdcOnly,
    Container,
}

impl Playbook {
    /// As `--to` takes it.
    pub fn name(self) -> &'static str {
        match self {
            Playbook::DialUp => "dial-up",
            Playbook::OptIn => "opt-in",
            Playbook::OsdcOnly => "osdc-only",
            Playbook::Container => "container",
        }
    }
}

pub struct Request<'r> {
    pub playbook: Playbook,
    pub wanted: &'r dyn Fn(&File<'_>) -> bool,
    /// Empty for all.
    pub jobs: &'r [String],
    pub labels: LabelSource,
    /// List the changes at the top of each file, where the playbook asks for that.
    pub comment: bool,
}

impl Request<'_> {
    pub(crate) fn workflows<'a>(&self, cx: &Context<'a>) -> impl Iterator<Item = &'a Workflow<'a>> {
        cx.project.local_files().filter(|file| (self.wanted)(file)).filter_map(File::workflow)
    }

    pub(crate) fn names(&self, job: &Job<'_>) -> bool {
        self.jobs.iter().any(|id| job.id.is(id))
    }

    pub(crate) fn includes(&self, job: &Job<'_>) -> bool {
        self.jobs.is_empty() || self.names(job)
    }
}

/// What earlier attempts have shown of each job.
#[derive(Default)]
pub(crate) struct Lessons {
    /// Why it must stay.
    pub held: BTreeMap<JobKey, String>,
    /// By rule, a finding that it would get.
    findings: BTreeMap<(JobKey, String), String>,
}

impl Lessons {
    pub fn finding(&self, job: JobKey, rule: &str) -> Option<&str> {
        self.findings.get(&(job, rule.to_owned())).map(String::as_str)
    }
}

struct Trial {
    rewrites: Vec<Rewrite>,
    report: MigrationReport,
    refused: BTreeMap<JobKey, String>,
    /// For each job, the moved ones that it is, calls, or was changed for.
    causes: BTreeMap<JobKey, BTreeSet<JobKey>>,
}

/// The error says why the playbook does not apply to this repository.
pub fn migrate<'s>(
    sources: &'s dyn Sources,
    setup: &Setup,
    request: &Request<'_>,
) -> Result<(Draft<'s>, MigrationReport), String> {
    Context::with(sources, setup, |cx| run(sources, setup, request, cx))
}

/// The repository is read once. Each attempt has plans of its own, since a plan answers only so many questions.
pub(crate) fn run<'s>(
    sources: &'s dyn Sources,
    setup: &Setup,
    request: &Request<'_>,
    cx: &Context<'_>,
) -> Result<(Draft<'s>, MigrationReport), String> {
    let (selection, targets) = (&Selection::new(&Config::selecting(&FOLLOW_UPS))?, &Targets::all());
    let baseline = LazyCell::new(|| Baseline::of(cx, &osdc_lints::lint(cx, selection, targets).findings));
    let (checker, mut lessons) = (Checker { setup }, Lessons::default());
    if request.playbook == Playbook::Container {
        lessons.findings = missing_tools(cx, request)?;
    }
    loop {
        let Trial { rewrites, mut report, refused, causes } =
            cx.with_plans(|cx, plans| attempt(cx, plans, request, checker, &lessons))?;
        if !refused.is_empty() {
            lessons.held.extend(refused);
            continue;
        }
        let mut draft = Draft::new(sources);
        if rewrites.is_empty() {
            return Ok((draft, report));
        }
        draft.accept(rewrites);
        let fixer = Fixer { setup, selection, targets, baseline: Some(&baseline), up_to: Safety::Unsafe };
        fixer.follow_up(&mut draft).into_iter().for_each(|fix| report.add_change(fix.place, fix.title));
        let faults = checker.regressions(&draft);
        if learn(cx, &mut lessons, &faults, &causes, &mut report, request.playbook) {
            continue;
        }
        if request.comment && request.playbook == Playbook::Container {
            let commented = Context::with(draft.sources(), setup, |cx| {
                let edits = cx.project.local_files().filter_map(|file| comment::list_changes(file, &report)).collect();
                checker
                    .admit(cx, &[Proposal { jobs: Vec::new(), edits, new_files: Vec::new(), intent: Intent::Values }])
            });
            draft.accept(commented.rewrites);
        }
        return Ok((draft, report));
    }
}

/// A tool that a job's image lacks already would not be a new finding, and is wanted in a pod all the same.
fn missing_tools(cx: &Context<'_>, request: &Request<'_>) -> Result<BTreeMap<(JobKey, String), String>, String> {
    let targets = Targets::of(request.workflows(cx).map(|workflow| cx.project.file(workflow.file)));
    let findings = osdc_lints::lint(cx, &Selection::new(&Config::selecting(&[MISSING_TOOL]))?, &targets).findings;
    let lessons = findings.iter().filter(|it| it.severity > Severity::Note).flat_map(|finding| {
        let places = std::iter::once(&finding.primary).chain(&finding.related);
        places.map(|it| ((JobKey::at(cx, it.span), MISSING_TOOL.to_owned()), finding.message.clone()))
    });
    Ok(lessons.collect())
}

/// Traces each new finding to the jobs that moved. Says whether that calls for another attempt.
fn learn(
    cx: &Context<'_>,
    lessons: &mut Lessons,
    faults: &[Objection],
    causes: &BTreeMap<JobKey, BTreeSet<JobKey>>,
    report: &mut MigrationReport,
    playbook: Playbook,
) -> bool {
    let (mut held, mut findings) = (BTreeMap::new(), BTreeMap::new());
    // The container playbook answers the findings of some rules in its next attempt.
    let has_remedy =
        |rule: &str| rule == MISSING_TOOL || cx.contract.migration.settings.iter().any(|it| it.rule == rule);
    for fault in faults.iter().rev() {
        let rule = fault.rule.unwrap_or_default();
        let in_file = || causes.iter().filter(|(job, _)| fault.jobs.iter().any(|it| it.path == job.path));
        let culprits: BTreeSet<&JobKey> = match fault.jobs.iter().find_map(|job| causes.get(job)) {
            Some(moved) => moved.iter().collect(),
            None if in_file().next().is_some() => in_file().flat_map(|(_, moved)| moved).collect(),
            None => causes.values().flatten().collect(),
        };
        for job in culprits {
            match report.job(job).map(|it| it.outcome) {
                Some(JobOutcome::Unfinished) if OPEN_ENDS.contains(&rule) => {}
                // Once the callees have dropped their EC2 lane, a job that is left alone is broken too.
                _ if playbook == Playbook::OsdcOnly => report.add_gap(job, fault.reason.clone()),
                _ if has_remedy(rule) && lessons.finding(job.clone(), rule).is_none() => {
                    findings.insert((job.clone(), rule.to_owned()), fault.reason.clone());
                }
                _ => drop(held.insert(job.clone(), fault.reason.clone())),
            }
        }
    }
    let has_learnt = !held.is_empty() || !findings.is_empty();
    // A remedy may mend the rest too.
    findings.keys().for_each(|(job, _)| drop(held.remove(job)));
    lessons.held.extend(held);
    lessons.findings.extend(findings);
    has_learnt
}

/// What the playbook says of each job before its edits are checked. The check may hold back more.
pub(crate) fn forecast<'a>(
    cx: &Context<'a>,
    plans: &[Plan<'a>],
    request: &Request<'_>,
) -> Result<MigrationReport, String> {
    let mut works = works(cx, plans, request, &Lessons::default())?;
    companions::groups(&mut works);
    Ok(MigrationReport::new(works.iter().map(describe)))
}

fn works<'a>(
    cx: &Context<'a>,
    plans: &[Plan<'a>],
    request: &Request<'_>,
    lessons: &Lessons,
) -> Result<Vec<Work<'a>>, String> {
    let mut works = match request.playbook {
        Playbook::DialUp | Playbook::OptIn => dial_up::works(cx, plans, request)?,
        Playbook::OsdcOnly => osdc_only::works(cx, plans, request)?,
        Playbook::Container => container::works(cx, plans, request, lessons),
    };
    // Under the last playbook the jobs are on OSDC already.
    let unserved = unserved_owner(cx).filter(|_| request.playbook != Playbook::OsdcOnly);
    for work in works.iter_mut().filter(|work| work.stop.is_none()) {
        let of_fleet = || unserved.clone().filter(|_| !work.edits.is_empty());
        work.stop = lessons.held.get(&work.key()).cloned().or_else(of_fleet).map(Stop::Hold);
    }
    Ok(works)
}

/// Why the fleet at hand would take no job of this repository.
fn unserved_owner(cx: &Context<'_>) -> Option<String> {
    if cx.catalogue.osdc.keys().any(|name| cx.catalogue.is_declared(&format!("{}{name}", cx.usual_prefix()))) {
        return None;
    }
    let served = cx.served_instead(cx.definitions.deployments().map(|(cluster, _)| cluster))?.join("` and `");
    let owner = cx.project.name.as_ref()?.owner();
    Some(format!("the fleet serves `{served}`, and not `{owner}`; if it does, list its labels under `runners.labels`"))
}

fn attempt<'a>(
    cx: &Context<'a>,
    plans: &[Plan<'a>],
    request: &Request<'_>,
    checker: Checker<'_>,
    lessons: &Lessons,
) -> Result<Trial, String> {
    let mut works = works(cx, plans, request, lessons)?;
    let mut groups = companions::groups(&mut works);
    let mut report = MigrationReport::new(works.iter().map(describe));
    let side_effects = match request.playbook {
        Playbook::DialUp | Playbook::OptIn => {
            let moving: Vec<&Work<'a>> = works.iter().filter(|work| work.stop.is_none()).collect();
            dial_up::side_effects(cx, &moving, request.playbook)?
        }
        _ => Vec::new(),
    };
    let moving = groups.len();
    groups.extend((works.len()..).take(side_effects.len()).map(|index| vec![index]));
    works.extend(side_effects);
    let proposals: Vec<Proposal> =
        groups.iter().map(|group| proposal(group.iter().map(|index| &works[*index]), request.playbook)).collect();
    let (admission, mut refused) = (checker.admit(cx, &proposals), BTreeMap::new());
    for (index, reason) in admission.refused {
        // What is done for the sake of a file's jobs holds them all.
        let is_in_file = |it: &&Proposal| it.jobs[0].path == proposals[index].jobs[0].path;
        let held = if index < moving {
            vec![&proposals[index]]
        } else {
            proposals[..moving].iter().filter(is_in_file).collect()
        };
        refused.extend(held.into_iter().flat_map(|it| &it.jobs).map(|job| (job.clone(), reason.clone())));
    }
    let mut causes: BTreeMap<JobKey, BTreeSet<JobKey>> = BTreeMap::new();
    for work in groups.iter().flatten().map(|index| &works[*index]) {
        work.changes.iter().for_each(|(place, change)| report.add_change(place.clone(), change.clone()));
    }
    for work in groups[..moving].iter().flatten().map(|index| &works[*index]) {
        for place in work.changes.iter().map(|(place, _)| place.clone()).chain([work.key()]) {
            causes.entry(place).or_default().insert(work.key());
        }
    }
    add_callers(cx, plans, &mut causes);
    Ok(Trial { rewrites: admission.rewrites, report, refused, causes })
}

fn proposal<'w, 'a: 'w>(works: impl Iterator<Item = &'w Work<'a>> + Clone, playbook: Playbook) -> Proposal {
    Proposal {
        jobs: works.clone().map(Work::key).collect(),
        edits: works.clone().flat_map(|work| &work.edits).cloned().collect(),
        new_files: works.clone().flat_map(|work| &work.new_files).cloned().collect(),
        intent: match playbook {
            Playbook::Container => Intent::Renames(works.flat_map(|work| &work.renames).cloned().collect()),
            Playbook::DialUp | Playbook::OptIn | Playbook::OsdcOnly => Intent::Values,
        },
    }
}

fn add_callers<'a>(cx: &Context<'a>, plans: &[Plan<'a>], causes: &mut BTreeMap<JobKey, BTreeSet<JobKey>>) {
    let legs =
        plans.iter().flat_map(|plan| plan.runs.iter().map(|it| it.leg).chain(plan.calls.iter().map(|it| it.leg)));
    for leg in legs.filter(|leg| leg.frame.caller.is_some() && cx.is_local(leg.job.id.span)) {
        let key = JobKey::at(cx, leg.job.id.span);
        if causes.get(&key).is_some_and(|moved| moved.contains(&key)) {
            for call in leg.upward().skip(1) {
                causes.entry(JobKey::at(cx, call.job.id.span)).or_default().insert(key.clone());
            }
        }
    }
}

fn describe(work: &Work<'_>) -> JobReport {
    let (outcome, reasons, remarks) = match &work.stop {
        Some(Stop::Skip(reason)) => (JobOutcome::Skipped, reason.iter().cloned().collect(), Vec::new()),
        Some(Stop::Hold(reason)) => (JobOutcome::HeldBack, vec![reason.clone()], Vec::new()),
        None if !work.gaps.is_empty() => (JobOutcome::Unfinished, work.gaps.clone(), work.remarks.clone()),
        None if work.edits.is_empty() => (JobOutcome::Skipped, Vec::new(), Vec::new()),
        None => (JobOutcome::Moved, Vec::new(), work.remarks.clone()),
    };
    let once = |mut lines: Vec<String>| {
        let mut seen = BTreeSet::new();
        lines.retain(|line| seen.insert(line.clone()));
        lines
    };
    JobReport { key: work.key(), outcome, changes: Vec::new(), reasons: once(reasons), remarks: once(remarks) }
}
