//! Turns the arguments of spark-submit into settings, as spark-submit does.

use super::found::Draft;
use super::settings::{self, CollectedSettings};
use super::shell::Word;
use super::submit_words::{
    OPTIONS_THAT_RUN_NOTHING, SETTING_OPTIONS, SWITCHES, is_main_file, is_option, options_with_value, split_option,
};
use super::{Result, misspelling};
use crate::check::finding::{Code, Finding};
use crate::check::source::{InputPlace, ValueSource, has_placeholder};
use crate::check::spark_key::SparkKey;
use crate::check::submission::{Form, Language, Spelling, Submission, WrittenDriver, WrittenSetting};
use crate::model::Role::{Driver, Executor};

const WAIVE_IN_SCRIPT: &str = "write it out, or add the comment `# throttlescope/waive: not_checked` to the file";
/// spark-submit reads these when neither its options nor its properties have the setting.
pub const FALLBACK_VARIABLES: [(&str, SparkKey); 5] = [
    ("MASTER", SparkKey::Master),
    ("DEPLOY_MODE", SparkKey::DeployMode),
    ("SPARK_DRIVER_MEMORY", SparkKey::Memory(Driver)),
    ("SPARK_EXECUTOR_MEMORY", SparkKey::Memory(Executor)),
    ("SPARK_EXECUTOR_CORES", SparkKey::Cores(Executor)),
];

/// What surrounds a command that stands in a manifest.
#[derive(Default, Clone)]
pub struct Host {
    pub name: Option<String>,
    pub namespace: Option<String>,
    /// The pod that runs the command.
    pub driver: Option<WrittenDriver>,
    /// What was noticed in that pod.
    pub findings: Vec<Finding>,
    pub config_maps: Vec<String>,
    /// A value is `None` if it comes from a ConfigMap or a Secret.
    pub environment: Vec<(String, Option<String>)>,
}

/// Whether the word is one of the options that give cores, memory or a number of executors.
fn sets_resources(word: &str) -> bool {
    let sets = |key| matches!(key, SparkKey::Cores(_) | SparkKey::Memory(_) | SparkKey::Instances);
    SETTING_OPTIONS.iter().any(|&(name, key)| name == split_option(word).0 && sets(key))
}

/// `shell` names the launcher if it takes no main file. `None` for a command that starts no application.
pub fn read(
    launcher: &Word,
    shell: Option<&str>,
    arguments: &[Word],
    environment: &[(String, Word)],
    host: &Host,
) -> Result<Option<Draft>> {
    let mut parsed = Arguments::default();
    let mut rest = arguments;
    let mut may_be_past_main_file = false;
    while let Some((word, after)) = rest.split_first() {
        rest = after;
        let (name, attached) = split_option(&word.text);
        if OPTIONS_THAT_RUN_NOTHING.contains(&name) {
            return Ok(None);
        } else if let Some(option) = options_with_value().find(|known| *known == name) {
            let value = match attached {
                Some(text) => Word { text: text.to_owned(), ..word.clone() },
                None => {
                    rest.split_off_first().ok_or_else(|| word.place.error(format!("{option} needs a value")))?.clone()
                }
            };
            parsed.add_option(option, &value)?;
        } else if SWITCHES.contains(&name) {
            parsed.loads_defaults |= name == "--load-spark-defaults";
        } else if may_hold_options(word, rest) {
            let message = "this argument is not known from the text, and may hold options that change any setting";
            parsed.findings.push(Finding::not_checked(&word.place, message, WAIVE_IN_SCRIPT));
            may_be_past_main_file = true;
        } else if shell.is_some() {
            // A shell keeps the arguments that spark-submit does not know for itself.
        } else if may_be_past_main_file && is_jobs_own_option(name) {
            parsed.warn_of_options_among(rest);
            break;
        } else if name.starts_with(['-', '–', '—']) {
            return Err(unknown_option(word, name));
        } else {
            parsed.main_file = Some(word.text.clone());
            parsed.warn_of_options_among(rest);
            break;
        }
    }
    if arguments.is_empty() && shell.is_none() {
        return Ok(None);
    }
    Ok(Some(parsed.into_draft(launcher, shell, environment, host)))
}

/// A placeholder stands either for options or for the main file. What follows it shows which, and failing that its name.
fn may_hold_options(word: &Word, following: &[Word]) -> bool {
    // An option that spark-submit lacks is the job's own, so the main file has come by then.
    let candidates: Vec<_> =
        following.iter().map(|next| next.text.as_str()).take_while(|next| !is_jobs_own_option(next)).collect();
    let name_has = |parts: &[&str]| parts.iter().any(|part| word.text.to_uppercase().contains(part));
    let is_named_as_options = name_has(&["${@}", "OPT", "ARG", "CONF", "PARAM", "FLAG"]);
    let is_last_candidate = !candidates.iter().any(|next| next.contains(['$', '{', '/']));
    let may_be_main_file =
        is_last_candidate || name_has(&["JAR", "APP", "FILE", "SCRIPT", "MAIN", "JOB", "PY", "PROG"]);
    let precedes_more = candidates.iter().any(|next| is_option(next) || is_main_file(next));
    is_placeholder(&word.text) && (is_named_as_options || precedes_more || !may_be_main_file)
}

fn is_placeholder(word: &str) -> bool {
    word.starts_with(['$', '{']) && !word.contains('/') && !is_main_file(word)
}

/// A slip for one of spark-submit's options, such as `--executor-core`, is not the job's.
fn is_jobs_own_option(word: &str) -> bool {
    let (name, _) = split_option(word);
    let is_slip = name.starts_with("--") && misspelling::closest(name, options_with_value()).is_some();
    name.starts_with('-') && !is_option(word) && !is_slip
}

/// Only the option's name is quoted, as its value may be a secret.
fn unknown_option(word: &Word, name: &str) -> crate::check::source::BadInput {
    let name: String =
        name.chars().take_while(|letter| letter.is_alphanumeric() || "-–—_".contains(*letter)).take(40).collect();
    let name = if name.starts_with("-D") { "-D…".to_owned() } else { name };
    let remedy = misspelling::closest(&name, options_with_value())
        .map_or("see `spark-submit --help`".to_owned(), |meant| format!("expected {meant}"));
    word.place.error(format!("spark-submit has no option {name}; {remedy}"))
}

#[derive(Default)]
struct Arguments {
    conf: CollectedSettings,
    options: CollectedSettings,
    main_class: Option<String>,
    main_file: Option<String>,
    properties_file: Option<(String, InputPlace)>,
    loads_defaults: bool,
    findings: Vec<Finding>,
}

impl Arguments {
    fn add_option(&mut self, option: &'static str, value: &Word) -> Result<()> {
        let Word { text, place, .. } = value;
        if let Some((_, key)) = SETTING_OPTIONS.iter().find(|(name, _)| *name == option) {
            self.options.set(&key.to_string(), text, place, &Spelling::SubmitOption(option));
            self.note_default(&key.to_string(), value);
        }
        match (option, text.split_once('=')) {
            ("--conf" | "-c", Some((name, setting))) if !has_placeholder(name) => {
                self.conf.set(name, setting, place, &Spelling::Flag);
                self.note_default(name, value);
            }
            ("--conf" | "-c", _) if has_placeholder(text) => {
                self.findings.push(Finding::not_checked(
                    place,
                    "which setting this --conf makes is not known from the text",
                    WAIVE_IN_SCRIPT,
                ));
            }
            // The text is not repeated, as it may be a secret that lost its key.
            ("--conf" | "-c", _) => return Err(place.error("--conf expects KEY=VALUE, with no space around the =")),
            ("--class", _) => self.main_class = Some(text.clone()),
            ("--properties-file", _) => self.properties_file = Some((text.clone(), place.clone())),
            ("--queue", _) => self.conf.set("spark.yarn.queue", text, place, &Spelling::Flag),
            ("--total-executor-cores", _) => {
                let finding =
                    Finding::warning(Code::IgnoredSetting, "on Kubernetes, Spark ignores --total-executor-cores");
                self.findings.push(finding.at(place.clone()).with_fix("use --num-executors".to_owned()));
            }
            ("--extra-properties-file", _) => {
                self.findings.push(Finding::not_checked(
                    place,
                    "--extra-properties-file is not read",
                    "give that file to `check`",
                ));
            }
            // The job runs in a Spark Connect server that is already there.
            ("--remote", _) => self.options.set("spark.master", "sc://", place, &Spelling::SubmitOption(option)),
            _ => {}
        }
        Ok(())
    }

    fn note_default(&mut self, setting: &str, value: &Word) {
        if let Some(variable) = value.defaulted.as_ref().filter(|_| settings::is_kept(setting)) {
            let message = format!("{setting} has the script's default; whoever runs it may set ${variable}");
            self.findings.push(Finding::assumption(message).at(value.place.clone()));
        }
    }

    /// Everything after the main file goes to the job's own code.
    fn warn_of_options_among(&mut self, job_arguments: &[Word]) {
        let is_setting = |word: &&Word| {
            let text = word.text.strip_prefix("--conf=").unwrap_or(&word.text);
            sets_resources(text) || text.split_once('=').is_some_and(|(name, _)| settings::is_kept(name))
        };
        if let Some(word) = job_arguments.iter().find(is_setting) {
            let message = "spark-submit ignores the options after the main file, and hands them to the job's code";
            let finding = Finding::warning(Code::IgnoredSetting, message).at(word.place.clone());
            self.findings.push(finding.with_fix("move them before the main file".to_owned()));
        }
    }

    fn into_draft(self, launcher: &Word, shell: Option<&str>, environment: &[(String, Word)], host: &Host) -> Draft {
        let main_file = self.main_file.as_deref().filter(|file| !file.trim().is_empty());
        let file_name = main_file.and_then(|path| path.rsplit('/').next()).filter(|name| is_main_file(name));
        let name = host.name.as_deref().or(self.main_class.as_deref()).or(file_name).or(shell).unwrap_or("spark");
        let mut submission = Submission {
            name: name.to_owned(),
            namespace: host.namespace.clone(),
            place: Some(launcher.place.clone()),
            form: Form::Command,
            may_be_template: true,
            language: main_file.map_or(Language::Jvm, Language::of_file),
            written_driver: host.driver.clone(),
            spellings: SparkKey::all().map(|key| (key, Spelling::Flag)).collect(),
            findings: [&host.findings[..], &self.findings[..]].concat(),
            ..Submission::default()
        };
        self.conf.put_over(&mut submission);
        for (key, option) in &self.options.settings {
            if let Some(overridden) = submission.settings.get(key).filter(|conf| conf.value != option.value) {
                let message = format!("--conf {key} has no effect, because {} overrides it", option.source);
                let finding = Finding::warning(Code::IgnoredSetting, message).at(overridden.source.place.clone());
                submission.findings.push(finding.with_fix("remove one of the two".to_owned()));
            }
        }
        self.options.put_over(&mut submission);
        Draft {
            submission,
            lacks_language: shell.is_none() && self.main_class.is_none() && file_name.is_none(),
            skips_defaults: self.properties_file.is_some() && !self.loads_defaults,
            properties_file: self.properties_file,
            config_maps: host.config_maps.clone(),
            fallbacks: fallbacks(environment),
        }
    }
}

fn fallbacks(environment: &[(String, Word)]) -> CollectedSettings {
    let mut fallbacks = CollectedSettings::default();
    let source = ValueSource::default_of("spark-submit", "--deploy-mode");
    let client_mode =
        WrittenSetting { value: "client".to_owned(), source, spelling: Spelling::SubmitOption("--deploy-mode") };
    fallbacks.settings.insert(SparkKey::DeployMode, client_mode);
    for (name, value) in environment {
        if let Some((variable, key)) = FALLBACK_VARIABLES.iter().find(|(known, _)| known == name) {
            fallbacks.set(&key.to_string(), &value.text, &value.place, &Spelling::Variable(variable));
        }
    }
    fallbacks
}
