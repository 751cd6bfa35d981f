//! `check`: the resources that Spark's pods will get, and whether they are admitted.
//!
//! `read` turns files, flags and the cluster's objects into a `Submission` for each application, with the `Policies`
//! of its namespace. `judge` turns each pair into an `ApplicationVerdict`, which `render` or `sarif` shows. To learn
//! where a finding comes from, start at `Code` in `finding.rs`.

mod cpu_policies;
mod finding;
mod judge;
mod pod;
mod policy;
mod read;
mod render;
mod sarif;
mod source;
mod spark_key;
mod spark_settings;
mod submission;
mod verdict;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::bail;
pub use cpu_policies::{CpuPolicies, RunShape};
pub use finding::Code;
use finding::{Finding, Severity};
pub use judge::judge_all;
pub use read::{ClusterOptions, cluster_serves};
pub use render::report_as_text;
pub use submission::Language;
#[cfg(any(test, fuzzing))]
pub use {read::Inputs, sarif::report_as_sarif, source::BadInput, spark_key::SparkKey, verdict::CheckReport};

use crate::output::{print, print_json};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Table,
    Json,
    Sarif,
}

pub struct Options {
    /// Files and directories. `-` stands for stdin.
    pub files: Vec<PathBuf>,
    /// The words of a command, or more files.
    pub after_dashes: Vec<PathBuf>,
    /// The `KEY=VALUE` of each `--conf`.
    pub conf_flags: Vec<String>,
    /// The language of an application that does not state it.
    pub language: Language,
    /// `None` to check against the files alone.
    pub cluster: Option<ClusterOptions>,
    pub separates_conf_files: bool,
    pub fail_on_warnings: bool,
    pub waived: Vec<Code>,
    pub format: Format,
}

pub fn run(options: Options) -> anyhow::Result<ExitCode> {
    let report = match read::applications(&options).map_err(anyhow::Error::downcast::<source::BadInput>) {
        Ok(applications) => judge_all(applications, &options.waived),
        Err(Ok(bad_input)) => verdict::CheckReport { applications: Vec::new(), findings: vec![bad_input.into()] },
        Err(Err(other)) => return Err(other),
    };
    match options.format {
        // A pull request should show bad input on its line too.
        Format::Sarif => print_json(&sarif::report_as_sarif(&report, &std::env::current_dir()?))?,
        _ if report.applications.is_empty() => {}
        Format::Table => print(&report_as_text(&report))?,
        Format::Json => print_json(&report)?,
    }
    let lines_of = |code| report.findings.iter().filter(move |finding| finding.code == code).map(Finding::as_line);
    let bad_input: Vec<_> = lines_of(Code::BadInput).collect();
    if !bad_input.is_empty() {
        bail!(bad_input.join("\nerror: "));
    }
    if report.applications.is_empty() {
        let remedy = "give a SparkApplication, a spark-submit command, Spark properties, a pod template or --conf";
        let not_checked: String = lines_of(Code::NotChecked).map(|line| format!("\n  {line}")).collect();
        bail!("found no Spark application that can be checked; {remedy}{not_checked}");
    }
    let fails = report.all_findings().any(|finding| match finding.severity {
        Severity::Error => true,
        Severity::Warning => options.fail_on_warnings && !finding.waived,
        Severity::Note => false,
    });
    Ok(if fails { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
