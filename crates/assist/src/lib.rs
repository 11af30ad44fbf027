//! Answers an editor's questions about a place in a file. Nothing here knows the protocol.

mod completion;
mod cursor;
mod definition;
mod hints;
mod hover;
mod schema;
mod uses;

pub use completion::{Completions, Suggestion, SuggestionKind, completions};
pub use definition::definition;
pub use hints::{Hint, hints};
pub use hover::{Hover, hover};
