"""Tells whether a check that was already failing now fails in a new way, as after a wrong fix."""

import re

FAILURE = re.compile(
    r"(?i:\b(failed|fail|failure|error|panicked)\b)|\w(Error|Exception)\b|_test\.go:\d+: "
    r"|^\s*(not ok|E  |✖|●|(?i:left|right|actual|expected|received):)"
)
# Totals move when a draft adds a test or fixes one, and a test that passes may have "error" in its name.
NEUTRAL = re.compile(
    r"\d+ (failed|failing|errors?|previous)\b|^\W*fail \d+$|\b(errors|failures)=\d|\bPASS(ED)?\b|\bok$"
    r"|^\W*(ok\b|Subtest:|RUN\b)|[✔✓]"
)
# What differs between two runs of the same code, or when lines move.
NOISE = re.compile(
    r"0x[0-9a-fA-F]+|\b[0-9a-f-]{12,}\b|[\d.]+ ?(ms|s|seconds)\b|(:|\bline |not ok )\d+|\(\d+(,\d+)?\)"
    r"|\[ *\d+%\]|\d{4}-\d\d-\d\d[T _][\d_]+|\S*\b(?i:te?mp)\S*|\s+"
)
LINE = 300


def new_failures(before: str, after: str) -> set[str]:
    return _failures(after) - _failures(before)


def _failures(output: str) -> set[str]:
    lines = (line[:LINE].rstrip() for line in output.splitlines())
    return {NOISE.sub("", line) for line in lines if FAILURE.search(line) and not NEUTRAL.search(line)}
