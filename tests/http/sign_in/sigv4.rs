//! `--sigv4-region`, with made-up credentials.

use std::process::Command;

use super::*;
use crate::support::shell::repository;

const REGION: &str = "eu-west-1";
const SECRET: &str = "made/up+secret";
const TOKEN: &str = "made/up+token==";
const KEYS: [(&str, &str); 2] = [("AWS_ACCESS_KEY_ID", "MADEUPID"), ("AWS_SECRET_ACCESS_KEY", SECRET)];

fn signing(subcommand: &str, url: &str) -> Command {
    let mut command = asking(subcommand, url);
    command.args(["--sigv4-region", REGION]).envs(KEYS).env("AWS_SESSION_TOKEN", TOKEN);
    command
}

/// Its first reply asks for a pause, after which the clock shows another second.
fn busy_at_first() -> StandIn {
    let mut first = Some(reply(429, "retry-after: 1\r\n", ""));
    StandIn::start(move |_| first.take().unwrap_or_else(|| reply(200, "", NO_SERIES)))
}

fn body(request: &str) -> &str {
    request.split_once("\r\n\r\n").unwrap().1
}

#[test]
fn every_query_is_signed_and_a_retry_is_signed_afresh() {
    for subcommand in COMMANDS {
        let server = busy_at_first();
        let printed = exits_with(0, &mut signing(subcommand, &server.url), &[]);
        assert!(!printed.contains("made/up"), "{printed}");
        let requests = server.requests();
        for request in &requests {
            let (signature, day) =
                (header(request, "authorization").unwrap(), &header(request, "x-amz-date").unwrap()[..8]);
            let expected = format!(
                "AWS4-HMAC-SHA256 Credential=MADEUPID/{day}/{REGION}/aps/aws4_request, \
                 SignedHeaders=accept;content-type;host;x-amz-date;x-amz-security-token, Signature="
            );
            assert!(signature.starts_with(&expected) && !request.contains(SECRET), "{request}");
            assert_eq!(header(request, "x-amz-security-token"), Some(TOKEN));
        }
        let (first, later) = requests.split_first().unwrap();
        let retry = later.iter().find(|request| body(request) == body(first)).unwrap();
        assert!(header(retry, "x-amz-date") > header(first, "x-amz-date"));
        assert_ne!(header(retry, "authorization"), header(first, "authorization"));
    }
}

#[test]
#[ignore = "needs python3-botocore"]
fn botocore_gives_the_same_signatures() {
    let cases = [
        ("/workspaces/ws-1/", TOKEN, "Name:value"),
        ("/workspaces/ws-1", "", "Host:workspace.example"),
        (r#"/a b/é~:%41?z=1&a-b=2&a=y+x&a=x%2By&bare&match[]={team=~"é|*"}"#, TOKEN, "Name:two   spaces"),
    ];
    for (rest_of_url, token, own_header) in cases {
        let server = busy_at_first();
        let mut report = signing("report", &format!("{}{rest_of_url}", server.url));
        report.env("AWS_SESSION_TOKEN", token).args(["--header", own_header]).run();
        let requests = server.requests();
        // The first, its retry and the last are enough, and Python starts slowly.
        for request in [&requests[0], &requests[1], requests.last().unwrap()] {
            let mut botocore = Command::new("/usr/bin/python3");
            botocore.arg(repository("tests/http/sign_in/botocore_signer.py")).arg(REGION).env_clear().envs(KEYS);
            assert_eq!(header(request, "authorization"), Some(botocore.input(request).run().trim()), "{request}");
            assert_eq!(header(request, "x-amz-security-token").unwrap_or_default(), token);
        }
    }
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = StandIn::empty();
    let location = format!("location: {}/api/v1/query\r\n", elsewhere.url);
    let server = StandIn::start(move |_| reply(307, &location, ""));
    exits_with(2, &mut signing("report", &server.url), &["307", "final address"]);
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn a_refusal_that_repeats_the_token_is_shown_without_it() {
    let server = StandIn::start(|request| {
        let token = header(request, "x-amz-security-token").unwrap();
        reply(403, "", &format!(r#"{{"message":"It should have been x-amz-security-token:{token}"}}"#))
    });
    let printed =
        exits_with(2, &mut signing("report", &server.url), &["should have been", "expired", "--sigv4-region"]);
    assert!(!printed.contains(TOKEN), "{printed}");
}

#[test]
fn missing_or_rival_credentials_are_refused_before_any_request() {
    let server = StandIn::empty();
    let report = || signing("report", &server.url);
    for (name, _) in KEYS {
        exits_with(2, report().env_remove(name), &[name, "aws configure export-credentials"]);
    }
    let printed = exits_with(2, report().env("AWS_SESSION_TOKEN", "made/up\ntoken"), &["$AWS_SESSION_TOKEN"]);
    assert!(!printed.contains("made/up"), "{printed}");
    exits_with(2, asking("report", &server.url).arg("--sigv4-region=EU (Ireland)"), &["us-east-1"]);
    exits_with(2, report().arg("--bearer-token-file=token"), &["--bearer-token-file", "only one"]);
    exits_with(2, report().arg("--header=Authorization:Key a"), &["--header", "only one"]);
    exits_with(2, &mut signing("report", &server.url.replace("//", "//ann:word@")), &["user:password@", "only one"]);
    assert!(server.requests().is_empty());
}

#[test]
fn credentials_in_the_environment_go_nowhere_without_the_flag() {
    let server = StandIn::empty();
    asking("report", &server.url)
        .envs(KEYS)
        .env("AWS_SESSION_TOKEN", TOKEN)
        .env("THROTTLESCOPE_SIGV4_REGION", "")
        .run();
    let request = &server.requests()[0];
    assert!(header(request, "authorization").is_none() && !request.contains(TOKEN), "{request}");
}
