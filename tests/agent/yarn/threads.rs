//! Who spent the CPU, in a real JVM that belongs to another user.

use crate::jvm::{Classes, Ids};
use crate::watch::{ExecutorSeries, start_unprivileged};

#[test]
#[ignore = "needs root and java"]
fn each_collector_is_named_and_its_threads_are_counted() {
    let classes = Classes::compile();
    let collectors =
        [("Serial", "serial"), ("Parallel", "parallel"), ("G1", "g1"), ("Z", "zgc"), ("Shenandoah", "shenandoah")];
    let running = collectors.map(|(flag, label)| {
        let ids = Ids::new();
        (classes.launch(&ids, &format!("-XX:+Use{flag}GC"), &[]), ids, label)
    });
    let (agent, _binary) = start_unprivileged();
    for (_, ids, label) in &running {
        let spent = |series: &ExecutorSeries, kind| series.with("thread_cpu_seconds_total", "kind", kind);
        let series = ExecutorSeries::wait(&agent, &ids.container, |series| {
            ["task", "jit", "gc"].iter().all(|kind| spent(series, kind).is_some_and(|seconds| seconds > 0.0))
        });
        assert_eq!(series.label("jvm_info", "collector"), *label);
        assert_eq!(spent(&series, "python"), Some(0.0));
        let parts: f64 = ["task", "jit", "gc", "other"].iter().map(|kind| spent(&series, kind).unwrap()).sum();
        // Threads are read a moment after the total.
        let usage = series.value("cpu_usage_seconds_total").unwrap();
        assert!(parts <= usage + 1.0, "{label}: {parts} s of {usage} s");
    }
}
