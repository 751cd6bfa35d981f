//! Layouts and formats that other software has misread, as trees of plain files.

use std::fs;
use std::path::Path;

use proptest::prelude::*;
use tempfile::TempDir;

use super::*;
use crate::model::{Bandwidth, CpuReading, Level, Pressure, Weight};

const UID: &str = "3f2b8c1e-7a44-4d09-9b6e-52c1d8e0a7f3";
const CID: &str = "a33c7cac4bb7f55b9e4990cd461a0061ed290083149abc5874183c9f211fc0b0";
const V2_STAT: &str = "usage_usec 9000000\nnr_periods 200\nnr_throttled 50\nthrottled_usec 2500000\n";
const V1_STAT: &str = "nr_periods 200\nnr_throttled 50\nthrottled_time 2500000000\n";

struct Tree(TempDir);

impl Tree {
    fn v1() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn v2() -> Self {
        let tree = Self::v1();
        tree.write("cgroup.controllers", "cpu\n");
        // The real root has these counters and no cpu.max.
        tree.write("cpu.stat", "usage_usec 5\nnr_periods 0\nnr_throttled 0\nthrottled_usec 0\n");
        tree
    }

    fn write(&self, path: &str, text: &str) {
        let path =
            self.0.path().join(path.replace("U_ID", &UID.replace('-', "_")).replace("UID", UID).replace("CID", CID));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn v2_group(&self, path: &str, max: &str) {
        self.write(&format!("{path}/cpu.max"), &format!("{max}\n"));
        self.write(&format!("{path}/cpu.stat"), V2_STAT);
    }

    fn v1_group(&self, cpu: &str, cpuacct: &str, path: &str, quota: i64) {
        self.write(&format!("{cpu}/{path}/cpu.cfs_quota_us"), &format!("{quota}\n"));
        self.write(&format!("{cpu}/{path}/cpu.cfs_period_us"), "100000\n");
        self.write(&format!("{cpu}/{path}/cpu.stat"), V1_STAT);
        self.write(&format!("{cpuacct}/{path}/cpuacct.usage"), "9000000000\n");
    }

    fn hierarchy(&self) -> Hierarchy {
        Hierarchy::detect(self.0.path(), Path::new("/proc")).unwrap()
    }

    fn read_pod(&self, pod_id: &str) -> Result<CpuReading, Error> {
        let paths = PodIndex::scan(&self.hierarchy()).container(pod_id, CID).expect("the container is found");
        let mut reader = CgroupReader::new(self.hierarchy(), 0);
        let mut chain = reader.open(&paths)?;
        reader.read(&mut chain)
    }

    fn read(&self) -> CpuReading {
        self.read_pod(UID).unwrap()
    }
}

fn limit(reading: &CpuReading) -> Option<(Level, f64)> {
    reading.binding_level().and_then(|level| Some((level.level, level.limit_cores()?)))
}

#[test]
fn containers_are_found_under_every_driver_runtime_and_root() {
    for path in [
        "kubepods/podUID/CID",
        "kubepods/burstable/podUID/CID",
        "kubepods/besteffort/podUID/crio-CID",
        "kubelet/kubepods/burstable/podUID/CID",
        "docker/0123abcd/kubelet/kubepods/podUID/CID",
        "kubepods.slice/kubepods-podU_ID.slice/cri-containerd-CID.scope",
        "kubepods.slice/kubepods-burstable.slice/kubepods-burstable-podU_ID.slice/docker-CID.scope",
        "kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-podU_ID.slice/crio-CID.scope",
        "system.slice/containerd.service/kubepods-podU_ID.slice:cri-containerd:CID",
        "system.slice/kubepods-burstable-podU_ID.slice:cri-containerd:CID",
    ] {
        let (v1, v2) = (Tree::v1(), Tree::v2());
        v1.v1_group("cpu", "cpuacct", path, 50_000);
        v2.v2_group(path, "50000 100000");
        v2.v2_group("kubepods/burstable", "max 100000");
        for tree in [v1, v2] {
            assert_eq!(limit(&tree.read()), Some((Level::Container, 0.5)), "{path}");
        }
    }
}

#[test]
fn conmon_is_not_the_container() {
    for (pod, suffix) in [("kubepods.slice/kubepods-podU_ID.slice", ".scope"), ("kubepods/podUID", "")] {
        let tree = Tree::v2();
        tree.v2_group(&format!("{pod}/crio-conmon-CID{suffix}"), "max 100000");
        assert_eq!(PodIndex::scan(&tree.hierarchy()).container(UID, CID), None);
        tree.v2_group(&format!("{pod}/crio-CID{suffix}"), "200000 100000");
        assert_eq!(limit(&tree.read()), Some((Level::Container, 2.0)));
    }
}

#[test]
fn cruns_subgroup_and_its_scope_are_both_the_containers() {
    let (tree, scope) = (Tree::v2(), "kubepods.slice/kubepods-podU_ID.slice/crio-CID.scope");
    tree.v2_group(scope, "200000 100000");
    tree.v2_group(&format!("{scope}/container"), "200000 100000");
    tree.write(&format!("{scope}/container/cpu.stat.local"), "throttled_usec 7\n");
    let reading = tree.read();
    assert_eq!(reading.levels.iter().map(|level| level.level).collect::<Vec<_>>(), [Level::Container; 2]);
    assert_eq!(reading.local_throttled_ns, Some(7000));
}

#[test]
fn a_static_pod_is_found_by_its_hash() {
    let (tree, hash) = (Tree::v2(), "5d1c0e7ab94f42c68e3a17f0b2d9c654");
    tree.v2_group(&format!("kubepods/burstable/pod{hash}/CID"), "max 100000");
    assert_eq!(tree.read_pod(hash).unwrap().usage_ns, 9_000_000_000);
}

#[test]
fn a_hybrid_node_is_read_where_the_cpu_controller_is() {
    for mount in ["cpu,cpuacct", "cpuacct,cpu"] {
        let tree = Tree::v1();
        tree.v1_group(mount, mount, "kubepods/burstable/podUID/CID", 50_000);
        tree.write("cpuset/cpuset.effective_cpus", "0-3,8\n");
        tree.write("unified/cgroup.controllers", "\n");
        tree.write("unified/system.slice/containerd.service/cpu.pressure", "some avg10=0.00 total=5\n");
        let reading = tree.read();
        assert_eq!((limit(&reading), reading.pressure, reading.cpus), (Some((Level::Container, 0.5)), None, Some(5)));

        tree.write("unified/kubepods/burstable/podUID/CID/cpu.pressure", "some avg10=0.00 total=5\n");
        assert_eq!(tree.read().pressure, Some(Pressure { some_us: 5, full_us: None }));
    }
}

#[test]
fn a_raw_space_in_another_mount_does_not_hide_the_cgroup_mount() {
    let other = "71 30 0:58 / /mnt/host rw - 9p drvfs rw,aname=drvfs;path=C:\\Some Dir\\x\n";
    let v2 = "35 24 0:30 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n";
    let v1 = "37 36 0:33 / /my\\040cgroups/cpu,cpuacct rw shared:9 - cgroup cgroup rw,cpu,cpuacct\n";
    assert_eq!(parse::cgroup_mount(&format!("{other}{v2}")), Some("/sys/fs/cgroup".into()));
    assert_eq!(parse::cgroup_mount(&format!("{other}{v2}{v1}")), Some("/my cgroups".into()));

    let tree = Tree::v1();
    tree.write("proc/self/mountinfo", &format!("{other}{v2}"));
    let error = Hierarchy::detect(tree.0.path(), &tree.0.path().join("proc")).unwrap_err().to_string();
    assert!(
        error.ends_with("set --path.cgroupfs to the host's cgroup mount (there is one at /sys/fs/cgroup)"),
        "{error}"
    );
}

#[test]
fn both_versions_give_the_same_units_and_unknown_keys_are_ignored() {
    let (v1, v2, dotted) = (Tree::v1(), Tree::v2(), Tree::v2());
    v1.v1_group("cpu", "cpuacct", "podUID/CID", 100_000);
    v2.v2_group("podUID/CID", "100000 100000");
    dotted.v2_group("podUID/CID", "100000 100000");
    dotted.write("podUID/CID/cpu.stat", &V2_STAT.replace("nr_periods", "core_sched.force_idle_usec 0\nnr_periods"));
    for tree in [v1, v2, dotted] {
        let Bandwidth { usage_ns, nr_periods, nr_throttled, throttled_ns, .. } = tree.read().levels[0];
        assert_eq!((usage_ns, nr_periods, nr_throttled, throttled_ns), (9_000_000_000, 200, 50, 2_500_000_000));
    }
}

#[test]
fn no_quota_is_no_limit() {
    let (v1, v2, no_controller) = (Tree::v1(), Tree::v2(), Tree::v2());
    v1.v1_group("cpu", "cpuacct", "podUID/CID", -1);
    v2.v2_group("podUID/CID", "max 100000");
    no_controller.write("podUID/CID/cpu.stat", "usage_usec 1\n");
    no_controller.write("podUID/CID/cpu.stat.local", "");
    for tree in [v1, v2, no_controller] {
        assert_eq!(limit(&tree.read()), None);
    }
}

#[test]
fn the_limit_is_the_smallest_on_the_way_to_the_root() {
    let tree = Tree::v2();
    tree.v2_group("kubepods/podUID/CID", "max 100000");
    tree.v2_group("kubepods/podUID", "150000 100000");
    assert_eq!(limit(&tree.read()), Some((Level::Pod, 1.5)));
    tree.v2_group("kubepods", "1000000 1000000");
    assert_eq!(limit(&tree.read()), Some((Level::Ancestor, 1.0)));
}

#[test]
fn a_limit_is_read_where_no_cpuacct_cgroup_matches_it() {
    let tree = Tree::v1();
    tree.v1_group("cpu", "elsewhere", "hadoop-yarn/CID", 50_000);
    tree.write("cpuacct/cpuacct.usage", "1\n");
    let (mut reader, path) = (CgroupReader::new(tree.hierarchy(), 0), Path::new("hadoop-yarn").join(CID));
    let mut chain = reader.open(&CgroupPaths { is_accounted: false, ..CgroupPaths::own(&path) }).unwrap();
    assert_eq!(limit(&reader.read(&mut chain).unwrap()), Some((Level::Container, 0.5)));
    let mut chain = reader.open(&CgroupPaths::own(&path)).unwrap();
    assert!(reader.read(&mut chain).is_err(), "a container's own usage is never taken for zero");
}

#[test]
fn weight_and_burst_are_read_as_configured() {
    let tree = Tree::v2();
    tree.v2_group("podUID/CID", "100000 100000");
    tree.write("podUID/CID/cpu.weight", "39\n");
    tree.write("podUID/CID/cpu.max.burst", "20000\n");
    assert_eq!((tree.read().weight, tree.read().levels[0].burst_us), (Some(Weight::Weight(39)), Some(20_000)));
}

#[test]
fn a_file_cut_at_any_byte_is_an_error_and_never_a_smaller_number() {
    for (name, whole) in [("cpu.stat", V2_STAT), ("cpu.max", "150000 100000\n")] {
        let tree = Tree::v2();
        tree.v2_group("podUID/CID", "150000 100000");
        for length in 0..whole.len() {
            tree.write(&format!("podUID/CID/{name}"), &whole[..length]);
            let error = tree.read_pod(UID).expect_err(&whole[..length]);
            assert!(matches!(&error, Error::Parse(path) if path.ends_with(name)), "{error}");
        }
    }
}

#[test]
fn a_missing_quota_file_beside_throttling_counters_is_not_taken_for_no_limit() {
    let tree = Tree::v2();
    tree.write("podUID/CID/cpu.stat", V2_STAT);
    assert!(matches!(tree.read_pod(UID), Err(Error::Read { path, .. }) if path.ends_with("cpu.max")));
}

proptest! {
    #![proptest_config(crate::seeded(512))]

    #[test]
    fn counters_survive_any_order_and_any_extra_keys(
        values in [0..1u64 << 50, 0..1u64 << 50, 0..1u64 << 50],
        extra in prop::collection::vec("x[a-z_.]{0,12} [0-9]{1,30}", 0..4),
        rotation in 0..7usize,
    ) {
        let known = ["nr_periods", "nr_throttled", "throttled_usec"].iter().zip(values).map(|(key, value)| format!("{key} {value}"));
        let mut lines: Vec<_> = known.chain(extra).collect();
        let by = rotation % lines.len();
        lines.rotate_left(by);
        let stat = parse::stat(&(lines.join("\n") + "\n")).unwrap();
        prop_assert_eq!([stat.nr_periods, stat.nr_throttled, stat.throttled_ns], [values[0], values[1], values[2] * 1000].map(Some));
    }
}
