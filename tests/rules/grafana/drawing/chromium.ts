// Draws dashboards in Chromium. Every request of the page is answered from files here, so it needs no network.

import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, chromium, type Page } from "playwright-core";
import type { InPage, Sheet } from "./sheet";

export const SCREEN = { width: 1440, height: 900 };

const ORIGIN = "http://localhost";
const MODULES = join(__dirname, "../node_modules");
const FONTS: Record<string, string> = {
  "/public/fonts/inter/Inter-Regular.woff2": "@fontsource/inter/files/inter-latin-400-normal.woff2",
  "/public/fonts/inter/Inter-Medium.woff2": "@fontsource/inter/files/inter-latin-500-normal.woff2",
};
const QUIET = ["gpu", "quic", "background-networking", "component-update", "sync"].map((what) => `--disable-${what}`);

/** The program is used, because esbuild's library refuses to run beside jsdom. */
function bundle(): string {
  const flags = [
    "--bundle",
    "--loader:.css=empty",
    "--log-level=error",
    "--define:global=window",
    '--define:process.env.NODE_ENV="production"',
  ];
  // @grafana/ui imports these as webpack would, which takes the default export out of a CommonJS module.
  flags.push("--alias:react-use/lib=react-use/esm", "--alias:react-custom-scrollbars-2=./in-page/scrollbars.ts");
  const options = { cwd: __dirname, encoding: "utf8", maxBuffer: 2 ** 28 } as const;
  return execFileSync(join(MODULES, ".bin/esbuild"), ["in-page/main.ts", ...flags], options);
}

function onPath(program: string): string {
  const found = (process.env.PATH ?? "")
    .split(delimiter)
    .map((directory) => join(directory, program))
    .find(existsSync);
  if (!found) {
    throw new Error(`${program} is not on PATH`);
  }
  return found;
}

export class Chromium {
  private constructor(
    private readonly browser: Browser,
    private readonly script: string,
  ) {}

  static async start(): Promise<Chromium> {
    const script = bundle();
    const args = [...QUIET, "--no-first-run", "--host-resolver-rules=MAP * ~NOTFOUND"];
    return new Chromium(await chromium.launch({ executablePath: onPath("chromium"), args }), script);
  }

  /** Returns the page's faults, after `look` has seen it. */
  async draw(sheet: Sheet, look?: (page: Page) => Promise<unknown>): Promise<string[]> {
    const page = await this.browser.newPage({ viewport: SCREEN, locale: "en-GB", timezoneId: "UTC" });
    const errors: string[] = [];
    page.on("pageerror", (error) => errors.push(`the page failed: ${error.message}`));
    page.setDefaultTimeout(300_000);
    await page.route("**", (route) => {
      const { pathname } = new URL(route.request().url());
      const path = join(MODULES, FONTS[pathname] ?? `@grafana/ui/dist${pathname}`);
      if (pathname === "/") {
        return route.fulfill({
          contentType: "text/html",
          body: '<!doctype html><meta charset="utf-8"><body style="margin: 0">',
        });
      }
      return existsSync(path) ? route.fulfill({ path }) : route.abort();
    });
    await page.goto(ORIGIN);
    await page.addStyleTag({ path: join(MODULES, "uplot/dist/uPlot.min.css") });
    await page.addScriptTag({ content: this.script });
    const inPage = await page.evaluateHandle<InPage>("window.inPage");
    await inPage.evaluate((own, given) => own.draw(given as Sheet), sheet as unknown);
    await look?.(page);
    const faults = await inPage.evaluate((own) => own.faults());
    await page.close();
    return [...errors, ...faults];
  }

  stop(): Promise<void> {
    return this.browser.close();
  }
}
