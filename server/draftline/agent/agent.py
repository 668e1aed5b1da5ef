"""The agent: takes asks in order, and runs each as a turn of the current conversation."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from draftline.agent.ask import Ask
from draftline.agent.calls import TOOLS
from draftline.agent.choice import Choice
from draftline.agent.ending import ending
from draftline.agent.events import Asked, Ended, Event, Notice, Reset, Stored, Switched, Withdrawn
from draftline.agent.history import History
from draftline.agent.journal import Journal
from draftline.agent.loop import tool_loop
from draftline.agent.memory import Memory, recalled
from draftline.agent.redact import redacted
from draftline.agent.rewrite import rewrite_code
from draftline.agent.rules import rule_files, rules
from draftline.agent.transcript import replayed
from draftline.agent.turn import Turn
from draftline.agent.verify import proposed, run_check, verify
from draftline.errors import DraftlineError
from draftline.shadow.shadow import Shadow
from draftline.tools.check import Check
from draftline.tools.extra import ExtraTools
from draftline.tools.tool import Context
from draftline.user import User
from draftline.workspace.review import Review, Selection
from draftline.workspace.workspace import Workspace


class Agent:
    """With no `history`, nothing is stored."""

    def __init__(
        self, workspace: Workspace, user: User, choice: Choice, history: History | None = None
    ) -> None:
        self.workspace, self.user, self.choice = workspace, user, choice
        self.listeners: list[Callable[[Event], None]] = []
        self.review = Review(workspace)
        self.check = Check(lambda: workspace.changed(edited=False))
        self.memory = Memory()
        self.journal = Journal(history, workspace, self.emit) if history else None
        self.queue: deque[Ask] = deque()
        self._shadow = Shadow(workspace)
        self._extra = ExtraTools(lambda text: self.emit(Notice(text, "warning")))
        self._worker: asyncio.Task[None] | None = None
        self._running: asyncio.Task[object] | None = None
        self._busy = asyncio.Lock()

    @property
    def busy(self) -> bool:
        return self._busy.locked() or bool(self.queue)

    def ask(self, ask: Ask) -> None:
        """Start a turn, or queue it behind the one that runs."""
        if not ask.prompt.strip():
            raise DraftlineError("The prompt is empty. Say what to change, or ask a question.")
        for path in ask.paths:
            self.workspace.gate.admit(path)
        self.queue.append(ask)
        if not self._worker or self._worker.done():
            self._worker = asyncio.create_task(self._work())

    async def idle(self) -> None:
        if self._worker:
            await asyncio.shield(self._worker)

    def cancel(self) -> None:
        """Stop the turn and drop those queued. The draft stays."""
        self.queue.clear()
        if self._running and not self._running.cancelling():
            self._running.cancel()

    def recheck(self) -> asyncio.Task[None]:
        """Start the check on the draft as it is now."""
        self._need_idle("run the check")
        self.choice.load(self.workspace.root)

        async def run() -> None:
            async with self._busy:
                badge = await run_check(self.check, self._context(), self.emit, asked=True)
            self.emit(Notice(badge.output if badge.state == "not_run" and badge.output else badge.label))

        task = self._running = asyncio.create_task(run())
        return task

    def new(self) -> None:
        self._need_idle("start another conversation")
        self._begin()

    async def resume(self, id: str) -> None:
        self._need_idle("resume another conversation")
        assert self.journal
        async with self._busy:
            id = await self.journal.read(self.journal.history.find, id)
            self._recall(await self.journal.open(id))
            self.review.forget()

    async def forget(self, id: str) -> None:
        assert self.journal
        id = await self.journal.read(self.journal.history.find, id)
        if id == self.journal.id:
            self.new()
        await self.journal.forget(id)

    async def close(self) -> None:
        self.cancel()
        await self.idle()
        await self._extra.close()
        await self.choice.close()
        self._shadow.close()
        if self.journal:
            await self.journal.close()

    def emit(self, event: Event) -> None:
        event = redacted(event, self.choice.settings)
        self.memory.conversation.add(event)
        if self.journal and isinstance(event, Stored):
            self.journal.record(event, self.memory.meet(self.workspace, event))
        self._tell(event)

    def _tell(self, event: Event) -> None:
        for listener in self.listeners:
            listener(event)

    async def _work(self) -> None:
        while self.queue:
            async with self._busy:
                ended = await self._turn(self.queue.popleft()) if self.queue else None
            if ended:
                self.emit(ended)

    async def _turn(self, ask: Ask) -> Ended:
        if ask.new:
            self._begin()
        elif ask.resend and self.memory.conversation.turn:
            ask = await self._withdraw(ask)
        number = self.workspace.draft.turn = self.memory.conversation.turn + 1
        self.memory.last_ask = ask
        with suppress(DraftlineError):  # The turn itself reports a fault in the settings.
            self.choice.load(self.workspace.root)
        self._guard_keys()
        name = self.workspace.gate.name
        self.emit(
            Asked(
                number,
                ask.prompt,
                name(ask.path) if ask.path else "",
                ask.read_only,
                (*map(name, ask.files),),
            )
        )
        before = proposed(self.workspace)
        running = self._running = asyncio.create_task(self._run(ask, before))
        await asyncio.wait([running])
        return ending(running, self.workspace, before, self.check.badge(self.workspace), ask.read_only)

    async def _run(self, ask: Ask, before: set[int]) -> None:
        workspace, memory = self.workspace, self.memory
        model = await self.choice.model(workspace.root, self.user)
        self._guard_keys()
        async for progress in model.prepare():
            self.emit(progress)
        switched = model.name != memory.conversation.model or not memory.meter.window
        memory.meter.declared = model.window
        if switched:
            memory.meter.refused = 0
            self.emit(Switched(model.name))
        memory.rule_files |= dict.fromkeys(rule_files(workspace, ask.paths))
        context, found = self._context(), rules(workspace, memory.rule_files)
        turn = Turn(
            ask,
            model,
            memory.conversation,
            memory.meter,
            context,
            found,
            self.emit,
            self.review.lock,
            memory.recent,
        )
        if not model.small:
            if memory.extra_tools is None:
                memory.extra_tools = await self._extra.load(context)
            turn.tools = tuple(t for t in (*TOOLS, *memory.extra_tools) if not (t.edits and ask.read_only))
        work = rewrite_code if model.small else tool_loop
        await work(turn, "")
        if proposed(workspace) - before:
            await verify(turn, self.check, work)

    def _context(self) -> Context:
        memory = self.memory
        return Context(
            self.workspace,
            self._shadow,
            self.user,
            self.choice.settings,
            lambda _: None,
            memory.seen,
            memory.sent,
            memory.meter.room or Context.room,
        )

    def _guard_keys(self) -> None:
        """History must know the keys before it stores a prompt that may hold one."""
        if self.journal:
            self.journal.history.secrets = self.choice.settings.secrets

    async def _withdraw(self, ask: Ask) -> Ask:
        """Take back the last turn and its pending hunks. The new prompt stands where that one did."""
        assert self.journal
        last, turn = self.memory.last_ask, self.memory.conversation.turn
        draft = self.workspace.draft
        self.review.reject(Selection(shown=[hunk.id for _, hunk in draft.pending() if hunk.turn == turn]))
        draft.decisions = [d for d in draft.decisions if d.hunk.turn != turn or d.verdict == "accepted"]
        self.emit(Withdrawn(turn))
        self._recall(await self.journal.read(self.journal.history.events, self.journal.id))
        self.memory.conversation.turn = turn
        return replace(last, prompt=ask.prompt, images=ask.images or last.images, new=False) if last else ask

    def _recall(self, events: list[Event]) -> None:
        self.memory = recalled(events, self.workspace.root)
        self.workspace.draft.turn = self.memory.conversation.turn
        self._tell(Reset(tuple(replayed(events))))

    def _begin(self) -> None:
        self.memory = Memory()
        self.review.forget()
        self.workspace.draft.decisions.clear()
        for _, hunk in self.workspace.draft.pending():
            hunk.turn = 0
        if self.journal:
            self.journal.id = ""
        self._tell(Reset())

    def _need_idle(self, to: str) -> None:
        if self.busy:
            raise DraftlineError(f"The agent is still working. Stop it, or wait, to {to}.")
