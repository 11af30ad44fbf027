import assert from "node:assert/strict";
import { test } from "node:test";
import manifest from "../package.json";
import { serverLaunch } from "../src/launch";
import type { Host } from "../src/program";
import { pathVariable, Sandbox } from "./sandbox";

function pathOfServer(host: Host): string | undefined {
  return (serverLaunch("osdc-lint", [], host).options?.env as NodeJS.ProcessEnv).PATH;
}

test("the extra arguments follow `server`", (context) => {
  const launch = serverLaunch("osdc-lint", ["--repo", "pytorch/vision"], new Sandbox(context).host());
  assert.deepEqual(launch.args, ["server", "--repo", "pytorch/vision"]);
});

test("the server starts in the workspace only if that is trusted", (context) => {
  const sandbox = new Sandbox(context);
  const folderOfServer = (host: Host) => serverLaunch("osdc-lint", [], host).options?.cwd;
  assert.equal(folderOfServer(sandbox.host()), sandbox.at("workspace"));
  assert.equal(folderOfServer(sandbox.host({ trustedFolder: undefined })), sandbox.at("extension"));
});

test("without trust, the server inherits no relative entry of the PATH", (context) => {
  const sandbox = new Sandbox(context);
  const untrusted = (...entries: string[]) =>
    sandbox.host({ trustedFolder: undefined, pathVariable: pathVariable(...entries) });
  assert.equal(pathOfServer(untrusted(".", "", "tools", sandbox.at("first"))), sandbox.at("first"));
  assert.equal(pathOfServer(untrusted(".")), undefined);
});

test("an untrusted workspace can give none of the settings", () => {
  const settings = Object.keys(manifest.contributes.configuration.properties);
  assert.deepEqual(manifest.capabilities.untrustedWorkspaces.restrictedConfigurations, settings);
});
