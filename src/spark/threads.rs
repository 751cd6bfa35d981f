//! What the names of a HotSpot JVM's threads say. The kernel keeps 15 bytes of each.

use crate::model::{Collector, ThreadRole};

/// The name of the launcher, which a thread keeps unless the JVM gives it another.
pub const JAVA: &str = "java";
/// The launcher's thread and the one that runs `main` keep that name in every JVM.
const USUAL_NAMELESS_THREADS: usize = 2;

// Each list below holds the beginnings of thread names.

const TASK: &[&str] = &["Executor task l"];
const WRITER: &[&str] = &["stdout writer f", "stdin writer fo"];
const JIT: &[&str] = &["C1 Compiler", "C2 Compiler", "JVMCI", "Sweeper thread"];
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
const ZGC_PAUSES: &[&str] = &["RuntimeWorker#"];
const DEDUPLICATION: &[&str] = &["StringDedup", "StrDedup"];
/// From JDK 26, a long name keeps this many bytes of its beginning, then two dots, and then its end.
const SHORTENED_HEAD_BYTES: usize = 7;

pub fn role(name: &str) -> ThreadRole {
    let roles: [(&[&[&str]], ThreadRole); 6] = [
        (&[TASK], ThreadRole::Task),
        (&[WRITER], ThreadRole::Writer),
        (&[JIT], ThreadRole::Jit),
        (&[VM_THREAD], ThreadRole::Vm),
        (&[PARALLEL, ZGC_PAUSES], ThreadRole::PauseWorker),
        (&[G1, SHENANDOAH, CMS, ZGC, DEDUPLICATION], ThreadRole::ConcurrentGc),
    ];
    let found = roles.into_iter().find(|(lists, _)| lists.iter().any(|prefixes| is_one_of(name, prefixes)));
    found.map_or(ThreadRole::Other, |(_, role)| role)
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
    let head = name.split_once("..").map(|(head, _)| head).filter(|head| head.len() == SHORTENED_HEAD_BYTES);
    prefixes.iter().any(|prefix| name.starts_with(prefix) || head.is_some_and(|head| prefix.starts_with(head)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_are_told_apart_by_their_shortened_names() {
        for (names, expected) in [
            (&["Executor task l", "Executo..rker-0", "Executo..ID 12)"][..], ThreadRole::Task),
            (&["stdout writer f", "stdout ..ython3"], ThreadRole::Writer),
            (&["C1 CompilerThre", "C2 CompilerThre", "C2 Comp..hread4", "Sweeper thread"], ThreadRole::Jit),
            (&["VM Thread"], ThreadRole::Vm),
            (&["GC Thread#12", "RuntimeWorker#1"], ThreadRole::PauseWorker),
            (&["G1 Conc#0", "ZWorkerYoung#1", "Shenandoah GC T"], ThreadRole::ConcurrentGc),
            (
                &["java", "VM Periodic Tas", "executor-heartb", "executo..beater", "ZooKeeper", "..", ""],
                ThreadRole::Other,
            ),
        ] {
            names.iter().for_each(|name| assert_eq!(role(name), expected, "{name}"));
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
