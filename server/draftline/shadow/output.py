"""A command's output in bounded memory: streamed to the user, and kept as a head and a tail."""

import codecs
import re
from collections.abc import Callable

HEAD = 2_000
TAIL = 6_000
STREAMED = 200_000
GAP = "\n[... output left out ...]\n"
ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(\x07|\x1b\\)|[\x00-\x08\x0b-\x1f\x7f]")


class Output:
    def __init__(self, show: Callable[[str], None]) -> None:
        self.size = 0
        self._show = show
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._shown: list[str] = []
        self._tail = ""

    def add(self, data: bytes) -> None:
        text = self._decoder.decode(data, final=not data)
        room = max(0, STREAMED - self.size)
        self.size += len(text)
        self._tail = (self._tail + text[room:])[-TAIL:]
        self._stream(text[:room])

    def end(self) -> str:
        """Show the end of what was too long to stream, and return all that was shown."""
        self.add(b"")
        self._stream((GAP if self.size > STREAMED + TAIL else "") + self._tail)
        return _plain("".join(self._shown))

    def _stream(self, text: str) -> None:
        if text:
            self._shown.append(text)
            self._show(_plain(text))


def head_and_tail(text: str) -> str:
    return text if len(text) <= HEAD + TAIL else text[:HEAD] + GAP + text[-TAIL:]


def _plain(text: str) -> str:
    return ESCAPES.sub("", text)
