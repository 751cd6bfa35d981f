"""What the agents on a simulated run's nodes would record: the kernel's counters, once a second."""

import json
import math
import random
from collections.abc import Iterator
from itertools import accumulate

from ..prometheus import SCRAPE_SECONDS, Json
from .applications import NODE_CPUS
from .scheduler import TICKS_PER_SECOND, Container, Schedule

EPOCH = 1_700_002_800
# The agents go on until they have shown the run's last minute.
TRAIL_SECONDS = 180


def run_name(seed: int) -> str:
    return f"seed-{seed}"


def readings(container: Container, group: int) -> list[Json]:
    """Its counters at the end of each second of its life. A tick is one period of its quota."""
    limit = container.limit_cores

    def running_total(per_tick: list[float], scale: float) -> list[int]:
        totals = list(accumulate(per_tick))
        return [round(total * scale) for total in totals[TICKS_PER_SECOND - 1 :: TICKS_PER_SECOND]]

    threads, tick_ns = container.history, 1e9 / TICKS_PER_SECOND
    columns = zip(
        running_total([min(busy, limit) for busy in threads], tick_ns),
        running_total([max(0, busy - limit) for busy in threads], tick_ns),
        running_total([1 - limit / busy if busy > limit else 0 for busy in threads], tick_ns / 1000),
        running_total([busy > 0 for busy in threads], 1),
        running_total([busy > limit for busy in threads], 1),
        strict=True,
    )
    quota_us = None if math.isinf(limit) else round(limit * 100_000)
    result = []
    for usage_ns, throttled_ns, frozen_us, periods, throttled_periods in columns:
        level = {"group": group, "level": "container", "quota_us": quota_us, "period_us": 100_000, "burst_ns": 0}
        level |= {"usage_ns": usage_ns, "throttled_ns": throttled_ns}
        level |= {"nr_periods": periods, "nr_throttled": throttled_periods}
        # Pressure that is still zero means to the agent that the kernel does not track it.
        pressure = {"some_us": frozen_us + 1, "full_us": frozen_us + 1}
        cpu: Json = {"group": group, "usage_ns": usage_ns, "local_throttled_ns": throttled_ns}
        result.append({"container_id": f"container-{group}", "cpu": cpu | {"levels": [level], "pressure": pressure}})
    return result


def workload(schedule: Schedule, container: Container, group: int, started_at: int) -> Json:
    name = run_name(schedule.application.seed)
    names = {"application_id": name, "application_name": name, "namespace": "oracle", "manager": "kubernetes"}
    return names | {
        "role": "driver" if container.is_driver else "executor",
        "executor_id": "driver" if container.is_driver else str(group),
        "container_id": f"container-{group}",
        "pod": f"{name}-{group}",
        "container": "spark",
        "pod_uid": "",
        "qos_class": "Burstable",
        "resource_profile": "" if container.is_driver else "0",
        "queue": "",
        "request_cores": 0.5,
        "executor_cores": None if container.is_driver else schedule.application.task_slots,
        "declared_limit": "none" if math.isinf(container.limit_cores) else "spec",
        "started_at": started_at,
    }


def recordings(schedule: Schedule) -> Iterator[str]:
    """One for each node. The run starts at any second of a minute, and each agent at any second of a scrape interval."""
    seed = schedule.application.seed
    dice = random.Random(seed)
    run_start = EPOCH + dice.randrange(60)
    for node in sorted({container.node for container in schedule.containers}):
        first = run_start - 1 - dice.randrange(SCRAPE_SECONDS)
        times = range(first, run_start + math.ceil(schedule.seconds) + TRAIL_SECONDS)
        samples: dict[int, Json] = {
            time: {"clock": time - first, "unix_time": time, "workloads": [], "readings": []} for time in times
        }
        for group, container in enumerate(schedule.containers, start=1):
            started_at = run_start + container.first_tick // TICKS_PER_SECOND
            for age, reading in enumerate(readings(container, group) if container.node == node else [], start=1):
                samples[started_at + age]["readings"].append(reading)
                if age == 1:
                    samples[started_at + age]["workloads"].append(workload(schedule, container, group, started_at))
        name = f"node-{seed}-{node}"
        lines = [json.dumps({"format": "throttlescope-recording", "version": 1, "node": name, "run_id": name})]
        for sample in samples.values():
            sample["node"] = {"cpus": NODE_CPUS, "idle_seconds": sample["clock"] * NODE_CPUS / 2}
            lines.append(json.dumps({"sample": sample}))
        yield "\n".join(lines) + "\n"
