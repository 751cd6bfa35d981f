//! The image, built from `deploy/Containerfile` and loaded into the lab once per run.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use crate::support::lab::cluster;
use crate::support::shell::{Run, repository};

pub const REPOSITORY: &str = "localhost/throttlescope";

/// The tag of the loaded image.
pub fn tag() -> &'static str {
    static TAG: LazyLock<&str> = LazyLock::new(|| {
        build_and_load(&format!("{REPOSITORY}:test"));
        "test"
    });
    &TAG
}

/// `$THROTTLESCOPE_STATIC_BINARY`, or else a debug build, which shares its dependencies with the tests.
pub fn static_binary() -> &'static PathBuf {
    static BINARY: LazyLock<PathBuf> = LazyLock::new(|| {
        std::env::var_os("THROTTLESCOPE_STATIC_BINARY").map(PathBuf::from).unwrap_or_else(|| {
            let binary = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("static/throttlescope");
            let mut build = Command::new(repository("deploy/build-static"));
            // Cargo sets these for a test. Build scripts watch them, so they would have dependencies built again.
            for (name, _) in std::env::vars_os() {
                if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
                    build.env_remove(name);
                }
            }
            build.arg("--debug").arg(&binary).run();
            binary
        })
    });
    &BINARY
}

fn build_and_load(name: &str) {
    let (context, storage) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    std::fs::copy(static_binary(), context.path().join("throttlescope")).expect("a static binary");
    let buildah = |words: &str| {
        let mut command = Command::new("buildah");
        command.current_dir(&storage).arg("--storage-driver=vfs");
        command.arg("--root").arg(storage.path().join("root")).arg("--runroot").arg(storage.path().join("run"));
        command.args(words.split(' '));
        command
    };
    buildah(&format!("build --isolation=chroot --build-arg=BINARY=prebuilt --tag={name} --file"))
        .args([&repository("deploy/Containerfile"), context.path()])
        .run();
    buildah(&format!("push {name} docker-archive:image.tar:{name}")).run();
    cluster("load").arg(storage.path().join("image.tar")).run();
}
