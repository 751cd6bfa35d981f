//! Renders a large page once for all the requests that arrive together.

use std::io::Write;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use flate2::Compression;
use flate2::write::GzEncoder;
use hyper::HeaderMap;
use hyper::header::ACCEPT_ENCODING;

/// A response body that several connections may be sending.
pub type SharedBody = Arc<Vec<u8>>;

/// Why a request gets no page.
#[derive(Debug, Clone)]
pub enum PageError {
    /// This site has no such page.
    NotFound,
    /// The page cannot be shown now, for this reason.
    Unavailable(String),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ContentEncoding {
    Identity,
    Gzip,
}

impl ContentEncoding {
    pub fn accepted_by(headers: &HeaderMap) -> Self {
        let values = headers.get_all(ACCEPT_ENCODING).iter().filter_map(|value| value.to_str().ok());
        let mut codings = values.flat_map(|value| value.split(','));
        if codings.any(accepts_gzip) { Self::Gzip } else { Self::Identity }
    }
}

/// Reads one item of `Accept-Encoding`, such as `gzip;q=0.5`. A weight of zero is a refusal.
fn accepts_gzip(coding: &str) -> bool {
    let (name, parameter) = coding.split_once(';').unwrap_or((coding, ""));
    let is_refused = parameter.split_once('=').is_some_and(|(_, weight)| weight.trim().parse() == Ok(0.0));
    name.trim().eq_ignore_ascii_case("gzip") && !is_refused
}

/// One rendering of a page, shared by the requests that were waiting for it.
#[derive(Default)]
struct PageBatch {
    plain: OnceLock<Result<SharedBody, PageError>>,
    gzipped: OnceLock<Result<SharedBody, PageError>>,
}

/// Not a cache: a request only ever gets a page that was rendered after it arrived.
#[derive(Default)]
pub struct PageBatcher {
    gathering: Mutex<Weak<PageBatch>>,
}

impl PageBatcher {
    pub async fn page(
        &self,
        encoding: ContentEncoding,
        render: impl FnOnce() -> Result<Vec<u8>, PageError>,
    ) -> Result<SharedBody, PageError> {
        let batch = self.join();
        // Yielding lets every other connection that has a request ready join the same batch.
        tokio::task::yield_now().await;
        let plain = batch.plain.get_or_init(|| render().map(Arc::new)).clone()?;
        match encoding {
            ContentEncoding::Identity => Ok(plain),
            ContentEncoding::Gzip => batch.gzipped.get_or_init(|| gzip(&plain)).clone(),
        }
    }

    /// The batch that has not been rendered yet, or else a new one.
    fn join(&self) -> Arc<PageBatch> {
        let mut gathering = self.gathering.lock().unwrap_or_else(PoisonError::into_inner);
        let batch = gathering.upgrade().filter(|batch| batch.plain.get().is_none()).unwrap_or_default();
        *gathering = Arc::downgrade(&batch);
        batch
    }
}

fn gzip(plain: &[u8]) -> Result<SharedBody, PageError> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    let compressed = encoder.write_all(plain).and_then(|()| encoder.finish());
    compressed.map(Arc::new).map_err(|error| PageError::Unavailable(error.to_string()))
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn gzip_is_used_only_when_accepted() {
        for (header, expected) in [
            ("gzip", ContentEncoding::Gzip),
            ("br, GZIP;q=0.5", ContentEncoding::Gzip),
            ("gzip; q=0.0, identity", ContentEncoding::Identity),
            ("zstd", ContentEncoding::Identity),
        ] {
            let headers = HeaderMap::from_iter([(ACCEPT_ENCODING, header.parse().unwrap())]);
            assert_eq!(ContentEncoding::accepted_by(&headers), expected, "{header}");
        }
    }

    #[tokio::test]
    async fn simultaneous_requests_share_a_page_and_later_ones_do_not() {
        let batcher = PageBatcher::default();
        let renders = Cell::new(0);
        let page = || batcher.page(ContentEncoding::Identity, || Ok(vec![renders.replace(renders.get() + 1)]));
        let (first, second) = tokio::join!(page(), page());
        let pages = [first, second, page().await].map(|page| page.unwrap()[0]);
        assert_eq!(pages, [0, 0, 1]);
    }
}
