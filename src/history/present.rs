//! Waits until Prometheus has what happened up to now. Runs' counters are shown only once their minute is over.

use std::time::Duration;

use jiff::Timestamp;

use crate::model::{MINUTE_SECONDS, minute_before};
use crate::prometheus::query::{Error, QuerySource};

const OLDEST_SAMPLE: &str = r#"min(throttlescope_last_sample_timestamp_seconds{node!=""})"#;
const POLL: Duration = Duration::from_secs(3);

/// An agent that has not been scraped a minute after the end of this one is not waited for.
pub async fn await_present_minute(prometheus: &mut impl QuerySource) -> Result<(), Error> {
    let now = || Timestamp::now().as_second() as f64;
    let minute_end = minute_before(now() + 1.0) + MINUTE_SECONDS;
    while now() < minute_end + MINUTE_SECONDS {
        let oldest = prometheus.query(OLDEST_SAMPLE, now()).await?;
        if oldest.iter().all(|sample| sample.value > minute_end) {
            break;
        }
        tokio::time::sleep(POLL).await;
    }
    Ok(())
}
