// Compares what a dashboard shows with the known fleet's true figures.

import assert from "node:assert/strict";
import type { Page } from "./page";
import type { Cell, Row } from "./panel";

/** As a share of the true value. The estimator is not exact, even on made-up counters. */
const TOLERANCE = 0.02;
/** Numbers this large are times, which must be exact. */
const YEAR_2001_MILLISECONDS = 1e12;

/** Replaces a number that is near enough with the truth, so that a failure shows only the real differences. */
function snapped(shown: Cell, truth: Cell | undefined): Cell {
  if (typeof shown !== "number" || typeof truth !== "number" || truth > YEAR_2001_MILLISECONDS) {
    return shown;
  }
  return Math.abs(shown - truth) <= TOLERANCE * Math.abs(truth) + 1e-4 ? truth : shown;
}

export function expectValues(shown: Row, truth: Row): void {
  const entries = Object.entries(shown).map(([name, value]) => [name, snapped(value, truth[name])]);
  assert.deepEqual(Object.fromEntries(entries), truth);
}

/** Expects these figures of the panels that show one, by title. */
export async function expectNumbers(page: Page, truth: Row): Promise<void> {
  const shown: Row = {};
  for (const title of Object.keys(truth)) {
    shown[title] = (await page.panel(title)).number();
  }
  expectValues(shown, truth);
}

/** Expects exactly these rows in these columns of a table, in any order. */
export async function expectTable(page: Page, title: string, columns: string[], truth: Cell[][]): Promise<void> {
  const unmatched = (await page.panel(title)).rows().map((row) => columns.map((column) => row[column]));
  const missing = truth.filter((wanted) => {
    const index = unmatched.findIndex((row) => row.every((cell, at) => snapped(cell, wanted[at]) === wanted[at]));
    return index < 0 || !unmatched.splice(index, 1);
  });
  const lines = (rows: Cell[][]) => rows.map((row) => JSON.stringify(row)).join("\n");
  assert.ok(unmatched.length + missing.length === 0, `${title} lacks\n${lines(missing)}\nand has\n${lines(unmatched)}`);
}
