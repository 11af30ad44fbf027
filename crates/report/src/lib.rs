//! Findings, their fixes, and every format that they are printed in. Nothing here knows any rule.

pub mod escape;
mod files;
mod finding;
mod formats;
mod rewrite;

pub use files::{Files, Point, SourceFile};
pub use finding::{Finding, Fix, Intent, Label, Safety, Severity};
pub use formats::{Coverage, Format, Look, Report, RuleInfo, Unchecked, UncheckedKind, plural};
pub use rewrite::Rewrite;
