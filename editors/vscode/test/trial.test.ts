import assert from "node:assert/strict";
import { test } from "node:test";
import { refusalOf } from "../src/trial";
import { Sandbox } from "./sandbox";

function refusalOfScript(script: string): Promise<string | undefined> {
  return refusalOf({ command: process.execPath, args: ["--eval", script] });
}

test("a server that reads its input to the end has not refused", async () => {
  assert.equal(await refusalOfScript("console.error('a warning'); process.stdin.resume()"), undefined);
});

test("a refusal is the first line of the server's errors", async () => {
  assert.equal(await refusalOfScript("console.error('bad flag\\n\\nUsage'); process.exit(2)"), "bad flag");
});

test("a program that cannot be started is a refusal", async (context) => {
  assert.match((await refusalOf({ command: new Sandbox(context).at("gone") })) ?? "", /ENOENT/);
});
