//! The runner determinator, which picks a fleet for each run.

use osdc_contract::{Contract, Names};
use osdc_graph::{Interface, Job};
use osdc_syntax::lower_case;

use crate::engine::DimensionKey;
use crate::scenario::DimensionKind;
use crate::{Engine, Era, Hole, Hop, HopKind, Leg, Mode, Piece, Source, Value};

/// It is known by its interface, since its file and its job go by many names.
pub fn is_determinator(interface: &Interface<'_>, names: &Names) -> bool {
    interface.output(&names.picked_prefix).is_some() && interface.has_input(&names.checked_experiments)
}

/// The experiments that one call of the determinator considers.
#[derive(Clone, Debug)]
pub struct Experiments {
    /// Absent if an expression makes the list.
    pub checked: Option<Vec<String>>,
    pub opted_out: Vec<String>,
    /// The one that is considered when there is no list.
    default: String,
}

impl Experiments {
    pub fn of(call: &Job<'_>, contract: &Contract) -> Self {
        let list = |input: &str| match call.input(input).filter(|entry| !entry.value.is_null()) {
            Some(entry) => {
                let names = entry.value.literal()?.split(',').map(str::trim).filter(|name| !name.is_empty());
                Some(names.map(String::from).collect())
            }
            None => Some(Vec::new()),
        };
        Self {
            checked: list(&contract.names.checked_experiments),
            opted_out: list(&contract.names.skipped_experiments).unwrap_or_default(),
            default: contract.determinator.default_experiment.clone(),
        }
    }

    /// A list that is not empty replaces the default one. Opting out beats both.
    pub fn considers(&self, name: &str) -> bool {
        let is_checked =
            |list: &Vec<String>| if list.is_empty() { name == self.default } else { list.iter().any(|it| it == name) };
        self.checked.as_ref().is_none_or(is_checked) && !self.opted_out.iter().any(|it| it == name)
    }
}

/// The outputs that move together.
struct FleetChoice<'a> {
    description: String,
    prefix: &'a str,
    use_arc: &'static str,
}

impl<'a> Engine<'a> {
    pub(crate) fn determinator_output(&mut self, call: Leg<'a>, interface: &Interface<'a>, name: &'a str) -> Value<'a> {
        let (name, prefix) = (self.arena.str(&lower_case(name)), |text| Piece::new(text, Source::Prefix, None));
        let contract @ Contract { names, .. } = self.world.contract;
        let piece = match (name, name.strip_suffix(&names.picked_prefix).and_then(|it| it.strip_suffix('-'))) {
            _ if name == names.hash => Piece::hole(Hole::Hash),
            _ if name == names.picked_prefix => prefix(self.outcome(call, interface).prefix),
            _ if name == names.lane => Piece::computed(self.outcome(call, interface).use_arc),
            (_, Some("scale-config")) => prefix(self.side_prefix(call, name, &["", "wincanary.", "wincanarylf."])),
            (_, Some(experiment)) if Experiments::of(call.job, contract).considers(experiment) => {
                prefix(self.side_prefix(call, name, &["", self.arena.str(&format!("{experiment}-"))]))
            }
            (_, Some(_)) => prefix(""),
            _ => Piece::hole(Hole::Script),
        };
        let hop = Hop { kind: HopKind::Determinator, name, span: call.job.id.span };
        Value::pieces(&self.arena, &[piece]).via(&self.arena, hop)
    }

    fn side_prefix(&mut self, call: Leg<'a>, output: &'a str, prefixes: &[&'a str]) -> &'a str {
        let describe = |prefix: &&str| if prefix.is_empty() { "empty".to_owned() } else { format!("`{prefix}`") };
        prefixes[self.pick(DimensionKey::Named(call.frame.route, call.job.index, output), || {
            (DimensionKind::Choice, format!("`{output}` is"), prefixes.iter().map(describe).collect())
        })]
    }

    fn outcome(&mut self, call: Leg<'a>, interface: &Interface<'a>) -> FleetChoice<'a> {
        let contract @ Contract { prefixes, determinator, .. } = self.world.contract;
        let (osdc, default) = (&determinator.osdc_experiment, &determinator.default_experiment);
        let (era, experiments) = (Era::of(interface, &contract.names), Experiments::of(call.job, contract));
        let (meta, lf_ec2) = if self.world.is_canary() {
            (&*prefixes.canary, &*prefixes.foundation_ec2_canary)
        } else {
            (&*prefixes.usual, &*prefixes.foundation_ec2)
        };
        let outcome =
            |description: &str, prefix, use_arc| FleetChoice { description: description.to_owned(), prefix, use_arc };
        let lf = experiments.considers(default);
        let assumed = era == Era::DialUp && !experiments.considers(osdc) && self.is_arc_meant(call);
        let arc = era == Era::DialUp && experiments.considers(osdc) || assumed;
        let possible = match era {
            Era::OsdcOnly => vec![
                (true, outcome("Meta", meta, "")),
                (lf, outcome(&format!("`{default}`"), &prefixes.foundation, "")),
            ],
            Era::Ec2 | Era::DialUp => vec![
                (arc, outcome(&format!("`{osdc}`"), meta, "true")),
                (true, outcome("no experiment", "", "false")),
                (era == Era::DialUp, outcome("its fallback", "", "")),
                (lf, outcome(&format!("`{default}`"), lf_ec2, "false")),
            ],
        };
        let mut outcomes: Vec<FleetChoice<'a>> =
            possible.into_iter().filter_map(|(is, outcome)| is.then_some(outcome)).collect();
        let option = self.pick(DimensionKey::Named(call.frame.route, call.job.index, ""), || {
            let kind = if assumed { DimensionKind::ChoiceWithAssumed(0) } else { DimensionKind::Choice };
            (kind, "the determinator picks".to_owned(), outcomes.iter().map(|it| it.description.to_owned()).collect())
        });
        outcomes.swap_remove(option)
    }

    /// A workflow that reads the lane means to run on OSDC at times.
    fn is_arc_meant(&self, call: Leg<'a>) -> bool {
        let reads =
            call.frame.workflow.jobs.iter().flat_map(|job| job.references).filter_map(|it| it.output_of("needs"));
        self.world.mode == Mode::Intended
            && reads
                .into_iter()
                .any(|(job, output)| job.is(call.job.id.text) && output.is(&self.world.contract.names.lane))
    }
}
