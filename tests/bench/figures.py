"""What a benchmark may return in place of a bare number, and the statistics that they share."""

import statistics
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Figure:
    """Lower is better. `peers` were measured in the same run; `rule` says where the target comes from."""

    value: float
    peers: dict[str, float] = field(default_factory=dict)
    target: float | None = None
    rule: str = ""
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict)  # by Draftline or a peer's name


@dataclass(frozen=True)
class Sizes:
    """One measure, on a small input and on a large one."""

    small: float
    large: float


def median_ms(seconds) -> float:
    return statistics.median(seconds) * 1000


def p99_ms(seconds) -> float:
    return statistics.quantiles(seconds, n=100, method="inclusive")[-1] * 1000
