import subprocess
import sys

import pytest

from tne_numba.engine import memory


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/jobs/42", {"jobs/42/memory.max": "max", "jobs/memory.max": "5000"}),
        ("0::/hidden/by/the/container", {"memory.max": "5000"}),
        (
            "5:cpu:/other\n4:memory:/jobs/42",
            {
                "memory/jobs/42/memory.limit_in_bytes": "5000",
                "memory/memory.limit_in_bytes": "9223372036854771712",
                "memory/other/memory.limit_in_bytes": "10",
            },
        ),
    ],
)
def test_the_tightest_cgroup_above_the_process_counts(tmp_path, monkeypatch, membership, files):
    for name, text in {"cgroup": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(memory, "_PROC", tmp_path)
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    assert memory.memory_limit() == 5000


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_ulimit_counts_the_address_space_that_is_taken():
    code = (
        "import resource, numpy\n"
        "from tne_numba.engine.memory import memory_limit\n"
        "taken = int(open('/proc/self/statm').read().split()[0]) * resource.getpagesize()\n"
        "resource.setrlimit(resource.RLIMIT_AS, (taken + 10**8,) * 2)\n"
        "print(memory_limit())"
    )
    assert 0.9e8 < float(subprocess.check_output([sys.executable, "-c", code])) <= 1e8
