//! What the scale sets at hand say of a label.

use std::collections::BTreeSet;

use osdc_contract::RunnerFact;
use osdc_fleet::scale_sets::{Audience, GROUP_PREFIX, ScaleSet};
use osdc_fleet::{Fleet, Verdict};
use osdc_flow::{GENERIC_LABELS, Host, Run};
use osdc_syntax::{Span, same_but_for_digits};

use crate::{Context, scale_set_search};

/// Why a label is taken to be that of no runner.
pub enum Stray<'a> {
    /// It is one slip from this one, which is defined at that place unless the config names it.
    Slip(&'a str, Option<Span>),
    /// A scale set of the base commit had it.
    Removed,
    /// The repository has scale sets of its own, with these names.
    NotOwn(Vec<&'a str>),
}

fn is_slip(label: &str, real: &str) -> bool {
    real.len() > 4 && strsim::osa_distance(label, real) == 1 && !same_but_for_digits(label, real)
}

impl<'a> Context<'a> {
    pub fn scale_sets_with(&self, label: &str) -> Vec<&'a ScaleSet> {
        self.literal_world().scale_sets_with(&label.to_ascii_lowercase())
    }

    /// The fleet by the label's shape, unless it is a scale set's.
    pub fn fleet_of(&self, label: &str) -> Fleet {
        match self.literal_world().host_of(&label.to_ascii_lowercase()).0 {
            Host::ScaleSet => Fleet::Arc,
            _ => self.catalogue.fleet(label),
        }
    }

    /// What a job on the label gets, in a few words. A label that no runner has gets nothing, whatever its name says.
    pub fn machine_of(&self, label: &str) -> Option<String> {
        let label = &label.to_ascii_lowercase();
        if self.fleet_of(label) == Fleet::Arc {
            let kinds: BTreeSet<String> = self.scale_sets_with(label).iter().map(|set| set.describe()).collect();
            let listed = || Some(self.catalogue.listed_pod(label)?.mode?.as_str().to_owned());
            return Some(Vec::from_iter(kinds).join(" or ")).filter(|text| !text.is_empty()).or_else(listed);
        }
        let may_exist = matches!(self.catalogue.judge(label), Verdict::Exists | Verdict::Unchecked);
        self.catalogue.hardware(label).filter(|_| may_exist).map(|hardware| hardware.to_string())
    }

    /// The image of the runner's own container, for a run whose steps are there and that has all in that image.
    pub fn runners_image(&self, run: &Run<'a>) -> Option<&'a str> {
        let is_in_runner = run.host == Host::ScaleSet && run.image.is_none() && !run.has(RunnerFact::NeedsContainer);
        let sets = self.scale_sets_with(run.known_label.filter(|_| is_in_runner)?);
        let image = sets.first()?.image.as_deref()?;
        sets.iter().all(|set| set.is_as_built && set.image.as_deref() == Some(image)).then_some(image)
    }

    pub fn stray_label(&self, run: &Run<'a>) -> Option<Stray<'a>> {
        let label =
            run.known_label.filter(|label| run.host == Host::Other && self.catalogue.may_be_scale_set(label))?;
        if self.catalogue.judge(label) != Verdict::Unchecked {
            return None;
        }
        let (sets, name) = (self.scale_sets, self.project.name.as_ref().map(|name| name.as_str()));
        let serving = || sets.all.iter().filter(move |set| set.may_serve(name));
        if self.base.is_some_and(|base| base.had_scale_set(label)) && sets.are_all_named(name) {
            return Some(Stray::Removed);
        }
        let config = &self.catalogue.config;
        let listed =
            config.labels.iter().chain(config.pods.iter().map(|pod| &pod.name)).filter(|it| !it.ends_with('*'));
        let defined = serving().flat_map(|set| set.labels().map(|own| (own, Some(set.span))));
        let mut known = defined.chain(listed.map(|own| (own.as_str(), None)));
        if let Some((meant, span)) = known.find(|(own, _)| is_slip(label, &own.to_ascii_lowercase())) {
            return Some(Stray::Slip(meant, span));
        }
        // A runner that is set up by hand has `self-hosted` among its labels, and no scale set has.
        let is_other_kind =
            run.labels.iter().any(|it| GENERIC_LABELS.contains(&it.shown().to_ascii_lowercase().as_str()))
                || label.starts_with(GROUP_PREFIX)
                || self.contract.runners.scale_sets.vendors.iter().any(|start| label.starts_with(start));
        let has_own = name.is_some() && serving().any(|set| matches!(set.scope, Audience::Repository(_)));
        let is_named = || scale_set_search::is_named(self.project, self.contract, label);
        if !has_own || is_other_kind || !sets.are_all_named(name) || self.digests.deployed_labels.get(label, is_named) {
            return None;
        }
        Some(Stray::NotOwn(serving().flat_map(ScaleSet::labels).collect()))
    }
}
