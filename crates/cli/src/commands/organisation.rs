//! Asks one question of each repository of the organisation.

use anyhow::{Result, ensure};
use osdc_analysis::Context;
use osdc_survey::Skipped;
use rayon::prelude::*;

use super::gaps::Gaps;
use crate::args::Global;
use crate::repository::Repository;

/// Opens this repository. A folder of `--with` that is not there is one more that cannot be read, and no error.
pub fn open(paths: &[std::path::PathBuf], global: &Global) -> Result<(Repository, Gaps)> {
    let (with, absent): (Vec<_>, Vec<_>) = global.with.iter().cloned().partition(|(_, folder)| folder.is_dir());
    let mut gaps = Gaps::default();
    for (name, folder) in absent {
        gaps.skipped
            .push(Skipped { repository: name.to_string(), reason: format!("`{}` is no folder", folder.display()) });
    }
    Ok((Repository::open(paths, &Global { with, ..global.clone() })?, gaps))
}

/// The answers of all but this one, in the order of their names.
pub fn ask_others<T: Send>(
    own: &Repository,
    question: impl Fn(&Context<'_>, &Repository) -> T + Sync,
) -> (Vec<T>, Gaps) {
    let ask = |name| {
        let member = own.open_member(name)?;
        Context::with(&member.disk, &member.setup, |cx| {
            ensure!(!cx.all_workflows().is_empty(), "it has no readable workflow");
            Ok((question(cx, &member), Gaps::of(cx, &member)))
        })
    };
    let names = own.member_names();
    let mut outcomes: Vec<(_, Result<_>)> = names.iter().par_bridge().map(|name| (name, ask(name))).collect();
    outcomes.sort_by_key(|(name, _)| *name);
    let (mut answers, mut gaps) = (Vec::new(), Gaps::default());
    for (name, outcome) in outcomes {
        match outcome {
            Ok((answer, own)) => {
                answers.push(answer);
                gaps.add(own.under(name.as_str()));
            }
            Err(error) => gaps.skipped.push(Skipped { repository: name.to_string(), reason: format!("{error:#}") }),
        }
    }
    (answers, gaps)
}
