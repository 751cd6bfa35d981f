//! Signs requests for an Amazon service, with Signature Version 4.

use std::time::SystemTime;

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::header::HeaderValue;
use reqwest::{Body, Request};

const ENCODED_IN_PARAMETERS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const CREDENTIALS_REMEDY: &str = "to take the credentials of a profile, an SSO session or a role, first run: \
    eval \"$(aws configure export-credentials --format env)\"";

#[derive(Debug, Clone)]
pub struct Signer {
    service: &'static str,
    region: String,
    credentials: Credentials,
}

impl Signer {
    /// The environment is the only source of credentials, so no metadata service is ever asked.
    /// The error completes a sentence that begins with the flag's name.
    pub fn from_environment(service: &'static str, region: &str) -> Result<Self, String> {
        if !region.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-')) {
            return Err("is not the name of a region; write it as us-east-1".to_owned());
        }
        let required = |name| variable(name)?.ok_or_else(|| format!("needs ${name}; {CREDENTIALS_REMEDY}"));
        let (key_id, secret) = (required("AWS_ACCESS_KEY_ID")?, required("AWS_SECRET_ACCESS_KEY")?);
        let credentials = Credentials::new(key_id, secret, variable("AWS_SESSION_TOKEN")?, None, "environment");
        Ok(Self { service, region: region.to_owned(), credentials })
    }

    /// A signature covers the time, the URL, the headers and the body, so this is the last step before each sending.
    pub(super) fn sign(&self, request: &mut Request) -> Result<(), Box<dyn std::error::Error>> {
        encode_parameters_as_signed(request.url_mut());
        let identity = self.credentials.clone().into();
        let params = SigningParams::builder()
            .identity(&identity)
            .region(&self.region)
            .name(self.service)
            .time(SystemTime::now())
            .settings(SigningSettings::default())
            .build()?;
        let headers = request.headers().iter().filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)));
        let body = SignableBody::Bytes(request.body().and_then(Body::as_bytes).unwrap_or_default());
        let signable = SignableRequest::new(request.method().as_str(), request.url().as_str(), headers, body)?;
        let (instructions, _signature) = sign(signable, &params.into())?.into_parts();
        for header in instructions.into_parts().0 {
            let mut value = HeaderValue::from_str(header.value())?;
            value.set_sensitive(header.sensitive());
            request.headers_mut().insert(header.name(), value);
        }
        Ok(())
    }
}

/// An empty variable counts as unset. One that was filled from a file often ends in a line break.
fn variable(name: &str) -> Result<Option<String>, String> {
    let value = std::env::var_os(name).unwrap_or_default().to_string_lossy().trim().to_owned();
    if !value.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(format!("cannot use ${name}, which has a space or a character that is not ASCII; set it again"));
    }
    Ok(Some(value).filter(|value| !value.is_empty()))
}

/// Signers disagree on what `+` and other unescaped signs in a URL mean, so none is sent.
fn encode_parameters_as_signed(url: &mut url::Url) {
    let encode = |text: &str| utf8_percent_encode(text, ENCODED_IN_PARAMETERS).to_string();
    let pairs: Vec<_> =
        url.query_pairs().map(|(name, value)| format!("{}={}", encode(&name), encode(&value))).collect();
    if !pairs.is_empty() {
        url.set_query(Some(&pairs.join("&")));
    }
}
