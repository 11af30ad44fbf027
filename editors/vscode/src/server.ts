// Keeps at most one language server running.

import { setTimeout as delay } from "node:timers/promises";
import type { LogOutputChannel } from "vscode";
import { type Executable, LanguageClient } from "vscode-languageclient/node";
import { showProblem } from "./problem";
import { refusalOf } from "./trial";

const DOCUMENTS = ["yaml", "github-actions-workflow"].map((language) => ({ scheme: "file", language }));
const START_PATIENCE_MS = 5000;

export class Server {
  private client: LanguageClient | undefined;
  private lastChange = Promise.resolve();

  constructor(private readonly log: LogOutputChannel) {}

  /** Changes take turns, because one act, such as granting trust, can ask for several at once. */
  replace(launch: Executable | undefined): Promise<void> {
    this.lastChange = this.lastChange
      .then(() => this.stop())
      .then(() => launch && this.start(launch))
      .catch((error: unknown) => {
        this.log.error(String(error));
      });
    return this.lastChange;
  }

  private async start(launch: Executable): Promise<void> {
    this.log.info(`Starting ${[launch.command, ...(launch.args ?? [])].join(" ")}`);
    const refusal = await refusalOf(launch);
    if (refusal !== undefined) {
      showProblem(`${launch.command} cannot serve the editor: ${refusal}`);
      return;
    }
    const options = { documentSelector: DOCUMENTS, outputChannel: this.log };
    this.client = new LanguageClient("osdc-lint", "osdc-lint", launch, options);
    // A program that never answers must not hold up the restart that replaces it.
    await Promise.race([this.client.start(), delay(START_PATIENCE_MS)]);
  }

  private async stop(): Promise<void> {
    // A client that never started refuses to stop, but it still ends its process.
    await this.client?.dispose().catch(() => undefined);
    this.client = undefined;
  }
}
