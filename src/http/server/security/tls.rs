//! Turns `tls_server_config` into handshakes.

use std::net::IpAddr;
use std::sync::Arc;

use anyhow::{Context, anyhow, bail, ensure};
use rustls::crypto::CryptoProvider;
use rustls::crypto::ring::kx_group;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::ClientCertVerifier;
use rustls::version::{TLS12, TLS13};
use rustls::{RootCertStore, ServerConfig, SupportedProtocolVersion};
use tokio::net::TcpStream;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

use super::file::TlsConfig;

const REQUIRE_CERT: &str = "RequireAndVerifyClientCert";
const CERT_IF_GIVEN: &str = "VerifyClientCertIfGiven";
const KEY_PAIR_RULES: &str = "the certificate must be X.509 version 3, and the key the certificate's own \
    (RSA of 2048 bits or more, P-256, P-384 or Ed25519)";
/// The size of one TLS record. By default rustls would hold four for a client that does not read.
const SEND_BUFFER_BYTES: usize = 16 * 1024;

pub struct Tls {
    acceptor: TlsAcceptor,
    requires_client_certificate: bool,
    allowed_sans: Option<Vec<String>>,
}

impl Tls {
    pub fn new(config: &TlsConfig) -> anyhow::Result<Self> {
        let chain = certificates(config.cert.as_deref().context("set cert_file or cert")?).context("cert")?;
        let key = config.key.as_deref().context("set key_file or key")?;
        // The PEM reader's own errors quote the text.
        let key = PrivateKeyDer::from_pem_slice(key.as_bytes())
            .map_err(|_| anyhow!("key: expected a PEM private key that has no passphrase"))?;
        let provider = Arc::new(provider(config)?);
        let versions = versions(config)?;
        check_cipher_suites(config, &provider, &versions, &key)?;
        let verifier = client_verifier(config, &provider)?;
        let requires_client_certificate = verifier.client_auth_mandatory();
        if let Some(sans) = &config.client_allowed_sans {
            check_allowed_sans(sans, requires_client_certificate)?;
        }
        let mut server = ServerConfig::builder_with_provider(provider)
            .with_protocol_versions(&versions)?
            .with_client_cert_verifier(verifier)
            .with_single_cert(chain, key)
            .context(KEY_PAIR_RULES)?;
        server.ignore_client_order = config.prefer_server_cipher_suites.unwrap_or(true);
        server.alpn_protocols = vec![b"http/1.1".to_vec(), b"http/1.0".to_vec()];
        let allowed_sans = config.client_allowed_sans.clone();
        Ok(Self { acceptor: Arc::new(server).into(), requires_client_certificate, allowed_sans })
    }

    pub fn requires_client_certificate(&self) -> bool {
        self.requires_client_certificate
    }

    pub fn restricts_names(&self) -> bool {
        self.allowed_sans.is_some()
    }

    pub async fn accept(&self, stream: TcpStream) -> anyhow::Result<TlsStream<TcpStream>> {
        let mut stream = self.acceptor.accept(stream).await.context("TLS handshake")?;
        let (_socket, session) = stream.get_mut();
        session.set_buffer_limit(Some(SEND_BUFFER_BYTES));
        if let Some(allowed) = &self.allowed_sans {
            let leaf = session.peer_certificates().and_then(<[_]>::first).context("no client certificate")?;
            let leaf = webpki::EndEntityCert::try_from(leaf).map_err(|error| anyhow!("client certificate: {error}"))?;
            ensure!(allowed.iter().any(|san| has_san(&leaf, san)), "the client is not in client_allowed_sans");
        }
        Ok(stream)
    }
}

/// SANs are the subject alternative names in a certificate.
fn check_allowed_sans(sans: &[String], requires_client_certificate: bool) -> anyhow::Result<()> {
    ensure!(requires_client_certificate, "client_allowed_sans needs client_auth_type: {REQUIRE_CERT}");
    ensure!(!sans.is_empty(), "client_allowed_sans is empty and would admit nobody; fill or remove it");
    let has_email = sans.iter().any(|san| san.contains('@') && !san.contains(':'));
    ensure!(!has_email, "client_allowed_sans: e-mail addresses are not supported; use a DNS name, URI or IP");
    Ok(())
}

/// An exact match: a wildcard in the certificate stands only for itself.
fn has_san(certificate: &webpki::EndEntityCert<'_>, san: &str) -> bool {
    match san.parse::<IpAddr>() {
        Ok(ip) => certificate.verify_is_valid_for_subject_name(&ServerName::from(ip)).is_ok(),
        Err(_) => certificate.valid_dns_names().chain(certificate.valid_uri_names()).any(|name| name == san),
    }
}

fn certificates(pem: &str) -> anyhow::Result<Vec<CertificateDer<'static>>> {
    let parsed: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem.as_bytes()).collect();
    parsed.ok().filter(|all| !all.is_empty()).context("expected one or more PEM certificates")
}

fn client_verifier(config: &TlsConfig, provider: &Arc<CryptoProvider>) -> anyhow::Result<Arc<dyn ClientCertVerifier>> {
    let auth_type = config.client_auth_type.as_deref().unwrap_or_default();
    match auth_type {
        "" | "NoClientCert" => {
            ensure!(config.client_ca.is_none(), "a client CA has no effect without client_auth_type: {REQUIRE_CERT}");
            return Ok(WebPkiClientVerifier::no_client_auth());
        }
        REQUIRE_CERT | CERT_IF_GIVEN => {}
        _ => bail!(
            "client_auth_type {auth_type:?} is not supported; use {REQUIRE_CERT}, {CERT_IF_GIVEN} or NoClientCert"
        ),
    }
    let pem = config.client_ca.as_deref().with_context(|| format!("{auth_type} needs client_ca_file or client_ca"))?;
    let mut roots = RootCertStore::empty();
    for certificate in certificates(pem).context("client_ca")? {
        roots.add(certificate).context("client_ca")?;
    }
    let builder = WebPkiClientVerifier::builder_with_provider(Arc::new(roots), provider.clone());
    let builder = if auth_type == CERT_IF_GIVEN { builder.allow_unauthenticated() } else { builder };
    Ok(builder.build()?)
}

fn versions(config: &TlsConfig) -> anyhow::Result<Vec<&'static SupportedProtocolVersion>> {
    let oldest_first = [&TLS12, &TLS13];
    let indexes = [("TLS12".to_owned(), 0), ("TLS13".to_owned(), 1)];
    let min = choose("min_version", config.min_version.as_deref().unwrap_or("TLS12"), &indexes)?;
    let max = choose("max_version", config.max_version.as_deref().unwrap_or("TLS13"), &indexes)?;
    ensure!(min <= max, "min_version is above max_version");
    Ok(oldest_first[min..=max].to_vec())
}

/// The cipher suites and curves that the configuration allows.
fn provider(config: &TlsConfig) -> anyhow::Result<CryptoProvider> {
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but is the provider that kube is built with")]
    let mut provider = rustls::crypto::ring::default_provider();
    if let Some(names) = config.cipher_suites.as_ref().filter(|names| !names.is_empty()) {
        // As in Go, the list applies to TLS 1.2 alone.
        let tls12 = provider.cipher_suites.extract_if(.., |suite| suite.tls13().is_none());
        let known: Vec<_> = tls12.map(|suite| (format!("{:?}", suite.suite()), suite)).collect();
        for name in names {
            provider.cipher_suites.push(choose("cipher_suites", name, &known)?);
        }
    }
    if let Some(names) = config.curve_preferences.as_ref().filter(|names| !names.is_empty()) {
        let known =
            [("X25519", kx_group::X25519), ("CurveP256", kx_group::SECP256R1), ("CurveP384", kx_group::SECP384R1)]
                .map(|(name, group)| (name.to_owned(), group));
        let groups = names.iter().map(|name| choose("curve_preferences", name, &known));
        provider.kx_groups = groups.collect::<Result<_, _>>()?;
    }
    Ok(provider)
}

/// Refuses a list of cipher suites with which no TLS 1.2 handshake could succeed.
fn check_cipher_suites(
    config: &TlsConfig,
    provider: &CryptoProvider,
    versions: &[&SupportedProtocolVersion],
    key: &PrivateKeyDer<'static>,
) -> anyhow::Result<()> {
    if config.cipher_suites.as_ref().is_none_or(Vec::is_empty) {
        return Ok(());
    }
    ensure!(versions.contains(&&TLS12), "cipher_suites applies to TLS 1.2 alone; remove it or lower min_version");
    let algorithm = provider.key_provider.load_private_key(key.clone_key()).context(KEY_PAIR_RULES)?.algorithm();
    let mut listed = provider.cipher_suites.iter().filter(|suite| suite.tls13().is_none());
    let fits = listed.any(|suite| suite.usable_for_signature_algorithm(algorithm));
    ensure!(fits, "cipher_suites: none can be used with this {algorithm:?} key; add one that can");
    Ok(())
}

/// The value that `name` stands for, or an error that lists the names which `setting` takes.
fn choose<T: Copy>(setting: &str, name: &str, known: &[(String, T)]) -> anyhow::Result<T> {
    known.iter().find(|(known, _)| known == name).map(|(_, value)| *value).with_context(|| {
        let names: Vec<_> = known.iter().map(|(name, _)| name.as_str()).collect();
        format!("{setting}: {name:?} is not supported; use {}", names.join(", "))
    })
}
