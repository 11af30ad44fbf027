// Tries the server's command before the client runs it, because the client can only say that a connection closed.

import { execFile } from "node:child_process";
import type { Executable } from "vscode-languageclient/node";

const TIMEOUT_MS = 20_000;

/** Why the server cannot start, in its own words. One that can start ends cleanly when its input does. */
export function refusalOf({ command, args = [], options }: Executable): Promise<string | undefined> {
  const settings = { cwd: options?.cwd, env: options?.env as NodeJS.ProcessEnv | undefined, timeout: TIMEOUT_MS };
  return new Promise<string | undefined>((resolve) => {
    const child = execFile(command, args, settings, (error, _stdout, stderr) => {
      if (error === null) resolve(undefined);
      else if (error.killed === true) resolve("it does not answer");
      else resolve(/\S.*/.exec(stderr)?.[0] ?? error.message.trim());
    });
    child.stdin?.end();
    // Some failures, such as a binary for another platform, are thrown instead.
  }).catch(String);
}
