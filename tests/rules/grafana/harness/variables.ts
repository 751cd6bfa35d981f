// Makes a scene's variable from a dashboard's JSON, as Grafana's application does when it loads a dashboard.

import * as scenes from "@grafana/scenes";
import type { VariableModel } from "@grafana/schema";

export function sceneVariable(model: VariableModel): scenes.SceneVariable {
  const common = { name: model.name, skipUrlSync: model.skipUrlSync };
  const current = { value: model.current?.value ?? "", text: model.current?.text ?? "" };
  const query = String(model.query);
  switch (model.type) {
    case "constant":
      return new scenes.ConstantVariable({ ...common, value: query });
    case "textbox":
      return new scenes.TextBoxVariable({ ...common, value: query });
    case "datasource":
      return new scenes.DataSourceVariable({ ...common, ...current, pluginId: query });
    case "adhoc":
      return new scenes.AdHocFiltersVariable({ ...common, datasource: model.datasource, applyMode: "auto" });
    case "query":
      return new scenes.QueryVariable({
        ...common,
        ...current,
        query,
        datasource: model.datasource,
        regex: model.regex,
        sort: model.sort,
        refresh: model.refresh,
        isMulti: model.multi,
        includeAll: model.includeAll,
        defaultToAll: Boolean(model.includeAll),
        allValue: model.allValue,
      });
    default:
      throw new Error(`no test knows variables of type ${model.type}`);
  }
}
