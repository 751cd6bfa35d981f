//! Holds both `check` and the real operator to each case's outcome.

use serde_json::Value;

use crate::cases::{CASES, Case, REFUSED, START_SCRIPT, TEMPLATE_FILE};
use crate::support::exporter::throttlescope;
use crate::support::lab::Namespace;
use crate::support::operator::{Operator, cores, list};
use crate::support::shell::{Run, eventually};

const BYTES_PER_MIB: f64 = 1_048_576.0;
/// What the API server says as it refuses a pod, and the code that `check` has for that.
const POD_REFUSALS: [(&str, &str); 3] = [
    ("must be less than or equal to cpu limit", "request_above_limit"),
    ("maximum cpu usage per", "limitrange_max"),
    ("exceeded quota", "quota_exceeded"),
];

#[test]
fn check_predicts_each_outcome() {
    assert_outcomes(predicted);
}

#[test]
#[ignore = "needs the lab cluster and its operator"]
fn the_operator_brings_about_each_outcome() {
    let operator = Operator::start();
    assert_outcomes(|case| observed(&operator, case));
}

fn assert_outcomes(outcome_of: impl Fn(&Case) -> String) {
    let differences = CASES.iter().filter_map(|case| {
        let outcome = outcome_of(case);
        println!("{}: {outcome}", case.name);
        (outcome != case.outcome).then(|| format!("{}: expected {}, got {outcome}", case.name, case.outcome))
    });
    let differences: Vec<_> = differences.collect();
    assert!(differences.is_empty(), "{} of {} differ: {differences:#?}", differences.len(), CASES.len());
}

fn resources(cores: [Option<f64>; 2], memory_mib: [Option<f64>; 2]) -> String {
    let pair = |amounts: [Option<f64>; 2]| amounts.map(|each| each.map_or("-".to_owned(), |n| n.to_string())).join("/");
    format!("{} {}", pair(cores), pair(memory_mib))
}

fn predicted(case: &Case) -> String {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join(TEMPLATE_FILE.0), TEMPLATE_FILE.1).unwrap();
    let input = format!("{}---\n{}", case.manifest("jobs"), case.policy().unwrap_or_default());
    let mut check = throttlescope("check");
    let output = check.current_dir(&directory).args(["-ojson", "-", TEMPLATE_FILE.0]).input(&input).output().unwrap();
    let Ok(report) = serde_json::from_slice::<Value>(&output.stdout) else {
        return String::from_utf8(output.stderr).unwrap();
    };
    let application = &report["applications"][0];
    let errors = application["findings"].as_array().unwrap().iter().filter(|finding| finding["severity"] == "error");
    let errors: Vec<_> = errors.collect();
    assert_eq!(output.status.code(), Some((!errors.is_empty()).into()), "{}", case.name);
    if errors.iter().any(|error| error["code"] == REFUSED) {
        return REFUSED.to_owned();
    }
    let pod = |role: &str| {
        let pod = &application[role];
        if pod["admitted"] == false {
            let refusal = errors.iter().find(|error| error["role"] == role).unwrap();
            return Err(format!("{role} {}", refusal["code"].as_str().unwrap()));
        }
        let cores = ["request_cores", "limit_cores"].map(|field| pod[field].as_f64());
        let bytes = ["memory_request_bytes", "memory_limit_bytes"].map(|field| pod[field].as_f64());
        Ok(format!("{role} {}", resources(cores, bytes.map(|bytes| Some(bytes? / BYTES_PER_MIB)))))
    };
    match (pod("driver"), pod("executor")) {
        (Err(refusal), _) => refusal,
        (Ok(driver), _) if application["executor"].is_null() => format!("{driver}, no executor"),
        (Ok(driver), Err(refusal)) => format!("{driver}, {refusal}"),
        (Ok(driver), Ok(executor)) => format!("{driver}, {} of {executor}", application["executor"]["instances"]),
    }
}

fn observed(operator: &Operator, case: &Case) -> String {
    let namespace = operator.namespace(case.name);
    namespace.kubectl("create configmap start --from-literal").arg(START_SCRIPT).run();
    if let Some(policy) = case.policy() {
        namespace.kubectl("create --filename=-").input(&policy).run();
        eventually("the quota to be counted", || {
            let is_counted = list(&namespace, "resourcequotas").iter().all(|quota| quota["status"]["used"].is_object());
            is_counted.then_some(()).ok_or(String::new())
        });
    }
    if let Err(error) = namespace.kubectl("create --filename=-").input(&case.manifest(&namespace.name)).attempt() {
        // Any other failure is the lab's, and must not pass for the outcome.
        assert!(error.contains("is invalid") || error.contains("denied the request"), "{error}");
        println!("{}", error.split_once('\n').unwrap().1.trim());
        return REFUSED.to_owned();
    }
    let outcome = eventually(case.name, || pods_or_refusal(operator, &namespace));
    // The next case needs the node's CPU, and a namespace takes long to go.
    namespace.kubectl("delete scheduledsparkapplications,sparkapplications,sparkconnects --all").run();
    namespace.kubectl("delete pods --all --grace-period=1 --wait=false").run();
    outcome
}

/// Fails while the outcome is still open.
fn pods_or_refusal(operator: &Operator, namespace: &Namespace) -> Result<String, String> {
    let Some(driver) = list(namespace, "pods --selector=spark-role!=executor").into_iter().next() else {
        let log = operator.controller_log();
        let about_case: String = log.lines().filter(|line| line.contains(&namespace.name)).collect();
        return refusal_in(&about_case).map(|code| format!("driver {code}")).ok_or(about_case);
    };
    let of_driver = format!("driver {}", resources_of(&driver));
    let log = namespace.kubectl("logs").arg(driver["metadata"]["name"].as_str().unwrap()).attempt()?;
    assert_ne!(driver["status"]["phase"], "Failed", "{log}");
    if let Some(code) = refusal_in(&log) {
        return Ok(format!("{of_driver}, executor {code}"));
    }
    let number_after = |words| Some(log.split_once(words)?.1.split(|c: char| !c.is_ascii_digit()).next()?.to_owned());
    let count = number_after("Using initial executors = ").or_else(|| number_after("Going to request "));
    match (count, list(namespace, "pods --selector=spark-role=executor").first()) {
        (Some(count), Some(executor)) => Ok(format!("{of_driver}, {count} of executor {}", resources_of(executor))),
        (None, None) if driver["status"]["phase"] == "Succeeded" => Ok(format!("{of_driver}, no executor")),
        _ => Err(log),
    }
}

fn refusal_in(log: &str) -> Option<&'static str> {
    POD_REFUSALS.iter().find(|(words, _)| log.contains(words)).map(|(_, code)| *code)
}

fn resources_of(pod: &Value) -> String {
    let containers = pod["spec"]["containers"].as_array().unwrap();
    let of_spark = containers.iter().find(|container| container["image"] == "localhost/spark:lab").unwrap();
    let sides = ["requests", "limits"].map(|side| &of_spark["resources"][side]);
    let mib = |text: &str| match text.strip_suffix("Gi") {
        Some(gib) => gib.parse::<f64>().unwrap() * 1024.0,
        None => text.strip_suffix("Mi").unwrap().parse().unwrap(),
    };
    resources(sides.map(|side| cores(&side["cpu"])), sides.map(|side| side["memory"].as_str().map(mib)))
}
