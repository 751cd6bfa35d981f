//! Decides when all of a container's threads are listed and read, which costs as much as thirty sweeps of the rest.

/// Threads that do little are still found this often.
const LONGEST_PAUSE_SECONDS: f64 = 120.0;
/// A container earns a listing this often, and can save up this many. A JVM that starts needs one in most sweeps, and
/// processes that live for a moment would ask for one for ever.
const SECONDS_PER_LISTING: f64 = 15.0;
const MOST_SAVED_LISTINGS: f64 = 30.0;

#[derive(Default)]
pub struct ListingSchedule {
    last_clock: Option<f64>,
    /// The clock at which it will have earned all the listings that it has had.
    paid_until_clock: f64,
}

impl ListingSchedule {
    /// Whether to list now.
    pub fn take_turn(&mut self, clock: f64, is_wanted: bool) -> bool {
        let is_overdue = self.last_clock.is_none_or(|last_clock| clock - last_clock >= LONGEST_PAUSE_SECONDS);
        let is_affordable = self.paid_until_clock - clock < MOST_SAVED_LISTINGS * SECONDS_PER_LISTING;
        let is_due = is_overdue || (is_wanted && is_affordable);
        if is_due {
            self.last_clock = Some(clock);
            self.paid_until_clock = self.paid_until_clock.max(clock) + SECONDS_PER_LISTING;
        }
        is_due
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listings_in_an_hour(is_wanted: bool) -> Vec<u32> {
        let mut schedule = ListingSchedule::default();
        (0..3600).filter(|&second| schedule.take_turn(second.into(), is_wanted)).collect()
    }

    #[test]
    fn a_start_is_followed_closely_and_endless_churn_is_not() {
        let listings = listings_in_an_hour(true);
        assert_eq!(listings[..30], Vec::from_iter(0..30));
        assert!(listings[40..].windows(2).all(|pair| pair[1] - pair[0] == 15), "{listings:?}");
    }

    #[test]
    fn steady_work_is_listed_at_first_and_then_seldom() {
        assert_eq!(listings_in_an_hour(false)[..3], [0, 120, 240]);
    }
}
