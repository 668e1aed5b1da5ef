"""Reasoning and tool calls that a model prints as text, because its server does not parse them."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from draftline.models.protocol import ReasoningDelta, TextDelta, ToolSpec
from draftline.models.wire import UNFINISHED, Json, OpenCall

THINK, END_THINK = "<think>", "</think>"
TAGS = ("<tool_call>", "<function=")
END_CALL = "</tool_call>"
# How a reply that is nothing but a call begins, without its white space.
BARE = tuple(f'{fence}{array}{{"name"' for fence in ("", "```", "```json") for array in ("", "["))

TAG = re.compile("|".join(TAGS))
FUNCTION = re.compile(r"<function=([^>\s]+)>(.*?)(</function>|$)", re.S)
PARAMETER = re.compile(r"<parameter=([^>\s]+)>\n?(.*?)\n?</parameter>", re.S)
DECODER = json.JSONDecoder(strict=False)


class Printed:
    """Passes text on as it streams, holding back what may turn out to be a call."""

    def __init__(self, tools: tuple[ToolSpec, ...]) -> None:
        self._tools = {tool.name: tool for tool in tools}
        self._held = ""
        self._shown = ""
        self._thinking = False
        self._calling = False

    def feed(self, text: str) -> Iterator[TextDelta | ReasoningDelta]:
        self._held += text
        if not self._shown and not self._thinking and self._held.lstrip().startswith(THINK):
            self._thinking, self._held = True, self._held.lstrip().removeprefix(THINK)
        if self._thinking:
            thought, end, self._held = self._held.partition(END_THINK)
            if not end:
                keep = _start_of_tail(thought, (END_THINK,))
                thought, self._held = thought[:keep], thought[keep:]
            self._thinking = not end
            if thought:
                yield ReasoningDelta(thought)
        if not self._thinking and not self._calling and (safe := self._plain_length()):
            self._shown += self._held[:safe]
            yield TextDelta(self._held[:safe])
            self._held = self._held[safe:]

    def finish(self, calls: list[OpenCall]) -> Iterator[TextDelta | ReasoningDelta]:
        """Yield what was held and is no call. Printed calls count only where the server found none."""
        text = self._held
        if self._calling and not calls:
            found, prose = self._tagged(text) if text.startswith(TAGS) else (_bare(text), "")
            if any(call.name in self._tools for call in found):
                calls += found
                text = prose
        if text:
            yield ReasoningDelta(text) if self._thinking else TextDelta(text)

    def _plain_length(self) -> int:
        """How much of the held text is surely prose."""
        held = self._held
        if not self._shown:
            start = "".join(held.split())
            self._calling = bool(self._tools) and start.startswith(BARE)
            openers = (THINK, *BARE) if self._tools else (THINK,)
            if self._calling or any(opener.startswith(start) for opener in openers):
                return 0
        if not self._tools:
            return len(held)
        for tag in TAG.finditer(held):
            if not _in_code(self._shown + held[: tag.start()]):
                self._calling = True
                return tag.start()
        return _start_of_tail(held, TAGS)

    def _tagged(self, text: str) -> tuple[list[OpenCall], str]:
        """The calls in a text, and the prose round them."""
        calls, prose = [], ""
        while tag := TAG.search(text):
            prose += text[: tag.start()]
            text = text[tag.start() :].removeprefix(TAGS[0]).lstrip()
            if function := FUNCTION.match(text):
                calls.append(self._function(*function.groups()))
                end = function.end()
            else:
                try:
                    end = DECODER.raw_decode(text)[1]
                except (ValueError, RecursionError):
                    end = len(text.partition(END_CALL)[0])
                names = re.findall(r'"name"\s*:\s*"([^"]+)"', text[:end])[:1]
                calls += _bare(text[:end]) or [OpenCall(None, "", name, UNFINISHED) for name in names]
            text = text[end:].lstrip().removeprefix(END_CALL)
        return calls, (prose + text).strip()

    def _function(self, name: str, body: str, end: str) -> OpenCall:
        if not end or PARAMETER.sub("", body).strip():
            return OpenCall(None, "", name, UNFINISHED)
        schemas = self._tools[name].parameters.get("properties", {}) if name in self._tools else {}
        arguments = {key: _typed(value, schemas.get(key, {})) for key, value in PARAMETER.findall(body)}
        return OpenCall(None, "", name, json.dumps(arguments))


def _bare(text: str) -> list[OpenCall]:
    """The calls of a text that is JSON calls and nothing else."""
    text = re.sub(r"^```(json)?|```$", "", text.strip()).strip()
    values: list[Any] = []
    try:
        while text:
            value, end = DECODER.raw_decode(text)
            values += value if isinstance(value, list) else [value]
            text = text[end:].lstrip()
        pairs = [(v["name"], v["arguments"] if "arguments" in v else v["parameters"]) for v in values]
    except (ValueError, TypeError, KeyError, RecursionError):
        return []
    return [
        OpenCall(None, "", str(name), raw if isinstance(raw, str) else json.dumps(raw)) for name, raw in pairs
    ]


def _typed(value: str, schema: Json) -> Any:
    kinds = str([schema.get("type"), schema.get("anyOf")])
    if schema and "string" not in kinds:
        with suppress(ValueError):
            return json.loads(value.lower() if "boolean" in kinds else value)
    return value


def _in_code(before: str) -> bool:
    """A tag in a code block or between backticks is being talked about."""
    return before.count("```") % 2 == 1 or before.rpartition("\n")[2].replace("```", "").count("`") % 2 == 1


def _start_of_tail(text: str, tags: tuple[str, ...]) -> int:
    """Where a tag that has only begun to arrive starts; the text's length if none has."""
    start = text.rfind("<")
    return start if start >= 0 and any(tag.startswith(text[start:]) for tag in tags) else len(text)
