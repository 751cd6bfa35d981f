import assert from "node:assert/strict";
import { test } from "node:test";
import { at } from "./harness/environment";
import { expectNumbers, expectTable, expectValues } from "./harness/expect";
import { open } from "./harness/page";
import { AWKWARD, JOBS, RAISE, RUNS } from "./names";

test("Fleet adds up every run once", async () => {
  await expectNumbers(await open("fleet"), {
    "Lost to limits": 280,
    "Share of run time": 280 / 920,
    "Lost to neighbours": 30,
    "Mean start-up wait": 20,
    Runs: 9,
    "Runs slowed": 5,
  });
});

test("Fleet has a row for each run, with its last names", async () => {
  await expectTable(
    await open("fleet"),
    RUNS,
    ["Run", "Job", "Application", "Namespace", "Cluster", "On"],
    [
      ["etl-0.first", "etl", "etl", "prod", "eu", "kubernetes"],
      ["etl-0.second", "etl", "etl", "prod", "eu", "kubernetes"],
      ["etl-0.last", "etl", "etl", "prod", "eu", "kubernetes"],
      ["etl-0.dev", "etl", "etl", "dev", "eu", "kubernetes"],
      ["etl-0.dev", "etl", "etl", "dev", "us", "kubernetes"],
      ["spark-load", "load", "load-2026-03-02", "prod", "eu", "kubernetes"],
      ["application_1_0001", "load", "load-2026-03-01", "", "", "yarn"],
      ["application_1_0002", "blind", "blind", "", "", "yarn"],
      ["spark-old", AWKWARD, AWKWARD, "ml", "us", "kubernetes"],
    ],
  );
});

test("Fleet gives each run's figures, and a dash for those that are unknown", async () => {
  await expectTable(
    await open("fleet"),
    RUNS,
    ["Run", "Lost to limit", "Slowdown", "Run time", "Neighbours", "Start-up wait", "Limit"],
    [
      ["etl-0.first", 60, 1.75, 140, 0, 20, 1],
      ["etl-0.second", 0, 1, 60, 0, "–", 4],
      ["etl-0.last", 0, 1, 160, 30, "–", 2],
      ["etl-0.dev", 20, 2, 40, 0, "–", 1],
      ["etl-0.dev", 50, 2, 100, 0, "–", 1],
      ["spark-load", 60, 2, 120, 0, "–", 1],
      ["application_1_0001", 0, 1, 60, 0, "–", "unbounded"],
      ["application_1_0002", "–", "–", 60, "–", "–", "unbounded"],
      ["spark-old", 90, 2, 180, "–", "–", 1],
    ],
  );
});

test("Fleet marks the losses that are upper bounds, and every sum of them", async () => {
  const [all, inEurope] = [await open("fleet"), await open("fleet", { cluster: "eu" })];
  expectValues((await all.panel("Lost to limits")).bars(), { "at most": 280 });
  expectValues((await inEurope.panel("Lost to limits")).bars(), { estimated: 140 });
  for (const title of [RUNS, JOBS]) {
    const marked = (await all.panel(title)).rows().filter((row) => String(row.Caveat).includes("bound"));
    assert.deepEqual(
      marked.map((row) => row.Job),
      [AWKWARD],
    );
  }
});

test("Fleet says which drivers were not seen", async () => {
  const columns = ["Run", "Caveat"];
  await expectTable(await open("fleet", { namespace: "prod" }), RUNS, columns, [
    ["etl-0.first", "–"],
    ["etl-0.second", "–"],
    ["etl-0.last", "–"],
    ["spark-load", "no driver"],
  ]);
  await expectTable(await open("fleet", { job: AWKWARD }), RUNS, columns, [["spark-old", "bound, no driver"]]);
});

test("Fleet's tables have their columns in order, and the worst row first", async () => {
  const page = await open("fleet");
  const [jobs, runs] = [await page.panel(JOBS), await page.panel(RUNS)];
  assert.equal(jobs.columns().join(), "Job,Namespace,Cluster,Runs,Lost to limit,Caveat,Why,Limit,What to set");
  assert.equal(
    runs.columns().join(),
    "Application,Namespace,Cluster,Started,Lost to limit,Slowdown,Run time,Neighbours,Start-up wait,Limit,Caveat",
  );
  assert.deepEqual([jobs.rows()[0].Job, runs.rows()[0].Job], [AWKWARD, AWKWARD]);
});

test("Fleet has a row for each job, with the cause, the limit and the advice of its latest run", async () => {
  const [own, none] = ["Executor limit: job's setting", "Its latest run lost under 1 s"];
  await expectTable(
    await open("fleet"),
    JOBS,
    ["Job", "Namespace", "Cluster", "Runs", "Lost to limit", "Why", "Limit", "What to set"],
    [
      ["etl", "prod", "eu", 3, 60, none, 2, "–"],
      ["etl", "dev", "eu", 1, 20, "Executor limit: LimitRange", 1, RAISE],
      ["etl", "dev", "us", 1, 50, own, 1, RAISE],
      ["load", "prod", "eu", 1, 60, own, 1, RAISE],
      ["load", "", "", 1, 0, none, "unbounded", "–"],
      ["blind", "", "", 1, "–", "–", "unbounded", "–"],
      [AWKWARD, "ml", "us", 1, 90, own, 1, RAISE],
    ],
  );
});

test("a job's runs on YARN and on Kubernetes stand side by side", async () => {
  const title = "Limited against unbounded";
  const columns = ["Job", "On", "CPU", "Runs", "Mean run time", "Estimated unbounded", "If capped"];
  await expectTable(await open("fleet", { job: "load" }), title, columns, [
    ["load", "yarn", "unbounded", 1, 60, 60, 60],
    ["load", "kubernetes", "limited", 1, 120, 60, "–"],
  ]);
  await expectTable(await open("fleet", { job: "etl", namespace: "prod" }), title, columns, [
    ["etl", "kubernetes", "limited", 3, 120, 100, "–"],
  ]);
  await expectTable(await open("fleet", { job: "blind" }), title, columns, [
    ["blind", "yarn", "unbounded", 1, 60, "–", "–"],
  ]);
});

test("Fleet's bars and graphs count each run once", async () => {
  const page = await open("fleet");
  expectValues((await page.panel("Where the limits came from")).bars(), { "job's setting": 260, LimitRange: 20 });
  // At whichever second of the minute the rule is evaluated, it has seen all of these executors by 90 s.
  const running = (await page.panel("Running executors, by origin of limit")).linesAt(at(90));
  expectValues(running, { "kubernetes: job's setting": 4, "yarn: no limit": 1 });
  const load = await open("fleet", { job: "load" });
  expectValues((await load.panel("Lost to limits in the last 5 minutes")).linesAt(at(750)), { load: 60 });
});

test("Fleet counts only what happened within the time range", async () => {
  const page = await open("fleet", { cluster: "eu" }, 290, 590);
  await expectNumbers(page, { "Lost to limits": 60, Runs: 2 });
  await expectTable(page, RUNS, ["Run"], [["etl-0.second"], ["spark-load"]]);
});

test("a label filter finds a run whose driver alone has the label", async () => {
  const page = await open("fleet", { filters: "label_team|=|ads" });
  await expectNumbers(page, { "Lost to limits": 60, Runs: 1 });
  await expectTable(page, RUNS, ["Run", "Lost to limit", "Caveat", "Limit"], [["etl-0.first", 60, "–", 1]]);
  await expectTable(await open("fleet", { filters: "label_team|=|data" }), JOBS, ["Job", "Limit"], [["load", 1]]);
  await expectNumbers(await open("fleet", { filters: "label_team|!=|ads", job: AWKWARD }), { "Lost to limits": 90 });
});

test("a time without runs shows no zero and no row", async () => {
  const page = await open("fleet", {}, -900, -600);
  await expectNumbers(page, { "Lost to limits": "–", "Runs slowed": "–" });
  await expectTable(page, RUNS, ["Run"], []);
  await expectTable(page, JOBS, ["Job"], []);
});
