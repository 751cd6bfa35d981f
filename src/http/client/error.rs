//! What can go wrong with a request. Each message is complete: the URL, the cause and the remedy.

use std::path::PathBuf;
use std::time::Duration;

use reqwest::StatusCode;
use rustls::AlertDescription;

use crate::output::printable;

const MAX_QUOTED_CHARS: usize = 300;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the URL is not usable: {0}; write it as http://HOST:PORT or https://HOST:PORT")]
    Url(&'static str),
    #[error("cannot use the CA file {}: {reason}; give a file of PEM certificates", path.display())]
    CaFile { path: PathBuf, reason: String },
    #[error("cannot use the client certificate {}: {reason}; give a file of PEM certificates", path.display())]
    ClientCertificateFile { path: PathBuf, reason: String },
    #[error("cannot use the client key {}: {problem}", path.display())]
    ClientKeyFile { path: PathBuf, problem: String },
    #[error("cannot use the bearer token file {}: {reason}; it should hold the token alone", path.display())]
    TokenFile { path: PathBuf, reason: String },
    #[error("cannot set up the HTTP client: {0}")]
    Setup(String),
    #[error("cannot sign the request to {url}: {reason}; check the URL and the headers")]
    Unsigned { url: String, reason: String },
    #[error(
        "no reply from {url}: {reason}; check the address, the choice of http or https, and that the server is running"
    )]
    Transport { url: String, reason: String },
    #[error(
        "no reply from {url}: {reason}; give the server's CA certificate as the CA file, and use a host name that its \
         certificate lists"
    )]
    Certificate { url: String, reason: String },
    #[error(
        "no reply from {url}: {reason}; the server wants a valid client certificate from a CA that it trusts, which \
         --client-cert and --client-key give to Prometheus"
    )]
    ClientRefused { url: String, reason: String },
    #[error(
        "no reply from {url}: {reason}; the server wants a client certificate, which --client-cert and --client-key \
         give to Prometheus, or has only outdated ciphers"
    )]
    Handshake { url: String, reason: String },
    #[error("no complete reply from {url} within {timeout:?}; check the server's load and the network")]
    Timeout { url: String, timeout: Duration },
    #[error("the reply from {url} is over the limit of {limit_bytes} bytes; ask for less")]
    TooLarge { url: String, limit_bytes: usize },
    #[error("{url} answered {status}{}; {}", quoted(.words), status_remedy(*.status))]
    Status { url: String, status: StatusCode, words: String },
    #[error("{url} did not answer with the expected JSON ({reason}); check that the URL names the right service")]
    Json { url: String, reason: String },
    #[error("cannot save the download: {0}; set TMPDIR to a directory with room for it")]
    Unsaved(std::io::Error),
}

impl Error {
    /// The library's own message says only which step failed. The innermost cause says why.
    pub(super) fn of_request(url: &str, timeout: Duration, error: reqwest::Error) -> Self {
        // The library's copy of the URL has the parameters.
        let (url, error) = (url.to_owned(), error.without_url());
        if error.is_timeout() {
            return Self::Timeout { url, timeout };
        }
        let cause = innermost_cause(&error);
        let reason = cause.to_string();
        match cause.downcast_ref() {
            Some(rustls::Error::InvalidCertificate(_)) => Self::Certificate { url, reason },
            Some(rustls::Error::AlertReceived(alert)) if is_about_the_client(*alert) => {
                Self::ClientRefused { url, reason }
            }
            // TLS 1.2 has no alert of its own for a missing certificate.
            Some(rustls::Error::AlertReceived(AlertDescription::HandshakeFailure)) => Self::Handshake { url, reason },
            _ => Self::Transport { url, reason },
        }
    }
}

/// `DecryptError` is the answer to a certificate that is shown with another's key.
fn is_about_the_client(alert: AlertDescription) -> bool {
    use AlertDescription::*;
    matches!(
        alert,
        CertificateRequired
            | BadCertificate
            | CertificateExpired
            | CertificateRevoked
            | CertificateUnknown
            | UnsupportedCertificate
            | UnknownCA
            | DecryptError
    )
}

fn innermost_cause<'a>(error: &'a (dyn std::error::Error + 'static)) -> &'a (dyn std::error::Error + 'static) {
    // The `source` of an I/O error skips the error that it wraps, and TLS errors arrive wrapped like that.
    match error.downcast_ref::<std::io::Error>().and_then(std::io::Error::get_ref) {
        Some(wrapped) => innermost_cause(wrapped),
        None => error.source().map_or(error, innermost_cause),
    }
}

/// The start of what a server said, on one line.
pub fn quoted(words: &str) -> String {
    let line = Vec::from_iter(words.split_whitespace()).join(" ");
    let start = printable(&line.chars().take(MAX_QUOTED_CHARS).collect::<String>());
    if start.is_empty() { start } else { format!(": {start}") }
}

fn status_remedy(status: StatusCode) -> &'static str {
    match status.as_u16() {
        300..=399 => "redirects are not followed, so give the final address",
        401 | 403 => "give valid credentials: a bearer token file, or user:password@ in the URL",
        404 | 405 => "check that the URL names the right service, with its path prefix if it has one",
        429 | 500.. => "try again, or see the server's log",
        _ => "check the address and the choice of http or https",
    }
}
