use super::*;
use crate::agent::process::fixture::{FakeProcfs, task};
use crate::model::Collector;

const MILLISECOND_NS: u64 = 1_000_000;
const JVM: i32 = 10;

/// A container whose threads a test moves on, and the reader that watches it.
struct Container {
    files: FakeProcfs,
    reader: ThreadReader,
    totals_ms: HashMap<i32, (u64, u64)>,
    usage_ms: u64,
    clock: f64,
    listings: u32,
}

impl Container {
    fn with_threads(names: &[&str]) -> Self {
        let (files, reader, totals_ms) = (FakeProcfs::new(), ThreadReader::default(), HashMap::new());
        let mut container = Self { files, reader, totals_ms, usage_ms: 0, clock: 0.0, listings: 0 };
        container.files.process(task(JVM, JAVA, 9, 0));
        for (id, name) in (JVM..).zip(names) {
            container.start(JVM, id, name);
            container.work(JVM, id, 1000, 0);
        }
        container
    }

    fn executor() -> Self {
        Self::with_threads(&[JAVA, "VM Thread", "GC Thread#0", "C2 CompilerThre", "Executor task l"])
    }

    fn start(&mut self, pid: i32, id: i32, name: &str) {
        self.files.write(&format!("{pid}/task/{id}/comm"), &format!("{name}\n"));
        self.totals_ms.remove(&id);
        self.work(pid, id, 0, 0);
    }

    fn work(&mut self, pid: i32, id: i32, ran_ms: u64, queued_ms: u64) {
        let total = self.totals_ms.entry(id).or_default();
        *total = (total.0 + ran_ms, total.1 + queued_ms);
        let text = format!("{} {} 5\n", total.0 * MILLISECOND_NS, total.1 * MILLISECOND_NS);
        self.files.write(&format!("{pid}/task/{id}/schedstat"), &text);
        self.usage_ms += ran_ms;
    }

    /// A sweep one second later: each thread's role, and its milliseconds on a CPU and in a queue.
    fn read(&mut self) -> Vec<(Option<ThreadRole>, u64, u64)> {
        self.clock += 1.0;
        let procfs = Procfs { path: self.files.path().to_owned(), budget: DescriptorBudget::new(0) };
        let pids = || {
            self.listings += 1;
            vec![9, JVM, 20, 21, 22]
        };
        let times = self.reader.read(&procfs, pids, self.usage_ms * MILLISECOND_NS, self.clock);
        let in_ms = |time: &ThreadTime| (time.role, time.ran_ns / MILLISECOND_NS, time.queued_ns / MILLISECOND_NS);
        let mut times: Vec<_> = times.iter().map(in_ms).collect();
        times.sort();
        times
    }

    /// Task, JIT, GC and Python seconds.
    fn seconds_by_kind(&mut self) -> Vec<f64> {
        self.read();
        self.reader.usage().unwrap().seconds.into_values().collect()
    }
}

#[test]
fn a_sweep_gives_what_each_thread_did_since_the_last_one() {
    let mut container = Container::executor();
    assert_eq!(container.read().len(), 5, "at first, all since they began");
    container.work(JVM, 14, 600, 400);
    container.work(JVM, 12, 30, 20);
    assert_eq!(container.read(), [(Some(ThreadRole::Task), 600, 400), (Some(ThreadRole::PauseWorker), 30, 20)]);
}

#[test]
fn idle_threads_are_left_alone_until_usage_goes_unexplained() {
    let mut container = Container::executor();
    (100..400).for_each(|id| container.start(JVM, id, "shuffle-client-"));
    container.read();
    container.work(JVM, 14, 1000, 10);
    container.work(JVM, 100, 20, 500);
    assert_eq!((container.read(), container.listings), (vec![(Some(ThreadRole::Task), 1000, 10)], 1));

    container.start(JVM, 500, "tokio-runtime-w");
    container.work(JVM, 500, 980, 300);
    let other = Some(ThreadRole::Other);
    assert_eq!(container.read(), [(other, 19, 490), (other, 960, 294)], "no more than was used in this sweep");
    container.work(JVM, 500, 700, 300);
    assert_eq!((container.read(), container.listings), (vec![(other, 700, 300)], 2));
}

#[test]
fn work_after_a_pause_is_seen_whole_at_once() {
    let mut container = Container::executor();
    container.read();
    container.work(JVM, 10, 2, 0);
    container.reader.skip(container.usage_ms * MILLISECOND_NS);
    container.work(JVM, 14, 998, 499);
    assert_eq!(container.read()[0], (Some(ThreadRole::Task), 996, 498));
}

#[test]
fn totals_keep_the_time_of_threads_that_have_exited() {
    let mut container = Container::executor();
    assert_eq!(container.seconds_by_kind(), [1.0, 1.0, 2.0, 0.0]);
    container.files.remove("10/task/13");
    container.start(JVM, 15, "Executor task l");
    container.work(JVM, 15, 500, 0);
    container.work(JVM, 12, 250, 0);
    assert_eq!(container.seconds_by_kind(), [1.5, 1.0, 2.25, 0.0]);
    assert_eq!(container.reader.usage().unwrap().collector, Some(Collector::Parallel));
}

#[test]
fn a_thread_caught_before_it_has_its_name_is_counted_later() {
    let mut container = Container::executor();
    container.start(JVM, 15, "dispatcher-Exec");
    container.read();
    container.start(JVM, 15, "Executor task l");
    container.work(JVM, 15, 3000, 0);
    assert_eq!(container.seconds_by_kind()[0], 4.0);
}

#[test]
fn python_workers_count_with_their_children_and_after_they_exit() {
    let mut container = Container::executor();
    for (pid, name, parent, ran_ms) in
        [(20, "python3.11", 10, 1000), (21, "python3.11", 20, 4000), (22, "ffmpeg", 21, 2000)]
    {
        container.files.process(task(pid, name, parent, 0));
        container.start(pid, pid, name);
        container.work(pid, pid, ran_ms, 0);
    }
    assert_eq!(container.seconds_by_kind()[3], 7.0);
    container.files.remove("21");
    container.files.remove("22");
    assert_eq!(container.seconds_by_kind()[3], 7.0);
}

#[test]
fn a_failed_read_counts_nothing_twice() {
    let mut container = Container::executor();
    let before = container.seconds_by_kind();
    container.files.write("10/task/14/schedstat", "1000");
    container.usage_ms += 500;
    assert_eq!(container.read(), []);
    container.work(JVM, 14, 0, 0);
    container.usage_ms += 500;
    assert_eq!(container.seconds_by_kind(), before);
}

#[test]
fn nameless_threads_are_unknown_and_not_zero() {
    let mut without_gc_names = Container::with_threads(&[JAVA, JAVA, JAVA, "VM Thread"]);
    without_gc_names.read();
    let usage = without_gc_names.reader.usage().unwrap();
    assert_eq!((usage.seconds.get(&ThreadKind::Gc), usage.collector), (None, None));

    let mut without_any = Container::with_threads(&[JAVA, JAVA]);
    assert_eq!(without_any.read(), [(None, 1000, 0); 2]);
    assert_eq!((without_any.reader.usage(), without_any.reader.tell_the_wait()), (None, false));
}

#[test]
fn names_do_not_count_where_the_kernel_keeps_no_times() {
    let mut container = Container::with_threads(&[]);
    container.start(JVM, 11, "Executor task l");
    container.usage_ms += 500;
    assert_eq!((container.read(), container.reader.tell_the_wait()), (vec![], false));
}
