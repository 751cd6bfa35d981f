// Stands in for Grafana's panel plugins, which are not published, around the components that they draw with.

import * as data from "@grafana/data";
import * as schema from "@grafana/schema";
import * as ui from "@grafana/ui";
import { createElement as h, type ReactNode } from "react";
import type { FilledPanel } from "../sheet";

export const theme = data.createTheme();

type Options = {
  reduceOptions: data.ReduceDataOptions;
  text?: schema.VizTextDisplayOptions;
  justifyMode: ui.BigValueJustifyMode;
  namePlacement: schema.BarGaugeNamePlacement;
  textMode: ui.BigValueTextMode;
  colorMode: ui.BigValueColorMode;
  displayMode: schema.BarGaugeDisplayMode;
  minVizHeight: number;
  maxVizHeight: number;
  sortBy: ui.TableSortByFieldState[];
  cellHeight: schema.TableCellHeight;
  legend: schema.VizLegendOptions;
};
type Input = {
  frames: data.DataFrame[];
  options: Options;
  fieldConfig: data.FieldConfigSource;
  range: data.TimeRange;
  width: number;
  height: number;
};

const common = { theme, timeZone: "utc", replaceVariables: (text: string) => text };
const NO_OPTIONS = { defaults: {}, overrides: [] };
const NO_DATA = h("div", { "data-no-data": true }, "No data");

function reduced({ frames, options, fieldConfig }: Input): data.FieldDisplay[] {
  const { reduceOptions } = options;
  return data.getFieldDisplayValues({ ...common, data: frames, reduceOptions, fieldConfig });
}

function repeated(
  input: Input,
  limits: object,
  draw: (one: ui.VizRepeaterRenderValueProps<data.FieldDisplay, data.DisplayValueAlignmentFactors>) => JSX.Element,
) {
  return h(ui.VizRepeater<data.FieldDisplay, data.DisplayValueAlignmentFactors>, {
    width: input.width,
    height: input.height,
    source: input.frames,
    renderCounter: 0,
    itemSpacing: 10,
    orientation: data.VizOrientation.Horizontal,
    getValues: () => reduced(input),
    getAlignmentFactors: data.getDisplayValueAlignmentFactors,
    renderValue: draw,
    ...limits,
  });
}

function stat(input: Input): ReactNode {
  const { text, textMode, colorMode, justifyMode } = input.options;
  return repeated(input, {}, ({ value, width, height, count, alignmentFactors }) => {
    const modes = { text, textMode, colorMode, justifyMode, graphMode: ui.BigValueGraphMode.None };
    return h(ui.BigValue, { value: value.display, width, height, count, alignmentFactors, theme, ...modes });
  });
}

function bargauge(input: Input): ReactNode {
  const { text, displayMode, namePlacement, minVizHeight, maxVizHeight } = input.options;
  const limits = { minVizHeight, maxVizHeight };
  return repeated(input, limits, ({ value, width, height, orientation, alignmentFactors }) => {
    const display = value.view?.getFieldDisplayProcessor(value.colIndex ?? 0);
    const size = { isOverflow: false, text, namePlacement, width, height, orientation, alignmentFactors };
    return h(ui.BarGauge, { value: value.display, field: value.field, display, displayMode, theme, ...size });
  });
}

function table({ frames, options, fieldConfig, width, height }: Input): ReactNode {
  const look = { initialSortBy: options.sortBy, cellHeight: options.cellHeight, resizable: true };
  return frames[0]?.length ? h(ui.Table, { data: frames[0], fieldConfig, width, height, ...look }) : NO_DATA;
}

function timeseries({ frames, options, range, width, height }: Input): ReactNode {
  const lines = frames.filter((frame) => frame.length > 0);
  for (const { config } of lines.flatMap((frame) => frame.fields)) {
    config.custom = { drawStyle: schema.GraphDrawStyle.Line, ...config.custom };
  }
  const props = { frames: lines, timeRange: range, timeZone: "utc", legend: options.legend, width, height };
  return lines.length > 0 ? h(ui.TimeSeries, props) : NO_DATA;
}

const PLUGINS: Record<string, (input: Input) => ReactNode> = { stat, bargauge, table, timeseries };

/** Gives the fields back the functions that could not be sent to the page. */
function displayed({ model, frames }: FilledPanel): data.DataFrame[] {
  const plain = frames.map((fields) => data.toDataFrame({ fields }));
  for (const { config } of model.type === "timeseries" ? plain.flatMap((frame) => frame.fields) : []) {
    config.color ??= { mode: data.FieldColorModeId.PaletteClassic };
  }
  const fieldConfigRegistry = new data.FieldConfigOptionsRegistry(() => []);
  return data.applyFieldOverrides({ ...common, data: plain, fieldConfig: NO_OPTIONS, fieldConfigRegistry });
}

export function visualization(panel: FilledPanel, range: data.TimeRange, width: number, height: number): ReactNode {
  const plugin = PLUGINS[panel.model.type];
  if (!plugin) {
    throw new Error(`no test can draw a panel of type ${panel.model.type}`);
  }
  const fieldConfig = { ...NO_OPTIONS, ...panel.model.fieldConfig } as data.FieldConfigSource;
  return plugin({
    frames: displayed(panel),
    options: panel.model.options as Options,
    fieldConfig,
    range,
    width,
    height,
  });
}
