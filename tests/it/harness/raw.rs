//! A bare socket, for tests that state the bytes on the wire.

use std::net::SocketAddr;

use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use super::within;

/// One TCP connection.
pub struct Raw(BufReader<TcpStream>);

impl Raw {
    /// Connects to `address`.
    pub async fn connect(address: SocketAddr) -> Self {
        let socket = TcpStream::connect(address).await.unwrap();
        socket.set_nodelay(true).unwrap();
        Self(BufReader::new(socket))
    }

    /// Writes `bytes`.
    pub async fn send(&mut self, bytes: impl AsRef<[u8]>) {
        within("the peer to read", self.0.write_all(bytes.as_ref())).await.unwrap();
    }

    /// Reads up to and including `end`, and no further.
    pub async fn read_until(&mut self, end: &str) -> String {
        let mut read = Vec::new();
        while !read.ends_with(end.as_bytes()) {
            match within(end, self.0.read_u8()).await {
                Ok(byte) => read.push(byte),
                Err(error) => panic!("{error} before {end:?}, after {:?}", String::from_utf8_lossy(&read)),
            }
        }
        String::from_utf8_lossy(&read).into_owned()
    }

    /// Reads until the peer closes or resets the connection.
    pub async fn read_to_end(&mut self) -> String {
        let mut read = Vec::new();
        within("the connection to close", self.0.read_to_end(&mut read)).await.ok();
        String::from_utf8_lossy(&read).into_owned()
    }
}
