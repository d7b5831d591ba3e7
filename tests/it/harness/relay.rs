//! A TCP relay on loopback, to cut one client off from a server that others still reach.

use std::net::SocketAddr;

use tokio::io::copy_bidirectional;
use tokio::net::{TcpSocket, TcpStream};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::origin::bind;

/// The relay. It refuses connections until [`Relay::open`].
pub struct Relay {
    /// Bound but not listening, so that no other test takes the port while the relay is cut.
    reservation: TcpSocket,
    target: SocketAddr,
    stop: CancellationToken,
    tasks: TaskTracker,
}

impl Relay {
    /// A relay to `target` that is not open yet.
    pub fn to(target: SocketAddr) -> Self {
        let reservation = bind(([127, 0, 0, 1], 0).into());
        Self { reservation, target, stop: CancellationToken::new(), tasks: TaskTracker::new() }
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.reservation.local_addr().unwrap()
    }

    /// Relays every connection from now on.
    pub fn open(&mut self) {
        self.stop = CancellationToken::new();
        let listener = bind(self.address()).listen(128).unwrap();
        let (target, stop, tasks) = (self.target, self.stop.clone(), self.tasks.clone());
        self.tasks.spawn(self.stop.clone().run_until_cancelled_owned(async move {
            while let Ok((mut near, _)) = listener.accept().await {
                tasks.spawn(stop.clone().run_until_cancelled_owned(async move {
                    copy_bidirectional(&mut near, &mut TcpStream::connect(target).await?).await
                }));
            }
        }));
    }

    /// Closes its connections, and refuses new ones.
    pub async fn cut(&mut self) {
        self.stop.cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }
}
