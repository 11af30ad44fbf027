// Runs code-server with the packaged extension, apart from the user's own settings.

import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";
import { inputs } from "./inputs";

// The package's own launcher is a script that passes no signal on, so it could not be stopped.
const NODE = path.join(inputs.codeServerPrefix, "bin/node");
const ENTRY = path.join(inputs.codeServerPrefix, "share/code-server/out/node/entry.js");
const HOME = path.join(inputs.scratch, "home");
const DATA = path.join(HOME, "data");
const SETTINGS = {
  "breadcrumbs.enabled": false,
  "chat.disableAIFeatures": true,
  "editor.hover.above": false,
  "editor.minimap.enabled": false,
  "files.autoSave": "off",
  "git.enabled": false,
  "security.workspace.trust.banner": "never",
  "security.workspace.trust.startupPrompt": "never",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

export interface CodeServer {
  url: string;
  password: string;
  stop(): Promise<void>;
}

export async function startCodeServer(): Promise<CodeServer> {
  mkdirSync(path.join(DATA, "User"), { recursive: true });
  writeFileSync(path.join(DATA, "User/settings.json"), JSON.stringify(SETTINGS));
  const password = randomUUID();
  // An empty gallery keeps it from asking a marketplace for anything.
  const env = { HOME, PATH: process.env.PATH, PASSWORD: password, EXTENSIONS_GALLERY: "{}" };
  const common = [ENTRY, "--user-data-dir", DATA, "--disable-telemetry", "--disable-update-check"];
  execFileSync(NODE, [...common, "--install-extension", inputs.vsix], { env });

  const serving = [...common, "--disable-proxy", "--bind-addr", "127.0.0.1:0"];
  const child = spawn(NODE, serving, { env, stdio: ["ignore", "pipe", "inherit"] });
  const exit = once(child, "exit");
  const stop = async () => {
    child.kill();
    await exit;
  };
  for await (const line of createInterface(child.stdout)) {
    const url = /listening on (http:\S+)/.exec(line)?.[1];
    if (url === undefined) continue;
    child.stdout.resume();
    return { url, password, stop };
  }
  throw new Error("code-server ended before it listened.");
}

/** The command lines that the extension has started, by its own log. */
export function startedCommands(): string[] {
  const logs = path.join(DATA, "logs");
  const names = readdirSync(logs, { recursive: true, encoding: "utf8" }).filter((it) => it.endsWith("osdc-lint.log"));
  return names.flatMap((name) => readFileSync(path.join(logs, name), "utf8").match(/(?<=\] Starting ).*/g) ?? []);
}
