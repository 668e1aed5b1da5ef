"""Columns in the editor's encoding, to and from string indexes."""

ENCODINGS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def to_column(line: str, index: int, encoding: str) -> int:
    codec, unit = ENCODINGS[encoding]
    return len(line[:index].encode(codec, "surrogatepass")) // unit


def to_index(line: str, column: int, encoding: str) -> int:
    """A column past the end means the end of the line, before its line break."""
    line = line.removesuffix("\n").removesuffix("\r") if line.endswith("\n") else line
    if line.isascii():
        return min(column, len(line))
    codec, unit = ENCODINGS[encoding]
    return len(line.encode(codec, "replace")[: column * unit].decode(codec, "ignore"))
