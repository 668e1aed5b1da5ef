"""However a command ends, nothing of it is left."""

import asyncio
import sys
import tracemalloc

import pytest
from draftline.folders import cache_folder
from draftline.shadow.output import GAP, HEAD, STREAMED, TAIL, Output
from draftline.tools.approval import WITH_INPUT
from unit.shadow.rig import long_sleep, running, until

SERVER = """
import asyncio, os, sys
from pathlib import Path
from draftline.shadow.command import Command
from draftline.shadow.shadow import Shadow
from draftline.workspace.workspace import Workspace
shadow = Shadow(Workspace([Path(sys.argv[1])]))
asyncio.run(shadow.run(Command(input()), seconds=100, show=lambda text: print(text, flush=True)))
"""


async def test_background_processes_end_with_the_command(rig):
    sleep = long_sleep()
    assert await rig.output(f"{sleep} & setsid {sleep} >/dev/null 2>&1 & echo done") == "done"
    await until(lambda: not running(sleep))


async def test_the_time_limit_ends_the_tree(rig):
    sleep = long_sleep()
    rig.set(command_timeout=0.3)
    result = await rig.run(f"trap '' TERM; {sleep} & {sleep}")
    assert result == "Ended at the time limit of 0.3 s."
    await until(lambda: not running(sleep))


async def test_stop_ends_the_tree(rig):
    sleep = long_sleep()
    run = asyncio.create_task(rig.run(f"{sleep} & echo half > a; echo started; {sleep}"))
    await until(lambda: rig.shown)
    assert running(sleep)
    run.cancel()
    with pytest.raises(asyncio.CancelledError):
        await run
    await until(lambda: not running(sleep))
    assert await rig.output("ls") == ""


async def test_stop_while_a_command_starts(overlay):
    sleep = long_sleep()
    for milliseconds in range(0, 40, 4):
        run = asyncio.create_task(overlay.run(sleep))
        await asyncio.sleep(milliseconds / 1000)
        run.cancel()
        await asyncio.wait([run])
    await until(lambda: not running(sleep))
    assert await overlay.output("echo fine") == "fine"


async def test_endless_output_is_ended_in_bounded_memory(rig):
    word = long_sleep()
    tracemalloc.start()
    result = await rig.run(f"yes {word}")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.startswith("Ended after 100 MB of output.")
    assert peak < 5_000_000
    assert len(result) < HEAD + TAIL + 100
    assert len("".join(rig.shown)) < STREAMED + TAIL + 100
    await until(lambda: not running(word))


async def test_a_killed_server_leaves_no_process_and_the_next_clears_its_shadow(rig, start, project):
    backend, sleep = (await rig.shadow.backend()).kind, long_sleep()
    shadows = cache_folder() / "shadows"
    living = set(shadows.iterdir())
    pipe = asyncio.subprocess.PIPE
    server = await asyncio.create_subprocess_exec(
        sys.executable, "-c", SERVER, project, stdin=pipe, stdout=pipe
    )
    server.stdin.write(f"mkdir -m 0 closed; {sleep} & echo started; {sleep}\n".encode())
    assert await server.stdout.readline() == b"started\n"
    server.kill()
    await server.wait()
    await until(lambda: not running(sleep))
    assert set(shadows.iterdir()) > living
    following = start(backend)
    await following.output("true")
    following.shadow.close()
    assert set(shadows.iterdir()) == living


async def test_input_is_closed_unless_the_user_chooses_to_type(rig):
    rig.typed = ["one\n", "two\n"]
    assert await rig.output("cat") == ""
    rig.answers = [WITH_INPUT]
    assert await rig.output("cat") == "one\ntwo"


async def test_the_model_gets_the_status_the_head_and_the_tail(overlay):
    result = await overlay.run("seq 20000; echo oops >&2; exit 3")
    assert result.startswith("Exit status 3.\n1\n2\n")
    assert result.endswith("20000\noops")
    assert GAP in result
    assert "\n10000\n" in "".join(overlay.shown)


def test_output_is_plain_text_however_it_is_cut():
    shown = []
    output = Output(shown.append)
    for data in (b"\x1b[31mred\x1b[0m \xc3", b"\xa9 \xff\x07"):
        output.add(data)
    assert output.end() == "".join(shown) == "red é \ufffd"
