import assert from "node:assert/strict";
import { test } from "node:test";
import { findProgram, type Search } from "../src/program";
import { pathVariable, Sandbox } from "./sandbox";

function assertProblem(search: Search, expected: RegExp): void {
  assert.ok("problem" in search, `found ${JSON.stringify(search)}`);
  assert.match(search.problem, expected);
}

test("the setting comes before the package, and the package before the PATH", (context) => {
  const sandbox = new Sandbox(context);
  for (const name of ["second/osdc-lint", "first/osdc-lint", "extension/bin/osdc-lint"]) {
    const program = sandbox.addProgram(name);
    assert.deepEqual(findProgram("", sandbox.host()), { program });
  }
  const program = sandbox.addProgram("my tools/linter");
  assert.deepEqual(findProgram(program, sandbox.host()), { program });
});

test("a folder or a plain file of that name is passed over", (context) => {
  const sandbox = new Sandbox(context);
  sandbox.addProgram("extension/bin/osdc-lint/inside");
  sandbox.addProgram("first/osdc-lint", 0o644);
  const program = sandbox.addProgram("second/osdc-lint");
  assert.deepEqual(findProgram("", sandbox.host()), { program });
});

test("with no program, the problem says what to do", (context) => {
  assertProblem(findProgram("", new Sandbox(context).host()), /not found.*Install it, or set osdc-lint\.path/);
});

test("the setting may start at home or in the workspace, or be a name on the PATH", (context) => {
  const sandbox = new Sandbox(context);
  const places = { "~/bin/lint": "home/bin/lint", "./lint": "workspace/lint", lint: "second/lint" };
  for (const [setting, place] of Object.entries(places)) {
    const program = sandbox.addProgram(place);
    assert.deepEqual(findProgram(setting, sandbox.host()), { program });
  }
});

test("a wrong setting is reported, though another program is at hand", (context) => {
  const sandbox = new Sandbox(context);
  sandbox.addProgram("extension/bin/osdc-lint");
  sandbox.addProgram("workspace/tools/plain", 0o644);
  assertProblem(findProgram("tools/gone", sandbox.host()), /"tools\/gone", but .*workspace.tools.gone does not exist/);
  assertProblem(findProgram("tools/plain", sandbox.host()), /is not an executable file/);
  assertProblem(findProgram("gone", sandbox.host()), /"gone", which is not on the PATH/);
});

test("on Windows the name ends in .exe", (context) => {
  const sandbox = new Sandbox(context);
  sandbox.addProgram("extension/bin/osdc-lint");
  const program = sandbox.addProgram("extension/bin/osdc-lint.exe");
  for (const setting of ["", program, sandbox.at("extension/bin/osdc-lint")]) {
    assert.deepEqual(findProgram(setting, sandbox.host({ isWindows: true })), { program });
  }
});

test("a relative setting needs trust", (context) => {
  const sandbox = new Sandbox(context);
  sandbox.addProgram("workspace/tools/osdc-lint");
  assertProblem(findProgram("tools/osdc-lint", sandbox.host({ trustedFolder: undefined })), /trusted/);
});

test("a relative entry of the PATH needs trust", (context) => {
  const sandbox = new Sandbox(context);
  const inWorkspace = sandbox.addProgram("workspace/tools/osdc-lint");
  sandbox.addProgram("workspace/osdc-lint");
  const installed = sandbox.addProgram("first/osdc-lint");
  const trusted = sandbox.host({ pathVariable: pathVariable("tools", "", ".", sandbox.at("first")) });
  for (const setting of ["", "osdc-lint"]) {
    assert.deepEqual(findProgram(setting, trusted), { program: inWorkspace });
    assert.deepEqual(findProgram(setting, { ...trusted, trustedFolder: undefined }), { program: installed });
  }
});
