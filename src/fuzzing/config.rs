//! Flag values, the web configuration file, and the header that is checked against it.

use hyper::header::HeaderValue;

use crate::http::Url;
use crate::http::server::security::SecurityPolicy;
use crate::http::server::security::file::WebConfig;
use crate::http::server::security::passwords::basic_credentials;
use crate::http::server::{ListenAddress, TelemetryPath};
use crate::model::Quantity;

/// The parsers are small, so each is given every input.
pub fn config(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    if let Ok(quantity) = text.parse::<Quantity>() {
        assert_eq!(quantity.to_decimal().parse::<Quantity>(), Ok(quantity));
        assert_eq!(quantity.to_bytes().parse::<Quantity>(), Ok(quantity));
    }
    if let Ok(address) = text.parse::<ListenAddress>() {
        assert_eq!(address.to_string().parse::<ListenAddress>(), Ok(address));
    }
    if let Ok(url) = Url::with_parameters(&text) {
        assert!(!url.to_string().contains(['@', '?']), "{url} shows its credentials");
        _ = url.join("/api/v1/query");
    }
    _ = text.parse::<TelemetryPath>();
    if let Ok(header) = HeaderValue::from_bytes(data) {
        _ = basic_credentials(&header);
    }
    // Not `WebConfig::read`, which opens the certificates that the file names.
    if let Ok(web) = WebConfig::parse(&text) {
        _ = SecurityPolicy::new(&web);
    }
}
