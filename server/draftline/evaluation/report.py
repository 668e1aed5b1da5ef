"""The results of a run, as a table, as JSON and as JUnit XML."""

import json
import math
import re
import textwrap
from dataclasses import asdict, dataclass, field
from typing import Literal
from xml.etree import ElementTree

VERSION = 1
Z = 1.96  # for 95%
# What XML cannot hold, and what a terminal would obey.
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Result:
    """`error` means that the task could not be run or judged, so it says nothing about the model."""

    task: str
    status: Literal["passed", "failed", "error"]
    model: str = ""
    failures: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    answer: str = ""
    calls: tuple[str, ...] = ()
    steps: int = 0
    tokens: int = 0
    ms: int = 0


def wilson(count: int, total: int) -> tuple[float, float]:
    """The 95% confidence interval of a share. Unlike the normal one, it holds for few tasks."""
    middle = (count + Z**2 / 2) / (total + Z**2)
    margin = Z * math.sqrt(count * (total - count) / total + Z**2 / 4) / (total + Z**2)
    return max(0.0, middle - margin), min(1.0, middle + margin)


def summary(results: list[Result]) -> str:
    counts = _counts(results)
    low, high = wilson(counts["passed"], len(results))
    models = ", ".join(dict.fromkeys(result.model for result in results if result.model))
    return (
        f"{counts['passed']} of {len(results)} passed (95% interval {low:.0%} to {high:.0%})"
        + (f" with {models}" if models else "")
        + (f"; {counts['error']} could not run." if counts["error"] else ".")
    )


def as_table(results: list[Result]) -> str:
    rows = [("task", "result", "steps", "tokens", "ms")]
    rows += [(r.task, r.status, f"{r.steps:,}", f"{r.tokens:,}", f"{r.ms:,}") for r in results]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join(f"{cell:{align}{width}}" for cell, align, width in zip(row, "<<>>>", widths, strict=True))
        for row in rows
    ]
    for result in results:
        if remarks := [*result.failures, *(f"note: {note}" for note in result.notes)]:
            lines += ["", result.task, textwrap.indent("\n".join(remarks), "  ")]
    return printable("\n".join([*lines, "", summary(results)]))


def as_json(results: list[Result]) -> str:
    counts = _counts(results)
    interval = [round(share, 4) for share in wilson(counts["passed"], len(results))]
    report = {"version": VERSION, **counts, "interval": interval, "tasks": list(map(asdict, results))}
    return json.dumps(report, indent=2)


def as_junit(results: list[Result]) -> str:
    counts = _counts(results)
    totals = {
        "tests": str(len(results)),
        "failures": str(counts["failed"]),
        "errors": str(counts["error"]),
        "time": f"{sum(result.ms for result in results) / 1000:.3f}",
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals, name="draftline eval")
    for result in results:
        case = ElementTree.SubElement(
            suite, "testcase", classname="draftline", name=result.task, time=f"{result.ms / 1000:.3f}"
        )
        if result.failures:
            tag = "error" if result.status == "error" else "failure"
            failure = ElementTree.SubElement(case, tag, message=result.failures[0].partition("\n")[0])
            failure.text = "\n".join(result.failures)
        ElementTree.SubElement(case, "system-out").text = "\n".join([*result.notes, result.answer])
    ElementTree.indent(root)
    return printable('<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(root, "unicode"))


def printable(text: str) -> str:
    return UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def _counts(results: list[Result]) -> dict[str, int]:
    return {status: sum(r.status == status for r in results) for status in ("passed", "failed", "error")}


FORMATS = {"table": as_table, "json": as_json, "junit": as_junit}
