// The figures are those of tests/rules/fixed_fleet.rs.

import { test } from "node:test";
import { required } from "./harness/environment";
import { expectNumbers, expectValues } from "./harness/expect";
import { open } from "./harness/page";

const TOTAL = "Saved by fixes in 14 days";
const BY_TEAM = "Saved by fixes, by team";
const NOW = 2100;
const DAY = 86_400;

function dayUntil(second: number, variables: Record<string, string> = {}) {
  return open("fleet", variables, second - DAY, second);
}

test("Fleet adds up what the fixes saved, with its sign, in all and by team", async () => {
  const page = await dayUntil(NOW);
  await expectNumbers(page, { [TOTAL]: 560 });
  expectValues((await page.panel(BY_TEAM)).bars(), { ads: 530, "No team": 90, data: -60 });
});

test("Fleet's savings are those of recommend, in all and by team", async () => {
  type Sums = { name: string; measured_seconds_saved: number | null };
  const { totals, groups }: { totals: Sums; groups: Sums[] } = JSON.parse(required("RECOMMENDED"));
  const byTeam = groups.flatMap(({ name, measured_seconds_saved: seconds }) =>
    seconds === null ? [] : [[name || "No team", seconds]],
  );
  const page = await dayUntil(NOW);
  await expectNumbers(page, { [TOTAL]: totals.measured_seconds_saved ?? "–" });
  expectValues((await page.panel(BY_TEAM)).bars(), Object.fromEntries(byTeam));
});

test("a job with no fix, no loss, other work or another reason for its gain shows no saving, and no zero", async () => {
  for (const job of ["unfixed", "healthy", "shrunk", "cached", "in-turns"]) {
    await expectNumbers(await dayUntil(NOW, { job }), { [TOTAL]: "–" });
  }
  await expectNumbers(await dayUntil(600), { [TOTAL]: "–" });
});

test("a fix counts for 14 days, however short the time range", async () => {
  const onlyData = { filters: "label_team|=|data" };
  await expectNumbers(await dayUntil(13 * DAY, onlyData), { [TOTAL]: -60 });
  await expectNumbers(await dayUntil(15 * DAY, onlyData), { [TOTAL]: "–" });
});

test("any label can stand for the team", async () => {
  expectValues((await (await dayUntil(NOW, { team_label: "namespace" })).panel(BY_TEAM)).bars(), { etl: 560 });
});
