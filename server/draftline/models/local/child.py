"""A child process that reports in JSON lines and cannot outlive its parent. Both ends are here."""

import asyncio
import json
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from draftline import folders
from draftline.errors import DraftlineError
from draftline.settings import KEY_NAMES, PREFIX

Json = dict[str, Any]


def log_file(program: str) -> Path:
    return folders.state_folder() / f"model-{program}.log"


class Child:
    def __init__(self, process: asyncio.subprocess.Process, log: Path) -> None:
        self.process = process
        self.log = log

    @classmethod
    async def start(cls, program: str, job: Json) -> "Child":
        """The job goes through stdin: arguments are visible to other users, and it may hold a key."""
        log = log_file(program)
        inherited = {k: v for k, v in os.environ.items() if k not in KEY_NAMES and not k.startswith(PREFIX)}
        defaults = {
            "OMP_WAIT_POLICY": "passive",  # spinning threads crawl when the machine is busy
            "HF_XET_CACHE": str(folders.cache_folder() / "xet"),
            "HF_HUB_DISABLE_TELEMETRY": "1",
        }
        with log.open("wb") as errors:
            process = await asyncio.create_subprocess_exec(
                # -P keeps the project's own files, such as a json.py, off the import path.
                *(sys.executable, "-P", "-m", f"{__package__}.{program}"),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=errors,
                env=defaults | inherited,
                start_new_session=True,  # Ctrl-C stops a turn, not the model
            )
        assert process.stdin
        process.stdin.write(json.dumps(job).encode() + b"\n")
        return cls(process, log)

    @property
    def running(self) -> bool:
        return self.process.returncode is None

    async def report(self) -> Json:
        assert self.process.stdout
        if not (line := await self.process.stdout.readline()):
            raise self._stopped()
        report: Json = json.loads(line)
        if "error" in report:
            raise DraftlineError(report["error"])
        return report

    async def check(self) -> None:
        """Raise if the process has died, which shows a moment after its connections break."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self.process.wait(), 0.3)
            raise self._stopped()

    def _stopped(self) -> DraftlineError:
        return DraftlineError(
            f"The local model's process stopped, perhaps for lack of memory: see {self.log}. "
            "Ask again, lower context_window, or choose another model."
        )

    async def stop(self) -> None:
        with suppress(ProcessLookupError):
            self.process.kill()
        await self.process.communicate(b"")


def run_job(work: Callable[[Json, Callable[..., None]], None]) -> None:
    """The child's end. Its stdin closes however the parent ends, kill -9 included."""
    job = json.loads(sys.stdin.buffer.readline())
    reports = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # libraries print

    def report(**fields: object) -> None:
        reports.write(json.dumps(fields) + "\n")

    def follow_parent() -> None:
        os.read(0, 1)
        os._exit(0)

    threading.Thread(target=follow_parent, daemon=True).start()
    try:
        work(job, report)
    except DraftlineError as error:
        report(error=str(error))
