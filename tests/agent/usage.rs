use crate::refusal;
use crate::support::exporter::throttlescope;
use crate::support::node::Node;

#[test]
fn bad_flags_and_paths_name_the_remedy() {
    let node = Node::new();
    let copied_tree = format!("--path.cgroupfs={}", node.path().display());
    for (command, flags, remedy) in [
        ("agent", "--path.cgroupfs=/nonexistent", "set --path.cgroupfs"),
        ("agent", "--path.cgroupfs=/usr", "neither cgroup.controllers"),
        ("agent", &format!("{copied_tree} --path.procfs=/nonexistent"), "set --path.procfs"),
        ("agent", &format!("{copied_tree} --selector=a=b"), "give --kubeconfig"),
        ("agent", &format!("{copied_tree} --pod-labels=team"), "give --kubeconfig"),
        ("agent", "--pod-labels=team=data", "give keys without values"),
        ("cluster", "--pod-labels=a.b,a-b", "both be exported as label_a_b"),
        ("agent", "--sample-interval=0s", "from 10ms to 5m"),
        ("agent", "--linger=soon", "such as 500ms"),
        ("agent", "--replay=/nonexistent", "cannot open /nonexistent"),
        ("compare", "--limit=0 -- true", "such as 1.5 or 500m"),
        ("compare", "--limit=1m -- true", "raise --limit or --period"),
        ("compare", "--limit=1 --burst=1s -- true", "lower --burst"),
        ("compare", "--limit=1 --cgroup-parent=../x -- true", "remove the `..`"),
        ("compare", &format!("--limit=1 {copied_tree} -- true"), "run as root"),
    ] {
        let message = refusal(throttlescope(command).args(flags.split(' ')));
        assert!(message.contains(remedy), "{command} {flags}: {message}");
    }
}

#[test]
fn every_flag_of_the_agent_is_documented_and_has_a_variable() {
    let help = crate::text(&throttlescope("agent").arg("--help").output().unwrap().stdout);
    let page = include_str!("../../docs/agent.md");
    let flags = help.lines().filter_map(|line| line.strip_prefix("      --")?.split(' ').next());
    let flags: Vec<_> = flags.collect();
    assert!(flags.contains(&"sample-interval"));
    for flag in flags {
        assert!(page.contains(&format!("`--{flag}`")), "--{flag} is not in docs/agent.md");
        assert!(help.contains(&format!("THROTTLESCOPE_{}", flag.to_uppercase().replace(['.', '-'], "_"))), "--{flag}");
    }
}

#[test]
fn a_url_in_the_wrong_place_is_quoted_without_its_password() {
    for subcommand in ["report", "top", "check", "replay", "agent"] {
        let message = refusal(throttlescope(subcommand).arg("s3a://ann:hunter2@bucket/log"));
        assert!(message.contains("s3a://bucket/log") && !message.contains("hunter2"), "{message}");
    }
}
