//! A real JVM with the command line of a YARN executor.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};

use tempfile::TempDir;

pub const SECRET: &str = "hunter2";
/// Neither root nor the user that tests give the agent.
const OWNER: u32 = 185;

/// The ids of a container that no other test has.
pub struct Ids {
    pub application: String,
    pub container: String,
}

impl Ids {
    pub fn new() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(1);
        let unique = format!("{}_{:04}", std::process::id(), NEXT.fetch_add(1, Ordering::Relaxed));
        Self { application: format!("application_{unique}"), container: format!("container_e01_{unique}_01_000002") }
    }

    /// What follows `java` and its own options.
    pub fn arguments(&self) -> String {
        let Self { application, container } = self;
        format!(
            "-Dspark.ssl.keyPassword={SECRET} -Dspark.yarn.app.container.log.dir=/logs/{application}/{container} \
             org.apache.spark.executor.YarnCoarseGrainedExecutorBackend --driver-url spark://CoarseGrainedScheduler@h:1 \
             --executor-id 1 --hostname h --cores 2 --app-id {application} --resourceProfileId 0"
        )
    }
}

pub struct Classes(TempDir);

impl Classes {
    pub fn compile() -> Self {
        let directory = tempfile::tempdir().unwrap();
        std::fs::set_permissions(directory.path(), PermissionsExt::from_mode(0o755)).unwrap();
        // A JRE has this module but no `javac`.
        let mut javac = Command::new("java");
        javac.args(["-m", "jdk.compiler/com.sun.tools.javac.Main", "-d"]).arg(directory.path());
        assert!(
            javac.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/agent/yarn/Busy.java")).status().unwrap().success()
        );
        Self(directory)
    }

    /// As YARN does: a shell is moved into the cgroups, and stays as the JVM's parent with the same command line.
    pub fn launch(&self, ids: &Ids, options: &str, cgroups: &[PathBuf]) -> Executor {
        let script = format!("read; java -Xmx64m -XX:-UsePerfData {options} -cp . {}; exit", ids.arguments());
        let mut shell = Command::new("bash");
        shell.args(["-c", &script]).current_dir(self.0.path()).uid(OWNER).gid(OWNER).stdin(Stdio::piped());
        let mut shell = shell.spawn().unwrap();
        for cgroup in cgroups {
            std::fs::write(cgroup.join("cgroup.procs"), shell.id().to_string()).unwrap();
        }
        std::io::Write::write_all(shell.stdin.as_mut().unwrap(), b"\n").unwrap();
        Executor(shell)
    }
}

pub struct Executor(Child);

impl Drop for Executor {
    fn drop(&mut self) {
        // Waiting closes the JVM's stdin, which ends it.
        self.0.wait().unwrap();
    }
}
