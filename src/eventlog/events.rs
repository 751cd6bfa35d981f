//! The few events and fields that matter, under Spark's names. Moments are Unix milliseconds.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::from_str;

pub enum SparkEvent<'a> {
    LogStart(LogStart),
    ApplicationStart(ApplicationStart),
    ApplicationEnd(ApplicationEnd),
    DatabricksPart(DatabricksPart),
    JobStart(JobStart),
    JobEnd(JobEnd),
    EnvironmentUpdate(EnvironmentUpdate),
    ExecutorAdded(ExecutorChange),
    ExecutorRemoved(ExecutorChange),
    StageUpdate {
        info: StageInfo,
        python: bool,
    },
    TaskStart(TaskStart<'a>),
    TaskEnd(TaskEnd<'a>),
    QueryProgress(QueryProgress),
    ExecutionStart(ExecutionStart),
    ExecutionEnd(ExecutionEnd),
    /// It tells only that the run was still there.
    SignOfLife {
        at_ms: Option<u64>,
    },
    Other,
}

impl<'a> SparkEvent<'a> {
    pub fn parse(line: &'a str) -> serde_json::Result<Self> {
        Ok(match &*event_name(line)? {
            "SparkListenerTaskStart" => Self::TaskStart(from_str(line)?),
            "SparkListenerTaskEnd" => Self::TaskEnd(from_str(line)?),
            "SparkListenerStageSubmitted" | "SparkListenerStageCompleted" => {
                Self::StageUpdate { info: from_str::<StageChange>(line)?.info, python: runs_python(line) }
            }
            "SparkListenerExecutorAdded" => Self::ExecutorAdded(from_str(line)?),
            "SparkListenerExecutorRemoved" => Self::ExecutorRemoved(from_str(line)?),
            "SparkListenerEnvironmentUpdate" => Self::EnvironmentUpdate(from_str(line)?),
            "SparkListenerApplicationStart" => Self::ApplicationStart(from_str(line)?),
            "SparkListenerApplicationEnd" => Self::ApplicationEnd(from_str(line)?),
            "SparkListenerJobStart" => Self::JobStart(from_str(line)?),
            "SparkListenerJobEnd" => Self::JobEnd(from_str(line)?),
            "SparkListenerLogStart" => Self::LogStart(from_str(line)?),
            "DBCEventLoggingListenerMetadata" => Self::DatabricksPart(from_str(line)?),
            "org.apache.spark.sql.streaming.StreamingQueryListener$QueryProgressEvent" => {
                Self::QueryProgress(from_str::<QueryProgressEvent>(line)?.progress)
            }
            "org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionStart" => Self::ExecutionStart(from_str(line)?),
            "org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionEnd" => Self::ExecutionEnd(from_str(line)?),
            "SparkListenerBlockManagerAdded"
            | "SparkListenerBlockManagerRemoved"
            | "org.apache.spark.sql.streaming.StreamingQueryListener$QueryStartedEvent"
            | "org.apache.spark.sql.streaming.StreamingQueryListener$QueryIdleEvent" => {
                let TimedEvent { at_ms, timestamp } = from_str(line)?;
                Self::SignOfLife { at_ms: at_ms.or_else(|| unix_ms(&timestamp?)) }
            }
            _ => Self::Other,
        })
    }
}

/// Spark writes `Event` first, so most lines, the many updates of SQL plans among them, need no parsing to be passed over.
fn event_name(line: &str) -> serde_json::Result<Cow<'_, str>> {
    #[derive(Deserialize)]
    struct EventName {
        #[serde(rename = "Event")]
        name: String,
    }
    if let Some(rest) = line.strip_prefix(r#"{"Event":""#)
        && let Some((name, _)) = rest.split_once('"')
        && line.ends_with('}')
    {
        return Ok(Cow::Borrowed(name));
    }
    Ok(Cow::Owned(from_str::<EventName>(line)?.name))
}

/// Looks for the RDD, or the SQL operators, that hand rows to Python workers. An operator's name stands in JSON within
/// JSON, and so ends at an escaped quote. This only sharpens the likely figure: the high end needs no such list.
fn runs_python(stage: &str) -> bool {
    ["PythonRDD", "EvalPython", "Python\\\"", "InPandas", "InArrow", "InPySpark"]
        .iter()
        .any(|name| memchr::memmem::find(stage.as_bytes(), name.as_bytes()).is_some())
}

/// Streaming queries give their moments in RFC 3339.
pub fn unix_ms(timestamp: &str) -> Option<u64> {
    timestamp.parse::<jiff::Timestamp>().ok()?.as_millisecond().try_into().ok()
}

#[derive(Deserialize)]
struct TimedEvent {
    #[serde(rename = "Timestamp")]
    at_ms: Option<u64>,
    timestamp: Option<String>,
}

#[derive(Deserialize)]
pub struct ExecutionStart {
    #[serde(rename = "executionId", default)]
    pub id: i64,
    /// Since Spark 3.4.
    #[serde(rename = "rootExecutionId")]
    pub root_id: Option<i64>,
    /// The job description, which SQL shells and servers set to the statement, or else the call site.
    pub description: Option<String>,
    #[serde(rename = "physicalPlanDescription")]
    pub plan: Option<String>,
    #[serde(rename = "time")]
    pub at_ms: Option<u64>,
}

#[derive(Deserialize)]
pub struct ExecutionEnd {
    #[serde(rename = "executionId", default)]
    pub id: i64,
    #[serde(rename = "time")]
    pub at_ms: Option<u64>,
}

#[derive(Deserialize)]
pub struct LogStart {
    #[serde(rename = "Spark Version")]
    pub spark_version: String,
}

/// Databricks begins each file of a log with this, in place of `LogStart`.
#[derive(Deserialize)]
pub struct DatabricksPart {
    #[serde(rename = "Spark Version")]
    pub spark_version: Option<String>,
    #[serde(rename = "Rollover Number", default)]
    pub number: u64,
}

#[derive(Deserialize)]
pub struct ApplicationStart {
    #[serde(rename = "App ID")]
    pub id: Option<String>,
    /// YARN numbers the attempts of a run in cluster mode.
    #[serde(rename = "App Attempt ID")]
    pub attempt: Option<IgnoredAny>,
    #[serde(rename = "App Name")]
    pub name: String,
    #[serde(rename = "Timestamp")]
    pub at_ms: u64,
}

#[derive(Deserialize)]
pub struct ApplicationEnd {
    #[serde(rename = "Timestamp")]
    pub at_ms: u64,
    /// Since Spark 4.
    #[serde(rename = "ExitCode")]
    pub exit_code: Option<i64>,
}

#[derive(Deserialize)]
pub struct JobStart {
    #[serde(rename = "Job ID", default)]
    pub id: i64,
    #[serde(rename = "Stage IDs", default)]
    pub stage_ids: Vec<i64>,
    #[serde(rename = "Submission Time")]
    pub at_ms: Option<u64>,
    #[serde(rename = "Properties")]
    pub properties: Option<JobProperties>,
}

#[derive(Deserialize)]
pub struct JobProperties {
    #[serde(rename = "spark.sql.execution.id")]
    pub execution_id: Option<String>,
    #[serde(rename = "spark.job.description")]
    pub description: Option<String>,
}

#[derive(Deserialize)]
pub struct JobEnd {
    #[serde(rename = "Job ID", default)]
    pub id: i64,
    #[serde(rename = "Completion Time")]
    pub at_ms: Option<u64>,
    #[serde(rename = "Job Result")]
    pub outcome: JobOutcome,
}

#[derive(Deserialize)]
pub struct JobOutcome {
    #[serde(rename = "Result")]
    pub result: String,
    #[serde(rename = "Exception")]
    pub exception: Option<JobException>,
}

#[derive(Deserialize)]
pub struct JobException {
    #[serde(rename = "Message")]
    pub message: Option<String>,
}

#[derive(Deserialize)]
pub struct EnvironmentUpdate {
    #[serde(rename = "Spark Properties")]
    pub properties: BTreeMap<String, Option<String>>,
}

#[derive(Deserialize)]
pub struct ExecutorChange {
    #[serde(rename = "Executor ID")]
    pub id: String,
    #[serde(rename = "Timestamp")]
    pub at_ms: u64,
    #[serde(rename = "Executor Info")]
    pub info: Option<ExecutorInfo>,
}

#[derive(Deserialize)]
pub struct ExecutorInfo {
    #[serde(rename = "Total Cores")]
    pub cores: u32,
    /// The default profile is 0.
    #[serde(rename = "Resource Profile Id", default)]
    pub profile: i64,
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
    pub submitted_ms: Option<u64>,
    #[serde(rename = "Completion Time")]
    pub completed_ms: Option<u64>,
    #[serde(rename = "Number of Tasks")]
    pub tasks: Option<u64>,
    #[serde(rename = "Failure Reason")]
    pub failure: Option<IgnoredAny>,
    #[serde(rename = "RDD Info", default)]
    rdds: Vec<RddInfo>,
}

#[derive(Deserialize)]
struct RddInfo {
    #[serde(rename = "RDD ID", default)]
    id: i64,
    /// An [`RddScope`], as JSON within the JSON.
    #[serde(rename = "Scope")]
    scope: Option<String>,
}

#[derive(Deserialize)]
struct RddScope {
    name: String,
}

impl StageInfo {
    /// Those that made its RDDs, from its input to its output.
    pub fn operators(&self) -> Vec<String> {
        let mut rdds = Vec::from_iter(&self.rdds);
        rdds.sort_by_key(|rdd| rdd.id);
        rdds.iter().filter_map(|rdd| Some(from_str::<RddScope>(rdd.scope.as_deref()?).ok()?.name)).collect()
    }
}

#[derive(Deserialize)]
struct QueryProgressEvent {
    progress: QueryProgress,
}

/// One trigger of a Structured Streaming query.
#[derive(Deserialize)]
pub struct QueryProgress {
    /// It changes when the query is restarted.
    #[serde(rename = "runId", default)]
    pub run_id: String,
    pub name: Option<String>,
    /// When the trigger fired, in RFC 3339.
    #[serde(default)]
    pub timestamp: String,
    #[serde(rename = "durationMs", default)]
    pub durations: TriggerDurations,
}

#[derive(Default, Deserialize)]
pub struct TriggerDurations {
    #[serde(rename = "triggerExecution")]
    pub whole_ms: Option<u64>,
    /// Absent when the trigger found no data.
    #[serde(rename = "addBatch")]
    pub batch_ms: Option<u64>,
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
    pub outcome: TaskOutcome<'a>,
    #[serde(rename = "Task Info", borrow)]
    pub info: TaskInfo<'a>,
    #[serde(rename = "Task Metrics")]
    pub metrics: Option<TaskMetrics>,
}

#[derive(Deserialize)]
pub struct TaskOutcome<'a> {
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
    pub launched_ms: u64,
    #[serde(rename = "Finish Time", default)]
    pub finished_ms: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TaskMetrics {
    #[serde(rename = "Executor Deserialize Time")]
    pub deserialize_ms: f64,
    #[serde(rename = "Executor Deserialize CPU Time")]
    pub deserialize_cpu_ns: f64,
    #[serde(rename = "Executor Run Time")]
    pub run_ms: f64,
    /// Since Spark 2.1.
    #[serde(rename = "Executor CPU Time")]
    pub cpu_ns: Option<f64>,
    #[serde(rename = "Result Size")]
    pub result_bytes: f64,
    #[serde(rename = "JVM GC Time")]
    pub gc_ms: f64,
    #[serde(rename = "Shuffle Read Metrics")]
    pub shuffle_read: TransferMetrics,
    #[serde(rename = "Shuffle Write Metrics")]
    pub shuffle_write: TransferMetrics,
    #[serde(rename = "Input Metrics")]
    pub input: TransferMetrics,
    #[serde(rename = "Output Metrics")]
    pub output: TransferMetrics,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TransferMetrics {
    #[serde(rename = "Records Read", alias = "Total Records Read")]
    #[serde(alias = "Records Written", alias = "Shuffle Records Written")]
    pub records: f64,
    #[serde(rename = "Bytes Read")]
    pub read_bytes: f64,
    #[serde(rename = "Fetch Wait Time")]
    pub fetch_wait_ms: f64,
}
