//! Log flags, shared by every command.

use clap::ValueEnum;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

#[derive(clap::Args)]
#[command(next_help_heading = "Logging")]
pub struct Args {
    /// The least severe messages to log
    #[arg(long = "log.level", env = "THROTTLESCOPE_LOG_LEVEL", global = true, default_value = "info")]
    log_level: LogLevel,
    /// How to write log lines to stderr
    #[arg(long = "log.format", env = "THROTTLESCOPE_LOG_FORMAT", global = true, default_value = "text")]
    log_format: LogFormat,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogLevel {
    Debug,
    Info,
    Warn,
    Error,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

impl Args {
    pub fn init(&self) {
        let level = match self.log_level {
            LogLevel::Debug => LevelFilter::DEBUG,
            LogLevel::Info => LevelFilter::INFO,
            LogLevel::Warn => LevelFilter::WARN,
            LogLevel::Error => LevelFilter::ERROR,
        };
        // Libraries stay silent: the Kubernetes client logs whole pods, environment included.
        let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
        let registry = tracing_subscriber::registry().with(ours);
        let layer = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
        match self.log_format {
            LogFormat::Text => registry.with(layer).init(),
            LogFormat::Json => registry.with(layer.json().flatten_event(true)).init(),
        }
    }
}
