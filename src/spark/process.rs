//! Recognises drivers and executors by their command lines, which also hold secrets: only named arguments are kept.

use std::path::Path;

use super::command_line::{JavaCommand, SubmitArguments};
use super::{full_name, normalise_name};
use crate::model::{Manager, Role, Workload};

/// The driver or executor that a `java` process with these arguments is, in this cpu cgroup. Pods are left to the
/// cluster's API. The caller fills in what tells one instance from the next: `container_id` and `started_at`.
pub fn workload(arguments: &[&str], cgroup: &Path) -> Option<Workload> {
    let command = JavaCommand::parse(arguments)?;
    let cgroup = cgroup.to_string_lossy();
    match command.main_class.strip_prefix("org.apache.spark.")? {
        "executor.CoarseGrainedExecutorBackend" | "executor.YarnCoarseGrainedExecutorBackend" => {
            executor(&command, &cgroup)
        }
        // In client mode the main class is ExecutorLauncher, which runs none of the application.
        "deploy.yarn.ApplicationMaster" => {
            let YarnContainerIds { container, application } = yarn_container(&command, &cgroup)?;
            Some(Workload { container, ..driver(Manager::Yarn, &application, None) })
        }
        "deploy.worker.DriverWrapper" => Some(driver(Manager::Standalone, "", command.property("spark.app.name"))),
        "deploy.SparkSubmit" if !cgroup.contains("kubepods") => client_mode_driver(&command),
        _ => None,
    }
}

fn executor(command: &JavaCommand<'_>, cgroup: &str) -> Option<Workload> {
    let application = command.id("--app-id")?;
    let (manager, container) = if application.starts_with("application_") {
        (Manager::Yarn, yarn_container(command, cgroup).map(|ids| ids.container))
    } else if application.starts_with("app-") || command.argument("--worker-url").is_some() {
        (Manager::Standalone, None)
    } else {
        return None;
    };
    let cores = command.argument("--cores").and_then(|cores| cores.parse::<u32>().ok());
    Some(Workload {
        container: container.unwrap_or_default(),
        executor_id: command.id("--executor-id")?.to_owned(),
        resource_profile: command.id("--resourceProfileId").unwrap_or_default().to_owned(),
        executor_cores: cores.filter(|&cores| cores > 0).map(f64::from),
        ..named_workload(manager, Role::Executor, application, None)
    })
}

struct YarnContainerIds {
    container: String,
    application: String,
}

/// Finds the ids in the paths that YARN gave the process. The environment has them too, but only its owner may read it.
fn yarn_container(command: &JavaCommand<'_>, cgroup: &str) -> Option<YarnContainerIds> {
    let paths =
        [command.property("spark.yarn.app.container.log.dir"), command.property("java.io.tmpdir"), Some(cgroup)];
    let mut names = paths.into_iter().flatten().flat_map(|path| path.split('/'));
    names.find_map(|name| Some(YarnContainerIds { application: application_of(name)?, container: name.to_owned() }))
}

/// The id of the application that a YARN container belongs to. A container's id has the form
/// `container_[e<epoch>_]<cluster>_<application>_<attempt>_<sequence>`.
fn application_of(container_id: &str) -> Option<String> {
    let is_number = |text: &str| (1..=20).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit());
    let parts: Vec<_> = container_id.strip_prefix("container_")?.split('_').collect();
    let numbers = match parts.as_slice() {
        [epoch, rest @ ..] if epoch.strip_prefix('e').is_some_and(is_number) => rest,
        all => all,
    };
    let [cluster, application, _attempt, _sequence] = numbers else { return None };
    numbers.iter().all(|part| is_number(part)).then(|| format!("application_{cluster}_{application}"))
}

/// A `spark-submit` that runs the driver itself. The application gets its id only after it has started, so the
/// command line has none.
fn client_mode_driver(command: &JavaCommand<'_>) -> Option<Workload> {
    let submit = SubmitArguments::parse(command.arguments)?;
    if submit.setting("--deploy-mode", "spark.submit.deployMode") == Some("cluster") {
        return None;
    }
    let manager = match submit.setting("--master", "spark.master").unwrap_or("local") {
        "yarn" | "yarn-client" => Manager::Yarn,
        master if master.starts_with("spark://") || master.starts_with("local") => Manager::Standalone,
        _ => return None,
    };
    let name = submit.setting("--name", "spark.app.name").or(submit.option("--class")).or(submit.file_name());
    Some(driver(manager, "", name))
}

fn driver(manager: Manager, application_id: &str, name: Option<&str>) -> Workload {
    Workload { executor_id: "driver".to_owned(), ..named_workload(manager, Role::Driver, application_id, name) }
}

/// An application whose name is unknown is named after its id.
fn named_workload(manager: Manager, role: Role, application_id: &str, name: Option<&str>) -> Workload {
    Workload {
        application_id: application_id.to_owned(),
        application_name: normalise_name(name.unwrap_or(application_id)),
        full_name: name.map(full_name).unwrap_or_default(),
        ..Workload::unnamed(manager, role)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const YARN_EXECUTOR: &str = "java -server -Dspark.ssl.keyPassword=SECRET --add-opens a/b=ALL-UNNAMED \
        -Dspark.yarn.app.container.log.dir=/logs/application_17_0480/container_e09_17_0480_01_000066 \
        org.apache.spark.executor.YarnCoarseGrainedExecutorBackend --driver-url spark://SECRET@h:1 --executor-id 65 \
        --hostname h --cores 4 --app-id application_17_0480 --resourceProfileId 0";
    const SUBMIT: &str = "java -cp /opt/spark/jars/* -Xmx1g org.apache.spark.deploy.SparkSubmit";

    fn of(command: &str, cgroup: &str) -> Option<Workload> {
        workload(&command.split(' ').collect::<Vec<_>>(), Path::new(cgroup))
    }

    fn summary(command: &str, cgroup: &str) -> String {
        let Some(found) = of(command, cgroup) else { return "none".into() };
        assert!(!format!("{found:?}").to_uppercase().contains("SECRET"), "{found:?}");
        let (manager, role) = (found.manager.as_str(), found.role.as_str());
        [manager, role, &found.application_id, &found.application_name, &found.executor_id, &found.container].join("|")
    }

    #[test]
    fn a_yarn_executor_gives_its_ids_and_cores() {
        let expected = "yarn|executor|application_17_0480|application-17-0480|65|container_e09_17_0480_01_000066";
        assert_eq!(summary(YARN_EXECUTOR, ""), expected);
        assert_eq!(summary(&YARN_EXECUTOR.replace("YarnCoarse", "Coarse"), ""), expected, "Spark 2");
        let executor = of(YARN_EXECUTOR, "").unwrap();
        assert_eq!((executor.executor_cores, executor.resource_profile.as_str()), (Some(4.0), "0"));
    }

    #[test]
    fn an_application_master_is_the_driver_only_in_cluster_mode() {
        let cgroup = "hadoop-yarn/container_17_12345_02_000001";
        assert_eq!(
            summary("java org.apache.spark.deploy.yarn.ApplicationMaster --class Job --arg SECRET", cgroup),
            "yarn|driver|application_17_12345|application-17-12345|driver|container_17_12345_02_000001"
        );
        assert_eq!(summary("java org.apache.spark.deploy.yarn.ExecutorLauncher --arg h:1", cgroup), "none");
    }

    #[test]
    fn standalone_processes_are_recognised() {
        let executor =
            "java org.apache.spark.executor.CoarseGrainedExecutorBackend --executor-id 0 --app-id app-1-0002";
        assert_eq!(summary(executor, ""), "standalone|executor|app-1-0002|app-1-0002|0|");
        let driver =
            "java -Dspark.app.name=Nightly_ETL org.apache.spark.deploy.worker.DriverWrapper w a.jar Job SECRET";
        assert_eq!(summary(driver, ""), "standalone|driver||nightly-etl|driver|");
    }

    #[test]
    fn spark_submit_is_a_driver_only_in_client_mode() {
        for (arguments, expected) in [
            ("--master yarn --verbose --name Count --conf k=SECRET a.py", "yarn|driver||count|driver|"),
            ("--conf spark.master=local[2] --conf=spark.app.name=N pyspark-shell", "standalone|driver||n|driver|"),
            ("--master=spark://m:7077 --class a.Job a.jar --name SECRET", "standalone|driver||a-job|driver|"),
            ("https://u:SECRET@h/job.py?sig=a/SECRET", "standalone|driver||job-py|driver|"),
            ("--master yarn --deploy-mode cluster a.py", "none"),
            ("--master k8s://https://h a.py", "none"),
            ("--master spark://m:6066 --kill driver-1", "none"),
        ] {
            assert_eq!(summary(&format!("{SUBMIT} {arguments}"), ""), expected, "{arguments}");
        }
    }

    #[test]
    fn pods_and_lookalikes_are_left_out() {
        assert_eq!(summary(&format!("{SUBMIT} --deploy-mode client a.py"), "kubepods/burstable/pod1/c"), "none");
        for command in [
            "java org.apache.spark.executor.CoarseGrainedExecutorBackend --executor-id 1 --app-id spark-af9d",
            "java org.apache.spark.launcher.Main org.apache.spark.deploy.SparkSubmit a.py",
            "java -cp org.apache.spark.deploy.SparkSubmit Other a.py",
            &YARN_EXECUTOR.replace("--app-id application_17_0480", "--app-id application_/../../x"),
            "java -cp",
            "",
        ] {
            assert_eq!(summary(command, ""), "none", "{command}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn damaged_command_lines_never_panic(at in 0..YARN_EXECUTOR.len(), junk in "\\PC{0,20}", cut: bool) {
            let (head, tail) = YARN_EXECUTOR.split_at(at);
            of(&format!("{head}{junk}{}", if cut { "" } else { tail }), &format!("container_{junk}"));
            of(&format!("{SUBMIT} {junk} {tail}"), "");
        }
    }
}
