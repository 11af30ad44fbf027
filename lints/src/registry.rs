//! What a rule is. The list of them is in `rules`.

use osdc_analysis::Context;
use osdc_contract::Contract;
use osdc_flow::Plan;
use osdc_graph::File;
use osdc_report::{Finding, RuleInfo, Severity};
use osdc_syntax::nearest;

pub(crate) type Findings = Vec<Finding>;

/// What a rule is shown. It asks the context for all else.
#[derive(Clone, Copy)]
pub(crate) enum Hook {
    /// Each local file in focus.
    File(for<'a> fn(&Context<'a>, &'a File<'a>, &mut Findings)),
    /// The plan of each local workflow in focus.
    Plan(for<'a> fn(&Context<'a>, &Plan<'a>, &mut Findings)),
    /// Nothing, once, after all plans.
    Project(for<'a> fn(&Context<'a>, &mut Findings)),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RuleKind {
    /// Harms the job that it is in, so it is only a note in a job that never runs.
    Job,
    /// Stops the whole workflow from starting, wherever it is.
    Load,
    /// About something that is gone, so several of its findings may stand at one place.
    Absence,
    /// Off unless selected.
    Advice,
}

pub struct Rule {
    pub id: &'static str,
    pub group: &'static str,
    pub summary: &'static str,
    /// The worst that it reports.
    pub severity: Severity,
    pub(crate) page: &'static str,
    pub(crate) kind: RuleKind,
    pub(crate) hooks: &'static [Hook],
    /// Whether the repository has anything for its group to check.
    pub(crate) applies: fn(&Context<'_>) -> bool,
    /// The rules whose finding at the same place says nothing more, unless it is more severe.
    pub supersedes: &'static [&'static str],
    /// A YAML file that it checks, besides workflows and actions.
    pub(crate) file: Option<fn(&Contract) -> &str>,
}

impl Rule {
    pub fn is_on_by_default(&self) -> bool {
        self.kind != RuleKind::Advice
    }

    /// Its page as Markdown, without the lines that only the tests need.
    pub fn page(&self) -> String {
        let shown = self.page.lines().filter(|line| !line.starts_with("<!--"));
        let body: String = shown.map(|line| format!("{line}\n")).collect();
        format!("# {}\n\n{}", self.id, body.trim_start().replace("\n\n\n", "\n\n"))
    }
}

/// Group by group.
pub fn rules() -> impl Iterator<Item = &'static Rule> + Clone {
    crate::rules::GROUPS.into_iter().flatten()
}

/// The error offers the nearest id.
pub fn find_rule(id: &str) -> Result<&'static Rule, String> {
    rules().find(|rule| rule.id == id).ok_or_else(|| {
        let hint = match nearest(id, rules().map(|rule| rule.id)) {
            _ if rules().any(|rule| rule.group == id) => {
                "that is a group, and only a rule can be named here".to_owned()
            }
            Some(near) => format!("did you mean `{near}`?"),
            None => "`osdc-lint rules` lists them".to_owned(),
        };
        format!("there is no rule `{id}`; {hint}")
    })
}

pub fn rule_infos() -> Vec<RuleInfo> {
    let info =
        |rule: &Rule| RuleInfo { id: rule.id, summary: rule.summary, page: rule.page(), severity: rule.severity };
    rules().map(info).collect()
}
