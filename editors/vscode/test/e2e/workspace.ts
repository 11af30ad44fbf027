// The small repository that the test opens.

import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { inputs } from "./inputs";

export const FOLDER = path.join(inputs.scratch, "project");
export const WORKFLOW = path.join(FOLDER, ".github/workflows/ci.yml");
/** The workspace's own program, which notes each start and then runs the real one. */
export const WRAPPER = path.join(FOLDER, "tools/wrapper");

const WORKFLOW_TEXT = `name: CI
on: pull_request

jobs:
  test:
    runs-on: l-x86iamx-8-32
    container: python:3.12
    steps:
      - uses: actions/checkout@v4
      - run: python -m pytest
`;

export function createWorkspace(): void {
  write(WORKFLOW, WORKFLOW_TEXT);
  write(WRAPPER, `#!/bin/sh\necho "$*" >> "$0.starts"\nexec '${inputs.binary}' "$@"\n`, 0o755);
}

export function configure(program: string, extraArguments: unknown = []): void {
  const settings = { "osdc-lint.path": program, "osdc-lint.arguments": extraArguments };
  write(path.join(FOLDER, ".vscode/settings.json"), JSON.stringify(settings));
}

/** The arguments of each start of the wrapper. */
export function wrapperStarts(): string[] {
  const file = `${WRAPPER}.starts`;
  return existsSync(file) ? readFileSync(file, "utf8").trimEnd().split("\n") : [];
}

function write(file: string, text: string, mode?: number): void {
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, text, { mode });
}
