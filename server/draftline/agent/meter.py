"""How full the model's window is."""

import json
from dataclasses import dataclass

from draftline.agent.conversation import Conversation
from draftline.models.protocol import Request

ROLES = ("user", "assistant", "tool")


@dataclass
class Meter:
    """Counts characters, and learns from each reply's usage how many tokens they make."""

    declared: int = 0  # the window that the model claims
    refused: int = 0  # a size that it has turned down
    system: int = 0
    tokens_per_character: float = 0.3

    @property
    def window(self) -> int:
        return min(self.declared, self.refused or self.declared)

    @property
    def room(self) -> int:
        """Characters that one file or result may take: a quarter of the window."""
        return min(50_000, int(self.window / 4 / 0.3))

    def fix(self, request: Request) -> None:
        tools = sum(len(f"{t.name}{t.description}{json.dumps(t.parameters)}") for t in request.tools)
        self.system = len(request.system) + tools

    def learn(self, conversation: Conversation, tokens: int) -> None:
        if tokens:
            self.tokens_per_character = min(max(tokens / (self.system + conversation.sizes.total()), 0.15), 2)

    def parts(self, conversation: Conversation) -> dict[str, int]:
        sizes = {"system": self.system} | {role: conversation.sizes[role] for role in ROLES}
        return {role: round(size * self.tokens_per_character) for role, size in sizes.items()}

    def tokens(self, conversation: Conversation) -> int:
        return sum(self.parts(conversation).values())

    def label(self, conversation: Conversation) -> str:
        usage = conversation.usage
        parts = [f"{_short(self.tokens(conversation))} / {_short(self.window)} tokens"]
        if usage.input:
            cost = "cost unknown" if usage.cost is None else f"${usage.cost:.4f}"
            parts += [f"{usage.cached / usage.input:.0%} cached", cost]
        return " · ".join(parts)


def _short(tokens: int) -> str:
    if tokens >= 1_000_000:
        return f"{tokens / 1e6:.3g}M"
    return str(tokens) if tokens < 1000 else f"{tokens / 1000:.{1 if tokens < 10_000 else 0}f}k"
