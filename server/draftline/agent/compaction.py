"""Making room in the window: first old tool output goes, then a summary takes the place of the rest."""

import json

from draftline.agent.context import clip, draft_state
from draftline.agent.events import Compacted, Notice
from draftline.agent.turn import Turn
from draftline.models.protocol import (
    AssistantMessage,
    ContextOverflow,
    Message,
    Request,
    ToolResult,
    UserMessage,
)

FULL = 0.8
# Compacting loses the provider's cache, so each time must buy many steps.
ROOMY = 0.55
SUMMARISE = (
    "Summarise this coding session for the agent that will go on with it: what is done, what was learnt "
    "(paths, names, errors), and what is left. Be exact, and use at most {words} words."
)


async def make_room(turn: Turn, overflow: ContextOverflow | None = None, coming: int = 0) -> None:
    """Compact if the model has refused the request, or if it would soon, with `coming` characters more."""
    meter, conversation = turn.meter, turn.conversation
    meter.declared = turn.model.window
    if overflow:
        # The provider knows better than our estimate: what was just sent is too much.
        refused = meter.tokens(conversation)
        meter.refused = min(meter.window, overflow.window or max(refused, 2_000))
        meter.tokens_per_character *= max(meter.window / refused, 1)
    expected = meter.tokens(conversation) + coming * meter.tokens_per_character
    if not conversation.sizes or (not overflow and expected < FULL * meter.window):
        return
    transcript = "\n".join(map(_flat, conversation.messages()))
    turn.emit(Compacted())
    turn.forget_files()
    if meter.tokens(conversation) > ROOMY * meter.window:
        turn.emit(Notice("The conversation has filled the model's window, so its start is being summarised."))
        turn.emit(await _summary(turn, transcript))


async def _summary(turn: Turn, transcript: str) -> Compacted:
    meter, conversation = turn.meter, turn.conversation
    free = max(int(meter.window / meter.tokens_per_character) - meter.system, 2_000)
    instruction = SUMMARISE.format(words=min(free // 80, 600))
    try:
        summary = await turn.consult(Request(instruction, (UserMessage(clip(transcript, free // 2)),)))
    except ContextOverflow:
        summary = transcript
    last = conversation.messages()[-1]
    keep = conversation.unanswered and len(last.text) < free // 2
    requests = "\n".join(f"- {clip(asked.prompt, free // 6)}" for asked in conversation.requests)
    parts = [
        f"The conversation so far, summarised:\n{clip(summary, free // 10)}",
        f"The user's requests, the current one last:\n{clip(requests, free // 5)}",
        clip(draft_state(turn.context.workspace), free // 20),
        "" if keep else f"It ended with:\n{transcript[-(free // 10) :]}",
    ]
    return Compacted("\n\n".join(filter(None, parts)), int(keep))


def _flat(message: Message) -> str:
    if isinstance(message, AssistantMessage):
        calls = (f"{c.name} {clip(json.dumps(c.arguments, ensure_ascii=False), 600)}" for c in message.calls)
        return "\n".join([f"Agent: {message.text}", *calls])
    return f"{'Result' if isinstance(message, ToolResult) else 'User'}: {clip(message.text, 4_000)}"
