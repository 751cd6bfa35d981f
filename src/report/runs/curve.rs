//! An amount that builds up over time, at a steady rate between its points.

/// Times in order, each with the amount until then.
pub struct Curve(Vec<(f64, f64)>);

/// A rate that holds from one time to another.
pub struct Flow {
    pub from: f64,
    pub to: f64,
    pub rate: f64,
}

impl Curve {
    /// Flows may overlap, and then add up.
    pub fn of_flows(flows: impl Iterator<Item = Flow>) -> Self {
        let mut changes: Vec<_> = flows.flat_map(|flow| [(flow.from, flow.rate), (flow.to, -flow.rate)]).collect();
        changes.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut previous_time, mut rate, mut amount) = (0.0, 0.0_f64, 0.0);
        for (time, value) in &mut changes {
            amount += rate.max(0.0) * (*time - previous_time);
            (previous_time, rate) = (*time, rate + *value);
            *value = amount;
        }
        Self(changes)
    }

    pub fn between(&self, from: f64, to: f64) -> f64 {
        (self.at(to) - self.at(from)).max(0.0)
    }

    fn at(&self, time: f64) -> f64 {
        let (earlier, later) = self.0.split_at(self.0.partition_point(|point| point.0 <= time));
        match (earlier.last(), later.first()) {
            (Some(before), Some(after)) => before.1 + (after.1 - before.1) * (time - before.0) / (after.0 - before.0),
            (last, _) => last.map_or(0.0, |point| point.1),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flows_add_up_where_they_overlap_and_nothing_flows_outside_them() {
        let flows = [Flow { from: -2.0, to: 4.0, rate: 1.0 }, Flow { from: 2.0, to: 6.0, rate: 2.0 }];
        let curve = Curve::of_flows(flows.into_iter());
        let spans = [(-9.0, -2.0), (-9.0, 0.0), (1.0, 3.0), (5.0, 9.0), (-9.0, 9.0)];
        assert_eq!(spans.map(|(from, to)| curve.between(from, to)), [0.0, 2.0, 4.0, 2.0, 14.0]);
    }
}
