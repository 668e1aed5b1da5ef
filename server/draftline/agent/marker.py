"""The mark with which a model says that this reply's edits finish the task. The user never sees it."""

DONE = "[done]"


def says_done(text: str) -> bool:
    return text.rstrip().endswith(DONE)


def without_marker(text: str) -> str:
    return text.rstrip().removesuffix(DONE).rstrip()


class MarkerFilter:
    """Passes streamed text on, holding back an end that may turn out to be the mark."""

    def __init__(self) -> None:
        self._held = ""

    def feed(self, text: str) -> str:
        text = self._held + text
        at = text.rfind("[")
        held = at >= 0 and (DONE.startswith(text[at:]) or text[at:].rstrip() == DONE)
        text, self._held = (text[:at], text[at:]) if held else (text, "")
        return text

    def flush(self) -> str:
        text, self._held = self._held, ""
        return "" if says_done(text) else text
