// Works the editor in a browser, as a user would.

import { type Browser, chromium, type Locator, type Page } from "playwright-core";
import type { CodeServer } from "./code-server";
import { inputs } from "./inputs";

/** The editor gives an inlay hint a class of this form. */
const HINT = '[class*="dyn-rule"]';

export function launchBrowser(): Promise<Browser> {
  // No name resolves, so the editor's page reaches nothing but code-server.
  const args = ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  return chromium.launch({ executablePath: inputs.chromium, args });
}

export class Editor {
  private constructor(private readonly page: Page) {}

  static async open(browser: Browser, server: CodeServer, folder: string, file: string): Promise<Editor> {
    const page = await browser.newPage({ viewport: { width: 1280, height: 700 } });
    page.setDefaultTimeout(60_000);
    await page.request.post(`${server.url}login`, { form: { password: server.password } });
    const payload = JSON.stringify([["openFile", `vscode-remote://${new URL(server.url).host}${file}`]]);
    await page.goto(`${server.url}?${new URLSearchParams({ folder, payload }).toString()}`);
    await page.locator(".view-line").first().waitFor();
    return new Editor(page);
  }

  get errorMark(): Locator {
    return this.page.locator(".monaco-editor .squiggly-error").first();
  }

  notification(text: string): Locator {
    return this.page.locator(".notification-list-item", { hasText: text }).first();
  }

  async press(keys: string): Promise<void> {
    await this.page.keyboard.press(keys);
  }

  async runCommand(title: string): Promise<void> {
    await this.press("F1");
    await this.page.locator(".quick-input-box input").fill(`>${title}`);
    await this.page.locator(".quick-input-list .monaco-list-row", { hasText: title }).first().click();
  }

  /** Puts the cursor in a word of the file. */
  async clickOn(word: string): Promise<void> {
    await this.press("Escape");
    // The click is forced because the cursor may already cover that spot.
    await this.page.locator(`.view-line span > span:not(${HINT})`).getByText(word).click({ force: true });
  }

  /** An inlay hint with the expected text. */
  hint(expected: RegExp): Locator {
    return this.page.locator(`.view-line ${HINT}`, { hasText: expected });
  }

  /** The hover on a word, once it has the expected text. */
  async hover(word: string, expected: RegExp): Promise<Locator> {
    await this.clickOn(word);
    await this.runCommand("Show or Focus Hover");
    const hover = this.page.locator(".monaco-hover:visible", { hasText: expected });
    await hover.waitFor();
    return hover;
  }

  async quickFix(word: string, title: RegExp): Promise<void> {
    await this.clickOn(word);
    await this.press("Control+.");
    await this.page.locator(".action-widget .monaco-list-row.focused", { hasText: title }).waitFor();
    await this.press("Enter");
  }

  async grantTrust(): Promise<void> {
    await this.runCommand("Manage Workspace Trust");
    await this.page.getByRole("button", { name: /^Trust\b/ }).first().click();
    await this.page.getByText("You trust this folder").waitFor();
    await this.page.locator(".monaco-modal-editor-block").getByRole("button", { name: /^Close/ }).click();
  }

  /** It shows only the editor's tab and text, where no path appears. */
  async photograph(file: string): Promise<void> {
    await this.page.locator(".monaco-hover:visible").getByText("Quick Fix...").waitFor();
    const area = await this.page.locator(".part.editor").boundingBox();
    if (area === null) throw new Error("The editor is not visible.");
    await this.page.screenshot({ path: file, clip: { ...area, height: 320 } });
  }
}
