//! A certificate for the tests that speak TLS.

use rustls::pki_types::CertificateDer;

/// A self-signed certificate for loopback, and its key, as PEM.
pub struct Identity {
    pub der: CertificateDer<'static>,
    pub cert: String,
    pub key: String,
}

impl Identity {
    /// Makes a new one.
    pub fn new() -> Self {
        let made = rcgen::generate_simple_self_signed(["localhost", "127.0.0.1"].map(String::from)).unwrap();
        let pem = |label, der: &[u8]| {
            let text = base64::Engine::encode(&base64::prelude::BASE64_STANDARD, der);
            format!("-----BEGIN {label}-----\n{text}\n-----END {label}-----\n")
        };
        Self {
            der: made.cert.der().clone(),
            cert: pem("CERTIFICATE", made.cert.der()),
            key: pem("PRIVATE KEY", &made.signing_key.serialize_der()),
        }
    }
}
