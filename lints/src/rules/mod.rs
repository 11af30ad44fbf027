//! The rules. Each is `<group>/<name>.rs`, with its page in `<name>.md` and its cases in `<name>.cases.md`.

use crate::registry::Rule;

/// Makes a group's table. It declares no modules, since rustfmt would not find those.
macro_rules! rules {
    ($group:ident; $($entries:tt)*) => { rules! { $group if |_| true; $($entries)* } };
    ($group:ident if $applies:expr; $(
        $module:ident: $id:literal, $severity:ident, $kind:ident, [$($hook:ident),*], $summary:literal
        $(, supersedes $supersedes:expr)? $(, file $file:expr)?;
    )*) => {
        pub(super) const RULES: &[crate::registry::Rule] = &[$(crate::registry::Rule {
            id: $id,
            group: stringify!($group),
            summary: $summary,
            severity: osdc_report::Severity::$severity,
            page: include_str!(concat!(stringify!($module), ".md")),
            kind: crate::registry::RuleKind::$kind,
            hooks: &[$(rules!(@hook $hook $module)),*],
            applies: $applies,
            supersedes: rules!(@or &[] $(, &$supersedes)?),
            file: rules!(@or None $(, Some($file))?),
        },)*];
    };
    (@hook File $module:ident) => { crate::registry::Hook::File($module::check_file) };
    (@hook Plan $module:ident) => { crate::registry::Hook::Plan($module::check_plan) };
    (@hook Project $module:ident) => { crate::registry::Hook::Project($module::check_project) };
    (@or $default:expr) => { $default };
    (@or $default:expr, $given:expr) => { $given };
}

mod access;
mod checkout;
mod fleet;
pub(crate) mod graph;
mod pipeline;
mod playbook;
mod pod;
mod runners;
mod schema;
mod triggers;

pub(crate) const GROUPS: [&[Rule]; 10] = [
    graph::RULES,
    schema::RULES,
    playbook::RULES,
    runners::RULES,
    access::RULES,
    pod::RULES,
    checkout::RULES,
    triggers::RULES,
    pipeline::RULES,
    fleet::RULES,
];
