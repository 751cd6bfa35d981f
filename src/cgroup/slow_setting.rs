//! A value that costs several times more to read than a counter, because its file is not held open, and seldom changes.

/// A new cgroup is often seen before its manager has finished setting it up.
const SHORTEST_GAP_SWEEPS: u64 = 2;
const LONGEST_GAP_SWEEPS: u64 = 30;

/// The value is read less and less often while it stays the same.
pub struct SlowSetting<T> {
    value: Option<T>,
    gap_sweeps: u64,
    due_sweep: u64,
}

impl<T: Copy + PartialEq> SlowSetting<T> {
    pub fn unread() -> Self {
        Self { value: None, gap_sweeps: 0, due_sweep: 0 }
    }

    pub fn get<E>(&mut self, sweep: u64, read: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        if let Some(value) = self.value.filter(|_| sweep < self.due_sweep) {
            return Ok(value);
        }
        let value = read()?;
        let unchanged = self.value == Some(value);
        self.value = Some(value);
        self.gap_sweeps = if unchanged { (self.gap_sweeps * 4).min(LONGEST_GAP_SWEEPS) } else { SHORTEST_GAP_SWEEPS };
        self.due_sweep = sweep + self.gap_sweeps;
        Ok(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_grow_apart_until_the_value_changes() {
        let (mut setting, mut read_in) = (SlowSetting::unread(), Vec::new());
        for sweep in 0..=110 {
            let read = || {
                read_in.push(sweep);
                Ok::<_, ()>(sweep > 71)
            };
            assert_eq!(setting.get(sweep, read), Ok(sweep >= 100));
        }
        assert_eq!(read_in, [0, 2, 10, 40, 70, 100, 102, 110]);
    }

    #[test]
    fn a_failed_read_is_tried_again_and_never_covered_by_the_old_value() {
        let mut setting = SlowSetting::unread();
        assert_eq!(setting.get(0, || Ok::<_, ()>(1)), Ok(1));
        assert_eq!([2, 3].map(|sweep| setting.get(sweep, || Err(()))), [Err(()); 2]);
    }
}
