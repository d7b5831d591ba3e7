//! A real HTTP server on loopback that answers from a closure, and remembers what it was asked.

use std::convert::Infallible;
use std::fmt;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{HeaderMap, Method, Request};
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpSocket};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::{Reply, ReplyExt, html, page, text};

/// The path behind a page's `api(ms)`. Every origin answers it by itself.
pub(super) const API: &str = "/_api";

/// A running origin. It displays as its URL, with no trailing slash.
pub struct Origin {
    /// Bound but not listening, so that no other test takes the port while the origin is stopped.
    reservation: TcpSocket,
    site: Arc<Site>,
    stop: CancellationToken,
    tasks: TaskTracker,
}

struct Site {
    handler: Box<dyn Fn(Request<Incoming>) -> BoxFuture<'static, Reply> + Send + Sync>,
    seen: Mutex<Vec<Seen>>,
}

/// The head of a request that reached an origin.
#[derive(Clone, Debug)]
pub struct Seen {
    pub method: Method,
    /// The path and query, as sent.
    pub target: String,
    pub headers: HeaderMap,
    /// The same for all requests of one connection.
    pub peer: SocketAddr,
}

impl Seen {
    /// The first value of a header.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }
}

impl Origin {
    /// Starts an origin with an async handler.
    pub fn start<F>(handler: impl Fn(Request<Incoming>) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Reply> + Send + 'static,
    {
        let handler = Box::new(move |request| handler(request).boxed());
        let mut origin = Self {
            reservation: bind(([127, 0, 0, 1], 0).into()),
            site: Arc::new(Site { handler, seen: Mutex::default() }),
            stop: CancellationToken::new(),
            tasks: TaskTracker::new(),
        };
        origin.restart();
        origin
    }

    /// Starts an origin whose handler has nothing to wait for.
    pub fn answering(handler: impl Fn(Request<Incoming>) -> Reply + Send + Sync + 'static) -> Self {
        Self::start(move |request| std::future::ready(handler(request)))
    }

    /// Starts an origin that has the same HTML at every path.
    pub fn serving(shell: impl Into<Bytes>) -> Self {
        let shell = shell.into();
        Self::answering(move |_| html(shell.clone()))
    }

    /// Starts an origin whose one script may be cached, and shows the edition last sent, from `first` on.
    pub fn with_cached_script() -> (Self, watch::Sender<&'static str>) {
        let (edition, current) = watch::channel("first");
        let origin = Self::answering(move |request| match request.uri().path() {
            "/app.js" => text(format!("show('{}')", *current.borrow()))
                .with_header("content-type", "text/javascript")
                .with_header("cache-control", "max-age=3600"),
            _ => html(page("") + "<script src=/app.js></script>"),
        });
        (origin, edition)
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.reservation.local_addr().unwrap()
    }

    /// Every request so far, oldest first.
    pub fn requests(&self) -> Vec<Seen> {
        self.site.seen.lock().unwrap().clone()
    }

    /// The latest request.
    #[track_caller]
    pub fn last(&self) -> Seen {
        self.requests().pop().expect("no request reached the origin")
    }

    /// How many requests asked for `path`, with any query.
    pub fn count(&self, path: &str) -> usize {
        self.requests().iter().filter(|seen| seen.target.split('?').next() == Some(path)).count()
    }

    /// Closes the listener and its connections. New connections are refused.
    pub async fn stop(&mut self) {
        self.stop.cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }

    /// Listens again on the same port, after [`Self::stop`].
    pub fn restart(&mut self) {
        self.stop = CancellationToken::new();
        let listener = bind(self.address()).listen(1024).unwrap();
        let accepting = accept(listener, self.site.clone(), self.stop.clone(), self.tasks.clone());
        self.tasks.spawn(self.stop.clone().run_until_cancelled_owned(accepting));
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "http://{}", self.address())
    }
}

impl Drop for Origin {
    fn drop(&mut self) {
        self.stop.cancel();
    }
}

impl Site {
    async fn answer(self: Arc<Self>, request: Request<Incoming>, peer: SocketAddr) -> Reply {
        self.seen.lock().unwrap().push(Seen {
            method: request.method().clone(),
            target: request.uri().to_string(),
            headers: request.headers().clone(),
            peer,
        });
        if request.uri().path() != API {
            return (self.handler)(request).await;
        }
        let delay = request.uri().query().unwrap().parse().unwrap();
        tokio::time::sleep(Duration::from_millis(delay)).await;
        text("data")
    }
}

pub(super) fn bind(address: SocketAddr) -> TcpSocket {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_reuseport(true).unwrap();
    socket.bind(address).unwrap();
    socket
}

async fn accept(listener: TcpListener, site: Arc<Site>, stop: CancellationToken, tasks: TaskTracker) {
    loop {
        let (socket, peer) = listener.accept().await.unwrap();
        socket.set_nodelay(true).ok();
        let site = site.clone();
        let service = service_fn(move |request| site.clone().answer(request, peer).map(Ok::<_, Infallible>));
        let connection = http1::Builder::new()
            .max_headers(1000)
            .serve_connection(TokioIo::new(socket), service)
            .with_upgrades();
        tasks.spawn(stop.clone().run_until_cancelled_owned(connection));
    }
}
