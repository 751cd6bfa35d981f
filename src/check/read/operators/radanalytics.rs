//! `radanalytics.io`: a few fields, with no `sparkConf` and no pod templates.

use super::{Field, OPERATOR, Reader, Result, misspelling};
use crate::check::types::Key;
use crate::model::Role;
use crate::model::Role::{Driver, Executor};

pub fn read(reader: &mut Reader, spec: &Field) -> Result<()> {
    let (driver, executor, mode) = (spec.get("driver")?, spec.get("executor")?, spec.get("mode")?);
    reader.language(spec)?;
    reader.deploy_mode(&mode, mode.text()? == Some("client"));
    // The operator is for Spark 2, where the driver's cores are its request and may be a fraction.
    reader.text(Key::RequestCores(Driver), &driver.get("cores")?)?;
    reader.text(Key::LimitCores(Driver), &driver.get("coreLimit")?)?;
    reader.number(Key::Cores(Executor), &executor.get("cores")?)?;
    reader.number(Key::Instances, &executor.get("instances")?)?;
    reader.default(Key::RequestCores(Driver), "0.1");
    reader.default(Key::LimitCores(Driver), "200m");
    reader.default(Key::Cores(Executor), "1");
    reader.default(Key::Instances, "1");
    for &role in Role::ALL {
        let pod = spec.get(role.as_str())?;
        reader.text(Key::Memory(role), &pod.get("memory")?)?;
        reader.text(Key::Overhead(role), &pod.get("memoryOverhead")?)?;
        reader.default(Key::Memory(role), "512m");
        reader.unknown_fields(&pod, Some(role), &["cores", "coreLimit", "memory", "memoryOverhead", "instances"])?;
    }
    reader.unknown_fields(spec, None, &["driver", "executor"])?;
    // The schema has the executor's `coreLimit`, but the operator never passes it to Spark.
    let limit = Key::LimitCores(Executor).to_string();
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
