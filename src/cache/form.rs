//! A snapshot as one kind of client gets it.

use std::borrow::Cow;
use std::time::Duration;

use bytes::Bytes;
use hyper::HeaderMap;

use crate::config::Notice;

/// A content coding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    Identity,
    Gzip,
    Brotli,
}

impl Encoding {
    pub(super) const ALL: [Self; 3] = [Self::Identity, Self::Gzip, Self::Brotli];
}

/// What a form depends on, beside its snapshot.
#[derive(Clone, Debug, PartialEq)]
pub struct Recipe<'a> {
    pub encoding: Encoding,
    pub notice: Cow<'a, Notice>,
    /// How long the snapshot is fresh, which the headers state.
    pub ttl: Duration,
}

impl Recipe<'_> {
    pub(super) fn to_static(&self) -> Recipe<'static> {
        Recipe { encoding: self.encoding, notice: Cow::Owned(self.notice.as_ref().clone()), ttl: self.ttl }
    }
}

/// The headers and body of an answer, ready to send.
#[derive(Debug)]
pub struct Form {
    pub headers: HeaderMap,
    pub body: Bytes,
}
