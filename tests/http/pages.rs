//! The pages that the server has, and how it starts and stops.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener};

use rustix::process::{Pid, Signal, kill_process};

use crate::client::{exchange, get, plain, read_reply, request};
use crate::site::{EmptyNode, address};

#[test]
fn every_link_on_the_landing_page_works_over_one_connection() {
    let agent = EmptyNode::new().start(&["--web.telemetry-path=/spark/metrics"]);
    let mut stream = plain(&address(&agent));
    agent.wait("readiness", || (get(&mut stream, "/readyz", "").unwrap().status == 200).then_some(()));
    let landing = get(&mut stream, "/", "").unwrap();
    let links = landing.text().split("href=\".").skip(1).map(|rest| rest.split('"').next().unwrap());
    let pages: Vec<_> = links.map(|path| (path, get(&mut stream, path, "").unwrap())).collect();
    let seen: Vec<_> =
        pages.iter().map(|(path, reply)| (*path, reply.status, reply.headers["content-type"].as_str())).collect();
    assert_eq!(
        seen,
        [
            ("/spark/metrics", 200, "text/plain; version=0.0.4; charset=utf-8"),
            ("/api/v1/snapshot", 200, "application/json"),
            ("/healthz", 200, "text/plain; charset=utf-8"),
            ("/readyz", 200, "text/plain; charset=utf-8"),
        ]
    );
    assert_eq!(get(&mut stream, "/metrics", "").unwrap().status, 404);
}

#[test]
fn metrics_are_gzipped_on_request() {
    let agent = EmptyNode::new().start(&[]);
    assert!(get(plain(&address(&agent)), "/metrics", "").unwrap().text().contains("throttlescope_build_info"));
    let reply = get(plain(&address(&agent)), "/metrics", "Accept-Encoding: gzip\r\n").unwrap();
    assert_eq!(reply.headers["content-encoding"], "gzip");
    let text = std::io::read_to_string(flate2::read::GzDecoder::new(&reply.body[..])).unwrap();
    assert!(text.contains("throttlescope_build_info"), "{text}");
}

#[test]
fn only_get_and_head_are_answered() {
    let agent = EmptyNode::new().start(&[]);
    let refusal = exchange(plain(&address(&agent)), "POST /metrics HTTP/1.1\r\nContent-Length: 0\r\n\r\n").unwrap();
    assert_eq!((refusal.status, refusal.headers["allow"].as_str()), (405, "GET, HEAD"));

    let mut stream = plain(&address(&agent));
    stream.write_all(b"HEAD /metrics HTTP/1.0\r\n\r\n").unwrap();
    stream.shutdown(Shutdown::Write).unwrap();
    let reply = std::io::read_to_string(stream).unwrap();
    assert!(reply.starts_with("HTTP/1.0 200") && reply.ends_with("\r\n\r\n"), "{reply}");
}

#[test]
fn a_port_in_use_is_refused_with_the_flag_to_change() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    let flags = ["--web.listen-address", "--web.health-address"];
    for (flag, other) in flags.into_iter().zip(flags.into_iter().rev()) {
        let message = EmptyNode::new().refusal(&[&format!("{flag}={address}"), &format!("{other}=127.0.0.1:0")]);
        assert!(message.contains(&format!("cannot listen on {address}")) && message.contains(flag), "{message}");
    }
}

#[test]
fn a_signal_ends_the_agent_cleanly_whatever_its_clients_do() {
    for (signal, name) in [(Signal::TERM, "SIGTERM"), (Signal::INT, "SIGINT")] {
        let mut agent = EmptyNode::new().start(&[]);
        let [mut idle, mut stalled, mut deaf] = [(); 3].map(|()| plain(&address(&agent)));
        stalled.write_all(b"GET /met").unwrap();
        deaf.write_all(request("/metrics", "").repeat(500).as_bytes()).unwrap();
        assert_eq!(read_reply(&mut deaf).unwrap().status, 200);
        assert_eq!(get(&mut idle, "/healthz", "").unwrap().status, 200);
        kill_process(Pid::from_raw(agent.pid() as i32).unwrap(), signal).unwrap();
        assert_eq!(idle.read(&mut [0]).unwrap(), 0);
        assert_eq!(agent.stop().code(), Some(0));
        assert!(agent.log().contains(name));
    }
}
