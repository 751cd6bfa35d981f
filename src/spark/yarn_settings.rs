//! The settings that work on YARN and not on Kubernetes. Their values are never kept, because they may be secrets.

use serde::Serialize;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct YarnSetting {
    /// A `*` at its end stands for any text.
    pub setting: &'static str,
    /// What to do on Kubernetes.
    pub instead: &'static str,
}

const fn setting(setting: &'static str, instead: &'static str) -> YarnSetting {
    YarnSetting { setting, instead }
}

const JARS_IN_IMAGE: &str = "Spark's jars come from the image.";

const YARN_SETTINGS: &[YarnSetting] = &[
    setting(
        "spark.shuffle.service.enabled",
        "There is no external shuffle service. Turn it off, and give dynamic allocation \
         spark.dynamicAllocation.shuffleTracking.enabled=true.",
    ),
    setting("spark.shuffle.push.enabled", "Push-based shuffle needs YARN's shuffle service. Turn it off."),
    setting(
        "spark.yarn.queue",
        "Use a namespace with a ResourceQuota, which refuses pods where a queue makes them wait, or a batch scheduler.",
    ),
    setting("spark.yarn.priority", "Set priorityClassName in the pod templates."),
    setting("spark.yarn.maxAppAttempts", "Nothing restarts a failed driver. Leave that to an operator or a scheduler."),
    setting("spark.yarn.tags", "Use spark.kubernetes.driver.label.* and spark.kubernetes.executor.label.*."),
    setting("spark.yarn.appMasterEnv.*", "Use spark.kubernetes.driverEnv.*."),
    setting("spark.yarn.executor.nodeLabelExpression", "Use spark.kubernetes.executor.node.selector.*."),
    setting("spark.yarn.am.nodeLabelExpression", "Use spark.kubernetes.driver.node.selector.*."),
    setting("spark.yarn.am.*", "There is no application master. The driver asks for its executors."),
    setting(
        "spark.yarn.dist.*",
        "Put the files in the image or a shared store. Local ones need spark.kubernetes.file.upload.path.",
    ),
    setting("spark.yarn.jars", JARS_IN_IMAGE),
    setting("spark.yarn.archive", JARS_IN_IMAGE),
    setting("spark.yarn.submit.waitAppCompletion", "Use spark.kubernetes.submission.waitAppCompletion."),
];

impl YarnSetting {
    /// `None` for a setting that carries over, or that is not in use.
    pub fn find(key: &str, value: &str) -> Option<&'static Self> {
        let is_off =
            value.trim().is_empty() || (key.ends_with(".enabled") && !value.trim().eq_ignore_ascii_case("true"));
        let fits =
            |each: &&Self| each.setting.strip_suffix('*').map_or(key == each.setting, |start| key.starts_with(start));
        YARN_SETTINGS.iter().find(fits).filter(|_| !is_off)
    }
}
