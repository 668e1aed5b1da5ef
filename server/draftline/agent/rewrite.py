"""The mode for small models, which fail at tool calls: they rewrite code in a code block."""

import re
from dataclasses import dataclass
from pathlib import Path

from draftline.agent.context import attachments, clip
from draftline.agent.events import Sent
from draftline.agent.intent import is_question, named_files
from draftline.agent.mentions import diagnostics_text
from draftline.agent.region import Region, fault_in, region_of
from draftline.agent.transcript import fenced
from draftline.agent.turn import Turn
from draftline.errors import DraftlineError
from draftline.models.protocol import AssistantMessage, Request, ToolCall, UserMessage

EDIT = (
    "You are an expert programmer. Reply with the complete updated code in one code block, and nothing else."
)
ANSWER = "You are an expert programmer. Answer the question briefly, in the user's language."
BLOCK = re.compile(r"^ {0,3}(`{3,})[^`\n]*\n(.*?)^ {0,3}\1`*[ \t]*$", re.MULTILINE | re.DOTALL)
MOST_FILES = 4
TRIES = 2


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
        for path in targets:
            await _rewrite(turn, job, path)


async def _answer(turn: Turn, job: Job) -> None:
    regions = [await region_of(turn, path, must_fit=False) for path in job.paths]
    code = [f"{region.name}:\n{_block(region)}" for region in regions if region.before is not None]
    earlier = turn.conversation.messages()[-1:]
    said = [f"You said: {clip(m.text, 800)}" for m in earlier if "```" not in m.text and not code]
    await _exchange(turn, ANSWER, [*code, *said, job.notes], job.request)


async def _rewrite(turn: Turn, job: Job, path: Path) -> None:
    region = await region_of(turn, path)
    others = [await region_of(turn, other, must_fit=False) for other in job.paths if other != path]
    code = [f"{r.name}:\n{_block(r)}" for r in (*others, region) if r.before is not None]
    what = f"the complete {region.name}" if region.whole else f"all of these lines of {region.name}"
    order = f"{job.request}\n\nWrite {what}{' with the change made' * (region.before is not None)}."
    fault = ""
    for _ in range(TRIES):
        reply = await _exchange(turn, EDIT, [*code, job.notes], f"{order} {fault}".strip())
        blocks = [match[2] for match in BLOCK.finditer(reply.text)]
        try:
            if not blocks:
                raise DraftlineError("The reply must hold one whole code block.")
            after = region.replaced(max(blocks, key=len))
            if fault := fault_in(region, after, job.request):
                continue
        except DraftlineError as error:
            fault = str(error)
            continue
        async with turn.accepting:
            turn.context.workspace.draft.propose_change(path, region.before, after)
        return
    turn.warn(
        f"The model's rewrite of {region.name} was refused. {fault} Select less code, or try a larger model."
    )


async def _exchange(turn: Turn, system: str, context: list[str], text: str) -> AssistantMessage:
    """Earlier turns are left out: the code shows their result, and small models copy old replies."""

    async def no_call(call: ToolCall) -> None:
        pass

    turn.emit(Sent(text, "\n\n".join(filter(None, context)), turn.ask.images))
    sent = turn.conversation.last_sent
    message = UserMessage("\n\n".join(filter(None, (sent.context, sent.text))), sent.images)
    request = Request(system + turn.rules, (message,), repeatable=True)
    turn.meter.fix(request)
    return (await turn.step(request, no_call)).message


def _block(region: Region) -> str:
    return fenced(region.code.replace("\r\n", "\n"), region.language)
