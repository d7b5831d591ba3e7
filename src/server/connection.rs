//! One client connection, from its first byte to its end.

use std::convert::Infallible;
use std::future::ready;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use futures_util::FutureExt;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode, Version};
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use tokio_util::sync::CancellationToken;

use super::socket::Socket;
use super::{Peer, limits};
use crate::body::Body;

/// How long an idle HTTP/2 client gets to acknowledge that the connection is ending.
const FAREWELL: Duration = Duration::from_millis(500);

pub type Protocols = auto::Builder<TokioExecutor>;

pub fn protocols() -> Protocols {
    let mut protocols = Protocols::new(TokioExecutor::new());
    protocols
        .http1()
        .title_case_headers(true)
        .header_read_timeout(None)
        .max_headers(limits::MAX_HEADERS)
        .max_buf_size(limits::HTTP1_BUFFER);
    protocols.http2().max_header_list_size(limits::HTTP2_HEADER_LIST);
    protocols
}

pub async fn serve<H, F>(
    socket: Socket,
    peer: Peer,
    protocols: Arc<Protocols>,
    idle_timeout: Duration,
    shutdown: CancellationToken,
    handler: H,
) where
    H: Fn(Request<Incoming>, Peer) -> F + Send + Sync + 'static,
    F: Future<Output = Response<Body>> + Send + 'static,
{
    let activity = socket.activity();
    let service = service_fn(|request: Request<Incoming>| {
        let in_flight = activity.request();
        let (version, method_is_connect) = (request.version(), request.method() == hyper::Method::CONNECT);
        let answer = match limits::refusal(&request) {
            Some(refusal) => ready(refusal).left_future(),
            None => handler(request, peer).right_future(),
        };
        answer.map(move |response| {
            let status = response.status();
            if status == StatusCode::SWITCHING_PROTOCOLS || (method_is_connect && status.is_success()) {
                in_flight.activity().upgraded.store(true, Relaxed);
            }
            // The guard moves into the body, so the request counts until its last byte.
            Ok::<_, Infallible>(response.map(|body| {
                body.map_err(move |error| {
                    in_flight.activity().cut_off.store(version == Version::HTTP_10, Relaxed);
                    error
                })
            }))
        })
    });

    let mut connection = pin!(protocols.serve_connection_with_upgrades(TokioIo::new(socket), service));
    let ended = tokio::select! {
        biased;
        ended = connection.as_mut() => Some(ended),
        () = shutdown.cancelled() => None,
        () = activity.idle(idle_timeout) => None,
    };
    let ended = match ended {
        Some(ended) => ended,
        None => {
            connection.as_mut().graceful_shutdown();
            let give_up = async {
                tokio::time::sleep(FAREWELL).await;
                activity.idle(if activity.owes_answer() { idle_timeout } else { FAREWELL }).await;
            };
            tokio::select! {
                ended = connection => ended,
                () = give_up => return,
            }
        }
    };
    if let Err(error) = ended {
        tracing::debug!(peer = %peer.address, "A connection ended early: {error}");
    }
}
