//! The shape of `data/tools.toml`.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Tools {
    pub python_calls: Vec<PythonCall>,
    pub plain_builders: Vec<String>,
    pub pod: Vec<String>,
    pub aws_variables: Vec<String>,
    pub system_variables: Vec<String>,
    pub ambient_variables: Vec<String>,
    pub aws_folder: String,
    pub settings: Vec<ToolSetting>,
    pub thread_count: String,
    pub role_without_token: Vec<String>,
    pub install_words: Vec<String>,
    pub install_marks: Vec<String>,
    pub output_options: Vec<String>,
    pub options_with_values: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Pod {
    pub shared_memory_gib: u32,
    pub variables: BTreeMap<String, String>,
    pub lost_options: Vec<String>,
    pub error_pages: ErrorPages,
}

/// What OSDC's hook takes for the answer to a failed request.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ErrorPages {
    shortest: usize,
    /// In any letter case.
    tags: Vec<String>,
    /// Each is the name of a JSON member, and how its value starts.
    members: Vec<(String, String)>,
    exempt_ending: String,
}

impl ErrorPages {
    /// False only if the text surely holds no mark.
    pub fn may_be_in(&self, text: &str) -> bool {
        let starts_tag = |(at, _): (usize, &str)| self.tags.iter().any(|tag| starts_alike(&text[at..], tag.trim_end()));
        text.match_indices('<').any(starts_tag) || text.contains("message") || text.contains("documentation_url")
    }

    /// Where the value of a variable has a mark, and which.
    pub fn find(&self, name: &str, value: &str) -> Option<(usize, &str)> {
        if value.len() < self.shortest || name.ends_with(&self.exempt_ending) {
            return None;
        }
        let spaced = value.replace(['\n', '\t'], " ");
        let tag_at = |(at, _): (usize, &str)| {
            Some((at, self.tags.iter().find(|tag| starts_alike(&spaced[at..], tag))?.trim_end()))
        };
        let member = self.members.iter().find_map(|(key, start)| {
            let key = format!("\"{key}\"");
            let is_it = |at: &usize| {
                value[at + key.len()..]
                    .trim_start()
                    .strip_prefix(':')
                    .is_some_and(|it| it.trim_start().starts_with(start))
            };
            Some((value.match_indices(&key).map(|(at, _)| at).find(is_it)?, start.trim_matches('"')))
        });
        spaced.match_indices('<').find_map(tag_at).or(member)
    }
}

fn starts_alike(text: &str, start: &str) -> bool {
    text.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start))
}

/// A setting of a program that meets a need.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolSetting {
    pub name: String,
    /// How the path of the file that holds it ends.
    pub file: String,
    pub gives: crate::Need,
}

/// Calls in Python that have a need.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct PythonCall {
    #[serde(default)]
    pub is: Vec<String>,
    /// Packages whose import has the need.
    #[serde(default)]
    pub imports: Vec<String>,
    pub needs: crate::Need,
    #[serde(default)]
    pub unless_mentions: Vec<String>,
    #[serde(default)]
    pub unless_keywords: Vec<String>,
    #[serde(default)]
    pub indirect: bool,
}

impl Pod {
    /// Whether a pod has this much shared memory. Gives nothing unless `size` is one that Docker reads, such as `8g` or
    /// `512MB`.
    pub fn has_shared_memory(&self, size: &str) -> Option<bool> {
        let size = size.to_ascii_lowercase();
        let number = size.trim_end_matches(char::is_alphabetic);
        let power = size[number.len()..].chars().next().map_or(Some(0), |unit| "bkmgt".find(unit))?;
        let gibibytes = number.parse::<f64>().ok()? * 1024_f64.powi(power as i32 - 3);
        Some(gibibytes <= f64::from(self.shared_memory_gib))
    }
}
