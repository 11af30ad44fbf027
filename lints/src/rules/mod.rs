//! The rules. Each is `<group>/<name>.rs`, with its page in `<name>.md` and its cases in `<name>.cases.md`.

use crate::registry::Rule;

/// Makes a group's table. It declares no modules, since rustfmt would not find those.
macro_rules! rules {
    ($group:ident; $($module:ident: $id:literal, $severity:ident, $kind:ident, $check:ident, $summary:literal;)*) => {
        pub(super) const RULES: &[crate::registry::Rule] = &[$(crate::registry::Rule {
            id: $id,
            group: stringify!($group),
            summary: $summary,
            severity: osdc_report::Severity::$severity,
            page: include_str!(concat!(stringify!($module), ".md")),
            kind: crate::registry::Kind::$kind,
            check: rules!(@check $check $module),
        },)*];
    };
    (@check Ignores $module:ident) => { crate::registry::Check::Ignores };
    (@check $check:ident $module:ident) => { crate::registry::Check::$check($module::check) };
}

mod access;
mod fleet;
pub(crate) mod graph;
mod playbook;
mod pod;
mod runners;
pub(crate) mod triggers;

pub(crate) const GROUPS: [&[Rule]; 7] =
    [graph::RULES, playbook::RULES, runners::RULES, access::RULES, pod::RULES, triggers::RULES, fleet::RULES];
