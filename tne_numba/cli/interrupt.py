"""Stopping within a second of Ctrl-C, even inside the compiler or a long library call.

Python raises KeyboardInterrupt only between such calls. A watchdog thread hears of the signal at
once, gives the main thread a moment to stop by itself, and then ends the process.
"""

from __future__ import annotations

import os
import signal
import socket
import sys
import threading
import time

from tne_numba.io.atomic import remove_drafts

GRACE_SECONDS = 0.25
_reported = threading.Event()


def stop_promptly_on_interrupt(status: int) -> None:
    """Start the watchdog, which exits with `status`. Call it from the main thread."""
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.detach(), warn_on_full_buffer=False)

    def watch() -> None:
        while receiver.recv(1) != bytes([signal.SIGINT]):
            pass
        time.sleep(GRACE_SECONDS)
        remove_drafts()
        if not _reported.is_set():
            report_interruption()
        os._exit(status)

    threading.Thread(target=watch, name="interrupt watchdog", daemon=True).start()


def report_interruption() -> None:
    """Say that the command was stopped."""
    _reported.set()
    print("tne: interrupted", file=sys.stderr, flush=True)
