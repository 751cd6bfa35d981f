//! How far the policies let a role's CPU request and limit go.

use super::pod::DefaultedPod;
use super::quota;
use crate::advice::{most_request_cores, with_share_of_spare};
use crate::check::pod::{AmountsByResource, CPU, ResourceSide};
use crate::check::policy::Policies;
use crate::check::source::BadInput;
use crate::check::spark_settings::ApplicationSettings;
use crate::check::submission::Submission;
use crate::model::{CpuBounds, Role};

/// What a quota has left once the whole run is in it is shared out among the pods of this role.
pub fn cpu_bounds(
    submission: &Submission,
    policies: &Policies,
    role: Role,
    executors: usize,
) -> Result<CpuBounds, BadInput> {
    let cores = |amounts: &AmountsByResource| amounts.get(CPU).map(|amount| amount.quantity.as_f64());
    let of_ranges = policies.all_bounds().map(|bounds| CpuBounds {
        min_request_cores: cores(&bounds.min),
        max_request_cores: cores(&bounds.max),
        max_limit_cores: cores(&bounds.max),
        max_limit_ratio: cores(&bounds.max_ratio),
        default_limit_cores: None,
    });
    let default_limit_cores = policies.limit_ranges.iter().find_map(|range| cores(&range.default_limits));
    let mut bounds = of_ranges.fold(CpuBounds { default_limit_cores, ..CpuBounds::default() }, CpuBounds::and);

    let settings = ApplicationSettings::read(submission)?;
    let pod_of = |settings| DefaultedPod::build(submission, settings, &policies.limit_ranges);
    let (driver, executor) = (settings.driver.as_ref().map(pod_of), pod_of(&settings.executor));
    let own_pod = driver.as_ref().filter(|_| role == Role::Driver).unwrap_or(&executor);
    let pods = if role == Role::Driver { 1.0 } else { executors as f64 };
    for line in policies.quotas.iter().flat_map(|each| quota::lines(each, &executor, driver.as_ref())) {
        let spare_cores = line.free().as_f64() - executors as f64 * line.needed_per_pod.as_f64();
        let own_cores = own_pod.totals().quantity_or_zero(line.side, CPU).as_f64();
        bounds = bounds.and(match line.side {
            ResourceSide::Request => CpuBounds {
                max_request_cores: Some(most_request_cores(own_cores, spare_cores, pods)),
                ..CpuBounds::default()
            },
            ResourceSide::Limit => CpuBounds {
                max_limit_cores: Some(with_share_of_spare(own_cores, spare_cores, pods)),
                ..CpuBounds::default()
            },
        });
    }
    Ok(bounds)
}
