//! How much it says that the catalogue lacks a well-formed label, given that the catalogue may be stale.

use osdc_fleet::{Fleet, Provenance};
use osdc_graph::{Origin, Remote};
use osdc_report::Finding;
use osdc_syntax::Span;

use crate::labels::{QUEUES, suggestion};
use crate::{Context, runners};

const SYNC: &str = "`osdc-lint sync` fetches today's definitions";
const RENEW: &str = "`osdc-lint sync` renews a cached copy, and `git pull` a checkout";

/// A label, or in the mapping a name, that the catalogue lacks.
struct AbsentLabel<'l> {
    span: Span,
    label: &'l str,
    name: &'l str,
    /// That no runner has it, in the words that suit its place.
    claim: String,
    /// The real one that is most like it.
    meant: Option<&'l str>,
    is_mistyped_size: bool,
}

impl Context<'_> {
    /// The finding for `label`, which is written at `span` as `shown`. All its uses in a file share one.
    pub fn absent_label(&self, span: Span, label: &str, shown: &str, nearest: Option<&str>) -> Finding {
        let (catalogue, label) = (self.catalogue, &label.to_ascii_lowercase());
        let ((prefix, name), fleet) = (catalogue.split_prefix(label), catalogue.fleet(label));
        let slip = catalogue.mistyped_size(name).map(|real| format!("{prefix}{real}"));
        let is_whole = shown.eq_ignore_ascii_case(label);
        let absence = AbsentLabel {
            span,
            label,
            name,
            claim: format!(
                "{} `{shown}`",
                if is_whole { "no runner has the label" } else { "no OSDC runner is named" }
            ),
            meant: slip.as_deref().or(nearest).map(|it| if is_whole { it } else { catalogue.split_prefix(it).1 }),
            is_mistyped_size: slip.is_some(),
        };
        let source = if fleet == Fleet::Osdc { &catalogue.osdc_source } else { &catalogue.ec2_source };
        let finding = match (source, runners::origin(self.project, self.contract, fleet)) {
            (Provenance::BuiltIn(date), _) => absence.in_table(date),
            (Provenance::Definitions, Origin::Remote(remote)) => absence.in_copy(self, &remote),
            (Provenance::Definitions, Origin::Local) => {
                Finding::error(span, &absence.claim).consequence(QUEUES).help(suggestion(absence.meant))
            }
        };
        finding.one_a_file_for(name)
    }
}

impl AbsentLabel<'_> {
    fn unless_newer(&self, finding: Finding, renewal: &str) -> Finding {
        let finding = finding.consequence(format!("unless the label is newer than that, {QUEUES}"));
        finding.help(format!("if it is new, {renewal}; otherwise {}", suggestion(self.meant)))
    }

    fn in_table(&self, date: &str) -> Finding {
        let lacks = format!("`{}` is not in the built-in catalogue of {date}", self.name);
        let finding = match self.is_mistyped_size {
            true => Finding::warning(self.span, format!("{lacks}, and is one digit from a size that is")),
            false => Finding::note(self.span, lacks),
        };
        self.unless_newer(finding, SYNC)
    }

    fn in_copy(&self, cx: &Context<'_>, remote: &Remote) -> Finding {
        let day = cx.project.sources().day_of(remote);
        let copy = format!(
            "the copy of {}{}",
            remote.repo,
            day.as_ref().map(|day| format!(" from {day}")).unwrap_or_default()
        );
        if cx.catalogue.is_newer_than_copy(self.label, day.as_deref()) {
            let finding = Finding::note(
                self.span,
                format!("`{}` is in the built-in catalogue, but not yet in {copy}", self.name),
            );
            return finding.consequence("what the copy says of other runners may be out of date too").help(RENEW);
        }
        self.unless_newer(Finding::error(self.span, format!("{} in {copy}", self.claim)), RENEW)
    }
}
