//! The `[proxy]`, `[tls]`, `[cache]`, `[snapshot]` and `[log]` sections.

use std::{path::PathBuf, time::Duration};

use ipnet::IpNet;
use tracing::Level;

use super::{
    address, file,
    parse::{self, boolean, duration, one_of, size, timeout},
    reader::Reader,
    redis::Redis,
};

/// How requests pass through to the origin.
#[derive(Clone, Debug, PartialEq)]
pub struct Proxy {
    pub host_header: HostHeader,
    pub trusted_proxies: Vec<IpNet>,
    pub connect_timeout: Duration,
    pub response_timeout: Duration,
    pub idle_timeout: Duration,
    pub drain_timeout: Duration,
    pub origin_ca: Option<PathBuf>,
}

/// Which `Host` the origin sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostHeader {
    /// The client's for an http origin, and the origin's own for an https one.
    Auto,
    Preserve,
    Origin,
}

impl Proxy {
    pub(super) fn read(reader: &mut Reader) -> Self {
        let hosts =
            [("auto", HostHeader::Auto), ("preserve", HostHeader::Preserve), ("origin", HostHeader::Origin)];
        Self {
            host_header: reader.get("proxy.host_header", "auto", one_of(hosts)),
            trusted_proxies: reader.list("proxy.trusted_proxies", "", address::networks).concat(),
            connect_timeout: reader.get("proxy.connect_timeout", "5s", timeout),
            response_timeout: reader.get("proxy.response_timeout", "60s", timeout),
            idle_timeout: reader.get("proxy.idle_timeout", "75s", timeout),
            drain_timeout: reader.get("proxy.drain_timeout", "25s", timeout),
            origin_ca: reader.path("proxy.origin_ca", |path| file::read_text(&path).map(|_| path)),
        }
    }
}

/// The public listener's PEM files. They are not read here, so a command that does not listen needs no key.
#[derive(Clone, Debug, PartialEq)]
pub struct Tls {
    pub cert: PathBuf,
    pub key: PathBuf,
}

impl Tls {
    pub(super) fn read(reader: &mut Reader) -> Option<Self> {
        if reader.is_set("tls.cert") || reader.is_set("tls.key") {
            reader.require("tls.cert", "give the certificate that goes with tls.key, or remove that");
            reader.require("tls.key", "give the private key that goes with tls.cert, or remove that");
        }
        let (cert, key) = (reader.path("tls.cert", Ok), reader.path("tls.key", Ok));
        Some(Self { cert: cert?, key: key? })
    }
}

/// How long snapshots are kept, where no rule says otherwise, and in how much room.
#[derive(Clone, Debug, PartialEq)]
pub struct Cache {
    pub ttl: Duration,
    pub stale_while_revalidate: Duration,
    pub stale_if_error: Duration,
    pub error_ttl: Duration,
    pub max_memory: u64,
    pub dir: Option<PathBuf>,
    pub max_disk: u64,
    pub redis: Option<Redis>,
}

impl Cache {
    pub(super) fn read(reader: &mut Reader) -> Self {
        Self {
            ttl: reader.get("cache.ttl", "1h", duration),
            stale_while_revalidate: reader.get("cache.stale_while_revalidate", "10m", duration),
            stale_if_error: reader.get("cache.stale_if_error", "7d", duration),
            error_ttl: reader.get("cache.error_ttl", "1m", duration),
            max_memory: reader.get("cache.max_memory", "256MiB", size),
            dir: reader.path("cache.dir", Ok),
            max_disk: reader.get("cache.max_disk", "2GiB", size),
            redis: reader.secret("cache.redis", Redis::parse),
        }
    }
}

/// What is added to a snapshot, and what is taken out.
#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    pub notice: Notice,
    pub remove: Vec<String>,
}

/// The line that sends a person on an ugly URL to the pretty one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Notice {
    Off,
    Default,
    Text(String),
}

impl Snapshot {
    pub(super) fn read(reader: &mut Reader) -> Self {
        Self {
            notice: reader.get("snapshot.notice", "true", notice),
            remove: reader.list("snapshot.remove", "", parse::text),
        }
    }
}

fn notice(text: &str) -> Result<Notice, String> {
    match boolean(text) {
        Ok(true) => Ok(Notice::Default),
        Ok(false) => Ok(Notice::Off),
        Err(_) if text.is_empty() => Ok(Notice::Off),
        Err(_) => Ok(Notice::Text(text.to_owned())),
    }
}

/// What is logged, and how.
#[derive(Clone, Debug, PartialEq)]
pub struct Log {
    pub level: Level,
    pub format: LogFormat,
    pub access: bool,
}

/// The form of a log line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogFormat {
    Text,
    Json,
}

impl Log {
    pub(super) fn read(reader: &mut Reader) -> Self {
        let levels = [Level::ERROR, Level::WARN, Level::INFO, Level::DEBUG, Level::TRACE];
        let formats = [("text", LogFormat::Text), ("json", LogFormat::Json)];
        Self {
            level: reader.get("log.level", "info", one_of(levels.map(|level| (level.as_str(), level)))),
            format: reader.get("log.format", "text", one_of(formats)),
            access: reader.get("log.access", "false", boolean),
        }
    }
}
