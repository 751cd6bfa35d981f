//! The few events and fields that matter, under Spark's names. Times are milliseconds unless named otherwise.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::from_slice;

pub enum Event<'a> {
    LogStart(LogStart),
    ApplicationStart(ApplicationStart),
    ApplicationEnd(ApplicationEnd),
    JobEnd(JobEnd),
    Environment(Environment),
    ExecutorAdded(ExecutorChange),
    ExecutorRemoved(ExecutorChange),
    Stage { info: StageInfo, python: bool },
    TaskStart(TaskStart<'a>),
    TaskEnd(TaskEnd<'a>),
    Other,
}

impl<'a> Event<'a> {
    pub fn parse(line: &'a [u8]) -> serde_json::Result<Self> {
        Ok(match &*kind(line)? {
            b"SparkListenerTaskStart" => Self::TaskStart(from_slice(line)?),
            b"SparkListenerTaskEnd" => Self::TaskEnd(from_slice(line)?),
            b"SparkListenerStageSubmitted" | b"SparkListenerStageCompleted" => {
                Self::Stage { info: from_slice::<StageChange>(line)?.info, python: runs_python(line) }
            }
            b"SparkListenerExecutorAdded" => Self::ExecutorAdded(from_slice(line)?),
            b"SparkListenerExecutorRemoved" => Self::ExecutorRemoved(from_slice(line)?),
            b"SparkListenerEnvironmentUpdate" => Self::Environment(from_slice(line)?),
            b"SparkListenerApplicationStart" => Self::ApplicationStart(from_slice(line)?),
            b"SparkListenerApplicationEnd" => Self::ApplicationEnd(from_slice(line)?),
            b"SparkListenerJobEnd" => Self::JobEnd(from_slice(line)?),
            b"SparkListenerLogStart" => Self::LogStart(from_slice(line)?),
            _ => Self::Other,
        })
    }
}

/// Spark writes `Event` first, so most lines, the huge SQL plans among them, need no parsing to be passed over.
fn kind(line: &[u8]) -> serde_json::Result<Cow<'_, [u8]>> {
    #[derive(Deserialize)]
    struct Kind {
        #[serde(rename = "Event")]
        name: String,
    }
    if let Some(rest) = line.strip_prefix(br#"{"Event":""#)
        && let Some(end) = memchr::memchr(b'"', rest)
        && line.ends_with(b"}")
    {
        return Ok(Cow::Borrowed(&rest[..end]));
    }
    Ok(Cow::Owned(from_slice::<Kind>(line)?.name.into_bytes()))
}

/// Looks for the RDD, or the SQL operators, that hand rows to Python workers.
fn runs_python(stage: &[u8]) -> bool {
    ["PythonRDD", "EvalPython", "InPandas", "InArrow"]
        .iter()
        .any(|name| memchr::memmem::find(stage, name.as_bytes()).is_some())
}

#[derive(Deserialize)]
pub struct LogStart {
    #[serde(rename = "Spark Version")]
    pub spark_version: String,
}

#[derive(Deserialize)]
pub struct ApplicationStart {
    #[serde(rename = "App ID")]
    pub id: Option<String>,
    #[serde(rename = "App Name")]
    pub name: String,
    #[serde(rename = "Timestamp")]
    pub at: u64,
}

#[derive(Deserialize)]
pub struct ApplicationEnd {
    #[serde(rename = "Timestamp")]
    pub at: u64,
    /// Since Spark 4.
    #[serde(rename = "ExitCode")]
    pub exit_code: Option<i64>,
}

#[derive(Deserialize)]
pub struct JobEnd {
    #[serde(rename = "Job Result")]
    pub outcome: JobOutcome,
}

#[derive(Deserialize)]
pub struct JobOutcome {
    #[serde(rename = "Result")]
    pub result: String,
}

#[derive(Deserialize)]
pub struct Environment {
    #[serde(rename = "Spark Properties")]
    pub properties: BTreeMap<String, Option<String>>,
}

#[derive(Deserialize)]
pub struct ExecutorChange {
    #[serde(rename = "Executor ID")]
    pub id: String,
    #[serde(rename = "Timestamp")]
    pub at: u64,
    #[serde(rename = "Executor Info")]
    pub info: Option<ExecutorInfo>,
}

#[derive(Deserialize)]
pub struct ExecutorInfo {
    #[serde(rename = "Total Cores")]
    pub cores: u32,
}

#[derive(Deserialize)]
struct StageChange {
    #[serde(rename = "Stage Info")]
    info: StageInfo,
}

#[derive(Deserialize)]
pub struct StageInfo {
    #[serde(rename = "Stage ID")]
    pub id: i64,
    #[serde(rename = "Stage Attempt ID", default)]
    pub attempt: i64,
    #[serde(rename = "Stage Name")]
    pub name: String,
    #[serde(rename = "Submission Time")]
    pub submitted: Option<u64>,
    #[serde(rename = "Completion Time")]
    pub completed: Option<u64>,
}

#[derive(Deserialize)]
pub struct TaskStart<'a> {
    #[serde(rename = "Task Info", borrow)]
    pub info: TaskInfo<'a>,
}

#[derive(Deserialize)]
pub struct TaskEnd<'a> {
    #[serde(rename = "Stage ID")]
    pub stage: i64,
    #[serde(rename = "Stage Attempt ID", default)]
    pub attempt: i64,
    #[serde(rename = "Task End Reason", borrow)]
    pub outcome: Outcome<'a>,
    #[serde(rename = "Task Info", borrow)]
    pub info: TaskInfo<'a>,
    #[serde(rename = "Task Metrics")]
    pub metrics: Option<TaskMetrics>,
}

#[derive(Deserialize)]
pub struct Outcome<'a> {
    #[serde(rename = "Reason", borrow)]
    pub reason: Cow<'a, str>,
}

#[derive(Deserialize)]
pub struct TaskInfo<'a> {
    #[serde(rename = "Task ID")]
    pub id: i64,
    #[serde(rename = "Executor ID", borrow)]
    pub executor: Cow<'a, str>,
    #[serde(rename = "Launch Time")]
    pub launched: u64,
    #[serde(rename = "Finish Time", default)]
    pub finished: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TaskMetrics {
    #[serde(rename = "Executor Deserialize Time")]
    pub deserialize: f64,
    #[serde(rename = "Executor Deserialize CPU Time")]
    pub deserialize_cpu_ns: f64,
    #[serde(rename = "Executor Run Time")]
    pub run: f64,
    /// Since Spark 2.1.
    #[serde(rename = "Executor CPU Time")]
    pub cpu_ns: Option<f64>,
    #[serde(rename = "JVM GC Time")]
    pub gc: f64,
    #[serde(rename = "Shuffle Read Metrics")]
    pub shuffle_read: Transfer,
    #[serde(rename = "Shuffle Write Metrics")]
    pub shuffle_write: Transfer,
    #[serde(rename = "Input Metrics")]
    pub input: Transfer,
    #[serde(rename = "Output Metrics")]
    pub output: Transfer,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Transfer {
    #[serde(rename = "Records Read", alias = "Records Written", alias = "Shuffle Records Written")]
    pub records: f64,
    #[serde(rename = "Fetch Wait Time")]
    pub fetch_wait: f64,
}
