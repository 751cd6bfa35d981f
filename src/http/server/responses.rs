//! The kinds of response that the server gives, with their headers.

use std::sync::Arc;

use hyper::header::{ALLOW, CONTENT_ENCODING, CONTENT_TYPE, HeaderName, HeaderValue, VARY, WWW_AUTHENTICATE};
use hyper::{Response, StatusCode};

use super::pages::{ContentEncoding, PageError, SharedBody};

pub fn unauthorized() -> Response<SharedBody> {
    let response = plain_text(StatusCode::UNAUTHORIZED, "a valid user name and password are required");
    with_header(response, WWW_AUTHENTICATE, "Basic realm=\"throttlescope\", charset=\"UTF-8\"")
}

pub fn method_not_allowed() -> Response<SharedBody> {
    let response = plain_text(StatusCode::METHOD_NOT_ALLOWED, "only GET and HEAD are allowed");
    with_header(response, ALLOW, "GET, HEAD")
}

pub fn not_found() -> Response<SharedBody> {
    plain_text(StatusCode::NOT_FOUND, "no such page")
}

/// The answer to a health or readiness probe.
pub fn probe(state: Result<(), String>) -> Response<SharedBody> {
    match state {
        Ok(()) => plain_text(StatusCode::OK, "ok"),
        Err(reason) => plain_text(StatusCode::SERVICE_UNAVAILABLE, &reason),
    }
}

/// The metrics or the snapshot, whose body is already in `encoding`.
pub fn data(
    page: Result<SharedBody, PageError>,
    content_type: &'static str,
    encoding: ContentEncoding,
) -> Response<SharedBody> {
    let body = match page {
        Ok(body) => body,
        Err(PageError::NotFound) => return not_found(),
        Err(PageError::Unavailable(reason)) => return plain_text(StatusCode::SERVICE_UNAVAILABLE, &reason),
    };
    let response = with_header(Response::new(body), CONTENT_TYPE, content_type);
    let response = with_header(response, VARY, "Accept-Encoding");
    match encoding {
        ContentEncoding::Identity => response,
        ContentEncoding::Gzip => with_header(response, CONTENT_ENCODING, "gzip"),
    }
}

pub fn html(page: String) -> Response<SharedBody> {
    with_header(Response::new(Arc::new(page.into_bytes())), CONTENT_TYPE, "text/html; charset=utf-8")
}

fn plain_text(status: StatusCode, line: &str) -> Response<SharedBody> {
    let mut response = Response::new(Arc::new(format!("{line}\n").into_bytes()));
    *response.status_mut() = status;
    with_header(response, CONTENT_TYPE, "text/plain; charset=utf-8")
}

fn with_header(mut response: Response<SharedBody>, name: HeaderName, value: &'static str) -> Response<SharedBody> {
    response.headers_mut().insert(name, HeaderValue::from_static(value));
    response
}
