//! Which certificates we trust a server by.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};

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
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but is far quicker to build")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    Ok(builder.map_err(|error| error.to_string())?.with_root_certificates(roots).with_no_client_auth())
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
