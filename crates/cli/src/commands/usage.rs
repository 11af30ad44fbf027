//! `usage`.

use anyhow::{Error, Result};
use osdc_analysis::Context;
use osdc_survey::{Inventory, Users};

use super::gaps::Gaps;
use super::organisation;
use crate::args::{Global, UsageArgs, UsageFormat};
use crate::repository::Repository;
use crate::{Exit, output};

pub fn run(arguments: &UsageArgs, global: &Global) -> Result<Exit> {
    let (repository, mut gaps) = organisation::open(&[], global)?;
    let of_own =
        |cx: &Context<'_>| (Inventory::of(cx, arguments.subject.as_deref()), Users::of(cx), Gaps::of(cx, &repository));
    let ((inventory, mut users, own_gaps), (others, other_gaps)) =
        rayon::join(|| Context::with(&repository.disk, &repository.setup, of_own), || users_elsewhere(&repository));
    users.add(others);
    gaps.add(own_gaps);
    gaps.add(other_gaps);
    let text = match arguments.format {
        UsageFormat::Table => users.table(&inventory),
        UsageFormat::Json => users.json(&inventory, &gaps.skipped),
    };
    output::results(&text.map_err(Error::msg)?, None)?;
    users.doubt().inspect(|doubt| output::status(doubt));
    gaps.tell();
    Ok(Exit::Clean)
}

pub fn users_elsewhere(repository: &Repository) -> (Users, Gaps) {
    let (each, gaps) = organisation::ask_others(repository, |cx, _| Users::of(cx));
    let mut all = Users::default();
    each.into_iter().for_each(|users| all.add(users));
    (all, gaps)
}
