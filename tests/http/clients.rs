//! Clients that are slow, idle, oversized or many.

use std::io::{ErrorKind, Read, Write};
use std::net::TcpStream;

use crate::client::{exchange, get, plain, read_reply, request};
use crate::site::{EmptyNode, address};
use crate::support::exporter::Exporter;

/// More than the server keeps open.
const CROWD: usize = 260;

fn descriptors(agent: &Exporter) -> usize {
    std::fs::read_dir(format!("/proc/{}/fd", agent.pid())).unwrap().count()
}

fn last_sample(agent: &Exporter) -> f64 {
    let reply = get(plain(&address(agent)), "/api/v1/snapshot", "").unwrap();
    serde_json::from_slice::<serde_json::Value>(&reply.body).unwrap()["timestamp_seconds"].as_f64().unwrap()
}

fn connect_and_send(agent: &Exporter, text: &str) -> TcpStream {
    let mut stream = plain(&address(agent));
    stream.write_all(text.as_bytes()).unwrap();
    stream
}

/// One test, so that the crowds do not add up to the usual limit of 1,024 open files.
#[test]
fn no_crowd_locks_out_a_scrape_or_stops_sampling() {
    let agent = EmptyNode::new().start(&[]);
    let at_rest = descriptors(&agent);
    let never_read = request("/metrics", "").repeat(200);
    let endless_body = "GET /healthz HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\nx";
    for behaviour in ["", "GET /metrics HTTP/1.1\r\nX-Slow: ", &request("/healthz", ""), &never_read, endless_body] {
        let crowd: Vec<_> = (0..CROWD).map(|_| connect_and_send(&agent, behaviour)).collect();
        assert_eq!(get(plain(&address(&agent)), "/metrics", "").unwrap().status, 200, "{behaviour:.40}");
        let held = descriptors(&agent);
        assert!(held <= at_rest + 230, "{held} descriptors, {at_rest} at rest");
        let before = last_sample(&agent);
        agent.wait("another sample", || (last_sample(&agent) > before).then_some(()));
        drop(crowd);
        agent.wait("descriptors to be released", || (descriptors(&agent) <= at_rest).then_some(()));
    }
}

#[test]
fn two_hundred_scrapes_at_once_are_all_answered() {
    let agent = EmptyNode::new().start(&[]);
    let scrapes: Vec<_> = (0..200).map(|_| connect_and_send(&agent, &request("/metrics", ""))).collect();
    for scrape in scrapes {
        assert!(read_reply(scrape).unwrap().text().contains("throttlescope_build_info"));
    }
}

#[test]
fn oversized_and_malformed_requests_are_refused() {
    let agent = EmptyNode::new().start(&[]);
    let padding = |bytes| format!("X-Padding: {}\r\n", "x".repeat(bytes));
    for (text, status) in [
        (request("/metrics", &padding(15_000)), 200),
        (request("/metrics", &padding(17_000)), 431),
        (request("/metrics", &"X: y\r\n".repeat(101)), 431),
        ("\u{16}\u{3}\u{1} not HTTP\r\n\r\n".to_owned(), 400),
    ] {
        assert_eq!(exchange(plain(&address(&agent)), &text).unwrap().status, status, "{text:.40}");
    }
    let endless = plain(&address(&agent)).write_all(request("/metrics", &padding(64 << 20)).as_bytes());
    assert!(matches!(endless.unwrap_err().kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset));
    assert_eq!(get(plain(&address(&agent)), "/metrics", "").unwrap().status, 200);
}

#[test]
fn a_request_that_never_ends_is_cut_off() {
    let agent = EmptyNode::new().start(&[]);
    assert_eq!(connect_and_send(&agent, "GET /metrics HTTP/1.1\r\n").read(&mut [0]).unwrap(), 0);
}
