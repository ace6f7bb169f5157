"""The limits that a Linux container sets on this process, in cgroup v1 or v2; else infinity."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

MEMBERSHIP_PATH = "/proc/self/cgroup"  # lines of ID:CONTROLLERS:PATH; v2 has no CONTROLLERS
MOUNT_DIRECTORY = "/sys/fs/cgroup"


def read_memory_limit() -> float:
    """The memory limit, in bytes."""
    limits = [math.inf]
    for directory in iterate_directories("memory"):
        limits += read_integers(directory, "memory.max")
        limits += read_integers(directory, "memory.limit_in_bytes")
    return min(limits)


@cache  # Every parallel job needs it.
def read_cpu_quota() -> float:
    """The CPU time allowed per unit of real time, which is a number of cores."""
    quotas = [math.inf]
    for directory in iterate_directories("cpu"):
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            match [value for name in names for value in read_integers(directory, name)]:
                case [quota, period] if quota > 0 and period > 0:  # In v1, -1 is no quota.
                    quotas.append(quota / period)
    return min(quotas)


def iterate_directories(controller: str) -> Iterator[str]:
    """The process's cgroup for `controller`, and its ancestors, whose limits apply as well.

    Some may not exist, since a container can have its own cgroup mounted as the root.
    """
    for line in read_text(MEMBERSHIP_PATH).splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            root = os.path.join(MOUNT_DIRECTORY, controller if controllers else "")
            parts = [part for part in path.split("/") if part]
            for depth in range(len(parts) + 1):
                yield os.path.join(root, *parts[:depth])


def read_integers(directory: str, name: str) -> list[int]:
    """The integers in a file; none if it is absent, or has "max" for no limit."""
    with suppress(ValueError):
        return list(map(int, read_text(os.path.join(directory, name)).split()))
    return []


def read_text(path: str) -> str:
    with suppress(OSError), open(path, "rb") as file:
        return os.fsdecode(file.read())
    return ""
