//! `radanalytics.io`: a few fields, with no `sparkConf` and no pod templates.

use super::{Field, OPERATOR, Result, SubmissionBuilder, misspelling};
use crate::check::types::SparkKey;
use crate::model::Role;
use crate::model::Role::{Driver, Executor};

pub fn read(reader: &mut SubmissionBuilder, spec: &Field) -> Result<()> {
    let (driver, executor, mode) = (spec.get("driver")?, spec.get("executor")?, spec.get("mode")?);
    reader.language(spec)?;
    reader.deploy_mode(&mode, mode.text()? == Some("client"));
    // The operator is for Spark 2, where the driver's cores are its request and may be a fraction.
    reader.text(SparkKey::RequestCores(Driver), &driver.get("cores")?)?;
    reader.text(SparkKey::LimitCores(Driver), &driver.get("coreLimit")?)?;
    reader.number(SparkKey::Cores(Executor), &executor.get("cores")?)?;
    reader.number(SparkKey::Instances, &executor.get("instances")?)?;
    reader.default(SparkKey::RequestCores(Driver), "0.1");
    reader.default(SparkKey::LimitCores(Driver), "200m");
    reader.default(SparkKey::Cores(Executor), "1");
    reader.default(SparkKey::Instances, "1");
    for &role in Role::ALL {
        let pod = spec.get(role.as_str())?;
        reader.text(SparkKey::Memory(role), &pod.get("memory")?)?;
        reader.text(SparkKey::Overhead(role), &pod.get("memoryOverhead")?)?;
        reader.default(SparkKey::Memory(role), "512m");
        reader.unknown_fields(&pod, Some(role), &["cores", "coreLimit", "memory", "memoryOverhead", "instances"])?;
    }
    reader.unknown_fields(spec, None, &["driver", "executor"])?;
    // The schema has the executor's `coreLimit`, but the operator never passes it to Spark.
    let limit = SparkKey::LimitCores(Executor).to_string();
    for (field, role, what) in
        [(executor.get("coreLimit")?, Some(Executor), &*limit), (spec.get("sparkConf")?, None, "these")]
    {
        if field.is_set() {
            let fix = format!("set {what} in the image's spark-defaults.conf");
            reader.0.findings.push(misspelling::ignored(&field, OPERATOR).of(role).fix(fix));
        }
    }
    Ok(())
}
