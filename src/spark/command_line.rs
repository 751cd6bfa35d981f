//! Takes apart the command lines of `java` and of `spark-submit`.

/// The options of `java` whose value is the next argument.
const JVM_OPTIONS_WITH_VALUE: &[&str] = &[
    "-cp",
    "-classpath",
    "--class-path",
    "-p",
    "--module-path",
    "--upgrade-module-path",
    "--add-modules",
    "--limit-modules",
    "--add-opens",
    "--add-exports",
    "--add-reads",
    "--patch-module",
    "--enable-native-access",
];
const SUBMIT_OPTIONS_WITHOUT_VALUE: &[&str] = &["--verbose", "-v", "--supervise", "--load-spark-defaults"];
/// With any of these, `spark-submit` starts no application.
const SUBMIT_OPTIONS_THAT_RUN_NOTHING: &[&str] = &["--kill", "--status", "--version", "--help", "-h", "--usage-error"];
const MAX_ID_BYTES: usize = 128;

/// `java JVM_OPTIONS… MAIN_CLASS ARGUMENTS…`
pub struct JavaCommand<'a> {
    jvm_options: &'a [&'a str],
    pub main_class: &'a str,
    pub arguments: &'a [&'a str],
}

impl<'a> JavaCommand<'a> {
    /// `words` begins with the program's name.
    pub fn parse(words: &'a [&'a str]) -> Option<Self> {
        let mut index = 1;
        // `@FILE` names a file with more options.
        while words.get(index)?.starts_with(['-', '@']) {
            index += if JVM_OPTIONS_WITH_VALUE.contains(&words[index]) { 2 } else { 1 };
        }
        Some(Self { jvm_options: &words[1..index], main_class: words[index], arguments: &words[index + 1..] })
    }

    /// The value of the last `-Dname=value`.
    pub fn property(&self, name: &str) -> Option<&'a str> {
        self.jvm_options.iter().rev().find_map(|option| assigned_value(option.strip_prefix("-D")?, name))
    }

    /// The word that follows `name` among the main class's arguments.
    pub fn argument(&self, name: &str) -> Option<&'a str> {
        let position = self.arguments.iter().position(|argument| *argument == name)?;
        self.arguments.get(position + 1).copied()
    }

    /// An argument that is short and plain enough to be an id. Ids become labels and parts of URLs, and any user of
    /// the node can start a process, so they are not trusted.
    pub fn id(&self, name: &str) -> Option<&'a str> {
        let is_plain = |id: &str| id.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        self.argument(name).filter(|id| (1..=MAX_ID_BYTES).contains(&id.len()) && is_plain(id))
    }
}

/// The arguments of `spark-submit`, up to the application's file. What follows that is the application's own.
pub struct SubmitArguments<'a> {
    /// Names and values, in the order given.
    options: Vec<(&'a str, &'a str)>,
    file: &'a str,
}

impl<'a> SubmitArguments<'a> {
    /// `None` unless these arguments start an application.
    pub fn parse(arguments: &[&'a str]) -> Option<Self> {
        let mut options = Vec::new();
        let mut arguments = arguments.iter().copied();
        loop {
            let argument = arguments.next()?;
            if !argument.starts_with('-') {
                return Some(Self { options, file: argument });
            }
            if SUBMIT_OPTIONS_THAT_RUN_NOTHING.contains(&argument) {
                return None;
            }
            if SUBMIT_OPTIONS_WITHOUT_VALUE.contains(&argument) {
                continue;
            }
            match argument.split_once('=') {
                Some(name_and_value) => options.push(name_and_value),
                None => options.push((argument, arguments.next()?)),
            }
        }
    }

    /// The last value given for an option.
    pub fn option(&self, name: &str) -> Option<&'a str> {
        self.options.iter().rev().find(|(given, _)| *given == name).map(|(_, value)| *value)
    }

    /// A setting that has both an option and a `--conf` key. The option takes precedence.
    pub fn setting(&self, option: &str, conf_key: &str) -> Option<&'a str> {
        let mut confs = self.options.iter().rev().filter(|(given, _)| matches!(*given, "--conf" | "-c"));
        self.option(option).or_else(|| confs.find_map(|(_, assignment)| assigned_value(assignment, conf_key)))
    }

    /// The last part of the file's path. A URL's query is left out, because it may be a secret signature.
    pub fn file_name(&self) -> Option<&'a str> {
        self.file.split(['?', '#']).next()?.rsplit('/').next()
    }
}

/// The value in `name=value`, if the name is this one.
fn assigned_value<'a>(assignment: &'a str, name: &str) -> Option<&'a str> {
    assignment.strip_prefix(name)?.strip_prefix('=')
}
