//! spark-submit commands, and the scripts that hold them.

use serde_json::json;

use crate::run::*;

const SUBMIT: &str = "spark-submit --master k8s://c --deploy-mode cluster";

fn script(text: &str) -> Run {
    check(&[("job.sh", text)], &["--strict"])
}

#[test]
fn a_script_is_read_and_never_run() {
    let text = format!(
        "#!/bin/bash\nset -eu\nCORES=4\ntouch ran; X=$(touch ran)\n{SUBMIT} \\\n  --executor-cores \"$CORES\" \\\n  \
         --conf=spark.kubernetes.executor.limit.cores=2 \\\n  --conf \"spark.ssl.keyPassword=hunter2\" \\\n  etl.py --day $1 2>&1 | tee log\n"
    );
    let directory = directory(&[("job.sh", text)]);
    let run = Run::from(command(&directory).args(["job.sh", "-ojson"]).output().unwrap());
    assert_eq!((run.names(), run.pod("executor")), (vec!["etl.py".to_owned()], json!([false, 4.0, 2.0, "spec"])));
    assert_eq!(run.application()["executor"]["memory_request_bytes"], 1433_u64 << 20);
    assert_eq!(run.finding("request_above_limit")["location"], "job.sh:7");
    assert!(!directory.path().join("ran").exists() && !run.stdout.contains("hunter2"));
}

#[test]
fn a_command_may_be_arguments_one_argument_or_stdin() {
    let line = format!("{SUBMIT} --executor-cores 3 job.jar");
    let directory = directory(&[("input", &line)]);
    let words: Vec<_> = ["--", "poetry", "run"].into_iter().chain(line.split(' ')).collect();
    for arguments in [&words[..], &[&line], &["-"]] {
        let stdin = std::fs::File::open(directory.path().join("input")).unwrap();
        let run = Run::from(command(&directory).arg("-ojson").args(arguments).stdin(stdin).output().unwrap());
        assert_eq!((run.pod("executor"), run.codes()), (json!([true, 3.0, null, "none"]), vec![]), "{arguments:?}");
    }
}

#[test]
fn the_launcher_is_found_behind_wrappers_and_only_there() {
    let job = format!("{SUBMIT} --executor-cores 3 job.jar");
    let found = [
        format!("kubectl exec spark-submit -n etl -- /opt/spark/bin/{job}"),
        format!("if ! sudo -u etl {job}; then exit 1; fi"),
        format!("OUT=$({job})"),
        format!("uv run {job}"),
        format!("all:\n\t@{job}"),
        job.replace("spark-submit", "$SPARK_SUBMIT"),
        format!("ssh edge \"{job}\""),
        format!("CMD='{job}'\necho $CMD\n$CMD"),
        format!("run() {{\n  {job}\n}}\nrun"),
        "pyspark --master k8s://c --executor-cores 3".to_owned(),
    ];
    for text in found {
        let run = script(&format!(
            "# {job}\npip install pyspark --no-cache-dir\ndocker run --name spark-shell -v a:b image\nkubectl logs -c spark-submit $POD\nspark-submit --version\n{text}\n"
        ));
        assert_eq!((run.status, &run.pod("executor")[1]), (Some(0), &json!(3.0)), "{text}: {run:#?}");
    }
}

#[test]
fn options_override_conf_which_overrides_the_file_and_then_the_environment() {
    let text = format!(
        "export SPARK_EXECUTOR_CORES=7 SPARK_DRIVER_MEMORY=3g\n{SUBMIT} --properties-file job.conf --driver-cores 2 \
         --conf spark.driver.cores=3 --conf spark.kubernetes.driver.limit.cores=4 job.jar"
    );
    let conf = "spark.kubernetes.driver.limit.cores 5\nspark.executor.cores 6";
    let defaults = "spark.kubernetes.executor.limit.cores 8";
    let run = check(&[("bin/job.sh", &*text), ("bin/job.conf", conf), ("spark-defaults.conf", defaults)], &[]);
    assert_eq!(
        [run.pod("driver"), run.pod("executor")],
        [json!([true, 2.0, 4.0, "spec"]), json!([true, 6.0, null, "none"])]
    );
    assert_eq!(
        (run.codes(), &run.application()["driver"]["memory_request_bytes"]),
        (vec!["ignored_setting".into()], &json!(3456_u64 << 20))
    );

    let directory = directory(&[("bin/job.sh", &*text), ("bin/job.conf", conf)]);
    assert_eq!(Run::from(command(&directory).args(["bin/job.sh", "-ojson"]).output().unwrap()).pod("executor")[1], 6.0);
    assert_eq!(script(&text).finding("not_checked")["location"], "job.sh:2");
}

#[test]
fn spark_submit_defaults_to_client_mode() {
    let run = script("spark-submit --master k8s://c job.py");
    assert_eq!((run.status, run.application()["driver"].is_null()), (Some(0), true));
}

#[test]
fn options_that_never_arrive_are_named() {
    let cases = [
        (format!("{SUBMIT} job.jar \\\n --executor-cores 4"), "job.sh:2"),
        (format!("{SUBMIT} job.jar --conf \\\n spark.executor.cores=4"), "job.sh:2"),
        (format!("{SUBMIT} \\ \n --executor-cores 4 job.jar"), "job.sh:2"),
        (format!("{SUBMIT} \\\n # --num-executors 2 \\\n --executor-cores 4 job.jar"), "job.sh:3"),
        (format!("{SUBMIT} --total-executor-cores 4 job.jar"), "job.sh:1"),
    ];
    for (text, location) in cases {
        let run = script(&text);
        assert_eq!((run.status, &run.finding("ignored_setting")["location"]), (Some(1), &json!(location)), "{text}");
    }
}

#[test]
fn a_variable_is_the_main_file_if_only_the_jobs_arguments_follow() {
    for arguments in
        [r#""$PROGRAM" --day "$1""#, "$WHAT --day=$1 --name x", "$WHAT -d $1", "$WHAT daily", "{{ it }} --day 1"]
    {
        let run = script(&format!("{SUBMIT} --executor-cores 2 {arguments}"));
        assert_eq!((run.status, run.pod("executor")), (Some(0), json!([true, 2.0, null, "none"])), "{arguments}");
        assert!(run.finding("assumption")["message"].as_str().unwrap().contains("the main file is not known"));
    }
    script(&format!("{SUBMIT} $EXTRA --executor-core 2 job.jar")).assert_bad_input("expected --executor-cores");
}

#[test]
fn a_local_cluster_makes_no_pods_and_fails_no_directory() {
    for master in ["local-cluster[2,1,1024]", "local-cluster[2, 1, $MIB]", "local[2,3]", "local[*, 3]"] {
        let smoke_test = format!("spark-submit --master \"{master}\" smoke_test.py");
        let run = check_directory(&[("test.sh", smoke_test)], &[]);
        assert_eq!((run.status, run.codes()), (Some(0), vec!["not_checked".to_owned()]), "{master}");
        assert!(run.application()["driver"].is_null() && run.application()["executor"].is_null());
    }
    script("spark-submit --master 'local-cluster[2,1]' a.py").assert_bad_input("expected local-cluster[WORKERS,");
    script("spark-submit --master 'local[2,x]' a.py").assert_bad_input("expected local, local[N]");
}

#[test]
fn what_the_script_leaves_open_is_not_passed() {
    for arguments in [
        "\"$@\"",
        "$EXTRA job.jar",
        "$EXTRA $APP",
        "\"$@\" --day 1",
        "$EXTRA $WHAT --day 1",
        "--conf $SETTING job.jar",
        "$(cat options) --class a.B $JAR",
        "{{ params.more }} job.jar",
    ] {
        let run = script(&format!("{SUBMIT} {arguments}"));
        assert_eq!((run.status, run.codes()[0].as_str()), (Some(1), "not_checked"), "{arguments}");
        assert_eq!(script(&format!("# throttlescope/waive: not_checked\n{SUBMIT} {arguments}")).status, Some(0));
    }
    let open = format!("{SUBMIT} --executor-cores $CORES job.jar\n");
    script(&open).assert_bad_input("job.sh:1: job.jar was not checked: --executor-cores cannot be `${CORES}`");
    assert_eq!(check(&[("job.sh", &open)], &["-cspark.executor.cores=2"]).status, Some(0));
    let beside_another = script(&format!("{open}{SUBMIT} other.jar"));
    assert_eq!(
        (beside_another.status, beside_another.about_input()),
        (Some(1), vec!["not_checked job.sh:1".to_owned()])
    );

    let harmless = script(
        "spark-submit --master k8s://$HOST --deploy-mode cluster --conf spark.kubernetes.container.image=<image> --executor-cores ${CORES:-2} $JAR $DAY",
    );
    assert_eq!(
        (harmless.status, harmless.codes(), &harmless.pod("executor")[1]),
        (Some(0), vec!["assumption".to_owned(); 2], &json!(2.0))
    );
}

#[test]
fn a_command_that_spark_submit_would_refuse_is_refused_without_its_secrets() {
    let cases = [
        (
            "--executor-core=hunter2 job.jar",
            "job.sh:1: spark-submit has no option --executor-core; expected --executor-cores",
        ),
        ("–conf a=hunter2 job.jar", "has no option –conf"),
        ("--conf hunter2 job.jar", "--conf expects KEY=VALUE"),
        ("--name", "--name needs a value"),
        ("--name 'hunter2\n", "job.sh:1: a closing ' is missing"),
    ];
    for (arguments, message) in cases {
        let run = script(&format!("{SUBMIT} {arguments}"));
        run.assert_bad_input(message);
        assert!(!run.stderr.contains("hunter2"), "{run:?}");
    }
}

#[test]
fn a_yarn_job_is_checked_as_it_would_move_with_notes_on_what_stays_behind() {
    let run = script(
        "spark-submit --master yarn --deploy-mode cluster --queue etl --conf spark.shuffle.service.enabled=true job.jar",
    );
    assert_eq!((run.status, &run.pod("executor")[0]), (Some(0), &json!(true)));
    let notes: Vec<_> = run.findings().into_iter().filter(|finding| finding["code"] == "yarn_setting").collect();
    let names: Vec<_> = notes.iter().map(|note| note["message"].as_str().unwrap().split(' ').next().unwrap()).collect();
    assert_eq!(names, ["spark.shuffle.service.enabled", "spark.yarn.queue"]);
    assert_eq!(script(&format!("{SUBMIT} --conf spark.shuffle.service.enabled=true job.jar")).status, Some(1));
}

#[test]
fn variables_come_from_a_sourced_file_or_are_unknown() {
    let text = format!(
        "CORES=2\nsource venv/bin/activate\n. \"$(dirname \"$0\")/env.sh\"\n{SUBMIT} --executor-cores $CORES job.jar"
    );
    let run = check_directory(&[("bin/job.sh", &*text), ("bin/env.sh", "CORES=16")], &["--strict"]);
    assert_eq!((run.status, &run.pod("executor")[1]), (Some(0), &json!(16.0)));
    script(&text).assert_bad_input("job.jar was not checked");
}
