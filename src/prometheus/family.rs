//! Declares a metric once, and writes it through the `prometheus` encoder.

use prometheus::proto::{Counter, Gauge, LabelPair, Metric, MetricFamily, MetricType};
use prometheus::{Encoder, TextEncoder};

#[derive(Debug, Clone, Copy)]
pub struct Family {
    /// In full. A name that ends in `_total` is a counter; any other, a gauge.
    pub name: &'static str,
    /// Its own labels, beyond those that its whole group has.
    pub labels: &'static [&'static str],
    pub help: &'static str,
}

impl Family {
    pub const fn new(name: &'static str, labels: &'static [&'static str], help: &'static str) -> Self {
        Self { name, labels, help }
    }

    pub fn is_counter(&self) -> bool {
        self.name.ends_with("_total")
    }
}

/// Prometheus treats an empty label as a missing one, so those are left out.
pub fn label_pairs<'a>(labels: impl IntoIterator<Item = (&'a str, &'a str)>) -> Vec<LabelPair> {
    let pair = |(name, value): (&str, &str)| {
        let mut pair = LabelPair::default();
        pair.set_name(name.to_owned());
        pair.set_value(value.to_owned());
        pair
    };
    labels.into_iter().filter(|(_, value)| !value.is_empty()).map(pair).collect()
}

/// The series of one family.
pub struct Series {
    family: Family,
    metrics: Vec<Metric>,
}

impl Series {
    pub fn new(family: Family) -> Self {
        Self { family, metrics: Vec::new() }
    }

    /// `own` has a value for each of the family's labels. An unknown value adds no series.
    pub fn add(&mut self, shared: &[LabelPair], own: &[&str], value: Option<f64>) {
        let Some(value) = value.filter(|value| value.is_finite()) else { return };
        let mut labels = shared.to_vec();
        labels.extend(label_pairs(self.family.labels.iter().copied().zip(own.iter().copied())));
        let mut metric = Metric::from_label(labels);
        if self.family.is_counter() {
            let mut counter = Counter::default();
            counter.set_value(value);
            metric.set_counter(counter);
        } else {
            let mut gauge = Gauge::default();
            gauge.set_value(value);
            metric.set_gauge(gauge);
        }
        self.metrics.push(metric);
    }

    /// Appends the family in the text format, or nothing if it has no series.
    pub fn write(self, text: &mut Vec<u8>) {
        if self.metrics.is_empty() {
            return;
        }
        let mut family = MetricFamily::default();
        family.set_name(self.family.name.to_owned());
        family.set_help(self.family.help.to_owned());
        family.set_field_type(if self.family.is_counter() { MetricType::COUNTER } else { MetricType::GAUGE });
        family.set_metric(self.metrics);
        if let Err(error) = TextEncoder::new().encode(&[family], text) {
            tracing::error!("cannot encode {}: {error}", self.family.name);
        }
    }
}
