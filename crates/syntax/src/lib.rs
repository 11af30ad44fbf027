//! YAML, `${{ }}` expressions and shell as trees whose spans point into the file.
//!
//! Nothing here knows what a job is.

mod arena;
pub mod comments;
pub mod edit;
pub mod expr;
mod memo;
mod names;
pub mod number;
pub mod recipes;
pub mod shell;
mod source;
mod span;
pub mod yaml;

pub use arena::{Arena, Arenas};
pub use memo::Memo;
pub use names::{closest, lower_case, mistyped, nearest, same_but_for_digits, same_name};
pub use source::{Encoding, decode};
pub use span::{FileId, Span, TextRange};
