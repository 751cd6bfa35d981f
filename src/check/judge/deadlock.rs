//! Finds applications that each run alone, but whose drivers together leave a quota no room for any executor.
//!
//! Each driver then waits for an executor, and none ever ends to make room.

use std::collections::{BTreeMap, HashMap};

use super::pod::DefaultedPod;
use super::quota;
use crate::check::finding::{Code, Finding};
use crate::check::pod::{Amount, format_quantity};
use crate::check::policy::Policies;
use crate::check::verdict::ApplicationVerdict;
use crate::model::{Quantity, Role};

const MOST_NAMED: usize = 3;

/// A namespace, a quota's name and the name of one of its lines.
type LineKey = (Option<String>, String, String);

/// What one application takes from one line of a quota.
#[derive(Default)]
struct Need {
    hard: Option<Amount>,
    /// What the line has left before any of the applications starts.
    free: Quantity,
    driver: Quantity,
    executor: Quantity,
}

/// What an application takes from the quotas of its namespace.
pub struct QuotaNeeds {
    by_line: BTreeMap<LineKey, Need>,
}

impl QuotaNeeds {
    pub fn new(
        namespace: Option<&String>,
        policies: &Policies,
        driver: &DefaultedPod,
        executor: &DefaultedPod,
    ) -> Self {
        let mut by_line = BTreeMap::<_, Need>::new();
        for each in &policies.quotas {
            let namespace = namespace.or(each.identity.namespace.as_ref());
            for (role, pod) in [(Role::Driver, driver), (Role::Executor, executor)] {
                for line in quota::lines(each, pod, None) {
                    let need = by_line
                        .entry((namespace.cloned(), each.identity.name.clone(), line.name.to_owned()))
                        .or_default();
                    (need.hard, need.free) = (Some(line.hard.clone()), line.free());
                    *(if role == Role::Driver { &mut need.driver } else { &mut need.executor }) = line.needed_per_pod;
                }
            }
        }
        Self { by_line }
    }
}

/// What the drivers that are running take from each line.
#[derive(Default)]
struct Taken<'a> {
    by_line: HashMap<&'a LineKey, Quantity>,
}

impl<'a> Taken<'a> {
    fn amount_for(&self, key: &LineKey) -> Quantity {
        self.by_line.get(key).copied().unwrap_or_default()
    }

    /// The first line that has no room for the pod that `wanted` picks.
    fn full_line(&self, needs: &'a QuotaNeeds, wanted: fn(&Need) -> Quantity) -> Option<(&'a LineKey, &'a Need)> {
        needs.by_line.iter().find(|(key, need)| wanted(need) > need.free.saturating_sub(self.amount_for(key)))
    }

    fn start(&mut self, needs: &'a QuotaNeeds) {
        for (key, need) in &needs.by_line {
            self.by_line.insert(key, self.amount_for(key) + need.driver);
        }
    }

    fn finish(&mut self, needs: &'a QuotaNeeds) {
        for (key, need) in &needs.by_line {
            self.by_line.insert(key, self.amount_for(key).saturating_sub(need.driver));
        }
    }
}

/// `needs` pairs each application that can run alone with its index in `verdicts`.
pub fn add_findings(verdicts: &mut [ApplicationVerdict], needs: &[(usize, QuotaNeeds)]) {
    let mut by_namespace = BTreeMap::<_, Vec<_>>::new();
    for application in needs {
        if let Some(((namespace, ..), _)) = application.1.by_line.first_key_value() {
            by_namespace.entry(namespace).or_default().push(application);
        }
    }
    for applications in by_namespace.into_values() {
        let (stuck, taken) = stuck_among(applications);
        let mut names: Vec<_> = stuck.iter().take(MOST_NAMED).map(|(index, _)| verdicts[*index].name.clone()).collect();
        if stuck.len() > MOST_NAMED {
            names.push(format!("{} more", stuck.len() - MOST_NAMED));
        }
        for (index, needs) in &stuck {
            let Some((key, Need { hard: Some(hard), executor, .. })) = taken.full_line(needs, |need| need.executor)
            else {
                continue;
            };
            let (line, amount) = (&key.2, |quantity| format_quantity(&key.2, quantity));
            let message = format!(
                "if {} applications start together ({}), their drivers wait for executors for ever: they take {} of {line} in {}, which allows {}, and an executor needs {}",
                stuck.len(),
                names.join(", "),
                amount(taken.amount_for(key)),
                hard.source,
                amount(hard.quantity),
                amount(*executor),
            );
            let fix =
                "start fewer at once, or give the drivers a priority class with a smaller quota of its own".to_owned();
            verdicts[*index]
                .findings
                .push(Finding::warning(Code::QuotaDeadlock, message).at(hard.source.place.clone()).with_fix(fix));
        }
    }
}

/// Starts every driver that fits. Any application that then gets an executor ends in time, and makes room for others.
fn stuck_among(mut waiting: Vec<&(usize, QuotaNeeds)>) -> (Vec<&(usize, QuotaNeeds)>, Taken<'_>) {
    let (mut taken, mut running) = (Taken::default(), Vec::new());
    loop {
        waiting.retain(|&application| {
            let fits = taken.full_line(&application.1, |need| need.driver).is_none();
            if fits {
                taken.start(&application.1);
                running.push(application);
            }
            !fits
        });
        let running_before = running.len();
        running.retain(|(_, needs)| {
            let is_stuck = taken.full_line(needs, |need| need.executor).is_some();
            if !is_stuck {
                taken.finish(needs);
            }
            is_stuck
        });
        if running.len() == running_before {
            return (running, taken);
        }
    }
}
