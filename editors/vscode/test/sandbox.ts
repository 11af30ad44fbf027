// Folders and programs for the unit tests.

import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import type { TestContext } from "node:test";
import type { Host } from "../src/program";

export class Sandbox {
  private readonly root = mkdtempSync(path.join(tmpdir(), "osdc-lint-"));

  /** The current folder is the workspace, as it can be in an editor, so that a careless relative path finds something. */
  constructor(context: TestContext) {
    const before = process.cwd();
    mkdirSync(this.at("workspace"));
    process.chdir(this.at("workspace"));
    context.after(() => {
      process.chdir(before);
      rmSync(this.root, { recursive: true });
    });
  }

  at(name: string): string {
    return path.join(this.root, name);
  }

  addProgram(name: string, mode = 0o755): string {
    const file = this.at(name);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, "", { mode });
    return file;
  }

  host(changes: Partial<Host> = {}): Host {
    return {
      extensionFolder: this.at("extension"),
      homeFolder: this.at("home"),
      trustedFolder: this.at("workspace"),
      pathVariable: pathVariable(this.at("first"), this.at("second")),
      isWindows: false,
      ...changes,
    };
  }
}

export function pathVariable(...entries: string[]): string {
  return entries.join(path.delimiter);
}
