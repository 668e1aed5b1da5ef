"""Ends an unsandboxed command's processes. It is a program of its own, so that it outlives a killed server.

It reads the command's process id, waits for its input to close, and then ends the process group and
whatever else carries the run's mark in its environment.
"""

import os
import signal
import sys
from contextlib import suppress

MARK = "SHADOW_RUN"


def reap(mark: str) -> None:
    import psutil

    leader = sys.stdin.read()
    for _ in range(20):  # a process can fork while its parent is being ended
        found = set()
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if process.environ().get(MARK) == mark:
                    found |= {process, *process.children(recursive=True)}
        if leader and sys.platform != "win32":
            with suppress(OSError):
                os.killpg(int(leader), signal.SIGKILL)
            leader = ""
        if not found:
            return
        for process in found:
            with suppress(psutil.Error):
                process.kill()


if __name__ == "__main__":
    reap(sys.argv[1])
