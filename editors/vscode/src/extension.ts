// Connects the editor's settings, trust and commands to the server.

import { homedir } from "node:os";
import { commands, type ExtensionContext, window, workspace } from "vscode";
import type { Executable } from "vscode-languageclient/node";
import { serverLaunch } from "./launch";
import { showProblem } from "./problem";
import { findProgram, type Host } from "./program";
import { Server } from "./server";

const SECTION = "osdc-lint";

let server: Server | undefined;

export async function activate(context: ExtensionContext): Promise<void> {
  const log = window.createOutputChannel("osdc-lint", { log: true });
  server = new Server(log);
  const restart = async () => server?.replace(configuredLaunch(currentHost(context)));
  context.subscriptions.push(
    log,
    commands.registerCommand("osdc-lint.restart", restart),
    workspace.onDidGrantWorkspaceTrust(restart),
    workspace.onDidChangeConfiguration((change) => change.affectsConfiguration(SECTION) && restart()),
  );
  await restart();
}

export async function deactivate(): Promise<void> {
  await server?.replace(undefined);
}

function currentHost(context: ExtensionContext): Host {
  return {
    extensionFolder: context.extensionPath,
    homeFolder: homedir(),
    trustedFolder: workspace.isTrusted ? workspace.workspaceFolders?.[0]?.uri.fsPath : undefined,
    pathVariable: process.env.PATH ?? "",
    isWindows: process.platform === "win32",
  };
}

/** Both settings are restricted in package.json, so the editor leaves out the values of an untrusted workspace. */
function configuredLaunch(host: Host): Executable | undefined {
  const settings = workspace.getConfiguration(SECTION);
  // The editor marks a setting of the wrong type, but still hands it over.
  const [path, extraArguments] = [settings.get("path") ?? "", settings.get("arguments") ?? []];
  if (typeof path !== "string" || !isListOfStrings(extraArguments)) {
    showProblem("The setting osdc-lint.path must be a string, and osdc-lint.arguments a list of strings.");
    return undefined;
  }
  const search = findProgram(path, host);
  if ("program" in search) return serverLaunch(search.program, extraArguments, host);
  showProblem(search.problem);
  return undefined;
}

function isListOfStrings(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === "string");
}
