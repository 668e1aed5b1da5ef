"""Runs one process tree to its end, however that comes."""

import asyncio
import os
import secrets
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE, STDOUT, Process
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from draftline.shadow import reaper
from draftline.shadow.output import Output

MAX_OUTPUT = 100_000_000
DRAIN_SECONDS = 2


@dataclass(frozen=True)
class Launch:
    arguments: list[str] | str  # a string is for the system's shell
    folder: Path
    variables: dict[str, str]
    sandboxed: bool


@dataclass(frozen=True)
class Exit:
    status: int | None  # None if the command was ended, and then `reason` says why
    reason: str
    output: str


class _Watch(asyncio.SubprocessProtocol):
    """Tells the exit of the command from the end of its output, which a background process can hold open."""

    def __init__(self, output: Output) -> None:
        self.output = output
        self.over, self.exited, self.drained = asyncio.Event(), asyncio.Event(), asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.output.add(data)
        if self.output.size > MAX_OUTPUT:
            self.over.set()

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1:
            self.drained.set()

    def process_exited(self) -> None:
        self.exited.set()
        self.over.set()


async def run(
    launch: Launch, seconds: float, show: Callable[[str], None], typed: AsyncIterator[str] | None
) -> Exit:
    watch = _Watch(Output(show))
    # A task that is never cancelled, so that a Stop at any moment, or two, still ends the tree.
    task = asyncio.create_task(_supervise(launch, seconds, watch, typed))
    try:
        status = await asyncio.shield(task)
    except asyncio.CancelledError:
        watch.over.set()
        await asyncio.wait([task])
        raise
    log = watch.output.end()
    if status is not None:
        return Exit(status, "", log)
    if watch.output.size > MAX_OUTPUT:
        return Exit(None, f"after {MAX_OUTPUT // 10**6} MB of output", log)
    return Exit(None, f"at the time limit of {seconds:g} s", log)


async def _supervise(
    launch: Launch, seconds: float, watch: _Watch, typed: AsyncIterator[str] | None
) -> int | None:
    mark = secrets.token_hex(8)
    # In the sandbox, the kernel ends the tree when bubblewrap or the server dies.
    guard = None if launch.sandboxed else await _start_reaper(mark)
    transport = typing = None
    try:
        transport = await _start(launch, watch, mark, PIPE if typed else DEVNULL)
        if guard and guard.stdin:
            guard.stdin.write(str(transport.get_pid()).encode())
        if typed:
            typing = asyncio.create_task(_type(typed, transport))
        with suppress(TimeoutError):
            await asyncio.wait_for(watch.over.wait(), seconds)
        return transport.get_returncode()
    finally:
        if typing:
            typing.cancel()
        await _end(transport, guard, watch)


async def _start(launch: Launch, watch: _Watch, mark: str, stdin: int) -> asyncio.SubprocessTransport:
    loop = asyncio.get_running_loop()
    options: dict[str, Any] = {
        "stdin": stdin,
        "stdout": PIPE,
        "stderr": STDOUT,
        "cwd": launch.folder,
        "env": launch.variables | {reaper.MARK: mark},
        "start_new_session": True,
    }
    if isinstance(launch.arguments, str):
        return (await loop.subprocess_shell(lambda: watch, launch.arguments, **options))[0]
    return (await loop.subprocess_exec(lambda: watch, *launch.arguments, **options))[0]


async def _start_reaper(mark: str) -> Process:
    # Started away from the project, so that none of the project's modules can be imported.
    program = Path(reaper.__file__)
    return await asyncio.create_subprocess_exec(
        sys.executable,
        "-P",
        program,
        mark,
        stdin=PIPE,
        stdout=DEVNULL,
        cwd=program.parent,
        start_new_session=True,
    )


async def _type(typed: AsyncIterator[str], transport: asyncio.SubprocessTransport) -> None:
    pipe = transport.get_pipe_transport(0)
    assert isinstance(pipe, asyncio.WriteTransport)
    async for text in typed:
        pipe.write(text.encode(errors="replace"))
    pipe.close()


async def _end(transport: asyncio.SubprocessTransport | None, guard: Process | None, watch: _Watch) -> None:
    if guard and guard.stdin:
        guard.stdin.close()
        await guard.wait()
    if transport:
        if sys.platform == "linux" and not guard and not watch.exited.is_set():
            # The group holds the sandbox's first process, even while it is being set up.
            with suppress(ProcessLookupError):
                os.killpg(transport.get_pid(), signal.SIGKILL)
        with suppress(TimeoutError):
            async with asyncio.timeout(DRAIN_SECONDS):
                await watch.exited.wait()
                await watch.drained.wait()
        transport.close()
