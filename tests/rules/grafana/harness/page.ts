// Opens a dashboard's address as a scene, as a browser would.

import "./services";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { type DataTransformerConfig, LoadingState, type PanelData } from "@grafana/data";
import * as scenes from "@grafana/scenes";
import type { Dashboard, Panel as PanelModel } from "@grafana/schema";
import type { Sheet } from "../drawing/sheet";
import { at, DASHBOARDS } from "./environment";
import { Panel } from "./panel";
import { sceneVariable } from "./variables";

export type Name = "fleet" | "application" | "node";

const PATIENCE_MILLISECONDS = 120_000;

const dashboards: Dashboard[] = readdirSync(DASHBOARDS)
  .filter((file) => file.endsWith(".json"))
  .map((file) => JSON.parse(readFileSync(join(DASHBOARDS, file), "utf8")));

async function until(what: string, condition: () => boolean): Promise<void> {
  const deadline = Date.now() + PATIENCE_MILLISECONDS;
  while (!condition()) {
    if (Date.now() > deadline) {
      throw new Error(`gave up waiting for ${what}`);
    }
    await setTimeout(5);
  }
}

/** Opens a dashboard with these variables, by default over all of the known fleet's time. */
export function open(name: Name, variables: Record<string, string> = {}, from = -120, to = 1140): Promise<Page> {
  const chosen = Object.entries(variables).map(([variable, value]) => [`var-${variable}`, value]);
  const parameters = new URLSearchParams([...chosen, ["from", `${at(from)}`], ["to", `${at(to)}`]]);
  return visit(`/d/throttlescope-${name}?${parameters}`);
}

export async function visit(address: string): Promise<Page> {
  const url = new URL(address, "http://grafana.invalid");
  const model = dashboards.find(({ uid }) => url.pathname === `/d/${uid}`);
  if (!model) {
    throw new Error(`no dashboard is at ${address}`);
  }
  const variables = (model.templating?.list ?? []).map(sceneVariable);
  const set = new scenes.SceneVariableSet({ variables });
  const scene = new scenes.EmbeddedScene({
    $timeRange: new scenes.SceneTimeRange({ ...model.time }),
    $variables: set,
    body: new scenes.SceneCanvasText({ text: "" }),
  });
  scenes.sceneUtils.syncStateFromSearchParams(scene, url.searchParams);
  scene.activate();
  await until(address, () => !variables.some((variable) => set.isVariableLoadingOrWaitingToUpdate(variable)));
  for (const { state } of variables) {
    if (state.error) {
      throw new Error(`$${state.name} failed: ${state.error}`);
    }
  }
  return new Page(model, scene, variables);
}

export class Page {
  constructor(
    private readonly model: Dashboard,
    private readonly scene: scenes.EmbeddedScene,
    private readonly variables: scenes.SceneVariable[],
  ) {}

  private picker(name: string): scenes.QueryVariable {
    return this.variables.find((variable) => variable.state.name === name) as scenes.QueryVariable;
  }

  options(variable: string): string[] {
    return this.picker(variable).state.options.map((option) => String(option.value));
  }

  chosen(variable: string): string {
    return this.picker(variable).getValueText();
  }

  /** Where the link at the top of the page to another dashboard leads. */
  linkTo(name: Name): string {
    const target = dashboards.find(({ uid }) => uid === `throttlescope-${name}`);
    const link = this.model.links?.find(({ tags }) => tags.every((tag) => target?.tags?.includes(tag)));
    if (!link) {
      throw new Error(`${this.model.title} has no link to ${name}`);
    }
    const parameters = [link.keepTime && "$__url_time_range", link.includeVars && "$__all_variables"].filter(Boolean);
    return scenes.sceneGraph.interpolate(this.scene, `/d/${target?.uid}?${parameters.join("&")}`);
  }

  /** Runs every panel, for drawing. */
  async sheet(): Promise<Sheet> {
    const panels = [];
    for (const { title = "" } of this.model.panels as PanelModel[]) {
      panels.push((await this.panel(title)).filled());
    }
    const shown = (this.model.templating?.list ?? []).filter(({ type, hide }) => type !== "constant" && !hide);
    const pickers = shown.map(({ name, label = name }) => {
      const variable = this.picker(name);
      return { label, text: String(variable.getValueText?.() ?? variable.getValue() ?? "") };
    });
    const { from, to } = scenes.sceneGraph.getTimeRange(this.scene).state.value;
    return { title: this.model.title ?? "", pickers, panels, from: from.valueOf(), to: to.valueOf() };
  }

  /** Runs a panel's queries and transformations. */
  async panel(title: string): Promise<Panel> {
    const model = (this.model.panels as PanelModel[]).find((panel) => panel.title === title);
    if (!model) {
      throw new Error(`${this.model.title} has no panel ${title}`);
    }
    const queries = structuredClone(model.targets) as scenes.SceneDataQuery[];
    const $data = new scenes.SceneDataTransformer({
      $data: new scenes.SceneQueryRunner({ datasource: model.datasource, queries, maxDataPoints: 1000 }),
      transformations: structuredClone(model.transformations ?? []) as DataTransformerConfig[],
    });
    const body = new scenes.SceneCanvasText({ text: title, $data });
    this.scene.setState({ body });
    // Label filters apply to every scene while they are active, so they are active only for this panel's queries.
    const filters = this.variables.filter((variable) => variable instanceof scenes.AdHocFiltersVariable);
    const deactivations = [...filters, body].map((object) => object.activate());
    await until(title, () => [LoadingState.Done, LoadingState.Error].some((end) => $data.state.data?.state === end));
    for (const deactivate of deactivations) {
      deactivate();
    }
    const { state, series, error, errors } = $data.state.data as PanelData;
    if (state === LoadingState.Error) {
      throw new Error(`${title} failed: ${(error ?? errors?.[0])?.message}`);
    }
    return new Panel(model, series, (text, scoped, format) =>
      scenes.sceneGraph.interpolate(body, text, scoped, format as string),
    );
  }
}
