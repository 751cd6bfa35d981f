//! `--fail-above`: turns a slowdown into an exit status.

use std::process::ExitCode;

use anyhow::{bail, ensure};

use super::figure::{at_most, slowdown};
use super::{note, printable};

pub struct NamedSlowdown<'a> {
    pub name: &'a str,
    pub ratio: Option<f64>,
    pub is_upper_bound: bool,
}

/// Fails if any of the named slowdowns is above the ratio, and names those on stderr. One that is unknown is an error,
/// as are any `gaps` in the data, because a misspelt name or a dead agent would otherwise pass every pipeline.
pub fn fail_above<'a>(
    most: Option<f64>,
    slowdowns: impl IntoIterator<Item = NamedSlowdown<'a>>,
    gaps: &[String],
) -> anyhow::Result<ExitCode> {
    let Some(most) = most else { return Ok(ExitCode::SUCCESS) };
    let slowdowns: Vec<_> = slowdowns.into_iter().collect();
    let mut status = ExitCode::SUCCESS;
    for &NamedSlowdown { name, ratio, is_upper_bound } in slowdowns.iter().filter(|each| each.ratio > Some(most)) {
        let shown = at_most(is_upper_bound, slowdown(ratio));
        note(&format!("{name} has a slowdown of {shown}, which is above --fail-above {}", slowdown(most)));
        status = ExitCode::FAILURE;
    }
    refuse_gaps("--fail-above", gaps)?;
    ensure!(!slowdowns.is_empty(), "--fail-above found no slowdown to judge; check the filters, or widen --since");
    if let Some(NamedSlowdown { name, .. }) = slowdowns.iter().find(|each| each.ratio.is_none()) {
        bail!(
            "--fail-above found no slowdown to judge for {name:?}; see whether its executors or its log were seen whole, or choose others with --application"
        );
    }
    Ok(status)
}

/// For a result that a program acts on, and that so has no reader to warn.
pub fn refuse_gaps(flag: &str, gaps: &[String]) -> anyhow::Result<()> {
    let Some(first) = gaps.first() else { return Ok(()) };
    let more = if gaps.len() > 1 { format!(" (and {} more)", gaps.len() - 1) } else { String::new() };
    bail!("{flag} needs whole data; mend or leave out what is missing, and ask again. {}{more}", printable(first))
}
