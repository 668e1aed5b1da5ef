"""What is asked of a shadow, and what comes back."""

from dataclasses import dataclass

from draftline.shadow.changes import Change
from draftline.shadow.output import head_and_tail


@dataclass(frozen=True)
class Command:
    text: str
    python: bool = False  # the text is Python code, not a shell command
    network: bool = False
    draft: bool = True  # False runs on the user's own text


@dataclass(frozen=True)
class Backend:
    kind: str  # overlay, sandboxed-copy or copy
    reason: str  # why a better one is not in use

    @property
    def sandboxed(self) -> bool:
        return self.kind != "copy"


@dataclass(frozen=True)
class Result:
    status: int | None  # None if the command was ended, and then `reason` says why
    reason: str
    output: str  # without its middle if it was very long
    changes: list[Change]
    doubt: str  # why the run may not have seen the draft

    @property
    def report(self) -> str:
        """For the model."""
        end = f"Ended {self.reason}." if self.status is None else f"Exit status {self.status}."
        return f"{end}\n{head_and_tail(self.output)}".rstrip()
