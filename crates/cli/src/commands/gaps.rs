//! What a view of the plan leaves out.

use std::collections::BTreeSet;

use osdc_analysis::Context;
use osdc_graph::Project;
use osdc_report::escape;
use osdc_survey::Skipped;

use crate::output;
use crate::repository::Repository;

#[derive(Default)]
pub struct Gaps {
    pub skipped: Vec<Skipped>,
    unreadable: Vec<String>,
    /// The repositories that are called, and not at hand.
    absent: BTreeSet<String>,
}

impl Gaps {
    pub fn of(cx: &Context<'_>, repository: &Repository) -> Self {
        let wanted = cx.project.local_files().filter(|file| repository.wants(file));
        Self {
            skipped: Vec::new(),
            unreadable: cx.project.unreadable().filter(|it| repository.wants(it)).map(|it| it.path.clone()).collect(),
            absent: Project::unavailable(wanted).iter().map(ToString::to_string).collect(),
        }
    }

    /// Puts a repository's name in front of its paths.
    pub fn under(self, name: &str) -> Self {
        Self { unreadable: self.unreadable.iter().map(|path| format!("{name}/{path}")).collect(), ..self }
    }

    pub fn add(&mut self, other: Self) {
        self.skipped.extend(other.skipped);
        self.unreadable.extend(other.unreadable);
        self.absent.extend(other.absent);
    }

    pub fn tell(self) {
        let skipped = self.skipped.iter().map(Skipped::sentence);
        let unreadable = self.unreadable.iter().map(|path| format!("Left out, because it cannot be read: {path}"));
        skipped.chain(unreadable).for_each(|line| output::status(&escape::line(&line)));
        output::unresolved(&Vec::from_iter(self.absent)).inspect(|line| output::status(line));
    }
}
