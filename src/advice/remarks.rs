//! What is worth saying about an application besides its main advice.

/// A limit that would add less than this share to an unbounded run is not worth a remark.
const NOTABLE_CAP_SHARE: f64 = 0.05;
/// This share of a run is what a slowdown of 1.25 loses.
const NOTABLE_DRIVER_SHARE: f64 = 0.2;
const NOTABLE_DRIVER_SECONDS: f64 = 30.0;

pub struct RemarkEvidence {
    pub duration_seconds: f64,
    /// What a limit equal to Spark's cores would add to an unbounded run.
    pub capped_delay_seconds: Option<f64>,
    /// What the driver lost to its limit while executors were busy.
    pub uncounted_driver_seconds: Option<f64>,
    pub main_advice_is_on_driver_limit: bool,
}

#[derive(Debug, Clone, Copy)]
pub enum SideAdvice {
    /// The usual limit would slow this job, which matters if it is about to move to Kubernetes.
    KeepUnbounded { added_seconds: f64 },
    /// Wall time leaves out a driver's delay while executors are busy, although it then answers them late.
    RaiseDriverLimit { lost_seconds: f64 },
}

pub fn advise(evidence: &RemarkEvidence) -> Vec<SideAdvice> {
    let mut remarks = Vec::new();
    if let Some(added_seconds) = evidence.capped_delay_seconds
        && added_seconds >= NOTABLE_CAP_SHARE * evidence.duration_seconds
    {
        remarks.push(SideAdvice::KeepUnbounded { added_seconds });
    }
    if let Some(lost_seconds) = evidence.uncounted_driver_seconds
        && lost_seconds >= NOTABLE_DRIVER_SECONDS.max(NOTABLE_DRIVER_SHARE * evidence.duration_seconds)
        && !evidence.main_advice_is_on_driver_limit
    {
        remarks.push(SideAdvice::RaiseDriverLimit { lost_seconds });
    }
    remarks
}
