"""The mode for small models, which fail at tool calls: they rewrite code in a code block."""

import asyncio
from dataclasses import dataclass, replace
from pathlib import Path

from draftline.agent.blocks import blocks_in, code_for
from draftline.agent.context import attachments, clip
from draftline.agent.events import Sent
from draftline.agent.intent import is_question, named_files
from draftline.agent.markdown import fenced
from draftline.agent.mentions import diagnostics_text
from draftline.agent.redact import redact
from draftline.agent.region import Region, refuse_faulty, region_of
from draftline.agent.turn import Turn
from draftline.agent.verify import proposed
from draftline.errors import DraftlineError
from draftline.models.protocol import Reply, Request, ToolCall

EDIT = (
    "You are an expert programmer. Reply with the complete updated code in one code block, and nothing else."
)
EDIT_SEVERAL = "You are an expert programmer. Reply with each complete updated file, and nothing else."
ANSWER = (
    "You are an expert programmer. Go through what the code does step by step, briefly, "
    "then answer the question, in the user's language."
)
PLAN = "You are an expert programmer. Answer briefly."
MOST_FILES = 4


@dataclass(frozen=True)
class Job:
    """`notes` is what goes with the request besides code: mentions and diagnostics."""

    request: str
    notes: str
    paths: list[Path]


async def rewrite_code(turn: Turn, feedback: str = "") -> None:
    ask, workspace = turn.ask, turn.context.workspace
    # Each request stands alone, and the code in it shows what was accepted or rejected.
    turn.forget_files()
    workspace.draft.decisions.clear()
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
    shown = [await region_of(turn, path, must_fit=False) for path in job.paths]
    earlier = [f"You said: {clip(message.text, 800)}" for message in turn.conversation.messages()[-1:]]
    await _exchange(turn, ANSWER, [*([] if shown else earlier), *_context(job, shown)], job.request)


async def _change(turn: Turn, job: Job, targets: list[Path]) -> None:
    """One try for all the files. Where that fails, or changes nothing at all, a second for each alone."""
    workspace = turn.context.workspace
    before = proposed(workspace)
    shown = [await region_of(turn, path, must_fit=path in targets) for path in job.paths]
    faults = await _rewrite(turn, job, shown, [region for region in shown if region.path in targets])
    idle = proposed(workspace) == before
    for path in targets if idle else faults:
        region = await region_of(turn, path)
        if fault := (await _rewrite(turn, await _planned(turn, job, region), [region], [region])).get(path):
            turn.warn(
                f"The rewrite of {region.name} was refused. {fault} Select less, or try a larger model."
            )


async def _planned(turn: Turn, job: Job, region: Region) -> Job:
    if region.before is None:
        return job
    question = f"{job.request}\n\nWhich lines must change, and what must each become?"
    plan = await _exchange(turn, PLAN, _context(job, [region]), question)
    return replace(job, request=f"{job.request}\n\n{clip(plan.message.text, 1_000)}")


async def _rewrite(turn: Turn, job: Job, shown: list[Region], wanted: list[Region]) -> dict[Path, str]:
    """Returns why each file that was refused was."""
    parts = (f"the complete {r.name}" if r.whole else f"all of these lines of {r.name}" for r in wanted)
    order = f"Write {' and '.join(parts)}{' with the change made' * (wanted[0].before is not None)}"
    order += ", each in a code block under its name." if len(wanted) > 1 else "."
    reply = await _exchange(
        turn, EDIT if len(wanted) == 1 else EDIT_SEVERAL, _context(job, shown), f"{job.request}\n\n{order}"
    )
    blocks, faults = blocks_in(reply.message.text, reply.cut, shown), {}
    for region in wanted:
        try:
            after = region.replaced(code_for(region, blocks, shown, wanted), turn.ask.prompt)
            await asyncio.to_thread(refuse_faulty, region, after, turn.ask.prompt)
            async with turn.accepting:
                turn.context.workspace.draft.propose_change(region.path, region.before, after)
        except DraftlineError as error:
            faults[region.path] = str(error)
    return faults


async def _exchange(turn: Turn, system: str, context: list[str], text: str) -> Reply:
    """Earlier turns are left out: the code shows their result, and small models copy old replies."""

    async def no_call(call: ToolCall) -> None:
        pass

    sent = Sent(text, "\n\n".join(filter(None, context)), turn.ask.images)
    turn.emit(sent)
    # The log blanks keys in its own copy, and this request is not derived from the log.
    message = replace(sent.message, text=redact(sent.message.text, turn.context.settings.secrets))
    request = Request(system + turn.rules, (message,), repeatable=True)
    turn.meter.fix(request)
    return await turn.step(request, no_call)


def _context(job: Job, shown: list[Region]) -> list[str]:
    code = [f"{r.name}:\n{fenced(r.code, r.language)}" for r in shown if r.before is not None]
    return [*(block.replace("\r\n", "\n") for block in code), job.notes]
