//! The runner determinator, which picks a fleet for each run.

use osdc_graph::{Interface, Job};

use crate::engine::VariableKey;
use crate::scenario::VariableKind;
use crate::{Engine, Era, Hole, Hop, HopKind, Leg, Mode, Piece, Source, Value};

/// It is known by its interface, since its file and its job go by many names.
pub fn is_determinator(interface: &Interface<'_>) -> bool {
    interface.output("label-type").is_some() && interface.has_input("check_experiments")
}

/// The experiments that one call of the determinator considers.
#[derive(Clone, Debug)]
pub struct Experiments {
    /// Absent if an expression makes the list.
    pub checked: Option<Vec<String>>,
    pub opted_out: Vec<String>,
}

impl Experiments {
    pub fn of(call: &Job<'_>) -> Self {
        let list = |input| match call.input(input).filter(|entry| !entry.value.is_null()) {
            Some(entry) => {
                let names = entry.value.literal()?.split(',').map(str::trim).filter(|name| !name.is_empty());
                Some(names.map(String::from).collect())
            }
            None => Some(Vec::new()),
        };
        Self { checked: list("check_experiments"), opted_out: list("opt_out_experiments").unwrap_or_default() }
    }

    /// A list that is not empty replaces the default one, which is `lf` alone. Opting out beats both.
    pub fn considers(&self, name: &str) -> bool {
        let is_checked =
            |list: &Vec<String>| if list.is_empty() { name == "lf" } else { list.iter().any(|it| it == name) };
        self.checked.as_ref().is_none_or(is_checked) && !self.opted_out.iter().any(|it| it == name)
    }
}

/// The outputs that move together.
struct Outcome {
    description: &'static str,
    prefix: &'static str,
    use_arc: &'static str,
}

impl<'a> Engine<'a> {
    pub(crate) fn determinator_output(&mut self, call: Leg<'a>, interface: &Interface<'a>, name: &'a str) -> Value<'a> {
        let prefix = |text| Piece::new(text, Source::Prefix, None);
        let piece = match (name, name.strip_suffix("-label-type")) {
            ("ci-docker-hash", _) => Piece::hole(Hole::Hash),
            ("label-type", _) => prefix(self.outcome(call, interface).prefix),
            ("use-arc", _) => Piece::computed(self.outcome(call, interface).use_arc),
            (_, Some("scale-config")) => prefix(self.side_prefix(call, name, &["", "wincanary.", "wincanarylf."])),
            (_, Some(experiment)) if Experiments::of(call.job).considers(experiment) => {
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
        prefixes[self.pick(VariableKey::Named(call.frame.id, call.job.index, output), || {
            (VariableKind::Choice, format!("`{output}` is"), prefixes.iter().map(describe).collect())
        })]
    }

    fn outcome(&mut self, call: Leg<'a>, interface: &Interface<'a>) -> Outcome {
        let (era, experiments) = (Era::of(interface), Experiments::of(call.job));
        let (meta, lf_ec2) = if self.world.project.is_canary() { ("c-mt-", "lf.c.") } else { ("mt-", "lf.") };
        let outcome = |description, prefix, use_arc| Outcome { description, prefix, use_arc };
        let lf = experiments.considers("lf");
        let assumed = era == Era::DialUp && !experiments.considers("arc") && self.is_arc_meant(call);
        let arc = era == Era::DialUp && experiments.considers("arc") || assumed;
        let possible = match era {
            Era::OsdcOnly => vec![(true, outcome("Meta", meta, "")), (lf, outcome("`lf`", "lf-", ""))],
            Era::Ec2 | Era::DialUp => vec![
                (arc, outcome("`arc`", meta, "true")),
                (true, outcome("no experiment", "", "false")),
                (era == Era::DialUp, outcome("its fallback", "", "")),
                (lf, outcome("`lf`", lf_ec2, "false")),
            ],
        };
        let mut outcomes: Vec<Outcome> =
            possible.into_iter().filter_map(|(is, outcome)| is.then_some(outcome)).collect();
        let option = self.pick(VariableKey::Named(call.frame.id, call.job.index, ""), || {
            let kind = if assumed { VariableKind::ChoiceWithAssumed(0) } else { VariableKind::Choice };
            (kind, "the determinator picks".to_owned(), outcomes.iter().map(|it| it.description.to_owned()).collect())
        });
        outcomes.swap_remove(option)
    }

    /// A workflow that reads `use-arc` means to run on OSDC at times.
    fn is_arc_meant(&self, call: Leg<'a>) -> bool {
        let reads =
            call.frame.workflow.jobs.iter().flat_map(|job| job.references).filter_map(|it| it.output_of("needs"));
        self.world.mode == Mode::Intended
            && reads.into_iter().any(|(job, output)| job.is(call.job.id.text) && output.is("use-arc"))
    }
}
