//! The formats of cgroup files. Each parser gives `None` for text that the kernel would not write.
//! The kernel ends every file with a newline, so text without one was cut short, perhaps in a number.

use std::path::PathBuf;

use crate::model::Pressure;

/// `cpu.stat` or `cpu.stat.local`, of either version.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct CpuStat {
    pub usage_ns: Option<u64>,
    pub nr_periods: Option<u64>,
    pub nr_throttled: Option<u64>,
    pub throttled_ns: Option<u64>,
    pub burst_ns: Option<u64>,
}

pub fn stat(text: &str) -> Option<CpuStat> {
    let mut stat = CpuStat::default();
    for line in text.strip_suffix('\n')?.split('\n') {
        let (key, value) = line.split_once(' ')?;
        let (field, scale) = match key {
            "usage_usec" => (&mut stat.usage_ns, 1000),
            "nr_periods" => (&mut stat.nr_periods, 1),
            "nr_throttled" => (&mut stat.nr_throttled, 1),
            "throttled_usec" => (&mut stat.throttled_ns, 1000),
            "throttled_time" => (&mut stat.throttled_ns, 1),
            "burst_usec" => (&mut stat.burst_ns, 1000),
            "burst_time" => (&mut stat.burst_ns, 1),
            _ => continue,
        };
        *field = Some(value.parse::<u64>().ok()?.checked_mul(scale)?);
    }
    let cut_between_lines = stat.nr_periods.is_some() && (stat.nr_throttled.is_none() || stat.throttled_ns.is_none());
    (!cut_between_lines).then_some(stat)
}

pub fn number(text: &str) -> Option<u64> {
    text.strip_suffix('\n')?.parse().ok()
}

pub fn period(text: &str) -> Option<u64> {
    number(text).filter(|&period| period > 0)
}

/// A quota, with its period where one file has both.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Quota {
    pub quota_us: Option<u64>,
    pub period_us: Option<u64>,
}

/// v1's `cpu.cfs_quota_us`.
pub fn cfs_quota(text: &str) -> Option<Quota> {
    quota(text.strip_suffix('\n')?, "-1", None)
}

/// v2's `cpu.max`.
pub fn max(text: &str) -> Option<Quota> {
    let (quota_word, period_word) = text.split_once(' ')?;
    quota(quota_word, "max", Some(period(period_word)?))
}

fn quota(word: &str, word_for_unlimited: &str, period_us: Option<u64>) -> Option<Quota> {
    if word == word_for_unlimited {
        return Some(Quota { quota_us: None, period_us });
    }
    let quota_us = word.parse().ok().filter(|&quota_us| quota_us > 0)?;
    Some(Quota { quota_us: Some(quota_us), period_us })
}

pub fn pressure(text: &str) -> Option<Pressure> {
    let (mut some_us, mut full_us) = (None, None);
    for line in text.strip_suffix('\n')?.split('\n') {
        let (kind, fields) = line.split_once(' ')?;
        let total = fields.rsplit(' ').next()?.strip_prefix("total=")?.parse().ok()?;
        match kind {
            "some" => some_us = Some(total),
            "full" => full_us = Some(total),
            _ => {}
        }
    }
    Some(Pressure { some_us: some_us?, full_us })
}

/// The size of a CPU list such as `0-3,8`.
pub fn cpu_count(text: &str) -> Option<u32> {
    text.strip_suffix('\n')?.split(',').try_fold(0u32, |count, range| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let (first, last): (u32, u32) = (first.parse().ok()?, last.parse().ok()?);
        count.checked_add(last.checked_sub(first)?)?.checked_add(1)
    })
}

/// The directory to use as the cgroup mount, according to `/proc/self/mountinfo`.
pub fn cgroup_mount(mountinfo: &str) -> Option<PathBuf> {
    let mut unified = None;
    // Lines are judged one by one: some file systems leave spaces in their options unescaped.
    for (mount, filesystem) in mountinfo.lines().filter_map(|line| line.split_once(" - ")) {
        let Some(point) = mount.split(' ').nth(4) else { continue };
        let point = PathBuf::from(point.replace("\\040", " "));
        match filesystem.split(' ').collect::<Vec<_>>()[..] {
            ["cgroup", _, options, ..] if options.split(',').any(|option| option == "cpu") => {
                return point.parent().map(PathBuf::from);
            }
            ["cgroup2", ..] => unified = unified.or(Some(point)),
            _ => {}
        }
    }
    unified
}
