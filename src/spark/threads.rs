//! What the names of a HotSpot JVM's threads say. The kernel keeps their first 15 bytes.

use crate::model::{Collector, ThreadKind};

/// The name of the launcher, which a thread keeps unless the JVM gives it another.
pub const JAVA: &str = "java";
/// The launcher's thread and the one that runs `main` keep that name in every JVM.
const USUAL_NAMELESS_THREADS: usize = 2;

// Each list below holds the beginnings of thread names.

/// The writer threads count as tasks, because they compute the rows that they send to a Python worker or a pipe.
const TASK: &[&str] = &["Executor task l", "stdout writer f", "stdin writer fo"];
const JIT: &[&str] = &["C1 Compiler", "C2 Compiler", "JVMCI", "Sweeper thread"];
/// Runs every pause, and does all the work of the Serial collector.
const VM_THREAD: &[&str] = &["VM Thread"];
/// The Parallel collector's workers. G1 and CMS have such threads too, so those collectors are looked for first.
const PARALLEL: &[&str] = &["GC Thread#", "ParGC Thread#"];
const G1: &[&str] = &["G1 "];
const SHENANDOAH: &[&str] = &["Shenandoah"];
const CMS: &[&str] = &["CMS "];
/// JDK 21 to 23 spell the non-generational ZGC's threads with an X.
const ZGC: &[&str] = &[
    "ZWorker",
    "ZDriver",
    "ZDirector",
    "ZStat",
    "ZUncommitter",
    "ZUnmapper",
    "XWorker",
    "XDriver",
    "XDirector",
    "XStat",
    "XUncommitter",
    "XUnmapper",
];
const GC_HELPERS: &[&str] = &["RuntimeWorker#", "StringDedup", "StrDedup"];

pub fn kind(name: &str) -> ThreadKind {
    if is_one_of(name, TASK) {
        ThreadKind::Task
    } else if is_one_of(name, JIT) {
        ThreadKind::Jit
    } else if [VM_THREAD, PARALLEL, G1, SHENANDOAH, CMS, ZGC, GC_HELPERS].iter().any(|names| is_one_of(name, names)) {
        ThreadKind::Gc
    } else {
        ThreadKind::Other
    }
}

pub fn is_python(process_name: &str) -> bool {
    is_one_of(process_name, &["python", "pypy"])
}

/// What one JVM's thread names reveal about its garbage collection.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum GcEvidence {
    Named(Collector),
    /// Its threads can be counted, but we have no label for it.
    Unlisted,
    /// Its threads may be among the nameless ones, as Parallel's are on JDK 8.
    Hidden,
}

/// `None` unless these are the threads of a HotSpot JVM that names them.
pub fn gc<'a>(names: impl Iterator<Item = &'a str> + Clone) -> Option<GcEvidence> {
    let has = |prefixes| names.clone().any(|name| is_one_of(name, prefixes));
    if !has(VM_THREAD) {
        return None;
    }
    let by_precedence = [
        (G1, GcEvidence::Named(Collector::G1)),
        (ZGC, GcEvidence::Named(Collector::Zgc)),
        (SHENANDOAH, GcEvidence::Named(Collector::Shenandoah)),
        (CMS, GcEvidence::Unlisted),
        (PARALLEL, GcEvidence::Named(Collector::Parallel)),
    ];
    if let Some((_, evidence)) = by_precedence.into_iter().find(|(prefixes, _)| has(prefixes)) {
        return Some(evidence);
    }
    let nameless_threads = names.filter(|name| *name == JAVA).count();
    Some(if nameless_threads > USUAL_NAMELESS_THREADS {
        GcEvidence::Hidden
    } else {
        GcEvidence::Named(Collector::Serial)
    })
}

fn is_one_of(name: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_are_told_apart_by_their_shortened_names() {
        for (names, expected) in [
            (&["Executor task l", "stdout writer f"][..], ThreadKind::Task),
            (&["C1 CompilerThre", "C2 CompilerThre", "Sweeper thread"], ThreadKind::Jit),
            (&["VM Thread", "GC Thread#12", "G1 Conc#0", "ZWorkerYoung#1", "Shenandoah GC T"], ThreadKind::Gc),
            (&["java", "VM Periodic Tas", "executor-heartb", "ZooKeeper", "XNIO-1", ""], ThreadKind::Other),
        ] {
            names.iter().for_each(|name| assert_eq!(kind(name), expected, "{name}"));
        }
    }

    #[test]
    fn the_collector_is_named_only_when_the_threads_tell() {
        let of = |names: &str| gc(names.split(','));
        assert_eq!(of("java,java,VM Thread"), Some(GcEvidence::Named(Collector::Serial)));
        assert_eq!(of("java,GC Thread#0,VM Thread"), Some(GcEvidence::Named(Collector::Parallel)));
        assert_eq!(of("java,GC Thread#0,G1 Main Marker,VM Thread"), Some(GcEvidence::Named(Collector::G1)));
        assert_eq!(of("java,GC Thread#0,CMS Main Thread,VM Thread"), Some(GcEvidence::Unlisted));
        assert_eq!(of("java,java,java,java,VM Thread"), Some(GcEvidence::Hidden));
        assert_eq!(of("java,java,java,java"), None);
    }
}
