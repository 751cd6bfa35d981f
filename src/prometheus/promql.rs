//! Builds PromQL. Every query takes `max by`, so that a series scraped twice counts once.

use std::fmt::Write;

/// The longest query that VictoriaMetrics takes by default.
pub const MAX_QUERY_BYTES: usize = 16 * 1024;

/// The series to look at, and how far back.
#[derive(Clone)]
pub struct QueryScope {
    pub matchers: Vec<String>,
    pub window_seconds: u64,
}

/// How the scrapes of one series in the window become one value.
#[derive(Clone, Copy)]
pub enum OverTime {
    Max,
    Min,
    Last,
    Count,
}

impl OverTime {
    fn function(self) -> &'static str {
        match self {
            Self::Max => "max_over_time",
            Self::Min => "min_over_time",
            Self::Last => "last_over_time",
            Self::Count => "count_over_time",
        }
    }
}

/// Declares the labels that queries match on and group by.
macro_rules! query_labels {
    ($($variant:ident = $name:literal,)+) => {
        #[derive(Clone, Copy)]
        pub enum QueryLabel<'a> {
            $($variant,)+
            /// One that the user named, and that is known to be a valid name.
            Named(&'a str),
        }

        impl<'a> QueryLabel<'a> {
            pub fn name(self) -> &'a str {
                match self {
                    $(Self::$variant => $name,)+
                    Self::Named(name) => name,
                }
            }
        }
    };
}

query_labels! {
    ApplicationId = "application_id",
    ApplicationName = "application_name",
    ApplicationRun = "application_run",
    Bound = "bound",
    Cluster = "cluster",
    ExportedNamespace = "exported_namespace",
    FullName = "full_name",
    JobName = "job_name",
    JobSelector = "job_selector",
    Kind = "kind",
    LimitFactor = "limit_factor",
    LimitRange = "limit_range",
    LimitSource = "limit_source",
    Manager = "manager",
    Namespace = "namespace",
    Node = "node",
    Observation = "observation",
    Object = "object",
    Operator = "operator",
    Reason = "reason",
    ResourceProfile = "resource_profile",
    Role = "role",
    Stage = "stage",
}

impl QueryScope {
    pub fn narrowed_by(&self, matcher: String) -> Self {
        let mut scope = self.clone();
        scope.matchers.push(matcher);
        scope
    }

    pub fn over_time(&self, function: OverTime, metric: &str, by: &[QueryLabel]) -> String {
        max_by(by, &format!("{}({}[{}s])", function.function(), self.selector(metric), self.window_seconds))
    }

    pub fn instant(&self, metric: &str, by: &[QueryLabel]) -> String {
        max_by(by, &self.selector(metric))
    }

    /// What a counter gained between its first and last scrapes in the window.
    pub fn growth_between_scrapes(&self, metric: &str, by: &[QueryLabel]) -> String {
        format!("({} - {})", self.over_time(OverTime::Max, metric, by), self.over_time(OverTime::Min, metric, by))
    }

    /// Each series' last value with all its labels, whichever those are.
    pub fn with_all_labels(&self, metric: &str) -> String {
        format!("last_over_time({}[{}s])", self.selector(metric), self.window_seconds)
    }

    /// For a counter that gains one a second: the Unix time of its last value. Any one sample tells when it began, so
    /// a hundred moments of the window are looked at. A series that lived between two of them has no result.
    pub fn time_of_last_growth(&self, metric: &str, by: &[QueryLabel]) -> String {
        let (selector, seconds) = (self.selector(metric), self.window_seconds);
        let began =
            format!("min_over_time((timestamp({selector}) - {selector})[{seconds}s:{}s])", seconds.div_ceil(100));
        format!("{} + {}", max_by(by, &began), self.over_time(OverTime::Max, metric, by))
    }

    /// For a counter that gains one a second: the Unix time at which it began, or a later one once it has stopped.
    pub fn time_of_start(&self, metric: &str, by: &[QueryLabel]) -> String {
        max_by(by, &format!("timestamp({0}) - {0}", self.selector(metric)))
    }

    fn selector(&self, metric: &str) -> String {
        format!("{metric}{{{}}}", self.matchers.join(","))
    }
}

fn max_by(labels: &[QueryLabel], query: &str) -> String {
    format!("max by ({}) ({query})", label_list(labels))
}

fn label_list(labels: &[QueryLabel]) -> String {
    labels.iter().map(|label| label.name()).collect::<Vec<_>>().join(",")
}

/// Matches exactly these values, whatever characters they hold.
pub fn one_of(label: QueryLabel, values: &[impl AsRef<str>]) -> String {
    let alternatives: Vec<String> = values.iter().map(|value| escape(value.as_ref())).collect();
    format!("{}=~\"{}\"", label.name(), alternatives.join("|"))
}

/// Matches every series that lacks the label.
pub fn no_value(label: QueryLabel) -> String {
    format!("{}=\"\"", label.name())
}

/// Matches every series that has the label.
pub fn any_value(label: QueryLabel) -> String {
    format!("{}!=\"\"", label.name())
}

/// All but letters, digits, `-` and `_` become `\x{…}`, which means nothing else to PromQL or to a regex.
pub(super) fn escape(value: &str) -> String {
    let mut pattern = String::new();
    for c in value.chars() {
        if c.is_ascii_alphanumeric() || c == '-' || c == '_' {
            pattern.push(c);
        } else {
            let _ = write!(pattern, r"\\x{{{:x}}}", u32::from(c));
        }
    }
    pattern
}
