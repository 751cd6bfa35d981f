import assert from "node:assert/strict";
import { test } from "node:test";
import { open } from "./harness/page";
import { AWKWARD } from "./names";

test("every dashboard offers the clusters, Spark's namespaces, and the runs' final names", async () => {
  for (const name of ["fleet", "application", "node"] as const) {
    const page = await open(name);
    assert.deepEqual(page.options("cluster"), ["eu", "us"]);
    assert.deepEqual(page.options("namespace"), ["dev", "ml", "prod"]);
    assert.deepEqual(page.options("job"), [AWKWARD, "blind", "etl", "load"]);
    const dated = ["load-2026-03-01", "load-2026-03-02"];
    assert.deepEqual(page.options("application"), [AWKWARD, "blind", "etl", ...dated]);
  }
});

test("each picker narrows those after it", async () => {
  assert.deepEqual((await open("fleet", { cluster: "us" })).options("namespace"), ["dev", "ml"]);
  assert.deepEqual((await open("fleet", { namespace: "prod" })).options("job"), ["etl", "load"]);
  assert.deepEqual((await open("fleet", { job: AWKWARD })).options("application"), [AWKWARD]);
});

test("runs with one id are offered apart, the newest first", async () => {
  const page = await open("application", { namespace: "prod" });
  assert.deepEqual(page.options("run"), ["etl-0.last", "spark-load", "etl-0.second", "etl-0.first"]);
  assert.equal(page.chosen("run"), "etl-0.last");
});

test("every node is offered, those of the chosen runs first", async () => {
  assert.deepEqual((await open("node", { job: "load" })).options("node"), ["node-b", "yarn-a", "node-a"]);
  assert.deepEqual((await open("node", { cluster: "us" })).options("node"), ["node-a"]);
});
