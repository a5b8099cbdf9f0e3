import { type BrowserContext, chromium, type Page } from "playwright-core";
import { afterAll, expect, type TestContext } from "vitest";
import { requireProgram } from "./programs.ts";

const CHROMIUM_ARGS = [
  // Blocks every host except 127.0.0.1. Playwright's request interception costs much more CPU time.
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  "--no-proxy-server",
  // Without a GPU, these avoid the emulation of one.
  "--disable-gpu",
  "--disable-software-rasterizer",
];

/**
 * Shares one headless Chromium among the tests of a file, and returns a function that opens a tab for a test.
 * The test fails if a page throws, violates its Content-Security-Policy or requests a host other than 127.0.0.1.
 */
export function useBrowser(): (context: TestContext) => Promise<Page> {
  let browserContext: BrowserContext | undefined;
  const errors: string[] = [];

  async function launchBrowser(executablePath: string): Promise<BrowserContext> {
    const browser = await chromium.launch({ executablePath, args: CHROMIUM_ARGS });
    const newContext = await browser.newContext({ reducedMotion: "reduce" });
    newContext.on("weberror", (error) => errors.push(String(error.error())));
    newContext.on("console", (message) => {
      if (/Content.Security.Policy|Trusted/i.test(message.text())) errors.push(message.text());
    });
    newContext.on("request", (request) => {
      if (new URL(request.url()).hostname !== "127.0.0.1") errors.push(`a request for ${request.url()}`);
    });
    // This tab stays open, because Chromium needs less CPU time for a new tab than for a new window.
    await newContext.newPage();
    return newContext;
  }

  afterAll(() => browserContext?.browser()?.close());
  return async (context) => {
    browserContext ??= await launchBrowser(requireProgram(context, "chromium"));
    context.onTestFinished(async () => {
      for (const page of browserContext?.pages().slice(1) ?? []) await page.close();
      expect(errors.splice(0)).toEqual([]);
    });
    return browserContext.newPage();
  };
}
