// Lays a dashboard out with the measures of Grafana's grid, in a window whose side menu is closed.

import * as data from "@grafana/data";
import type { GridPos } from "@grafana/schema";
import * as ui from "@grafana/ui";
import { type ComponentProps, createElement as h, type ReactNode } from "react";
import { flushSync } from "react-dom";
import { createRoot } from "react-dom/client";
import type { FilledPanel, InPage, Picker, Sheet } from "../sheet";
import { faults, nextFrame } from "./faults";
import { theme, visualization } from "./visualizations";

const COLUMNS = 24;
const ROW_PIXELS = 30;
const GAP_PIXELS = 8;
const MARGIN_PIXELS = 16;
/** Grafana's two bars above the pickers. */
const HEADER_PIXELS = 80;
const SCROLLBAR_PIXELS = 15;
const PATIENCE_MILLISECONDS = 120_000;
/** Those of the panels' and the columns' headers. */
const ICONS: data.IconName[] = ["info-circle", "arrow-down"];

function box({ x, y, w, h: rows }: GridPos) {
  const column = (window.innerWidth - SCROLLBAR_PIXELS - 2 * MARGIN_PIXELS + GAP_PIXELS) / COLUMNS;
  const row = ROW_PIXELS + GAP_PIXELS;
  const [width, height] = [Math.floor(w * column) - GAP_PIXELS, rows * row - GAP_PIXELS];
  return { left: Math.round(x * column), top: y * row, width, height };
}

function framed(panel: FilledPanel, range: data.TimeRange): ReactNode {
  const { title, description, type, gridPos } = panel.model;
  const place = box(gridPos as GridPos);
  const padding = type === "table" ? "none" : "md";
  const children = (width: number, height: number) =>
    h("div", { "data-content": type, style: { width, height } }, visualization(panel, range, width, height));
  const chrome = { title, description, padding, width: place.width, height: place.height, children } as const;
  return h(
    "div",
    { key: title, "data-panel": title, style: { position: "absolute", ...place } },
    h(ui.PanelChrome, chrome),
  );
}

function picker({ label, text }: Picker): ReactNode {
  const input = h(ui.Input, { value: text, readOnly: true, width: Math.max(7, text.length + 2) });
  return h(
    "div",
    { key: label, style: { display: "flex" } },
    h(ui.InlineLabel, { width: "auto" } as ComponentProps<typeof ui.InlineLabel>, label),
    input,
  );
}

function dashboard({ title, pickers, panels, from, to }: Sheet): ReactNode {
  const ends = { from: data.dateTime(from), to: data.dateTime(to) };
  const range = { ...ends, raw: ends };
  const height = Math.max(...panels.map(({ model }) => box(model.gridPos as GridPos)).map((at) => at.top + at.height));
  return h(
    "div",
    { style: { padding: `0 ${MARGIN_PIXELS}px ${MARGIN_PIXELS}px` } },
    h(ui.GlobalStyles),
    h("h4", { style: { lineHeight: `${HEADER_PIXELS}px`, margin: 0 } }, title),
    h(
      "div",
      { style: { display: "flex", flexWrap: "wrap", gap: GAP_PIXELS, padding: `${MARGIN_PIXELS}px 0` } },
      pickers.map(picker),
    ),
    h(
      "div",
      { style: { position: "relative", height } },
      panels.map((panel) => framed(panel, range)),
    ),
  );
}

async function until(what: string, condition: () => boolean): Promise<void> {
  const deadline = Date.now() + PATIENCE_MILLISECONDS;
  do {
    await nextFrame();
    if (Date.now() > deadline) {
      throw new Error(`gave up waiting for ${what}`);
    }
  } while (!condition());
}

async function draw(sheet: Sheet): Promise<void> {
  // Grafana's components measure text as they first draw it, so its font and icons must be there by then.
  const root = createRoot(document.body.appendChild(document.createElement("div")));
  const show = (content: ReactNode) =>
    flushSync(() => root.render(h(data.ThemeContext.Provider, { value: theme }, content)));
  show([h(ui.GlobalStyles, { key: "styles" }), ...ICONS.map((name) => h(ui.Icon, { key: name, name }))]);
  await until("the icons", () => document.querySelectorAll("svg").length === ICONS.length);
  const fonts = await Promise.all([400, 500].map((weight) => document.fonts.load(`${weight} 14px Inter`)));
  if (fonts.some((faces) => faces.length === 0)) {
    throw new Error("Grafana's font was not loaded");
  }
  show(dashboard(sheet));
  // A graph is drawn only once its legend has been measured.
  const undrawn = '[data-content="timeseries"]:not(:has(canvas, [data-no-data]))';
  await until("the graphs", () => !document.querySelector(undrawn));
  await nextFrame();
}

Object.assign(window, { inPage: { draw, faults } satisfies InPage });
