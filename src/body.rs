//! The one body type that every handler answers with.

use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use http_body_util::{Either, Full};
use hyper::body::{Frame, Incoming, SizeHint};

/// Bytes in memory, or a stream from a peer. Neither is boxed.
#[derive(Debug)]
pub struct Body(Either<Incoming, Full<Bytes>>);

/// A body with nothing in it.
pub fn empty() -> Body {
    full(Bytes::new())
}

/// A body that is all in memory.
pub fn full(bytes: impl Into<Bytes>) -> Body {
    Body(Either::Right(Full::new(bytes.into())))
}

impl From<Incoming> for Body {
    fn from(incoming: Incoming) -> Self {
        Self(Either::Left(incoming))
    }
}

impl hyper::body::Body for Body {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Self::Error>>> {
        match &mut self.0 {
            Either::Left(incoming) => Pin::new(incoming).poll_frame(context),
            Either::Right(full) => Pin::new(full).poll_frame(context).map_err(|never| match never {}),
        }
    }

    fn is_end_stream(&self) -> bool {
        self.0.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.0.size_hint()
    }
}
