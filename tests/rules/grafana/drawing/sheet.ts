// What Node hands to Chromium: a dashboard, with the data of its panels and their field options resolved.

import type { FieldConfig, FieldType } from "@grafana/data";
import type { Panel } from "@grafana/schema";

export type PlainField = { name: string; type: FieldType; config: FieldConfig; values: unknown[] };
export type FilledPanel = { model: Panel; frames: PlainField[][] };
export type Picker = { label: string; text: string };
export type Sheet = { title: string; pickers: Picker[]; panels: FilledPanel[]; from: number; to: number };

/** What the bundle of `in-page` offers. */
export type InPage = { draw(sheet: Sheet): Promise<void>; faults(): Promise<string[]> };
