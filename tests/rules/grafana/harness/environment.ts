// What tests/rules/dashboards.rs passes in.

export function required(name: string): string {
  const value = process.env[name];
  if (!value) {
    throw new Error(`${name} is not set; run \`cargo test --test rules dashboards -- --ignored\``);
  }
  return value;
}

export const PROMETHEUS_URL: string = required("PROMETHEUS_URL");
export const DASHBOARDS: string = required("DASHBOARDS");

/** The Unix time in milliseconds of a second of the known fleet. */
export function at(second: number): number {
  return (Number(required("EPOCH")) + second) * 1000;
}
