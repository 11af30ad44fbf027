//! What a migration changed, and what it left.

use std::fmt;

use osdc_report::{escape, plural};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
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

impl Outcome {
    fn as_str(self) -> &'static str {
        match self {
            Outcome::Moved => "moved",
            Outcome::Unfinished => "unfinished",
            Outcome::HeldBack => "held back",
            Outcome::Adjusted => "adjusted",
            Outcome::Skipped => "skipped",
        }
    }
}

#[derive(Clone, Debug)]
pub struct JobReport {
    pub path: String,
    pub job: String,
    pub outcome: Outcome,
    pub changes: Vec<String>,
    /// Why it was left, or what to look at.
    pub remarks: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Report {
    /// By file.
    pub jobs: Vec<JobReport>,
}

impl Report {
    pub fn is_complete(&self) -> bool {
        self.count(Outcome::Unfinished) + self.count(Outcome::HeldBack) == 0
    }

    fn count(&self, outcome: Outcome) -> usize {
        self.jobs.iter().filter(|job| job.outcome == outcome).count()
    }

    /// Notes a change to a job, which need not be one that was asked for.
    pub(crate) fn add_change(&mut self, path: &str, job: &str, change: String) {
        match self.jobs.iter_mut().find(|it| it.path == path && it.job == job) {
            Some(known) if known.changes.contains(&change) => {}
            Some(known) => {
                known.changes.push(change);
                if known.outcome == Outcome::Skipped {
                    (known.outcome, known.remarks) = (Outcome::Adjusted, Vec::new());
                }
            }
            None => {
                let (path, job) = (path.to_owned(), job.to_owned());
                self.jobs.push(JobReport {
                    path,
                    job,
                    outcome: Outcome::Adjusted,
                    changes: vec![change],
                    remarks: Vec::new(),
                });
            }
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown: Vec<&JobReport> =
            self.jobs.iter().filter(|it| !it.changes.is_empty() || !it.remarks.is_empty()).collect();
        for jobs in shown.chunk_by(|a, b| a.path == b.path) {
            writeln!(f, "{}", escape::line(&jobs[0].path))?;
            for job in jobs {
                writeln!(f, "  {}: {}", escape::line(&job.job), job.outcome.as_str())?;
                job.changes.iter().try_for_each(|change| writeln!(f, "    - {}", escape::line(change)))?;
                job.remarks.iter().try_for_each(|remark| writeln!(f, "    ! {}", escape::line(remark)))?;
            }
        }
        let others = [Outcome::Unfinished, Outcome::HeldBack, Outcome::Adjusted, Outcome::Skipped]
            .map(|it| (self.count(it), it));
        let others: String = others
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, it)| format!(", {count} {}", it.as_str()))
            .collect();
        writeln!(f, "{} moved{others}.", plural(self.count(Outcome::Moved), "job"))
    }
}
