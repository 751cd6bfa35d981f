//! Which queries a run had, and when each was under way. A query is a SQL execution with those nested in it, a Spark job
//! outside any, or all the batches of a streaming query.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::events::{ExecutionStart, JobStart};
use super::names::{Names, one_line, operation};

/// Spark and Delta Lake describe some of a query's jobs themselves.
const BUILT_IN_DESCRIPTIONS: [&str; 3] = ["broadcast exchange", "Listing leaf files", "Delta: "];
/// Spark puts the mark in place of what this setting matches in an execution's description, but not in a job's.
pub const REDACTION_SETTING: &str = "spark.sql.redaction.string.regex";
const REDACTED: &str = "(redacted)";

#[derive(Debug, Default, PartialEq)]
pub struct Queries {
    /// In the order in which they began.
    pub all: Vec<LoggedQuery>,
    pub spans: Vec<QuerySpan>,
    /// Jobs' descriptions then hold what should be hidden, and are not used.
    pub(super) is_redacted: bool,
    running: BTreeMap<Activity, Running>,
    by_stream: BTreeMap<String, usize>,
    /// The job and the query of each stage that a running job may yet submit.
    by_stage: BTreeMap<i64, (i64, usize)>,
}

#[derive(Debug, PartialEq)]
pub struct LoggedQuery {
    pub description: Arc<str>,
    pub is_sql: bool,
    /// The same for queries with the same plan, and 0 if it has none.
    pub plan_hash: u64,
    named_by: NameSource,
}

/// From the worst name to the best.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
enum NameSource {
    Stage,
    Execution,
    Author,
}

/// A time in which a query was under way. A stream has one for each batch.
#[derive(Debug, PartialEq)]
pub struct QuerySpan {
    pub query: usize,
    pub from_ms: u64,
    pub to_ms: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Activity {
    Execution(i64),
    Job(i64),
}

#[derive(Debug, PartialEq)]
struct Running {
    query: usize,
    /// Absent for one that lies within another.
    span: Option<usize>,
}

impl Queries {
    pub(super) fn begin_execution(&mut self, start: &ExecutionStart, names: &mut Names) {
        let root = start.root_id.and_then(|id| self.query_of(Activity::Execution(id)));
        let description = start.description.as_deref().unwrap_or_default().trim();
        self.is_redacted |= description.contains(REDACTED);
        let query = root.unwrap_or_else(|| match description {
            "" => self.add(names.keep(&format!("Query {}", start.id)), NameSource::Stage),
            _ => self.described(description, NameSource::Execution, names),
        });
        self.all[query].is_sql = true;
        if let Some(plan) = start.plan.as_deref().filter(|_| self.all[query].plan_hash == 0) {
            self.all[query].plan_hash = plan_hash(plan);
        }
        self.begin(Activity::Execution(start.id), query, start.at_ms.filter(|_| root.is_none()));
    }

    pub(super) fn begin_job(&mut self, start: &JobStart, names: &mut Names) {
        let properties = start.properties.as_ref();
        let execution_id = properties.and_then(|each| each.execution_id.as_deref()?.parse().ok());
        let around = execution_id.and_then(|id| self.query_of(Activity::Execution(id)));
        let description = properties.and_then(|each| each.description.as_deref());
        let description = description.filter(|text| !text.trim().is_empty() && !self.is_redacted);
        let query = match (around, description) {
            (Some(query), _) => query,
            (None, Some(text)) => self.described(text, NameSource::Author, names),
            (None, None) => self.add(names.keep(&format!("Job {}", start.id)), NameSource::Stage),
        };
        if let Some(text) = description.filter(|text| !BUILT_IN_DESCRIPTIONS.iter().any(|own| text.starts_with(own)))
            && self.all[query].named_by < NameSource::Author
        {
            (self.all[query].description, self.all[query].named_by) = (names.keep(&one_line(text)), NameSource::Author);
        }
        self.begin(Activity::Job(start.id), query, start.at_ms.filter(|_| around.is_none()));
        for &stage_id in &start.stage_ids {
            self.by_stage.entry(stage_id).or_insert((start.id, query));
        }
    }

    pub(super) fn end(&mut self, activity: Activity, at_ms: Option<u64>) {
        if let Some(span) = self.running.remove(&activity).and_then(|running| running.span) {
            self.spans[span].to_ms = at_ms;
        }
    }

    pub(super) fn forget_stage(&mut self, stage_id: i64, job_id: i64) {
        if self.by_stage.get(&stage_id).is_some_and(|(job, _)| *job == job_id) {
            self.by_stage.remove(&stage_id);
        }
    }

    /// A stage whose job is not in the log is a query of its own.
    pub(super) fn of_new_stage(&mut self, stage_id: i64, names: &mut Names) -> usize {
        match self.by_stage.get(&stage_id) {
            Some(&(_, query)) => query,
            None => self.add(names.keep(&format!("Stage {stage_id}")), NameSource::Stage),
        }
    }

    /// A job with no description goes by the call site of its last stage, as it does in Spark's own pages.
    pub(super) fn note_stage_name(&mut self, query: usize, name: &Arc<str>) {
        if self.all[query].named_by == NameSource::Stage && !name.is_empty() {
            self.all[query].description = Arc::clone(name);
        }
    }

    pub(super) fn of_stream(&mut self, run_id: &str, name: &str, names: &mut Names) -> usize {
        if let Some(&query) = self.by_stream.get(run_id) {
            return query;
        }
        let name = if name.is_empty() { "Streaming query" } else { name };
        let query = self.add(names.keep(&one_line(name)), NameSource::Author);
        self.by_stream.insert(run_id.to_owned(), query);
        query
    }

    fn query_of(&self, activity: Activity) -> Option<usize> {
        self.running.get(&activity).map(|running| running.query)
    }

    fn described(&mut self, description: &str, named_by: NameSource, names: &mut Names) -> usize {
        match stream_of_batch(description) {
            Some((name, run_id)) => self.of_stream(run_id, name, names),
            None => self.add(names.keep(&one_line(description)), named_by),
        }
    }

    fn add(&mut self, description: Arc<str>, named_by: NameSource) -> usize {
        self.all.push(LoggedQuery { description, is_sql: false, plan_hash: 0, named_by });
        self.all.len() - 1
    }

    fn begin(&mut self, activity: Activity, query: usize, from_ms: Option<u64>) {
        let span = from_ms.map(|from_ms| {
            self.spans.push(QuerySpan { query, from_ms, to_ms: None });
            self.spans.len() - 1
        });
        self.running.insert(activity, Running { query, span });
    }
}

impl LoggedQuery {
    /// What its name has in common with that of the same query in another run: no line of code, and no date or id.
    pub fn lasting_name(&self) -> String {
        const LEAST_DIGITS_IN_A_DATE: usize = 6;
        let name = operation(&self.description).unwrap_or(&self.description);
        let without_date = |word: &str| match word.chars().filter(char::is_ascii_digit).count() {
            ..LEAST_DIGITS_IN_A_DATE => word.to_owned(),
            _ => word.replace(|c: char| c.is_ascii_digit(), ""),
        };
        name.split_inclusive(' ').map(without_date).collect()
    }
}

/// A batch is described by its stream's name, if that has one, and then `id`, `runId` and `batch`, each on a line.
fn stream_of_batch(description: &str) -> Option<(&str, &str)> {
    let (before, rest) = description.split_once("runId = ")?;
    let (run_id, _batch) = rest.split_once("batch = ")?;
    let (name, _id) = before.rsplit_once("id = ")?;
    // Spark 2 ends the lines with a tag.
    Some((name.trim().trim_end_matches("<br/>"), run_id.trim().trim_end_matches("<br/>")))
}

/// Numbers and the input's place differ between runs of one query. The digits in a name, such as `t1`, do not.
fn plan_hash(plan: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    let lines = plan.lines().filter(|line| !line.starts_with("Location"));
    let words = lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric()));
    words.filter(|word| word.starts_with(char::is_alphabetic)).for_each(|word| word.hash(&mut hasher));
    hasher.finish()
}
