use std::collections::BTreeSet;

use super::{container, node, part, part_totals};
use crate::prometheus::process_metrics;

/// A row of the reference is `| name{label, label} | type | meaning |`.
#[test]
fn the_reference_lists_exactly_the_agents_metrics() {
    let families = container::FAMILIES.iter().map(|(family, _)| family);
    let families = families.chain(node::FAMILIES.iter().map(|(family, _)| family));
    let families = families.chain(part::FAMILIES.iter().map(|(family, _)| family));
    let families = families.chain(part_totals::FAMILIES.iter().map(|(family, _)| family));
    let declared: BTreeSet<_> = families
        .chain(process_metrics::FAMILIES.iter().map(|(family, _)| family))
        .map(|family| {
            let labels =
                if family.labels.is_empty() { String::new() } else { format!("{{{}}}", family.labels.join(", ")) };
            format!("`{}{labels}` | {}", family.name, if family.is_counter() { "counter" } else { "gauge" })
        })
        .collect();
    let reference = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/metrics.md")).unwrap();
    let rows =
        reference.lines().filter(|line| line.starts_with("| `throttlescope_") || line.starts_with("| `process_"));
    let documented: BTreeSet<_> =
        rows.map(|row| row[2..].split(" | ").take(2).collect::<Vec<_>>().join(" | ")).collect();
    assert_eq!(declared.symmetric_difference(&documented).collect::<Vec<_>>(), Vec::<&String>::new());
}
