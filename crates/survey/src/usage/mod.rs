//! Who uses a runner: the jobs that run on it, and the scripts that only name it.

mod inventory;
mod show;

use std::collections::{BTreeMap, BTreeSet};

use osdc_analysis::Context;
use osdc_analysis::evidence::main_piece;
use osdc_fleet::Fleet;
use osdc_fleet::scale_sets::GROUP_PREFIX;
use osdc_flow::{EventFilter, Mode, Plan};
use osdc_graph::Job;
use osdc_syntax::{FileId, Span};
use serde::Serialize;

pub use self::inventory::Inventory;
use crate::placement::placements;

/// Of one repository, or of several.
#[derive(Default)]
pub struct Users {
    pub(crate) uses: Vec<Use>,
    pub(crate) mentions: Vec<Mention>,
    /// The jobs of which some runner could not be worked out.
    pub(crate) unknown: usize,
}

/// A top-level job.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct User {
    pub repository: Option<String>,
    pub workflow: String,
    pub line: usize,
    pub job: String,
}

/// A label, with what it can be asked for by.
#[derive(Clone)]
pub(crate) struct UsedRunner {
    /// In lower case.
    pub label: String,
    /// Without its prefix.
    pub name: String,
    pub fleet: Fleet,
    pub gpu: Option<String>,
}

/// One job on one label.
pub(crate) struct Use {
    pub user: User,
    pub runner: UsedRunner,
    pub triggers: BTreeSet<String>,
    pub matrix: Vec<BTreeMap<String, String>>,
}

pub(crate) struct Mention {
    pub repository: Option<String>,
    pub file: String,
    pub line: usize,
    pub runner: UsedRunner,
    /// The jobs whose unknown runner is made from that file.
    pub may_serve: BTreeSet<User>,
}

/// What the plan of one workflow tells.
#[derive(Default)]
struct Gathered {
    uses: Vec<Use>,
    /// Each with the job that may get it.
    possible: Vec<(String, Span, User)>,
    /// The files that a job is known to take a label from.
    accounted: BTreeSet<(String, FileId)>,
    unknown: usize,
}

impl UsedRunner {
    pub fn of(cx: &Context<'_>, label: &str) -> Self {
        let label = label.to_ascii_lowercase();
        let fleet = cx.fleet_of(&label);
        let name = match fleet {
            Fleet::Osdc => cx.catalogue.split_prefix(&label).1,
            Fleet::Ec2 => cx.contract.prefixes.strip_ec2(&label),
            _ => &label,
        };
        Self { name: name.to_owned(), fleet, gpu: cx.catalogue.gpu(&label).map(|gpu| gpu.model), label }
    }
}

impl Users {
    pub fn of(cx: &Context<'_>) -> Self {
        let mut all = Gathered::default();
        for one in cx.map_plans(Mode::Literal, EventFilter::default(), gather) {
            all.uses.extend(one.uses);
            all.possible.extend(one.possible);
            all.accounted.extend(one.accounted);
            all.unknown += one.unknown;
        }
        let others = cx.labels_in_ci_files().into_iter();
        let others = others.filter(|(label, span)| !all.accounted.contains(&(label.clone(), span.file)));
        let possible = all.possible.into_iter().map(|(label, span, user)| (label, span, Some(user)));
        // One line stands for a file.
        let mut mentions: BTreeMap<(&str, String), Mention> = BTreeMap::new();
        for (label, span, user) in possible.chain(others.map(|(label, span)| (label, span, None))) {
            let file = cx.file_at(span);
            let repository = match &file.origin {
                osdc_graph::Origin::Local => repository_of(cx),
                osdc_graph::Origin::Remote(remote) => Some(remote.repo.to_string()),
            };
            let mention = mentions.entry((&file.path, label.clone())).or_insert_with(|| Mention {
                repository,
                file: file.path.clone(),
                line: cx.line_of(span),
                runner: UsedRunner::of(cx, &label),
                may_serve: BTreeSet::new(),
            });
            mention.may_serve.extend(user);
        }
        Self { uses: all.uses, mentions: mentions.into_values().collect(), unknown: all.unknown }
    }

    pub fn add(&mut self, other: Self) {
        self.uses.extend(other.uses);
        self.unknown += other.unknown;
        // Several repositories may take their labels from one script.
        for mention in other.mentions {
            let key = |it: &Mention| (it.repository.clone(), it.file.clone(), it.runner.label.clone());
            let wanted = key(&mention);
            match self.mentions.iter_mut().find(|known| known.file == mention.file && key(known) == wanted) {
                Some(known) => known.may_serve.extend(mention.may_serve),
                None => self.mentions.push(mention),
            }
        }
    }

    /// The jobs that run on a runner, under any prefix.
    pub(crate) fn of_name(&self, name: &str) -> BTreeSet<&User> {
        self.uses.iter().filter(|it| it.runner.name == name).map(|it| &it.user).collect()
    }

    /// The jobs whose runner is not known, and that read a file which names this one.
    pub(crate) fn possibly_of_name(&self, name: &str) -> BTreeSet<&User> {
        self.mentions.iter().filter(|it| it.runner.name == name).flat_map(|it| &it.may_serve).collect()
    }
}

pub(crate) fn repository_of(cx: &Context<'_>) -> Option<String> {
    cx.project.name.as_ref().map(ToString::to_string)
}

fn gather<'a>(cx: &Context<'a>, plan: &Plan<'a>) -> Gathered {
    let mut gathered = Gathered::default();
    for job in plan.workflow.jobs.iter().filter(|job| plan.workflow.is_top_level() && !plan.is_dormant(job)) {
        gathered.add_job(cx, plan, job);
    }
    gathered
}

impl Gathered {
    fn add_job<'a>(&mut self, cx: &Context<'a>, plan: &Plan<'a>, job: &'a Job<'a>) {
        let user = User {
            repository: repository_of(cx),
            workflow: cx.file_at(job.id.span).path.clone(),
            line: cx.line_of(job.id.span),
            job: job.id.text.to_owned(),
        };
        let (known, unknown): (Vec<_>, Vec<_>) =
            placements(cx, plan, job).into_iter().partition(|placement| placement.unresolved.is_none());
        for placement in known.into_iter().filter(|placement| !placement.label.is_empty()) {
            // A job that names a group may run on any scale set in it.
            let sets = cx.scale_sets_with(&placement.label).into_iter().filter_map(|set| set.name.as_deref());
            let labels: BTreeSet<&str> =
                sets.filter(|_| placement.label.starts_with(GROUP_PREFIX)).chain([&*placement.label]).collect();
            for label in labels {
                let (triggers, matrix) = (placement.triggers.clone(), placement.rows.clone());
                self.uses.push(Use { user: user.clone(), runner: UsedRunner::of(cx, label), triggers, matrix });
            }
        }
        let possible = cx.possible_labels(plan, job);
        self.unknown += usize::from(!unknown.is_empty() && !possible.iter().any(|it| it.is_declared));
        for it in possible {
            if !it.is_declared {
                self.possible.push((it.label, it.span, user.clone()));
                continue;
            }
            let triggers = plan.events.iter().filter(|it| !it.is_call()).map(|event| event.name.to_owned()).collect();
            self.uses.push(Use {
                user: user.clone(),
                runner: UsedRunner::of(cx, &it.label),
                triggers,
                matrix: Vec::new(),
            });
        }
        let mut sources = None;
        for run in plan.runs_of_job(job) {
            let Some(label) = run.known_label else { continue };
            let files = match main_piece(run.label()).and_then(|piece| piece.at) {
                Some(place) => &vec![place.span()],
                None => &*sources.get_or_insert_with(|| cx.sources_of_runner(plan.workflow, job)),
            };
            self.accounted.extend(files.iter().map(|span| (label.to_owned(), span.file)));
        }
    }
}
