"""The parts of the benchmarks that decide what is claimed: the page's verdicts, and the referee's budget."""

import importlib
import json
import urllib.request
from pathlib import Path

import pytest


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "bench")
    return importlib.import_module


def test_a_rerun_replaces_its_own_block_and_keeps_the_prose(bench, tmp_path):
    write_topic, figure = bench("page").write_topic, bench("figures").Figure
    (page := tmp_path / "page.md").write_text("# Title\n")
    write_topic("one", "How.", {"a, ms": figure(111, target=100)}, "run one", page)
    assert "| a, ms | 111 | 100 | **missed** |" in page.read_text()
    page.write_text(page.read_text() + "\nWhy it is missed.\n")
    write_topic("two", "How.", {"b, ms": bench("figures").Sizes(0.1234, 2222)}, "run two", page)
    write_topic("one", "How.", {"a, ms": figure(99, target=100)}, "run one", page)
    text = page.read_text()
    assert "| 111 |" not in text
    assert text.index("| 99 | 100 | met |") < text.index("Why it is missed.") < text.index("0.123 | 2,222")


def test_a_block_with_no_end_is_left_alone(bench, tmp_path):
    (page := tmp_path / "page.md").write_text(text := "<!-- measured: one -->\nProse.\n")
    with pytest.raises(SystemExit, match="end: one"):
        bench("page").write_topic("one", "How.", {"a": bench("figures").Figure(1)}, "run", page)
    assert page.read_text() == text


@pytest.mark.parametrize(
    ("tokens", "finish", "answered"), [(10, "stop", 6), (400, "stop", 3), (512, "length", 1)]
)
def test_the_referee_ends_a_task_by_requests_and_tokens(bench, tmp_path, tokens, finish, answered):
    class Talker(bench("referee").Referee):
        def reply(self, body):
            assert json.loads(body)["temperature"] == 0
            choice = {"message": {"content": "More."}, "finish_reason": finish}
            return {"choices": [choice], "usage": {"completion_tokens": tokens}, "timings": {}}

    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with Talker("", tmp_path) as referee:
        streams = [
            direct.open(f"{referee.url}/chat/completions", b'{"temperature": 1}').read() for _ in range(8)
        ]
    assert sum(b"More." in stream for stream in streams) == answered
    assert all(b'"finish_reason": "stop"' in stream for stream in streams)
