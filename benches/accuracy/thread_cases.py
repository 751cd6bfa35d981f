"""The cases in which the agent sees a JVM's threads, as it does by default.

Only those marked `tuning` may be looked at while changing the estimator, and only the others are published.
"""

from dataclasses import replace

from .. import tpc
from .case import BOTH, BUSY, FITFUL, Case, Guest, Neighbour, bursts, hotspot_collectors, io, trial


def busy(threads: int, rounds: int) -> str:
    """Tasks that never wait for storage, in rounds of 50 ms."""
    return f"--threads {threads} --work 50ms --rounds {rounds}"


def jvm(work: str, gc: tuple[int, int, int] | None = None, jit: tuple[int, int] = (1, 1), light: int = 6) -> str:
    """`gc` is the collectors, each one's ms in a pause, and the tasks' ms between pauses. `jit` is the compilers, and
    each one's ms in a round."""
    pauses = f" --collectors {gc[0]} --collect {gc[1]}ms --collect-every {gc[2]}ms" if gc else ""
    return f"{work}{pauses} --compilers {jit[0]} --compile {jit[1]}ms --light {light}"


def helped(work: str, helpers: int, helper_ms: int) -> str:
    """Tasks that hand work to a Python worker, or to several native threads at once."""
    return f"{work} --helpers {helpers} --helper-work {helper_ms}ms"


def driver(work_ms: int, helper_ms: int, wait_ms: int, rounds: int) -> str:
    """Two threads that take turns, and then wait for executors."""
    return helped(io(1, work_ms, wait_ms, rounds), 1, helper_ms) + " --name dag-scheduler-e"


def load(name: str, work: str, limit: float, slots: int, executors: int = 1) -> Case:
    has_io = "--sleep" in work and "--together" not in work
    return Case("", name, work, (limit,), BOTH, slots=slots, executors=executors, waits_for_io=has_io)


def beside(case: Case, spin: str, weight: float) -> Case:
    return replace(case, neighbour=Neighbour(spin, weight), also_alone=True, waits_for_io=False)


def in_group(group: str, tuning: list[Case], held_out: list[Case], guest: Guest | None = None) -> list[Case]:
    cases = [replace(case, tuning=True) for case in tuning] + held_out
    # Emulation is slow, and nothing on the host reaches the guest's clock, so each case there gets one pair.
    return [
        replace(case, group=group, guest=guest, sees_threads=True, rounds=1 if guest else case.rounds) for case in cases
    ]


TWO_CPUS = in_group(
    "threads-2",
    tuning=[
        load("2-tasks-short-waits", jvm(io(2, 15, 5, 110), (2, 6, 300)), 0.8, 4),
        load("4-tasks-a-third-busy", jvm(io(4, 10, 20, 75), (1, 12, 250)), 0.8, 4),
        load("7-tasks-mostly-waiting", jvm(io(7, 6, 50, 42), (2, 5, 200), (1, 4)), 0.55, 8),
        load("1-task-busy-jit", jvm(io(1, 12, 18, 80), None, (1, 14)), 0.45, 1),
        load("2-python-workers", jvm(helped(io(2, 4, 25, 55), 1, 14)), 0.5, 2),
        load("1-task-2-native-threads", jvm(helped(io(1, 3, 20, 65), 2, 14)), 0.45, 2),
        load("driver", jvm(driver(12, 8, 15, 70), (1, 10, 300), (2, 5)), 0.45, 1),
        load("3-executors-io", jvm(io(2, 10, 35, 50), light=3), 0.3, 2, executors=3),
        load("1-busy-task-of-4", jvm(busy(1, 45), light=12), 0.6, 4),
        load("2-busy-tasks-gc-jit", jvm(busy(2, 28), (2, 15, 150), (2, 10)), 1, 2),
        load("bursts", jvm(bursts(2, 110, 250, 7), (2, 8, 200)), 0.5, 2),
        beside(load("2-busy-tasks-equal", jvm(busy(2, 22)), 0.6, 2), BUSY, 1),
        beside(load("3-tasks-io-higher", jvm(io(3, 20, 40, 26), (1, 10, 200)), 0.4, 4), BUSY, 2),
    ],
    held_out=[
        load("1-task-long-waits", jvm(io(1, 60, 60, 20), (1, 15, 200), (1, 5)), 0.35, 4),
        load("2-tasks-a-third-busy", jvm(io(2, 10, 20, 80), (2, 4, 150), (1, 2)), 0.45, 2),
        load("2-tasks-of-8-gc", jvm(io(2, 25, 12, 55), (2, 20, 200)), 0.9, 8),
        load("3-tasks-half-busy", jvm(io(3, 25, 25, 42), (1, 10, 300), (1, 6)), 0.9, 3),
        load("4-tasks-short-waits", jvm(io(4, 3, 7, 210), (2, 5, 250), (1, 0)), 0.7, 4),
        load("4-tasks-warming-up", jvm(io(4, 8, 45, 45), (1, 8, 200), (2, 12)), 0.6, 4),
        load("6-tasks-long-waits", jvm(io(6, 20, 100, 20), (2, 10, 300), light=12), 0.6, 6),
        load("8-tasks-mostly-waiting", jvm(io(8, 5, 45, 48), (1, 6, 150)), 0.55, 8),
        load("3-python-workers", jvm(helped(io(3, 6, 50, 32), 1, 20), (1, 8, 150)), 0.6, 3),
        load("2-tasks-4-native-threads", jvm(helped(io(2, 2, 40, 42), 2, 9)), 0.45, 8),
        load("driver-planning", jvm(driver(25, 10, 30, 38), (2, 8, 250), (2, 10)), 0.5, 1),
        load("2-executors-io", jvm(io(3, 12, 40, 45), (1, 8, 200), light=4), 0.45, 4, executors=2),
        load("4-executors-io", jvm(io(1, 15, 30, 50), (1, 6, 150), light=2), 0.22, 1, executors=4),
        load("1-busy-task-jit", jvm(busy(1, 45), (1, 20, 200), (1, 25)), 0.8, 1),
        load("4-busy-tasks-gc", jvm(busy(4, 16), (2, 25, 200), (1, 10)), 1, 4),
        load("2-busy-python-workers", jvm(helped("--threads 2 --work 8ms --rounds 55", 1, 30)), 1, 2),
        load("3-busy-executors", jvm(busy(1, 26), (1, 10, 200), light=2), 0.4, 1, executors=3),
        load("short-bursts", jvm(bursts(2, 90, 200, 8), (1, 10, 250)), 0.45, 2),
        beside(load("2-busy-tasks-higher", jvm(busy(2, 16), (2, 10, 200)), 0.45, 2), BUSY, 2),
        beside(load("1-busy-task-higher", jvm(busy(1, 22)), 0.3, 1), BUSY, 3),
        beside(load("6-busy-tasks-equal", jvm(busy(6, 7), (1, 15, 300)), 0.65, 6), BUSY, 1),
        beside(load("2-busy-tasks-fitful", jvm(busy(2, 24), None, (1, 5)), 0.7, 2), FITFUL, 3),
        beside(load("2-tasks-io-higher", jvm(io(2, 30, 30, 24), (2, 6, 200)), 0.35, 2), BUSY, 3),
        replace(load("ladder-io", jvm(io(3, 20, 25, 24), (1, 10, 250)), 0.4, 4), ladder=True, waits_for_io=False),
    ],
)


def wide(kernel: str, cpus: int) -> list[Case]:
    gc = hotspot_collectors(cpus)
    crowd = f"--threads {cpus} --work 1h"
    tuning = [
        load("6-tasks-io", jvm(io(6, 15, 25, 90), (gc, 4, 500), (2, 3)), 1.5, 6),
        load("12-tasks-long-waits", jvm(io(12, 12, 70, 44), (gc, 3, 400)), 1.2, 16),
        load("3-busy-tasks-gc", jvm(busy(3, 56), (gc, 30, 600), (2, 8), 20), 2.5, 4),
        load("1-busy-task-of-8", jvm(busy(1, 72), light=30), 0.6, 8),
        load("4-python-workers", jvm(helped(io(4, 5, 15, 90), 1, 20), (gc, 2, 200)), 1.5, 4),
        load("2-tasks-8-native-threads", jvm(helped(io(2, 4, 20, 90), 4, 15)), 2, 8),
        load("driver", jvm(driver(15, 10, 15, 90), (gc, 3, 250), (3, 10)), 0.8, 1),
        load("4-executors", jvm(busy(cpus // 2, 28), light=2), 2, cpus // 2, executors=4),
        beside(load("5-busy-tasks-crowded", jvm(busy(5, 32)), 1.5, 5), crowd, 3),
    ]
    held_out = [
        load("2-tasks-of-8-io", jvm(io(2, 20, 8, 130), (gc, 2, 300), light=20), 1, 8),
        load("8-tasks-io", jvm(io(8, 10, 20, 120), (gc, 5, 600), (2, 2)), 2, 8),
        load("16-tasks-io", jvm(io(16, 15, 60, 50), (gc, 6, 800), (2, 8)), 2, 16),
        load("4-tasks-warming-up", jvm(io(4, 10, 35, 80), (gc, 2, 200), (4, 20)), 1.5, 4),
        load("6-python-workers", jvm(helped(io(6, 8, 30, 64), 1, 18), (gc, 3, 400)), 1.6, 6),
        load("3-tasks-9-native-threads", jvm(helped(io(3, 3, 15, 110), 3, 14)), 2.2, 12),
        load("driver-planning", jvm(driver(30, 12, 25, 54), (gc, 2, 200), (4, 12)), 0.8, 1),
        load("3-executors-io", jvm(io(4, 15, 20, 96), (4, 5, 400), light=3), 1, 4, executors=3),
        load("2-busy-tasks-gc", jvm(busy(2, 56), (gc, 20, 300), (1, 5)), 2, 2),
        load("4-busy-tasks-moving", jvm(busy(4, 68) + " --hop", (gc, 4, 600), (2, 6), 24), 2, 4),
        load("12-busy-tasks", jvm(busy(12, 64), (gc, 10, 2500), (2, 10)), 8, 12),
        load("5-executors", jvm(busy(cpus // 4, 44), light=2), cpus / 8, cpus // 4, executors=5),
        beside(load("6-busy-tasks-crowded", jvm(busy(6, 32), (4, 8, 500)), 2, 6), crowd, 3),
    ]
    own_tuning = tuning if (kernel, cpus) == ("6.12", 16) else []
    return in_group(f"threads-{cpus}-linux-{kernel}", own_tuning, held_out, Guest(kernel, cpus))


WIDE = [case for cpus in (16, 32) for kernel in ("6.12", "6.1") for case in wide(kernel, cpus)]


def job(name: str, work: str, limit: float, cores: int, executors: int = 1, settings: str = "") -> Case:
    own = f"spark.executor.cores={cores} spark.executor.instances={executors} {settings} {tpc.settings(work)}"
    return Case("", name, work, (limit,), own, on_spark=True, rounds=5, keeps_event_logs=work.startswith("tpc "))


SPARK = in_group(
    "threads-spark",
    tuning=[
        replace(job("wordcount-two-slots", "wordcount", 0.8, 2), rounds=3),
        replace(job("pywords-one-slot", "pywords", 0.6, 1), rounds=3),
        replace(job("tpch-q6-q14-s3", "tpc tpch s3 q6 q14", 0.8, 3), rounds=3, keeps_event_logs=False),
        replace(job("tpch-q2-q7-q13-q21", "tpc tpch disk q2 q7 q13 q21", 0.9, 2), rounds=3),
        replace(job("tpcds-q15-q26-q52-q96", "tpc tpcds disk q15 q26 q52 q96", 0.7, 1), rounds=3),
    ],
    held_out=[
        job("tpch-comet", "tpc tpch disk q1 q3 q10", 0.7, 2, settings=tpc.COMET_SETTINGS),
        replace(job("tpcds-limited-driver", "tpc tpcds disk q27 q43 q55", 0.5, 1), limited_role="driver"),
        job("tpch-two-slots", "tpc tpch disk q1 q3 q5 q9 q18", 1, 2),
        job("tpcds-two-executors", "tpc tpcds disk q3 q7 q19 q42 q68", 0.5, 1, executors=2),
        job("tpch-s3-four-slots", "tpc tpch s3 q4 q12 q19", 0.7, 4),
        job("join-two-cpus-a-task", "join", 0.7, 4, settings="spark.task.cpus=2"),
        job("garbage-two-slots-2g", "garbage", 1, 2, settings="spark.executor.memory=2g"),
        job("udf-two-slots", "udf", 1, 2),
        job("skew-two-executors", "skew", 0.6, 1, executors=2),
        job("sort-two-executors", "sort", 0.5, 1, executors=2),
        job("window-three-executors", "window", 0.4, 1, executors=3),
        job("fetch-four-slots", "fetch", 0.6, 4),
    ],
)

CASES = TWO_CPUS + WIDE + SPARK
FOLLOWED = {
    "threads-2": [
        "2-tasks-a-third-busy",
        "3-python-workers",
        "short-bursts",
        "1-busy-task-higher",
        "2-tasks-io-higher",
    ],
    "threads-16-linux-6.12": ["8-tasks-io", "2-busy-tasks-gc", "4-tasks-warming-up", "6-busy-tasks-crowded"],
}
CASES += [
    trial(case, "threads-recommended-wide" if case.guest else "threads-recommended")
    for case in CASES
    if case.name in FOLLOWED.get(case.group, [])
]
