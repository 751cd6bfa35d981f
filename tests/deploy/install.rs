//! The ways of installing the agent, and of getting an install wrong.

use std::os::unix::fs::{chown, symlink};
use std::process::Command;

use serde_json::json;

use crate::harness::helm::Release;
use crate::harness::image;
use crate::support::exporter::throttlescope;
use crate::support::lab::{Namespace, cluster, curl};
use crate::support::shell::{Run, eventually, repository};

/// An overlay of the plain manifests, applied until it is dropped.
struct Overlay(tempfile::TempDir);

impl Overlay {
    fn apply(namespace: &Namespace) -> Self {
        let overlay = Self(tempfile::tempdir().unwrap());
        // Kustomize takes relative paths only.
        symlink(repository("deploy/kubernetes"), overlay.0.path().join("base")).unwrap();
        let kustomization = json!({
            "resources": ["base", "base/cluster"],
            "namespace": namespace.name,
            "images": [{"name": image::REPOSITORY, "newTag": image::tag()}],
        });
        std::fs::write(overlay.0.path().join("kustomization.yaml"), kustomization.to_string()).unwrap();
        cluster("kubectl").args(["apply", "--kustomize"]).arg(overlay.0.path()).run();
        overlay
    }
}

impl Drop for Overlay {
    fn drop(&mut self) {
        let _ = cluster("kubectl").args(["delete", "--wait=false", "--kustomize"]).arg(self.0.path()).attempt();
    }
}

#[test]
#[ignore = "needs the lab cluster and buildah"]
fn plain_manifests_bring_up_pods_with_least_privilege() {
    let namespace = Namespace::create("plain");
    let _overlay = Overlay::apply(&namespace);
    namespace.await_rollout("daemonset/throttlescope");
    namespace.await_rollout("deployment/throttlescope-cluster");

    let granted_to = |account: &str| {
        let user = format!("--as=system:serviceaccount:{}:{account}", namespace.name);
        let table = namespace.kubectl("auth can-i --list --no-headers").arg(user).run();
        table.lines().map(|row| row.split_whitespace().collect::<Vec<_>>().join(" ")).collect::<Vec<_>>()
    };
    let everyones = granted_to("default");
    let extra = |account| granted_to(account).into_iter().filter(|row| !everyones.contains(row)).collect::<Vec<_>>();
    assert_eq!(
        extra("throttlescope"),
        ["limitranges", "nodes", "pods"].map(|kind| format!("{kind} [] [] [list watch]"))
    );
    assert_eq!(extra("throttlescope-cluster"), ["events [] [] [list watch]", "pods [] [] [list watch]"]);

    // What the kernel enforces, whatever the manifest says.
    let id = namespace.agent_field(".status.containerStatuses[0].containerID").replace("containerd://", "");
    let tasks = cluster("exec").args(["ctr", "--namespace=k8s.io", "tasks", "list"]).run();
    let pid = tasks.lines().find_map(|row| row.strip_prefix(&id)?.split_whitespace().next()).unwrap();
    let read = |file: &str| cluster("exec").args(["cat", &format!("/proc/{pid}/{file}")]).run();
    let status = read("status");
    for line in ["Uid:\t65532\t", "CapBnd:\t0000000000000000", "NoNewPrivs:\t1", "Seccomp:\t2"] {
        assert!(status.contains(line), "no {line:?} in {status}");
    }
    let mounts = read("mountinfo");
    for mount in [" / ro,", " /host/sys/fs/cgroup ro,"] {
        assert!(mounts.contains(mount), "no {mount:?} in {mounts}");
    }
}

#[test]
#[ignore = "needs the lab cluster, buildah and helm"]
fn a_missing_permission_is_named_and_the_agent_recovers_once_it_is_granted() {
    let namespace = Namespace::create("rbac");
    let release = Release::install(&namespace, &json!({"rbac": {"create": false}}));
    eventually("the remedy in the agent's log", || {
        let log = namespace.agent_log()?;
        let is_remedy = |line: &str| ["RBAC", "list", "watch", "pods"].iter().all(|word| line.contains(word));
        if log.lines().any(is_remedy) { Ok(()) } else { Err(log) }
    });
    let agent = eventually("the agent's address", || match namespace.agent_field(".status.podIP") {
        address if address.is_empty() => Err("none yet".to_owned()),
        address => Ok(format!("http://{address}:9763")),
    });
    eventually("the agent to be alive", || curl(&format!("{agent}/healthz")).attempt());
    assert!(curl(&format!("{agent}/readyz")).attempt().unwrap_err().contains("error: 503"));

    release.upgrade(&json!({"rbac": {"create": true}}));
    release.await_agent();
    assert_eq!(namespace.agent_field(".status.containerStatuses[0].restartCount"), "0");
}

#[test]
#[ignore = "needs the lab cluster, buildah and helm"]
fn a_recording_on_the_node_outlives_the_agents_pod() {
    let (namespace, directory) = (Namespace::create("record"), tempfile::tempdir().unwrap());
    chown(&directory, Some(65532), None).unwrap();
    let values = json!({
        "extraArgs": ["--record=/recordings/node.jsonl.gz"],
        "extraVolumes": [{"name": "recordings", "hostPath": {"path": directory.path(), "type": "Directory"}}],
        "extraVolumeMounts": [{"name": "recordings", "mountPath": "/recordings"}],
    });
    let release = Release::install(&namespace, &values);
    release.await_agent();
    namespace.kubectl("delete pod --selector app.kubernetes.io/component=agent").run();
    let [first, second] = ["node.jsonl.gz", "node.2.jsonl.gz"].map(|name| directory.path().join(name));
    for recording in [second, first] {
        eventually("a recording with samples", || {
            let snapshots = throttlescope("replay").arg("--every-sample").arg(&recording).attempt()?;
            if snapshots.is_empty() { Err("it has none".to_owned()) } else { Ok(()) }
        });
    }
}

#[test]
#[ignore = "needs the lab cluster, buildah and helm"]
fn probes_pass_while_metrics_demand_a_client_certificate() {
    let namespace = Namespace::create("tls");
    let secret = tempfile::tempdir().unwrap();
    let request = "req -x509 -newkey rsa:2048 -nodes -days 1";
    let leaf = "-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:throttlescope";
    for words in [
        format!("{request} -subj /CN=ca -keyout ca.key -out ca.crt"),
        format!("{request} -subj /CN=throttlescope -keyout tls.key -out tls.crt {leaf}"),
    ] {
        Command::new("openssl").current_dir(&secret).args(words.split(' ')).run();
    }
    let config = json!({"tls_server_config": {
        "cert_file": "tls.crt",
        "key_file": "tls.key",
        "client_ca_file": "ca.crt",
        "client_auth_type": "RequireAndVerifyClientCert",
    }});
    std::fs::write(secret.path().join("web-config.yaml"), config.to_string()).unwrap();
    namespace.kubectl("create secret generic web --from-file").arg(secret.path()).run();

    let values = json!({"webConfig": {"existingSecret": "web"}, "cluster": {"enabled": true}});
    let release = Release::install(&namespace, &values);
    release.await_agent();
    namespace.await_rollout(&format!("deployment/{}-cluster", release.name()));

    let resolve = format!("throttlescope:9763:{}", namespace.agent_field(".status.podIP"));
    let scrape = |credentials: &[&str]| {
        let mut request = curl("https://throttlescope:9763/metrics");
        request.current_dir(&secret).args(["--resolve", &resolve, "--cacert", "ca.crt"]).args(credentials).attempt()
    };
    assert!(scrape(&["--cert", "tls.crt", "--key", "tls.key"]).unwrap().contains("throttlescope_build_info"));
    assert!(scrape(&[]).is_err());
}
