// The jobs are those of tests/rules/fixed_fleet.rs.

import assert from "node:assert/strict";
import { test } from "node:test";
import { expectTable, expectValues } from "./harness/expect";
import { open } from "./harness/page";
import { JOBS } from "./names";

test("Fleet blames the driver where its limit cost most, and advises on that limit", async () => {
  await expectTable(
    await open("fleet", { job: "planner" }, -120, 290),
    JOBS,
    ["Why", "Limit", "What to set"],
    [["Driver limit: job's setting", 1, "spark.kubernetes.driver.limit.cores=2"]],
  );
});

test("advice that the agent has taken back is not shown", async () => {
  const until = (name: "fleet" | "application", second: number) => open(name, { job: "warm-up" }, -120, second);
  const [early] = (await (await until("fleet", 125)).panel(JOBS)).rows();
  assert.match(String(early["What to set"]), /^spark\.kubernetes\.executor\.limit\.cores=\d/);
  await expectTable(await until("application", 125), "What to set", ["Slowed by"], [["limit"]]);
  const late = (await (await open("fleet", {}, -120, 1200)).panel(JOBS)).rows().find(({ Job }) => Job === "warm-up");
  assert.equal(late?.["What to set"], "–");
  await expectTable(await until("application", 1200), "What to set", ["Why"], [["The agents advise no change."]]);
});

test("a limit that the admission policy set is called so", async () => {
  const page = await open("fleet", { job: "unfixed" }, -120, 1500);
  await expectTable(page, JOBS, ["Why"], [["Executor limit: admission policy"]]);
  expectValues((await page.panel("Where the limits came from")).bars(), { "admission policy": 360 });
});
