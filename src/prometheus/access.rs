//! How to reach a Prometheus, as every command that queries one is told.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use reqwest::header::{AUTHORIZATION, HeaderMap};

use super::matcher::{self, LabelMatcher, MAX_MATCHER_BYTES};
use super::query::{Prometheus, QUERY_FIELDS};
use crate::http::{self, ClientCertificate, Signer, Url};

const MAX_REPLY_BYTES: usize = 256 << 20;
/// The name of Amazon Managed Service for Prometheus in signatures.
const AMAZON_SERVICE: &str = "aps";

/// What the flags say. `docs/prometheus.md` explains each.
pub struct PrometheusAccess {
    pub url: String,
    pub bearer_token_file: Option<PathBuf>,
    pub ca_file: Option<PathBuf>,
    pub client_certificate_file: Option<PathBuf>,
    pub client_key_file: Option<PathBuf>,
    pub sigv4_region: Option<String>,
    pub headers: Vec<String>,
    pub matches: Vec<String>,
    pub query_timeout: Duration,
}

impl PrometheusAccess {
    pub fn connect(&self) -> Result<Prometheus> {
        let url = self.url()?;
        let headers = http::parse_headers(&self.headers).map_err(|problem| anyhow!("--header {problem}"))?;
        let client = http::Client::new(http::Options {
            ca_file: self.ca_file.clone(),
            client_certificate: self.client_certificate(&url)?,
            bearer_token_file: self.bearer_token_file.clone(),
            signer: self.signer(&url, &headers)?,
            headers,
            timeout: self.query_timeout,
            max_reply_bytes: MAX_REPLY_BYTES,
            use_proxies: true,
        })?;
        Ok(Prometheus::new(client, &url, self.matchers()?))
    }

    fn url(&self) -> Result<Url> {
        let url = Url::with_parameters(&self.url).context("--prometheus")?;
        if let Some(name) = QUERY_FIELDS.iter().find(|name| url.has_parameter(name)) {
            bail!("--prometheus has the parameter `{name}`, which the queries set themselves; remove it");
        }
        Ok(url)
    }

    fn client_certificate(&self, url: &Url) -> Result<Option<ClientCertificate>> {
        let (certificate_file, key_file) = match (self.client_certificate_file.clone(), self.client_key_file.clone()) {
            (Some(certificate_file), Some(key_file)) => (certificate_file, key_file),
            (Some(_), None) => bail!("--client-cert needs --client-key; if one file holds both, give it to each"),
            (None, Some(_)) => bail!("--client-key needs --client-cert; if one file holds both, give it to each"),
            (None, None) => return Ok(None),
        };
        // The error for a file that is not there names it, and so would show such a key.
        let is_pem = |path: &PathBuf| path.to_string_lossy().contains("-----BEGIN");
        ensure!(
            !is_pem(&certificate_file) && !is_pem(&key_file),
            "--client-cert and --client-key take the names of files; save the PEM text in one"
        );
        ensure!(url.is_https(), "--client-cert needs TLS; begin --prometheus with https://");
        Ok(Some(ClientCertificate { certificate_file, key_file }))
    }

    fn signer(&self, url: &Url, headers: &HeaderMap) -> Result<Option<Signer>> {
        let Some(region) = &self.sigv4_region else { return Ok(None) };
        let rivals = [
            (self.bearer_token_file.is_some(), "--bearer-token-file"),
            (url.basic_auth().is_some(), "user:password@ in --prometheus"),
            (headers.contains_key(AUTHORIZATION), "--header"),
        ];
        if let Some((_, rival)) = rivals.iter().find(|(is_given, _)| *is_given) {
            bail!("--sigv4-region and {rival} both set the Authorization header; give only one of them");
        }
        let signer = Signer::from_environment(AMAZON_SERVICE, region);
        signer.map(Some).map_err(|problem| anyhow!("--sigv4-region {problem}"))
    }

    fn matchers(&self) -> Result<Vec<LabelMatcher>> {
        let mut matchers = Vec::new();
        for text in &self.matches {
            matchers.extend(matcher::parse(text).map_err(|problem| anyhow!("--match: {problem}"))?);
        }
        let bytes: usize = matchers.iter().map(|matcher| matcher.to_string().len()).sum();
        ensure!(
            bytes <= MAX_MATCHER_BYTES,
            "--match is over {MAX_MATCHER_BYTES} bytes; use a shorter regular expression"
        );
        Ok(matchers)
    }
}
