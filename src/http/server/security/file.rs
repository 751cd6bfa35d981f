//! The web configuration file of Prometheus's exporter-toolkit. Nothing here is `Debug`: it holds secrets.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use hyper::HeaderMap;
use hyper::header::{HeaderName, HeaderValue};
use serde::Deserialize;
use serde::de::IgnoredAny;

const MAX_FILE_BYTES: u64 = 1 << 20;
/// How PEM text begins: as it is, and in base64 as a Kubernetes Secret holds it.
const PEM_BEGINNINGS: [&str; 2] = ["-----BEGIN", "LS0tLS1CRUdJT"];

/// The headers that may be set, each with the values that it may take. An empty list allows any value.
const SETTABLE_HEADERS: [(&str, &[&str]); 5] = [
    ("Content-Security-Policy", &[]),
    ("Strict-Transport-Security", &[]),
    ("X-Content-Type-Options", &["nosniff"]),
    ("X-Frame-Options", &["deny", "sameorigin"]),
    ("X-XSS-Protection", &[]),
];

#[derive(Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WebConfig {
    tls_server_config: Option<TlsConfig>,
    http_server_config: Option<HttpConfig>,
    basic_auth_users: Option<BTreeMap<String, String>>,
    /// Declared only so that it can be refused with a clear message.
    rate_limit: Option<IgnoredAny>,
}

/// Once read, `cert`, `key` and `client_ca` hold the PEM text whether it was inline or in a file.
#[derive(Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TlsConfig {
    pub cert: Option<String>,
    pub key: Option<String>,
    pub client_ca: Option<String>,
    cert_file: Option<PathBuf>,
    key_file: Option<PathBuf>,
    client_ca_file: Option<PathBuf>,
    pub client_auth_type: Option<String>,
    pub client_allowed_sans: Option<Vec<String>>,
    pub min_version: Option<String>,
    pub max_version: Option<String>,
    pub cipher_suites: Option<Vec<String>>,
    pub prefer_server_cipher_suites: Option<bool>,
    pub curve_preferences: Option<Vec<String>>,
}

#[derive(PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct HttpConfig {
    http2: Option<bool>,
    headers: Option<BTreeMap<String, Option<String>>>,
}

impl WebConfig {
    /// Reads the file and those that it names, which are relative to it.
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let mut config = Self::parse(&read_text(path)?)?;
        if let Some(tls) = &mut config.tls_server_config {
            let directory = path.parent().unwrap_or(path);
            tls.cert = pem_text("cert", tls.cert.take(), tls.cert_file.as_deref(), directory)?;
            tls.key = pem_text("key", tls.key.take(), tls.key_file.as_deref(), directory)?;
            tls.client_ca = pem_text("client_ca", tls.client_ca.take(), tls.client_ca_file.as_deref(), directory)?;
        }
        Ok(config)
    }

    pub fn parse(yaml: &str) -> anyhow::Result<Self> {
        // The parser's snippet would quote keys and hashes.
        let parsed = serde_saphyr::from_str::<Option<Self>>(yaml);
        let config = parsed.map_err(|error| anyhow!("{}", error.without_snippet()))?.unwrap_or_default();
        ensure!(config.rate_limit.is_none(), "rate_limit is not supported; remove it");
        let http2 = config.http_server_config.as_ref().and_then(|http| http.http2);
        ensure!(http2 != Some(true), "http_server_config: http2 is not supported; remove it or set it to false");
        Ok(config)
    }

    pub fn tls(&self) -> Option<&TlsConfig> {
        self.tls_server_config.as_ref().filter(|tls| **tls != TlsConfig::default())
    }

    pub fn users(&self) -> BTreeMap<String, String> {
        self.basic_auth_users.clone().unwrap_or_default()
    }

    pub fn headers(&self) -> anyhow::Result<HeaderMap> {
        let mut headers = HeaderMap::new();
        for (name, value) in self.http_server_config.iter().flat_map(|http| &http.headers).flatten() {
            let Some((_, allowed)) = SETTABLE_HEADERS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) else {
                bail!("the header {name:?} cannot be set; use {}", SETTABLE_HEADERS.map(|(known, _)| known).join(", "));
            };
            let Some(value) = value.as_deref().map(str::trim).filter(|value| !value.is_empty()) else { continue };
            let valid = allowed.is_empty() || allowed.iter().any(|allowed| allowed.eq_ignore_ascii_case(value));
            ensure!(valid, "{name} must be {}", allowed.join(" or "));
            let value = HeaderValue::try_from(value).with_context(|| format!("{name} must be one line of text"))?;
            headers.insert(HeaderName::try_from(name)?, value);
        }
        Ok(headers)
    }
}

/// The PEM text that is given inline as `name`, or in the file that `name_file` names. An empty value counts as unset.
fn pem_text(
    name: &str,
    inline: Option<String>,
    file: Option<&Path>,
    directory: &Path,
) -> anyhow::Result<Option<String>> {
    let inline = inline.filter(|text| !text.is_empty());
    let Some(file) = file.filter(|file| !file.as_os_str().is_empty()) else { return Ok(inline) };
    ensure!(inline.is_none(), "tls_server_config: set {name} or {name}_file, not both");
    // A key that was pasted in place of a path must be caught here, or the error below would quote it.
    let is_pasted_pem = PEM_BEGINNINGS.iter().any(|beginning| file.to_string_lossy().contains(beginning));
    ensure!(!is_pasted_pem, "tls_server_config: {name}_file takes a path; put PEM text under {name}");
    let file = directory.join(file);
    let text = read_text(&file).with_context(|| format!("{name}_file {}", file.display()))?;
    Ok(Some(text))
}

/// The caller adds the file's name to an error.
fn read_text(path: &Path) -> anyhow::Result<String> {
    // A pipe could be read only once, and would then block the server.
    ensure!(path.metadata()?.is_file(), "not a regular file");
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_FILE_BYTES, "larger than 1 MiB");
    let text = crate::text::decode(&bytes).exact().map_err(|error| anyhow!("line {}: {error}", error.line))?;
    Ok(text.into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn empty_files_and_sections_ask_for_nothing() {
        for yaml in
            ["", "# nothing\n", "---\n", "{}", "tls_server_config:\nbasic_auth_users:\n", "tls_server_config: {}"]
        {
            let config = WebConfig::parse(yaml).unwrap();
            assert!(config.tls().is_none() && config.users().is_empty(), "{yaml}");
        }
    }

    #[test]
    fn errors_give_the_line_and_never_the_secret() {
        for yaml in [
            "basic_auth_users:\n  alice:SECRET\n",
            "basic_auth_users:\n  alice: [SECRET]\n",
            "basic_auth_users:\n  alice: \"SECRET\n",
            "tls_server_config: {key: SECRET,\n  kee: SECRET}\n",
            "basic_auth_users: {a: SECRET,\n  a: SECRET}\n",
        ] {
            let error = WebConfig::parse(yaml).err().unwrap().to_string();
            assert!(error.contains("line ") && !error.contains("SECRET"), "{error}");
        }
    }
}
