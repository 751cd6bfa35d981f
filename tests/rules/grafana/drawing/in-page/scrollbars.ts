// The default export of a CommonJS package, in the form that @grafana/ui expects.

export default require("../../node_modules/react-custom-scrollbars-2").default;
