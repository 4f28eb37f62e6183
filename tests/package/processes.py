"""Running Python afresh, for settings that Numba reads only when it is imported."""

import os
import subprocess
import sys

from tests.docs.pages import ROOT


def python(*arguments, cwd=ROOT, **variables):
    """Run Python with these environment variables, demand success, and return what it printed."""
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in variables.items()},
        capture_output=True,
        encoding="utf-8",
        timeout=1800,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
