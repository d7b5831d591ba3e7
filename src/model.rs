//! Plain values and pure functions, which any other folder may use.

pub mod address;
mod client;
pub mod crawler;
mod device;
mod directives;
pub mod duration;
pub mod finding;
pub mod fragment;
mod key;
pub mod llms_txt;
pub mod pattern;
pub mod snapshot;
mod token;
pub mod unix;

pub use self::client::Client;
pub use self::device::Device;
pub use self::directives::Directives;
pub use self::fragment::{HashPrefix, Page, Site, is_web};
pub use self::key::Key;
pub use self::pattern::Pattern;
pub use self::snapshot::{Cause, Fingerprint, Freshness, Lifetimes, Problem, Sign, SignKind, Snapshot};
pub use self::token::Token;
