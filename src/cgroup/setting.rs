//! A value that costs several times more to read than a counter, because its file is not held open, and seldom changes.

/// A new cgroup is often seen before its manager has finished setting it up.
const SHORTEST_GAP: u64 = 2;
const LONGEST_GAP: u64 = 30;

/// Is read less and less often while it stays the same. Time is counted in sweeps.
pub struct Setting<T> {
    value: Option<T>,
    gap: u64,
    due: u64,
}

impl<T: Copy + PartialEq> Setting<T> {
    pub fn unread() -> Self {
        Self { value: None, gap: 0, due: 0 }
    }

    pub fn get<E>(&mut self, sweep: u64, read: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        if let Some(value) = self.value.filter(|_| sweep < self.due) {
            return Ok(value);
        }
        let value = read()?;
        let unchanged = self.value.replace(value) == Some(value);
        self.gap = if unchanged { (self.gap * 4).min(LONGEST_GAP) } else { SHORTEST_GAP };
        self.due = sweep + self.gap;
        Ok(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_grow_apart_until_the_value_changes() {
        let (mut setting, mut read_in) = (Setting::unread(), Vec::new());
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
        let mut setting = Setting::unread();
        assert_eq!(setting.get(0, || Ok::<_, ()>(1)), Ok(1));
        assert_eq!([2, 3].map(|sweep| setting.get(sweep, || Err(()))), [Err(()); 2]);
    }
}
