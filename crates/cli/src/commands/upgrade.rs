//! `upgrade`: saves the config in the present format.

use anyhow::{Result, anyhow};
use osdc_analysis::Config;
use osdc_graph::{MAX_FILE_BYTES, Presence};
use osdc_report::Rewrite;

use crate::args::Global;
use crate::repository::Repository;
use crate::{Exit, output, save};

pub fn run(global: &Global) -> Result<Exit> {
    // This reads the config as it will be, so one that cannot be read is not written.
    let root = Repository::open(&[], global)?.disk.local;
    if root.presence(Config::PATH) == Presence::Missing {
        output::status("There is no config to upgrade.");
        return Ok(Exit::Clean);
    }
    let before = String::from_utf8(root.read(Config::PATH, MAX_FILE_BYTES)?)
        .map_err(|cause| anyhow!("in {}: {cause}", Config::PATH))?;
    let Some(after) = osdc_contract::upgrade(&before) else {
        output::status(&format!("{} is up to date.", Config::PATH));
        return Ok(Exit::Clean);
    };
    // The TOML writer ends each line with a line feed.
    let after = if before.contains("\r\n") { after.replace("\r\n", "\n").replace('\n', "\r\n") } else { after };
    save::save(&root, &[Rewrite { path: Config::PATH.to_owned(), before, after }])?;
    output::status(&format!("Upgraded {}.", Config::PATH));
    Ok(Exit::Clean)
}
