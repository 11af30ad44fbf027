//! Rules about what GitHub's schema and its expression language take.

mod deprecated_command;
mod expression_type;
mod invalid_matrix;
mod invalid_script;
mod invalid_trigger;
mod invalid_value;
mod undefined_property;
mod unknown_key;

rules! {
    schema;
    unknown_key: "unknown-key", Error, Load, [File],
        "A key that is misspelt, or in the wrong place";
    invalid_value: "invalid-value", Error, Load, [File, Plan],
        "A value that its key does not take";
    invalid_trigger: "invalid-trigger", Error, Load, [File],
        "An event, filter or schedule that cannot work";
    invalid_matrix: "invalid-matrix", Error, Load, [File, Plan],
        "A matrix with an empty axis, an idle `exclude` or a repeated row";
    undefined_property: "undefined-property", Error, Job, [File],
        "A read of something that nothing defines";
    expression_type: "expression-type", Error, Job, [File],
        "An object used as text, or a scalar used as an object";
    invalid_script: "invalid-script", Warning, Job, [Plan],
        "A script that the shell cannot parse";
    deprecated_command: "deprecated-command", Error, Job, [File],
        "A workflow command that GitHub has disabled or deprecated";
}
