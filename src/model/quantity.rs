//! Kubernetes resource quantities, such as `500m`, `1.5` and `4Gi`.

use std::ops::{Add, Mul};
use std::str::FromStr;

/// Longer text is refused, which keeps the arithmetic below cheap.
const MAX_CHARACTERS: usize = 64;
/// Kubernetes holds whole units in an `int64`.
const MAX_MILLI: u128 = i64::MAX as u128 * 1000;
const BINARY_SUFFIXES: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const DECIMAL_SUFFIXES: [&str; 6] = ["k", "M", "G", "T", "P", "E"];

/// An amount of a resource in thousandths of its unit: millicores, for CPU.
///
/// Parsing is exact. Anything finer than a thousandth rounds up, as in the API server.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Quantity {
    milli: u128,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum QuantityError {
    #[error("a comma could be a decimal point or a thousands separator; write 1.5 or 1500")]
    Comma,
    #[error("it is negative")]
    Negative,
    #[error("it is too large")]
    TooLarge,
    #[error("expected a number with an optional unit, such as 2, 1.5, 500m or 4Gi")]
    Malformed,
}

impl Quantity {
    pub const ZERO: Self = Self::from_milli(0);

    pub const fn from_milli(milli: u128) -> Self {
        Self { milli }
    }

    pub const fn from_units(units: u64) -> Self {
        Self::from_milli(units as u128 * 1000)
    }

    pub const fn milli(self) -> u128 {
        self.milli
    }

    /// In whole units: cores, for CPU.
    pub fn as_f64(self) -> f64 {
        self.milli as f64 / 1000.0
    }

    pub fn saturating_sub(self, other: Self) -> Self {
        Self::from_milli(self.milli.saturating_sub(other.milli))
    }

    /// As Kubernetes writes cores and counts: `2`, `1500m`.
    pub fn to_decimal(self) -> String {
        if self.milli.is_multiple_of(1000) { (self.milli / 1000).to_string() } else { format!("{}m", self.milli) }
    }

    /// As people write bytes: `1408Mi`, `2G`.
    pub fn to_bytes(self) -> String {
        let binary = BINARY_SUFFIXES.into_iter().zip(1..).map(|(suffix, power)| (suffix, 1024_u128.pow(power)));
        let decimal = DECIMAL_SUFFIXES.into_iter().zip(1..).map(|(suffix, power)| (suffix, 1000_u128.pow(power)));
        let exact_units = binary
            .chain(decimal)
            .filter(|(_, unit_bytes)| self.milli > 0 && self.milli.is_multiple_of(unit_bytes * 1000));
        match exact_units.max_by_key(|(_, unit_bytes)| *unit_bytes) {
            Some((suffix, unit_bytes)) => format!("{}{suffix}", self.milli / 1000 / unit_bytes),
            None => self.to_decimal(),
        }
    }
}

impl Add for Quantity {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::from_milli(self.milli.saturating_add(other.milli))
    }
}

impl Mul<u64> for Quantity {
    type Output = Self;

    fn mul(self, count: u64) -> Self {
        Self::from_milli(self.milli.saturating_mul(count.into()))
    }
}

impl FromStr for Quantity {
    type Err = QuantityError;

    fn from_str(text: &str) -> Result<Self, QuantityError> {
        let text = text.trim();
        if text.contains(',') {
            return Err(QuantityError::Comma);
        }
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let number_length =
            unsigned.find(|character: char| !character.is_ascii_digit() && character != '.').unwrap_or(unsigned.len());
        let (number, suffix) = unsigned.split_at(number_length);
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if text.len() > MAX_CHARACTERS || fraction.contains('.') || whole.len() + fraction.len() == 0 {
            return Err(QuantityError::Malformed);
        }
        let SuffixScale { factor, power_of_ten } = suffix_scale(suffix).ok_or(QuantityError::Malformed)?;
        let digits = multiply(whole.bytes().chain(fraction.bytes()), factor);
        // The digits have lost their decimal point, and thousandths are three places further right.
        let milli = shift_rounding_up(&digits, power_of_ten + 3 - fraction.len() as i64);
        match milli {
            Some(0) => Ok(Self::ZERO),
            _ if text.starts_with('-') => Err(QuantityError::Negative),
            Some(milli) if milli <= MAX_MILLI => Ok(Self { milli }),
            _ => Err(QuantityError::TooLarge),
        }
    }
}

/// A suffix multiplies its number by `factor` and by ten to the power `power_of_ten`.
struct SuffixScale {
    factor: u128,
    power_of_ten: i64,
}

fn suffix_scale(suffix: &str) -> Option<SuffixScale> {
    if let Some(index) = BINARY_SUFFIXES.iter().position(|binary| *binary == suffix) {
        return Some(SuffixScale { factor: 1024_u128.pow(index as u32 + 1), power_of_ten: 0 });
    }
    let power_of_ten = match suffix {
        "n" => -9,
        "u" => -6,
        "m" => -3,
        "" => 0,
        _ => match DECIMAL_SUFFIXES.iter().position(|decimal| *decimal == suffix) {
            Some(index) => 3 * (index as i64 + 1),
            None => suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?.into(),
        },
    };
    Some(SuffixScale { factor: 1, power_of_ten })
}

/// Long multiplication, because a long fraction of `Ei` overflows any integer. Returns digits, units first.
fn multiply(ascii_digits: impl DoubleEndedIterator<Item = u8>, factor: u128) -> Vec<u8> {
    let mut remaining = ascii_digits.rev().peekable();
    let (mut product, mut carry) = (Vec::new(), 0);
    while remaining.peek().is_some() || carry > 0 {
        carry += remaining.next().map_or(0, |digit| u128::from(digit - b'0') * factor);
        product.push((carry % 10) as u8);
        carry /= 10;
    }
    product
}

/// `digits` times ten to the power `exponent`, or `None` on overflow.
fn shift_rounding_up(digits: &[u8], exponent: i64) -> Option<u128> {
    let fraction_length = usize::try_from(-exponent).unwrap_or(0).min(digits.len());
    let (fraction, whole) = digits.split_at(fraction_length);
    let mut value: u128 = 0;
    for &digit in whole.iter().rev() {
        value = value.checked_mul(10)?.checked_add(digit.into())?;
    }
    if fraction.iter().any(|&digit| digit != 0) {
        value = value.checked_add(1)?;
    }
    // Zero stays zero even where the power of ten would overflow.
    if value == 0 || exponent <= 0 {
        return Some(value);
    }
    value.checked_mul(10_u128.checked_pow(u32::try_from(exponent).ok()?)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn milli(text: &str) -> Result<u128, QuantityError> {
        text.parse().map(Quantity::milli)
    }

    #[test]
    fn every_spelling_is_read_exactly() {
        for text in ["1500m", "1.5", "+1.5", " 1.50 ", "15e-1", "0.0015k", "1500000u", "1500000000n", "0.15E+1"] {
            assert_eq!(milli(text), Ok(1500), "{text}");
        }
        assert_eq!([".5", "5.", "-0", "0e999"].map(milli), [Ok(500), Ok(5000), Ok(0), Ok(0)]);
        assert_eq!(["1.5Ki", "1E"].map(milli), [Ok(1_536_000), Ok(10_u128.pow(21))]);
    }

    #[test]
    fn less_than_a_thousandth_rounds_up() {
        let tiny = "1.00000000000000000000000000000000000000000000000001Ki";
        assert_eq!(["0.1m", "1e-999", "1.0001", tiny].map(milli), [Ok(1), Ok(1), Ok(1001), Ok(1_024_001)]);
    }

    #[test]
    fn refusals_name_their_cause() {
        assert_eq!(milli("1,5"), Err(QuantityError::Comma));
        assert_eq!(milli("-1"), Err(QuantityError::Negative));
        for text in ["8Ei", "1e40", "1e2147483647"] {
            assert_eq!(milli(text), Err(QuantityError::TooLarge), "{text}");
        }
        for text in ["", ".", "m", "1 m", "1.2.3", "1K", "4g", "1e", "1e1.5", "--1", "２"] {
            assert_eq!(milli(text), Err(QuantityError::Malformed), "{text}");
        }
    }

    #[test]
    fn written_forms_read_back() {
        for text in ["0", "2", "1500m"] {
            assert_eq!(text.parse().map(Quantity::to_decimal).as_deref(), Ok(text));
        }
        for text in ["0", "1408Mi", "4Gi", "2G", "1001", "100m"] {
            assert_eq!(text.parse().map(Quantity::to_bytes).as_deref(), Ok(text));
        }
    }
}
