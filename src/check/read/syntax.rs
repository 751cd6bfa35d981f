//! Tells from a file's name and text how to read it, and whether it has anything to do with Spark.

use std::path::Path;

use super::{properties, submit_words};

const PROSE_EXTENSIONS: &[&str] = &["md", "markdown", "rst", "adoc", "html", "pdf", "log"];
const BINARY_EXTENSIONS: &[&str] =
    &["jar", "zip", "gz", "tgz", "whl", "egg", "class", "pyc", "parquet", "orc", "avro", "png", "jpg", "gif"];
const CODE_EXTENSIONS: &[&str] = &[
    "py", "ipynb", "scala", "java", "r", "sql", "go", "rs", "js", "ts", "kt", "groovy", "tf", "xml", "ps1", "bat",
    "cmd",
];
const SCRIPT_EXTENSIONS: &[&str] = &["sh", "bash", "zsh", "ksh"];
/// Text that has one of these starts a Spark job, or sets its resources.
const SIGNS_OF_A_JOB: &[&str] = &[
    "spark.executor.",
    "spark.driver.memory",
    "spark.driver.cores",
    "spark.kubernetes.",
    "SparkSubmitOperator",
    "SparkKubernetesOperator",
    "LivyOperator",
    "executorCores",
    "executorMemory",
    "executor_cores",
    "executor_memory",
    "--executor-cores",
    "--executor-memory",
    "--num-executors",
    "--master k8s",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Properties,
    Script,
    /// YAML or JSON.
    Documents,
    /// A program in a language that is not read.
    Code,
    /// Its examples are not jobs.
    Prose,
}

fn has_extension(name: &str, extensions: &[&str]) -> bool {
    let extension = Path::new(name).extension().unwrap_or_default();
    extensions.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

pub fn is_named_as_binary(name: &str) -> bool {
    has_extension(name, BINARY_EXTENSIONS)
}

pub fn is_named_as_properties(name: &str) -> bool {
    has_extension(name, &["conf", "properties"])
}

pub fn is_named_as_documents(name: &str) -> bool {
    has_extension(name, &["yaml", "yml", "json"])
}

impl Syntax {
    /// The content decides before the name does, because stdin has no name and `a.b: c` is both YAML and a property.
    pub fn from_name_and_text(name: &str, text: &str) -> Self {
        let has_line_with =
            |starts: &[&str]| properties::lines(text).any(|line| starts.iter().any(|start| line.starts_with(start)));
        let interpreter = text.lines().next().filter(|line| line.starts_with("#!"));
        let first_line = properties::uncommented_lines(text)
            .find(|line| !line.is_empty() && !line.starts_with('!'))
            .unwrap_or_default();
        let is_plainly_input =
            first_line.starts_with("apiVersion:") || first_line.starts_with("spark.") && !first_line.contains('(');
        if has_extension(name, PROSE_EXTENSIONS) && !is_plainly_input {
            Self::Prose
        } else if has_extension(name, CODE_EXTENSIONS) && !is_plainly_input
            || interpreter.is_some_and(|line| line.contains("python"))
        {
            Self::Code
        } else if has_extension(name, SCRIPT_EXTENSIONS) || interpreter.is_some_and(|line| line.contains("sh")) {
            Self::Script
        } else if has_line_with(&["apiVersion:", "kind:", "spec:", "\"kind\"", "{\""]) {
            Self::Documents
        } else if !is_named_as_documents(name) && !is_named_as_properties(name) && submit_words::is_mentioned_in(text) {
            Self::Script
        } else if is_named_as_properties(name) || has_line_with(&["spark."]) && !has_nested_yaml(text) {
            Self::Properties
        } else {
            Self::Documents
        }
    }
}

/// A key that stands alone opens a nested map, as in Helm's values. Settings under it need not be for any one job.
fn has_nested_yaml(text: &str) -> bool {
    let opens_map = |line: &str| line.trim_end().ends_with(':') && !line.starts_with(['#', '!']) && !line.contains('.');
    properties::lines(text).any(opens_map)
}

/// Whether the text, outside its comments, seems to start a Spark job or to set one's resources.
pub fn seems_to_define_a_job(text: &str) -> bool {
    let names_kind =
        |line: &str| line.contains("kind") && (line.contains("SparkApplication") || line.contains("SparkConnect"));
    // The Apache operator's own settings are not a job's.
    let has_sign = |line: &str| {
        names_kind(line)
            || SIGNS_OF_A_JOB.iter().any(|sign| line.contains(sign)) && !line.contains("spark.kubernetes.operator.")
    };
    properties::uncommented_lines(text).any(has_sign) || submit_words::is_mentioned_in(text)
}

pub fn seems_to_define_a_policy(text: &str) -> bool {
    let names_kind =
        |line: &str| line.contains("kind") && (line.contains("limitrange") || line.contains("resourcequota"));
    properties::uncommented_lines(&text.to_lowercase()).any(names_kind)
}

/// Whether a line starts with Helm's or Jinja's braces, which no YAML parser can get past.
pub fn has_template_statement(text: &str) -> bool {
    properties::lines(text).any(|line| line.starts_with("{{") || line.starts_with("{%"))
}
