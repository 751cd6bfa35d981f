//! `spark.apache.org`: everything is in `sparkConf` and the two pod templates.

use super::{Field, OPERATOR, Result, SubmissionBuilder, misspelling};
use crate::check::types::Language;
use crate::model::Role;

pub fn read(reader: &mut SubmissionBuilder, spec: &Field) -> Result<()> {
    reader.spark_conf(&spec.get("sparkConf")?)?;
    reader.unknown_fields(spec, None, &["sparkConf", "driverSpec", "executorSpec"])?;
    for &role in Role::ALL {
        let pod = spec.get(&format!("{}Spec", role.as_str()))?;
        reader.template(role, &pod.get("podTemplateSpec")?)?;
        reader.unknown_fields(&pod, Some(role), &["podTemplateSpec"])?;
        let kubeflow_style = spec.get(role.as_str())?;
        if kubeflow_style.is_set() {
            let fix = format!("set the {}'s resources in {}.sparkConf", role.as_str(), spec.path);
            reader.0.findings.push(misspelling::ignored(&kubeflow_style, OPERATOR).of(role).fix(fix));
        }
    }
    // The operator creates the driver's pod whatever `deploymentMode` says.
    reader.deploy_mode(&spec.get("deploymentMode")?, false);
    let is_python_runner = spec.get("mainClass")?.text()? == Some("org.apache.spark.deploy.PythonRunner");
    if is_python_runner || (spec.get("pyFiles")?.is_set() && !spec.get("jars")?.is_set()) {
        reader.0.language = Language::Python;
    } else if spec.get("sparkRFiles")?.is_set() && !spec.get("jars")?.is_set() {
        reader.0.language = Language::R;
    }
    Ok(())
}
