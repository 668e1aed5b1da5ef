"""Made-up Python projects for the benchmarks to work on."""

from pathlib import Path


def module(lines: int, prefix: str = "scale") -> str:
    """Functions of four lines each, blank ones included, with no two alike."""
    return "".join(
        f'def {prefix}_{n}(value):\n    """Multiply a value by {n}."""\n    return value * {n} + 0\n\n'
        for n in range(lines // 4)
    )


def line_of(function: int) -> str:
    return f"    return value * {function} + 0"


def make_project(root: Path, lines: int = 200, files: int = 0) -> Path:
    """calc.py with `lines` lines, and `files` more modules of 40 lines, 100 to a folder."""
    root.mkdir(parents=True, exist_ok=True)
    (root / "calc.py").write_text(module(lines))
    for n in range(files):
        (file := root / part(n)).parent.mkdir(exist_ok=True)
        file.write_text(module(40, f"part_{n}"))
    return root


def part(n: int) -> str:
    return f"package_{n // 100}/part_{n}.py"
