"""Writes one topic's figures into docs/benchmarks.md. Text outside the marked blocks is left alone."""

import os
import platform
import re
from datetime import date
from pathlib import Path

import psutil
from figures import Figure, Sizes

PAGE = Path(__file__).resolve().parents[2] / "docs/benchmarks.md"
US = "Draftline"


def write_topic(topic: str, method: str, figures: dict, command: str, page: Path = PAGE) -> None:
    parts = [method, table(figures)]
    if compared := {name: figure for name, figure in figures.items() if getattr(figure, "peers", None)}:
        draw(compared, page.parent / f"images/bench-{topic}.svg")
        parts.append(f"![The table above as bars; shorter is better](images/bench-{topic}.svg)")
    parts.append(f"`{command}`, {date.today()}, on {hardware()}; load average {os.getloadavg()[0]:.1f}.")
    start, end = f"<!-- measured: {topic} -->", f"<!-- end: {topic} -->"
    block = "\n\n".join([start, *parts, end])
    text = page.read_text()
    if start in text:
        before, _, rest = text.partition(start)
        if end not in rest:
            raise SystemExit(f"{page} has {start} but no {end}. Put it back where the block ends.")
        text = before + block + rest.partition(end)[2]
    else:
        text = f"{text.rstrip()}\n\n## {topic.capitalize()}\n\n{block}\n"
    page.write_text(text)


def table(figures: dict[str, Figure] | dict[str, Sizes]) -> str:
    rows = _sized(figures) if all(isinstance(f, Sizes) for f in figures.values()) else _compared(figures)
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows)


def _sized(figures: dict[str, Sizes]) -> list[list[str]]:
    rows = [[name, number(sizes.small), number(sizes.large)] for name, sizes in figures.items()]
    return [["measure", "small", "large"], ["---", "---:", "---:"], *rows]


def _compared(figures: dict[str, Figure]) -> list[list[str]]:
    peers = list(dict.fromkeys(peer for figure in figures.values() for peer in figure.peers))
    targets = any(figure.target is not None for figure in figures.values())
    header = ["measure", US, *peers, *(["target", "result"] if targets else [])]
    rows = [header, ["---", *["---:"] * (1 + len(peers)), *(["---"] * 2 if targets else [])]]
    for name, figure in figures.items():
        row = [name, *(_cell(figure, who) for who in [US, *peers])]
        if figure.target is not None:
            row.append(number(figure.target) + (f" ({figure.rule})" if figure.rule else ""))
            row.append("met" if figure.value <= figure.target else "**missed**")
        rows.append(row + [""] * (len(header) - len(row)))
    return rows


def _cell(figure: Figure, who: str) -> str:
    value = ({US: figure.value} | figure.peers).get(who)
    if value is None:
        return ""
    interval = figure.intervals.get(who)
    return number(value) + (f" ({interval[0]:.0f} to {interval[1]:.0f})" if interval else "")


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 or value == int(value) else f"{value:.3g}"


def draw(figures: dict[str, Figure], file: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure as Canvas

    # Text stays text, and the same figures give the same file.
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "bench", "font.size": 9})
    columns = min(2, len(figures))
    rows = -(-len(figures) // columns)
    canvas = Canvas(figsize=(8, 1.35 * rows + 0.2), layout="constrained")
    for index, (name, figure) in enumerate(figures.items(), 1):
        axes = canvas.add_subplot(rows, columns, index)
        values = {US: figure.value} | figure.peers
        axes.barh(list(values), list(values.values()), color=["#2563eb"] + ["#9ca3af"] * len(figure.peers))
        for who, interval in figure.intervals.items():
            axes.plot(interval, [who, who], color="black", marker="|", linewidth=1)
        if figure.target is not None:
            axes.axvline(figure.target, color="#b91c1c", linestyle="--", linewidth=1)
        axes.set_title(name, loc="left", fontsize=9)
        axes.invert_yaxis()
        axes.spines[["top", "right"]].set_visible(False)
    canvas.supxlabel("Shorter is better. A dashed line is the target.", fontsize=8)
    file.parent.mkdir(exist_ok=True)
    canvas.savefig(file, metadata={"Date": None})


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    memory = psutil.virtual_memory().total / 2**30
    return (
        f"{os.cpu_count()} cores of {named[1] if named else platform.machine()} with "
        f"{memory:.0f} GB, {platform.system()}, Python {platform.python_version()}"
    )
