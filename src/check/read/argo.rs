//! Fills in the parameters of an Argo workflow, where the workflow itself gives them one value.

use std::collections::{BTreeMap, BTreeSet};

use super::field::Field;
use crate::check::finding::Finding;

/// Filling in stops at this size, so that a few lines cannot grow into gigabytes.
pub const MAX_FILLED_BYTES: usize = 1 << 20;
/// A step may pass a workflow's parameter on to a template, and that to another.
const MAX_ROUNDS: usize = 4;

/// The values that each parameter may have, by its name.
type Values = BTreeMap<String, BTreeSet<String>>;

#[derive(Default)]
pub struct Parameters {
    of_workflow: Values,
    /// By the name of the template.
    inputs: BTreeMap<String, Values>,
    /// The template that is being read.
    pub template: String,
    filled: BTreeSet<String>,
}

/// One use of a template.
struct Call<'a> {
    caller: &'a str,
    arguments: BTreeMap<&'a str, &'a str>,
}

/// A parameter that is named and has no value must not pass for an empty one.
const UNKNOWN: &str = "{{…}}";

fn values_at<'a>(owner: &Field<'a>, path: &str) -> BTreeMap<&'a str, &'a str> {
    let value = |parameter: &Field<'a>| parameter.text_at("value").or(parameter.text_at("default")).unwrap_or(UNKNOWN);
    owner.items_at(path).iter().filter_map(|parameter| Some((parameter.text_at("name")?, value(parameter)))).collect()
}

impl Parameters {
    /// Empty for an object that is not Argo's.
    pub fn from_object(object: &Field) -> Self {
        let mut parameters = Self::default();
        // A CronWorkflow keeps its workflow one level down.
        let spec = ["spec.workflowSpec", "spec"].iter().filter_map(|path| object.get(path).ok()).find(Field::is_set);
        let is_argos = object.text_at("apiVersion").is_some_and(|version| version.starts_with("argoproj.io/"));
        let Some(spec) = spec.filter(|_| is_argos) else { return parameters };
        let arguments = values_at(&spec, "arguments.parameters");
        parameters.of_workflow =
            arguments.iter().map(|(name, value)| (name.to_string(), [value.to_string()].into())).collect();
        let templates = spec.items_at("templates");
        let mut calls = BTreeMap::<_, Vec<_>>::new();
        for template in &templates {
            let steps =
                template.items_at("steps").into_iter().flat_map(|parallel| parallel.items().unwrap_or_default());
            for step in steps.chain(template.items_at("dag.tasks")) {
                let call = Call {
                    caller: template.text_at("name").unwrap_or_default(),
                    arguments: values_at(&step, "arguments.parameters"),
                };
                calls.entry(step.text_at("template")).or_default().push(call);
            }
        }
        // A template that no step calls gets the workflow's own arguments.
        let by_workflow = [Call { caller: "", arguments }];
        for template in (0..MAX_ROUNDS).flat_map(|_| &templates) {
            let name = template.text_at("name");
            let inputs = parameters.inputs_of(template, calls.get(&name).map_or(&by_workflow[..], Vec::as_slice));
            parameters.inputs.insert(name.unwrap_or_default().to_owned(), inputs);
        }
        parameters
    }

    fn inputs_of(&self, template: &Field, calls: &[Call]) -> Values {
        let defaults = values_at(template, "inputs.parameters").into_iter();
        let values_of = |name, default| {
            calls
                .iter()
                .flat_map(|call| self.as_passed(call.arguments.get(name).unwrap_or(&default), call.caller))
                .collect()
        };
        defaults.map(|(name, default)| (name.to_owned(), values_of(name, default))).collect()
    }

    /// An argument may hand on one of the caller's own inputs.
    fn as_passed(&self, value: &str, caller: &str) -> BTreeSet<String> {
        let handed_on = value.trim_matches(['{', '}', ' ']).strip_prefix("inputs.parameters.");
        let known = handed_on.and_then(|name| self.inputs.get(caller)?.get(name)).cloned();
        known.unwrap_or_else(|| [if value.contains("inputs.parameters") { UNKNOWN } else { value }.to_owned()].into())
    }

    fn only_value(&self, reference: &str) -> Option<&String> {
        let values = match reference.split_once(".parameters.")? {
            ("workflow", name) => self.of_workflow.get(name),
            ("inputs", name) => self.inputs.get(&self.template)?.get(name),
            _ => None,
        };
        values.filter(|values| values.len() == 1)?.first().filter(|value| *value != UNKNOWN)
    }

    /// A parameter with no value, or with several, is left as it is.
    pub fn fill(&mut self, text: &str) -> String {
        (0..MAX_ROUNDS).fold(text.to_owned(), |text, _| self.fill_once(&text))
    }

    fn fill_once(&mut self, text: &str) -> String {
        let mut pieces = text.split("{{");
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let known = piece
                .split_once("}}")
                .and_then(|(name, rest)| Some((name.trim(), self.only_value(name.trim())?, rest)));
            match known.filter(|_| filled.len() < MAX_FILLED_BYTES) {
                Some((name, value, rest)) => {
                    filled.extend([value, rest]);
                    self.filled.insert(name.to_owned());
                }
                None => filled.extend(["{{", piece]),
            }
        }
        filled
    }

    /// Whoever submits the workflow may give other values.
    pub fn note(&self) -> Option<Finding> {
        let first = self.filled.first()?;
        Some(Finding::assumption(format!("parameters such as {first} have the values that the workflow gives them")))
    }
}
