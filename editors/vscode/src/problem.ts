// Tells the user why there is no server.

import { commands, window } from "vscode";

export function showProblem(problem: string): void {
  void window.showErrorMessage(problem, "Open Settings").then(async (choice) => {
    if (choice !== undefined) await commands.executeCommand("workbench.action.openSettings", "osdc-lint");
  });
}
