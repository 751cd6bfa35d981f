//! Parsers for flag values.

use std::time::Duration;

use crate::kubernetes::is_namespace_name;
use crate::model::Quantity;

pub fn duration(text: &str) -> Result<Duration, String> {
    humantime::parse_duration(text).map_err(|error| format!("{error}; write a duration such as 500ms, 1s or 2m"))
}

/// A duration between two others, which are given in the same notation.
pub fn duration_within(least: &'static str, most: &'static str) -> impl Fn(&str) -> Result<Duration, String> + Clone {
    move |text| {
        let value = duration(text)?;
        let allowed = (duration(least)?..=duration(most)?).contains(&value);
        if allowed { Ok(value) } else { Err(format!("give a duration from {least} to {most}")) }
    }
}

/// Cores as Kubernetes writes them: `1.5` or `1500m`.
pub fn cores(text: &str) -> Result<f64, String> {
    let cores = text.parse::<Quantity>().map_err(|error| error.to_string())?.as_f64();
    if (0.001..=10_000.0).contains(&cores) {
        Ok(cores)
    } else {
        Err("give from 0.001 to 10000 cores, such as 1.5 or 500m".into())
    }
}

/// How many times as long something takes, as the reports write it or as a plain number.
pub fn slowdown(text: &str) -> Result<f64, &'static str> {
    let ratio = text.trim_end_matches('x').parse().ok();
    ratio.filter(|ratio| (1.0..=1000.0).contains(ratio)).ok_or("give a ratio from 1 to 1000, such as 1.25")
}

pub fn price(text: &str) -> Result<f64, &'static str> {
    let price = text.parse().ok().filter(|price| (0.0..1e9).contains(price));
    price.ok_or("give the price of one core for an hour as a plain number, such as 0.04")
}

pub fn currency(text: &str) -> Result<String, &'static str> {
    let is_sign = (1..=8).contains(&text.chars().count())
        && !text.contains(|c: char| c.is_numeric() || c.is_whitespace() || c.is_control());
    is_sign.then(|| text.to_owned()).ok_or("give a short sign or code with no digits, such as $ or EUR")
}

pub fn speed(text: &str) -> Result<f64, String> {
    let speed = if text == "max" { Some(f64::INFINITY) } else { text.parse().ok() };
    speed.filter(|&speed| speed >= 0.01).ok_or_else(|| "give a factor of at least 0.01, or max".into())
}

/// The name becomes part of a URL.
pub fn namespace(text: &str) -> Result<String, &'static str> {
    is_namespace_name(text)
        .then(|| text.to_owned())
        .ok_or("give one namespace, of up to 63 lower-case letters, digits and dashes")
}
