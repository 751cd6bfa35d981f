// Sets up what Grafana's application gives its libraries at start-up, around its real Prometheus data source.

import * as data from "@grafana/data";
import { PrometheusDatasource } from "@grafana/prometheus";
import * as runtime from "@grafana/runtime";
import { type SceneObject, sceneGraph } from "@grafana/scenes";
import { catchError, from, map, of } from "rxjs";
import { answer } from "./server";

/** A service of which the libraries use only the given part. */
function partial<Service>(part: Partial<Record<keyof Service, unknown>>): Service {
  return part as Service;
}

const templates = partial<runtime.TemplateSrv>({
  replace(text: string, variables?: data.ScopedVars, format?: string): string {
    const scene = variables?.__sceneObject?.value.valueOf() as SceneObject | undefined;
    return scene ? sceneGraph.interpolate(scene, text, variables, format) : text;
  },
});
runtime.setTemplateSrv(Object.assign(templates, { getAdhocFilters: () => [] }));

runtime.setBackendSrv(
  partial<runtime.BackendSrv>({
    fetch: (request: runtime.BackendSrvRequest) => from(answer(request)).pipe(map((body) => ({ data: body }))),
  }),
);

const settings = partial<ConstructorParameters<typeof PrometheusDatasource>[0]>({
  uid: "known-fleet",
  name: "Known fleet",
  type: "prometheus",
  access: "proxy",
  url: "",
  jsonData: {},
  meta: { id: "prometheus" },
});
const source = new PrometheusDatasource(settings, templates);
runtime.setDataSourceSrv(
  partial<runtime.DataSourceSrv>({
    get: async () => source,
    getList: () => [settings],
    getInstanceSettings: () => settings,
  }),
);

runtime.setRunRequest((datasource, request, query) =>
  from(query ? query(request) : datasource.query(request)).pipe(
    map(({ data: series, error }) => ({ series, error })),
    catchError((error: data.DataQueryError) => of({ series: [], error })),
    map((result) => ({
      ...result,
      state: result.error ? data.LoadingState.Error : data.LoadingState.Done,
      request,
      timeRange: request.range,
    })),
  ),
);

runtime.setAppEvents(new data.EventBusSrv());

// Some transformers are listed under a second, older name.
data.standardTransformersRegistry.setInit(() =>
  [...new Set(Object.values(data.standardTransformers))].map((transformation) =>
    partial<data.TransformerRegistryItem>({ id: transformation.id, name: transformation.name, transformation }),
  ),
);

const FIELD_OPTIONS = ["unit", "decimals", "min", "max", "noValue", "mappings", "thresholds", "color", "links"];
const TABLE_OPTIONS = ["hidden", "width", "minWidth", "align", "cellOptions", "filterable"];
const GRAPH_OPTIONS = ["lineWidth", "lineStyle", "fillOpacity", "stacking"];
const CUSTOM_OPTIONS = [...TABLE_OPTIONS, ...GRAPH_OPTIONS].map((name) => `custom.${name}`);

/** The options of a field that the dashboards set. */
export const fieldOptions = new data.FieldConfigOptionsRegistry(() =>
  [...FIELD_OPTIONS, "displayName", "fieldMinMax", ...CUSTOM_OPTIONS].map((id) =>
    partial<data.FieldConfigPropertyItem>({
      id,
      name: id,
      path: id.replace("custom.", ""),
      isCustom: id.startsWith("custom."),
      process: id === "displayName" ? data.displayNameOverrideProcessor : data.identityOverrideProcessor,
      settings: { expandTemplateVars: true },
      shouldApply: () => true,
    }),
  ),
);
