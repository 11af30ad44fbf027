//! Whether any runner has a label, and if not, why.

use osdc_syntax::{lower_case, nearest};

use crate::{Catalogue, Fleet, OsdcName, first_generation, is_osdc_name};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Exists,
    /// GitHub's, a partner's, or of no shape that we know.
    Unchecked,
    /// An OSDC name with no prefix, or with an EC2 one.
    MissingPrefix,
    Retired {
        since: Option<String>,
        replacement: Option<String>,
    },
    Unknown {
        flaw: LabelFlaw,
        nearest: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LabelFlaw {
    Malformed(String),
    DoubledPrefix,
    /// Nearly one of GitHub's own labels.
    MisspeltHosted,
    /// A real runner's name behind a prefix that no cluster has.
    UnknownPrefix(String),
    /// An OSDC prefix in front of another fleet's label.
    ForeignLabel(Fleet),
    /// An EC2 prefix in front of a label that has no such variant.
    ForeignPrefix,
    /// The runner exists, but only under these prefixes.
    NotUnderPrefix(Vec<String>),
    /// Well-formed, but not in the catalogue.
    Absent,
}

impl Catalogue {
    pub(crate) fn find_verdict(&self, label: &str) -> Verdict {
        let label = &*lower_case(label);
        if self.is_declared(label) {
            return Verdict::Exists;
        }
        if let Some(name) = first_generation::name_of(label) {
            let replacement =
                self.equivalents(&first_generation::to_ec2(name)).first().map(|name| self.usual_label(name));
            return if self.config.first_generation {
                Verdict::Unchecked
            } else {
                Verdict::Retired { since: None, replacement }
            };
        }
        let (prefix, name) = self.split_prefix(label);
        let unknown = |flaw, nearest: &str| Verdict::Unknown { flaw, nearest: Some(nearest.to_owned()) };
        let (inner_prefix, inner_name) = self.split_prefix(self.prefixes.strip_ec2(name));
        if is_osdc_name(name) {
            return self.judge_osdc(prefix, name);
        }
        if is_osdc_name(inner_name) && prefix.is_empty() && inner_prefix.is_empty() {
            return Verdict::MissingPrefix;
        }
        if is_osdc_name(inner_name) {
            return unknown(
                LabelFlaw::DoubledPrefix,
                &format!("{}{inner_name}", if inner_prefix.is_empty() { prefix } else { inner_prefix }),
            );
        }
        let bare = self.prefixes.strip_ec2(name);
        match Fleet::of(name, &self.prefixes) {
            Fleet::Other if name.starts_with("l-") && !prefix.is_empty() => self.judge_osdc(prefix, name),
            Fleet::Other if bare != name && Fleet::of(bare, &self.prefixes) == Fleet::Ec2 => {
                unknown(LabelFlaw::DoubledPrefix, bare)
            }
            Fleet::Other => match label
                .split_once("-l-")
                .map(|(prefix, _)| label.split_at(prefix.trim_end_matches("-rel").len() + 1))
            {
                Some((prefix, name)) if self.osdc.contains_key(name) => {
                    unknown(LabelFlaw::UnknownPrefix(prefix.to_owned()), &self.usual_label(name))
                }
                _ => crate::hosted::misspelt(label),
            },
            fleet if !prefix.is_empty() => match self.equivalents(name).first() {
                Some(equivalent) => unknown(LabelFlaw::ForeignLabel(fleet), &format!("{prefix}{equivalent}")),
                None => unknown(LabelFlaw::ForeignLabel(fleet), name),
            },
            Fleet::Ec2 => self.judge_ec2(&label[..label.len() - bare.len()], bare),
            Fleet::GitHub => crate::hosted::judge(label),
            _ => Verdict::Unchecked,
        }
    }

    fn judge_osdc(&self, prefix: &str, name: &str) -> Verdict {
        let is_offered = |name: &str| {
            let is_own_fleet = self.config.prefixes.iter().any(|own| own == prefix);
            self.osdc.get(name).is_some_and(|runner| is_own_fleet || runner.clusters.contains_key(prefix))
        };
        let whole = |name: &str| format!("{prefix}{name}");
        match (self.osdc.get(name), OsdcName::parse(name)) {
            _ if is_offered(name) => Verdict::Exists,
            _ if prefix.is_empty() => Verdict::MissingPrefix,
            (Some(runner), _) => {
                let prefixes: Vec<String> = runner.clusters.keys().cloned().collect();
                let nearest = prefixes
                    .iter()
                    .min_by_key(|prefix| **prefix != self.prefixes.usual)
                    .map(|prefix| format!("{prefix}{name}"));
                Verdict::Unknown { flaw: LabelFlaw::NotUnderPrefix(prefixes), nearest }
            }
            (None, Err(cause)) => {
                let nearest = nearest(name, self.osdc.keys().map(String::as_str).filter(|name| is_offered(name)));
                Verdict::Unknown { flaw: LabelFlaw::Malformed(cause), nearest: nearest.map(whole) }
            }
            (None, Ok(_)) if self.config.prefixes.iter().any(|own| own == prefix) => Verdict::Unchecked,
            (None, Ok(parsed)) => {
                let closest = self.closest(&parsed, is_offered).map(whole);
                match self.retired.get(name) {
                    Some(day) => Verdict::Retired { since: Some(day.clone()), replacement: closest },
                    None => Verdict::Unknown { flaw: LabelFlaw::Absent, nearest: closest },
                }
            }
        }
    }

    fn judge_ec2(&self, prefix: &str, name: &str) -> Verdict {
        let whole = |name: &str| format!("{prefix}{name}");
        match (self.ec2.get(name), self.retired.get(name)) {
            (Some(runner), _)
                if prefix.starts_with("win")
                    && !runner.variants.iter().any(|it| prefix.strip_suffix('.') == Some(it)) =>
            {
                Verdict::Unknown { flaw: LabelFlaw::ForeignPrefix, nearest: Some(name.to_owned()) }
            }
            (Some(_), _) => Verdict::Exists,
            (None, Some(day)) => {
                Verdict::Retired { since: Some(day.clone()), replacement: self.closest_ec2(name).map(whole) }
            }
            (None, None) => Verdict::Unknown { flaw: LabelFlaw::Absent, nearest: self.closest_ec2(name).map(whole) },
        }
    }

    /// The label that has all the words of `name` and the fewest others, or else the nearest in spelling.
    fn closest_ec2(&self, name: &str) -> Option<&str> {
        let labels = || self.ec2.keys().map(String::as_str);
        let has_words = |label: &&str| name.split('.').all(|word| label.split('.').any(|other| other == word));
        labels().filter(has_words).min_by_key(|label| label.len()).or_else(|| nearest(name, labels()))
    }
}
