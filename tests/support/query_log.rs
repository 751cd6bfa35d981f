//! Writes the event log of a run with SQL queries. Times are seconds from the run's start.

#![allow(dead_code, reason = "each test program uses a part of it")]

use std::ops::Range;

use serde_json::{Value, json};

const SQL: &str = "org.apache.spark.sql.execution.ui.SparkListenerSQLExecution";
pub const CALL_SITE: &str = "collect at job.py:14";

/// Its tasks all run from its start to its end, each on an executor of its own.
#[derive(Clone)]
pub struct Stage {
    pub operator: &'static str,
    pub seconds: Range<f64>,
    pub tasks: u64,
    pub cpu_share: f64,
    pub records: u64,
}

impl Stage {
    pub fn new(operator: &'static str, seconds: Range<f64>) -> Self {
        Self { operator, seconds, tasks: 1, cpu_share: 0.5, records: 100 }
    }
}

pub struct QueryLog {
    pub events: Vec<Value>,
    start_unix_seconds: u64,
    executor_seconds: Range<f64>,
    last_id: u64,
}

impl QueryLog {
    /// The run `app-1`, which has one executor from one time until it ends at the other.
    pub fn new(start_unix_seconds: u64, executor_seconds: Range<f64>) -> Self {
        let mut log = Self { events: Vec::new(), start_unix_seconds, executor_seconds, last_id: 0 };
        let start = json!({"App ID": "app-1", "App Name": "wordcount", "Timestamp": log.ms(0.0)});
        log.add("SparkListenerApplicationStart", start);
        log.with_executors(0..1)
    }

    pub fn with_executors(mut self, ids: Range<u64>) -> Self {
        for id in ids {
            let at = self.ms(self.executor_seconds.start);
            let added = json!({"Executor ID": id.to_string(), "Timestamp": at, "Executor Info": {"Total Cores": 1}});
            self.add("SparkListenerExecutorAdded", added);
        }
        self
    }

    /// Its description stands for its plan too.
    pub fn query(self, description: &str, seconds: Range<f64>, stages: &[Stage]) -> Self {
        self.execution(
            json!({"description": description, "physicalPlanDescription": description}),
            &json!({}),
            seconds,
            stages,
        )
    }

    /// Takes the fields of its start, and the properties of its jobs. Each stage is a job.
    pub fn execution(mut self, mut start: Value, properties: &Value, seconds: Range<f64>, stages: &[Stage]) -> Self {
        let id = self.next_id();
        (start["executionId"], start["time"]) = (id.into(), self.ms(seconds.start).into());
        self.add(&format!("{SQL}Start"), start);
        let mut properties = properties.clone();
        properties["spark.sql.execution.id"] = id.to_string().into();
        for stage in stages {
            self = self.job(&properties, stage);
        }
        self.add(&format!("{SQL}End"), json!({"executionId": id, "time": self.ms(seconds.end)}));
        self
    }

    pub fn job(mut self, properties: &Value, stage: &Stage) -> Self {
        let (id, from, to) = (self.next_id(), self.ms(stage.seconds.start), self.ms(stage.seconds.end));
        let start = json!({"Job ID": id, "Submission Time": from, "Stage IDs": [id], "Properties": properties});
        self.add("SparkListenerJobStart", start);
        let scope = |name: &str| json!({"Scope": json!({"id": id.to_string(), "name": name}).to_string()});
        let rdds = [scope(stage.operator), scope(&format!("WholeStageCodegen ({id})"))];
        let mut info = json!({"Stage ID": id, "Stage Name": CALL_SITE, "Submission Time": from, "RDD Info": rdds});
        self.add("SparkListenerStageSubmitted", json!({"Stage Info": info}));
        for task in 0..stage.tasks {
            let run_ms = (to - from) as f64;
            let end = json!({
                "Stage ID": id, "Task End Reason": {"Reason": "Success"},
                "Task Info": {"Task ID": task, "Executor ID": task.to_string(), "Launch Time": from, "Finish Time": to},
                "Task Metrics": {
                    "Executor Run Time": run_ms, "Executor CPU Time": stage.cpu_share * run_ms * 1e6,
                    "Input Metrics": {"Records Read": stage.records},
                },
            });
            self.add("SparkListenerTaskEnd", end);
        }
        info["Completion Time"] = to.into();
        self.add("SparkListenerStageCompleted", json!({"Stage Info": info}));
        self.add(
            "SparkListenerJobEnd",
            json!({"Job ID": id, "Completion Time": to, "Job Result": {"Result": "JobSucceeded"}}),
        );
        self
    }

    pub fn text(&self) -> String {
        let end = json!({"Event": "SparkListenerApplicationEnd", "Timestamp": self.ms(self.executor_seconds.end)});
        self.events.iter().chain([&end]).map(|event| format!("{event}\n")).collect()
    }

    fn add(&mut self, kind: &str, mut fields: Value) {
        fields["Event"] = kind.into();
        self.events.push(fields);
    }

    fn ms(&self, seconds: f64) -> u64 {
        self.start_unix_seconds * 1000 + (seconds * 1e3) as u64
    }

    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }
}
