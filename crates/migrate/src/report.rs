//! What a migration changed, and what it left.

use std::collections::BTreeMap;
use std::fmt;

use osdc_edit::JobKey;
use osdc_report::{escape, plural};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobOutcome {
    Moved,
    /// Changed, with a placeholder or a step left for a person.
    Unfinished,
    /// It should move, and was left as it is.
    HeldBack,
    /// Changed for the sake of another job.
    Adjusted,
    /// The playbook is not for it, or it has moved already.
    Skipped,
}

impl JobOutcome {
    fn as_str(self) -> &'static str {
        match self {
            JobOutcome::Moved => "moved",
            JobOutcome::Unfinished => "unfinished",
            JobOutcome::HeldBack => "held back",
            JobOutcome::Adjusted => "adjusted",
            JobOutcome::Skipped => "skipped",
        }
    }
}

#[derive(Clone, Debug)]
pub struct JobReport {
    pub key: JobKey,
    pub outcome: JobOutcome,
    pub changes: Vec<String>,
    /// Why it did not move whole.
    pub reasons: Vec<String>,
    /// What to look at.
    pub remarks: Vec<String>,
}

impl JobReport {
    pub(crate) fn name(&self) -> &str {
        self.key.job.as_deref().unwrap_or("the workflow")
    }
}

#[derive(Clone, Debug, Default)]
pub struct MigrationReport {
    jobs: Vec<JobReport>,
    indices: BTreeMap<JobKey, usize>,
}

impl MigrationReport {
    pub(crate) fn new(jobs: impl Iterator<Item = JobReport>) -> Self {
        let jobs: Vec<JobReport> = jobs.collect();
        Self { indices: jobs.iter().enumerate().map(|(index, job)| (job.key.clone(), index)).collect(), jobs }
    }

    pub fn jobs(&self) -> impl Iterator<Item = &JobReport> {
        self.jobs.iter()
    }

    pub(crate) fn job(&self, key: &JobKey) -> Option<&JobReport> {
        self.jobs.get(*self.indices.get(key)?)
    }

    pub fn is_complete(&self) -> bool {
        self.count(JobOutcome::Unfinished) + self.count(JobOutcome::HeldBack) == 0
    }

    fn count(&self, outcome: JobOutcome) -> usize {
        self.jobs.iter().filter(|job| job.outcome == outcome).count()
    }

    fn entry(&mut self, key: JobKey) -> &mut JobReport {
        let index = *self.indices.entry(key.clone()).or_insert(self.jobs.len());
        if index == self.jobs.len() {
            let (changes, reasons, remarks) = Default::default();
            self.jobs.push(JobReport { key, outcome: JobOutcome::Skipped, changes, reasons, remarks });
        }
        &mut self.jobs[index]
    }

    /// Notes a change to a job, which need not be one that was asked for.
    pub(crate) fn add_change(&mut self, key: JobKey, change: String) {
        let job = self.entry(key);
        job.changes.extend((!job.changes.contains(&change)).then_some(change));
        if job.outcome == JobOutcome::Skipped {
            (job.outcome, job.reasons) = (JobOutcome::Adjusted, Vec::new());
        }
    }

    pub(crate) fn add_gap(&mut self, key: &JobKey, reason: String) {
        let job = self.entry(key.clone());
        job.reasons.extend((!job.reasons.contains(&reason)).then_some(reason));
        job.outcome = JobOutcome::Unfinished;
    }
}

/// Those that so many jobs have that they would bury the others, in the order of their first jobs.
fn common_remarks<'r>(jobs: &[&'r JobReport]) -> Vec<&'r String> {
    const MIN_JOBS: usize = 5;
    let (all, mut counts) = (jobs.iter().flat_map(|job| &job.remarks), BTreeMap::new());
    all.clone().for_each(|remark| *counts.entry(remark).or_insert(0) += 1);
    all.filter(|remark| counts.remove(remark).is_some_and(|count| count >= MIN_JOBS)).collect()
}

impl fmt::Display for MigrationReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let has_lines = |job: &&JobReport| job.changes.len() + job.reasons.len() + job.remarks.len() > 0;
        let mut shown: Vec<&JobReport> = self.jobs.iter().filter(has_lines).collect();
        shown.sort_by_key(|job| &job.key.path);
        let notes = common_remarks(&shown);
        for jobs in shown.chunk_by(|a, b| a.key.path == b.key.path) {
            writeln!(f, "{}", escape::line(&jobs[0].key.path))?;
            for job in jobs {
                writeln!(f, "  {}: {}", escape::line(job.name()), job.outcome.as_str())?;
                job.changes.iter().try_for_each(|change| writeln!(f, "    - {}", escape::line(change)))?;
                let own = job.remarks.iter().filter(|it| !notes.contains(it));
                job.reasons.iter().chain(own).try_for_each(|it| writeln!(f, "    ! {}", escape::line(it)))?;
                let numbers = (1..).zip(&notes).filter(|(_, note)| job.remarks.contains(note));
                let marks: String = numbers.map(|(number, _)| format!(" [{number}]")).collect();
                if !marks.is_empty() {
                    writeln!(f, "    ! see{marks}")?;
                }
            }
        }
        (1..).zip(notes).try_for_each(|(number, note)| writeln!(f, "[{number}] {}", escape::line(note)))?;
        let others = [JobOutcome::Unfinished, JobOutcome::HeldBack, JobOutcome::Adjusted, JobOutcome::Skipped]
            .map(|it| (self.count(it), it));
        let others: String = others
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, it)| format!(", {count} {}", it.as_str()))
            .collect();
        writeln!(f, "{} moved{others}.", plural(self.count(JobOutcome::Moved), "job"))
    }
}
