//! What the editor has said that it can do.

use serde_json::Value;

#[derive(Clone, Copy, Default)]
pub struct Abilities {
    pub watches_files: bool,
    pub has_buttons: bool,
    /// It asks for an action's edit once the action is chosen.
    pub resolves_edits: bool,
    pub refreshes_hints: bool,
}

impl Abilities {
    pub fn of(capabilities: &Value) -> Self {
        let (workspace, actions) = (&capabilities["workspace"], &capabilities["textDocument"]["codeAction"]);
        let resolved = actions["resolveSupport"]["properties"].as_array();
        Self {
            watches_files: workspace["didChangeWatchedFiles"]["dynamicRegistration"] == true,
            has_buttons: capabilities["window"]["showMessage"].is_object(),
            resolves_edits: resolved.is_some_and(|names| names.contains(&"edit".into())),
            refreshes_hints: workspace["inlayHint"]["refreshSupport"] == true,
        }
    }
}
