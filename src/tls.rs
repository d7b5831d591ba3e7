//! TLS on rustls: whom we trust as a client, and how we present ourselves as a server.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore, ServerConfig};
use tokio_rustls::TlsAcceptor;

/// Reading the system's store takes tens of milliseconds, and an http origin never needs it.
static SYSTEM_ROOTS: LazyLock<Arc<RootCertStore>> = LazyLock::new(|| {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    Arc::new(roots)
});

/// Trusts the system's roots and those in `extra`, or nobody unless `secure`.
pub fn client_config(secure: bool, extra: Option<&Path>) -> Result<ClientConfig, String> {
    let mut roots = if secure { Arc::clone(&SYSTEM_ROOTS) } else { Arc::new(RootCertStore::empty()) };
    if let Some(path) = extra.filter(|_| secure) {
        add(Arc::make_mut(&mut roots), path).map_err(|why| format!("{}: {why}", path.display()))?;
    }
    let builder = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
    Ok(builder.map_err(|error| error.to_string())?.with_root_certificates(roots).with_no_client_auth())
}

/// Serves HTTP/2 and HTTP/1.1 under this certificate chain.
pub fn acceptor(
    chain: Vec<CertificateDer<'static>>,
    key: PrivateKeyDer<'static>,
) -> Result<TlsAcceptor, rustls::Error> {
    let builder = ServerConfig::builder_with_provider(provider()).with_safe_default_protocol_versions()?;
    let mut config = builder.with_no_client_auth().with_single_cert(chain, key)?;
    config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    Ok(Arc::new(config).into())
}

#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but is far quicker to build")]
fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

fn add(roots: &mut RootCertStore, path: &Path) -> Result<(), String> {
    let certificates = CertificateDer::pem_file_iter(path)
        .and_then(Iterator::collect::<Result<Vec<_>, _>>)
        .map_err(|error| error.to_string())?;
    match roots.add_parsable_certificates(certificates) {
        (0, _) => Err("it holds no certificate".to_owned()),
        _ => Ok(()),
    }
}
