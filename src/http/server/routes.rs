//! Which page answers which path.

use std::str::FromStr;
use std::sync::Arc;

use hyper::http::request::Parts;
use hyper::{Method, Response};

use super::landing_page::PageLink;
use super::pages::{ContentEncoding, PageBatcher, PageError, SharedBody};
use super::{Site, landing_page, responses};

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
    metrics: PageBatcher,
    snapshot: PageBatcher,
}

impl Routes {
    pub fn all(site: Arc<dyn Site>, telemetry_path: TelemetryPath) -> Self {
        Self { telemetry_path: Some(telemetry_path), ..Self::probes_only(site) }
    }

    pub fn probes_only(site: Arc<dyn Site>) -> Self {
        Self { site, telemetry_path: None, metrics: PageBatcher::default(), snapshot: PageBatcher::default() }
    }

    pub async fn answer(&self, request: &Parts) -> Response<SharedBody> {
        if !matches!(request.method, Method::GET | Method::HEAD) {
            return responses::method_not_allowed();
        }
        let encoding = ContentEncoding::accepted_by(&request.headers);
        match (request.uri.path(), &self.telemetry_path) {
            (HEALTH, _) => responses::probe(self.site.health()),
            (READINESS, _) => responses::probe(self.site.readiness()),
            (path, Some(TelemetryPath(metrics_path))) if path == metrics_path => {
                responses::data(self.metrics_page(encoding).await, PROMETHEUS_TEXT, encoding)
            }
            (SNAPSHOT, Some(_)) => responses::data(self.snapshot_page(encoding).await, "application/json", encoding),
            ("/", Some(TelemetryPath(metrics_path))) => responses::html(self.landing_page(metrics_path)),
            _ => responses::not_found(),
        }
    }

    async fn metrics_page(&self, encoding: ContentEncoding) -> Result<SharedBody, PageError> {
        self.metrics.page(encoding, || Ok(self.site.metrics())).await
    }

    async fn snapshot_page(&self, encoding: ContentEncoding) -> Result<SharedBody, PageError> {
        let render = || match self.site.snapshot() {
            Some(json) => json.map_err(PageError::Unavailable),
            None => Err(PageError::NotFound),
        };
        self.snapshot.page(encoding, render).await
    }

    fn landing_page(&self, metrics_path: &str) -> String {
        let overview = self.site.overview();
        let health =
            self.site.health().and_then(|()| self.site.readiness()).err().unwrap_or_else(|| "ready".to_owned());
        let mut links = vec![PageLink { path: metrics_path, text: "Metrics" }];
        if overview.has_snapshot {
            links.push(PageLink { path: SNAPSHOT, text: "Latest sample as JSON" });
        }
        links.push(PageLink { path: HEALTH, text: "Health" });
        links.push(PageLink { path: READINESS, text: "Readiness" });
        landing_page::render(self.site.title(), &health, overview, &links)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Stalled;

    impl Site for Stalled {
        fn title(&self) -> &str {
            "<b>stalled"
        }
        fn metrics(&self) -> Vec<u8> {
            b"last_sample 1\n".to_vec()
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
    async fn a_failed_probe_is_a_503_with_its_reason() {
        assert_eq!(get("/metrics?x=1").await, (200, "last_sample 1\n".into()));
        assert_eq!(get("/healthz").await, (503, "the sampler hangs\n".into()));
        assert_eq!(get("/readyz").await, (200, "ok\n".into()));
    }

    #[tokio::test]
    async fn a_site_without_a_snapshot_neither_serves_nor_links_one() {
        assert_eq!(get(SNAPSHOT).await.0, 404);
        let (_, html) = get("/").await;
        // Only `<` has to be escaped. A browser reads `>` and `&gt;` alike.
        let html = html.replace("&gt;", ">");
        assert!(html.contains("<h1>&lt;b>stalled</h1>") && !html.contains(SNAPSHOT), "{html}");
    }

    #[test]
    fn a_telemetry_path_is_plain_and_free() {
        for path in ["metrics", "", "/a b", "/\"><script>", "//host", "/healthz"] {
            assert!(path.parse::<TelemetryPath>().is_err(), "{path}");
        }
    }
}
