//! Writes event logs with known figures. Times are seconds from the run's start.

use std::ops::Range;

use serde_json::{Value, json};

const EPOCH_SECONDS: u64 = 1_700_000_000;

#[derive(Clone, Debug)]
pub struct Log {
    pub name: String,
    pub settings: Value,
    pub executors: u32,
    pub cores: u32,
    /// The name of a SQL operator in its stage.
    pub operator: &'static str,
    /// `None` for a run that has not ended.
    pub seconds: Option<u64>,
    pub more_events: Vec<Value>,
    pub tasks: Vec<Task>,
}

#[derive(Clone, Debug)]
pub struct Task {
    executor: u32,
    seconds: Range<u64>,
    cpu_share: f64,
}

impl Log {
    /// An hour on YARN, with one stage that has no tasks yet.
    pub fn new(name: &str, executors: u32, cores: u32) -> Self {
        let settings = json!({"spark.master": "yarn", "spark.executor.cores": cores.to_string()});
        let (name, seconds) = (name.to_owned(), Some(3600));
        Self {
            name,
            settings,
            executors,
            cores,
            operator: "Project",
            seconds,
            more_events: Vec::new(),
            tasks: Vec::new(),
        }
    }

    /// Every slot of two executors with four cores is in use all the time, and on the CPU for this share of it.
    pub fn full(name: &str, cpu_share: f64) -> Self {
        Self::new(name, 2, 4).with_tasks(0..2, 4, 0..3600, cpu_share)
    }

    pub fn with_tasks(mut self, executors: Range<u32>, each: usize, seconds: Range<u64>, cpu_share: f64) -> Self {
        for executor in executors {
            self.tasks.extend(vec![Task { executor, seconds: seconds.clone(), cpu_share }; each]);
        }
        self
    }

    pub fn with_setting(mut self, key: &str, value: &str) -> Self {
        self.settings[key] = value.into();
        self
    }

    pub fn on_kubernetes(self) -> Self {
        self.with_setting("spark.master", "k8s://api")
    }

    pub fn text(&self, day: u64) -> String {
        self.events(day).iter().map(|event| format!("{event}\n")).collect()
    }

    /// The application's start is the second.
    pub fn events(&self, day: u64) -> Vec<Value> {
        let ms = |seconds: u64| (EPOCH_SECONDS + day * 86_400 + seconds) * 1000;
        let event = |kind: &str, mut fields: Value| {
            fields["Event"] = format!("SparkListener{kind}").into();
            fields
        };
        let start = json!({"App ID": format!("application_1_{day}"), "App Name": self.name, "Timestamp": ms(0)});
        let mut events = vec![
            event("EnvironmentUpdate", json!({"Spark Properties": self.settings})),
            event("ApplicationStart", start),
        ];
        for id in 0..self.executors {
            let info = json!({"Total Cores": self.cores});
            let added = json!({"Executor ID": id.to_string(), "Timestamp": ms(0), "Executor Info": info});
            events.push(event("ExecutorAdded", added));
        }
        let mut stage = json!({
            "Stage ID": 0, "Stage Name": "count", "Submission Time": ms(0), "Number of Tasks": self.tasks.len(),
            "RDD Info": [{"Scope": json!({"id": "1", "name": self.operator}).to_string()}],
        });
        events.push(event("StageSubmitted", json!({"Stage Info": stage})));
        for (id, Task { executor, seconds, cpu_share }) in self.tasks.iter().enumerate() {
            let (launched, finished) = (ms(seconds.start), ms(seconds.end));
            let info = json!({
                "Task ID": id, "Executor ID": executor.to_string(), "Launch Time": launched, "Finish Time": finished,
            });
            let run_ms = (finished - launched) as f64;
            let metrics = json!({"Executor Run Time": run_ms, "Executor CPU Time": cpu_share * run_ms * 1e6});
            let end = json!({
                "Stage ID": 0, "Task End Reason": {"Reason": "Success"}, "Task Info": info, "Task Metrics": metrics,
            });
            events.push(event("TaskEnd", end));
        }
        stage["Completion Time"] = ms(self.tasks.iter().map(|task| task.seconds.end).max().unwrap_or(0)).into();
        events.push(event("StageCompleted", json!({"Stage Info": stage})));
        events.extend(self.more_events.iter().cloned());
        events.extend(self.seconds.map(|seconds| event("ApplicationEnd", json!({"Timestamp": ms(seconds)}))));
        events
    }
}
