// Draws the dashboards on tests/rules/large_fleet.rs. With PICTURES set to a directory, it also saves what it drew.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import type { Page as Tab } from "playwright-core";
import { Chromium, SCREEN } from "./drawing/chromium";
import type { PlainField, Sheet } from "./drawing/sheet";
import { open, type Page, visit } from "./harness/page";
import { JOBS } from "./names";

const NOW = 3300;
const THROTTLED = { cluster: "prod-eu", job: "clickstream-ingest" };

const started = Chromium.start();
after(async () => (await started).stop());

async function faultsOf(sheet: Sheet, picture?: string): Promise<string[]> {
  const directory = process.env.PICTURES;
  const save = async (tab: Tab) => {
    await tab.screenshot({ path: join(directory ?? "", `${picture}.png`) });
    await tab.screenshot({ path: join(directory ?? "", `${picture}-whole.png`), fullPage: true });
  };
  return (await started).draw(sheet, directory && picture ? save : undefined);
}

const fleet: Promise<Page> = open("fleet", {}, -300, NOW);
const fleetSheet: Promise<Sheet> = fleet.then((page) => page.sheet());

/** Fleet's table of jobs alone, with a change to one column. */
async function jobsWith(column: string, change: (field: PlainField) => unknown): Promise<Sheet> {
  const sheet = only(JOBS, structuredClone(await fleetSheet));
  sheet.panels[0].frames[0].filter(({ config }) => config.displayName === column).forEach(change);
  return sheet;
}

function only(title: string, sheet: Sheet): Sheet {
  return { ...sheet, panels: sheet.panels.filter(({ model }) => model.title === title) };
}

test("Fleet has no empty panel and no clipped text", async () => {
  assert.deepEqual(await faultsOf(await fleetSheet, "fleet"), []);
});

test("Fleet's first screen says which jobs lose most, why, and what to set", async () => {
  const seen: string[] = [];
  await (await started).draw(only(JOBS, await fleetSheet), async (tab) => {
    for (const row of await tab.locator(`[data-panel="${JOBS}"] [role="row"]:has([role="cell"])`).all()) {
      const box = await row.boundingBox();
      if (box && box.y + box.height <= SCREEN.height) {
        seen.push((await row.innerText()).replaceAll(/\s+/g, " "));
      }
    }
  });
  assert.ok(seen.length >= 10, `${seen.length} jobs are in view`);
  assert.match(
    seen[0],
    /^clickstream-ingest .* Executor limit: job's setting .* spark\.kubernetes\.executor\.limit\.cores=2\b/,
  );
  assert.equal((await (await fleet).panel(JOBS)).rows().length, 300);
});

test("Application has no empty panel and no clipped text", async () => {
  const page = await open("application", THROTTLED, -300, NOW);
  assert.deepEqual(await faultsOf(await page.sheet(), "application"), []);
});

test("Application clips nothing for an unbounded run, which leaves some panels empty", async () => {
  const page = await open("application", { cluster: "prod-eu", job: "sessions-ingest" }, -300, NOW);
  assert.equal((await page.panel("Executor limit")).number(), "unbounded");
  const others = (await faultsOf(await page.sheet())).filter((fault) => !fault.endsWith(" is empty"));
  assert.deepEqual(others, []);
});

test("Application wraps long advice", async () => {
  const page = await open("application", { namespace: "search-etl", job: "customer-profile-deduplicate" }, -300, NOW);
  assert.ok(String((await page.panel("What to set")).rows()[0].Why).length > 150);
  assert.deepEqual(await faultsOf(only("What to set", await page.sheet()), "advice"), []);
});

test("Node has no empty panel and no clipped text", async () => {
  const application = await open("application", THROTTLED, -300, 2400);
  const node = "ip-10-42-113-207.eu-west-1.compute.internal";
  const link = (await application.panel("Driver and executors")).link("Node", { Node: node, Executor: "10" });
  assert.deepEqual(await faultsOf(await (await visit(link)).sheet(), "node"), []);
});

test("a panel of any kind is found to be empty when it has no data", async () => {
  const sheet = await (await open("fleet", {}, -9000, -6000)).sheet();
  assert.deepEqual(
    await faultsOf(sheet),
    sheet.panels.map(({ model }) => `${model.title} is empty`),
  );
});

test("a clipped header is found", async () => {
  const sheet = await jobsWith("Runs", ({ config }) => Object.assign(config, { displayName: "Runs in the range" }));
  assert.deepEqual(await faultsOf(sheet), [`${JOBS} clips "Runs in the range"`]);
});

test("a link with an ellipsis is found, however far down its table", async () => {
  const { Job: last } = (await (await fleet).panel(JOBS)).rows()[299];
  const long = "a-job-with-a-name-that-will-not-fit-in";
  const sheet = await jobsWith("Job", ({ values }) => values.splice(values.lastIndexOf(last), 1, long));
  assert.deepEqual(await faultsOf(sheet), [`${JOBS} clips "${long}"`]);
});

test("a column beyond the panel's edge is found", async () => {
  const sheet = await jobsWith("Job", ({ config }) => Object.assign(config.custom, { width: 900 }));
  assert.ok((await faultsOf(sheet)).includes(`${JOBS} clips "What to set"`));
});
