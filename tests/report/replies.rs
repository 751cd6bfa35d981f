//! Replies that a healthy Prometheus does not give, and the credentials that reach it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc;

use crate::support::*;

const EMPTY: &str = r#"{"status":"success","data":{"resultType":"vector","result":[]}}"#;

/// Answers each request from its text, and hands that text to the test.
pub fn serve(answer: impl Fn(&str) -> String + Send + 'static) -> (String, mpsc::Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let (sender, requests) = mpsc::channel();
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let mut stream = BufReader::new(stream.unwrap());
            let mut request = String::new();
            while stream.read_line(&mut request).unwrap() > 2 {}
            let length = request.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            stream.by_ref().take(length.unwrap_or(0)).read_to_string(&mut request).unwrap();
            let reply = answer(&request);
            let _ = sender.send(request);
            let _ = stream.get_mut().write_all(reply.as_bytes());
        }
    });
    (address, requests)
}

/// The other queries ask what there was before it.
fn is_about_the_window(request: &str) -> bool {
    request.contains("_over_time") || request.contains("predict_linear")
}

pub fn reply(status: u16, body: &str) -> String {
    format!("HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len())
}

#[test]
fn failed_replies_name_the_server_and_the_remedy_but_no_password() {
    let cases = [
        (reply(401, "Unauthorized"), "bearer token"),
        (reply(302, ""), "final address"),
        (reply(502, "<html>Bad gateway</html>"), "try again"),
        (reply(200, "<html>Sign in</html>"), "right service"),
        (busy(503, "0", r#"{"status":"error","errorType":"timeout","error":"query timed out"}"#), "query timed out"),
        (reply(200, EMPTY).replace("[]}}", ""), "no reply"),
    ];
    for (reply, words) in cases {
        let (address, _) = serve(move |_| reply.clone());
        let message = refused(&["--prometheus", &format!("http://ann:hunter2@{address}")], &[&address, words]);
        assert!(!message.contains("hunter2"), "{message}");
    }
}

#[test]
fn a_later_query_that_fails_gives_no_half_report() {
    let (address, _) =
        serve(|request| if request.contains("wait_seconds") { reply(500, "") } else { reply(200, EMPTY) });
    refused(&["--prometheus", &address], &["500"]);
}

#[test]
fn a_silent_server_times_out() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    refused(&["--prometheus", &silent.local_addr().unwrap().to_string(), "--timeout", "1s"], &["within 1s"]);
}

#[test]
fn a_partial_reply_is_reported_in_every_format() {
    let (address, _) = serve(|_| reply(200, &EMPTY.replacen('{', r#"{"warnings":["store eu-1 is down"],"#, 1)));
    for format in ["table", "json", "markdown", "html"] {
        assert_eq!(report(&["--prometheus", &address, "--output", format]).matches("store eu-1 is down").count(), 1);
    }
    let csv = command(&["--prometheus", &address, "--output", "csv"]).output().unwrap();
    assert!(String::from_utf8_lossy(&csv.stderr).contains("store eu-1 is down"));
}

#[test]
fn a_partial_reply_passes_no_gate_and_gives_no_settings() {
    let (address, _) = serve(|_| reply(200, &EMPTY.replacen('{', r#"{"isPartial":true,"#, 1)));
    for (subcommand, flag) in [
        ("report", "--fail-above=2"),
        ("recommend", "--fail-above=2"),
        ("recommend", "--output=conf"),
        ("recommend", "--output=patch"),
    ] {
        let mut asking = std::process::Command::new(env!("CARGO_BIN_EXE_throttlescope"));
        let output =
            asking.args([subcommand, flag, "--until=2026-03-01T00:00:00Z", "--prometheus", &address]).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && message.contains("needs whole data"), "{flag}: {message}");
    }
}

fn busy(status: u16, retry_after: &str, body: &str) -> String {
    reply(status, body).replacen("\r\n", &format!("\r\nretry-after: {retry_after}\r\n"), 1)
}

#[test]
fn a_busy_server_is_asked_again_and_no_sooner_than_it_says() {
    let replies = [busy(429, "2", ""), busy(503, "Sun, 01 Mar 2020 00:00:00 GMT", ""), reply(503, "")];
    let (times, asked) = mpsc::channel();
    let replies = std::sync::Mutex::new(replies.into_iter());
    let (address, _) = serve(move |_| {
        times.send(std::time::Instant::now()).unwrap();
        replies.lock().unwrap().next().unwrap_or(reply(200, EMPTY))
    });
    report(&["--prometheus", &address]);
    let asked: Vec<_> = asked.try_iter().collect();
    assert!(asked.len() > 4 && (asked[1] - asked[0]).as_secs() >= 2);
}

#[test]
fn a_server_that_stays_busy_or_asks_for_too_long_a_wait_is_given_up_on() {
    for (retry_after, expected_requests) in [("0", 5), ("3600", 1)] {
        let (address, requests) = serve(move |_| busy(429, retry_after, "too many\noutstanding requests"));
        refused(&["--prometheus", &address], &["429", "too many outstanding requests"]);
        assert_eq!(requests.try_iter().count(), expected_requests);
    }
}

#[test]
fn the_servers_own_words_are_shown_as_text_and_without_the_credentials() {
    for body in
        ["no org id \u{1b}[2J for hunter2 with s3cret", r#"{"error":"no org id \u001b[2J for hunter2 with s3cret"}"#]
    {
        let (address, _) = serve(move |_| reply(401, body));
        let message =
            refused(&["--prometheus", &format!("http://ann:hunter2@{address}"), "--header=Key:s3cret"], &["no org id"]);
        assert!(!["hunter2", "s3cret", "\u{1b}"].iter().any(|text| message.contains(text)), "{message}");
    }
}

#[test]
fn the_token_and_the_path_prefix_reach_the_server() {
    let (address, requests) = serve(|_| reply(200, EMPTY));
    report(&["--prometheus", &format!("{address}/prom/"), "--bearer-token-file", save("abc.def\n").path()]);
    let request = requests.recv().unwrap();
    assert!(request.starts_with("POST /prom/api/v1/query ") && request.contains("authorization: Bearer abc.def\r\n"));
}

#[test]
fn bad_options_are_refused_before_any_request() {
    let (address, requests) = serve(|_| reply(200, EMPTY));
    let (empty, words) = (save(""), save("not a certificate"));
    refused(&["--prometheus", &address, "--bearer-token-file", empty.path()], &[empty.path(), "empty"]);
    refused(&["--prometheus", &address, "--ca-file", words.path()], &[words.path(), "PEM"]);
    refused(&["--prometheus", &address, "--since", "24"], &["write a duration such as"]);
    refused(&["--prometheus", &format!("ftp://{address}")], &["--prometheus", "scheme"]);
    assert!(requests.try_recv().is_err());
}

#[test]
fn http_proxy_is_used_for_a_host_name() {
    let (proxy, requests) = serve(|_| reply(200, EMPTY));
    let mut report = command(&["--prometheus", "http://prometheus.invalid:9090"]);
    succeeded(report.env("HTTP_PROXY", format!("http://{proxy}")).output().unwrap());
    let request = requests.try_recv().unwrap();
    assert!(request.starts_with("POST http://prometheus.invalid:9090/api/v1/query "), "{request}");
}

#[test]
fn http_proxy_is_not_used_for_a_loopback_address() {
    let (proxy, proxied) = serve(|_| reply(200, EMPTY));
    let (address, direct) = serve(|_| reply(200, EMPTY));
    succeeded(command(&["--prometheus", &address]).env("HTTP_PROXY", format!("http://{proxy}")).output().unwrap());
    assert!(direct.try_recv().unwrap().starts_with("POST /api/v1/query "));
    assert!(proxied.try_recv().is_err());
}

#[test]
fn a_wait_reason_from_a_newer_version_stays_in_the_json() {
    let series = r#"[{"metric":{"application_id":"a","stage":"scheduling","reason":"new"},"value":[0,"60"]}]"#;
    let (address, _) = serve(move |request| {
        let is_about_waiting = request.contains("wait_seconds") || request.contains("pending_executors");
        reply(200, &EMPTY.replace("[]", if is_about_waiting && is_about_the_window(request) { series } else { "[]" }))
    });
    let application = &report_json(&["--prometheus", &address])["applications"][0];
    assert_eq!(application["pending_reason"], "new");
    assert!(application["advice"]["explanation"].as_str().unwrap().contains("waited for a node"));
}

#[test]
fn headers_and_matchers_reach_every_query() {
    let (address, requests) = serve(|_| reply(200, EMPTY));
    let mut report = command(&["--prometheus", &address, "--application=etl", r#"--match=cluster="eu""#]);
    succeeded(report.env("THROTTLESCOPE_HEADER", "X-Scope-OrgID: a|b\nAuthorization:Key a:b").output().unwrap());
    let requests: Vec<_> = requests.try_iter().collect();
    assert!(requests.len() > 1);
    for request in requests {
        let expected = ["x-scope-orgid: a|b\r\n", "authorization: Key a:b\r\n", "%7Bcluster%3D%22eu%22"];
        assert!(expected.iter().all(|text| request.contains(text)), "{request}");
    }
}

#[test]
fn a_bad_header_or_matcher_is_refused_and_no_header_is_quoted() {
    let (address, requests) = serve(|_| reply(200, EMPTY));
    for header in ["hunter2", "Bad name:hunter2", "Key:hunter2\u{7}", "hunter2:"] {
        let message = refused(&["--prometheus", &address, "--header=A:b", "--header", header], &["--header number 2"]);
        assert!(!message.contains("hunter2"), "{message}");
    }
    refused(&["--prometheus", &address, r#"--match=a="b"} or up{c="d""#], &["--match", r#"cluster="eu""#]);
    assert!(requests.try_recv().is_err());
}

#[test]
fn no_query_is_over_16_kib_however_many_runs_a_job_has() {
    let run = |number| {
        let labels = format!(r#""application_id":"spark-{number:032x}","application_name":"etl","role":"executor""#);
        format!(r#"{{"metric":{{{labels},"observation":"{number}"}},"value":[0,"60"]}}"#)
    };
    let long_matcher = format!(r#"--match=cluster!="{}""#, "x".repeat(2000));
    for runs in [15, 2000] {
        let series = format!("[{}]", (0..runs).map(run).collect::<Vec<_>>().join(","));
        let (address, requests) = serve(move |request| {
            reply(200, &EMPTY.replace("[]", if is_about_the_window(request) { &series } else { "[]" }))
        });
        let rows = report_json(&["--prometheus", &address, "--since=30d", "--application=etl", &long_matcher]);
        assert_eq!(rows["applications"].as_array().unwrap().len(), runs);
        let longest = requests.try_iter().map(|request| request.len()).max().unwrap();
        assert!(longest <= 16 << 10, "{longest} bytes");
    }
}
