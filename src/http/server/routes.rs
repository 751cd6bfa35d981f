//! Which page answers which path.

use std::str::FromStr;
use std::sync::Arc;

use hyper::header::{ALLOW, CONTENT_ENCODING, CONTENT_TYPE, HeaderName, HeaderValue, VARY, WWW_AUTHENTICATE};
use hyper::http::request::Parts;
use hyper::{Method, Response, StatusCode};

use super::Site;
use super::pages::{Batcher, Encoding, Page, Rendered};

const HEALTH: &str = "/healthz";
const READINESS: &str = "/readyz";
const SNAPSHOT: &str = "/api/v1/snapshot";
const PROMETHEUS_TEXT: &str = "text/plain; version=0.0.4; charset=utf-8";

/// The path of the metrics page. It needs no escaping in a URL or in HTML.
#[derive(Debug, Clone)]
pub struct TelemetryPath(String);

impl FromStr for TelemetryPath {
    type Err = &'static str;

    fn from_str(path: &str) -> Result<Self, Self::Err> {
        let plain = path.chars().all(|c| c.is_ascii_alphanumeric() || "/-._~".contains(c));
        if !plain || !path.starts_with('/') || path.starts_with("//") {
            Err("expected a path such as /metrics: a slash, then letters, digits and any of / - . _ ~")
        } else if [HEALTH, READINESS, SNAPSHOT].contains(&path) {
            Err("another page has this path")
        } else {
            Ok(Self(path.to_owned()))
        }
    }
}

pub struct Routes {
    site: Arc<dyn Site>,
    /// Absent on the listener for probes, which shows no data.
    telemetry_path: Option<TelemetryPath>,
    metrics: Batcher,
    snapshot: Batcher,
}

impl Routes {
    pub fn all(site: Arc<dyn Site>, telemetry_path: TelemetryPath) -> Self {
        Self { telemetry_path: Some(telemetry_path), ..Self::probes_only(site) }
    }

    pub fn probes_only(site: Arc<dyn Site>) -> Self {
        Self { site, telemetry_path: None, metrics: Batcher::default(), snapshot: Batcher::default() }
    }

    pub async fn answer(&self, request: &Parts) -> Response<Page> {
        if !matches!(request.method, Method::GET | Method::HEAD) {
            return with(text(StatusCode::METHOD_NOT_ALLOWED, "only GET and HEAD are allowed"), ALLOW, "GET, HEAD");
        }
        let encoding = Encoding::accepted_by(&request.headers);
        match (request.uri.path(), &self.telemetry_path) {
            (HEALTH, _) => probe(self.site.health()),
            (READINESS, _) => probe(self.site.readiness()),
            (path, Some(TelemetryPath(metrics))) if path == metrics => {
                data(self.metrics.page(encoding, || Some(self.site.metrics())).await, PROMETHEUS_TEXT, encoding)
            }
            (SNAPSHOT, Some(_)) => {
                data(self.snapshot.page(encoding, || self.site.snapshot()).await, "application/json", encoding)
            }
            ("/", Some(TelemetryPath(metrics))) => self.landing_page(metrics).await,
            _ => not_found(),
        }
    }

    async fn landing_page(&self, metrics: &str) -> Response<Page> {
        let has_snapshot = self.snapshot.page(Encoding::Identity, || self.site.snapshot()).await.is_some();
        let snapshot = has_snapshot.then_some((SNAPSHOT, "Latest sample as JSON"));
        let pages = [Some((metrics, "Metrics")), snapshot, Some((HEALTH, "Health")), Some((READINESS, "Readiness"))];
        // Relative links keep working behind a proxy that adds a prefix, as `kubectl proxy` does.
        let link = |(path, name)| format!("<li><a href=\".{path}\">{name}</a></li>\n");
        let links: String = pages.into_iter().flatten().map(link).collect();
        let title = self.site.title().replace('&', "&amp;").replace('<', "&lt;");
        let html = format!(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>{title}</title>\n\
             <h1>{title}</h1>\n<p>{}. Version {}.</p>\n<ul>\n{links}</ul>\n</html>\n",
            env!("CARGO_PKG_DESCRIPTION"),
            env!("CARGO_PKG_VERSION"),
        );
        with(Response::new(Arc::new(html.into_bytes())), CONTENT_TYPE, "text/html; charset=utf-8")
    }
}

pub fn unauthorized() -> Response<Page> {
    let response = text(StatusCode::UNAUTHORIZED, "a valid user name and password are required");
    with(response, WWW_AUTHENTICATE, "Basic realm=\"throttlescope\", charset=\"UTF-8\"")
}

fn not_found() -> Response<Page> {
    text(StatusCode::NOT_FOUND, "no such page")
}

fn probe(state: Result<(), String>) -> Response<Page> {
    match state {
        Ok(()) => text(StatusCode::OK, "ok"),
        Err(reason) => text(StatusCode::SERVICE_UNAVAILABLE, &reason),
    }
}

fn data(page: Rendered<Page>, content_type: &'static str, encoding: Encoding) -> Response<Page> {
    let response = match page {
        None => return not_found(),
        Some(Err(reason)) => return text(StatusCode::SERVICE_UNAVAILABLE, &reason),
        Some(Ok(page)) => with(with(Response::new(page), CONTENT_TYPE, content_type), VARY, "Accept-Encoding"),
    };
    match encoding {
        Encoding::Identity => response,
        Encoding::Gzip => with(response, CONTENT_ENCODING, "gzip"),
    }
}

fn text(status: StatusCode, line: &str) -> Response<Page> {
    let mut response = Response::new(Arc::new(format!("{line}\n").into_bytes()));
    *response.status_mut() = status;
    with(response, CONTENT_TYPE, "text/plain; charset=utf-8")
}

fn with(mut response: Response<Page>, name: HeaderName, value: &'static str) -> Response<Page> {
    response.headers_mut().insert(name, HeaderValue::from_static(value));
    response
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Stalled;

    impl Site for Stalled {
        fn title(&self) -> &str {
            "<b>stalled"
        }
        fn metrics(&self) -> Result<Vec<u8>, String> {
            Err("no recent sample".into())
        }
        fn health(&self) -> Result<(), String> {
            Err("the sampler hangs".into())
        }
        fn readiness(&self) -> Result<(), String> {
            Ok(())
        }
    }

    async fn get(path: &str) -> (u16, String) {
        let routes = Routes::all(Arc::new(Stalled), "/metrics".parse().unwrap());
        let (request, ()) = hyper::Request::get(path).body(()).unwrap().into_parts();
        let response = routes.answer(&request).await;
        (response.status().as_u16(), String::from_utf8(response.body().to_vec()).unwrap())
    }

    #[tokio::test]
    async fn a_failure_is_a_503_with_its_reason() {
        assert_eq!(get("/metrics?x=1").await, (503, "no recent sample\n".into()));
        assert_eq!(get("/healthz").await, (503, "the sampler hangs\n".into()));
        assert_eq!(get("/readyz").await, (200, "ok\n".into()));
    }

    #[tokio::test]
    async fn a_site_without_a_snapshot_neither_serves_nor_links_one() {
        assert_eq!(get(SNAPSHOT).await.0, 404);
        let (_, html) = get("/").await;
        assert!(html.contains("<h1>&lt;b>stalled</h1>") && !html.contains(SNAPSHOT), "{html}");
    }

    #[test]
    fn a_telemetry_path_is_plain_and_free() {
        for path in ["metrics", "", "/a b", "/\"><script>", "//host", "/healthz"] {
            assert!(path.parse::<TelemetryPath>().is_err(), "{path}");
        }
    }
}
