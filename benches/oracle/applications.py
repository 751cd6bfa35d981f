"""Made-up Spark applications, each drawn from a seed. Their work is the same with a limit and without."""

import math
import random
from dataclasses import dataclass

NODE_CPUS = 64


@dataclass(frozen=True)
class Stage:
    """The driver plans it on `planning_threads`, and then its tasks run. Seconds are those of an unbounded thread."""

    planning_seconds: float
    planning_threads: int
    # Time in which nothing uses a CPU before the tasks start, such as a commit to object storage.
    pause_seconds: float
    task_seconds: list[float]


@dataclass(frozen=True)
class Application:
    seed: int
    kind: str
    stages: list[Stage]
    executors: int
    executors_on_node: int
    task_slots: int
    has_dynamic_allocation: bool
    executor_limit_cores: float
    driver_limit_cores: float


# For each kind: the number of stages, the range of a typical task's seconds, and that of the driver's before a stage.
KINDS = {
    "wide stages": (6, (10.0, 40.0), (0.5, 3.0)),
    "mixed stages": (14, (2.0, 30.0), (0.5, 6.0)),
    "stragglers": (8, (5.0, 20.0), (0.5, 3.0)),
    "stages of seconds": (70, (0.5, 3.0), (0.2, 2.0)),
    "driver work": (12, (2.0, 15.0), (5.0, 40.0)),
    "one task at a time": (25, (3.0, 40.0), (0.2, 1.0)),
    "short run": (3, (2.0, 8.0), (0.5, 4.0)),
}


def draw(seed: int) -> Application:
    dice = random.Random(seed)
    kind = list(KINDS)[seed % len(KINDS)]
    executors, task_slots = dice.choice([3, 6, 12, 20, 40]), dice.choice([1, 2, 4, 4])
    most_busy_slots = 1 if kind == "one task at a time" else task_slots
    return Application(
        seed=seed,
        kind=kind,
        stages=[draw_stage(dice, kind, executors * task_slots) for _ in range(KINDS[kind][0])],
        executors=executors,
        executors_on_node=dice.choice([1, 1, 2, 4]),
        task_slots=task_slots,
        has_dynamic_allocation=dice.random() < 0.4,
        executor_limit_cores=dice.choice([cores for cores in (0.5, 1.0, 2.0) if cores < most_busy_slots]),
        driver_limit_cores=dice.choice([0.5, 1.0] if kind == "driver work" else [0.5, 1.0, math.inf]),
    )


def draw_stage(dice: random.Random, kind: str, all_slots: int) -> Stage:
    _, task_range, planning_range = KINDS[kind]
    wide = dice.randint(all_slots, 3 * all_slots)
    any_width = dice.choice([wide, wide, dice.randint(1, all_slots), 1])
    tasks = {"wide stages": wide, "one task at a time": 1}.get(kind, any_width)
    typical_seconds = dice.uniform(*task_range)
    task_seconds = [typical_seconds * dice.lognormvariate(0, 0.3) for _ in range(tasks)]
    if kind == "stragglers" or dice.random() < 0.15:
        task_seconds[dice.randrange(tasks)] *= dice.uniform(3, 8)
    pause_seconds = dice.uniform(*planning_range) if dice.random() < 0.3 else 0.0
    return Stage(dice.uniform(*planning_range), dice.choice([1, 2, 4]), pause_seconds, task_seconds)
