// Says how the server's process is started.

import path from "node:path";
import type { Executable } from "vscode-languageclient/node";
import { type Host, pathFolders } from "./program";

export function serverLaunch(program: string, extraArguments: string[], host: Host): Executable {
  // The server runs git inside the workspace, where a relative entry would find the workspace's own `git`.
  const folders = pathFolders(host);
  // An empty PATH also means the current folder, so it is left unset.
  const PATH = folders.length === 0 ? undefined : folders.join(path.delimiter);
  return {
    command: program,
    args: ["server", ...extraArguments],
    options: { cwd: host.trustedFolder ?? host.extensionFolder, env: { ...process.env, PATH } },
  };
}
