"""Refusing at once a job that cannot fit in memory."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tne_numba.errors import InputError

_PROC, _CGROUPS = Path("/proc/self"), Path("/sys/fs/cgroup")


def memory_limit() -> float:
    """The bytes that a job may use: the machine's, or less under a cgroup or `ulimit -v`."""
    limits = [float("inf"), *_cgroup_limits()]
    with suppress(AttributeError, ValueError, OSError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(ImportError, OSError):
        import resource

        address_space = resource.getrlimit(resource.RLIMIT_AS)[0]
        if address_space != resource.RLIM_INFINITY:  # libraries and stacks already take much of it
            taken = int((_PROC / "statm").read_text().split()[0]) * resource.getpagesize()
            limits.append(max(address_space - taken, 1))
    return min(limit for limit in limits if limit > 0)


def _cgroup_limits() -> Iterator[int]:
    """The limits of this process's cgroup and of all above it, in cgroup v1 and v2."""
    with suppress(OSError):
        for line in (_PROC / "cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controllers and "memory" not in controllers.split(","):
                continue
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            group = Path(path.lstrip("/"))
            for folder in (group, *group.parents):
                with suppress(OSError, ValueError):  # not mounted here, or "max"
                    yield int((_CGROUPS / controllers / folder / name).read_text())


def ensure_memory(n_bytes: float, job: str) -> None:
    """Raise an `InputError` with the estimate if `job` needs more memory than there is."""
    limit = memory_limit()
    if n_bytes > limit:
        raise InputError(
            f"{job} needs about {n_bytes / 1e9:,.1f} GB of memory, "
            f"and this process may use {limit / 1e9:,.1f} GB"
        )
