"""The cases in which the agent does not see the threads, and has PSI or only the cgroup's counters to go by."""

from dataclasses import replace

from .case import BOTH, BUSY, FITFUL, HALF_BUSY, PARENT, Case, Guest, Neighbour, bursts, hotspot_collectors, io, trial

ONE = "--work 1600ms"
TWO = "--threads 2 --work 1600ms"
EIGHT = "--threads 8 --work 400ms"
BURSTY = "--threads 2 --together --work 230ms --sleep 310ms --rounds 4"
SHORT_BURSTS = "--threads 2 --together --work 70ms --sleep 170ms --rounds 9"
SLEEPING = "--threads 2 --work 17ms --sleep 13ms --rounds 65"
MANY_SLEEPING = "--threads 4 --work 9ms --sleep 22ms --rounds 60"
PHASED = "--work 600ms; --threads 2 --work 700ms; --work 1ms --sleep 400ms; --threads 4 --work 200ms"
LIGHT = "--work 1600ms --light 4"
MANY_LIGHT = "--threads 2 --together --work 330ms --sleep 120ms --rounds 4 --light 12"
MODEST = "--work 20ms --sleep 60ms --rounds 30"

SYNTHETIC = [
    Case("synthetic", "one-thread", ONE, (0.5,), tuning=True),
    Case("synthetic", "bursty", BURSTY, (0.6,), tuning=True),
    Case("synthetic", "sleeping", SLEEPING, (0.6,), tuning=True),
    Case("synthetic", "light-threads", LIGHT, (0.5,), tuning=True),
    Case("synthetic", "period-20ms", TWO, (1,), "--period 20ms", tuning=True),
    Case("synthetic", "two-threads", TWO, (0.7, 1.5)),
    Case("synthetic", "eight-threads", EIGHT, (1,)),
    Case("synthetic", "short-bursts", SHORT_BURSTS, (0.5, 1)),
    Case("synthetic", "many-sleeping", MANY_SLEEPING, (0.6,)),
    Case("synthetic", "phased", PHASED, (0.7, 1.2)),
    Case("synthetic", "many-light-threads", MANY_LIGHT, (0.8,)),
    Case("synthetic", "period-250ms", BURSTY, (0.7,), "--period 250ms"),
    Case("synthetic", "period-1s", "--threads 2 --work 3s", (1,), "--period 1s"),
    Case("synthetic", "burst-allowance", SHORT_BURSTS, (0.5,), "--burst 50ms"),
    Case("synthetic", "unslowed-modest", MODEST, (0.5,)),
    Case("synthetic", "unslowed-at-the-limit", LIGHT, (1,)),
]

NEIGHBOURS = [
    Case("neighbours", "two-threads-equal", "--threads 2 --work 1s", (0.5,), "", Neighbour(BUSY, 1), tuning=True),
    Case("neighbours", "one-thread-higher", "--work 700ms", (0.25,), "", Neighbour(BUSY, 4), tuning=True),
    Case("neighbours", "bursty-lower", BURSTY, (0.6,), "", Neighbour(BUSY, 0.25), tuning=True),
    Case("neighbours", "light-threads-equal", LIGHT, (0.5,), "", Neighbour(BUSY, 1), tuning=True),
    Case("neighbours", "two-threads-lower", TWO, (1,), "", Neighbour(BUSY, 0.25)),
    Case("neighbours", "full-node-higher", "--threads 2 --work 500ms", (1,), "", Neighbour(BUSY, 4)),
    Case("neighbours", "eight-threads-equal", "--threads 8 --work 250ms", (0.6,), "", Neighbour(BUSY, 1)),
    Case("neighbours", "bursty-equal", BURSTY, (0.5,), "", Neighbour(BUSY, 1)),
    Case("neighbours", "sleeping-lower", SLEEPING, (0.6,), "", Neighbour(BUSY, 0.25)),
    Case("neighbours", "phased-equal-fitful", PHASED, (0.7,), "", Neighbour(FITFUL, 1)),
    Case("neighbours", "many-light-higher-half", MANY_LIGHT, (0.6,), "", Neighbour(HALF_BUSY, 4)),
]

HIERARCHY = [
    Case("hierarchy", "two-threads-both", TWO, (1,), BOTH, tuning=True),
    Case("hierarchy", "bursty-parent", BURSTY, (0.6,), PARENT, tuning=True),
    Case("hierarchy", "phased-both", PHASED, (0.8,), BOTH),
    Case("hierarchy", "light-threads-both", LIGHT, (0.5,), BOTH),
    Case("hierarchy", "short-bursts-both", SHORT_BURSTS, (0.6,), BOTH),
    Case("hierarchy", "eight-threads-parent", EIGHT, (1.2,), PARENT),
    Case("hierarchy", "sleeping-parent", SLEEPING, (0.7,), PARENT),
]

_GUEST = [
    Case("", "two-threads-both", TWO, (1,), BOTH, tuning=True),
    Case("", "bursty-both", BURSTY, (0.6,), BOTH, tuning=True),
    Case("", "one-thread-both", ONE, (0.5,), BOTH),
    Case("", "phased-both", PHASED, (0.8,), BOTH),
    Case("", "light-threads-both", LIGHT, (0.6,), BOTH),
    Case("", "sleeping-parent", SLEEPING, (0.7,), PARENT),
    Case("", "eight-threads", EIGHT, (1.2,)),
    Case("", "neighbour-equal-both", "--threads 2 --work 1s", (0.6,), BOTH, Neighbour(BUSY, 1)),
    Case("", "unslowed-modest", MODEST, (0.6,), BOTH),
]
GUESTS = [replace(case, group=f"linux-{kernel}", guest=Guest(kernel)) for kernel in ("6.12", "6.1") for case in _GUEST]


def with_gc(threads: int, work_ms: int, collectors: int, collect_ms: int, rounds: int) -> str:
    return (
        f"--threads {threads} --work {work_ms}ms --collectors {collectors} --collect {collect_ms}ms --rounds {rounds}"
    )


SEVERAL_EXECUTORS = [
    Case("executors", "2-of-two-threads", "--threads 2 --work 1s", (0.5,), BOTH, executors=2, slots=2, tuning=True),
    Case("executors", "4-of-one-thread", "--work 1s", (0.3,), BOTH, executors=4, slots=1, tuning=True),
    Case("executors", "3-bursty", bursts(2, 130, 300, 4), (0.3,), BOTH, executors=3, slots=2, tuning=True),
    Case("executors", "2-of-one-thread", ONE, (0.5,), BOTH, executors=2, slots=1),
    Case("executors", "2-with-light-threads", MANY_LIGHT, (0.55,), BOTH, executors=2, slots=2),
    Case(
        "executors",
        "2-beside-a-neighbour",
        "--threads 2 --work 600ms",
        (0.3,),
        BOTH,
        Neighbour(HALF_BUSY, 1),
        executors=2,
        slots=2,
    ),
    Case("executors", "3-of-one-thread", "--work 1400ms", (0.4,), BOTH, executors=3, slots=1),
    Case("executors", "3-of-two-threads", "--threads 2 --work 700ms", (0.4,), BOTH, executors=3, slots=2),
    Case("executors", "4-phased", "--work 400ms; --threads 2 --work 350ms", (0.25,), BOTH, executors=4, slots=2),
    Case("executors", "6-bursty", bursts(2, 100, 400, 4), (0.18,), BOTH, executors=6, slots=2),
    Case("executors", "8-of-one-thread", "--work 600ms", (0.15,), BOTH, executors=8, slots=1),
]

CONTENTION = [
    replace(case, also_alone=True)
    for case in [
        Case(
            "contention",
            "two-threads-equal",
            "--threads 2 --work 1200ms",
            (0.7,),
            BOTH,
            Neighbour(BUSY, 1),
            slots=2,
            tuning=True,
        ),
        Case(
            "contention", "bursty-equal", bursts(2, 250, 300, 3), (0.5,), BOTH, Neighbour(BUSY, 1), slots=2, tuning=True
        ),
        Case(
            "contention",
            "light-threads-higher",
            "--work 1s --light 4",
            (0.3,),
            BOTH,
            Neighbour(BUSY, 4),
            slots=1,
            tuning=True,
        ),
        Case("contention", "two-threads-higher", "--threads 2 --work 1s", (0.5,), BOTH, Neighbour(BUSY, 2), slots=2),
        Case(
            "contention",
            "two-threads-half",
            "--threads 2 --work 1500ms",
            (0.8,),
            BOTH,
            Neighbour(HALF_BUSY, 2),
            slots=2,
        ),
        Case("contention", "one-thread-higher", "--work 1200ms", (0.4,), BOTH, Neighbour(BUSY, 3), slots=1),
        Case(
            "contention", "eight-threads-equal", "--threads 8 --work 300ms", (0.7,), BOTH, Neighbour(BUSY, 1), slots=8
        ),
        Case(
            "contention",
            "phased-fitful",
            "--work 600ms; --threads 2 --work 1s",
            (0.7,),
            BOTH,
            Neighbour(FITFUL, 3),
            slots=2,
        ),
        Case(
            "contention",
            "many-light-higher",
            bursts(2, 300, 120, 3) + " --light 12",
            (0.5,),
            BOTH,
            Neighbour(BUSY, 2),
            slots=2,
        ),
        Case("contention", "io-higher", io(2, 30, 30, 25), (0.4,), BOTH, Neighbour(BUSY, 3), slots=2),
    ]
]

WAITING_FOR_IO = [
    replace(case, waits_for_io=True)
    for case in [
        Case("io", "4-tasks-a-third-busy", io(4, 10, 20, 60), (0.8,), BOTH, slots=4, tuning=True),
        Case("io", "2-tasks-long-waits", io(2, 40, 80, 18), (0.4,), BOTH, slots=2, tuning=True),
        Case("io", "2-tasks-a-third-busy", io(2, 10, 20, 70), (0.45,), BOTH, slots=2),
        Case("io", "3-tasks-half-busy", io(3, 25, 25, 40), (0.9,), BOTH, slots=3),
        Case("io", "4-tasks-short-waits", io(4, 3, 7, 200), (0.7,), BOTH, slots=4),
        Case("io", "6-tasks-long-waits", io(6, 20, 100, 18), (0.6,), BOTH, slots=6),
        Case("io", "8-tasks-mostly-waiting", io(8, 5, 45, 40), (0.55,), BOTH, slots=8),
    ]
]

BURSTS = [
    Case("bursts", "two-threads-120ms", bursts(2, 120, 300, 6), (0.5,), BOTH, slots=2, tuning=True),
    Case("bursts", "one-thread-130ms", bursts(1, 130, 250, 7), (0.5,), BOTH, slots=1),
    Case("bursts", "two-threads-105ms", bursts(2, 105, 200, 8), (0.5,), BOTH, slots=2),
    Case("bursts", "two-threads-180ms", bursts(2, 180, 500, 4), (0.5,), BOTH, slots=2),
]


def wide(kernel: str, cpus: int) -> list[Case]:
    collectors = hotspot_collectors(cpus)
    tuning = [
        Case("", "6-threads", "--threads 6 --work 1500ms", (3,), slots=6),
        Case("", "3-threads-gc", with_gc(3, 200, collectors, 30, 7), (2,), slots=3),
        Case("", "3-threads-30-light", "--threads 3 --work 1500ms --light 30", (2,), slots=3),
        Case("", "3-threads-moving", "--threads 3 --work 50ms --hop --rounds 30", (1.5,), slots=4),
        Case("", "6-tasks-io", io(6, 15, 25, 40), (1.5,), slots=6, waits_for_io=True),
        Case("", "4-executors", f"--threads {cpus // 2} --work 800ms", (2,), slots=cpus // 2, executors=4),
    ]
    held_out = [
        Case("", "2-threads", "--threads 2 --work 1500ms", (1,), slots=2),
        Case("", "12-threads", "--threads 12 --work 1500ms", (8,), slots=12),
        Case("", "2-threads-gc", with_gc(2, 150, collectors, 20, 9), (1.5,), slots=2),
        Case("", "4-threads-gc-light", with_gc(4, 250, collectors, 25, 6) + " --light 24", (4,), slots=4),
        Case("", "2-threads-40-light", "--threads 2 --work 1500ms --light 40", (1,), slots=2),
        Case("", "4-threads-moving", "--threads 4 --work 25ms --hop --rounds 60", (2,), slots=4),
        Case("", "2-of-8-slots-moving", "--threads 2 --work 150ms --hop --rounds 10", (1,), slots=8),
        Case("", "8-tasks-io", io(8, 10, 20, 55), (2,), slots=8, waits_for_io=True),
        Case("", "16-tasks-io", io(16, 15, 60, 22), (2,), slots=16, waits_for_io=True),
        Case("", "3-executors", f"--threads {cpus // 2} --work 1s", (cpus / 5,), slots=cpus // 2, executors=3),
        Case("", "7-executors", f"--threads {cpus // 4} --work 1s", (cpus / 10,), slots=cpus // 4, executors=7),
    ]
    if cpus == 16:
        crowd = Neighbour("--threads 16 --work 1h", 3)
        held_out.append(
            Case("", "6-threads-crowded", "--threads 6 --work 800ms", (2,), "", crowd, slots=6, also_alone=True)
        )
    cases = [replace(case, tuning=True) for case in tuning if cpus == 16] + held_out
    group, guest = f"wide-{cpus}-linux-{kernel}", Guest(kernel, cpus)
    # Emulation is slow, and nothing on the host reaches the guest's clock, so each case gets one pair.
    return [replace(case, group=group, guest=guest, options=BOTH, rounds=1) for case in cases]


WIDE = [case for cpus in (16, 32) for kernel in ("6.12", "6.1") for case in wide(kernel, cpus)]
JVM = [Case("wide-jvm", "4-threads-allocating", "java 4 800", (2,), BOTH, slots=4, guest=Guest("6.12", 16))]

ONE_SLOT, TWO_SLOTS = "spark.executor.cores=1", "spark.executor.cores=2"
SMALL_NURSERY = "spark.executor.extraJavaOptions=-Xmn2m"
SPARK = [
    replace(case, on_spark=True)
    for case in [
        Case("spark", "wordcount-two-slots", "wordcount", (1,), TWO_SLOTS, tuning=True),
        Case("spark", "join-one-slot", "join", (1,), ONE_SLOT, tuning=True),
        Case("spark", "garbage-two-slots-2g", "garbage", (1,), f"{TWO_SLOTS} spark.executor.memory=2g", rounds=5),
        Case("spark", "garbage-small-nursery", "garbage", (1,), f"{TWO_SLOTS} {SMALL_NURSERY}", repeats_a_job=True),
        Case("spark", "udf-two-slots", "udf", (1,), TWO_SLOTS, rounds=5),
        Case("spark", "udf-one-slot", "udf", (1,), ONE_SLOT, rounds=5, repeats_a_job=True),
        Case("spark", "skew-two-executors", "skew", (0.6,), f"{ONE_SLOT} spark.executor.instances=2", rounds=5),
        Case("spark", "join-two-slots-ladder", "join", (0.45,), TWO_SLOTS, ladder=True, repeats_a_job=True),
        Case("spark", "sort-two-executors", "sort", (0.5,), f"{ONE_SLOT} spark.executor.instances=2", rounds=5),
        Case("spark", "window-three-executors", "window", (0.4,), f"{ONE_SLOT} spark.executor.instances=3", rounds=5),
        Case("spark", "fetch-four-slots", "fetch", (0.6,), "spark.executor.cores=4", rounds=5, waits_for_io=True),
    ]
]

LADDERS = [
    Case("ladders", "two-threads", "--threads 2 --work 1s", (0.4,), BOTH, ladder=True),
    Case("ladders", "light-threads", "--work 1200ms --light 4", (0.4,), BOTH, ladder=True),
    Case("ladders", "bursty", BURSTY, (0.4,), BOTH, ladder=True),
    Case("ladders", "phased", PHASED, (0.4,), BOTH, ladder=True),
]

CASES = SYNTHETIC + NEIGHBOURS + HIERARCHY + GUESTS + SPARK + LADDERS
CASES += SEVERAL_EXECUTORS + CONTENTION + WAITING_FOR_IO + BURSTS + WIDE + JVM


def followed(path: str) -> Case:
    (source,) = (case for case in CASES if case.path == path)
    return trial(source, "recommended-wide" if source.guest else "recommended")


CASES += map(
    followed,
    [
        "contention/two-threads-higher",
        "contention/one-thread-higher",
        "contention/phased-fitful",
        "contention/many-light-higher",
        "contention/io-higher",
        "bursts/one-thread-130ms",
        "bursts/two-threads-105ms",
        "bursts/two-threads-180ms",
        "io/2-tasks-a-third-busy",
        "wide-16-linux-6.12/4-threads-gc-light",
        "wide-16-linux-6.12/2-threads-40-light",
        "wide-16-linux-6.12/4-threads-moving",
        "wide-16-linux-6.12/8-tasks-io",
        "wide-16-linux-6.12/6-threads-crowded",
    ],
)
