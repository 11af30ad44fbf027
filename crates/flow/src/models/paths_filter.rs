//! dorny/paths-filter, which holds the changed files against named lists of globs.
//!
//! With `filters: "docs: ['**/*.md']"` and a change to `a/b.md`, the output `docs` is `true`, `docs_count` is `1`,
//! and `changes` is `["docs"]`.

use osdc_graph::{MAX_FILE_BYTES, Origin};
use osdc_syntax::FileId;
use osdc_syntax::yaml::{self, Node};

use crate::site::Site;
use crate::{ChangedFile, Engine, StepPath, Truth, Value};

impl<'a> Engine<'a> {
    /// Nothing unless the changed files are known, and settle it.
    pub(super) fn paths_filter_output(
        &mut self,
        site: Site<'a>,
        path: &'a StepPath<'a>,
        name: &str,
    ) -> Option<Value<'a>> {
        let files = self.world.filter.changes()?;
        let filters = self.filters(site, path)?.entries();
        let needs_every = match &*self.action_input(site, path, "predicate-quantifier").text(&self.arena).known()? {
            "" | "some" => false,
            "every" => true,
            _ => return None,
        };
        self.spend(files.len() * filters.len() / 8);
        let verdicts = |rules: Node<'a>| files.iter().map(move |file| matches(rules, file, needs_every));
        let has_match = |rules| decided(verdicts(rules).max().unwrap_or(Truth::No));
        let rules_of = |name: &str| filters.iter().find(|filter| filter.key.is(name)).map(|filter| filter.value);
        let text = |text: &str| Value::computed(&self.arena, self.arena.str(text));
        if let Some(rules) = rules_of(name) {
            return Some(text(&has_match(rules)?.to_string()));
        }
        if let Some(filter) = name.strip_suffix("_count") {
            let count: Option<usize> = verdicts(rules_of(filter)?).map(|it| decided(it).map(usize::from)).sum();
            return Some(text(&count?.to_string()));
        }
        if name != "changes" {
            return None;
        }
        let mut names = Vec::new();
        for filter in filters {
            if has_match(filter.value)? {
                names.push(serde_json::Value::from(filter.key.text));
            }
        }
        Some(text(&serde_json::Value::from(names).to_string()))
    }

    /// The input is YAML, or else the path of a file that is.
    fn filters(&mut self, site: Site<'a>, path: &'a StepPath<'a>) -> Option<Node<'a>> {
        let mut text = self.action_input(site, path, "filters").text(&self.arena).known()?.into_owned();
        if !text.contains(['\n', ':']) {
            let bytes =
                self.world.project.sources().read(&Origin::Local, &osdc_graph::normalize(&text)?, MAX_FILE_BYTES);
            text = osdc_syntax::decode(bytes.ok()?).ok()?.0;
        }
        yaml::parse(&self.arena, FileId::default(), self.arena.str(&text), "").ok()?.root
    }
}

fn decided(truth: Truth) -> Option<bool> {
    (truth != Truth::Maybe).then_some(truth == Truth::Yes)
}

/// A rule is a glob, a list of rules, or globs for some statuses, as in `added|modified: src/**`.
fn matches(rule: Node<'_>, file: &ChangedFile, needs_every: bool) -> Truth {
    if let Some(glob) = rule.text() {
        // Groups such as `!(a|b)` are beyond our matcher.
        return if glob.contains('(') { Truth::Maybe } else { fast_glob::glob_match(glob, &file.path).into() };
    }
    let by_status = rule.entries().iter().map(|entry| {
        let is_listed =
            |status: &str| entry.key.text.split('|').any(|listed| listed.trim().eq_ignore_ascii_case(status));
        let has_status = file.status.map_or(Truth::Maybe, |status| is_listed(status.as_str()).into());
        has_status.min(matches(entry.value, file, false))
    });
    let all = rule.items().iter().map(|item| matches(*item, file, needs_every)).chain(by_status);
    if needs_every { all.min().unwrap_or(Truth::Yes) } else { all.max().unwrap_or(Truth::No) }
}
