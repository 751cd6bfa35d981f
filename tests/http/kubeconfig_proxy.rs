//! Reaching a kubeconfig's server from behind a proxy.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::Command;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::json;
use tempfile::NamedTempFile;

use crate::pki::Authority;
use crate::support::exporter::{Exporter, throttlescope};
use crate::support::shell::Run;

/// Linux takes this address to mean loopback, but it does not look like loopback, so a proxy applies to it.
const REMOTE: &str = "0.0.0.0";
/// `ann:p@ss`, as a URL and as a header have it.
const USER: &str = "ann:p%40ss";
const AUTHORIZATION: &str = "Proxy-Authorization: Basic YW5uOnBAc3M=";

/// An API server with TLS and no objects, and a proxy that wants a password and leads every tunnel to that server.
struct Network {
    authority: Authority,
    api_port: u16,
    proxy_address: String,
    api_requests: mpsc::Receiver<String>,
    tunnel_requests: mpsc::Receiver<String>,
    kubeconfig: NamedTempFile,
}

impl Network {
    fn start() -> Self {
        let authority = Authority::new();
        let identity = authority.issue("kubernetes");
        let chain = vec![CertificateDer::from_pem_slice(identity.cert.as_bytes()).unwrap()];
        let key = PrivateKeyDer::from_pem_slice(identity.key.as_bytes()).unwrap();
        #[expect(deprecated, reason = "so is naming ring, the only provider in this build")]
        let tls = Arc::new(ServerConfig::builder().with_no_client_auth().with_single_cert(chain, key).unwrap());
        let (api_port, api_requests) = serve(move |client, seen| answer(client, tls.clone(), seen));
        let (proxy_port, tunnel_requests) = serve(move |client, seen| tunnel(client, api_port, seen));
        let (proxy_address, kubeconfig) = (format!("127.0.0.1:{proxy_port}"), NamedTempFile::new().unwrap());
        Self { authority, api_port, proxy_address, api_requests, tunnel_requests, kubeconfig }
    }

    fn proxy_url(&self) -> String {
        format!("http://{USER}@{}", self.proxy_address)
    }

    /// An empty `proxy_url` counts as none.
    fn command(&self, subcommand: &str, host: &str, proxy_url: &str) -> Command {
        let cluster = json!({
            "server": format!("https://{host}:{}", self.api_port),
            "tls-server-name": "kubernetes",
            "certificate-authority-data": BASE64_STANDARD.encode(self.authority.pem()),
            "proxy-url": proxy_url,
        });
        let config = json!({
            "current-context": "test",
            "contexts": [{"name": "test", "context": {"cluster": "test"}}],
            "clusters": [{"name": "test", "cluster": cluster}],
        });
        std::fs::write(&self.kubeconfig, config.to_string()).unwrap();
        let mut command = throttlescope(subcommand);
        command.arg("--kubeconfig").arg(self.kubeconfig.path()).arg("--namespace=spark");
        command
    }

    fn check(&self, host: &str, proxy_url: &str) -> Command {
        let mut check = self.command("check", host, proxy_url);
        check.arg("--conf=spark.executor.cores=1");
        check
    }

    /// Runs a command that must reach the API server.
    #[track_caller]
    fn is_proxied(&self, command: &mut Command) -> bool {
        command.run();
        assert!(self.api_requests.try_iter().any(|request| request.contains("/limitranges")));
        self.tunnel_requests.try_iter().count() > 0
    }
}

/// Returns the port, and the first lines of the requests that `handle` reports.
fn serve(
    handle: impl Fn(TcpStream, &mpsc::Sender<String>) -> io::Result<()> + Clone + Send + 'static,
) -> (u16, mpsc::Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (port, (sender, requests)) = (listener.local_addr().unwrap().port(), mpsc::channel());
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let (handle, sender) = (handle.clone(), sender.clone());
            std::thread::spawn(move || handle(client, &sender));
        }
    });
    (port, requests)
}

fn read_head(client: impl Read, seen: &mpsc::Sender<String>) -> Vec<String> {
    let lines = BufReader::new(client).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    if let Some(first_line) = head.first() {
        let _ = seen.send(first_line.clone());
    }
    head
}

fn answer(client: TcpStream, tls: Arc<ServerConfig>, seen: &mpsc::Sender<String>) -> io::Result<()> {
    let mut client = StreamOwned::new(ServerConnection::new(tls).unwrap(), client);
    read_head(&mut client, seen);
    let body = json!({"metadata": {"resourceVersion": "1"}, "items": []}).to_string();
    write!(client, "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len())?;
    client.flush()
}

fn tunnel(mut client: TcpStream, api_port: u16, seen: &mpsc::Sender<String>) -> io::Result<()> {
    if !read_head(&client, seen).iter().any(|line| line == AUTHORIZATION) {
        return client.write_all(b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
    }
    let api = TcpStream::connect(("127.0.0.1", api_port))?;
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
    let relay =
        |mut from: &TcpStream, mut to: &TcpStream| io::copy(&mut from, &mut to).and(to.shutdown(Shutdown::Write));
    std::thread::scope(|scope| {
        scope.spawn(|| relay(&client, &api));
        relay(&api, &client)
    })
}

#[test]
fn https_proxy_is_used_however_it_is_written() {
    let network = Network::start();
    let without_scheme = format!("{USER}@{}", network.proxy_address);
    for (name, url) in [
        ("HTTPS_PROXY", network.proxy_url()),
        ("https_proxy", network.proxy_url() + "/"),
        ("HTTPS_PROXY", without_scheme),
    ] {
        assert!(network.is_proxied(network.check(REMOTE, "").env(name, &url)), "{name}={url}");
    }
    assert!(!network.is_proxied(&mut network.check(REMOTE, "")));
}

#[test]
fn a_watch_goes_through_the_proxy_which_resolves_the_name() {
    let network = Network::start();
    let _cluster =
        Exporter::start(network.command("cluster", "api.invalid", "").env("HTTPS_PROXY", network.proxy_url()));
    let next = |requests: &mpsc::Receiver<String>| requests.recv_timeout(Duration::from_secs(120)).unwrap();
    assert_eq!(next(&network.tunnel_requests), format!("CONNECT api.invalid:{} HTTP/1.1", network.api_port));
    while !next(&network.api_requests).contains("watch=true") {}
}

#[test]
fn no_proxy_and_loopback_are_reached_directly() {
    let network = Network::start();
    for (host, name, list, is_proxied) in [
        (REMOTE, "NO_PROXY", "example.org, 10.0.0.0/8", true),
        (REMOTE, "NO_PROXY", "example.org, 0.0.0.0", false),
        (REMOTE, "no_proxy", "0.0.0.0/8", false),
        (REMOTE, "NO_PROXY", "*", false),
        ("127.0.0.1", "NO_PROXY", "", false),
        ("localhost", "NO_PROXY", "example.org", false),
    ] {
        let mut check = network.check(host, "");
        check.env("HTTPS_PROXY", network.proxy_url()).env(name, list);
        assert_eq!(network.is_proxied(&mut check), is_proxied, "{host} with {name}={list}");
    }
}

#[test]
fn a_proxy_url_holds_whatever_the_environment_says() {
    let network = Network::start();
    let mut check = network.check("127.0.0.1", &network.proxy_url());
    let without_password = format!("http://{}", network.proxy_address);
    assert!(network.is_proxied(check.env("HTTPS_PROXY", without_password).env("NO_PROXY", "*")));
}

#[test]
fn trouble_with_the_proxy_is_named_without_its_password() {
    let network = Network::start();
    let wrong = format!("ann:hunter2@{}", network.proxy_address);
    for (proxy_url, no_proxy, words) in [
        (format!("http://{wrong}"), "", "the proxy gave no connection (tunnel error: proxy authorization required)"),
        (format!("socks5://{wrong}"), "", "only http and https proxies"),
        (format!("http://a b{wrong}"), "", "HTTPS_PROXY is not usable"),
        (format!("http://{wrong}"), "a,,b", "NO_PROXY is not usable"),
    ] {
        let output =
            network.check(REMOTE, "").env("HTTPS_PROXY", proxy_url).env("NO_PROXY", no_proxy).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(2) && message.contains(words) && !message.contains("hunter2"),
            "{message}"
        );
    }
    assert!(network.api_requests.try_recv().is_err());
}
