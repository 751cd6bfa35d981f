//! Accepts connections and speaks HTTP/1 on them.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::{AUTHORIZATION, CONNECTION, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::connections::{Connection, Connections};
use super::responses;
use super::routes::Routes;
use super::security::{Security, SecurityPolicy};

const MAX_HEAD_BYTES: usize = 16 * 1024;
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(500);
const TIME_TO_FINISH_AFTER_STOP: Duration = Duration::from_secs(2);

/// What one listener answers, and to whom.
pub struct Service {
    pub routes: Routes,
    pub security: Security,
}

struct Listener {
    service: Service,
    connections: Connections,
    stopping: watch::Receiver<bool>,
}

/// Serves at most `capacity` connections at a time until `stopping` turns true.
pub async fn run(socket: TcpListener, capacity: usize, service: Service, stopping: watch::Receiver<bool>) {
    let listener = Arc::new(Listener { service, connections: Connections::new(capacity), stopping });
    let mut tasks = JoinSet::new();
    tokio::select! {
        () = listener.accept_forever(socket, &mut tasks) => {}
        () = listener.stopped() => {}
    }
    let drained = async { while tasks.join_next().await.is_some() {} };
    if tokio::time::timeout(TIME_TO_FINISH_AFTER_STOP, drained).await.is_err() {
        tracing::debug!("closing connections that did not finish in time");
    }
}

impl Listener {
    async fn accept_forever(self: &Arc<Self>, socket: TcpListener, tasks: &mut JoinSet<()>) {
        loop {
            let (stream, peer) = match socket.accept().await {
                Ok(accepted) => accepted,
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    tokio::time::sleep(ACCEPT_RETRY_DELAY).await;
                    continue;
                }
            };
            let connection = self.connections.admit(peer.ip()).await;
            // Finished tasks hold memory until they are joined.
            while tasks.try_join_next().is_some() {}
            let listener = self.clone();
            tasks.spawn(async move {
                tokio::select! {
                    ended = listener.serve_client(stream, &connection) => if let Err(error) = ended {
                        tracing::debug!(%peer, "connection ended: {error:#}");
                    },
                    () = connection.expired() => tracing::debug!(%peer, "closed a slow or idle connection"),
                }
            });
        }
    }

    async fn stopped(&self) {
        // An error means that the server is gone, which is a stop too.
        let _ = self.stopping.clone().wait_for(|stopping| *stopping).await;
    }

    async fn serve_client(&self, stream: TcpStream, connection: &Arc<Connection>) -> anyhow::Result<()> {
        let policy = self.service.security.current();
        match &policy.tls {
            // Boxed, so that plain connections do not carry the room for a TLS session.
            Some(tls) => {
                Box::pin(async { self.speak_http(tls.accept(stream).await?, connection, &policy).await }).await
            }
            None => self.speak_http(stream, connection, &policy).await,
        }
    }

    async fn speak_http(
        &self,
        stream: impl AsyncRead + AsyncWrite + Unpin,
        connection: &Arc<Connection>,
        policy_at_opening: &Arc<SecurityPolicy>,
    ) -> anyhow::Result<()> {
        let service = service_fn(|request| async move {
            let response = self.answer(request, connection, policy_at_opening).await;
            Ok::<_, Infallible>(response)
        });
        let http = http1::Builder::new()
            .max_buf_size(MAX_HEAD_BYTES)
            .max_header_size(MAX_HEAD_BYTES)
            // `Connection::expired` enforces every time limit, so hyper needs none.
            .header_read_timeout(None)
            // Lets `printf 'GET …' | nc` have its answer.
            .half_close(true)
            // Otherwise hyper may copy a shared page for each connection.
            .writev(true)
            .serve_connection(TokioIo::new(stream), service);
        tokio::pin!(http);
        tokio::select! {
            finished = http.as_mut() => return Ok(finished?),
            () = self.stopped() => http.as_mut().graceful_shutdown(),
        }
        Ok(http.await?)
    }

    async fn answer(
        &self,
        request: Request<Incoming>,
        connection: &Arc<Connection>,
        policy_at_opening: &Arc<SecurityPolicy>,
    ) -> Response<Full<Bytes>> {
        connection.begin_request();
        let (request, _) = request.into_parts();
        let policy = self.service.security.current();
        let is_admitted = policy.users.admit(request.headers.get(AUTHORIZATION), &connection.peer_turn).await;
        let mut response =
            if is_admitted { self.service.routes.answer(&request).await } else { responses::unauthorized() };
        response.headers_mut().extend(policy.headers.clone());
        if !Arc::ptr_eq(&policy, policy_at_opening) {
            // The configuration has changed. Closing makes the client shake hands again, under the new certificates.
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        response.map(|page| Full::new(self.connections.send(connection.clone(), page)))
    }
}
