"""The mode for small models, which fail at tool calls: they rewrite code in a code block."""

import asyncio
import re
from dataclasses import dataclass
from pathlib import Path

from draftline.agent.context import attachments, clip
from draftline.agent.events import Sent
from draftline.agent.intent import is_question, named_files
from draftline.agent.mentions import diagnostics_text
from draftline.agent.region import Region, refuse_faulty, region_of
from draftline.agent.transcript import fenced
from draftline.agent.turn import Turn
from draftline.agent.verify import proposed
from draftline.errors import DraftlineError
from draftline.models.protocol import Reply, Request, ToolCall, UserMessage

EDIT = (
    "You are an expert programmer. Reply with the complete updated code in one code block, and nothing else."
)
ANSWER = (
    "You are an expert programmer. Go through what the code does step by step, briefly, "
    "then answer the question, in the user's language."
)
PLAN = "You are an expert programmer. Answer briefly."
# Small models often end their reply without closing the block.
BLOCK = re.compile(r"^ {0,3}(`{3,})[^`\n]*\n(.*?)(?:^ {0,3}\1`*[ \t]*$|\Z)", re.MULTILINE | re.DOTALL)
MOST_FILES = 4


@dataclass(frozen=True)
class Job:
    """`notes` is what goes with the request besides code: mentions and diagnostics."""

    request: str
    notes: str
    paths: list[Path]


async def rewrite_code(turn: Turn, feedback: str = "") -> None:
    ask, workspace = turn.ask, turn.context.workspace
    turn.forget_files()  # Each request stands alone.
    notes = [
        *await attachments(turn.context, ask, turn.warn),
        diagnostics_text(workspace, ask.diagnostics, 5),
    ]
    named = named_files(workspace, ask)
    at_hand = [workspace.gate.resolve(workspace.gate.name(p)) for p in ask.paths]
    if not (at_hand or named):
        at_hand = [path for path in turn.recent if workspace.draft.text(path) is not None]
    paths = list(dict.fromkeys([*at_hand, *named]))[:MOST_FILES]
    job = Job(ask.prompt, "\n".join(filter(None, [*notes, clip(feedback, 1_500)])), paths)
    if ask.read_only or is_question(ask.prompt):
        await _answer(turn, job)
    elif not paths:
        raise DraftlineError("This small model must be told which file to work on. Name one in the request.")
    else:
        missing = [path for path in paths if workspace.draft.text(path) is None]
        targets = missing or paths
        turn.recent[:] = targets
        await _change(turn, job, targets)


async def _answer(turn: Turn, job: Job) -> None:
    regions = [await region_of(turn, path, must_fit=False) for path in job.paths]
    code = [f"{region.name}:\n{_block(region)}" for region in regions if region.before is not None]
    earlier = turn.conversation.messages()[-1:]
    said = [f"You said: {clip(m.text, 800)}" for m in earlier if "```" not in m.text and not code]
    await _exchange(turn, ANSWER, [*code, *said, job.notes], job.request)


async def _change(turn: Turn, job: Job, targets: list[Path]) -> None:
    """Try each file once. Where that fails, or changes nothing at all, have the model think first."""
    workspace = turn.context.workspace
    before = proposed(workspace)
    faults = {path: await _rewrite(turn, job, path) for path in targets}
    idle = proposed(workspace) == before
    for path, fault in faults.items():
        if (fault or idle) and (fault := await _rewrite(turn, job, path, again=True)):
            name = workspace.gate.name(path)
            turn.warn(
                f"The model's rewrite of {name} was refused: {fault} Select less, or try a larger model."
            )


async def _rewrite(turn: Turn, job: Job, path: Path, again: bool = False) -> str:
    """Returns why the rewrite was refused, if it was."""
    region = await region_of(turn, path)
    # The second time the other files are left out, since the model may have copied one.
    others = [await region_of(turn, p, must_fit=False) for p in job.paths if p != path and not again]
    context = [*(f"{r.name}:\n{_block(r)}" for r in (*others, region) if r.before is not None), job.notes]
    request = job.request
    if again and region.before is not None:
        ask = f"{request}\n\nWhich lines must change, and what must each become?"
        request += f"\n\n{clip((await _exchange(turn, PLAN, context, ask)).message.text, 1_000)}"
    what = f"the complete {region.name}" if region.whole else f"all of these lines of {region.name}"
    order = f"{request}\n\nWrite {what}{' with the change made' * (region.before is not None)}."
    reply = await _exchange(turn, EDIT, context, order)
    blocks = [match[2] for match in BLOCK.finditer(reply.message.text)]
    try:
        if reply.cut or not blocks:
            raise DraftlineError("It has no whole code block.")
        block = max(blocks, key=len)
        if copied := next(
            (r for r in others if r.code.split() == block.split() != region.code.split()), None
        ):
            raise DraftlineError(f"It is a copy of {copied.name}.")
        after = region.replaced(block, job.request)
        await asyncio.to_thread(refuse_faulty, region, after, job.request)
    except DraftlineError as error:
        return str(error)
    async with turn.accepting:
        turn.context.workspace.draft.propose_change(path, region.before, after)
    return ""


async def _exchange(turn: Turn, system: str, context: list[str], text: str) -> Reply:
    """Earlier turns are left out: the code shows their result, and small models copy old replies."""

    async def no_call(call: ToolCall) -> None:
        pass

    turn.emit(Sent(text, "\n\n".join(filter(None, context)), turn.ask.images))
    sent = turn.conversation.last_sent
    message = UserMessage("\n\n".join(filter(None, (sent.context, sent.text))), sent.images)
    request = Request(system + turn.rules, (message,), repeatable=True)
    turn.meter.fix(request)
    return await turn.step(request, no_call)


def _block(region: Region) -> str:
    return fenced(region.code.replace("\r\n", "\n"), region.language)
