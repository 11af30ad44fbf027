//! GitHub-hosted labels that have been retired, or are misspelt.

use crate::{LabelFlaw, Verdict};

const TABLE: &str = include_str!("../data/hosted.tsv");

/// `label` is in lower case. An organisation names its larger runners freely, so any other label may exist.
pub(crate) fn judge(label: &str) -> Verdict {
    let row = TABLE.lines().find_map(|line| line.strip_prefix(label)?.strip_prefix('\t')?.split_once('\t'));
    row.map_or_else(
        || misspelt(label),
        |(day, replacement)| Verdict::Retired {
            since: Some(day.to_owned()),
            replacement: Some(replacement.to_owned()),
        },
    )
}

/// One letter from the labels that nearly every repository uses. A further letter at the end may name a size.
pub(crate) fn misspelt(label: &str) -> Verdict {
    // No label can hold a comma, since runners are registered with a list of them.
    let bare = label.trim_end_matches([',', ';']);
    if bare.len() < label.len() {
        return Verdict::Unknown { flaw: LabelFlaw::MisspeltHosted, nearest: Some(bare.to_owned()) };
    }
    if label == "linux-latest" {
        return Verdict::Unknown { flaw: LabelFlaw::MisspeltHosted, nearest: Some("ubuntu-latest".to_owned()) };
    }
    let is_near = |real: &&str| !label.starts_with(real) && strsim::osa_distance(label, real) == 1;
    let real = ["ubuntu-latest", "windows-latest", "macos-latest"].into_iter().find(is_near);
    real.map_or(Verdict::Unchecked, |real| Verdict::Unknown {
        flaw: LabelFlaw::MisspeltHosted,
        nearest: Some(real.to_owned()),
    })
}

#[cfg(test)]
mod tests {
    use super::{TABLE, Verdict, judge};

    #[test]
    fn no_label_that_is_offered_has_a_last_day() {
        for offered in TABLE.lines().filter_map(|line| line.split('\t').nth(2)) {
            assert_eq!(judge(offered), Verdict::Unchecked, "{offered}");
        }
    }
}
