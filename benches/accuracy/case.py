"""One case of the accuracy benchmark, and the pieces that cases are made of."""

from dataclasses import dataclass, replace
from pathlib import Path

from ..lab import ROOT

RECORDINGS = ROOT / "benches/recordings"
WHATIF_FACTORS = (1.5, 2.0, 4.0)
TOO_LITTLE_FACTOR = 0.7
BOTH, PARENT = "--quota-on both", "--quota-on parent"
# What a neighbour does.
BUSY, HALF_BUSY = "--threads 2 --work 1h", "--work 1h"
FITFUL = "--threads 2 --work 130ms --sleep 90ms --rounds 1000000"


@dataclass(frozen=True)
class Neighbour:
    spin: str
    weight: float
    """As a multiple of the measured workload's."""


@dataclass(frozen=True)
class Guest:
    kernel: str
    cpus: int = 2

    @property
    def counts_instructions(self) -> bool:
        """A guest with more CPUs than its host needs a clock of its own."""
        return self.cpus > 2


@dataclass(frozen=True)
class Case:
    group: str
    name: str
    work: str
    """Arguments of `throttlescope spin`, with `;` between phases; `java` and those of Allocating.java; or a Spark job."""
    limits: tuple[float, ...]
    options: str = ""
    """For `throttlescope compare`, or Spark settings."""
    neighbour: Neighbour | None = None
    tuning: bool = False
    ladder: bool = False
    """Also run at the what-if multiples of the first limit, at the recommended limit, and at 70% of that."""
    on_spark: bool = False
    rounds: int = 3
    executors: int = 1
    """How many copies of synthetic work run side by side, as one run's executors."""
    slots: int | None = None
    """What the agent is told that `spark.executor.cores` is. Without it, the first limit."""
    also_alone: bool = False
    """Also time the work without its neighbour, which gives the true contention delay."""
    waits_for_io: bool = False
    guest: Guest | None = None
    advised_by: "Case | None" = None
    """This case runs that one's work on a quiet node, at the limits that were recommended there and at their halves."""
    repeats_a_job: bool = False
    """Another Spark case runs the same job, so this one stays out of the headline."""
    limited_role: str = "executor"
    """Whose limit a Spark case sets."""
    sees_threads: bool = False
    """Otherwise the agent is kept from seeing any thread, as it is without `hostPID`."""
    keeps_event_logs: bool = False

    @property
    def on_a_jvm(self) -> bool:
        return self.work.startswith("java ")

    @property
    def path(self) -> str:
        return f"{self.group}/{self.name}"

    @property
    def recording(self) -> Path:
        return RECORDINGS / self.group / f"{self.name}.jsonl.gz"

    @property
    def measurements(self) -> Path:
        """What was measured or chosen outside the recording."""
        return RECORDINGS / self.group / f"{self.name}.json"

    @property
    def event_logs(self) -> Path:
        return RECORDINGS / self.group / f"{self.name}.logs.tar.xz"


def io(threads: int, work_ms: int, wait_ms: int, rounds: int) -> str:
    """Tasks that compute, and wait for storage in between."""
    return f"--threads {threads} --work {work_ms}ms --sleep {wait_ms}ms --vary --rounds {rounds}"


def bursts(threads: int, work_ms: int, pause_ms: int, rounds: int) -> str:
    return f"--threads {threads} --together --work {work_ms}ms --sleep {pause_ms}ms --vary --rounds {rounds}"


def trial(source: Case, group: str) -> Case:
    """The same work on a quiet node, at the limits that the source's runs recommend."""
    name = f"{source.name}-{'busy' if source.neighbour else 'quiet'}"
    return replace(
        source, group=group, name=name, advised_by=source, neighbour=None, also_alone=False, waits_for_io=False
    )


def hotspot_collectors(cpus: int) -> int:
    """HotSpot's number of collector threads on a node of at least 8 CPUs."""
    return 8 + (cpus - 8) * 5 // 8


def ladder(base: float, recommended: float) -> tuple[float, ...]:
    """The limits of a ladder; the last two are the recommendation and what should be too little."""
    too_little = round(recommended * TOO_LITTLE_FACTOR, 2)
    return (base, *(round(base * factor, 3) for factor in WHATIF_FACTORS), recommended, too_little)
