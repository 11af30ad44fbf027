//! Assignments whose names are computed, and settings that are loaded out of sight.
//!
//! After `MODE=docker; export $(cat ci.env)`, the script may well have another mode, so `MODE` is unknown. After
//! `name=MODE; export "$name=native"` the name can be told, and that is an assignment like any other.

use compact_str::CompactString;
use osdc_contract::UNKNOWN;
use osdc_syntax::shell::Visibility;

use super::Lowering;
use super::state::Slot;
use crate::terms::TermIds;
use crate::{Subject, Term, TermId, Verb};

impl Lowering<'_> {
    /// `export`, `declare` and their like, where they are commands. Says whether all that it does is accounted for.
    pub(super) fn declare_computed(&mut self, builtin: &str, arguments: &[TermId]) -> bool {
        let terms = &self.summary.terms;
        let options = arguments.iter().map_while(|word| terms.constant(*word)?.strip_prefix('-'));
        let (operands, flags) = (&arguments[options.clone().count()..], options.collect::<String>());
        let Some(scope) = Visibility::of(builtin, &flags) else {
            if flags.contains('f') && (builtin == "export" || flags.contains('x')) {
                operands.iter().for_each(|name| self.export_function(*name));
            }
            return false;
        };
        let mut are_all_named = true;
        for word in operands {
            let (name, value) = self.split_setting(*word);
            match name.split_once(UNKNOWN) {
                Some((start, _)) => self.forget_defaults(|name| name.starts_with(start)),
                None => self.declare_one(scope, &name, value),
            }
            are_all_named &= !name.contains(UNKNOWN);
        }
        are_all_named
    }

    /// The name of `name=value` in this run, of which parts may be unknown, and the value.
    fn split_setting(&mut self, word: TermId) -> (CompactString, Option<TermId>) {
        let terms = &mut self.summary.terms;
        let parts = TermIds::from_slice(terms.parts(&word));
        let sign_in = |part: &TermId| terms.constant(*part)?.find('=');
        let sign = parts.iter().enumerate().find_map(|(index, part)| Some((index, sign_in(part)?)));
        let Some((index, at)) = sign else {
            let text = self.text_in_run(word);
            // An unquoted value may hold any number of settings.
            return match text.split_once('=') {
                _ if text.contains(char::is_whitespace) => (CompactString::from_iter([UNKNOWN]), None),
                Some((name, value)) if value.contains(UNKNOWN) => (name.into(), Some(TermId::UNKNOWN)),
                Some((name, value)) => (name.into(), Some(self.summary.terms.add_text(value))),
                None => (text, None),
            };
        };
        let end_of_name = terms.slice(parts[index], 0..at);
        let name = terms.join(&[&parts[..index], &[end_of_name]].concat());
        let rest = terms.join(&parts[index..]);
        let value = terms.after(rest, at + 1);
        (self.text_in_run(name), Some(value))
    }

    fn declare_one(&mut self, scope: Visibility, name: &str, value: Option<TermId>) {
        // `name+=` and `name[0]=` change a value in ways that are not followed.
        let plain = name.split(['+', '[']).next().unwrap_or_default();
        self.enter_scope(scope, plain);
        if let Some(value) = value {
            self.set_variable(plain, if plain == name { value } else { TermId::UNKNOWN });
        }
    }

    /// `local -n own=name` lets a function change the variable of that name.
    pub(super) fn refer_to(&mut self, name: TermId) {
        match self.known_in_run(name) {
            Some(name) => self.set_variable(&name, TermId::UNKNOWN),
            None => self.forget_defaults(|_| true),
        }
    }

    /// Shell that cannot be read has run. The variables in small letters are taken for the script's own.
    pub(super) fn forget_settings(&mut self) {
        self.forget_defaults(|name| !name.contains(char::is_lowercase));
    }

    /// Makes unknown the variables with such names to which the script has given a default. What it has from its
    /// arguments, its own place or the machine is not there to be replaced.
    fn forget_defaults(&mut self, is_named: impl Fn(&str) -> bool) {
        self.spend(self.slots.ids().count() / 8);
        for id in self.slots.ids() {
            let is_meant = matches!(self.slots.slot(id), Slot::Variable(name) if is_named(name) && name != "IFS");
            if is_meant && self.may_be_default(self.get(id)) {
                let unknown = self.summary.terms.unknown();
                self.state.set(id, unknown);
            }
        }
    }

    fn may_be_default(&self, value: TermId) -> bool {
        let terms = &self.summary.terms;
        match self.as_choice(value) {
            _ if terms.is_probed(value) => false,
            Some((_, then, otherwise)) => self.may_be_default(then) || self.may_be_default(otherwise),
            // A word that is not known is taken to be no option, which is less likely than that the options stay.
            None if terms.masked(value).starts_with('-') => false,
            None => !terms.is_open(value) && !matches!(terms.get(value), Term::Unknown),
        }
    }

    /// The scripts that this one starts get the function in place of the program, and so need neither that nor its
    /// needs.
    fn export_function(&mut self, name: TermId) {
        let program = self.summary.terms.masked(name).into_owned();
        let needs = self.contract.programs.named(&program).filter_map(|usage| usage.record.needs);
        needs.for_each(|need| self.effect(Verb::Provides, Subject::Facility(need, None), None));
        self.effect(Verb::MayProvide, Subject::Program(name), None);
    }
}
