//! Prometheus's answers, through their joining to every format of the ranking.

use futures_util::FutureExt;

use super::{check_document, check_json};
use crate::history::{self, HistoryFilter, QueryWindow};
use crate::prometheus::matcher::LabelMatcher;
use crate::prometheus::query::{Error, QuerySample, QuerySource, RangeSeries};
use crate::report::ranking::Ranking;
use crate::report::{ranking, render};

const WINDOW: QueryWindow = QueryWindow { end_unix_seconds: 10_000.0, seconds: 3600 };

/// Lines of `WORD VALUE LABEL=VALUE…`. Each answers the queries that contain its word, which mutates far better
/// than JSON replies in a fixed order would.
struct AnswerTable<'a> {
    text: &'a str,
}

impl QuerySource for AnswerTable<'_> {
    async fn query(&mut self, query: &str, unix_seconds: f64) -> Result<Vec<QuerySample>, Error> {
        // The table has no values from before the window.
        let samples = self.text.lines().filter(|_| unix_seconds >= WINDOW.end_unix_seconds).filter_map(|line| {
            let mut words = line.split(' ');
            if !query.contains(words.next()?) {
                return None;
            }
            let value = words.next()?;
            let labels = words.filter_map(|word| word.split_once('='));
            QuerySample::new(labels.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(), value)
        });
        Ok(samples.collect())
    }

    /// Each line's value stands for every step.
    async fn query_ranges(
        &mut self,
        query: &str,
        ranges: &[(f64, f64)],
        step_seconds: f64,
        mut take: impl FnMut(RangeSeries),
    ) -> Result<(), Error> {
        for &(start, end) in ranges {
            for first in self.query(query, WINDOW.end_unix_seconds).await? {
                let times = (0..).map(|step| start + f64::from(step) * step_seconds).take_while(|time| *time <= end);
                take(RangeSeries { values: times.map(|time| (time, first.value)).collect(), first });
            }
        }
        Ok(())
    }

    fn take_warnings(&mut self) -> Vec<String> {
        Vec::new()
    }

    fn matchers(&self) -> &[LabelMatcher] {
        &[]
    }
}

pub fn history(data: &[u8]) {
    let ranking = rank(data);
    check_document(&render::ranking(&ranking));
    check_json(&ranking);
    _ = render::csv::ranking(&ranking);
}

pub(super) fn rank(data: &[u8]) -> Ranking {
    let mut answers = AnswerTable { text: &String::from_utf8_lossy(data) };
    let loaded = history::load(&mut answers, WINDOW, &HistoryFilter::default()).now_or_never();
    ranking::rank(loaded.and_then(Result::ok).expect("a table neither waits nor fails"), WINDOW, |_| true)
}
