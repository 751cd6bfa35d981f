//! Which stages of two runs are the same, and whether the runs did the same work.

use std::collections::{HashMap, VecDeque};

use super::{Breakdown, StageBreakdown, StageRow};

/// Runs may differ by this share of their records, or of their stages' time, and still count as the same work.
const TOLERANCE: f64 = 0.1;

/// Pairs the nth stage of a name with the nth of that name. Ids would not do: one extra stage shifts them all.
pub fn pair(mut runs: Vec<Vec<StageBreakdown>>) -> Vec<StageRow> {
    let count = runs.len();
    let second = if count > 1 { runs.pop() } else { None };
    let alone = |position, stage| {
        let mut runs: Vec<_> = (0..count).map(|_| None).collect();
        runs[position] = Some(stage);
        StageRow { runs }
    };
    let mut rows = Vec::new();
    let mut unpaired = HashMap::<String, VecDeque<usize>>::new();
    for stage in runs.into_iter().flatten() {
        unpaired.entry(operation(&stage.name).to_owned()).or_default().push_back(rows.len());
        rows.push(alone(0, stage));
    }
    for stage in second.into_iter().flatten() {
        match unpaired.get_mut(operation(&stage.name)).and_then(VecDeque::pop_front) {
            Some(row) => rows[row].runs[1] = Some(stage),
            None => rows.push(alone(1, stage)),
        }
    }
    rows
}

/// A stage is named `count at Job.scala:21`. The place changes with the code, and for Python with the script's path.
fn operation(name: &str) -> &str {
    name.split(" at ").next().unwrap_or(name)
}

/// The evidence that two runs did different work, if there is any.
pub fn difference(a: &Breakdown, b: &Breakdown, stages: &[StageRow]) -> Option<String> {
    let (a, b) = (&a.work, &b.work);
    let mut counts = vec![("read", a.input_records, b.input_records), ("wrote", a.output_records, b.output_records)];
    // Map-side combining makes shuffle records depend on the number of tasks.
    if a.tasks - a.failed_tasks == b.tasks - b.failed_tasks {
        counts.push(("shuffled", a.shuffle_records, b.shuffle_records));
    }
    let differs = |&(_, a, b): &(&str, u64, u64)| a.abs_diff(b) as f64 > TOLERANCE * a.max(b) as f64;
    if let Some((verb, a, b)) = counts.into_iter().find(differs) {
        return Some(format!("A {verb} {a} records and B {b}"));
    }
    super::RUN_NAMES.iter().enumerate().find_map(|(run, name)| {
        let seconds = |row: &StageRow| row.runs[run].as_ref().map_or(0.0, |stage| stage.duration_seconds);
        let own: f64 = stages.iter().filter(|row| row.runs.iter().any(Option::is_none)).map(seconds).sum();
        let share = own / stages.iter().map(seconds).sum::<f64>();
        (share > TOLERANCE).then(|| {
            format!("{name} spent {:.0}% of its stages' time in stages that the other did not run", share * 100.0)
        })
    })
}
