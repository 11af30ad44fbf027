//! The shape of a workflow, its triggers aside.

use super::Constraint as Is;
use super::Position as In;
use super::Shape::{self, *};
use super::{EVENTS, Key};

pub static WORKFLOW: Shape = Keys(
    "a workflow",
    &[
        ("name", Text),
        ("description", Text),
        ("run-name", At(In::Workflow, &Text)),
        ("on", Required(&Under(Is::Triggers, &OneOf(&[Event, List(&Event), Keys("`on`", EVENTS)])))),
        ("permissions", PERMISSIONS),
        ("env", At(In::WorkflowEnv, &Named(&Text))),
        ("defaults", Keys("`defaults`", &[("run", RUN_DEFAULTS)])),
        ("concurrency", At(In::Workflow, &Under(Is::Concurrency, &OneOf(&[Text, CONCURRENCY])))),
        CACHE_MODE,
        ("jobs", Required(&Under(Is::Jobs, &Named(&Under(Is::Job, &OneOf(&[CALL, JOB])))))),
    ],
);

pub(super) const NAMES: Shape = OneOf(&[Filled, List(&Filled)]);
const CACHE_MODE: Key = ("cache-mode", Choice(&["read", "write", "write-only", "none"]));
const POSITIVE: Shape = Under(Is::Positive, &Number);
const SHELL: Shape = Under(Is::Shell, &Filled);
const RUN_DEFAULTS: Shape = Keys("`defaults.run`", &[("shell", SHELL), ("working-directory", Filled)]);
const CONCURRENCY: Shape = Keys(
    "`concurrency`",
    &[("group", Required(&Filled)), ("cancel-in-progress", Bool), ("queue", Choice(&["single", "max"]))],
);

const LEVEL: Shape = Choice(&["read", "write", "none"]);
const SCOPES: &[Key] = &[
    ("actions", LEVEL),
    ("artifact-metadata", LEVEL),
    ("attestations", LEVEL),
    ("checks", LEVEL),
    ("code-quality", LEVEL),
    ("contents", LEVEL),
    ("copilot-requests", Choice(&["write", "none"])),
    ("deployments", LEVEL),
    ("discussions", LEVEL),
    ("drives", LEVEL),
    ("id-token", Choice(&["write", "none"])),
    ("issues", LEVEL),
    ("models", Choice(&["read", "none"])),
    ("packages", LEVEL),
    ("pages", LEVEL),
    ("pull-requests", LEVEL),
    ("repository-projects", LEVEL),
    ("security-events", LEVEL),
    ("statuses", LEVEL),
    ("vulnerability-alerts", Choice(&["read", "none"])),
];
const PERMISSIONS: Shape = OneOf(&[Choice(&["read-all", "write-all"]), Keys("`permissions`", SCOPES)]);

const JOB_NAME: Key = ("name", At(In::Job, &Text));
const JOB_IF: Key = ("if", At(In::JobCondition, &Condition));
const JOB_CONCURRENCY: Key = ("concurrency", At(In::Job, &Under(Is::Concurrency, &OneOf(&[Filled, CONCURRENCY]))));
const ROWS: Shape = List(&Named(&Any));
const MATRIX: Shape = Under(Is::Matrix, &Loose("a matrix", &[("include", ROWS), ("exclude", ROWS)], &List(&Any)));
const STRATEGY: Shape =
    At(In::Strategy, &Keys("`strategy`", &[("matrix", MATRIX), ("fail-fast", Bool), ("max-parallel", POSITIVE)]));

const CALL: Shape = Keys(
    "a job that calls a workflow",
    &[
        JOB_NAME,
        JOB_IF,
        JOB_CONCURRENCY,
        CACHE_MODE,
        ("needs", NAMES),
        ("permissions", PERMISSIONS),
        ("strategy", STRATEGY),
        ("uses", Required(&Filled)),
        ("with", Named(&At(In::Job, &Text))),
        ("secrets", OneOf(&[Choice(&["inherit"]), Named(&At(In::JobEnv, &Text))])),
    ],
);

const JOB: Shape = Keys(
    "a job with `runs-on`",
    &[
        JOB_NAME,
        JOB_IF,
        JOB_CONCURRENCY,
        CACHE_MODE,
        ("needs", NAMES),
        ("permissions", PERMISSIONS),
        ("strategy", STRATEGY),
        ("runs-on", Required(&At(In::Job, &Under(Is::RunsOn, &OneOf(&[Filled, List(&Filled), RUNNER]))))),
        ("steps", Under(Is::Steps, &List(&STEP))),
        ("timeout-minutes", At(In::Job, &POSITIVE)),
        ("cancel-timeout-minutes", At(In::Job, &Number)),
        ("continue-on-error", At(In::Job, &Bool)),
        ("container", At(In::Job, &Under(Is::Container, &OneOf(&[Text, CONTAINER])))),
        ("services", At(In::Job, &Named(&Under(Is::Container, &OneOf(&[Filled, SERVICE]))))),
        ("env", At(In::JobEnv, &Named(&Text))),
        ("environment", At(In::Job, &OneOf(&[Text, ENVIRONMENT]))),
        ("outputs", Named(&At(In::AfterSteps, &Text))),
        ("defaults", Keys("`defaults`", &[("run", At(In::JobDefaults, &RUN_DEFAULTS))])),
        ("snapshot", OneOf(&[Filled, SNAPSHOT])),
    ],
);

const RUNNER: Shape = Keys("`runs-on`", &[("group", Under(Is::RunnerGroup, &Filled)), ("labels", NAMES)]);
const ENVIRONMENT: Shape =
    Keys("`environment`", &[("name", Required(&Text)), ("url", At(In::EnvironmentUrl, &Text)), ("deployment", Bool)]);
const SNAPSHOT: Shape = Keys(
    "`snapshot`",
    &[("image-name", Required(&Filled)), ("version", Under(Is::SnapshotVersion, &Filled)), ("if", At(In::Job, &Text))],
);

const SERVICE_KEYS: &[Key] = &[
    ("entrypoint", Text),
    ("command", Text),
    ("image", Filled),
    ("options", Text),
    ("env", Named(&At(In::AfterSteps, &Text))),
    ("ports", List(&Filled)),
    ("volumes", List(&Filled)),
    ("credentials", At(In::Credentials, &Keys("`credentials`", &[("username", Filled), ("password", Filled)]))),
];
const SERVICE: Shape = Keys("a service", SERVICE_KEYS);
const CONTAINER: Shape = Keys("`container`", SERVICE_KEYS.split_at(2).1);

const NAME: Key = ("name", At(In::Step, &Text));
const ID: Key = ("id", Filled);
const IF: Key = ("if", At(In::StepCondition, &Condition));
const ENV: Key = ("env", At(In::Step, &Named(&Text)));
const CONTINUE: Key = ("continue-on-error", At(In::Step, &Bool));
const TIMEOUT: Key = ("timeout-minutes", At(In::Step, &POSITIVE));
const BACKGROUND: Key = ("background", Bool);
const RUN: Key = ("run", Required(&At(In::Step, &Text)));
const FOLDER: Key = ("working-directory", At(In::Step, &Text));
const WITH: Key = ("with", At(In::Step, &Named(&Text)));

static STEP: Shape = OneOf(&[
    Keys("a `run` step", &[NAME, ID, IF, ENV, CONTINUE, TIMEOUT, BACKGROUND, RUN, FOLDER, ("shell", SHELL)]),
    Keys("a `uses` step", &[NAME, ID, IF, ENV, CONTINUE, TIMEOUT, BACKGROUND, ("uses", Required(&Filled)), WITH]),
    Keys("a `wait` step", &[NAME, ID, CONTINUE, ("wait", Required(&NAMES))]),
    Keys("a `wait-all` step", &[NAME, ID, CONTINUE, ("wait-all", Required(&OneOf(&[Null, Bool])))]),
    Keys("a `cancel` step", &[NAME, ID, CONTINUE, ("cancel", Required(&Filled))]),
    Keys("a `parallel` step", &[("parallel", Required(&List(&STEP)))]),
]);
