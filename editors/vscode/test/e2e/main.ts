// One sitting at the editor. Each step starts where the one before it ended.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { startCodeServer, startedCommands } from "./code-server";
import { Editor, launchBrowser } from "./editor";
import { configure, createWorkspace, FOLDER, WORKFLOW, WRAPPER, wrapperStarts } from "./workspace";

const PICTURE = "../../docs/vscode.png";
const LABEL = "l-x86iamx-8-32";

async function eventually(check: () => void): Promise<void> {
  for (let tries = 0; tries < 150; tries++) {
    try {
      check();
      return;
    } catch {
      await delay(200);
    }
  }
  check();
}

test("the packaged extension in code-server", async (context) => {
  createWorkspace();
  configure(WRAPPER, ["--repo=example/project"]);
  const server = await startCodeServer();
  context.after(() => server.stop());
  const browser = await launchBrowser();
  context.after(() => browser.close());
  const editor = await Editor.open(browser, server, FOLDER, WORKFLOW);

  await context.test("a finding appears", async () => {
    await editor.errorMark.waitFor();
    await editor.hover(LABEL, /without an OSDC prefix.*missing-runner-prefix/s);
    if (process.env.UPDATE === "1") await editor.photograph(PICTURE);
  });

  await context.test("a quick fix mends it", async () => {
    await editor.quickFix(LABEL, new RegExp(`mt-${LABEL}`));
    await editor.errorMark.waitFor({ state: "detached" });
    await editor.press("Control+s");
    await eventually(() => {
      assert.match(readFileSync(WORKFLOW, "utf8"), new RegExp(`runs-on: mt-${LABEL}\n`));
    });
  });

  await context.test("a hover shows the runner", async () => {
    await editor.hover(LABEL, /x86_64 AMX, \d+ vCPU, \d+ GiB/);
  });

  await context.test("a hint gives the job's hardware", async () => {
    await editor.hint(/vCPU/).first().waitFor();
  });

  await context.test("undoing the fix brings the finding back, with no save", async () => {
    await editor.clickOn(LABEL);
    await editor.press("Control+z");
    await editor.errorMark.waitFor();
  });

  await context.test("without trust, the package's program has run, and not the workspace's", () => {
    assert.match(startedCommands().join("\n"), /^.*\/extensions\/[^/]*\/bin\/osdc-lint server$/);
    assert.deepEqual(wrapperStarts(), []);
  });

  await context.test("with trust, the workspace's program and arguments take over", async () => {
    await editor.grantTrust();
    await eventually(() => {
      assert.equal(wrapperStarts().at(-1), "server --repo=example/project");
    });
    await editor.errorMark.waitFor();
  });

  await context.test("a setting that names nothing is reported, and the server stops", async () => {
    configure("tools/gone");
    await editor.notification("tools/gone does not exist").waitFor();
    await editor.errorMark.waitFor({ state: "detached" });
  });

  await context.test("a setting of the wrong type is reported", async () => {
    configure(WRAPPER, "--repo=example/project");
    await editor.notification("a list of strings").waitFor();
  });

  await context.test("arguments that the server refuses are reported, and mending them brings it back", async () => {
    configure(WRAPPER, ["--no-such-flag"]);
    await editor.notification("unexpected argument '--no-such-flag'").waitFor();
    configure("tools/wrapper");
    await editor.errorMark.waitFor();
    assert.equal(wrapperStarts().at(-1), "server");
  });

  await context.test("the command restarts the server", async () => {
    const before = startedCommands().length;
    await editor.runCommand("osdc-lint: Restart Server");
    await eventually(() => {
      assert.equal(startedCommands().length, before + 1);
    });
    await editor.errorMark.waitFor();
  });
});
