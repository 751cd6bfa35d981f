//! How each kind of figure is written, in every command. An unknown figure is a dash.

use jiff::Timestamp;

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

/// A difference: `+4.2 s`.
pub fn signed_duration(seconds: f64) -> String {
    // Anything less is shown as 0.0 s, which takes no sign.
    let sign = if seconds >= 0.05 { "+" } else { "" };
    format!("{sign}{}", duration(seconds))
}

/// `1 job`, `2 jobs`.
pub fn counted(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}

/// Marks a known figure as the most that it can be: `≤2.38x`.
pub fn at_most(is_upper_bound: bool, figure: String) -> String {
    if is_upper_bound && figure != UNKNOWN { format!("≤{figure}") } else { figure }
}

/// Two Unix times for a title: `2026-03-01 06:00 to 2026-03-15 06:00 UTC`.
pub fn period(from_unix_seconds: f64, to_unix_seconds: f64) -> String {
    let [from, to] = [from_unix_seconds, to_unix_seconds].map(|seconds| {
        or_unknown(Timestamp::from_second(seconds as i64).ok(), |moment| moment.strftime("%F %H:%M").to_string())
    });
    format!("{from} to {to} UTC")
}

/// A Unix time for a table, in UTC: `03-01 06:00`.
pub fn day_and_minute(unix_seconds: impl Into<Option<f64>>) -> String {
    let moment = unix_seconds.into().and_then(|seconds| Timestamp::from_second(seconds as i64).ok());
    or_unknown(moment, |moment| moment.strftime("%m-%d %H:%M").to_string())
}

/// Cuts the middle out, because names of one team's jobs tend to differ at the end.
pub fn shortened(name: &str, width: usize) -> String {
    let length = name.chars().count();
    if length <= width {
        return name.to_owned();
    }
    let head_chars = (width - 1) / 3;
    let tail_chars = width - 1 - head_chars;
    let head: String = name.chars().take(head_chars).collect();
    let tail: String = name.chars().skip(length - tail_chars).collect();
    format!("{head}…{tail}")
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

/// Core-hours to three digits or a whole number: `0.012`, `4.25`, `38.1`, `12400`.
pub fn core_hours(amount: impl Into<Option<f64>>) -> String {
    or_unknown(amount.into(), |amount| {
        let decimals = match amount.abs() {
            ..0.0005 => return "0".to_owned(),
            ..1.0 => 3,
            ..10.0 => 2,
            ..100.0 => 1,
            _ => 0,
        };
        format!("{amount:.decimals$}")
    })
}

/// `$12,400`, `38.10 EUR`, `-€0.012`. A currency of letters comes after the amount.
pub fn money(amount: impl Into<Option<f64>>, currency: Option<&str>) -> String {
    or_unknown(amount.into(), |amount| {
        let mut digits = match amount.abs() {
            ..0.0005 => "0".to_owned(),
            size @ ..0.1 => format!("{size:.3}"),
            size @ ..99.995 => format!("{size:.2}"),
            size => format!("{size:.0}"),
        };
        let whole_digits = digits.find('.').unwrap_or(digits.len());
        (1..whole_digits.div_ceil(3)).for_each(|group| digits.insert(whole_digits - 3 * group, ','));
        let sign = if amount < 0.0 && digits != "0" { "-" } else { "" };
        match currency.unwrap_or_default() {
            code if code.ends_with(char::is_alphabetic) => format!("{sign}{digits} {code}"),
            symbol => format!("{sign}{symbol}{digits}"),
        }
    })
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
    fn money_has_its_currency_where_people_write_it() {
        let amounts =
            [(1_234_567.8, Some("$")), (38.1, Some("EUR")), (-0.012, Some("€")), (-1e-9, None), (999.7, None)];
        let shown = amounts.map(|(amount, currency)| money(amount, currency));
        assert_eq!(shown, ["$1,234,568", "38.10 EUR", "-€0.012", "0", "1,000"]);
    }

    #[test]
    fn durations_change_unit_as_they_grow() {
        let shown = [-0.01, 4.24, -187.0, 7500.0].map(duration);
        assert_eq!(shown, ["0.0 s", "4.2 s", "-3m 07s", "2h 05m"]);
    }
}
