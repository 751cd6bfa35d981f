//! What a request holds that no message may show, because a server may repeat it in its reply.

use std::cmp::Reverse;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Request;
use reqwest::header::HeaderMap;
use url::form_urlencoded;

/// Hiding anything shorter would only garble a message.
const SHORTEST_SECRET_BYTES: usize = 4;

/// It has no `Debug`, so that it cannot be logged.
pub struct Secrets(Vec<String>);

impl Secrets {
    pub fn in_request(request: &Request) -> Self {
        let mut secrets = in_headers(request.headers());
        secrets.extend(in_parameters(request.url().query().unwrap_or_default()));
        secrets.retain(|secret| secret.len() >= SHORTEST_SECRET_BYTES && !["true", "false"].contains(&secret.as_str()));
        // Some servers write JSON with their slashes escaped.
        secrets.extend(secrets.clone().iter().map(|secret| secret.replace('/', "\\/")));
        // One secret may hold another, and hiding the inner one first would leave the rest of it.
        secrets.sort_by_key(|secret| Reverse(secret.len()));
        Self(secrets)
    }

    pub fn hide(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "…"))
    }
}

/// The last word of each header that may hold a secret, and the password within basic credentials.
fn in_headers(headers: &HeaderMap) -> Vec<String> {
    let values = headers.values().filter(|value| value.is_sensitive()).filter_map(|value| value.to_str().ok());
    let words: Vec<String> = values.filter_map(|value| value.split(' ').next_back()).map(str::to_owned).collect();
    let password = |word: &String| {
        let decoded = String::from_utf8(BASE64_STANDARD.decode(word).ok()?).ok()?;
        Some(decoded.split_once(':')?.1.to_owned())
    };
    let passwords: Vec<_> = words.iter().filter_map(password).collect();
    [words, passwords].concat()
}

/// Each value as it is sent and as the server reads it. A parameter with no `=` counts as a value.
fn in_parameters(query: &str) -> impl Iterator<Item = String> {
    let as_sent = query.split('&').map(|pair| pair.split_once('=').map_or(pair, |(_, value)| value).to_owned());
    as_sent.chain(form_urlencoded::parse(query.as_bytes()).map(|(_, value)| value.into_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_hidden_with_its_slashes_escaped_too_and_a_switch_is_not() {
        let url = "http://localhost/?token=ab/cd&dedup=true".parse().unwrap();
        let secrets = Secrets::in_request(&Request::new(reqwest::Method::POST, url));
        assert_eq!(secrets.hide(r"ab/cd, ab\/cd, dedup=true"), "…, …, dedup=true");
    }
}
