//! The formats of a result that people read and scripts use.

use super::document::Document;
use super::{print, print_json, printable};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum ReportFormat {
    Table,
    Json,
    Csv,
    Markdown,
    Html,
}

impl ReportFormat {
    pub fn print<T: serde::Serialize>(
        self,
        result: &T,
        warnings: &[String],
        to_csv: impl Fn(&T) -> String,
        to_document: impl Fn(&T) -> Document,
    ) -> anyhow::Result<()> {
        match self {
            Self::Table => print(&to_document(result).text()),
            Self::Markdown => print(&to_document(result).markdown()),
            Self::Html => print(&to_document(result).html()),
            Self::Json => print_json(result),
            Self::Csv => {
                // CSV has no place for warnings, so they go to stderr.
                for warning in warnings {
                    tracing::warn!("{}", printable(warning));
                }
                print(&to_csv(result))
            }
        }
    }
}
