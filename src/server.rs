//! Accepts connections, and hands each request on them to a handler.

mod activity;
mod connection;
mod limits;
mod shutdown;
mod socket;

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use hyper::body::Incoming;
use hyper::{Request, Response};
use socket2::{Domain, Socket, TcpKeepalive, Type};
use tokio::net::TcpListener;

pub use self::shutdown::Shutdown;
use crate::body::Body;
use crate::throttle::Throttle;

const BACKLOG: i32 = 4096;
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);
const WARNING_INTERVAL: Duration = Duration::from_secs(10);

/// Who sent a request.
#[derive(Clone, Copy, Debug)]
pub struct Peer {
    /// An IPv4 client has an IPv4 address here, on a dual-stack listener too.
    pub address: SocketAddr,
    pub tls: bool,
}

/// How a listener treats its connections.
#[derive(Clone, Debug)]
pub struct Options {
    /// How long a client may take over its next request head, or leave an answer unread. Default: 75 s.
    pub idle_timeout: Duration,
}

impl Default for Options {
    fn default() -> Self {
        Self { idle_timeout: Duration::from_secs(75) }
    }
}

/// Listens on `address`. `[::]` is every interface: IPv4, and IPv6 where the host has it.
pub fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    if address.ip() != Ipv6Addr::UNSPECIFIED {
        return listen(address);
    }
    match listen(address) {
        Err(error) if error.kind() != ErrorKind::AddrInUse => {
            listen((Ipv4Addr::UNSPECIFIED, address.port()).into())
        }
        result => result,
    }
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    if address.is_ipv6() {
        socket.set_only_v6(false)?;
    }
    socket.set_reuse_address(true)?;
    socket.set_nonblocking(true)?;
    // Accepted sockets inherit this. It is what ends a quiet tunnel or stream whose client has vanished.
    socket.set_tcp_keepalive(&TcpKeepalive::new().with_time(Duration::from_secs(60)))?;
    socket.bind(&address.into())?;
    socket.listen(BACKLOG)?;
    TcpListener::from_std(socket.into())
}

/// Serves HTTP/1 and HTTP/2 until `shutdown` begins. [`Shutdown::drain`] waits for what is still open.
pub async fn serve<H, F>(listener: TcpListener, options: Options, shutdown: Shutdown, handler: H)
where
    H: Fn(Request<Incoming>, Peer) -> F + Clone + Send + Sync + 'static,
    F: Future<Output = Response<Body>> + Send + 'static,
{
    let protocols = Arc::new(connection::protocols());
    let failures = Throttle::new(WARNING_INTERVAL);
    loop {
        let accepted = tokio::select! {
            biased;
            () = shutdown.begun() => return,
            accepted = listener.accept() => accepted,
        };
        match accepted {
            Ok((stream, address)) => {
                let address = SocketAddr::new(address.ip().to_canonical(), address.port());
                tokio::spawn(connection::serve(
                    socket::Socket::new(stream, shutdown.hold()),
                    Peer { address, tls: false },
                    Arc::clone(&protocols),
                    options.idle_timeout,
                    shutdown.signal(),
                    handler.clone(),
                ));
            }
            Err(error) if error.kind() == ErrorKind::ConnectionAborted => {}
            // Without descriptors the listener stays readable, so trying again at once would spin.
            Err(error) => {
                if failures.allows() {
                    tracing::warn!(
                        "Cannot accept a connection: {error}. Raise the limit on open files (ulimit -n)."
                    );
                }
                tokio::time::sleep(ACCEPT_PAUSE).await;
            }
        }
    }
}
