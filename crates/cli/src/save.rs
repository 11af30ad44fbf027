//! Writes rewritten files, each in one step.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use osdc_report::Rewrite;
use tempfile::NamedTempFile;

use crate::sources::Folder;

/// Nothing is written unless every file can be.
pub fn save(root: &Folder, rewrites: &[Rewrite]) -> Result<()> {
    let stage = |rewrite: &Rewrite| {
        stage(root, rewrite).with_context(|| format!("cannot write `{}`, so no file was changed", rewrite.path))
    };
    for (staged, target) in rewrites.iter().map(stage).collect::<Result<Vec<_>>>()? {
        staged.persist(&target).with_context(|| format!("cannot replace `{}`", target.display()))?;
    }
    Ok(())
}

/// The new text beside the file that it will replace. For a link, that is the link's target.
fn stage(root: &Folder, rewrite: &Rewrite) -> Result<(NamedTempFile, PathBuf)> {
    let (target, metadata) = root.locate(&rewrite.path)?;
    ensure!(!metadata.permissions().readonly(), "it is read-only");
    let mut staged = NamedTempFile::new_in(target.parent().unwrap_or(Path::new(".")))?;
    staged.write_all(rewrite.after.as_bytes())?;
    staged.as_file().set_permissions(metadata.permissions())?;
    staged.as_file().sync_all()?;
    ensure!(fs::read(&target)? == rewrite.before.as_bytes(), "it has changed since it was read; run the command again");
    Ok((staged, target))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use osdc_report::Rewrite;

    use crate::sources::Folder;

    #[test]
    fn a_file_that_changed_meanwhile_stops_every_write() {
        let root = tempfile::tempdir().unwrap();
        fs::write(root.path().join("a"), "old").unwrap();
        fs::write(root.path().join("b"), "typed since").unwrap();
        let rewrites = ["a", "b"].map(|path| Rewrite { path: path.into(), before: "old".into(), after: "new".into() });
        let error = super::save(&Folder::open(root.path()).unwrap(), &rewrites).unwrap_err();
        assert!(format!("{error:#}").contains("changed since it was read"));
        assert_eq!(["a", "b"].map(|path| fs::read_to_string(root.path().join(path)).unwrap()), ["old", "typed since"]);
        assert_eq!(fs::read_dir(root.path()).unwrap().count(), 2);
    }
}
