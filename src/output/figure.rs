//! How each kind of figure is written, in every command. An unknown figure is a dash.

/// Stands for a value that is not known.
pub const UNKNOWN: &str = "-";

pub fn or_unknown<T>(value: Option<T>, show: impl FnOnce(T) -> String) -> String {
    value.map_or_else(|| UNKNOWN.to_owned(), show)
}

/// A duration at the precision that a person wants: `4.2 s`, `3m 07s`, `2h 05m`.
pub fn duration(seconds: impl Into<Option<f64>>) -> String {
    or_unknown(seconds.into(), |seconds| {
        let sign = if seconds <= -0.05 { "-" } else { "" };
        let whole = seconds.abs().round() as u64;
        match whole {
            0..120 => format!("{sign}{:.1} s", seconds.abs()),
            120..3600 => format!("{sign}{}m {:02}s", whole / 60, whole % 60),
            _ => format!("{sign}{}h {:02}m", whole / 3600, whole / 60 % 60),
        }
    })
}

/// How many times as long something takes: `1.32x`.
pub fn slowdown(ratio: impl Into<Option<f64>>) -> String {
    or_unknown(ratio.into(), |ratio| format!("{ratio:.2}x"))
}

/// A share of a whole: `38%`.
pub fn percent(share: impl Into<Option<f64>>) -> String {
    or_unknown(share.into(), |share| format!("{:.0}%", share * 100.0))
}

/// Cores in a column whose decimals should line up: `1.00`, `0.99`.
pub fn cores(cores: impl Into<Option<f64>>) -> String {
    or_unknown(cores.into(), |cores| format!("{cores:.2}"))
}

/// Cores as they would be typed into a setting: `1`, `1.7`, `0.125`.
pub fn cores_as_set(cores: impl Into<Option<f64>>) -> String {
    or_unknown(cores.into(), |cores| ((cores * 1000.0).round() / 1000.0).to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_keeps_its_millicores() {
        assert_eq!([1.0, 0.1 + 0.2, 0.125, 0.004].map(cores_as_set), ["1", "0.3", "0.125", "0.004"]);
    }

    #[test]
    fn durations_change_unit_as_they_grow() {
        let shown = [-0.01, 4.24, -187.0, 7500.0].map(duration);
        assert_eq!(shown, ["0.0 s", "4.2 s", "-3m 07s", "2h 05m"]);
    }
}
