//! `status`.

use anyhow::{Result, ensure};
use osdc_analysis::Context;
use osdc_edit::JobKey;
use osdc_flow::Plan;
use osdc_migrate::{MoveVerdict, Playbook, Verdicts};
use osdc_survey::{Move, Outlook, Status};

use super::gaps::Gaps;
use super::migrate::usual_labels;
use super::organisation;
use crate::args::{self, Global, StatusFormat};
use crate::repository::Repository;
use crate::{Exit, output};

pub fn run(arguments: &args::StatusArgs, global: &Global) -> Result<Exit> {
    let paths = arguments.path.as_slice();
    let (repository, mut gaps) = if arguments.all {
        organisation::open(paths, global)?
    } else {
        (Repository::open(paths, global)?, Gaps::default())
    };
    let status = match (arguments.all, arguments.format) {
        (true, _) => of_all(&repository, &mut gaps),
        (false, StatusFormat::Html) => Status::overview(vec![checked(&repository, &mut gaps)], Vec::new()),
        (false, _) => checked(&repository, &mut gaps),
    };
    let text = match arguments.format {
        _ if status.is_empty() => String::new(),
        StatusFormat::Table => status.table(),
        StatusFormat::Json => status.json(),
        StatusFormat::Html => status.html(),
    };
    output::results(&text, None)?;
    gaps.tell();
    let root = repository.root().display();
    ensure!(!status.is_empty(), "there is no job to count in `{root}`; run this in a repository with workflows");
    Ok(Exit::Clean)
}

fn checked(repository: &Repository, gaps: &mut Gaps) -> Status {
    let verdicts = osdc_migrate::verdicts(&repository.disk, &repository.setup, &usual_labels(repository));
    Context::with(&repository.disk, &repository.setup, |cx| {
        gaps.add(Gaps::of(cx, repository));
        cx.with_plans(|cx, plans| count(cx, plans, repository, &verdicts))
    })
}

fn of_all(repository: &Repository, gaps: &mut Gaps) -> Status {
    let forecast = |cx: &Context<'_>, repository: &Repository| {
        let labels = usual_labels(repository);
        cx.with_plans(|cx, plans| count(cx, plans, repository, &osdc_migrate::forecasts(cx, plans, &labels)))
    };
    let of_own = |cx: &Context<'_>| (forecast(cx, repository), Gaps::of(cx, repository));
    let ((own, own_gaps), (others, other_gaps)) = rayon::join(
        || Context::with(&repository.disk, &repository.setup, of_own),
        || organisation::ask_others(repository, forecast),
    );
    gaps.add(own_gaps);
    gaps.add(other_gaps);
    Status::overview([own].into_iter().chain(others).collect(), gaps.skipped.clone())
}

fn count<'a>(cx: &Context<'a>, plans: &[Plan<'a>], repository: &Repository, verdicts: &Verdicts) -> Status {
    let outlook_of = |path: &str, job: &str| {
        verdicts.get(&JobKey { path: path.to_owned(), job: Some(job.to_owned()) }).map(outlook).unwrap_or_default()
    };
    Status::new(cx, plans, &|file| repository.wants(file), &outlook_of)
}

fn outlook(verdict: &MoveVerdict) -> Outlook {
    let to_move = |(playbook, path): &(Playbook, String)| Move { playbook: playbook.name(), workflow: path.clone() };
    Outlook { blockers: verdict.reasons.clone(), moves: verdict.moves.iter().map(to_move).collect() }
}
