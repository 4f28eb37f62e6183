"""Refusing at once a job that cannot fit in memory."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from tne_numba.errors import InputError


def memory_limit() -> float:
    """The bytes that this process may hold: the machine's, or less under a container or ulimit."""
    limits = [float("inf")]
    with suppress(AttributeError, ValueError, OSError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(ValueError, OSError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    with suppress(ImportError):
        import resource

        limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
    return min(limit for limit in limits if limit > 0)


def ensure_memory(n_bytes: float, job: str) -> None:
    """Raise an `InputError` with the estimate if `job` needs more memory than there is."""
    limit = memory_limit()
    if n_bytes > limit:
        raise InputError(
            f"{job} needs about {n_bytes / 1e9:,.1f} GB of memory, "
            f"and this machine has {limit / 1e9:,.1f} GB"
        )
