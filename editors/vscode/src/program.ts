// Finds the osdc-lint program.

import { accessSync, constants, existsSync, statSync } from "node:fs";
import path from "node:path";

const NAME = "osdc-lint";

/** Where the extension runs. */
export interface Host {
  extensionFolder: string;
  homeFolder: string;
  /** Nothing relative is resolved without it, so a workspace that is not trusted cannot supply a program. */
  trustedFolder: string | undefined;
  pathVariable: string;
  isWindows: boolean;
}

export type Search = { program: string } | { problem: string };

/** A setting that is wrong is a problem, because falling back would run a program that the user did not choose. */
export function findProgram(setting: string, host: Host): Search {
  if (setting !== "") return findConfigured(setting, host);
  const program = findIn([path.join(host.extensionFolder, "bin"), ...pathFolders(host)], NAME, host);
  if (program !== undefined) return { program };
  return {
    problem: `${NAME} was not found: this package of the extension has none, and none is on the PATH. Install it, or set osdc-lint.path.`,
  };
}

/** The folders of the PATH that may be searched, as absolute paths. */
export function pathFolders(host: Host): string[] {
  const entries = host.pathVariable.split(path.delimiter).filter((entry) => entry !== "");
  return entries.flatMap((entry) => absolute(entry, host) ?? []);
}

function findConfigured(setting: string, host: Host): Search {
  const problem = (fault: string) => ({ problem: `The setting osdc-lint.path is "${setting}", ${fault}.` });
  if (path.basename(setting) === setting) {
    const program = findIn(pathFolders(host), setting, host);
    return program === undefined ? problem("which is not on the PATH") : { program };
  }
  const file = /^~[/\\]/.test(setting) ? path.join(host.homeFolder, setting.slice(2)) : absolute(setting, host);
  if (file === undefined) return problem("but a relative path needs an open folder that is trusted");
  const program = findIn([path.dirname(file)], path.basename(file), host);
  if (program !== undefined) return { program };
  return problem(`but ${file} ${existsSync(file) ? "is not an executable file" : "does not exist"}`);
}

function absolute(place: string, { trustedFolder }: Host): string | undefined {
  if (path.isAbsolute(place)) return place;
  return trustedFolder === undefined ? undefined : path.resolve(trustedFolder, place);
}

function findIn(folders: string[], name: string, host: Host): string | undefined {
  const fileName = host.isWindows && !/\.exe$/i.test(name) ? `${name}.exe` : name;
  return folders.map((folder) => path.join(folder, fileName)).find(isExecutableFile);
}

function isExecutableFile(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
