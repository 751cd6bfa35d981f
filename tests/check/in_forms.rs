//! One seeded application, written out in each form that `check` reads.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::run::indented;
use crate::scenario::{Application, ROLES};

type Files = Vec<(&'static str, String)>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    Properties,
    Apache,
    Kubeflow,
    Script,
    Job,
    ConfigMap,
    Livy,
    Airflow,
    Argo,
    Stackable,
    Connect,
}

impl Form {
    #[rustfmt::skip]
    pub const ALL: [Self; 11] = [
        Self::Properties, Self::Apache, Self::Kubeflow, Self::Script, Self::Job, Self::ConfigMap, Self::Livy,
        Self::Airflow, Self::Argo, Self::Stackable, Self::Connect,
    ];
}

impl Application {
    /// Makes explicit what the form's operator would set, so that `pod` knows it too.
    pub fn with_defaults_of(mut self, form: Form) -> Self {
        if form == Form::Stackable {
            self.conf.insert("spark.kubernetes.memoryOverheadFactor".into(), "0.0".into());
            for role in ROLES {
                self.conf.entry(format!("spark.kubernetes.{role}.request.cores")).or_insert("250m".into());
                self.conf.entry(format!("spark.kubernetes.{role}.limit.cores")).or_insert("1".into());
                self.conf.entry(format!("spark.{role}.memory")).or_insert("640m".into());
                self.conf.entry(format!("spark.{role}.cores")).or_insert("1".into());
            }
        }
        self
    }

    /// The application's own file comes first.
    pub fn in_form(&self, form: Form) -> Files {
        let (mut conf, templates) = self.with_template_files();
        let own_file = match form {
            Form::Apache => return self.as_apache(),
            Form::Kubeflow => {
                return manifest("sparkoperator.k8s.io/v1beta2", "SparkApplication", self.kubeflow_spec());
            }
            Form::Stackable => return self.as_stackable(),
            Form::Connect => return self.as_connect(),
            Form::Airflow => {
                let (_, application) = self.in_form(Form::Kubeflow).remove(0);
                return vec![(
                    "template.yaml",
                    format!("spark:\n{}kubernetes: {{env_vars: []}}\n", indented(&application, 2)),
                )];
            }
            Form::Argo => {
                let (_, application) = self.in_form(Form::Kubeflow).remove(0);
                let head = "apiVersion: argoproj.io/v1alpha1\nkind: Workflow\nspec:\n  templates:\n  - resource:\n      manifest: |\n";
                return vec![("workflow.yaml", format!("{head}{}", indented(&application, 8)))];
            }
            Form::ConfigMap => {
                let data: BTreeMap<_, _> =
                    templates.into_iter().chain([("spark-defaults.conf", properties(&conf))]).collect();
                return vec![(
                    "map.json",
                    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "job"}, "data": data})
                        .to_string(),
                )];
            }
            Form::Properties => ("spark-defaults.conf", properties(&conf)),
            Form::Script => {
                let options: String =
                    submit_options(conf).chunks(2).map(|pair| format!("  {} '{}'\n", pair[0], pair[1])).collect();
                (
                    "submit.sh",
                    format!(
                        "#!/bin/bash\nOPTIONS=(\n{options})\nexec \"$SPARK_HOME/bin/spark-submit\" \\\n  \"${{OPTIONS[@]}}\" job.jar\n"
                    ),
                )
            }
            Form::Job => {
                let container = json!({"name": "submit", "command": ["/opt/spark/bin/spark-submit"], "args": ([submit_options(conf), vec!["job.jar".into()]].concat())});
                ("job.json", json!({"apiVersion": "batch/v1", "kind": "Job", "spec": {"template": {"spec": {"containers": [container]}}}}).to_string())
            }
            Form::Livy => {
                let mut request = json!({"file": "s3a://jobs/job.jar"});
                let fields = [
                    ("driverCores", "spark.driver.cores"),
                    ("executorMemory", "spark.executor.memory"),
                    ("numExecutors", "spark.executor.instances"),
                ];
                fields.into_iter().for_each(|(field, key)| request[field] = conf.remove(key).into());
                request["conf"] = json!(conf);
                ("batch.json", request.to_string())
            }
        };
        [vec![own_file], templates].concat()
    }

    /// The settings, with those that name the templates, and the templates' files.
    fn with_template_files(&self) -> (BTreeMap<String, String>, Files) {
        let (mut conf, mut files) = (self.conf.clone(), Vec::new());
        for (role, spec) in &self.templates {
            let name = if *role == "driver" { "one.json" } else { "two.json" };
            conf.insert(format!("spark.kubernetes.{role}.podTemplateFile"), name.to_owned());
            files.push((name, json!({"apiVersion": "v1", "kind": "Pod", "spec": spec}).to_string()));
        }
        (conf, files)
    }

    fn as_apache(&self) -> Files {
        let mut spec = json!({"sparkConf": self.conf});
        for (role, template) in &self.templates {
            spec[format!("{role}Spec")]["podTemplateSpec"]["spec"] = template.clone();
        }
        manifest("spark.apache.org/v1", "SparkApplication", spec)
    }

    fn kubeflow_spec(&self) -> Value {
        let (mut conf, mut spec) = (self.conf.clone(), json!({}));
        for role in ROLES {
            let fields = [
                ("cores", format!("spark.{role}.cores")),
                ("coreRequest", format!("spark.kubernetes.{role}.request.cores")),
                ("coreLimit", format!("spark.kubernetes.{role}.limit.cores")),
                ("memory", format!("spark.{role}.memory")),
            ];
            for (field, key) in fields {
                spec[role][field] = typed(field, conf.remove(&key));
            }
            spec[role]["template"] = self.templates.get(role).map(|template| json!({"spec": template})).into();
        }
        spec["sparkConf"] = json!(conf);
        spec
    }

    fn as_stackable(&self) -> Files {
        let (mut conf, mut spec) = (self.conf.clone(), json!({"mainClass": "demo.Job"}));
        conf.remove("spark.kubernetes.memoryOverheadFactor");
        spec["executor"]["replicas"] = conf.remove("spark.executor.instances").into();
        for role in ROLES {
            let [min, max] =
                ["request", "limit"].map(|side| conf.remove(&format!("spark.kubernetes.{role}.{side}.cores")));
            spec[role]["config"]["resources"]["cpu"] = json!({"min": min, "max": max});
            // Up to this size the operator takes exactly 384 MiB off the limit. A larger heap stays in `sparkConf`.
            let heap_key = format!("spark.{role}.memory");
            let heap_mib = conf.get(&heap_key).map(|heap| heap.trim_end_matches('m').parse::<u32>().unwrap());
            if let Some(heap_mib) = heap_mib.filter(|mib| *mib < 3800) {
                conf.remove(&heap_key);
                spec[role]["config"]["resources"]["memory"]["limit"] = format!("{}Mi", heap_mib + 384).into();
            }
            if let Some(mut template) = self.templates.get(role).cloned() {
                template["containers"][0]["name"] = "spark".into();
                spec[role]["podOverrides"]["spec"] = template;
            }
        }
        spec["sparkConf"] = json!(conf);
        manifest("spark.stackable.tech/v1alpha1", "SparkApplication", spec)
    }

    /// The server's template is the very pod that Spark would have made for a driver.
    fn as_connect(&self) -> Files {
        let mut conf = self.conf.clone();
        conf.retain(|key, _| !key.contains(".driver."));
        let mut executor =
            json!({"template": self.templates.get("executor").map(|template| json!({"spec": template}))});
        for field in ["cores", "memory", "instances"] {
            executor[field] = typed(field, conf.remove(&format!("spark.executor.{field}")));
        }
        let server = json!({"template": {"spec": self.pod("driver", "", "")["spec"]}});
        manifest(
            "sparkoperator.k8s.io/v1alpha1",
            "SparkConnect",
            json!({"server": server, "executor": executor, "sparkConf": conf}),
        )
    }
}

/// The value as Kubeflow's schema wants it in this field.
fn typed(field: &str, value: Option<String>) -> Value {
    match field {
        "cores" | "instances" => value.map(|count| count.parse::<u32>().unwrap()).into(),
        _ => value.into(),
    }
}

fn properties(conf: &BTreeMap<String, String>) -> String {
    conf.iter().map(|(key, value)| format!("{key} {value}\n")).collect()
}

fn submit_options(conf: BTreeMap<String, String>) -> Vec<String> {
    let mut words = ["--master", "k8s://cluster", "--deploy-mode", "cluster"].map(str::to_owned).to_vec();
    for (key, value) in conf {
        words.extend(match key.split('.').collect::<Vec<_>>()[..] {
            ["spark", "executor", "instances"] => ["--num-executors".to_owned(), value],
            ["spark", role, setting @ ("cores" | "memory")] => [format!("--{role}-{setting}"), value],
            _ => ["--conf".to_owned(), format!("{key}={value}")],
        });
    }
    words
}

fn manifest(api_version: &str, kind: &str, spec: Value) -> Files {
    let object = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "job"}, "spec": spec});
    vec![("app.json", serde_json::to_string_pretty(&object).unwrap())]
}
