//! Renders a large page once for all the requests that arrive together.

use std::io::Write;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use flate2::Compression;
use flate2::write::GzEncoder;
use hyper::HeaderMap;
use hyper::header::ACCEPT_ENCODING;

/// A response body that several connections may be sending.
pub type Page = Arc<Vec<u8>>;

/// `None` when there is no such page; `Err` with the reason when it is unavailable.
pub type Rendered<T> = Option<Result<T, String>>;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Encoding {
    Identity,
    Gzip,
}

impl Encoding {
    pub fn accepted_by(headers: &HeaderMap) -> Self {
        let values = headers.get_all(ACCEPT_ENCODING).iter().filter_map(|value| value.to_str().ok());
        let gzip = values.flat_map(|value| value.split(',')).any(|coding| {
            let (name, weight) = coding.split_once(';').unwrap_or((coding, ""));
            let refused = weight.split_once('=').is_some_and(|(_, q)| q.trim().parse() == Ok(0.0));
            name.trim().eq_ignore_ascii_case("gzip") && !refused
        });
        if gzip { Self::Gzip } else { Self::Identity }
    }
}

#[derive(Default)]
struct Batch {
    plain: OnceLock<Rendered<Page>>,
    gzipped: OnceLock<Result<Page, String>>,
}

/// Not a cache: a request only ever gets a page that was rendered after it arrived.
#[derive(Default)]
pub struct Batcher {
    gathering: Mutex<Weak<Batch>>,
}

impl Batcher {
    pub async fn page(&self, encoding: Encoding, render: impl FnOnce() -> Rendered<Vec<u8>>) -> Rendered<Page> {
        let batch = self.join();
        // Every other connection that has a request ready joins now.
        tokio::task::yield_now().await;
        let plain = batch.plain.get_or_init(|| render().map(|page| page.map(Arc::new))).clone()?;
        Some(match encoding {
            Encoding::Identity => plain,
            Encoding::Gzip => plain.and_then(|plain| batch.gzipped.get_or_init(|| gzip(&plain)).clone()),
        })
    }

    fn join(&self) -> Arc<Batch> {
        let mut gathering = self.gathering.lock().unwrap_or_else(PoisonError::into_inner);
        let batch = gathering.upgrade().filter(|batch| batch.plain.get().is_none()).unwrap_or_default();
        *gathering = Arc::downgrade(&batch);
        batch
    }
}

fn gzip(plain: &[u8]) -> Result<Page, String> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(plain).and_then(|()| encoder.finish()).map(Arc::new).map_err(|error| error.to_string())
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn gzip_is_used_only_when_accepted() {
        for (header, expected) in [
            ("gzip", Encoding::Gzip),
            ("br, GZIP;q=0.5", Encoding::Gzip),
            ("gzip; q=0.0, identity", Encoding::Identity),
            ("zstd", Encoding::Identity),
        ] {
            let headers = HeaderMap::from_iter([(ACCEPT_ENCODING, header.parse().unwrap())]);
            assert_eq!(Encoding::accepted_by(&headers), expected, "{header}");
        }
    }

    #[tokio::test]
    async fn simultaneous_requests_share_a_page_and_later_ones_do_not() {
        let batcher = Batcher::default();
        let renders = Cell::new(0);
        let page = || batcher.page(Encoding::Identity, || Some(Ok(vec![renders.replace(renders.get() + 1)])));
        let (first, second) = tokio::join!(page(), page());
        let pages = [first, second, page().await].map(|page| page.unwrap().unwrap()[0]);
        assert_eq!(pages, [0, 0, 1]);
    }
}
