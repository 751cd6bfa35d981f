//! Arithmetic on figures that may be unknown. Unknown is `None`, and never counts as zero.

/// Without this, a sum such as 0.1 + 0.2 would be rounded up to 0.4.
pub const FLOAT_ERROR: f64 = 1e-6;

pub fn round_up_to_tenth(cores: f64) -> f64 {
    (cores * 10.0 - FLOAT_ERROR).ceil() / 10.0
}

pub fn round_down_to_tenth(cores: f64) -> f64 {
    (cores * 10.0 + FLOAT_ERROR).floor() / 10.0
}

/// `None` when there is nothing to divide by.
pub fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}

/// The sum of the known values, and `None` when none is known.
pub fn known_sum(values: impl IntoIterator<Item = Option<f64>>) -> Option<f64> {
    values.into_iter().flatten().reduce(|sum, value| sum + value)
}

/// The largest of the known values, and `None` when none is known.
pub fn known_max(values: impl IntoIterator<Item = Option<f64>>) -> Option<f64> {
    values.into_iter().flatten().reduce(f64::max)
}

/// The smallest of the known values, and `None` when none is known.
pub fn known_min(values: impl IntoIterator<Item = Option<f64>>) -> Option<f64> {
    values.into_iter().flatten().reduce(f64::min)
}

/// `None` when there are no values.
pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    ratio(sum, count)
}

/// The median of the finite values, and `None` when there are none.
pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let sorted = sorted_finite(values);
    let upper_middle = *sorted.get(sorted.len() / 2)?;
    let lower_middle = sorted[(sorted.len() - 1) / 2];
    Some(lower_middle.midpoint(upper_middle))
}

/// The smallest of the values that at least this share of them do not exceed, and `None` when there are none.
pub fn percentile(values: impl IntoIterator<Item = f64>, share: f64) -> Option<f64> {
    let sorted = sorted_finite(values);
    let rank = (share * sorted.len() as f64).ceil() as usize;
    sorted.get(rank.saturating_sub(1)).copied()
}

fn sorted_finite(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut sorted: Vec<f64> = values.into_iter().filter(|value| value.is_finite()).collect();
    sorted.sort_by(f64::total_cmp);
    sorted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_high_percentile_is_the_largest_of_few_values_and_leaves_out_one_in_ten_of_many() {
        assert_eq!(percentile([9.0, 1.0, 2.0], 0.9), Some(9.0));
        assert_eq!(percentile((1..=20).map(f64::from), 0.9), Some(18.0));
        assert_eq!(percentile([], 0.9), None);
    }

    #[test]
    fn the_median_is_the_middle_value_or_between_the_middle_two() {
        assert_eq!(median([9.0, 1.0, 2.0]), Some(2.0));
        assert_eq!(median([9.0, 1.0, f64::NAN, 2.0, 4.0]), Some(3.0));
        assert_eq!(median([]), None);
    }
}
