"""One file of the draft: the user's text, and hunks that follow it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from draftline.workspace.buffer import Splice
from draftline.workspace.hunk import Hunk, anchored, applied, find_again, joins_lines, places_of, refit
from draftline.workspace.lines import Change, alike, bare, changes


@dataclass(frozen=True)
class Awaited:
    """The text that an accept should give, and where the other hunks will then stand."""

    lines: list[str]
    hunks: list[Hunk]
    spans: dict[Hunk, tuple[int, int, bool]]
    exact: bool  # the accept changes only line endings, so they must match too

    def shown_by(self, base: list[str]) -> bool:
        return base == self.lines if self.exact else _same_text(base, self.lines)


def _same_text(a: list[str], b: list[str]) -> bool:
    # Neovim reports an empty buffer as one blank line.
    return alike(a or ["\n"], b or ["\n"])


@dataclass(eq=False)
class FileDraft:
    """While the file is open, `base` is the buffer's own list of lines."""

    path: Path
    base: list[str]
    exists: bool
    hunks: list[Hunk] = field(default_factory=list)
    operation: Hunk | None = None  # a delete or a move
    landed: list[Hunk] = field(default_factory=list)  # hunks now in the user's text, until collected
    awaited: Awaited | None = None
    overdue: Awaited | None = None  # an accept that was given up on, which may yet arrive

    @property
    def pending(self) -> list[Hunk]:
        return [self.operation, *self.hunks] if self.operation else self.hunks

    @property
    def clean(self) -> list[Hunk]:
        return [hunk for hunk in self.hunks if not hunk.conflict]

    def view(self) -> list[str] | None:
        """The text as the agent sees it, leaving any delete or move aside."""
        clean = self.clean
        return applied(self.base, clean) if self.exists or clean else None

    def propose(self, lines: Sequence[str], turn: int) -> None:
        """Make the view equal `lines`. Hunks that this does not touch keep their ids."""
        self.awaited = self.overdue = None
        if not self.exists:
            if self.view() != lines:
                self.hunks = [Hunk(0, 0, (), tuple(lines), turn, "create")]
            return
        view = applied(self.base, self.clean)
        for change in reversed(changes(view, lines)):
            new = lines[change.new_start : change.new_end]
            self._replace(view, change.start, change.end, new, turn)
            view[change.start : change.end] = new

    def add_conflict(self, hunk: Hunk) -> None:
        """Keep a hunk, placed by lines of the view, that can no longer be applied."""
        self.awaited = self.overdue = None
        hunk.start, hunk.end = self._span(hunk.start, hunk.end)[3:]
        self.hunks.append(hunk)
        self._sort()

    def _span(self, start: int, end: int) -> tuple[list[Hunk], int, int, int, int]:
        """Widen lines of the view over the hunks they touch: those hunks, the view span, the base span."""
        touched: list[Hunk] = []
        offset = before = 0
        for hunk in self.clean:
            at = hunk.start + offset
            if at > end:
                break
            offset += hunk.growth
            if at + len(hunk.new) < start:
                before = offset
            else:
                touched.append(hunk)
                start, end = min(start, at), max(end, at + len(hunk.new))
        return touched, start, end, start - before, end - offset

    def _replace(self, view: list[str], start: int, end: int, new: Sequence[str], turn: int) -> None:
        touched, low, high, first, last = self._span(start, end)
        lines = [*view[low:start], *new, *view[end:high]]
        made = [
            anchored(self.base, first + c.start, first + c.end, lines[c.new_start : c.new_end], turn)
            for c in changes(self.base[first:last], lines)
        ]
        redone = [h for h in self.hunks if h.conflict and h.start <= last and first <= h.end]
        same = {(h.start, h.end, h.new): h for h in touched}
        self.hunks = [h for h in self.hunks if h not in touched and h not in redone]
        self.hunks += [same.get((h.start, h.end, h.new), h) for h in made]
        self._sort()

    def rebase(self, base: list[str] | None) -> None:
        """The user's text was replaced whole, or is gone."""
        old, existed = self.base, self.exists
        self.base, self.exists = base if base is not None else [], base is not None
        if existed != self.exists:
            for hunk in self.hunks:
                hunk.start, hunk.end = 0, len(self.base)
            self._settle(list(self.hunks))
        elif (old, self.base) in (([], ["\n"]), (["\n"], [])):
            # Neovim shows an empty file as one blank line.
            for hunk in self.clean[:1]:
                hunk.new = tuple(applied(old, self.clean))
                hunk.start, hunk.end, hunk.old = 0, len(self.base), tuple(self.base)
                self.hunks = [hunk]
        elif old != self.base:
            self.follow(Splice(0, old, self.base))
        self.look_for_awaited()

    def follow(self, splice: Splice) -> None:
        """Move the hunks with a change that `base` already shows."""
        old, new = list(map(bare, splice.old)), list(map(bare, splice.new))
        touched: dict[Hunk, None] = {}
        for change in reversed(changes(old, new)):
            self._shift(splice.start, change, touched)
        first, last = splice.start, splice.start + len(new)
        for hunk in self.hunks:
            if hunk.start <= last and first <= hunk.end and hunk not in touched and not hunk.conflict:
                refit(self.base, hunk)
                if joins_lines(self.base, hunk) or hunk.old == hunk.new:
                    touched[hunk] = None
        self._settle(list(touched))

    def _shift(self, offset: int, change: Change, touched: dict[Hunk, None]) -> None:
        start, end = offset + change.start, offset + change.end
        growth = (change.new_end - change.new_start) - (end - start)
        for hunk in self.hunks:
            # A conflict takes in changes at its edges too, so that an undo can heal it.
            reach = hunk.conflict
            if hunk.start >= end + reach:
                hunk.start += growth
                hunk.end += growth
            elif hunk.end + reach > start:
                hunk.start, hunk.end = min(hunk.start, start), max(hunk.end, end) + growth
                touched[hunk] = None

    def _settle(self, touched: list[Hunk]) -> None:
        for hunk in touched:
            hunk.conflict = True
        for hunk in touched:
            if not self.exists:
                hunk.conflict = hunk.kind != "create"
            elif self._shows(hunk):
                self.land([hunk])
            elif hunk.kind == "create":
                if all(line.isspace() for line in self.base):
                    hunk.kind, hunk.old, hunk.conflict = "edit", tuple(self.base), False
            elif (at := find_again(self.base, hunk)) is not None and self._free(at, at + len(hunk.old)):
                hunk.start, hunk.end = at, at + len(hunk.old)
                refit(self.base, hunk)
                hunk.conflict = joins_lines(self.base, hunk)
        if touched:
            self._sort()
        if self.operation and self.operation.kind == "delete":
            self.operation.conflict = not (self.exists and alike(self.base, self.operation.old))

    def _shows(self, hunk: Hunk) -> bool:
        return hunk.end - hunk.start == len(hunk.new) and alike(self.base[hunk.start : hunk.end], hunk.new)

    def _free(self, start: int, end: int) -> bool:
        return not any(hunk.start < end and start < hunk.end for hunk in self.clean)

    def _sort(self) -> None:
        self.hunks.sort(key=lambda hunk: (hunk.start, hunk.end))

    def land(self, hunks: list[Hunk]) -> None:
        self.landed += [hunk for hunk in hunks if hunk in self.pending]
        self.drop(hunks)

    def drop(self, hunks: list[Hunk]) -> None:
        gone = set(hunks)
        self.hunks = [hunk for hunk in self.hunks if hunk not in gone]
        if self.operation in gone:
            self.operation = None

    def expect(self, hunks: list[Hunk]) -> None:
        """These hunks are on their way to the editor, which may report them as any series of changes."""
        spans: dict[Hunk, tuple[int, int, bool]] = {}
        taken, offset = set(hunks), 0
        for hunk in self.hunks:
            if hunk in taken:
                offset += hunk.growth
            else:
                spans[hunk] = (hunk.start + offset, hunk.end + offset, hunk.conflict)
        lines = applied(self.base, hunks)
        self.awaited = Awaited(lines, hunks, spans, self.exists and _same_text(self.base, lines))

    def look_for_awaited(self) -> None:
        awaited = self.awaited or self.overdue
        if not (awaited and self.exists and awaited.shown_by(self.base)):
            return
        self.awaited = self.overdue = None
        self.land(awaited.hunks)
        for hunk in self.hunks:
            start, end, hunk.conflict = awaited.spans[hunk]
            hunk.start, hunk.end = (min(max(at, 0), len(self.base)) for at in (start, end))
            if not hunk.conflict:
                refit(self.base, hunk)
        self._sort()

    def stop_expecting(self) -> None:
        """The user typed as the edit arrived, or it never did. Find each hunk of it that is in."""
        awaited, self.awaited = self.awaited, None
        self.overdue = awaited
        for hunk in awaited.hunks if awaited else ():
            near = range(hunk.start - len(hunk.new), hunk.end + 1)
            still_old = not hunk.conflict and places_of(
                self.base, hunk, hunk.old, range(hunk.start, hunk.start + 1)
            )
            if not still_old and places_of(self.base, hunk, hunk.new, near):
                self.land([hunk])
