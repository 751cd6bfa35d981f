import assert from "node:assert/strict";
import { test } from "node:test";
import { expectNumbers, expectTable } from "./harness/expect";
import { open, visit } from "./harness/page";
import { AWKWARD, HISTORY, JOBS, RUNS } from "./names";

test("each of Fleet's runs opens on that run", async () => {
  const runs = await (await open("fleet")).panel(RUNS);
  assert.equal(runs.rows().length, 9);
  for (const { Run, Cluster, "Run time": seconds } of runs.rows()) {
    const page = await visit(runs.link("Application", { Run, Cluster }));
    assert.equal(page.chosen("run"), Run);
    await expectNumbers(page, { "Actual time": seconds });
  }
});

test("each of Fleet's jobs opens on its latest run", async () => {
  const jobs = await (await open("fleet")).panel(JOBS);
  for (const [Job, Namespace, Cluster, run, seconds] of [
    ["etl", "prod", "eu", "etl-0.last", 160],
    ["etl", "dev", "eu", "etl-0.dev", 40],
    ["etl", "dev", "us", "etl-0.dev", 100],
    ["load", "", "", "application_1_0001", 60],
    [AWKWARD, "ml", "us", "spark-old", 180],
  ]) {
    const page = await visit(jobs.link("Job", { Job, Namespace, Cluster }));
    assert.equal(page.chosen("run"), run);
    await expectNumbers(page, { "Actual time": seconds });
  }
});

test("a link works from a table without a column for the cluster", async () => {
  const runs = await (await open("fleet", { job: "blind", filters: "manager|=|yarn" })).panel(RUNS);
  assert.ok(!runs.columns().includes("Cluster"));
  await expectNumbers(await visit(runs.link("Application", {})), { "Actual time": 60 });
});

test("the link from Fleet to Application opens on the newest run, with everything on All", async () => {
  const first = await open("fleet");
  const page = await visit(first.linkTo("application"));
  assert.equal(page.chosen("run"), "etl-0.last");
  await expectNumbers(page, { "Actual time": 160 });
});

test("the links between the dashboards keep the choice of job", async () => {
  const application = await visit((await open("fleet", { job: "load" })).linkTo("application"));
  assert.equal(application.chosen("run"), "spark-load");
  const node = await visit(application.linkTo("node"));
  assert.equal(node.chosen("node"), "node-b");
  await expectTable(node, "Drivers and executors", ["Run"], [["spark-load"]]);
  await expectNumbers(await visit(node.linkTo("application")), { "Actual time": 120 });
  await expectNumbers(await visit(node.linkTo("fleet")), { Runs: 2 });
  await expectNumbers(await visit(application.linkTo("fleet")), { Runs: 2 });
  assert.equal((await visit((await open("fleet", { job: "blind" })).linkTo("node"))).chosen("node"), "yarn-a");
});

test("an executor opens its node in its cluster, and the node leads back to the run", async () => {
  const application = await open("application", { run: "spark-old" });
  const node = await visit((await application.panel("Driver and executors")).link("Node", { Executor: "2" }));
  assert.deepEqual([node.chosen("cluster"), node.chosen("node")], ["us", "node-a"]);
  const containers = await node.panel("Drivers and executors");
  await expectNumbers(await visit(containers.link("Application", { Run: "etl-0.dev" })), { "Actual time": 100 });
});

test("an earlier run opens in a time range of its own", async () => {
  const history = await (await open("application", { run: "spark-load" }, 390)).panel(HISTORY);
  const page = await visit(history.link("Started", { On: "yarn" }));
  await expectNumbers(page, { "Actual time": 60, "Executor limit": "unbounded" });
});
