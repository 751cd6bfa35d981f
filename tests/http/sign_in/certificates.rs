//! `--client-cert` and `--client-key`.

use std::process::Command;

use serde_json::json;
use tempfile::TempDir;

use super::*;
use crate::pki::Authority;
use crate::prometheus::{Prometheus, Version};

/// `ca.crt`, and a `.crt` and a `.key` for `server` and `client`, and for a `stranger` whom another CA vouches for.
struct Files(TempDir);

impl Files {
    fn new() -> Self {
        let (files, authority) = (Self(TempDir::new().unwrap()), Authority::new());
        files.write("ca.crt", authority.pem());
        for (name, issuer) in [("server", &authority), ("client", &authority), ("stranger", &Authority::new())] {
            let identity = issuer.issue("127.0.0.1");
            files.write(&format!("{name}.crt"), identity.cert);
            files.write(&format!("{name}.key"), identity.key);
        }
        files
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(name), content).unwrap();
    }

    fn openssl(&self, words: &str) {
        Command::new("openssl").current_dir(&self.0).args(words.split(' ')).run();
    }

    fn asking(&self, subcommand: &str, url: &str, certificate: &str, key: &str) -> Command {
        let mut command = asking(subcommand, url);
        command.current_dir(&self.0).arg("--ca-file=ca.crt");
        command.args([format!("--client-cert={certificate}"), format!("--client-key={key}")]);
        command
    }

    fn prometheus(&self, version: Version, fleet: &Fleet, newest_tls: &str) -> Prometheus {
        let tls = json!({
            "cert_file": "server.crt",
            "key_file": "server.key",
            "client_ca_file": "clients.crt",
            "client_auth_type": "RequireAndVerifyClientCert",
            "max_version": newest_tls,
        });
        self.write("web.yml", json!({"tls_server_config": tls}).to_string());
        let web_config = format!("--web.config.file={}", self.0.path().join("web.yml").display());
        Prometheus::start(version, &fleet.samples(), &[&web_config])
    }
}

#[test]
fn a_bad_certificate_or_key_is_named_with_its_remedy_and_never_quoted() {
    let (files, server) = (Files::new(), StandIn::empty());
    let url = server.url.replace("http:", "https:");
    let key = files.read("client.key");
    files.write("cut.key", &key[..150]);
    files.write("one-line.key", key.replace('\n', " "));
    files.write("encrypted.key", key.replace("PRIVATE", "ENCRYPTED PRIVATE"));
    files.write("ssh.key", key.replace("PRIVATE", "OPENSSH PRIVATE"));
    files.write("certificate.key", files.read("client.crt").replace("CERTIFICATE", "PRIVATE KEY"));
    files.write("key.crt", key.replace("PRIVATE KEY", "CERTIFICATE"));
    let cases = [
        ("absent.crt", "client.key", ["client certificate absent.crt", "No such file"]),
        ("client.crt", "absent.key", ["client key absent.key", "No such file"]),
        ("client.key", "client.crt", ["client certificate client.key", "holds no certificate"]),
        ("one-line.key", "client.key", ["client certificate one-line.key", "damaged"]),
        ("key.crt", "client.key", ["client certificate key.crt", "damaged"]),
        (
            "client.crt",
            "stranger.key",
            ["client key stranger.key", "not the key of the first certificate in client.crt"],
        ),
        ("client.crt", "client.crt", ["client key client.crt", "BEGIN PRIVATE KEY"]),
        ("client.crt", "cut.key", ["client key cut.key", "no whole PEM private key"]),
        ("client.crt", "one-line.key", ["client key one-line.key", "no whole PEM private key"]),
        ("client.crt", "ssh.key", ["client key ssh.key", "BEGIN PRIVATE KEY"]),
        ("client.crt", "encrypted.key", ["client key encrypted.key", "passphrase"]),
        ("client.crt", "certificate.key", ["client key certificate.key", "P-256"]),
        ("client.crt", &key, ["--client-key", "names of files"]),
    ];
    for (certificate, key_file, words) in cases {
        let printed = exits_with(2, &mut files.asking("report", &url, certificate, key_file), &words);
        assert!(!printed.contains(key.lines().nth(1).unwrap()), "{printed}");
    }
    assert!(server.requests().is_empty());
}

#[test]
fn a_certificate_that_could_not_be_shown_is_refused() {
    let (files, server) = (Files::new(), StandIn::empty());
    for subcommand in COMMANDS {
        exits_with(2, asking(subcommand, &server.url).arg("--client-cert=a"), &["--client-cert needs --client-key"]);
        exits_with(2, asking(subcommand, &server.url).arg("--client-key=a"), &["--client-key needs --client-cert"]);
        exits_with(2, &mut files.asking(subcommand, &server.url, "client.crt", "client.key"), &["https://"]);
    }
    assert!(server.requests().is_empty());
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn a_prometheus_that_requires_a_certificate_answers_only_a_client_that_it_trusts() {
    let (files, fleet) = (Files::new(), throttled_fleet());
    files.write("clients.crt", files.read("ca.crt"));
    // As Windows saves it, with the key first.
    files.write(
        "both.pem",
        format!("\u{feff}{}{}", files.read("client.key"), files.read("client.crt")).replace('\n', "\r\n"),
    );
    for (version, newest_tls) in [(Version::Two, "TLS13"), (Version::Three, "TLS13"), (Version::Three, "TLS12")] {
        let server = files.prometheus(version, &fleet, newest_tls);
        let url = format!("https://{}", server.address);
        for (certificate, key) in [("client.crt", "client.key"), ("both.pem", "both.pem")] {
            assert_eq!(reported_runs(&mut files.asking("report", &url, certificate, key), &fleet).len(), 1);
        }
        exits_with(0, &mut files.asking("recommend", &url, "client.crt", "client.key"), &[]);
        let words = [&url, "client certificate"];
        exits_with(2, asking("report", &url).current_dir(&files.0).arg("--ca-file=ca.crt"), &words);
        exits_with(2, &mut files.asking("report", &url, "stranger.crt", "stranger.key"), &words);
    }
}

#[test]
#[ignore = "needs prometheus, promtool and openssl"]
fn what_openssl_makes_signs_in_or_is_explained() {
    let (files, fleet) = (Files::new(), throttled_fleet());
    let new_ca = "req -x509 -newkey rsa:2048 -nodes -addext basicConstraints=critical,CA:TRUE";
    files.openssl(&format!("{new_ca} -subj /CN=root -keyout root.key -out clients.crt"));
    files.openssl(&format!(
        "{new_ca} -subj /CN=issuer -keyout issuer.key -out issuer.crt -CA clients.crt -CAkey root.key"
    ));
    let server = files.prometheus(Version::Two, &fleet, "TLS13");
    let url = format!("https://{}", server.address);
    let report_with_key = |recipe: &str| {
        files.openssl(recipe);
        // Before OpenSSL 3.2 this gives a certificate of version 1.
        files.openssl("req -new -subj /CN=ann -key own.key -passin pass:word -out own.csr");
        files.openssl("x509 -req -in own.csr -CA issuer.crt -CAkey issuer.key -out own.crt");
        files.write("chain.crt", files.read("own.crt") + &files.read("issuer.crt"));
        files.asking("report", &url, "chain.crt", "own.key")
    };
    for recipe in [
        "genrsa -out own.key 2048",
        "genrsa -traditional -out own.key 2048",
        "ecparam -genkey -name prime256v1 -out own.key",
        "ecparam -genkey -name secp384r1 -out own.key",
        "genpkey -algorithm ed25519 -out own.key",
    ] {
        assert_eq!(reported_runs(&mut report_with_key(recipe), &fleet).len(), 1, "{recipe}");
    }
    for (recipe, words) in [
        ("genrsa -aes256 -passout pass:word -out own.key 2048", "passphrase"),
        ("genrsa -traditional -aes256 -passout pass:word -out own.key 2048", "passphrase"),
        ("genrsa -out own.key 1024", "unsupported kind"),
        ("ecparam -genkey -name secp521r1 -out own.key", "unsupported kind"),
    ] {
        exits_with(2, &mut report_with_key(recipe), &["own.key", words]);
    }
}
