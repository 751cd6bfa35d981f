// Reads what a panel shows, from its transformed frames and with its field options applied.

import * as data from "@grafana/data";
import type { Panel as PanelModel } from "@grafana/schema";
import type { FilledPanel } from "../drawing/sheet";
import { fieldOptions } from "./services";

/** A number, or the text shown in its place. */
export type Cell = number | string;
export type Row = Record<string, Cell>;

const theme = data.createTheme();

function cell(shown: data.DisplayValue): Cell {
  return /\d/.test(shown.text) && Number.isFinite(shown.numeric) ? shown.numeric : shown.text;
}

export class Panel {
  private readonly frames: data.DataFrame[];

  constructor(
    private readonly model: PanelModel,
    series: data.DataFrame[],
    private readonly replaceVariables: data.InterpolateFunction,
  ) {
    const context = { fieldConfig: this.fieldConfig, fieldConfigRegistry: fieldOptions, replaceVariables, theme };
    this.frames = data.applyFieldOverrides({ ...context, data: series });
  }

  private get fieldConfig(): data.FieldConfigSource {
    return { defaults: {}, overrides: [], ...this.model.fieldConfig } as data.FieldConfigSource;
  }

  /** The one frame of a table, in the order that it is first shown in. */
  private get table(): data.DataFrame {
    if (this.frames.length > 1) {
      throw new Error(`${this.model.title} has ${this.frames.length} frames that were not joined`);
    }
    const frame = this.frames[0] ?? data.toDataFrame([]);
    const [{ displayName, desc }] = (this.model.options as { sortBy: [{ displayName: string; desc: boolean }] }).sortBy;
    const field = frame.fields.find((each) => data.getFieldDisplayName(each, frame) === displayName);
    if (field?.type === data.FieldType.number) {
      // The table takes an unknown number for the lowest, and sortDataFrame would lose its order around one.
      field.values = field.values.map((value) => value ?? null);
    }
    return field ? data.sortDataFrame(frame, frame.fields.indexOf(field), desc) : frame;
  }

  /** All that is needed to draw it. */
  filled(): FilledPanel {
    const plain = (frame: data.DataFrame) =>
      frame.fields.map((field) => {
        const displayName = data.getFieldDisplayName(field, frame, this.frames);
        return { name: field.name, type: field.type, config: { ...field.config, displayName }, values: field.values };
      });
    return { model: this.model, frames: this.frames.map(plain) };
  }

  columns(): string[] {
    const frame = this.table;
    return frame.fields
      .filter((field) => !field.config.custom?.hidden)
      .map((field) => data.getFieldDisplayName(field, frame));
  }

  rows(): Row[] {
    return this.rowsOf(this.table);
  }

  private rowsOf(frame: data.DataFrame): Row[] {
    const entry = (field: data.Field, index: number) => {
      const shown = (field.display as data.DisplayProcessor)(field.values[index]);
      return [data.getFieldDisplayName(field, frame), field.type === data.FieldType.string ? shown.text : cell(shown)];
    };
    return Array.from({ length: frame.length }, (_, row) => Object.fromEntries(frame.fields.map((f) => entry(f, row))));
  }

  /** The address behind a column's cell, in the only row that has these values. */
  link(column: string, where: Row): string {
    const [frame] = this.frames;
    const matches = (row: Row) => Object.entries(where).every(([title, value]) => row[title] === value);
    const indexes = this.rowsOf(frame).flatMap((row, index) => (matches(row) ? [index] : []));
    const links = frame.fields
      .find((field) => data.getFieldDisplayName(field, frame) === column)
      ?.getLinks?.({ valueRowIndex: indexes[0] });
    if (indexes.length !== 1 || links?.length !== 1) {
      throw new Error(`${this.model.title} has no single link on ${column} for ${JSON.stringify(where)}`);
    }
    return links[0].href;
  }

  private reduced(): data.DisplayValue[] {
    const { reduceOptions } = this.model.options as { reduceOptions: data.ReduceDataOptions };
    const context = { fieldConfig: this.fieldConfig, replaceVariables: this.replaceVariables, theme };
    return data.getFieldDisplayValues({ ...context, data: this.frames, reduceOptions }).map((one) => one.display);
  }

  /** The figure of a panel that shows one. */
  number(): Cell {
    const values = this.reduced();
    if (values.length !== 1) {
      throw new Error(`${this.model.title} shows ${values.length} values`);
    }
    return cell(values[0]);
  }

  /** Each bar's value by its name. */
  bars(): Row {
    return Object.fromEntries(this.reduced().map((shown) => [shown.title, cell(shown)]));
  }

  /** A graph's values at one time, by legend. */
  linesAt(time: number): Row {
    const entries = this.frames.flatMap((frame) => {
      const index = frame.fields[0]?.values.indexOf(time) ?? -1;
      const [, field] = frame.fields;
      return index < 0 ? [] : [[data.getFieldDisplayName(field, frame, this.frames), field.values[index]]];
    });
    const lines = Object.fromEntries(entries);
    if (Object.keys(lines).length !== entries.length) {
      throw new Error(`${this.model.title} has two lines of one name: ${entries}`);
    }
    return lines;
  }
}
