import assert from "node:assert/strict";
import { test } from "node:test";
import { at } from "./harness/environment";
import { expectNumbers, expectTable, expectValues } from "./harness/expect";
import { open } from "./harness/page";

const NODE = { cluster: "eu", node: "node-a" };

test("Node gives the state of one cluster's node at the end of the time range", async () => {
  const page = await open("node", NODE, -120, 105);
  await expectNumbers(page, { CPUs: 64, Headroom: 32, Containers: 2, "Age of sample": 0, "Pod watch": "Up" });
  assert.match(Object.keys((await page.panel("Agent version")).bars()).join(), /^\d+\.\d+\.\d+$/);
});

test("Node's graphs count each container once", async () => {
  const page = await open("node", NODE);
  const lines = async (title: string) => (await page.panel(title)).linesAt(at(105));
  expectValues(await lines("Usage and headroom"), {
    Spark: 2,
    "Other work": 30,
    CPUs: 64,
    "Spark's requests": 2,
    "Spark's limits": 1,
  });
  expectValues(await lines("Slowdown"), { "etl driver": 1, "etl 2": 2 });
  expectValues(await lines("Agent CPU"), { CPU: 0.002 });
  expectValues(await lines("Agent memory"), { Resident: 12e6 });
  assert.equal((await lines("Agent errors")).cgroup_read, 0);
});

test("Node lists the containers that ran on it", async () => {
  const title = "Drivers and executors";
  await expectTable(
    await open("node", NODE),
    title,
    ["Run", "Executor", "Lost to limit", "Slowdown", "Observed", "Neighbours", "Limit"],
    [
      ["etl-0.first", "driver", 0, 1, 140, 0, "–"],
      ["etl-0.first", "2", 60, 2, 120, 0, 1],
      ["etl-0.second", "4", 0, 1, 60, 0, 4],
      ["etl-0.last", "driver", 0, 1, 160, 0, 3],
      ["etl-0.last", "6", 0, 1, 60, 30, 2],
      ["etl-0.dev", "7", 20, 2, 40, 0, 1],
    ],
  );
  const inDev = await open("node", { ...NODE, namespace: "dev" });
  await expectTable(inDev, title, ["Application", "Run", "Bursts need"], [["etl", "etl-0.dev", 2]]);
});
