//! Which servers a client trusts, and the certificate that it shows them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SigningKey, SingleCertAndKey};
use rustls::{CertificateError, ClientConfig, InconsistentKeys, RootCertStore};

use super::Error;
use crate::text;

/// Two PEM files, or the same one twice.
#[derive(Debug, Clone)]
pub struct ClientCertificate {
    /// The client's own certificate, and then any intermediate ones.
    pub certificate_file: PathBuf,
    pub key_file: PathBuf,
}

/// Trusts the certificates in `ca_file` alone, or else the system's.
#[expect(deprecated, reason = "ring has no post-quantum key exchange, but it is the provider that kube brings")]
pub fn config(ca_file: Option<&Path>, client: Option<&ClientCertificate>) -> Result<ClientConfig, Error> {
    let roots = match ca_file {
        Some(path) => file_roots(path).map_err(|reason| Error::CaFile { path: path.to_owned(), reason })?,
        None => system_roots(),
    };
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder = ClientConfig::builder_with_provider(provider.clone())
        .with_safe_default_protocol_versions()
        .map_err(|error| Error::Setup(error.to_string()))?
        .with_root_certificates(roots);
    Ok(match client {
        Some(client) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(client.load(&provider)?))),
        None => builder.with_no_client_auth(),
    })
}

impl ClientCertificate {
    fn load(&self, provider: &CryptoProvider) -> Result<CertifiedKey, Error> {
        let bad_certificate = |reason| Error::ClientCertificateFile { path: self.certificate_file.clone(), reason };
        let bad_key = |problem| Error::ClientKeyFile { path: self.key_file.clone(), problem };
        let chain = certificates(&self.certificate_file).map_err(bad_certificate)?;
        let pair = CertifiedKey::new(chain, signing_key(&self.key_file, provider).map_err(bad_key)?);
        match pair.keys_match() {
            Err(rustls::Error::InconsistentKeys(InconsistentKeys::KeyMismatch)) => Err(bad_key(format!(
                "it is not the key of the first certificate in {}; give that certificate's own key",
                self.certificate_file.display()
            ))),
            Err(rustls::Error::InvalidCertificate(CertificateError::BadEncoding)) => {
                Err(bad_certificate("its first certificate is damaged".to_owned()))
            }
            // rustls cannot read X.509 version 1, which `openssl x509 -req` makes and servers accept.
            _ => Ok(pair),
        }
    }
}

/// The error holds its remedy. The PEM reader's own errors are dropped, because they quote the text.
fn signing_key(path: &Path, provider: &CryptoProvider) -> Result<Arc<dyn SigningKey>, String> {
    let pem = read_text(path).map_err(|reason| format!("{reason}; give a file with a PEM private key"))?;
    let key = PrivateKeyDer::from_pem_slice(pem.as_bytes()).map_err(|_| {
        if pem.contains("ENCRYPTED") {
            "it has a passphrase; make a copy without one, with `openssl pkey -in KEY -out COPY`"
        } else {
            "it holds no whole PEM private key; give the file with the line BEGIN PRIVATE KEY, or RSA or EC PRIVATE KEY"
        }
    })?;
    provider.key_provider.load_private_key(key).map_err(|_| {
        "it is damaged or of an unsupported kind; use RSA of 2048 to 4096 bits, P-256, P-384 or Ed25519".to_owned()
    })
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    let all: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(read_text(path)?.as_bytes()).collect();
    // The file may hold a key too, and the PEM reader's own errors quote the text.
    let all = all.map_err(|_| "it has a PEM section that is cut short or damaged")?;
    if all.is_empty() { Err("it holds no certificate".to_owned()) } else { Ok(all) }
}

/// Bytes that are not text do no harm outside the PEM sections, and make a section invalid.
fn read_text(path: &Path) -> Result<String, String> {
    Ok(text::decode(&std::fs::read(path).map_err(|error| error.to_string())?).text.into_owned())
}

fn file_roots(path: &Path) -> Result<RootCertStore, String> {
    let mut roots = RootCertStore::empty();
    for certificate in certificates(path)? {
        roots.add(certificate).map_err(|error| error.to_string())?;
    }
    Ok(roots)
}

/// An image without certificates is no error here: plain HTTP needs none.
fn system_roots() -> RootCertStore {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    roots
}
