//! Certificates made afresh for each test.

use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, SanType};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore, SupportedProtocolVersion};

pub struct Authority(CertifiedIssuer<'static, KeyPair>);

/// Both in PEM.
pub struct Identity {
    pub cert: String,
    pub key: String,
}

impl Authority {
    pub fn new() -> Self {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, "test authority");
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    pub fn pem(&self) -> String {
        self.0.pem()
    }

    /// `name` is a DNS name, an IP address or a URI.
    pub fn issue(&self, name: &str) -> Identity {
        let mut params = CertificateParams::new([name.to_owned()]).unwrap();
        if name.contains("://") {
            params.subject_alt_names = vec![SanType::URI(name.try_into().unwrap())];
        }
        let key = KeyPair::generate().unwrap();
        Identity { cert: params.signed_by(&key, &self.0).unwrap().pem(), key: key.serialize_pem() }
    }

    /// A client that trusts this authority alone.
    pub fn client(&self, identity: Option<&Identity>) -> Arc<ClientConfig> {
        self.client_with_versions(identity, rustls::ALL_VERSIONS)
    }

    pub fn client_with_versions(
        &self,
        identity: Option<&Identity>,
        versions: &[&'static SupportedProtocolVersion],
    ) -> Arc<ClientConfig> {
        let mut roots = RootCertStore::empty();
        roots.add(self.0.der().clone()).unwrap();
        #[expect(deprecated, reason = "so is naming ring, the only provider in this build")]
        let builder = ClientConfig::builder_with_protocol_versions(versions).with_root_certificates(roots);
        let Some(Identity { cert, key }) = identity else { return Arc::new(builder.with_no_client_auth()) };
        let chain = vec![CertificateDer::from_pem_slice(cert.as_bytes()).unwrap()];
        Arc::new(builder.with_client_auth_cert(chain, PrivateKeyDer::from_pem_slice(key.as_bytes()).unwrap()).unwrap())
    }
}
