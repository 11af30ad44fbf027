//! Each run's label with the catalogue's verdict on it, for the rules that each report one kind of verdict.

use std::collections::BTreeSet;

use osdc_fleet::Verdict;
use osdc_flow::{HopKind, Host, Plan, Run, Source, Text};
use osdc_graph::Job;
use osdc_report::{Finding, Intent, Safety};
use osdc_syntax::Span;
use osdc_syntax::yaml::{Node, Place};

use crate::Context;
use crate::evidence::{Evidence, key_span, main_piece};
use crate::playbook::lanes;

pub const QUEUES: &str = "no runner picks the job up, and it queues until GitHub gives up after a day";

/// The help for a label that no runner has.
pub fn suggestion(meant: Option<&str>) -> String {
    meant.map_or("`osdc-lint label` lists the labels that exist".to_owned(), |it| format!("did you mean `{it}`?"))
}

pub struct BadLabel<'p, 'a> {
    pub run: &'p Run<'a>,
    pub text: Text<'a>,
    pub verdict: Verdict,
}

/// The labels that no runner has, unless another mistake accounts for that.
pub fn bad_labels<'p, 'a>(cx: &Context<'a>, plan: &'p Plan<'a>) -> Vec<BadLabel<'p, 'a>> {
    let real = plan
        .runs
        .iter()
        .filter(|run| !run.scenario.is_assumed() && !run.scenario.is_speculative() && run.host != Host::ScaleSet);
    let judged = real.filter_map(|run| Some(BadLabel { run, text: run.label(), verdict: judge(cx, run.known_label?) }));
    // Rows and scenarios that have one label from one place, for one job, would give one finding.
    let mut seen = BTreeSet::new();
    let mut is_new = move |it: &BadLabel<'p, 'a>| {
        let place = main_piece(it.text).and_then(|piece| piece.at).map(|at| (at.scalar.span, at.range));
        seen.insert((it.run.leg.top().job.index, place, it.text.shown(), it.run.scenario.is_every_run()))
    };
    let bad = judged.filter(move |it| {
        !matches!(it.verdict, Verdict::Exists | Verdict::Unchecked)
            && is_new(it)
            && !lanes::is_mixed(cx, plan, it.run.leg.top().job)
    });
    bad.collect()
}

/// A replacement that brings a prefix of its own gets the one that this repository uses.
fn judge(cx: &Context<'_>, label: &str) -> Verdict {
    match cx.catalogue.judge(label) {
        Verdict::Retired { since: None, replacement: Some(new) } => {
            let replacement = Some(format!("{}{}", cx.usual_prefix(), cx.catalogue.split_prefix(&new).1));
            Verdict::Retired { since: None, replacement }
        }
        verdict => verdict,
    }
}

impl<'a> BadLabel<'_, 'a> {
    /// Its name comes from the mapping, which is where a wrong one must be mended.
    pub fn is_mapped(&self) -> bool {
        self.text.pieces.iter().any(|piece| piece.source == Source::Mapped)
    }

    /// Where the name was written.
    pub fn name_span(&self, cx: &Context<'a>) -> Span {
        cx.blame(self.run.leg, main_piece(self.text))
    }

    /// Where the prefix was passed, if the name is a callee's own. Otherwise the two are joined where the name is.
    pub fn prefix_span(&self, cx: &Context<'a>) -> Span {
        let name = self.name_span(cx);
        let hops = self.text.pieces.first().map(|prefix| prefix.trail.hops()).unwrap_or_default();
        let passed = hops.iter().find(|hop| hop.kind == HopKind::Input && cx.is_local(hop.span));
        passed.map(|hop| hop.span).filter(|passed| passed.file != name.file).unwrap_or(name)
    }

    pub fn complete(&self, finding: Finding) -> Finding {
        let arrival = format!("runs on `{}`", self.text);
        let runs_on = key_span(self.run.leg.job, &["runs-on"]);
        finding
            .following(main_piece(self.text), runs_on, arrival)
            .in_run(self.run, self.run.scenario)
            .consequence(QUEUES)
    }

    /// Offers to write `label` instead, with all its uses, keeping a prefix that comes from elsewhere.
    pub fn rewrite(&self, cx: &Context<'a>, finding: Finding, safety: Safety, label: &str) -> Finding {
        let whole = self.text.sole_place().map(|place| (place, label));
        let part = || {
            let name = self.text.pieces.iter().rfind(|piece| !piece.text.is_empty())?;
            let shown = self.text.shown();
            Some((name.at?, label.strip_prefix(shown.strip_suffix(name.text)?)?))
        };
        let Some((place, text)) = whole.or_else(part) else { return finding };
        let mut places = vec![place];
        for mention in self.run.leg.upward().flat_map(|leg| cx.other_mentions(leg.job, place, place.text())) {
            places.extend(
                (mention.scalar.span.file == place.scalar.span.file && !places.contains(&mention)).then_some(mention),
            );
        }
        let edits = places.into_iter().map(|place| cx.editor_at(place.scalar.span).replace_part(place, text));
        let intent = Intent::Renames(vec![(self.text.to_string(), label.to_owned())]);
        finding.fix(safety, format!("use `{label}`"), edits).intending(intent)
    }
}

impl<'a> Context<'a> {
    /// The OSDC names that take the place of an EC2 label: PyTorch's own choice if that exists, or else those of its size.
    pub fn replacements(&self, ec2_label: &str) -> Vec<&'a str> {
        let listed =
            self.contract.migration.labels.get(ec2_label).filter(|name| self.catalogue.osdc.contains_key(*name));
        listed.map_or_else(|| self.catalogue.equivalents(ec2_label), |name| vec![name])
    }

    /// Where else a label that is written at `source` for `job` is named: in an `exclude`, a condition, a script, or
    /// a list of options.
    pub fn other_mentions(&self, job: &Job<'a>, source: Place<'a>, label: &str) -> Vec<Place<'a>> {
        let span = source.scalar.span;
        // Nothing else can read what stands right where it is used.
        let direct = job.runs_on.into_iter().chain(job.with.into_iter().flat_map(Node::entries).map(|it| it.value));
        let is_read = !direct.into_iter().any(|node| node.span().contains(span));
        let mut holders: Vec<Node<'a>> =
            job.node.entries().iter().filter(|it| is_read && !it.key.is("name")).map(|it| it.value).collect();
        let interfaces =
            self.file_at(span).workflow().into_iter().flat_map(|it| it.dispatch.iter().chain(&it.interface));
        let lists = interfaces
            .flat_map(|it| &it.inputs)
            .map(|input| input.node)
            .chain(self.job_at(span).and_then(|it| it.matrix));
        holders.extend(lists.filter(|node| node.span().contains(span)));
        let (label, mut places) = (label.to_ascii_lowercase(), Vec::new());
        let is_word = |c: char| c.is_alphanumeric() || matches!(c, '.' | '-' | '_');
        for holder in holders {
            holder.each_scalar(&mut |scalar| {
                if scalar.text.len() < label.len() {
                    return;
                }
                let text = scalar.text.to_ascii_lowercase();
                let ranges = text.match_indices(&label).map(|(start, _)| start..start + label.len());
                let whole =
                    ranges.filter(|it| !text[..it.start].ends_with(is_word) && !text[it.end..].starts_with(is_word));
                places.extend(whole.map(|range| scalar.at(range.into())));
            });
        }
        places
    }
}
