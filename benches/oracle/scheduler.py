"""Spark's scheduler, in small ticks. It knows nothing of how throttlescope estimates."""

import math
import random
from collections import deque
from dataclasses import dataclass, field

from .applications import Application

TICKS_PER_SECOND = 10
# Spark's defaults for dynamic allocation, and the time that a pod takes to become an executor.
BACKLOG_TICKS = 1 * TICKS_PER_SECOND
IDLE_TIMEOUT_TICKS = 60 * TICKS_PER_SECOND
POD_START_TICKS = 8 * TICKS_PER_SECOND


@dataclass
class Container:
    """A driver or an executor. Each busy thread wants one core, and all are frozen together when the quota is spent."""

    node: int
    limit_cores: float
    first_tick: int
    is_driver: bool = False
    # The CPU seconds that each busy thread still needs.
    threads: list[float] = field(default_factory=list)
    idle_ticks: int = 0
    # How many threads were busy in each tick of its life.
    history: list[int] = field(default_factory=list)

    def work_for_a_tick(self) -> None:
        self.history.append(len(self.threads))
        self.idle_ticks = 0 if self.threads else self.idle_ticks + 1
        if self.threads:
            done_seconds = min(1.0, self.limit_cores / len(self.threads)) / TICKS_PER_SECOND
            self.threads = [seconds - done_seconds for seconds in self.threads if seconds > done_seconds]


class Schedule:
    """One run of an application, with its limits or without."""

    def __init__(self, application: Application, *, is_limited: bool) -> None:
        self.application = application
        self.executor_limit_cores = application.executor_limit_cores if is_limited else math.inf
        self.driver = Container(0, application.driver_limit_cores if is_limited else math.inf, 0, is_driver=True)
        self.containers = [self.driver]
        self.executors: list[Container] = []
        self.backlog: deque[float] = deque()
        self.backlog_ticks = 0
        self.next_request = 1
        self.tick = 0
        self.dice = random.Random(application.seed)
        self.request_executors(1 if application.has_dynamic_allocation else application.executors)
        self.run_stages()

    @property
    def seconds(self) -> float:
        return self.tick / TICKS_PER_SECOND

    def run_stages(self) -> None:
        for stage in self.application.stages:
            self.driver.threads = [stage.planning_seconds] * stage.planning_threads
            while self.driver.threads:
                self.advance()
            for _ in range(round(stage.pause_seconds * TICKS_PER_SECOND)):
                self.advance()
            self.backlog.extend(stage.task_seconds)
            while self.backlog or any(executor.threads for executor in self.executors):
                self.advance()

    def advance(self) -> None:
        ready = [executor for executor in self.executors if executor.first_tick <= self.tick]
        self.offer_slots(ready)
        for container in [self.driver, *ready]:
            container.work_for_a_tick()
        self.tick += 1
        if self.application.has_dynamic_allocation:
            self.allocate()

    def offer_slots(self, ready: list[Container]) -> None:
        """Spark shuffles the executors, and gives each one task in turn."""
        while self.backlog and (free := [each for each in ready if len(each.threads) < self.application.task_slots]):
            self.dice.shuffle(free)
            for executor in free[: len(self.backlog)]:
                executor.threads.append(self.backlog.popleft())

    def allocate(self) -> None:
        """Asks for twice as many executors in each second of a backlog, and lets idle ones go."""
        self.backlog_ticks = self.backlog_ticks + 1 if self.backlog else 0
        if not self.backlog:
            self.next_request = 1
        elif self.backlog_ticks % BACKLOG_TICKS == 0:
            tasks = len(self.backlog) + sum(len(executor.threads) for executor in self.executors)
            needed = min(self.application.executors, math.ceil(tasks / self.application.task_slots))
            self.request_executors(min(self.next_request, needed - len(self.executors)))
            self.next_request *= 2
        self.executors = [executor for executor in self.executors if executor.idle_ticks < IDLE_TIMEOUT_TICKS]

    def request_executors(self, count: int) -> None:
        for _ in range(count):
            nodes = [executor.node for executor in self.executors]
            node = next(n for n in range(len(nodes) + 1) if nodes.count(n) < self.application.executors_on_node)
            # The agent knows a container's start to the second.
            first_tick = math.ceil((self.tick + POD_START_TICKS) / TICKS_PER_SECOND) * TICKS_PER_SECOND
            self.executors.append(Container(node, self.executor_limit_cores, first_tick))
            self.containers.append(self.executors[-1])
