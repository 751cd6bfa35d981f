import assert from "node:assert/strict";
import { test } from "node:test";
import { at } from "./harness/environment";
import { expectNumbers, expectTable, expectValues } from "./harness/expect";
import { open } from "./harness/page";
import { AWKWARD, HISTORY, RAISE } from "./names";

test("Application gives one run's totals and advice", async () => {
  const page = await open("application", { run: "etl-0.first" });
  await expectNumbers(page, {
    "Actual time": 140,
    "Estimated unbounded": 80,
    Slowdown: 1.75,
    "Executor limit": 1,
    "Proposed limit": 2,
    "Executor request": 1,
    "Proposed request": 1,
  });
  expectValues((await page.panel("Where the time went")).bars(), { Limit: 60, Neighbours: 0, Waiting: 20 });
  expectValues((await page.panel("Saving at a larger limit")).bars(), {
    "1.5× the limit": 40,
    "2× the limit": 60,
    "4× the limit": 60,
    "No limit": 60,
  });
  const unbounded = await open("application", { run: "application_1_0001" });
  await expectNumbers(unbounded, { "Executor limit": "unbounded", "Proposed limit": "–" });
  await expectTable(unbounded, "This run", ["If capped"], [[60]]);
});

test("Application says what to set and why, or that nothing should change", async () => {
  const limited = await open("application", { run: "etl-0.first" });
  const why = "The limit is in the pod's spec, from Spark or a template.";
  await expectTable(limited, "What to set", ["Role", "Slowed by", "Set", "Why"], [["Executor", "limit", RAISE, why]]);
  const healthy = await open("application", { run: "etl-0.second" });
  await expectTable(healthy, "What to set", ["Why"], [["The agents advise no change."]]);
});

test("Application marks a loss that is an upper bound", async () => {
  const page = await open("application", { run: "spark-old" });
  expectValues((await page.panel("Slowdown")).bars(), { "at most": 2 });
  expectValues((await page.panel("Estimated unbounded")).bars(), { "at least": 90 });
  await expectTable(page, "Driver and executors", ["Caveat"], [["upper bound"]]);
  await expectTable(page, HISTORY, ["Caveat"], [["upper bound"]]);
  expectValues((await (await open("application", { run: "etl-0.first" })).panel("Slowdown")).bars(), {
    estimated: 1.75,
  });
});

test("Application's graphs count each executor once", async () => {
  const page = await open("application", { run: "etl-0.first" });
  const lines = async (title: string, second: number) => (await page.panel(title)).linesAt(at(second));
  expectValues(await lines("Actual against estimated unbounded time", 450), { Actual: 140, Unbounded: 80 });
  expectValues(await lines("Executor usage against request, limit and Spark's cores", 105), {
    "Executor 2": 1,
    "Executor 3": 1,
    Request: 1,
    Limit: 1,
    "Spark's cores": 1,
  });
  expectValues(await lines("Limit against contention delay", 105), { Limit: 0.5, Neighbours: 0 });
  expectValues(await lines("Who spent the CPU", 105), { task: 0.75, gc: 0.25 });
  expectValues(await lines("Executors running and pending", 0), { running: 0, "pending: taint": 2 });
  expectValues(await lines("Executors running and pending", 105), { running: 2, "pending: taint": 0 });
});

test("Application tells a driver that was not seen from one without a limit", async () => {
  const expectRun = async (run: string, row: (string | number)[]) =>
    expectTable(await open("application", { run }), "This run", ["Job", "Id", "Driver limit"], [row]);
  await expectRun("etl-0.first", ["etl", "etl-0", "unbounded"]);
  await expectRun("etl-0.last", ["etl", "etl-0", 3]);
  await expectRun("etl-0.second", ["etl", "etl-0", 1]);
  const [old] = (await (await open("application", { run: "spark-old" })).panel("This run")).rows();
  assert.deepEqual([old.Job, old["Driver limit"]], [AWKWARD, "not seen"]);
  const labelled = await open("application", { run: "spark-load" });
  await expectTable(labelled, "This run", ["Namespace", "Cluster", "label_team"], [["prod", "eu", "data"]]);
});

test("Application lists the run's containers", async () => {
  await expectTable(
    await open("application", { run: "etl-0.first" }),
    "Driver and executors",
    ["Executor", "Node", "Limit from", "Lost to limit", "Slowdown", "Observed", "Neighbours", "Request", "Limit"],
    [
      ["driver", "node-a", "no limit", 0, 1, 140, 0, 1, "–"],
      ["2", "node-a", "job's setting", 60, 2, 120, 0, 1, 1],
      ["3", "node-b", "job's setting", 60, 2, 120, 0, 1, 1],
    ],
  );
});

test("Application lists the job's runs on YARN beside those in the chosen namespace", async () => {
  await expectTable(
    await open("application", { run: "spark-load", namespace: "prod", cluster: "eu" }),
    HISTORY,
    ["Run", "On", "Started", "Run time", "Estimated unbounded", "Slowdown", "Spark's cores", "Request", "Limit"],
    [
      ["spark-load", "kubernetes", at(400), 120, 60, 2, 1, 1, 1],
      ["application_1_0001", "yarn", at(0), 60, 60, 1, 1, 1, "unbounded"],
    ],
  );
  await expectTable(
    await open("application", { run: "etl-0.last", namespace: "prod" }),
    HISTORY,
    ["Run", "Run time", "Start-up wait", "Limit"],
    [
      ["etl-0.first", 140, 20, 1],
      ["etl-0.second", 60, "–", 4],
      ["etl-0.last", 160, "–", 2],
    ],
  );
  await expectTable(await open("application", { run: "spark-old" }), HISTORY, ["Run"], [["spark-old"]]);
});
