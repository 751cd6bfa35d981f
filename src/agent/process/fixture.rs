//! A procfs tree for tests, with timings that real processes cannot be made to keep.

use std::fs;
use std::path::Path;

use super::stat::Task;

pub fn task(id: i32, name: &str, parent: i32, own_ticks: u64) -> Task {
    Task {
        id,
        name: name.into(),
        parent,
        start_ticks: 100,
        own_ticks,
        reaped_ticks: 0,
        is_zombie: false,
        is_kernel_thread: false,
    }
}

pub fn stat_line(task: &Task) -> String {
    let Task { id, name, parent, start_ticks, own_ticks, reaped_ticks, .. } = task;
    let state = if task.is_zombie { 'Z' } else { 'S' };
    format!(
        "{id} ({name}) {state} {parent} 0 0 0 0 0 0 0 0 0 {own_ticks} 0 {reaped_ticks} 0 0 0 1 0 {start_ticks}{}\n",
        " 0".repeat(30)
    )
}

pub struct FakeProcfs(tempfile::TempDir);

impl FakeProcfs {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, path: &str, text: &str) {
        let path = self.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn process(&self, task: Task) {
        self.write(&format!("{}/stat", task.id), &stat_line(&task));
    }

    pub fn remove(&self, path: &str) {
        fs::remove_dir_all(self.path().join(path)).unwrap();
    }
}
