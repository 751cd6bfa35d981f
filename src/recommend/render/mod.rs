//! `recommend`'s result for people, for spreadsheets and for manifests.

mod admission;
mod csv;
pub(super) mod document;
mod forecast;
mod settings;

use super::options::{Options, RecommendFormat};
use super::summary::Recommendations;
use crate::output::{self, ReportFormat, printable, refuse_gaps};

const TERMINAL_COLUMNS: usize = 100;

pub fn print(result: &Recommendations, options: &Options) -> anyhow::Result<()> {
    let document = |result: &Recommendations, columns: Option<usize>| match &result.logs {
        Some(logs) => forecast::document(result, logs, columns),
        None => document::document(result, columns),
    };
    let skipped_logs = result.gaps.iter().filter(|_| result.logs.is_some());
    let warnings: Vec<_> = result.warnings.iter().chain(skipped_logs).cloned().collect();
    let as_report = |format: ReportFormat| format.print(result, &warnings, csv::rows, |result| document(result, None));
    let as_settings = |flag: &str, write: &dyn Fn() -> anyhow::Result<String>| {
        warnings.iter().for_each(|warning| tracing::warn!("{}", printable(warning)));
        refuse_gaps(flag, &result.gaps)?;
        output::print(&write()?)
    };
    match options.format {
        RecommendFormat::Table => {
            output::print(&document(result, Some(TERMINAL_COLUMNS)).text_within(TERMINAL_COLUMNS))
        }
        RecommendFormat::Json => as_report(ReportFormat::Json),
        RecommendFormat::Csv => as_report(ReportFormat::Csv),
        RecommendFormat::Markdown => as_report(ReportFormat::Markdown),
        RecommendFormat::Html => as_report(ReportFormat::Html),
        RecommendFormat::Conf => as_settings("--output conf", &|| settings::conf(&result.jobs, options)),
        RecommendFormat::Patch => as_settings("--output patch", &|| settings::patches(&result.jobs, options)),
        RecommendFormat::Policy => as_settings("--output policy", &|| admission::policy(result, options)),
    }
}
