//! A server's address as a user gives it.

use std::fmt;
use std::str::FromStr;

use base64::Engine;
use hyper::Uri;
use hyper_util::client::proxy::matcher::Matcher;
use percent_encoding::percent_decode_str;
use reqwest::header::HeaderValue;
use url::{Host, ParseError};

use super::Error;

/// An `http` or `https` URL. Its `user:password@` is sent as basic authentication. Neither that nor its
/// parameters are ever shown.
#[derive(Clone)]
pub struct Url {
    without_credentials: url::Url,
    basic_auth: Option<HeaderValue>,
    /// What follows the `?`, as it was written.
    parameters: Option<String>,
}

impl Url {
    /// Like `parse`, but the text may end in `?` and parameters, which then go with every request.
    pub fn with_parameters(text: &str) -> Result<Self, Error> {
        let (base, parameters) = text.trim().split_once('?').unwrap_or((text, ""));
        // A `?` in a password would otherwise make the start of that password a port, and show it.
        if parameters.contains(['@', '#']) {
            return Err(Error::Url("it has an `@` or `#` after a `?`; percent-encode the password or the parameter"));
        }
        Ok(Self { parameters: Some(parameters.to_owned()).filter(|text| !text.is_empty()), ..base.parse()? })
    }

    pub fn has_parameter(&self, name: &str) -> bool {
        self.as_sent().query_pairs().any(|(other, _)| other == name)
    }

    /// Appends a path to this URL's own, which may be the prefix of a reverse proxy.
    pub fn join(&self, path: &str) -> Self {
        let mut joined = self.clone();
        let prefix = self.without_credentials.path().trim_end_matches('/');
        joined.without_credentials.set_path(&format!("{prefix}{path}"));
        joined
    }

    pub fn path(&self) -> &str {
        self.without_credentials.path()
    }

    pub fn is_https(&self) -> bool {
        self.without_credentials.scheme() == "https"
    }

    /// The proxy that `HTTP_PROXY`, `HTTPS_PROXY` or `ALL_PROXY` names for this URL, unless `NO_PROXY` exempts it.
    pub fn environment_proxy(&self) -> Option<Uri> {
        // A proxy cannot reach this machine's loopback address, which is where `kubectl port-forward` listens.
        if self.is_loopback() {
            return None;
        }
        Some(Matcher::from_env().intercept(&self.to_string().parse().ok()?)?.uri().clone())
    }

    pub(super) fn as_sent(&self) -> url::Url {
        let mut url = self.without_credentials.clone();
        url.set_query(self.parameters.as_deref());
        url
    }

    pub fn basic_auth(&self) -> Option<&HeaderValue> {
        self.basic_auth.as_ref()
    }

    fn is_loopback(&self) -> bool {
        match self.without_credentials.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            Some(Host::Domain(name)) => name == "localhost",
            None => false,
        }
    }
}

/// A missing scheme means `http`. Errors do not quote the text, which may hold a password; clap's do, so take
/// the flag as a `String` and parse it afterwards.
impl FromStr for Url {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let text = if text.contains("://") { text.to_owned() } else { format!("http://{}", text.trim()) };
        // With one of these in a password, the parser would take the password's start for a port and show it.
        if text.contains(['?', '#', '\\']) {
            return Err(Error::Url(
                "it has a `?`, `#` or `\\`; give the base address alone, and percent-encode a password",
            ));
        }
        let mut url = url::Url::parse(&text).map_err(|error| match error {
            ParseError::EmptyHost => Error::Url("it has no host"),
            ParseError::InvalidPort => {
                Error::Url("its port is not a number up to 65535, or a password needs percent-encoding")
            }
            _ => Error::Url("it is malformed"),
        })?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(Error::Url("its scheme is neither http nor https"));
        }
        if url.path().contains('@') {
            return Err(Error::Url("it has a `/` before an `@`; percent-encode the password or path"));
        }
        let basic_auth = basic_auth(&url);
        url.set_username("").map_err(|()| Error::Url("it has no host"))?;
        url.set_password(None).map_err(|()| Error::Url("it has no host"))?;
        Ok(Self { without_credentials: url, basic_auth, parameters: None })
    }
}

fn basic_auth(url: &url::Url) -> Option<HeaderValue> {
    if url.username().is_empty() && url.password().is_none() {
        return None;
    }
    let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    let encoded = base64::engine::general_purpose::STANDARD.encode(Vec::from_iter(percent_decode_str(&pair)));
    let mut value = HeaderValue::from_str(&format!("Basic {encoded}")).ok()?;
    value.set_sensitive(true);
    Some(value)
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.without_credentials.fmt(f)
    }
}

impl fmt::Debug for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_become_a_header_and_are_never_shown() {
        let url = "https://ann:p%40ss@example.test:9090/prom/".parse::<Url>().unwrap().join("/api");
        assert_eq!(format!("{url} {url:?}"), "https://example.test:9090/prom/api https://example.test:9090/prom/api");
        assert_eq!(url.basic_auth().unwrap(), "Basic YW5uOnBAc3M=");
    }

    #[test]
    fn parameters_are_sent_after_the_joined_path_and_never_shown() {
        let url = Url::with_parameters("h/prom/?next=http://a&key=x+y==").unwrap().join("/api");
        assert_eq!(url.as_sent().as_str(), "http://h/prom/api?next=http://a&key=x+y==");
        assert_eq!(format!("{url} {url:?}"), "http://h/prom/api http://h/prom/api");
    }

    #[test]
    fn a_bare_address_means_http() {
        assert_eq!("[::1]:9763".parse::<Url>().unwrap().to_string(), "http://[::1]:9763/");
    }

    #[test]
    fn a_password_that_starts_like_a_port_is_refused_and_not_shown() {
        for text in ["http://a:12/secret@h", "http://a:12?secret@h", "http://a:12#secret@h", r"http://a:12\secret@h"] {
            for parsed in [text.parse(), Url::with_parameters(text)] {
                let message = parsed.unwrap_err().to_string();
                assert!(message.contains("percent-encode") && !message.contains("12"), "{message}");
            }
        }
    }

    #[test]
    fn refusals_do_not_quote_the_text() {
        for text in ["ftp://a:secret@h", "http://a:secret/x@h", "http://h?token=secret", "a:secret", "http://", "a b"] {
            let message = text.parse::<Url>().unwrap_err().to_string();
            assert!(message.starts_with("the URL is not usable") && !message.contains("secret"), "{message}");
        }
    }
}
